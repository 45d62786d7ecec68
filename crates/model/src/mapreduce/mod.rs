//! MapReduce jobs.

/// MapReduce jobs.
#[derive(Clone, Debug, Default)]
pub struct MapReduce {}
