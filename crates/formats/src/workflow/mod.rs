//! Workflow files.
