//! Which tasks read which initial datasets, through all workflows, and where those tasks can run.

use cumulo_model::placement::datacenters_for;
use cumulo_model::platform::DatacenterId;
use cumulo_model::workflow::{Adjacency, DatasetId, Submission};
use cumulo_model::{IdVec, define_id};
use cumulo_sim::placement::{InitialId, Request};
use rustc_hash::FxHashMap;

define_id! {
    /// A task that reads initial data.
    pub(super) struct ReaderId;
}
define_id! {
    /// A set of datacenters in which some tasks can run.
    struct ReachId;
}

/// The datacenters in which a task can run.
pub(super) struct Reach {
    /// The first of them.
    pub first: DatacenterId,
    /// Whether there is no other.
    pub is_single: bool,
    pub includes: IdVec<DatacenterId, bool>,
}

pub(super) struct Reads {
    pub inputs: Adjacency<ReaderId, InitialId>,
    /// Ascending for each dataset.
    pub readers: Adjacency<InitialId, ReaderId>,
    reach_of: IdVec<ReaderId, ReachId>,
    reaches: IdVec<ReachId, Reach>,
}

impl Reads {
    pub fn new(request: &Request) -> Reads {
        let mut reads = Reads {
            inputs: Adjacency::default(),
            readers: Adjacency::default(),
            reach_of: IdVec::default(),
            reaches: IdVec::default(),
        };
        let mut known = FxHashMap::default();
        let mut initial = request.datasets.entries().peekable();
        for (position, submission) in request.submissions.iter().enumerate() {
            let mut ids = IdVec::<DatasetId, _>::filled(submission.workflow.datasets.len(), None);
            while let Some((id, dataset)) = initial.next_if(|(_, dataset)| dataset.submission == position) {
                ids[dataset.dataset] = Some(id);
            }
            reads.add(request, submission, &ids, &mut known);
        }
        reads.readers = reads.inputs.inverted(request.datasets.len());
        reads
    }

    fn add(
        &mut self,
        request: &Request,
        Submission { workflow, .. }: &Submission,
        ids: &IdVec<DatasetId, Option<InitialId>>,
        known: &mut FxHashMap<Vec<DatacenterId>, ReachId>,
    ) {
        let mut sites = Vec::new();
        // Tasks name datasets in no order, and this much of them stays in the cache.
        let is_fixed: IdVec<DatasetId, bool> =
            workflow.datasets.iter().map(|dataset| dataset.fixed).collect();
        for (id, task) in workflow.tasks.entries() {
            let inputs = workflow.dag.inputs(id).iter().filter_map(|&dataset| ids[dataset]);
            let touched = workflow.dag.inputs(id).iter().chain(workflow.dag.outputs(id));
            let bound = touched.filter(|&&dataset| is_fixed[dataset]).find_map(|&dataset| {
                ids[dataset].map_or(workflow.datasets[dataset].at, |initial| request.datasets[initial].home)
            });
            sites.clear();
            match bound {
                Some(site) => sites.push(site),
                None => sites.extend(datacenters_for(request.platform, task)),
            }
            sites.retain(|&site| workflow.lets_run(id, site));
            sites.sort_unstable();
            sites.dedup();
            // A task that can run nowhere moves nothing.
            if sites.is_empty() || inputs.clone().next().is_none() {
                continue;
            }
            let reach = known.get(&sites).copied().unwrap_or_else(|| {
                let includes = request.room.ids().map(|site| sites.binary_search(&site).is_ok()).collect();
                let reach =
                    self.reaches.push(Reach { first: sites[0], is_single: sites.len() == 1, includes });
                known.insert(sites.clone(), reach);
                reach
            });
            self.reach_of.push(reach);
            self.inputs.push_row(inputs);
        }
    }

    pub fn tasks(&self) -> impl ExactSizeIterator<Item = ReaderId> + Clone + use<> {
        self.reach_of.ids()
    }

    #[inline]
    pub fn reach(&self, task: ReaderId) -> &Reach {
        &self.reaches[self.reach_of[task]]
    }
}
