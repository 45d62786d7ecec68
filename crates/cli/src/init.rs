//! `cumulo init`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, Command};
use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_formats::yaml::printable;
use cumulo_model::Problem;

use crate::failure::Failure;
use crate::input::Graph;
use crate::{shell, terminal};

/// The file that is written by default, and that the starters' comments name.
const USUAL_NAME: &str = "scenario.yaml";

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
  cumulo init tenants --out shop.yaml
  cumulo init montage.json --out montage.yaml
  cumulo init trace.txt --graph dag.html";

/// Write a commented scenario to start from
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct InitArgs {
    /// The kind of workload, or a workflow file or a record to write out the built-in platform for
    #[arg(value_name = "KIND|FILE", default_value = "workflow", ignore_case = true, value_parser = StartParser)]
    start: Start,
    #[command(flatten)]
    graph: Graph,
    /// The file to write, which must not exist yet, or - for standard output
    #[arg(long, value_name = "FILE", default_value = USUAL_NAME)]
    out: PathBuf,
}

fn kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(STARTERS.iter().map(|&(kind, about, _)| PossibleValue::new(kind).help(about)))
}

#[derive(Clone)]
enum Start {
    Starter(&'static str),
    Workflow(PathBuf),
}

/// Takes a file that exists beside the kinds, which help, errors and completion still list.
#[derive(Clone)]
struct StartParser;

impl TypedValueParser for StartParser {
    type Value = Start;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<Start, clap::Error> {
        match STARTERS.iter().find(|(kind, ..)| value.eq_ignore_ascii_case(kind)) {
            Some((.., text)) => Ok(Start::Starter(text)),
            None if Path::new(value).exists() => Ok(Start::Workflow(value.into())),
            None => kinds().parse_ref(command, arg, value).map(|name| Start::Workflow(name.into())),
        }
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Vec::from_iter(kinds().possible_values()?).into_iter()))
    }
}

impl InitArgs {
    pub fn run(self) -> Result<ExitCode, Failure> {
        let is_printed = self.out == Path::new("-");
        let name = if is_printed { USUAL_NAME.to_owned() } else { shell::line([self.out.to_string_lossy()]) };
        let text = match &self.start {
            Start::Starter(text) => text.replace(USUAL_NAME, &printable(&name)),
            Start::Workflow(file) => around(file, self.graph.path.as_deref(), &self.out)?,
        };
        if is_printed {
            terminal::print(&text)?;
        } else {
            write_new(&self.out, &text)?;
            terminal::note(&format!("Wrote {}. Next: cumulo run {name}", self.out.display()));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The scenario that `run` makes of a workflow file, to be saved as `out`.
fn around(file: &Path, graph: Option<&Path>, out: &Path) -> Result<String, Failure> {
    let files = Files::default();
    let mut document = Document::open_with_graph(file, graph, &files)?;
    if !document.is_bare {
        return Err(Problem::new(format!("{} is not a workflow file", file.display()))
            .help("give a workflow file or a record, or one of the kinds in `cumulo init --help`")
            .into());
    }
    if let Err(problem) = document.resolve(&files) {
        terminal::warn(&format!("the scenario does not run yet: {problem}"));
    }
    // A scenario names files from its own folder.
    if out.parent().is_some_and(|folder| folder != Path::new("") && folder != Path::new(".")) {
        document =
            document.with_whole_paths(&[Some(file), graph].into_iter().flatten().collect::<Vec<_>>())?;
    }
    Ok(format!("# A file on the built-in platform, whose prices are made up.{}\n", document.to_yaml()))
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
