//! Drives the real binary, as its users do. It is one test program, since each one costs a link.

#![allow(clippy::unwrap_used, reason = "a helper that panics fails its test, as it should")]

mod arrivals;
mod busy_cloud;
mod calibration;
mod command_line;
mod extending;
mod faults;
mod golden;
mod hosts;
mod hybrid;
mod iaas;
mod index;
mod mapreduce;
mod metrics;
mod one_cloud;
mod placement;
mod reports;
mod schedulers;
mod soak;
mod stepping;
mod support;
mod sweeps;
mod tenants;
mod whereabouts;
mod workflow_files;
mod workflows;
