//! Workflow files: WfFormat, Pegasus DAX and DOT, and the records of Nextflow, Snakemake and Slurm.
//!
//! Each reader fills a draft with what its file says. The draft settles what real files leave unclear, in
//! one way for all formats, and counts each kind of repair for a warning.

mod companion;
mod dax;
mod dot;
mod draft;
mod nextflow;
mod options;
mod quirks;
mod recognise;
mod roster;
mod rows;
mod slurm;
mod snakemake;
mod source;
#[cfg(test)]
mod tests;
mod wfformat;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::Problem;
use cumulo_model::units::Duration;
use cumulo_model::workflow::Workflow;

use crate::text::normalised;
use crate::{Digest, Files};
use draft::Draft;
pub use options::{FlopRate, GraphChoice, ReadOptions, SizeUnit};
use quirks::Quirk;
pub(crate) use recognise::{is_record, refusal};
use source::WorkflowText;
use wfformat::Pieces;

/// The kinds of workflow file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The JSON of WfCommons, versions 1.0 to 1.6.
    WfFormat,
    /// The XML of Pegasus.
    Dax,
    /// A Graphviz graph with sizes on its nodes and edges.
    Dot,
    /// A trace of Nextflow.
    Nextflow,
    /// One benchmark of Snakemake, or a folder of them.
    Snakemake,
    /// What Slurm's `sacct -P` prints.
    Slurm,
}

impl Format {
    /// Whether a tool wrote it to account for its work, and so left the data out.
    fn is_record(self) -> bool {
        matches!(self, Format::Nextflow | Format::Snakemake | Format::Slurm)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Format::WfFormat => "WfFormat",
            Format::Dax => "DAX",
            Format::Dot => "DOT",
            Format::Nextflow => "Nextflow",
            Format::Snakemake => "Snakemake",
            Format::Slurm => "sacct",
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
    /// The jobs without a benchmark, which take no time.
    pub untimed: usize,
    /// What it says of the real run.
    pub recorded: Recorded,
    /// Why it cannot be simulated as it is, such as a trace without its graph.
    pub obstacle: Option<Problem>,
    /// The other files that were read for it, with their digests if those are taken.
    pub companions: Vec<(PathBuf, Option<Digest>)>,
}

/// What a file records of a whole run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recorded {
    /// How long it took.
    pub makespan: Option<Duration>,
    /// The tasks whose results came from an earlier run, so that the makespan leaves them out.
    pub cached_tasks: usize,
    /// The cores of each machine, as far as they are given.
    pub machines: Vec<Option<u32>>,
}

impl WorkflowFile {
    /// Fails if simulating the file at `path` would mean making up run times or dependencies.
    pub fn runnable(&self, path: &Path) -> Result<(), Problem> {
        if let Some(obstacle) = &self.obstacle {
            return Err(obstacle.clone());
        }
        let missing = self.missing_runtimes;
        let tasks = self.workflow.tasks.len();
        if missing == 0 {
            return Ok(());
        }
        let message = format!("the file gives no runtime for {missing} of its {tasks} tasks");
        Err(Problem::in_file(path, None, message).help("state a `default_runtime`, such as `60 s`"))
    }
}

/// Reads a file, or a folder of benchmarks. With the same options, `files` gives it again without parsing it.
pub fn load(
    path: &Path,
    options: &ReadOptions,
    files: &Files,
) -> Result<(Arc<WorkflowFile>, Option<Digest>), Problem> {
    let variant = format!("{options:?}");
    if path.is_dir() {
        let source = WorkflowText::new(path, "");
        return Ok((
            files.derived(path, &variant, || fill(Format::Snakemake, source, None, options, files))?,
            None,
        ));
    }
    files.kept(path, &variant, || {
        let is_wfformat = |pieces: &Pieces| recognise::format(path, pieces.head()) == Ok(Format::WfFormat);
        let Some(mut pieces) = Pieces::open(path, files.takes_digests()).filter(is_wfformat) else {
            return files.parse_whole(path, |text| read_with(path, &normalised(text), options, files));
        };
        let source = WorkflowText::unread(path, pieces.size);
        let file = fill(Format::WfFormat, source, Some(&mut pieces), options, files);
        let digest = pieces.finish()?;
        Ok((file?, digest))
    })
}

/// Reads `text`, which came from `path`. Its start tells the format, whatever the file's name.
pub fn read(path: &Path, text: &str, options: &ReadOptions) -> Result<WorkflowFile, Problem> {
    read_with(path, text, options, &Files::default())
}

fn read_with(path: &Path, text: &str, options: &ReadOptions, files: &Files) -> Result<WorkflowFile, Problem> {
    fill(recognise::format(path, text)?, WorkflowText::new(path, text), None, options, files)
}

/// The text comes from the `pieces`, if there are any.
fn fill<'a>(
    format: Format,
    source: WorkflowText<'a>,
    pieces: Option<&mut Pieces<'a>>,
    options: &ReadOptions,
    files: &Files,
) -> Result<WorkflowFile, Problem> {
    if matches!(options.graph, GraphChoice::File(_))
        && !matches!(format, Format::Nextflow | Format::Snakemake)
    {
        let message =
            format!("a `graph` is for a Nextflow trace or Snakemake's benchmarks, and this is {format}");
        return Err(Problem::in_file(source.path, None, message).help("leave it out"));
    }
    let mut draft = Draft::new(source, options, files);
    if format.is_record() {
        for line in rows::lines_above(source) {
            draft.quirks.note(Quirk::LineAboveHeader, || line.chars().take(40).collect());
        }
    }
    let filled = match format {
        Format::WfFormat => wfformat::read(&mut draft, pieces),
        Format::Dax => dax::read(&mut draft),
        Format::Dot => dot::read(&mut draft),
        Format::Nextflow => nextflow::read(&mut draft),
        Format::Snakemake => snakemake::read(&mut draft),
        Format::Slurm => slurm::read(&mut draft),
    };
    filled.and_then(|()| draft.finish(format)).map_err(|problem| *problem)
}
