//! MapReduce jobs on a replicated file system.
//!
//! [`MapReduceDriver`] only coordinates. Each other module has a type that owns one part of the state. A method
//! that starts work, a transfer, a timer or a lease is given the cause to record.

mod attempt;
mod attempts;
mod driver;
mod failure_detector;
mod fetcher;
mod file_system;
mod locality_wait;
mod master;
mod output_writer;
mod parked_jobs;
mod partitions;
mod pending;
mod policy;
mod queue;
mod repair;
mod replica_placement;
mod results;
mod running_job;
mod running_jobs;
mod shuffle;
mod speculator;
mod tags;
mod tasks;
mod workers;

pub use driver::MapReduceDriver;
pub use policy::{JobScheduler, JobView, Locality, ShufflePartitioner};
