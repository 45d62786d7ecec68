//! The standard streams. Results go to standard output, and everything else to standard error.

use std::env;
use std::io::{self, ErrorKind, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use cumulo_formats::yaml::{Diagnostic, printable};
use serde_json::Value;

use crate::failure::Failure;

fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

fn painted(text: &str, style: Style, stream: &impl IsTerminal) -> String {
    if has_colour(stream) { format!("{style}{text}{style:#}") } else { text.to_owned() }
}

/// Writes results as they are: pass users' text through `printable` first. A reader may leave early.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Other(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_json(value: &Value) -> Result<(), Failure> {
    print(&format!("{value:#}\n"))
}

/// A line for standard output, in bold on a terminal.
pub(crate) fn heading(text: &str) -> String {
    painted(&printable(text), Style::new().bold(), &io::stdout()) + "\n"
}

/// Indented lines whose labels share a width.
pub(crate) fn aligned<L: AsRef<str>, T: AsRef<str>>(rows: &[(L, T)]) -> String {
    let width = rows.iter().map(|(label, _)| printable(label.as_ref()).chars().count()).max().unwrap_or(0);
    let line = |(label, text): &(L, T)| {
        format!("  {:width$}  {}", printable(label.as_ref()), printable(text.as_ref())).trim_end().to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}

fn say(line: &str) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{line}");
}

/// One line on standard error.
pub(crate) fn note(text: &str) {
    say(&printable(text));
}

/// One warning on standard error.
pub(crate) fn warn(text: &str) {
    let label = painted("warning", AnsiColor::Yellow.on_default().bold(), &io::stderr());
    say(&format!("{label}: {}", printable(text)));
}

pub(crate) fn error(diagnostic: &Diagnostic) {
    say(&diagnostic.render(has_colour(&io::stderr())));
}
