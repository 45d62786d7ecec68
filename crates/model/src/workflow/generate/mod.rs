//! Workflows of any size in well-known shapes.
