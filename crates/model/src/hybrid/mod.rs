//! A workload to split between a private and a public cloud.

/// A workload to split between a private and a public cloud.
#[derive(Clone, Debug, Default)]
pub struct Hybrid {}
