//! The results of one run.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use cumulo_lab::explain::{self, Explanation};
use cumulo_model::outcome::{Cell, Outcome, Table};
use cumulo_model::scenario::Scenario;
use cumulo_report::{Contents, RunFolder, RunRecorder, RunReport};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::errors::{CumuloError, detached, output_error};
use crate::run::Study;

/// What a run with tables has besides its outcome.
pub(crate) struct Details {
    /// With the seed that it ran with.
    pub scenario: Scenario,
    pub explanation: Explanation,
    pub recorder: RunRecorder,
    /// Whether the report has yet to try more resources, which it cannot for decisions made in Python.
    pub lacks_what_ifs: bool,
}

/// An outcome, from which `cumulo.Result` is made.
#[pyclass(frozen, module = "cumulo._native")]
pub(crate) struct Finished {
    pub study: Arc<Study>,
    pub outcome: Arc<Outcome>,
    #[pyo3(get)]
    pub seed: u64,
    pub details: Option<Mutex<Details>>,
}

impl Finished {
    fn with_report<T: Send>(
        &self,
        py: Python,
        read: impl FnOnce(RunReport) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        let details =
            self.details.as_ref().ok_or_else(|| CumuloError::new_err("this run was made without tables"))?;
        detached(py, || {
            let details = &mut *details.lock().unwrap_or_else(PoisonError::into_inner);
            let Details { scenario, explanation, recorder, lacks_what_ifs } = details;
            if *lacks_what_ifs {
                let Study { source, files, registry, .. } = &*self.study;
                let source = explain::Source { document: &source.document, files, scenario };
                explanation.try_more_resources_if_quick(source, registry, &self.outcome);
                *lacks_what_ifs = false;
            }
            read(RunReport { scenario, outcome: &self.outcome, explanation, recorder })
        })
    }
}

/// An array of integers, or of floats with NaN for what is empty, or else a list of strings.
fn column(py: Python, table: &Table, position: usize) -> PyResult<Py<PyAny>> {
    let cells = || table.rows().map(|row| &row[position]);
    let has_unit =
        ["_s", "_usd", "_share", "bytes"].iter().any(|unit| table.columns[position].ends_with(unit));
    let number = |cell: &Cell| match *cell {
        Cell::Count(count) => Some(count as f64),
        Cell::Number(value) => Some(value),
        Cell::Seconds(time) => Some(time.seconds()),
        Cell::Empty | Cell::Text(_) => None,
    };
    if cells().any(|cell| matches!(cell, Cell::Text(_)))
        || !(has_unit || cells().any(|cell| *cell != Cell::Empty))
    {
        let text = |cell: &Cell| match cell {
            Cell::Text(text) => text.to_string(),
            other => number(other).map(|value| value.to_string()).unwrap_or_default(),
        };
        return cells().map(text).collect::<Vec<_>>().into_py_any(py);
    }
    let count = |cell: &Cell| if let Cell::Count(count) = *cell { i64::try_from(count).ok() } else { None };
    match cells().map(count).collect::<Option<Vec<_>>>().filter(|counts| !counts.is_empty()) {
        Some(counts) => counts.into_pyarray(py).into_py_any(py),
        None => cells()
            .map(|cell| number(cell).unwrap_or(f64::NAN))
            .collect::<Vec<_>>()
            .into_pyarray(py)
            .into_py_any(py),
    }
}

#[pymethods]
impl Finished {
    fn name(&self) -> &str {
        &self.study.scenario.name
    }

    fn metrics<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let metrics = PyDict::new(py);
        for (name, value) in self.outcome.metrics.iter() {
            metrics.set_item(name, value)?;
        }
        Ok(metrics)
    }

    fn warnings(&self) -> Vec<String> {
        self.outcome.warnings.clone()
    }

    fn unfinished(&self) -> Vec<String> {
        self.outcome.unfinished.clone()
    }

    /// The lines that the command prints, each with its label.
    fn summary(&self) -> Vec<(String, String)> {
        cumulo_report::summary(&self.outcome)
            .into_iter()
            .map(|(label, text)| (label.to_string(), text))
            .collect()
    }

    /// Each table's columns, by name.
    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let tables = PyDict::new(py);
        for table in &self.outcome.tables {
            let columns = PyDict::new(py);
            for (position, name) in table.columns.iter().enumerate() {
                columns.set_item(name, column(py, table, position)?)?;
            }
            tables.set_item(table.name, columns)?;
        }
        Ok(tables)
    }

    fn page(&self, py: Python) -> PyResult<String> {
        self.with_report(py, |report| Ok(report.page()))
    }

    /// What `--out` writes, in order.
    fn files<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Bound<'py, PyBytes>)>> {
        let files = self.with_report(py, |report| {
            let mut files = Vec::new();
            for (name, write) in report.files() {
                let mut bytes = Vec::new();
                write(&mut bytes)?;
                files.push((name, bytes));
            }
            Ok(files)
        })?;
        Ok(files.into_iter().map(|(name, bytes)| (name, PyBytes::new(py, &bytes))).collect())
    }

    /// The files that the scenario has read, which a saved result must not replace.
    fn inputs(&self) -> Vec<PathBuf> {
        self.study.files.paths().into_iter().chain([self.study.source.document.path().to_owned()]).collect()
    }
}

/// Saves the files of a run as `--out` does. Returns warnings.
#[pyfunction]
pub(crate) fn save_run(
    py: Python,
    folder: PathBuf,
    files: Vec<(String, Vec<u8>)>,
    inputs: Vec<PathBuf>,
) -> PyResult<Vec<String>> {
    detached(py, || {
        cumulo_report::refuse_inputs_in(&folder, &inputs).map_err(output_error)?;
        let contents = files.into_iter().map(|(name, bytes)| {
            let write: Contents = Box::new(move |out| out.write_all(&bytes));
            (name, write)
        });
        let written = RunFolder::open(&folder).and_then(|folder| folder.write(contents.collect()));
        Ok(written.map_err(output_error)?.warnings)
    })
}
