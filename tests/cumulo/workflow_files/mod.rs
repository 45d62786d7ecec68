//! Workflow files and generators.

mod recorded;
