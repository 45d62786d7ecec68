//! Cumulo's command line: arguments, progress and exit codes.

mod arguments;
mod calibration;
mod check;
mod explain;
mod failure;
mod hints;
mod init;
mod input;
mod inspect;
mod policies;
mod progress;
mod run;
mod schema;
mod shell;
mod sweep;
mod terminal;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::Parser;
use cumulo_policies::Registry;

use arguments::Arguments;

/// Runs the whole command line on the process's arguments, with these policies.
///
/// The exit code is 0 when done, 2 for bad input, 3 when work was left unfinished, and 1 for anything else.
pub fn main(registry: Registry) -> ExitCode {
    main_with(&std::env::args_os().collect::<Vec<_>>(), registry)
}

/// As [`main`], on these words, of which the first names the program.
pub fn main_with(words: &[OsString], registry: Registry) -> ExitCode {
    let parsed = Arguments::try_parse_from(words);
    let command = parsed.unwrap_or_else(|error| hints::for_arguments(error, words).exit()).command;
    // A panic, perhaps in a user's own policy, has printed its message by now.
    match catch_unwind(AssertUnwindSafe(|| command.run(&registry))) {
        Ok(Ok(code)) => code,
        Ok(Err(failure)) => failure.report(),
        Err(_) => ExitCode::FAILURE,
    }
}
