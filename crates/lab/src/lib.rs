//! From a scenario to a run, and from an experiment to many runs and their statistics.

pub mod calibration;
pub mod explain;
pub mod stats;
pub mod sweep;

mod run;
mod workloads;

pub use cumulo_sim::RunError;
pub use run::{RunOptions, StartOptions, check, check_policies, finish, run, start, warnings};
