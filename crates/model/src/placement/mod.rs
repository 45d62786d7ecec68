//! Settings for all datasets.

/// Settings for all datasets.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {}
