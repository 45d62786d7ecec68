//! `cumulo explain`.

use std::process::ExitCode;

use clap::Args;
use cumulo_formats::Files;
use cumulo_lab::RunOptions;
use cumulo_lab::explain::{self, Source};
use cumulo_policies::Registry;
use cumulo_report::{explanation_json, explanation_text};

use crate::failure::Failure;
use crate::input::{Input, located};
use crate::progress::ProgressLine;
use crate::run::exit_code;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  cumulo explain scenario.yaml
  cumulo explain scenario.yaml --set policies.scheduler=fifo --json";

/// Show where a run's time and money went, and what would help
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ExplainArgs {
    #[command(flatten)]
    input: Input,
    /// Print everything as JSON, with the whole chain of events
    #[arg(long)]
    json: bool,
}

impl ExplainArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let files = Files::default();
        let (document, scenario) = self.input.load_with(&files)?;
        let (outcome, mut explanation) = {
            let progress = ProgressLine::start();
            let update = |clock, events| progress.update(clock, events);
            let options = RunOptions { progress: Some(&update), ..RunOptions::default() };
            explain::run(&scenario, registry, options).map_err(|error| located(&document, error))?
        };
        let source = Source { document: &document, files: &files, scenario: &scenario };
        explanation.try_more_resources(source, registry, &outcome);
        for warning in &outcome.warnings {
            terminal::warn(warning);
        }
        if self.json {
            terminal::print_json(&explanation_json(&scenario.name, scenario.seed, &outcome, &explanation))?;
        } else {
            let heading = terminal::heading(&format!("{} (seed {})", scenario.name, scenario.seed));
            terminal::print(&(heading + &explanation_text(&explanation)))?;
        }
        Ok(exit_code(&outcome))
    }
}
