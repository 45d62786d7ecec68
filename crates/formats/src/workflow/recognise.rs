//! Tells a file's format from its start, and names the formats that are known and not read.

use std::path::Path;

use cumulo_model::Problem;

use super::rows::{Header, first_line};
use super::{Format, nextflow, slurm};
use crate::tenancy::postgres;
use crate::text::lines;

/// Only this many bytes are looked at.
const HEAD: usize = 1 << 14;

/// The format of a file that has something in it. DOT is what is left over.
pub(super) fn format(path: &Path, text: &str) -> Result<Format, Problem> {
    let start = text.trim_start();
    let head = &start[..start.floor_char_boundary(HEAD)];
    if let Some(problem) = refusal(path, head) {
        return Err(problem);
    }
    Ok(match head.chars().next() {
        None => return Err(Problem::in_file(path, None, "the file is empty")),
        Some('{') if first_line(head).contains("\"h:m:s\":") => Format::Snakemake,
        Some('{' | '[') => Format::WfFormat,
        Some('<') => Format::Dax,
        Some(_) => Header::of(head).format().unwrap_or(Format::Dot),
    })
}

/// Whether the text is another tool's record, be it one that is read or one that is refused by name.
pub(crate) fn is_record(text: &str) -> bool {
    match format(Path::new(""), text) {
        Ok(Format::Dot) => text.trim_start().starts_with("digraph"),
        Ok(format) => format.is_record(),
        Err(_) => !text.trim().is_empty(),
    }
}

/// Names the format of the text, if that is known and not read.
pub(crate) fn refusal(path: &Path, text: &str) -> Option<Problem> {
    let (message, help) = unread(&text[..text.floor_char_boundary(HEAD)])?;
    Some(Problem::in_file(path, None, message).help(help))
}

/// What a known format is, and what to do instead.
fn unread(head: &str) -> Option<(&'static str, &'static str)> {
    let first = first_line(head);
    let is_page = ["<!doctype html", "<html", "<!--"]
        .iter()
        .any(|start| first.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)))
        && !head.to_lowercase().contains("<adag");
    let has_line = |starts: &[&str]| {
        lines(head).any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
    };
    Some(if first.starts_with('{') && first.contains("\"SparkListener") {
        (
            "this is a Spark event log, which is not read",
            "write each stage's tasks under a workflow's `tasks`, with `runtime` and `after`, or as WfFormat",
        )
    } else if lines(head).any(|line| line.starts_with("pegasus:") || line.starts_with("x-pegasus:")) {
        (
            "this is a Pegasus workflow in YAML, which is not read",
            "give a DAX, or turn the run's submit folder into WfFormat with the log parser of WfCommons",
        )
    } else if is_pgbench(first) {
        (
            "this is a log of `pgbench --log`, which is not read: its latencies include the client's waiting",
            "replay the server's own `csvlog` or `jsonlog`, made with `log_min_duration_statement = 0`",
        )
    } else if is_aligned_sacct(head) {
        ("this is the output of `sacct` without `-P`, which cuts long cells short", slurm::COMMAND)
    } else if slurm::is_row(first) {
        ("this is the output of `sacct` without its header", slurm::COMMAND)
    } else if (!head.contains("digraph") && has_line(&["flowchart "]))
        || (is_page && head.contains("cytoscape"))
    {
        nextflow::GRAPH_ALONE
    } else if is_page && head.to_lowercase().contains("nextflow") {
        ("this is a page that Nextflow wrote, which is not read", nextflow::GRAPH_ALONE.1)
    } else if first.contains("DEBUG nextflow.") {
        ("this is Nextflow's log, which is not read", nextflow::GRAPH_ALONE.1)
    } else if postgres::Format::of(head).is_some() {
        (
            "this is a log of PostgreSQL, which has queries and no tasks",
            "give it to `cumulo run` on its own, or to a tenant as `arrivals: {replay: {file: FILE}}`",
        )
    } else {
        return None;
    })
}

/// A client, a transaction, its latency, a script, then seconds since 1970 and microseconds.
fn is_pgbench(line: &str) -> bool {
    let words: Vec<&str> = line.split(' ').take(10).collect();
    let is_number = |word: &&str| word.parse::<u64>().is_ok() || matches!(*word, "skipped" | "failed");
    (6..=8).contains(&words.len()) && words.iter().all(is_number) && words[4].len() == 10
}

fn is_aligned_sacct(head: &str) -> bool {
    let mut rows = lines(head).filter(|line| !line.trim().is_empty());
    rows.next().is_some_and(|line| line.split_whitespace().any(|word| word.starts_with("JobID")))
        && rows.next().is_some_and(|line| line.trim_matches(['-', ' ']).is_empty())
}
