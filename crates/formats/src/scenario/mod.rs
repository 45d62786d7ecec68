//! The scenario file.

mod bare;
mod calibration;
mod catalogue;
mod checks;
mod database;
mod document;
mod group;
mod hosts;
mod inline;
mod limit;
mod loads;
mod misplaced;
mod offers;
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
mod written;

pub use bare::read_workflow;
pub use calibration::{Calibration, Term};
pub use document::{Document, Resolved, stem};
pub use root::schema;
