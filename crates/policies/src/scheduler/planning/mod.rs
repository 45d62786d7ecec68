//! What the planners share: ranks, and a draft plan that says when a task could run on each VM.

mod draft;
mod leases;
mod needs;
mod pools;
mod ranks;

pub use draft::{Draft, Offer, Placing};
pub use pools::{PoolId, Pools};
pub use ranks::{Frontier, MeanCosts, Ranks, by_priority, comparable, highest};
