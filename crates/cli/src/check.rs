//! `cumulo check`.

use std::process::ExitCode;

use clap::Args;
use cumulo_formats::yaml::printable;
use cumulo_policies::Registry;

use crate::failure::Failure;
use crate::input::{Input, located};
use crate::terminal;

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
        let (document, scenario) = self.input.load()?;
        cumulo_lab::check(&scenario, registry).map_err(|error| located(&document, error))?;
        scenario.warnings.iter().for_each(|warning| terminal::warn(warning));
        terminal::print(&format!("{} is valid\n", printable(&self.input.file.to_string_lossy())))?;
        Ok(ExitCode::SUCCESS)
    }
}
