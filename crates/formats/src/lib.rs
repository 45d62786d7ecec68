//! Files to model: scenarios, workflows, traces, tables and SQL.

pub mod faults;
pub mod hybrid;
pub mod index;
pub mod mapreduce;
pub mod placement;
pub mod scenario;
pub mod table;
pub mod tenancy;
pub mod workflow;
pub mod yaml;

mod arrivals;
mod context;
mod decimal;
mod files;
mod load_traces;
mod text;
mod vm_names;

pub use context::Context;
pub use files::{Digest, Files};
pub use vm_names::VmNames;
