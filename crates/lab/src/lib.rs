//! From a scenario to a run, and from an experiment to many runs and their statistics.

pub mod stats;
pub mod sweep;
