//! The master and the workers: what each step does to the trees, and what that costs.

use std::sync::Arc;

use cumulo_model::index::{Index, OperationKind, Points, Routing};
use cumulo_model::platform::Platform;
use cumulo_model::units::{Bytes, Duration, Varying};
use cumulo_model::{Id, IdVec, KeyPath, Stream};
use cumulo_spatial::{KdTree, Space};

use super::cubes::{Cutter, Directory, Summary};
use super::driver::Kind;
use super::operations::{PendingOperations, Served};
use super::replicas::Replicas;
use super::requests::Handler;
use super::shard::Shard;
use super::{IndexPolicies, Maintenance, Partitioning, Update, WorkerId};
use crate::{Cloud, RunError, Work};

/// What a step does. Numbers are those of operations.
#[derive(Clone)]
pub(super) enum Job {
    /// The master chooses the shards.
    Route { number: u32, shards: Vec<WorkerId> },
    /// A worker searches, inserts or deletes.
    Serve { number: u32, shard: WorkerId },
    /// The master takes in a worker's reply, which after an insert has the shard's cubes.
    Merge { number: u32, shard: WorkerId, from: WorkerId, returned: u64, news: Option<Summary> },
    /// A worker cuts a shard's cubes again.
    Recut { shard: WorkerId },
    /// The master takes in the new cubes.
    Report { shard: WorkerId, news: Summary },
    /// A worker applies an update that it has missed.
    CatchUp(MissedUpdate),
    /// A worker that had closed is back.
    Rejoin,
}

/// An update that was acknowledged without one of its shard's holders.
#[derive(Clone, Copy)]
pub(super) struct MissedUpdate {
    pub number: u32,
    pub shard: WorkerId,
    /// Of its message's body.
    pub bytes: Bytes,
    pub entries: u64,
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
    pub shards: IdVec<WorkerId, Shard>,
    pub replicas: Replicas,
    /// At first it is the first worker.
    pub master: WorkerId,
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
        platform: &Platform,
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
        let mut shards = IdVec::default();
        for values in dealt.into_vec() {
            let (cubes, wait) = match index.routing {
                Routing::Broadcast => (Vec::new(), None),
                Routing::Rtree => (
                    cutter.cut(&values, &space).map_err(RunError::Policy)?.0,
                    maintenance.wait(&Update::default()),
                ),
            };
            shards.push(Shard::new(KdTree::new(space.attributes(), &values), cubes, wait));
        }
        let sites = index.vms.iter().map(|&vm| platform.vm(vm).datacenter).collect();
        Ok(Cluster {
            replicas: Replicas::new(&sites, index.replicas),
            master: WorkerId(0),
            directory: Directory::new(shards.iter().map(|shard| shard.summary.clone()).collect(), &space),
            operations: PendingOperations::default(),
            widenings: 0,
            noise: Stream::new(seed, "index.costs"),
            index: Arc::clone(index),
            space,
            shards,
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

    /// A shard's cubes, and the size of those that the master lacks.
    pub fn news(&self, shard: WorkerId) -> (Summary, Bytes) {
        let summary = &self.shards[shard].summary;
        (summary.clone(), self.cube_bytes(summary.changed_from(self.directory.known(shard)).count()))
    }

    /// The records of each shard that a worker holds.
    pub fn held_by(&self, worker: WorkerId) -> impl Iterator<Item = usize> {
        self.replicas.shards_on(worker).iter().map(|&shard| self.shards[shard].records.len())
    }

    fn route(&mut self, number: u32, shards: &mut Vec<WorkerId>) -> Effort {
        let pending = self.operations.get(number);
        (*shards, pending.master_entries) = match (pending.home, self.index.routing) {
            (Some(home), _) => (vec![home], 0),
            (None, Routing::Broadcast) => (self.shards.ids().collect(), 0),
            (None, Routing::Rtree) => self.directory.route(&pending.operation.range),
        };
        let copies = if pending.operation.kind == OperationKind::Query { 1 } else { self.index.replicas };
        // The operation itself is a message too.
        Effort { entries: pending.master_entries, records: 0, messages: 1 + (shards.len() * copies) as u64 }
    }

    /// Does an operation in a shard. Each further holder does the same work with the same result.
    fn serve(&mut self, number: u32, id: WorkerId, cloud: &mut Cloud) -> Served {
        let pending = self.operations.get(number);
        if let Some(served) = pending.visit(id).served {
            return served;
        }
        let operation = &pending.operation;
        let shard = &mut self.shards[id];
        let before = shard.records.len();
        let mut returned = 0;
        let mut entries = match operation.kind {
            OperationKind::Query => shard.records.search(&operation.range, |_| returned += 1),
            OperationKind::Insert => shard.records.insert(&operation.record()),
            OperationKind::Delete => shard.records.remove(&operation.range),
        };
        if operation.kind == OperationKind::Insert && self.index.routing == Routing::Rtree {
            entries += shard.summary.cubes.len() as u64;
            self.widenings += u64::from(shard.cover(&operation.range, &self.space));
        }
        let changed = shard.records.len().abs_diff(before) as u64;
        if changed > 0
            && let Some(check) = shard.note_change(cloud.now())
        {
            cloud.set_monitor(check, Kind::Check.tag(0, id.0), cloud.cause());
        }
        *pending.visit(id).served.insert(Served { entries, returned, changed })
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
            Job::Route { number, shards } => self.route(*number, shards),
            Job::Serve { number, shard } => {
                let Served { entries, returned, .. } = self.serve(*number, *shard, cloud);
                Effort { entries, records: returned, messages: 2 }
            }
            Job::Merge { shard, returned, news, .. } => {
                let entries = news.as_ref().map_or(0, |news| self.directory.learn(*shard, news));
                Effort { entries, records: *returned, messages: 1 }
            }
            Job::Recut { shard } => {
                let visited = self.shards[*shard].begin_recut(&mut self.cutter, &self.space);
                let entries = visited.map_err(|cause| cloud.abort(RunError::Policy(cause))).unwrap_or(0);
                Effort { entries, records: 0, messages: 1 }
            }
            Job::Report { shard, news } => {
                Effort { entries: self.directory.learn(*shard, news), records: 0, messages: 1 }
            }
            Job::CatchUp(update) => Effort { entries: update.entries, records: 0, messages: 1 },
            Job::Rejoin => Effort::default(),
        };
        self.work(effort, at, cloud)
    }

    fn recovery(&mut self, at: WorkerId, has_crashed: bool, cloud: &Cloud) -> Work {
        let cubes = if at == self.master { self.directory.cubes() } else { 0 };
        let mut entries = KdTree::building_cost(cubes);
        let mut read = self.cube_bytes(cubes);
        if has_crashed {
            for records in self.held_by(at) {
                entries += KdTree::building_cost(records);
                read += self.record_bytes(records as u64);
            }
        }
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
