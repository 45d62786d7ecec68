//! `cumulo run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::progress::ProgressLine;
use clap::Args;
use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_lab::explain::{self, Source};
use cumulo_lab::{RunError, RunOptions};
use cumulo_model::outcome::Outcome;
use cumulo_model::scenario::Scenario;
use cumulo_policies::Registry;
use cumulo_report::{RunFolder, RunRecorder, RunReport, outcome_json};
use cumulo_sim::record::Observer;

use crate::failure::{Failure, UNFINISHED};
use crate::input::{Input, located};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  cumulo run scenario.yaml
  cumulo run scenario.yaml --set policies.scheduler=fifo --seed 7 --json
  cumulo run scenario.yaml --set 'platform.links.0.bandwidth=1 Gbps' --out results
  cumulo run montage.json --set platform.datacenters.east.vms.standard.count=16";

/// Simulate a scenario or a workflow file once
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    input: Input,
    /// Print every metric as JSON in place of the summary
    #[arg(long)]
    json: bool,
    /// Write result.json, CSV tables, report.html and trace.json to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Check the run's record against the rules of the model
    #[arg(long)]
    audit: bool,
}

impl RunArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        if let Some(folder) = &self.out {
            return self.run_into(folder, registry);
        }
        let (document, scenario) = self.input.load()?;
        let outcome =
            self.simulate(&document, Vec::new(), |options| cumulo_lab::run(&scenario, registry, options))?;
        self.print(&scenario, &outcome)?;
        Ok(exit_code(&outcome))
    }

    fn run_into(&self, path: &Path, registry: &Registry) -> Result<ExitCode, Failure> {
        let files = Files::default();
        let (document, scenario) = self.input.load_with(&files)?;
        // A bad folder should not cost a whole run, and bad input should leave no folder behind.
        cumulo_report::refuse_inputs_in(path, files.paths())?;
        let folder = RunFolder::open(path)?;
        let mut recorder = RunRecorder::new(&scenario);
        let explained = |options: RunOptions| explain::run(&scenario, registry, options);
        let (outcome, mut explanation) = match self.simulate(&document, vec![recorder.observer()], explained)
        {
            Ok(explained) => explained,
            Err(failure) => {
                folder.abandon();
                return Err(failure);
            }
        };
        self.print(&scenario, &outcome)?;
        let source = Source { document: &document, files: &files, scenario: &scenario };
        explanation.try_more_resources_if_quick(source, registry, &outcome);
        let report = RunReport {
            scenario: &scenario,
            outcome: &outcome,
            explanation: &explanation,
            recorder: &recorder,
        };
        let written = folder.write(report.files())?;
        for warning in written.warnings.iter().chain(&recorder.warning()) {
            terminal::warn(warning);
        }
        terminal::note(&format!("wrote to {}: {}", path.display(), written.files.join(", ")));
        Ok(exit_code(&outcome))
    }

    fn simulate<T>(
        &self,
        document: &Document,
        observers: Vec<&mut dyn Observer>,
        run: impl FnOnce(RunOptions) -> Result<T, RunError>,
    ) -> Result<T, Failure> {
        let progress = ProgressLine::start();
        let options = RunOptions {
            audit: self.audit,
            observers: observers.into_iter().map(|observer| observer as &mut dyn Observer).collect(),
            progress: Some(&|clock, events| progress.update(clock, events)),
            ..RunOptions::default()
        };
        run(options).map_err(|error| located(document, error))
    }

    fn print(&self, scenario: &Scenario, outcome: &Outcome) -> Result<(), Failure> {
        for warning in &outcome.warnings {
            terminal::warn(warning);
        }
        terminal::print(&if self.json {
            outcome_json(&scenario.name, scenario.seed, outcome)
        } else {
            summary(scenario, outcome)
        })
    }
}

fn summary(scenario: &Scenario, outcome: &Outcome) -> String {
    let rows = terminal::aligned(&cumulo_report::summary(outcome));
    let mut rows = rows.split_inclusive('\n');
    let mut text = terminal::heading(&format!("{} (seed {})", scenario.name, scenario.seed));
    for group in cumulo_report::summary_groups(outcome) {
        text.extend(group.title.map(terminal::heading));
        text.extend(rows.by_ref().take(group.lines.len()));
    }
    text
}

/// Names the work that was left unfinished, if there is any.
pub(crate) fn exit_code(outcome: &Outcome) -> ExitCode {
    const NAMED: usize = 10;
    for reason in outcome.unfinished.iter().take(NAMED) {
        terminal::note(&format!("unfinished: {reason}"));
    }
    if outcome.unfinished.len() > NAMED {
        terminal::note(&format!("unfinished: {} more, which --json lists", outcome.unfinished.len() - NAMED));
    }
    if outcome.unfinished.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(UNFINISHED) }
}
