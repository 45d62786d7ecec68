//! Workflow files: WfFormat, Pegasus DAX and DOT.
//!
//! Each reader fills a draft with what its file says. The draft settles what real files leave unclear, in
//! one way for all formats, and counts each kind of repair for a warning.

mod dax;
mod dot;
mod draft;
mod options;
mod quirks;
mod roster;
mod source;
#[cfg(test)]
mod tests;
mod wfformat;

use std::fmt;
use std::path::Path;

use cumulo_model::Problem;
use cumulo_model::workflow::Workflow;

use draft::Draft;
pub use options::{FlopRate, ReadOptions, SizeUnit};
use source::WorkflowText;

/// The kinds of workflow file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The JSON of WfCommons, versions 1.0 to 1.6.
    WfFormat,
    /// The XML of Pegasus.
    Dax,
    /// A Graphviz graph with sizes on its nodes and edges.
    Dot,
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Format::WfFormat => "WfFormat",
            Format::Dax => "DAX",
            Format::Dot => "DOT",
        })
    }
}

/// What a workflow file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkflowFile {
    /// Its tasks, in file order, and its datasets.
    pub workflow: Workflow,
    /// The kind of file that it was.
    pub format: Format,
    /// One for each kind of repair, starting with the file's name.
    pub warnings: Vec<String>,
    /// The tasks that got a run time from neither the file nor the options. They stand at 0.
    pub missing_runtimes: usize,
}

impl WorkflowFile {
    /// Fails if simulating the file at `path` would mean making up run times.
    pub fn runnable(&self, path: &Path) -> Result<(), Problem> {
        let missing = self.missing_runtimes;
        let tasks = self.workflow.tasks.len();
        if missing == 0 {
            return Ok(());
        }
        let message = format!("the file gives no runtime for {missing} of its {tasks} tasks");
        Err(Problem::in_file(path, None, message).help("state a `default_runtime`, such as `60 s`"))
    }
}

/// Reads `text`, which came from `path`. Its first character tells the format, whatever the file's name.
pub fn read(path: &Path, text: &str, options: &ReadOptions) -> Result<WorkflowFile, Problem> {
    let source = WorkflowText { path, text };
    let (format, fill): (_, fn(&mut Draft) -> _) = match text.trim_start().chars().next() {
        None => return Err(Problem::in_file(path, None, "the file is empty")),
        Some('{' | '[') => (Format::WfFormat, wfformat::read),
        Some('<') => (Format::Dax, dax::read),
        Some(_) => (Format::Dot, dot::read),
    };
    let mut draft = Draft::new(source, options);
    fill(&mut draft).and_then(|()| draft.finish(format)).map_err(|problem| *problem)
}
