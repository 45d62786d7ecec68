//! Plain data: units, typed ids, platforms, workloads and what a run reports.

pub mod arrivals;
pub mod elasticity;
pub mod faults;
pub mod hybrid;
pub mod index;
pub mod load;
pub mod mapreduce;
pub mod metric;
pub mod outcome;
pub mod placement;
pub mod platform;
pub mod scenario;
pub mod series;
pub mod tenancy;
pub mod timetable;
pub mod units;
pub mod workflow;

mod ids;
mod names;
mod policy_choice;
mod problem;
mod steps;

pub use cumulo_engine::{Distribution, Stream, Time, interrupt};
pub use ids::{Id, IdVec};
pub use names::{Interner, Names};
pub use policy_choice::PolicyChoice;
pub use problem::{KeyPath, Origin, Position, Problem, Segment, suggest};
pub use steps::Steps;
