//! Sweeps, whose tables Python reads from their folder.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use cumulo_formats::yaml::Node;
use cumulo_lab::sweep::{Experiment, Manifest, Results, Shard, Sweep, SweepError, SweepOptions};
use cumulo_model::Origin;
use cumulo_policies::Registry;
use cumulo_report::{SweepFolder, SweepReport};
use pyo3::prelude::*;

use crate::document::Source;
use crate::errors::{CumuloError, SIGNAL_INTERVAL, detached, input_error, of_unwinding, output_error};
use crate::policies::{self, Described};

/// What errors call the arguments.
const LABEL: &str = "cumulo.sweep";

/// The title, the findings, the warnings, whether every run ended well, and the axes' names.
type Published = (String, Vec<String>, Vec<String>, bool, Vec<String>);

fn sweep_error(error: SweepError) -> PyErr {
    match error {
        SweepError::Input(problem) => input_error(&problem, None),
        other => CumuloError::new_err(other.to_string()),
    }
}

/// Reads the runs that are stored at `path`, and writes their tables and report to `folder`.
fn publish(manifest: Manifest, path: &Path, folder: &SweepFolder) -> PyResult<(Published, Manifest)> {
    let results = Results::load(manifest, path).map_err(sweep_error)?;
    let analysis = results.analyse().map_err(|problem| input_error(&problem, None))?;
    let report = SweepReport::new(&results, &analysis);
    let warnings = [report.warnings(), folder.write(&report).map_err(output_error)?].concat();
    let manifest = &results.manifest;
    let axes = manifest.grid.axes.iter().map(|axis| axis.name.clone()).collect();
    let is_ok = results.troubled() == 0;
    Ok(((manifest.title.clone(), report.findings(), warnings, is_ok, axes), results.manifest))
}

fn run_whole(
    source: &Source,
    arguments: &str,
    registry: &Registry,
    options: SweepOptions,
    path: &Path,
) -> PyResult<Published> {
    let experiment = Node::parse_argument(LABEL, arguments)
        .and_then(|root| Experiment::around(source.document.clone(), &root));
    let experiment = experiment.map_err(|problem| input_error(&problem, None))?;
    let sweep = Sweep::prepare(experiment, registry, options).map_err(|error| match error {
        SweepError::Input(problem) if problem.origin != Origin::Unknown => source.problem(problem),
        other => sweep_error(other),
    })?;
    let folder = SweepFolder::open_for(&sweep.manifest, path).map_err(output_error)?;
    sweep.manifest.save_unless_reported(path).map_err(sweep_error)?;
    sweep
        .backlog(path, Shard::WHOLE)
        .and_then(|backlog| sweep.run(path, &backlog, &|_, _| {}))
        .map_err(sweep_error)?;
    let (published, manifest) = publish(sweep.manifest, path, &folder)?;
    manifest.save(path).map_err(sweep_error)?;
    Ok(published)
}

/// Makes the runs of an experiment, given as JSON, that a folder lacks, and writes its tables and report there.
#[pyfunction]
pub(crate) fn sweep(
    py: Python,
    source: &Source,
    experiment: &str,
    policies: Vec<Described>,
    folder: PathBuf,
    jobs: Option<NonZero<usize>>,
) -> PyResult<Published> {
    let mut registry = policies::registry(py, policies, true)?;
    registry.program = Some(policies::program(py)?);
    let stop = Arc::new(AtomicBool::new(false));
    let options = SweepOptions {
        jobs,
        audit: false,
        command: format!("{LABEL}(**{experiment})"),
        stop: Some(stop.clone()),
    };
    // Only this thread hears of signals, so it leaves the work to another.
    py.detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let work = scope.spawn(|| {
                let _alive = alive;
                run_whole(source, experiment, &registry, options, &folder)
            });
            let mut signal = Ok(());
            while signal.is_ok()
                && ended.recv_timeout(SIGNAL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout)
            {
                signal = Python::attach(|py| py.check_signals());
            }
            stop.store(true, Ordering::Relaxed);
            let result = work.join();
            signal?;
            result.map_err(of_unwinding)?
        })
    })
}

/// Writes the tables and report of the sweep that is stored in `folder` to `scratch`.
#[pyfunction]
pub(crate) fn load_sweep(py: Python, folder: PathBuf, scratch: PathBuf) -> PyResult<Published> {
    detached(py, || {
        let manifest = Manifest::load(&folder).map_err(sweep_error)?;
        Manifest::require_runs(&folder).map_err(sweep_error)?;
        Ok(publish(manifest, &folder, &SweepFolder::open(&scratch).map_err(output_error)?)?.0)
    })
}
