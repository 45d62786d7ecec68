//! One job's benchmark, as a table or as JSON lines. Its rows are repeats of the job.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::text::lines;
use crate::workflow::draft::Demand;
use crate::workflow::rows::{Rows, amount, whole};
use crate::workflow::source::{Parsed, WorkflowText};

const MIB: f64 = 1_048_576.0;

pub(super) type Wildcards = BTreeMap<String, String>;

pub(super) struct Benchmark {
    pub path: PathBuf,
    pub demand: Demand,
    /// Only `--benchmark-extended` writes it.
    pub job: Option<Job>,
}

/// Whose benchmark it is.
pub(super) struct Job {
    pub rule: String,
    pub wildcards: Wildcards,
    /// Its node in a graph of the same invocation.
    pub number: Option<u64>,
}

#[derive(Deserialize)]
struct Repeat {
    s: f64,
    /// A number, or `NA`.
    #[serde(default)]
    max_rss: Value,
    threads: Option<u64>,
    jobid: Option<u64>,
    rule_name: Option<String>,
    wildcards: Option<Wildcards>,
}

pub(super) fn parse(source: WorkflowText) -> Parsed<Benchmark> {
    let repeats =
        if source.text.trim_start().starts_with('{') { json_lines(source)? } else { table(source)? };
    let Some(first) = repeats.first() else {
        return Err(source.problem(0, "the benchmark has no rows", "run the job again, or remove the file"));
    };
    if repeats
        .iter()
        .any(|repeat| (&repeat.rule_name, &repeat.wildcards) != (&first.rule_name, &first.wildcards))
    {
        let help = "give the folder in which each job has its own benchmark";
        return Err(source.problem(0, "the rows of this benchmark are of different jobs", help));
    }
    let demand = Demand {
        runtime: Some(repeats.iter().map(|repeat| repeat.s).sum::<f64>() / repeats.len() as f64),
        cores: first.threads.map(|threads| threads as f64),
        memory: repeats
            .iter()
            .filter_map(|repeat| repeat.max_rss.as_f64())
            .reduce(f64::max)
            .map(|rss| rss * MIB),
    };
    let job = first.rule_name.clone().zip(first.wildcards.clone());
    let job = job.map(|(rule, wildcards)| Job { rule, wildcards, number: first.jobid });
    Ok(Benchmark { path: source.path.to_owned(), demand, job })
}

fn json_lines(source: WorkflowText) -> Parsed<Vec<Repeat>> {
    let repeat = |line: &str| {
        serde_json::from_str(line).map_err(|error| {
            let cause = error.to_string();
            let message =
                format!("this is no row of a benchmark: {}", cause.split(" at line").next().unwrap_or(""));
            source.problem(source.offset_of(line), message, "mend the row, or remove it")
        })
    };
    lines(source.text).filter(|line| !line.trim().is_empty()).map(repeat).collect()
}

fn table(source: WorkflowText) -> Parsed<Vec<Repeat>> {
    let rows = Rows::open(source, &[])?;
    let seconds = rows.required(&["s"], "give the file as Snakemake wrote it")?;
    let [memory, threads, number, rule, wildcards] =
        ["max_rss", "threads", "jobid", "rule_name", "wildcards"].map(|name| rows.column(name));
    let mut repeats = Vec::new();
    rows.read(|row| {
        repeats.push(Repeat {
            s: row.required(seconds, "a number of seconds", amount)?,
            max_rss: row.value(memory, "a number of MiB", amount)?.into(),
            threads: row.value(threads, "a whole number", whole)?,
            jobid: row.value(number, "a whole number", whole)?,
            rule_name: row.text(rule)?.map(str::to_owned),
            wildcards: row.value(wildcards, "a dictionary such as `{'sample': 'A'}`", dictionary)?,
        });
        Ok(())
    })?;
    Ok(repeats)
}

/// A Python dictionary of strings.
fn dictionary(text: &str) -> Option<Wildcards> {
    let mut rest = text.trim_matches('"').strip_prefix('{')?.strip_suffix('}')?.trim();
    let mut entries = Wildcards::new();
    while !rest.is_empty() {
        let key = string(&mut rest)?;
        rest = rest.strip_prefix(':')?.trim_start();
        entries.insert(key, string(&mut rest)?);
        rest = if rest.is_empty() { rest } else { rest.strip_prefix(',')?.trim_start() };
    }
    Some(entries)
}

/// Takes a Python string from the start of `rest`.
fn string(rest: &mut &str) -> Option<String> {
    let mut characters = rest.chars();
    let quote = characters.next().filter(|first| matches!(first, '\'' | '"'))?;
    let mut text = String::new();
    loop {
        match characters.next()? {
            '\\' => text.push(characters.next()?),
            end if end == quote => break,
            other => text.push(other),
        }
    }
    *rest = characters.as_str().trim_start();
    Some(text)
}
