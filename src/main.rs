//! The `cumulo` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    cumulo_cli::main(cumulo_policies::Registry::standard())
}
