//! What a policy sees of the initial data.

use std::collections::BTreeMap;

use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{DatasetId, Sites, Submission};
use cumulo_model::{IdVec, KeyPath, define_id};

define_id! {
    /// A dataset that no task writes, numbered through all workflows of a run.
    pub struct InitialId;
}

/// A dataset that no task writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Initial {
    /// The position of its workflow among the submissions.
    pub submission: usize,
    /// Its id in that workflow.
    pub dataset: DatasetId,
    /// Its size.
    pub size: Bytes,
    /// Its home, unless the policy is to choose one. A fixed dataset has one by then.
    pub home: Option<DatacenterId>,
    /// The store where it starts, and where it takes space until it has moved.
    pub from: Option<DatacenterId>,
    /// Whether its readers must run at its home.
    pub fixed: bool,
    /// If it may be only in some datacenters, their position among the request's `residencies`.
    pub residency: Option<u32>,
}

impl Initial {
    /// The further space that it takes if `store` becomes its home.
    #[inline]
    pub fn need(&self, store: DatacenterId) -> Bytes {
        if self.from == Some(store) { Bytes::ZERO } else { self.size }
    }
}

/// The free space of each store.
pub type Room = IdVec<DatacenterId, Bytes>;

/// The initial data of all workflows of a run, which share the stores.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// The hardware.
    pub platform: &'a Platform,
    /// The workflows.
    pub submissions: &'a [Submission],
    /// The initial datasets, by workflow and then by id.
    pub datasets: IdVec<InitialId, Initial>,
    /// The distinct sets of datacenters that datasets are kept to.
    pub residencies: Vec<Sites>,
    /// What is left once the datasets that have a home, copies or a `from` are counted there.
    pub room: Room,
    /// Whether figures are wanted.
    pub details: bool,
}

impl<'a> Request<'a> {
    /// With no space counted yet.
    pub(super) fn new(platform: &'a Platform, submissions: &'a [Submission], details: bool) -> Request<'a> {
        let mut datasets = IdVec::default();
        let mut residencies = Vec::new();
        let mut positions = BTreeMap::new();
        for (submission, Submission { workflow, .. }) in submissions.iter().enumerate() {
            for (dataset, data) in workflow.datasets.entries() {
                if workflow.dag.writer(dataset).is_none() {
                    let size = data.size;
                    let home = data.at;
                    let from = data.from;
                    let fixed = data.fixed;
                    let residency = workflow.whereabouts.residency.get(&dataset).map(|sites| {
                        *positions.entry(sites).or_insert_with(|| {
                            residencies.push(sites.clone());
                            residencies.len() as u32 - 1
                        })
                    });
                    datasets.push(Initial { submission, dataset, size, home, from, fixed, residency });
                }
            }
        }
        let room = platform.datacenters().iter().map(|datacenter| datacenter.storage).collect();
        Request { platform, submissions, datasets, residencies, room, details }
    }

    /// The name of a dataset's workflow, and its own.
    pub fn names(&self, id: InitialId) -> (&'a str, &'a str) {
        let Initial { submission, dataset, .. } = self.datasets[id];
        let submission = &self.submissions[submission];
        (&submission.name, &submission.workflow.dag.dataset_names()[dataset])
    }

    /// Whether a dataset may be in `store`, and can get there.
    #[inline]
    pub fn allows(&self, id: InitialId, store: DatacenterId) -> bool {
        let Initial { from, residency, .. } = self.datasets[id];
        from.is_none_or(|from| self.platform.route(from, store).is_some())
            && residency.is_none_or(|position| self.residencies[position as usize].contains(&store))
    }

    /// The stores that the scenario has hold a dataset beside its home.
    pub fn replicas(&self, id: InitialId) -> &'a [DatacenterId] {
        let Initial { submission, dataset, .. } = self.datasets[id];
        self.submissions[submission].workflow.whereabouts.replicas_of(dataset)
    }

    /// Whether `store` [allows](Self::allows) a dataset, and it fits there beside what `room` already counts.
    #[inline]
    pub fn fits(&self, id: InitialId, store: DatacenterId, room: &Room) -> bool {
        self.datasets[id].need(store) <= room[store] && self.allows(id, store)
    }

    /// Where the scenario describes a dataset.
    pub(super) fn path(&self, id: InitialId) -> KeyPath {
        dataset_path(&self.submissions[self.datasets[id].submission], self.datasets[id].dataset)
    }
}

pub(super) fn dataset_path(submission: &Submission, dataset: DatasetId) -> KeyPath {
    submission.path.key("datasets").key(&submission.workflow.dag.dataset_names()[dataset])
}
