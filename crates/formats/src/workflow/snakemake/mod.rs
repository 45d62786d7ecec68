//! Snakemake's benchmarks, which have the times, joined to the graph of jobs that `--dag` prints.

mod benchmark;
mod jobs;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::Problem;

use super::draft::{Demand, Draft};
use super::quirks::Quirk;
use super::source::{Parsed, WorkflowText};
use super::{GraphChoice, companion};
use benchmark::Benchmark;
use jobs::Jobs;

const MAX_BENCHMARKS: usize = 200_000;

/// What a graph of jobs lacks when it is given as a workflow.
pub(super) const GRAPH_ALONE: (&str, &str) = (
    "this is a Snakemake graph, which has no run times",
    "give the folder of benchmarks as the file and this as its `graph`, or state a `default_runtime`",
);

/// Reads a lone benchmark, or the folder of them that the draft's path names.
pub(super) fn read(draft: &mut Draft) -> Parsed<()> {
    let is_folder = draft.source.text.is_empty();
    let benchmarks =
        if is_folder { read_folder(draft)? } else { vec![Arc::new(benchmark::parse(draft.source)?)] };
    draft.quirks.remark("benchmarks have no sizes of outputs, so no data is moved".to_owned());
    let fits = |jobs: &Jobs| benchmarks.iter().any(|benchmark| jobs.may_have(benchmark));
    let graph = match draft.options.graph {
        GraphChoice::Beside if !is_folder => None,
        _ => companion::graph(draft, Jobs::parse, fits, "`snakemake --forceall --dag > dag.dot` writes it")?,
    };
    if let Some(jobs) = graph {
        return jobs.join(&benchmarks, draft);
    }
    for benchmark in &benchmarks {
        let name = match &benchmark.job {
            Some(job) => jobs::name(&job.rule, &job.wildcards),
            None => within(draft.source.path, &benchmark.path),
        };
        add(&name, Some(benchmark), draft)?;
    }
    Ok(())
}

fn add(name: &str, benchmark: Option<&Benchmark>, draft: &mut Draft) -> Parsed<()> {
    let task = draft.add_task_numbered(name, 0)?;
    let Some(benchmark) = benchmark else {
        if draft.options.default_runtime.is_some() {
            return Ok(());
        }
        draft.note(Quirk::JobWithoutBenchmark, task);
        draft.untimed += 1;
        return draft.record(task, Demand { runtime: Some(0.0), ..Demand::default() }, 0);
    };
    if benchmark.demand.cores.is_none() {
        draft.note(Quirk::JobWithoutCores, task);
    }
    let recorded = draft.record(task, benchmark.demand, 0);
    recorded.map_err(|problem| Problem::in_file(&benchmark.path, None, problem.message).into())
}

/// A file's name from the folder on.
fn within(folder: &Path, file: &Path) -> String {
    let rest = file.strip_prefix(folder).ok().filter(|rest| *rest != Path::new(""));
    rest.or(file.file_name().map(Path::new)).unwrap_or(file).to_string_lossy().into_owned()
}

fn read_folder(draft: &mut Draft) -> Parsed<Vec<Arc<Benchmark>>> {
    let folder = draft.source.path;
    let mut benchmarks = Vec::new();
    for path in files_below(folder)? {
        if !is_benchmark(&path)? {
            draft.quirks.note(Quirk::OtherFile, || within(folder, &path));
            continue;
        }
        let parse = |text: &str| benchmark::parse(WorkflowText::new(&path, text)).map_err(|problem| *problem);
        let (benchmark, digest) = draft.store.parsed(&path, "", parse)?;
        benchmarks.push(benchmark);
        draft.companions.push((path, digest));
    }
    if benchmarks.is_empty() {
        let problem =
            Problem::in_file(folder, None, "this is a folder, and it holds no benchmark of Snakemake");
        return Err(problem
            .help("give a file, or the folder that the rules' `benchmark` files are in")
            .into());
    }
    Ok(benchmarks)
}

fn unreadable(path: &Path, error: &std::io::Error) -> Problem {
    Problem::new(format!("cannot read {}: {error}", path.display()))
}

/// Rules name their benchmarks as they like, and logs often lie among them, so a file's start decides.
fn is_benchmark(path: &Path) -> Result<bool, Problem> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    read.map_err(|error| unreadable(path, &error))?;
    let text = encoding_rs::UTF_8.decode(&start).0;
    Ok(super::rows::first_line(&text).contains("h:m:s"))
}

/// The files in a folder and below, sorted. Hidden ones are passed over, and links to folders are not followed.
fn files_below(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let mut files = Vec::new();
    let mut open = vec![folder.to_owned()];
    let mut seen = 0;
    while let Some(next) = open.pop() {
        for entry in fs::read_dir(&next).map_err(|error| unreadable(&next, &error))? {
            let entry = entry.map_err(|error| unreadable(&next, &error))?;
            seen += 1;
            if seen > MAX_BENCHMARKS {
                let message = format!("the folder is over the limit of {MAX_BENCHMARKS} files");
                return Err(Problem::in_file(folder, None, message));
            } else if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                open.push(entry.path());
            } else if entry.path().is_file() {
                files.push(entry.path());
            }
        }
    }
    files.sort();
    Ok(files)
}
