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
mod share;
mod tpch;

pub use catalog::{Catalog, Column, Domain, Scale, Table, TableId, same_name_key};
pub use instance::{Instance, Item, ItemId, Loads, Query, QueryId, Side, Spend};
pub use overheads::Overheads;
pub use plan::{Obstacle, Plan, PlanFailure, PlanOf};
pub use rounding::{round_down, round_up};
pub use share::{Division, RunCost, Share};
pub use tpch::tpch;

use crate::arrivals::Arrivals;
use crate::platform::DatacenterId;

/// A workload to split between a private and a public cloud.
#[derive(Clone, Debug)]
pub struct Hybrid {
    /// How often a fault may undo one run of a query.
    pub retries: crate::faults::Retries,
    /// Keeps all the data. It has VMs.
    pub private: DatacenterId,
    /// Another datacenter with VMs, which are leased only while they have queries to run.
    pub public: DatacenterId,
    /// The items, the queries and the limits.
    pub instance: Instance,
    /// Without them, every query is known at time 0.
    pub arrivals: Option<Arrivals>,
    /// Every query, in the order of arrival.
    pub arrival_order: Vec<QueryId>,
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
