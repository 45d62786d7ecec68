//! Tenants and their queries.

mod isolation;
mod mixes;
mod shares;

use std::ops::Range;
use std::sync::Arc;

pub use isolation::{Isolation, IsolationLevel};
pub use mixes::Mix;
pub use shares::{apportion, zipf_shares};

use crate::arrivals::Arrivals;
use crate::platform::VmId;
use crate::units::{Bytes, Duration, Money, Varying};
use crate::{IdVec, KeyPath, Steps, Time, define_id};

/// The most queries of one run, counting each part of one that is cut.
pub const MAX_QUERIES: f64 = 2e9;
/// The most cores of one query.
pub const MAX_QUERY_CORES: u32 = 2_000_000;

define_id! {
    /// An entry of `tenants`.
    pub struct CohortId;
}
define_id! {
    /// A tenant. Each cohort's are consecutive.
    pub struct TenantId;
}
define_id! {
    /// A class of queries. Each cohort's are consecutive.
    pub struct ClassId;
}

/// What one query needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    /// Computing time at speed 1, on each of its cores.
    pub cpu: Duration,
    /// Read from the worker's disk first.
    pub io: Bytes,
    /// Held from start to end.
    pub memory: Bytes,
    /// How many cores it computes on, at least 1. It takes as many slots.
    pub cores: u32,
}

impl Demand {
    /// The same time on this many cores, with reads and memory in proportion.
    #[inline]
    pub fn on_cores(self, cores: u32) -> Demand {
        if cores == self.cores {
            return self;
        }
        let scale = |bytes: Bytes| {
            let scaled = u128::from(bytes.0) * u128::from(cores) / u128::from(self.cores);
            Bytes(scaled.try_into().unwrap_or(u64::MAX))
        };
        Demand { cpu: self.cpu, io: scale(self.io), memory: scale(self.memory), cores }
    }

    /// One of `count` parts that are as equal as whole cores allow, the wider first.
    pub fn part(self, position: u32, count: u32) -> Demand {
        self.on_cores(self.cores / count + u32::from(position < self.cores % count))
    }
}

impl Default for Demand {
    fn default() -> Demand {
        Demand { cpu: Duration::ZERO, io: Bytes::ZERO, memory: Bytes::ZERO, cores: 1 }
    }
}

/// One row of a replayed log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Logged {
    /// When it arrives.
    pub time: Time,
    /// Its tenant's position in the cohort.
    pub tenant: u32,
    /// Its class's position in the cohort. Without one the class is drawn.
    pub class: Option<u32>,
    /// Without it the demand is drawn from the class.
    pub demand: Option<Demand>,
    /// How many queries the row stands for.
    pub copies: u32,
}

/// Queries whose demands are drawn alike.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryClass {
    /// For messages.
    pub name: String,
    /// Its part of its cohort's queries. A cohort's add up to 1.
    pub share: f64,
    /// Computing time at speed 1, on each of its cores.
    pub cpu: Varying<Duration>,
    /// Read from the worker's disk first.
    pub io: Varying<Bytes>,
    /// Held from start to end.
    pub memory: Varying<Bytes>,
    /// How many cores each computes on, at least 1.
    pub cores: u32,
}

impl QueryClass {
    /// A class whose queries all need `demand`.
    pub fn constant(name: &str, share: f64, demand: Demand) -> QueryClass {
        QueryClass {
            name: name.to_owned(),
            share,
            cpu: Varying::Constant(demand.cpu),
            io: Varying::Constant(demand.io),
            memory: Varying::Constant(demand.memory),
            cores: demand.cores,
        }
    }

    /// The mean demand, which is all that a dispatcher may know.
    pub fn mean(&self) -> Demand {
        Demand { cpu: self.cpu.mean(), io: self.io.mean(), memory: self.memory.mean(), cores: self.cores }
    }
}

/// A promise about latency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sla {
    /// A slower query is a breach.
    pub latency: Duration,
    /// The promise is kept if this percentage of queries is in time.
    pub percentile: f64,
    /// Paid for each breach.
    pub penalty: Money,
}

/// One customer of the database.
#[derive(Clone, Debug, PartialEq)]
pub struct Tenant {
    /// Unique among tenants.
    pub name: String,
    /// The entry that made it.
    pub cohort: CohortId,
    /// Its load over the mean of its cohort's tenants.
    pub load: f64,
}

/// The tenants that one entry of `tenants` makes, and what they have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Cohort {
    /// Unique among cohorts.
    pub name: String,
    /// The ids of its tenants. There is at least one.
    pub tenants: Range<u32>,
    /// The ids of its query classes. There is at least one.
    pub classes: Range<u32>,
    /// The VMs that may serve it, ascending.
    pub vms: Arc<[VmId]>,
    /// If set, each tenant lives on only this many of the VMs, which are dealt out in turn.
    pub workers: Option<u32>,
    /// Each tenant's claim beside other tenants', above 0.
    pub weight: f64,
    /// When queries arrive. Rates and counts are the mean for each tenant.
    pub arrivals: Arrivals,
    /// If the arrivals are a log's times, its row for each of them.
    pub log: Option<Arc<[Logged]>>,
    /// No query arrives at or after this time. [`Time::NEVER`] if the arrivals end by themselves.
    pub until: Time,
    /// Queries that arrive earlier run, but count only towards throughput.
    pub warmup: Time,
    /// A query is judged by the SLA in force when it arrives.
    pub sla: Steps<Option<Sla>>,
    /// The most queries that each tenant may have waiting.
    pub queue_limit: Option<u32>,
    /// A query that has not completed this long after its arrival is aborted.
    pub timeout: Option<Duration>,
    /// How often a query is started again after losing its worker.
    pub retries: crate::faults::Retries,
}

impl Cohort {
    /// Where the scenario describes it.
    pub fn path(&self) -> KeyPath {
        KeyPath::new("tenants").key(&self.name)
    }

    /// Its tenants.
    pub fn tenant_ids(&self) -> impl ExactSizeIterator<Item = TenantId> + Clone + use<> {
        self.tenants.clone().map(TenantId)
    }

    /// Its query classes.
    pub fn class_ids(&self) -> impl ExactSizeIterator<Item = ClassId> + Clone + use<> {
        self.classes.clone().map(ClassId)
    }

    /// The time by which its last query has arrived.
    pub fn horizon(&self) -> Time {
        match &self.arrivals {
            _ if self.until != Time::NEVER => self.until,
            Arrivals::Listed(times) => times.last().copied().unwrap_or_default(),
            _ => Time::NEVER,
        }
    }
}

/// Tenants and their queries.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tenancy {
    /// The entries of `tenants`.
    pub cohorts: IdVec<CohortId, Cohort>,
    /// Every tenant.
    pub tenants: IdVec<TenantId, Tenant>,
    /// Every query class.
    pub classes: IdVec<ClassId, QueryClass>,
}

impl Tenancy {
    /// The cohort that a tenant belongs to.
    #[inline]
    pub fn cohort_of(&self, tenant: TenantId) -> &Cohort {
        &self.cohorts[self.tenants[tenant].cohort]
    }
}
