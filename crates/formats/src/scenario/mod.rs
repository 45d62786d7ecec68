//! The scenario file.

mod bare;
mod catalogue;
mod checks;
mod database;
mod document;
mod group;
mod inline;
mod limit;
mod misplaced;
mod offers;
mod plan;
mod platform;
mod policies;
mod root;
mod shorthand;
mod targets;
#[cfg(test)]
mod tests;
mod workflows;
mod written;

pub use bare::read_workflow;
pub use document::{Document, Resolved};
pub use root::schema;
