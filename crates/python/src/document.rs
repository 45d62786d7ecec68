//! A scenario as it is written.

use std::path::PathBuf;

use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_formats::yaml::Override;
use cumulo_lab::RunError;
use cumulo_model::{Origin, Problem};
use pyo3::prelude::*;

use crate::errors::{CumuloError, PolicyError, detached, input_error};

/// A scenario's tree.
#[pyclass(frozen, module = "cumulo._native")]
#[derive(Clone)]
pub(crate) struct Source {
    pub document: Document,
    /// Whether its lines are the user's. Otherwise an error names a PATH.
    has_lines: bool,
}

impl Source {
    pub fn problem(&self, problem: Problem) -> PyErr {
        let mut problem = self.document.locate(problem);
        let path = self.document.tree().path_to(&problem.origin);
        if !self.has_lines && matches!(&problem.origin, Origin::File(file, _) if file == self.document.path())
        {
            problem.origin = path.clone().map_or(Origin::Unknown, Origin::Key);
        }
        input_error(&problem, path)
    }

    pub fn error(&self, error: RunError) -> PyErr {
        match error {
            RunError::Input(problem) => self.problem(problem),
            RunError::Policy(_) => PolicyError::new_err(error.to_string()),
            RunError::Audit(_) => CumuloError::new_err(error.to_string()),
        }
    }
}

#[pymethods]
impl Source {
    /// Parses text as though it were the file at `path`.
    #[new]
    fn new(py: Python, path: PathBuf, text: &str, has_lines: bool) -> PyResult<Source> {
        let parse = || Document::parse(&path, text).map_err(|problem| input_error(&problem, None));
        Ok(Source { document: detached(py, parse)?, has_lines })
    }

    /// Reads a scenario, or puts a workflow file on the built-in platform.
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Source> {
        let open = || Document::open(&path, &Files::default()).map_err(|problem| input_error(&problem, None));
        Ok(Source { document: detached(py, open)?, has_lines: true })
    }

    /// With these `PATH=VALUE`s applied in order.
    fn changed(&self, changes: Vec<String>) -> PyResult<Source> {
        let mut changed = self.clone();
        for change in changes {
            let change = Override::parse(&change).map_err(|problem| input_error(&problem, None))?;
            changed.document.set(&change).map_err(|problem| input_error(&problem, Some(change.path)))?;
        }
        Ok(changed)
    }

    /// Whether it is a workflow file on the built-in platform.
    fn is_bare(&self) -> bool {
        self.document.is_bare
    }

    fn yaml(&self) -> String {
        self.document.tree().to_string()
    }

    fn json(&self) -> PyResult<String> {
        let value = self.document.tree().deserialize::<serde_json::Value>();
        Ok(value.map_err(|problem| self.problem(problem))?.to_string())
    }
}
