//! `cumulo replay` and `cumulo calibrate`.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use cumulo_formats::Files;
use cumulo_formats::scenario::{Calibration, Document};
use cumulo_lab::RunError;
use cumulo_lab::calibration::{self, FitOptions, FitProgress, RecordedRun, Sources};
use cumulo_policies::Registry;
use cumulo_report::RunFolder;

use crate::failure::Failure;
use crate::input::Graph;
use crate::progress::ProgressLine;
use crate::terminal;

const REPLAY_EXAMPLES: &str = "\
Examples:
  cumulo replay runs/*.json
  cumulo replay runs/*.json --calibration cluster.yaml --out replayed
  cumulo replay trace.txt --platform machines.yaml";

const CALIBRATE_EXAMPLES: &str = "\
Examples:
  cumulo calibrate runs/*.json --out cluster.yaml
  cumulo calibrate */trace.txt --platform machines.yaml --out cluster.yaml";

#[derive(Args)]
struct Runs {
    /// Recorded runs: WfFormat, or with --platform Nextflow traces
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A scenario whose platform has the machines of every run, in place of the recorded ones
    #[arg(long, value_name = "SCENARIO")]
    platform: Option<PathBuf>,
    #[command(flatten)]
    graph: Graph,
    /// The unit of the files' sizes, where their format does not settle it
    #[arg(long, value_name = "UNIT")]
    size_unit: Option<String>,
}

/// Set simulated beside recorded makespans
#[derive(Args)]
#[command(after_help = REPLAY_EXAMPLES)]
pub(crate) struct ReplayArgs {
    #[command(flatten)]
    runs: Runs,
    /// A file from `cumulo calibrate`
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Write each run's scenario, result.json and report.html to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// Fit to recorded runs what their run times leave out
#[derive(Args)]
#[command(after_help = CALIBRATE_EXAMPLES)]
pub(crate) struct CalibrateArgs {
    #[command(flatten)]
    runs: Runs,
    /// The calibration file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The most points that one search tries
    #[arg(long, value_name = "N", default_value = "500")]
    evaluations: NonZero<usize>,
    /// The number of runs at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Runs {
    fn read(self) -> Result<Vec<RecordedRun>, Failure> {
        let platform = self.platform.map(|path| Document::open(&path, &Files::default())).transpose()?;
        Ok(Sources { files: self.files, platform, graph: self.graph.path, size_unit: self.size_unit }
            .read()?)
    }
}

fn failure(error: RunError) -> Failure {
    match error {
        RunError::Input(problem) => Failure::Input(problem),
        other => Failure::Other(other.to_string()),
    }
}

impl ReplayArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let terms = self.calibration.map(|path| Calibration::load(&path, &Files::default())).transpose()?;
        let platform = self.runs.platform.clone();
        let replay =
            calibration::replay(self.runs.read()?, terms.as_deref().cloned(), registry).map_err(failure)?;
        let mut warnings = replay.warnings();
        if let Some(path) = &self.out {
            let files = cumulo_report::replay_files(&replay)?;
            let inputs = replay.runs.iter().flat_map(|replayed| replayed.run.inputs());
            cumulo_report::refuse_inputs_in(path, inputs.chain(platform.as_deref()))?;
            warnings.extend(RunFolder::open(path)?.write(files)?.warnings);
        }
        for warning in &warnings {
            terminal::warn(warning);
        }
        if self.json {
            terminal::print_json(&cumulo_report::replay_json(&replay))?;
        } else {
            terminal::print(&cumulo_report::replay_text(&replay))?;
        }
        if let Some(path) = &self.out {
            terminal::note(&format!(
                "wrote to {}: report.html, result.json and each run's scenario",
                path.display()
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl CalibrateArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        calibration::check_destination(&self.out)?;
        let runs = self.runs.read()?;
        let unwritable = |error| Failure::Other(format!("cannot write {}: {error}", self.out.display()));
        fs::create_dir_all(self.out.parent().unwrap_or(Path::new(""))).map_err(unwritable)?;
        let fit = {
            let line = ProgressLine::start();
            let progress = |FitProgress { search, searches, points }| {
                line.show(|seconds| format!("search {search} of {searches}: {points} points in {seconds} s"));
            };
            let jobs = self.jobs.and_then(|jobs| NonZero::new(jobs.into()));
            let options = FitOptions { evaluations: self.evaluations, jobs, progress: &progress };
            calibration::fit(&runs, registry, options).map_err(failure)?
        };
        for warning in &fit.warnings {
            terminal::warn(warning);
        }
        if self.json {
            terminal::print_json(&cumulo_report::fit_json(&fit))?;
        } else {
            terminal::print(&cumulo_report::fit_text(&fit))?;
        }
        fs::write(&self.out, fit.calibration.to_yaml()).map_err(unwritable)?;
        terminal::note(&format!(
            "wrote {}, after simulating every run at {} points",
            self.out.display(),
            fit.points
        ));
        Ok(ExitCode::SUCCESS)
    }
}
