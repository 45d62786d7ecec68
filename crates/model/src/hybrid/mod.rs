//! A workload to split between a private and a public cloud.
//!
//! The problem is that of Oktay et al., "Risk-Aware Workload Distribution in Hybrid Clouds" (IEEE CLOUD
//! 2012). Planning is in whole milliseconds and micro-dollars, so that no limit is met by a rounding error.

pub mod estimate;

mod catalog;
mod instance;
mod overheads;
mod plan;
mod rounding;
mod tpch;

pub use catalog::{Catalog, Column, Domain, Scale, Table, TableId, same_name_key};
pub use instance::{Instance, Item, ItemId, Loads, Query, QueryId, Side, Spend};
pub use overheads::Overheads;
pub use plan::{Obstacle, Plan};
pub use rounding::{round_down, round_up};
pub use tpch::tpch;

use crate::platform::DatacenterId;
use crate::units::{Duration, Rate};
use crate::{IdVec, Stream, Time};

/// When the queries become known. They arrive in the order listed, unless each has its own time.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrivals {
    /// At this interval, from time 0.
    Every(Duration),
    /// With exponential gaps, at this rate.
    Poisson(Rate),
    /// One time for each query.
    At(Vec<Duration>),
}

impl Arrivals {
    /// The arrival of each of `count` queries.
    pub fn times(&self, count: usize, stream: &mut Stream) -> IdVec<QueryId, Time> {
        let mut clock = Time::ZERO;
        let arrival = |position: usize| match self {
            Arrivals::Every(gap) => Time::from_nanos(gap.0.saturating_mul(position as u64)),
            Arrivals::Poisson(rate) => {
                clock = clock + Duration::from_seconds(stream.exponential() / rate.0);
                clock
            }
            Arrivals::At(times) => Time::ZERO + times[position],
        };
        (0..count).map(arrival).collect()
    }
}

/// A workload to split between a private and a public cloud.
#[derive(Clone, Debug)]
pub struct Hybrid {
    /// Keeps all the data. It has VMs.
    pub private: DatacenterId,
    /// Another datacenter with VMs, which are leased only while they have queries to run.
    pub public: DatacenterId,
    /// The items, the queries and the limits.
    pub instance: Instance,
    /// Without them, every query is known at time 0.
    pub arrivals: Option<Arrivals>,
}

impl Hybrid {
    /// The datacenter of a side.
    pub fn datacenter(&self, side: Side) -> DatacenterId {
        match side {
            Side::Private => self.private,
            Side::Public => self.public,
        }
    }
}
