//! The scenario that a command works on.

use std::path::{Path, PathBuf};

use clap::Args;
use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_formats::yaml::Override;
use cumulo_model::scenario::Scenario;
use cumulo_sim::RunError;

use crate::failure::Failure;
use crate::{shell, terminal};

#[derive(Args)]
pub(crate) struct Input {
    /// A scenario, or a workflow file or a record of Nextflow, Snakemake, Slurm or PostgreSQL for the built-in platform
    pub file: PathBuf,
    #[command(flatten)]
    pub graph: Graph,
    /// Override one value, as in platform.datacenters.east.vms.small.count=8 [repeatable]
    #[arg(long = "set", value_name = "PATH=VALUE")]
    pub overrides: Vec<String>,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Args)]
pub(crate) struct Graph {
    /// The graph of a Nextflow trace or of Snakemake's benchmarks, or none [default: the *dag* file beside them]
    #[arg(long = "graph", id = "graph", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

impl Input {
    /// The file as it is written.
    pub fn open(&self, files: &Files) -> Result<Document, Failure> {
        Ok(Document::open_with_graph(&self.file, self.graph.path.as_deref(), files)?)
    }

    /// The file with its overrides applied in order.
    pub fn document(&self, files: &Files) -> Result<Document, Failure> {
        let mut document = self.open(files)?;
        for argument in &self.overrides {
            document.set(&Override::parse(argument)?)?;
        }
        Ok(document)
    }

    /// The scenario with the seed to use, and the document in which to locate later problems.
    pub fn load(&self) -> Result<(Document, Scenario), Failure> {
        self.load_with(&Files::default())
    }

    /// As `load`, keeping the parsed files for further runs.
    pub fn load_with(&self, files: &Files) -> Result<(Document, Scenario), Failure> {
        let document = self.document(files)?;
        let mut scenario = document.resolve(files)?.scenario;
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        note_built_in_platform(&document, &self.file);
        Ok((document, scenario))
    }
}

/// Says that the times and prices of a bare workflow `file` rest on a platform that the user did not choose.
pub(crate) fn note_built_in_platform(document: &Document, file: &Path) {
    if document.is_bare {
        let first = document.tree().get("workflows").and_then(|list| list.items()?.first());
        let graph = first.and_then(|workflow| workflow.get("graph")?.text());
        let file = file.to_string_lossy();
        let options = graph.into_iter().flat_map(|graph| ["--graph", graph]);
        let init = shell::line(["cumulo", "init", &file].into_iter().chain(options));
        terminal::note(&format!(
            "note: this assumes the built-in platform and its prices; to see or edit them: {init}"
        ));
    }
}

/// Places an error of a run in the document that describes the run.
pub(crate) fn located(document: &Document, error: impl Into<RunError>) -> Failure {
    match error.into() {
        RunError::Input(problem) => Failure::Input(document.locate(problem)),
        other => Failure::Other(other.to_string()),
    }
}
