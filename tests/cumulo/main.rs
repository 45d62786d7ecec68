//! Drives the real binary, as its users do. It is one test program, since each one costs a link.

mod command_line;
mod extending;
mod faults;
mod hybrid;
mod index;
mod mapreduce;
mod placement;
mod reports;
mod schedulers;
mod soak;
mod support;
mod sweeps;
mod tenants;
mod workflow_files;
mod workflows;
