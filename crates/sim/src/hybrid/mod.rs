//! Runs a workload that is split between a private and a public cloud.

mod partitioner;

pub use partitioner::{Arrival, Partition, Partitioner, Proof};
