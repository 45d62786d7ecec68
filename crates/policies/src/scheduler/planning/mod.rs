//! What the planners share: ranks, and plans under construction that say when a task could run on each VM.

mod market;
mod outlooks;
mod pools;
mod ranks;
mod ready_times;
mod rental;
mod schedule;

pub use market::Market;
pub use pools::{Kind, Pool, PoolId, Pools, Port, PortId};
pub use ranks::{Frontier, MeanCosts, Ranks, by_priority, comparable, highest};
pub use rental::{Offer, Place, RentalPlan, Tie, lateness};
pub use schedule::{Candidate, PartialSchedule, Placing};
