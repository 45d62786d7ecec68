//! The running cloud, and one driver for each kind of workload.

pub mod hybrid;
pub mod index;
pub mod mapreduce;
pub mod placement;
pub mod tenancy;
