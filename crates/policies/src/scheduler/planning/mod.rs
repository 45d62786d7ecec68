//! What the planners share: ranks, and a partial schedule that says when a task could run on each VM.

mod leases;
mod pools;
mod ranks;
mod ready_times;
mod schedule;

pub use pools::{Kind, Pool, PoolId, Pools, Port, PortId};
pub use ranks::{Frontier, MeanCosts, Ranks, by_priority, comparable, highest};
pub use schedule::{Candidate, PartialSchedule, Placing};
