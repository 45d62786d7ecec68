//! A workflow made ready to run: where each task may go, and where the data that exists is.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{Datacenter, DatacenterId, GroupId, Node, Platform, VmId};
use cumulo_model::units::{Bytes, Duration, Millicores};
use cumulo_model::workflow::{Dag, DatasetId, Submission, TaskId, Workflow};
use cumulo_model::{Distribution, Id, IdVec, Problem, Stream, Time};

use super::replicas::AllReplicas;
use super::sites::ColocationSets;
use super::vm_sets::VmSet;
use crate::{Claim, Work};

/// A submission as a whole or, for planning again, what is left of one.
#[derive(Clone, Debug)]
pub(super) struct PreparedWorkflow {
    pub submission: Submission,
    /// The VMs that may run each task. None of the sets is empty.
    pub eligible: IdVec<TaskId, Arc<VmSet>>,
    pub colocation_sets: ColocationSets,
    /// The home of each dataset that no task of the job writes.
    pub origins: IdVec<DatasetId, Option<Node>>,
    pub replicas: AllReplicas,
    /// When those that are not at their origin yet are expected there.
    pub late: BTreeMap<DatasetId, Time>,
    /// When each copy that a VM has or is fetching should be there. Without a cache it serves only one task.
    pub fetched: BTreeMap<(DatasetId, Option<TaskId>, VmId), Time>,
    /// In a window, the VM that each task should keep. Otherwise it is empty.
    pub kept_vms: Vec<Option<VmId>>,
    /// The distinct sets among `eligible`.
    classes: Vec<Arc<VmSet>>,
    /// The bytes that each task reads and writes. It is empty if no disk has a limit.
    disk_bytes: Vec<(Bytes, Bytes)>,
}

impl PreparedWorkflow {
    pub fn new(
        submission: Submission,
        eligible: IdVec<TaskId, Arc<VmSet>>,
        colocation_sets: ColocationSets,
        origins: IdVec<DatasetId, Option<Node>>,
        platform: &Platform,
    ) -> PreparedWorkflow {
        let workflow = &submission.workflow;
        let total =
            |datasets: &[DatasetId]| datasets.iter().map(|&dataset| workflow.datasets[dataset].size).sum();
        let of_task = |task| (total(workflow.dag.inputs(task)), total(workflow.dag.outputs(task)));
        let has_disks = platform.groups().iter().any(|group| group.disk_bandwidth.is_limited());
        let disk_bytes = if has_disks { workflow.tasks.ids().map(of_task).collect() } else { Vec::new() };
        let mut classes = BTreeMap::new();
        for run in eligible.chunk_by(|one, next| one.id == next.id) {
            classes.entry(run[0].id).or_insert_with(|| run[0].clone());
        }
        PreparedWorkflow {
            classes: classes.into_values().collect(),
            submission,
            eligible,
            colocation_sets,
            origins,
            replicas: AllReplicas::new(),
            late: BTreeMap::new(),
            fetched: BTreeMap::new(),
            kept_vms: Vec::new(),
            disk_bytes,
        }
    }

    #[inline]
    pub fn dag(&self) -> &Dag {
        &self.submission.workflow.dag
    }

    /// Whether a VM may run any of its tasks.
    pub fn can_use(&self, vm: VmId) -> bool {
        self.classes.iter().any(|set| set.contains(vm))
    }

    /// Whether all of its tasks may run on the same VMs.
    pub fn has_one_class(&self) -> bool {
        self.classes.len() == 1
    }

    /// The VMs that may run any of its tasks, some of them more than once.
    pub fn vms(&self) -> impl Iterator<Item = VmId> {
        self.classes.iter().flat_map(|set| set.vms.iter().copied())
    }

    /// The groups of those VMs, likewise.
    pub fn groups(&self) -> impl Iterator<Item = GroupId> {
        self.classes.iter().flat_map(|set| set.groups.iter().copied())
    }

    /// The groups that have a VM for each of its tasks, ascending.
    pub fn common_groups(&self) -> impl Iterator<Item = GroupId> {
        let groups = self.classes.first().into_iter().flat_map(|set| set.groups.iter().copied());
        groups.filter(|group| self.classes.iter().all(|set| set.groups.binary_search(group).is_ok()))
    }

    /// The shortest boot among the VMs that may run any of its tasks.
    pub fn shortest_boot(&self, platform: &Platform) -> Duration {
        self.groups().map(|group| platform.groups()[group].boot).min().unwrap_or_default()
    }

    /// A factor for each task's run time, whatever its VM or attempt.
    pub fn draw_noise(&self, stream: &mut Stream) -> Vec<f64> {
        let factor = Distribution::LogNormal { mean: 1.0, cv: self.submission.noise };
        self.eligible.ids().map(|_| factor.sample(stream)).collect()
    }

    #[inline]
    pub fn size(&self, dataset: DatasetId) -> Bytes {
        self.submission.workflow.datasets[dataset].size
    }

    #[inline]
    pub fn claim(&self, task: TaskId) -> Claim {
        let task = &self.submission.workflow.tasks[task];
        Claim { slots: task.cores, memory: task.memory }
    }

    #[inline]
    pub fn release_time(&self, task: TaskId) -> Time {
        self.submission.start + self.submission.workflow.tasks[task].release
    }

    /// The store that an initial dataset must leave to reach its home, if it must.
    pub fn starts_away(&self, dataset: DatasetId) -> Option<DatacenterId> {
        let from = self.submission.workflow.datasets[dataset].from?;
        self.origins[dataset].filter(|&home| home != Node::Store(from)).map(|_| from)
    }

    /// Each store in which initial data takes room: where it is to live, where it starts, and its replicas.
    pub fn initial_stores(&self) -> impl Iterator<Item = (DatasetId, DatacenterId)> {
        self.origins.entries().flat_map(move |(dataset, &origin)| {
            let stores = match origin {
                Some(Node::Store(home)) => [Some(home), self.starts_away(dataset)],
                _ => [None, None],
            };
            let replicas = if origin.is_some() { self.replicas_of(dataset) } else { &[] };
            stores.into_iter().flatten().chain(replicas.iter().copied()).map(move |store| (dataset, store))
        })
    }

    /// The store that an output must go to whatever the placement policy thinks.
    #[inline]
    pub fn destination(&self, dataset: DatasetId) -> Option<DatacenterId> {
        destination(&self.submission, dataset)
    }

    /// A task's work on a VM of this group, with its run time times `noise`.
    #[inline]
    pub fn work(&self, task: TaskId, group: GroupId, noise: f64, platform: &Platform) -> Work {
        let asked = &self.submission.workflow.tasks[task];
        let vm = &platform.groups()[group];
        let listed = asked.runtimes.as_ref().and_then(|times| times.iter().find(|time| time.0 == group));
        let runtime = listed.map_or_else(|| asked.runtime * noise / vm.speed, |time| time.1 * noise);
        let (read, write) = self.disk_bytes.get(task.index()).copied().unwrap_or_default();
        Work {
            read,
            compute: runtime + self.submission.overhead,
            cores: Millicores::whole(asked.cores),
            write,
        }
    }

    /// How long that work takes with the VM to itself.
    #[inline]
    pub fn duration(&self, task: TaskId, group: GroupId, noise: f64, platform: &Platform) -> Duration {
        let work = self.work(task, group, noise, platform);
        let vm = &platform.groups()[group];
        let computing = work.compute / vm.core_share(work.cores);
        if self.disk_bytes.is_empty() {
            return computing;
        }
        work.read / vm.disk_bandwidth + computing + work.write / vm.disk_bandwidth
    }
}

#[inline]
pub(super) fn destination(submission: &Submission, output: DatasetId) -> Option<DatacenterId> {
    let workflow = &submission.workflow;
    workflow.datasets[output].at.or(submission.deliver_to.filter(|_| workflow.dag.readers(output).is_empty()))
}

/// Refuses results that can never all fit the store that they are delivered to.
pub(super) fn check_deliveries(submissions: &[Submission], platform: &Platform) -> Result<(), Problem> {
    let mut delivered = IdVec::<DatacenterId, Bytes>::filled(platform.datacenters().len(), Bytes::ZERO);
    for submission in submissions.iter().filter(|submission| submission.deliver_to.is_some()) {
        let Workflow { dag, datasets, .. } = &submission.workflow;
        for result in
            datasets.ids().filter(|&dataset| dag.writer(dataset).is_some() && dag.readers(dataset).is_empty())
        {
            let Some(store) = destination(submission, result) else { continue };
            delivered[store] += datasets[result].size;
            let Datacenter { name: site, storage, .. } = &platform.datacenters()[store];
            if delivered[store] > *storage {
                let name = &dag.dataset_names()[result];
                let total = delivered[store];
                let message = format!(
                    "`{name}` brings the results for `{site}` to {total}, but its store holds {storage}"
                );
                return Err(Problem::at(submission.path.key("deliver_to"), message).help("raise `storage`"));
            }
        }
    }
    Ok(())
}
