//! MapReduce jobs on a replicated file system.
//!
//! [`MapReduceDriver`] is the master. Its methods are grouped by what they do: `dispatch` gives out slots,
//! `attempts` and `writing` take a task through its stages, `speculation` backs up stragglers and `failures`
//! recovers from crashes. The other modules are the state that those work on.

mod attempts;
mod dispatch;
mod driver;
mod failures;
mod files;
mod pending;
mod policy;
mod queue;
mod repair;
mod results;
mod run;
mod shuffle;
mod speculation;
mod tags;
mod workers;
mod writing;

pub use driver::MapReduceDriver;
pub use policy::{JobScheduler, JobView, Locality, ShufflePartitioner};
