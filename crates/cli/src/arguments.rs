//! The subcommands.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use cumulo_policies::Registry;

use crate::calibration::{CalibrateArgs, ReplayArgs};
use crate::check::CheckArgs;
use crate::explain::ExplainArgs;
use crate::failure::Failure;
use crate::init::InitArgs;
use crate::inspect::InspectArgs;
use crate::policies::PoliciesArgs;
use crate::run::RunArgs;
use crate::sweep::{CompareArgs, ReportArgs, SweepArgs};
use crate::{schema, terminal};

const EXAMPLES: &str = "\
Examples:
  cumulo init                     Write a starter to scenario.yaml
  cumulo run scenario.yaml        Simulate it
  cumulo run montage.json         Simulate a workflow file on a built-in platform
  cumulo compare scenario.yaml --vary policies.scheduler=heft,fifo --replications 30

Exit codes: 0 done, 2 bad input, 3 work was left unfinished, 1 anything else.";

/// A deterministic discrete-event cloud simulator
#[derive(Parser)]
#[command(name = "cumulo", version, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Init(InitArgs),
    Run(RunArgs),
    Explain(ExplainArgs),
    Compare(CompareArgs),
    Sweep(SweepArgs),
    Report(ReportArgs),
    Replay(ReplayArgs),
    Calibrate(CalibrateArgs),
    Check(CheckArgs),
    Inspect(InspectArgs),
    Policies(PoliciesArgs),
    /// Print the JSON Schema of a scenario, for completion in editors
    #[command(after_help = "Example:\n  cumulo schema > cumulo.schema.json\n\n\
        Then start a scenario with:\n  # yaml-language-server: $schema=cumulo.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  cumulo completions bash > ~/.local/share/bash-completion/completions/cumulo"
    )]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

impl Command {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        match self {
            Command::Init(arguments) => arguments.run(),
            Command::Run(arguments) => arguments.run(registry),
            Command::Explain(arguments) => arguments.run(registry),
            Command::Compare(arguments) => arguments.run(registry),
            Command::Sweep(arguments) => arguments.run(registry),
            Command::Report(arguments) => arguments.run(),
            Command::Replay(arguments) => arguments.run(registry),
            Command::Calibrate(arguments) => arguments.run(registry),
            Command::Check(arguments) => arguments.run(registry),
            Command::Inspect(arguments) => arguments.run(),
            Command::Policies(arguments) => arguments.run(registry),
            Command::Schema => {
                terminal::print_json(schema::scenario(registry).as_value()).map(|()| ExitCode::SUCCESS)
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "cumulo", &mut script);
                terminal::print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
            }
        }
    }
}
