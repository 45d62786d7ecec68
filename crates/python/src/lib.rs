//! The module `cumulo._native`, which the package in `python/` wraps. Nothing here is public API.

mod calibration;
mod document;
mod episodes;
mod errors;
mod finished;
mod observations;
mod policies;
mod run;
mod sweep;
mod views;

use std::ffi::OsString;
use std::process::ExitCode;

use cumulo_policies::Registry;
use pyo3::prelude::*;

/// Runs the command line, and returns its exit code.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> PyResult<u8> {
    let mut registry = Registry::standard();
    registry.program = Some(policies::program(py)?);
    let ended = py.detach(|| cumulo_cli::main_with(&words, registry));
    Ok((0..u8::MAX).find(|&code| ExitCode::from(code) == ended).unwrap_or(1))
}

/// The names of the shipped policies.
#[pyfunction]
fn shipped_policies() -> Vec<&'static str> {
    Registry::standard().entries().iter().map(|entry| entry.name).collect()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::calibration::{calibrate, replay};
    #[pymodule_export]
    use super::document::Source;
    #[pymodule_export]
    use super::episodes::Episodes;
    #[pymodule_export]
    use super::finished::{Finished, save_run};
    #[pymodule_export]
    use super::run::{Prepared, Run};
    #[pymodule_export]
    use super::sweep::{load_sweep, sweep};
    #[pymodule_export]
    use super::views::{
        Controls, Group, HybridPlans, PlanView, Query, ReadyTask, Rehearsal, Vm, VmState, Worker,
    };
    #[pymodule_export]
    use super::{main, shipped_policies};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
