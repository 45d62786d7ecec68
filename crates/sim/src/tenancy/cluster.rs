//! What a dispatcher may see.

use cumulo_model::platform::VmId;
use cumulo_model::tenancy::{ClassId, Demand, TenantId};
use cumulo_model::units::{Bandwidth, Bytes, Duration};
use cumulo_model::{IdVec, Time, define_id};
use smallvec::SmallVec;

define_id! {
    /// A VM that serves tenants or, under hypervisor isolation, one tenant's slice of it.
    pub struct WorkerId;
}
define_id! {
    /// A set of workers. Tenants that may use the same workers share a pool, and pools may overlap.
    pub struct PoolId;
}
define_id! {
    /// A query that has arrived and not ended. Ids are small, and are used again.
    pub struct QueryId;
}

/// A worker's place in a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    /// The pool.
    pub pool: PoolId,
    /// The worker's position in it.
    pub position: u32,
}

/// What a worker is made of, after the overheads of isolation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capacity {
    /// Perhaps a fraction.
    pub cores: f64,
    /// Work of 1 s takes `1 / speed` seconds.
    pub speed: f64,
    /// How many queries it can run at once.
    pub slots: u32,
    /// For queries.
    pub memory: Bytes,
    /// Shared equally by concurrent reads.
    pub disk: Bandwidth,
}

impl Capacity {
    /// The seconds that a query reads, and then computes, when it has the worker to itself.
    #[inline]
    pub fn seconds_alone(&self, demand: Demand) -> (f64, f64) {
        (demand.io.0 as f64 / self.disk.0, demand.cpu.seconds() / (self.speed * self.cores.min(1.0)))
    }
}

/// A worker as it is now.
#[derive(Clone, Debug)]
pub struct Worker {
    /// The VM that it is, or is a slice of.
    pub vm: VmId,
    /// What it is made of.
    pub capacity: Capacity,
    /// Whether it takes work.
    pub up: bool,
    /// Held by queries or by any other workload.
    pub busy_slots: u32,
    /// Not held.
    pub free_memory: Bytes,
    /// The pools that it is in.
    pub seats: SmallVec<[Seat; 2]>,
}

impl Worker {
    /// The most memory that a query starting here now may need, or `None` if none can start.
    #[inline]
    pub fn room(&self) -> Option<Bytes> {
        (self.up && self.busy_slots < self.capacity.slots).then_some(self.free_memory)
    }
}

/// The workers that some tenants may use.
#[derive(Clone, Debug)]
pub struct Pool {
    /// In the order listed.
    pub workers: Vec<WorkerId>,
    /// Whether any of them is in a group that autoscales.
    pub elastic: bool,
    /// The memory of the largest.
    pub most_memory: Bytes,
}

/// A tenant as a dispatcher sees it.
#[derive(Clone, Copy, Debug)]
pub struct TenantView {
    /// Where its queries may run.
    pub pool: PoolId,
    /// Its claim beside other tenants'.
    pub weight: f64,
}

/// A class of queries as a dispatcher sees it.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The mean demand, with the overhead of isolation.
    pub mean: Demand,
    /// Its part of a tenant's queries, summed over the tenants that have it.
    pub weight: f64,
}

/// A query as a dispatcher sees it: without the CPU time and the reads that were drawn for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query {
    /// Counts up in order of arrival. A query that is started again keeps it.
    pub order: u64,
    /// When it arrived.
    pub arrived: Time,
    /// What it holds while it runs.
    pub memory: Bytes,
    /// The latency that it was promised, or [`Duration::FOREVER`].
    pub sla: Duration,
    /// Whose it is.
    pub tenant: TenantId,
    /// Its class.
    pub class: ClassId,
    /// Its tenant's pool.
    pub pool: PoolId,
}

/// The workers, the tenants and the queries under way.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// The present.
    pub now: Time,
    /// Every worker, up or not.
    pub workers: IdVec<WorkerId, Worker>,
    /// Every pool.
    pub pools: IdVec<PoolId, Pool>,
    /// Every tenant.
    pub tenants: IdVec<TenantId, TenantView>,
    /// Every class.
    pub classes: IdVec<ClassId, Estimate>,
    /// Meaningful for the ids that the dispatcher has been given and that have not ended.
    pub queries: IdVec<QueryId, Query>,
}
