//! A distributed index.

/// A distributed index.
#[derive(Clone, Debug, Default)]
pub struct Index {}
