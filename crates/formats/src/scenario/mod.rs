//! The scenario file.

mod bare;
mod catalogue;
mod checks;
mod document;
mod group;
mod hosts;
mod inline;
mod limit;
mod loads;
mod misplaced;
mod plan;
mod platform;
mod policies;
mod root;
mod shorthand;
mod supply;
mod targets;
#[cfg(test)]
mod tests;
mod workflows;

pub use bare::read_workflow;
pub use document::{Document, Resolved};
pub use root::schema;
