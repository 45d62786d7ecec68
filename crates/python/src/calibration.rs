//! Replays and fits, whose results Python gets as the JSON that the commands print.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use cumulo_formats::Files;
use cumulo_formats::scenario::Calibration;
use cumulo_lab::RunError;
use cumulo_lab::calibration::{self, FitOptions, RecordedRun, Sources};
use cumulo_model::Problem;
use cumulo_policies::Registry;
use cumulo_report::RunFolder;
use pyo3::prelude::*;

use crate::document::Source;
use crate::errors::{CumuloError, detached, input_error, output_error};

/// The files, the platform, the graph and the unit of size.
type Runs = (Vec<PathBuf>, Option<Py<Source>>, Option<PathBuf>, Option<String>);

fn bad_input(problem: Problem) -> PyErr {
    input_error(&problem, None)
}

fn run_error(error: RunError) -> PyErr {
    match error {
        RunError::Input(problem) => bad_input(problem),
        other => CumuloError::new_err(other.to_string()),
    }
}

fn read((files, platform, graph, size_unit): Runs) -> PyResult<Vec<RecordedRun>> {
    Sources { files, platform: platform.map(|source| source.get().document.clone()), graph, size_unit }
        .read()
        .map_err(bad_input)
}

/// Simulates each run, and writes the files of `--out` if there is a folder.
#[pyfunction]
pub(crate) fn replay(
    py: Python,
    runs: Runs,
    calibration: Option<PathBuf>,
    folder: Option<PathBuf>,
) -> PyResult<String> {
    detached(py, || {
        let terms = calibration.map(|path| Calibration::load(&path, &Files::default())).transpose();
        let terms = terms.map_err(bad_input)?.as_deref().cloned();
        let platform = runs.1.as_ref().map(|source| source.get().document.path().to_owned());
        let replay = calibration::replay(read(runs)?, terms, &Registry::standard()).map_err(run_error)?;
        if let Some(folder) = folder {
            let files = cumulo_report::replay_files(&replay).map_err(bad_input)?;
            cumulo_report::refuse_inputs_in(&folder, platform).map_err(output_error)?;
            RunFolder::open(&folder).and_then(|folder| folder.write(files)).map_err(output_error)?;
        }
        Ok(cumulo_report::replay_json(&replay).to_string())
    })
}

/// Fits the terms, and writes them to `out`.
#[pyfunction]
pub(crate) fn calibrate(
    py: Python,
    runs: Runs,
    out: PathBuf,
    evaluations: NonZero<usize>,
    jobs: Option<NonZero<usize>>,
) -> PyResult<String> {
    detached(py, || {
        calibration::check_destination(&out).map_err(bad_input)?;
        let runs = read(runs)?;
        let unwritable = |error| CumuloError::new_err(format!("cannot write {}: {error}", out.display()));
        fs::create_dir_all(out.parent().unwrap_or(Path::new(""))).map_err(unwritable)?;
        let options = FitOptions { evaluations, jobs, progress: &|_| {} };
        let fit = calibration::fit(&runs, &Registry::standard(), options).map_err(run_error)?;
        fs::write(&out, fit.calibration.to_yaml()).map_err(unwritable)?;
        Ok(cumulo_report::fit_json(&fit).to_string())
    })
}
