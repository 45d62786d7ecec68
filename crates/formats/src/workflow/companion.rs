//! The graph that goes with a Nextflow trace or with Snakemake's benchmarks.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::Problem;

use super::GraphChoice;
use super::draft::Draft;
use super::source::{Parsed, WorkflowText};

/// Files that only show a graph.
const PICTURES: [&str; 4] = ["svg", "png", "pdf", "gexf"];

/// Reads the graph that the options name, or else the one beside the record if it `fits` that.
///
/// Without either the record can only be inspected, and `how` says how the tool writes a graph.
pub(super) fn graph<G: Send + Sync + 'static>(
    draft: &mut Draft,
    parse: fn(WorkflowText) -> Parsed<G>,
    fits: impl FnOnce(&G) -> bool,
    how: &str,
) -> Parsed<Option<Arc<G>>> {
    let cause = match &draft.options.graph {
        GraphChoice::None => return Ok(None),
        GraphChoice::File(path) => return Ok(Some(read(draft, path, parse)?)),
        GraphChoice::Beside => match beside(draft.source.path).as_slice() {
            [] => "no graph lies beside it".to_owned(),
            [path] => match read(draft, path, parse) {
                Ok(graph) if fits(&graph) => return Ok(Some(graph)),
                Ok(_) => format!("{} is the graph of another workflow", path.display()),
                Err(problem) => format!("the graph beside it cannot be read ({problem})"),
            },
            [one, other, ..] => format!("both {} and {} may be its graph", one.display(), other.display()),
        },
    };
    let message = format!("the record has no dependencies, and {cause}");
    let help = format!(
        "name the graph with `graph` or `--graph FILE`; {how}. With `none` in place of a file, tasks are independent"
    );
    draft.obstacle = Some(Problem::in_file(draft.source.path, None, message).help(help));
    Ok(None)
}

fn read<G: Send + Sync + 'static>(
    draft: &mut Draft,
    path: &Path,
    parse: fn(WorkflowText) -> Parsed<G>,
) -> Parsed<Arc<G>> {
    if is_picture(path) {
        let problem = Problem::in_file(path, None, "this is a picture of a graph, which is not read");
        return Err(problem.help("have the tool write the graph to a file that ends in `.dot`").into());
    }
    let parse = |text: &str| parse(WorkflowText::new(path, text)).map_err(|problem| *problem);
    let (graph, digest) = draft.store.parsed(path, "", parse)?;
    draft.companions.push((path.to_owned(), digest));
    Ok(graph)
}

fn is_picture(path: &Path) -> bool {
    path.extension().is_some_and(|ending| PICTURES.iter().any(|picture| ending.eq_ignore_ascii_case(picture)))
}

/// The digits of a name after `word`: the date that Nextflow gives all files of one run.
fn date(path: &Path, word: &str) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.rsplit(word).next().unwrap_or_default().chars().filter(char::is_ascii_digit).collect()
}

/// The files named `*dag*` in the record's folder that have its date.
fn beside(record: &Path) -> Vec<PathBuf> {
    let folder = record.parent().unwrap_or(Path::new(""));
    let own_date = date(record, "trace");
    let names = fs::read_dir(folder.join(".")).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_named = |name: &std::ffi::OsString| {
        let lower = name.to_string_lossy().to_lowercase();
        lower.contains("dag") && !lower.starts_with('.') && Some(name.as_os_str()) != record.file_name()
    };
    let is_scenario =
        |path: &Path| path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    let mut found: Vec<PathBuf> = names.filter(is_named).map(|name| folder.join(name)).collect();
    found.retain(|path| {
        path.is_file() && !is_picture(path) && !is_scenario(path) && date(path, "dag") == own_date
    });
    found.sort();
    found
}
