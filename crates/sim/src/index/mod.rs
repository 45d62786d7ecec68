//! A distributed multi-dimensional index: an R-tree of cubes on the master, k-d trees on the workers.
//!
//! The trees are real. An operation is routed by the master, served by workers and merged by the master
//! again, and each of those steps is a message and then work on a VM, sized by what the trees did.

mod cluster;
mod cubes;
mod driver;
mod failover;
mod figure;
mod operations;
mod policy;
mod replicas;
mod requests;
mod schedule;
mod shard;
mod tally;

pub use driver::IndexDriver;
pub use policy::{Cuts, Cutting, IndexPolicies, Maintenance, Partitioning, Update, WorkerId};
