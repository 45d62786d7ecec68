//! `cumulo check`.

use std::process::ExitCode;

use clap::Args;
use cumulo_formats::Files;
use cumulo_formats::yaml::printable;
use cumulo_lab::sweep::Experiment;
use cumulo_model::Problem;
use cumulo_policies::Registry;

use crate::failure::Failure;
use crate::input::{Input, located};
use crate::{sweep, terminal};

const EXAMPLES: &str = "\
Examples:
  cumulo check scenario.yaml
  cumulo check scenario.yaml --set policies.scheduler=fifo
  cumulo check experiment.yaml";

/// Validate a scenario, an experiment or a workflow file without running it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    input: Input,
}

impl CheckArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let files = Files::default();
        if !Experiment::recognises(self.input.open(&files)?.tree()) {
            let (document, scenario) = self.input.load_with(&files)?;
            cumulo_lab::check(&scenario, registry).map_err(|error| located(&document, error))?;
            for warning in cumulo_lab::warnings(&scenario) {
                terminal::warn(&warning);
            }
        } else if self.input.overrides.is_empty() && self.input.seed.is_none() {
            sweep::check(&self.input.file, registry)?;
        } else {
            let problem = Problem::new("--set and --seed apply to a scenario, and this is an experiment");
            return Err(problem.help("write the values under `set` in the experiment").into());
        }
        terminal::print(&format!("{} is valid\n", printable(&self.input.file.to_string_lossy())))?;
        Ok(ExitCode::SUCCESS)
    }
}
