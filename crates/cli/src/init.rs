//! `cumulo init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser};
use cumulo_model::Problem;

use crate::failure::Failure;
use crate::terminal;

/// Each kind, what it shows, and its text.
const STARTERS: &[(&str, &str, &str)] = &[
    ("workflow", "A workflow across two datacenters", include_str!("../starters/workflow.yaml")),
    ("index", "A distributed index with range queries", include_str!("../starters/index.yaml")),
    ("tenants", "Tenants of a shared database, with SLAs", include_str!("../starters/tenants.yaml")),
    (
        "hybrid",
        "SQL queries split between a private and a public cloud",
        include_str!("../starters/hybrid.yaml"),
    ),
    ("mapreduce", "MapReduce jobs on a replicated file system", include_str!("../starters/mapreduce.yaml")),
    (
        "placement",
        "Datasets in limited stores, some of them fixed",
        include_str!("../starters/placement.yaml"),
    ),
];

const EXAMPLES: &str = "\
Examples:
  cumulo init
  cumulo init tenants --out shop.yaml";

/// Write a commented scenario to start from
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct InitArgs {
    /// The kind of workload
    #[arg(default_value = "workflow", ignore_case = true, value_parser = kinds())]
    kind: String,
    /// The file to write, which must not exist yet, or - for standard output
    #[arg(long, value_name = "FILE", default_value = "scenario.yaml")]
    out: PathBuf,
}

fn kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(STARTERS.iter().map(|&(kind, about, _)| PossibleValue::new(kind).help(about)))
}

impl InitArgs {
    pub fn run(self) -> Result<ExitCode, Failure> {
        let starter = STARTERS.iter().find(|(kind, ..)| kind.eq_ignore_ascii_case(&self.kind));
        let (.., text) = starter.expect("the parser takes only these kinds");
        if self.out == Path::new("-") {
            terminal::print(text)?;
        } else {
            write_new(&self.out, text)?;
            terminal::note(&format!("Wrote {0}. Next: cumulo run {0}", self.out.display()));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_new(path: &Path, text: &str) -> Result<(), Failure> {
    let unwritable = |error| Failure::Other(format!("cannot write {}: {error}", path.display()));
    let mut file = File::create_new(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Problem::new(format!("{} exists already, and was left as it is", path.display()))
                .help("choose another name with --out")
                .into()
        }
        _ => unwritable(error),
    })?;
    file.write_all(text.as_bytes()).map_err(|error| {
        // The file is ours and incomplete. If it cannot be removed either, the first error says why.
        let _ = fs::remove_file(path);
        unwritable(error)
    })
}
