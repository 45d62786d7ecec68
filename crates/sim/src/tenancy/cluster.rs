//! What a dispatcher may see.

use cumulo_model::platform::VmId;
use cumulo_model::tenancy::{ClassId, Demand, TenantId};
use cumulo_model::units::{Bandwidth, Bytes, Duration, Money};
use cumulo_model::{IdVec, Time, define_id};
use smallvec::SmallVec;

use crate::Claim;

define_id! {
    /// A VM that serves tenants or, under hypervisor isolation, one tenant's slice of it.
    pub struct WorkerId;
}
define_id! {
    /// A set of workers. Tenants that may use the same workers share a pool, and pools may overlap.
    pub struct PoolId;
}
define_id! {
    /// A query, or a part of one that was cut, that has arrived and not ended. Ids are small, and are used again.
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
    /// A query takes one for each of its cores.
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
        let share = if demand.cores == 1 { self.cores } else { self.cores / f64::from(demand.cores) };
        (demand.io.0 as f64 / self.disk.0, demand.cpu.seconds() / (self.speed * share.min(1.0)))
    }

    /// Whether the worker has room for `claim` when it is empty.
    #[inline]
    pub fn holds(&self, claim: Claim) -> bool {
        claim.slots <= self.slots && claim.memory <= self.memory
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
    /// Whether a query can start here now.
    #[inline]
    pub fn fits(&self, query: &Query) -> bool {
        self.room_for(query.slots) >= Some(query.memory)
    }

    /// The slots and memory that are free, or `None` if no query can start.
    #[inline]
    pub fn vacancy(&self) -> Option<Claim> {
        let slots = self.capacity.slots.saturating_sub(self.busy_slots);
        (self.up && slots > 0).then_some(Claim { slots, memory: self.free_memory })
    }

    /// The most memory that a query of so many slots starting here now may need, or `None` if none can start.
    #[inline]
    pub fn room_for(&self, slots: u32) -> Option<Bytes> {
        self.vacancy().filter(|free| free.slots >= slots).map(|free| free.memory)
    }

    /// The same for a query of one slot.
    #[inline]
    pub fn room(&self) -> Option<Bytes> {
        self.room_for(1)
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
    /// The distinct slots and memory of its workers, ascending.
    pub sizes: Vec<Claim>,
    /// The least SLA that any of its tenants ever has, or [`Duration::FOREVER`].
    pub tightest_sla: Duration,
}

impl Pool {
    /// The largest claim that fits on just the same workers as this one.
    #[inline]
    pub fn round_up(&self, claim: Claim) -> Claim {
        let mut rounded = Claim { slots: u32::MAX, memory: Bytes::UNLIMITED };
        for size in &self.sizes {
            if claim.slots <= size.slots && claim.memory <= size.memory {
                rounded =
                    Claim { slots: rounded.slots.min(size.slots), memory: rounded.memory.min(size.memory) };
            }
        }
        rounded
    }

    /// The fewest parts that a query must be cut into for some worker to be wide enough and have the memory.
    #[inline]
    pub(super) fn parts_for(&self, demand: Demand) -> Option<u32> {
        if demand.cores == 1 {
            return (demand.memory <= self.most_memory).then_some(1);
        }
        let parts_on = |size: &Claim| {
            let parts = demand.cores.div_ceil(size.slots);
            (demand.part(0, parts).memory <= size.memory).then_some(parts)
        };
        self.sizes.iter().filter_map(parts_on).min()
    }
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
    /// How many slots it holds, at least 1. They are all on one worker.
    pub slots: u32,
    /// The latency that it was promised, or [`Duration::FOREVER`].
    pub sla: Duration,
    /// What a breach of that costs.
    pub penalty: Money,
    /// How long after its arrival it is aborted, or [`Duration::FOREVER`].
    pub timeout: Duration,
    /// Whose it is.
    pub tenant: TenantId,
    /// Its class.
    pub class: ClassId,
    /// Its tenant's pool.
    pub pool: PoolId,
}

impl Query {
    /// Its slots and memory.
    #[inline]
    pub fn claim(&self) -> Claim {
        Claim { slots: self.slots, memory: self.memory }
    }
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

impl Cluster {
    /// The mean demand of a query's class, at the query's own width.
    #[inline]
    pub fn estimate(&self, query: &Query) -> Demand {
        self.classes[query.class].mean.on_cores(query.slots)
    }
}
