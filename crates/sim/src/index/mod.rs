//! A distributed multi-dimensional index: an R-tree of cubes on the master, k-d trees on the workers.

mod policy;

pub use policy::{Cuts, Cutting, IndexPolicies, Maintenance, Partitioning, Update, WorkerId};
