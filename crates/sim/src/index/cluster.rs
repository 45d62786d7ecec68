//! The master and the workers: what each step does to the trees, and what that costs.

use std::sync::Arc;

use cumulo_model::index::{Index, OperationKind, Points, Routing};
use cumulo_model::units::{Bytes, Duration, Varying};
use cumulo_model::{Id, IdVec, KeyPath, Stream};
use cumulo_spatial::{KdTree, Space};

use super::cubes::{Cutter, Directory, Summary};
use super::driver::Kind;
use super::operations::{PendingOperation, PendingOperations};
use super::requests::Handler;
use super::worker::Worker;
use super::{IndexPolicies, MASTER, Maintenance, Partitioning, Update, WorkerId};
use crate::{Cloud, RunError, Work};

/// What a step does. Numbers are those of operations.
#[derive(Clone)]
pub(super) enum Job {
    /// The master chooses the workers.
    Route { number: u32, workers: Vec<WorkerId> },
    /// A worker searches, inserts or deletes.
    Serve { number: u32, records: u64 },
    /// The master takes in a worker's reply, which after an insert has its cubes.
    Merge { number: u32, from: WorkerId, returned: u64, news: Option<Summary> },
    /// A worker cuts its cubes again.
    Recut,
    /// The master takes in the new cubes.
    Report { from: WorkerId, news: Summary },
}

#[derive(Default)]
struct Effort {
    entries: u64,
    records: u64,
    messages: u64,
}

#[derive(Clone)]
pub(super) struct Cluster {
    pub index: Arc<Index>,
    pub space: Space,
    pub workers: IdVec<WorkerId, Worker>,
    pub directory: Directory,
    pub operations: PendingOperations,
    pub maintenance: Box<dyn Maintenance>,
    /// The inserts that fell outside every cube of their worker.
    pub widenings: u64,
    partitioning: Box<dyn Partitioning>,
    cutter: Cutter,
    noise: Stream,
}

impl Cluster {
    /// Deals the records and builds the trees.
    pub fn new(
        index: &Arc<Index>,
        records: &Points,
        space: Space,
        policies: IndexPolicies,
        seed: u64,
    ) -> Result<Cluster, RunError> {
        let IndexPolicies { mut partitioning, cutting, mut maintenance } = policies;
        let prepared = partitioning.prepare(records, index.vms.len());
        prepared.map_err(|problem| problem.or_at(KeyPath::new("index").key("partitioning")))?;
        let mut dealt: IdVec<WorkerId, Vec<f64>> = IdVec::filled(index.vms.len(), Vec::new());
        for record in records.records() {
            dealt[place(&mut *partitioning, record, index)?].extend_from_slice(record);
        }
        let mut cutter = Cutter::new(cutting, index, seed);
        let mut workers = IdVec::default();
        for values in dealt.into_vec() {
            let (cubes, wait) = match index.routing {
                Routing::Broadcast => (Vec::new(), None),
                Routing::Rtree => (
                    cutter.cut(&values, &space).map_err(RunError::Policy)?.0,
                    maintenance.wait(&Update::default()),
                ),
            };
            workers.push(Worker::new(KdTree::new(space.attributes(), &values), cubes, wait));
        }
        Ok(Cluster {
            directory: Directory::new(workers.iter().map(|worker| worker.summary.clone()).collect(), &space),
            operations: PendingOperations::default(),
            widenings: 0,
            noise: Stream::new(seed, "index.costs"),
            index: Arc::clone(index),
            space,
            workers,
            maintenance,
            partitioning,
            cutter,
        })
    }

    /// The worker for a new record.
    pub fn place(&mut self, record: &[f64]) -> Result<WorkerId, RunError> {
        place(&mut *self.partitioning, record, &self.index)
    }

    /// The size of this many records.
    pub fn record_bytes(&self, records: u64) -> Bytes {
        let each = self.index.costs.record_size.map_or(8 * self.space.attributes() as u64, |size| size.0);
        Bytes(each.saturating_mul(records))
    }

    /// The size of this many cubes or ranges.
    pub fn cube_bytes(&self, cubes: usize) -> Bytes {
        Bytes(16 * (self.space.attributes() * cubes) as u64)
    }

    /// A worker's cubes, and the size of those that the master lacks.
    pub fn news(&self, worker: WorkerId) -> (Summary, Bytes) {
        let summary = &self.workers[worker].summary;
        (summary.clone(), self.cube_bytes(summary.changed_from(self.directory.known(worker)).count()))
    }

    fn route(&mut self, number: u32, workers: &mut Vec<WorkerId>) -> Effort {
        let PendingOperation { operation, home, progress, .. } = self.operations.get(number);
        (*workers, progress.master_entries) = match (*home, self.index.routing) {
            (Some(home), _) => (vec![home], 0),
            (None, Routing::Broadcast) => (self.workers.ids().collect(), 0),
            (None, Routing::Rtree) => self.directory.route(&operation.range),
        };
        progress.contacted = workers.len() as u64;
        // The operation itself is a message too.
        Effort { entries: progress.master_entries, records: 0, messages: 1 + progress.contacted }
    }

    fn serve(&mut self, number: u32, at: WorkerId, records: &mut u64, cloud: &mut Cloud) -> Effort {
        let PendingOperation { operation, progress, .. } = self.operations.get(number);
        let worker = &mut self.workers[at];
        let before = worker.records.len();
        let mut effort = Effort { messages: 2, ..Effort::default() };
        effort.entries = match operation.kind {
            OperationKind::Query => worker.records.search(&operation.range, |_| effort.records += 1),
            OperationKind::Insert => worker.records.insert(&operation.record()),
            OperationKind::Delete => worker.records.remove(&operation.range),
        };
        if operation.kind == OperationKind::Insert && self.index.routing == Routing::Rtree {
            effort.entries += worker.summary.cubes.len() as u64;
            self.widenings += u64::from(worker.cover(&operation.range, &self.space));
        }
        let changed = worker.records.len().abs_diff(before) as u64;
        if changed > 0
            && let Some(check) = worker.note_change(cloud.now())
        {
            cloud.set_monitor(check, Kind::Check.tag(0, at), cloud.cause());
        }
        *records = effort.records + changed;
        progress.records += *records;
        progress.wasted += u64::from(*records == 0);
        progress.worker_entries += effort.entries;
        effort
    }

    fn work(&mut self, effort: Effort, at: WorkerId, cloud: &Cloud) -> Work {
        let costs = &self.index.costs;
        let mut time = |cost: &Varying<Duration>, count: u64| cost.sample(&mut self.noise) * count as f64;
        let total = time(&costs.entry, effort.entries)
            + time(&costs.record, effort.records)
            + time(&costs.message, effort.messages);
        Work::computing(total / cloud.platform().vm(self.index.vms[at.index()]).speed)
    }

    pub fn failure(&self) -> Option<String> {
        self.partitioning.failure().or_else(|| self.cutter.failure()).or_else(|| self.maintenance.failure())
    }
}

impl Handler<Job> for Cluster {
    fn handle(&mut self, job: &mut Job, at: WorkerId, cloud: &mut Cloud) -> Work {
        let effort = match job {
            Job::Route { number, workers } => self.route(*number, workers),
            Job::Serve { number, records } => self.serve(*number, at, records, cloud),
            Job::Merge { from, returned, news, .. } => {
                let entries = news.as_ref().map_or(0, |news| self.directory.learn(*from, news));
                Effort { entries, records: *returned, messages: 1 }
            }
            Job::Recut => {
                let visited = self.workers[at].begin_recut(&mut self.cutter, &self.space);
                let entries = visited.map_err(|cause| cloud.abort(RunError::Policy(cause))).unwrap_or(0);
                Effort { entries, records: 0, messages: 1 }
            }
            Job::Report { from, news } => {
                Effort { entries: self.directory.learn(*from, news), records: 0, messages: 1 }
            }
        };
        self.work(effort, at, cloud)
    }

    fn recovery(&mut self, at: WorkerId, cloud: &Cloud) -> Work {
        let records = self.workers[at].records.len();
        let cubes = if at == MASTER { self.directory.cubes() } else { 0 };
        let entries = KdTree::building_cost(records) + KdTree::building_cost(cubes);
        let read = self.record_bytes(records as u64) + self.cube_bytes(cubes);
        Work { read, ..self.work(Effort { entries, ..Effort::default() }, at, cloud) }
    }
}

fn place(policy: &mut dyn Partitioning, record: &[f64], index: &Index) -> Result<WorkerId, RunError> {
    match policy.place(record) {
        worker if worker.index() < index.vms.len() => Ok(worker),
        WorkerId(worker) => {
            Err(RunError::Policy(format!("the partitioning chose worker {worker} of {}", index.vms.len())))
        }
    }
}
