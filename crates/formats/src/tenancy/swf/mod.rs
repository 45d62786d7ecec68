//! Logs in the Standard Workload Format: `;` comments, then a line for each job or part of one.

mod record;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cumulo_model::tenancy::{Demand, Logged};
use cumulo_model::{Position, Problem, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use super::log::{Log, MAX_ROWS};
use crate::text::{lines, numbers_columns};
use record::{FIELDS, Kind, MAX_SECONDS, Record};

/// What becomes of a job that ran on several processors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Processors {
    /// One query with a core for each of them.
    #[default]
    Keep,
    /// One query that does the work of all of them on one core.
    Combine,
    /// A query for each processor.
    Split,
    /// One query of the job's runtime on one core.
    Ignore,
}

/// A problem with `part`, which is a slice of `text`.
fn problem_at(path: &Path, text: &str, part: &str, message: impl Into<String>) -> Problem {
    let offset = part.as_ptr().addr() - text.as_ptr().addr();
    Problem::in_file(path, Some(Position::of_offset(text, offset)), message)
}

/// Each job with its first line, in the order of the file.
fn jobs<'a>(path: &Path, text: &'a str) -> Result<Vec<(Record, &'a str)>, Problem> {
    let mut jobs: Vec<(Record, &str)> = Vec::new();
    // The positions of the jobs whose last part is still to come.
    let mut continued = BTreeMap::<i64, usize>::new();
    for written in lines(text) {
        let line = written.split(';').next().unwrap_or_default().trim();
        if line.is_empty() || numbers_columns(line, FIELDS) {
            continue;
        }
        let record = Record::parse(line).map_err(|(part, message)| {
            if written.split([',', ';']).count() >= FIELDS {
                return problem_at(path, text, line, "this line has commas or semicolons in place of spaces")
                    .help("save the log with spaces or tabs between its fields");
            }
            problem_at(path, text, part, message)
                .help("write decimals with a point, and start a title or a note with `;`")
        })?;
        if let Kind::Part { is_last } = record.kind {
            let position = continued.remove(&record.number).unwrap_or(jobs.len());
            if !is_last {
                continued.insert(record.number, position);
            }
            if let Some((earlier, _)) = jobs.get_mut(position) {
                earlier.extend(&record);
                continue;
            }
        }
        if jobs.len() == MAX_ROWS {
            return Err(problem_at(
                path,
                text,
                line,
                format!("the log is over the limit of {MAX_ROWS} jobs"),
            ));
        }
        jobs.push((record, line));
    }
    drop_doubles(&mut jobs);
    Ok(jobs)
}

/// A job may be logged both whole and in parts. The whole line counts, unless it lacks a time.
fn drop_doubles(jobs: &mut Vec<(Record, &str)>) {
    let records = || jobs.iter().map(|(record, _)| record);
    let is_part = |record: &Record| matches!(record.kind, Kind::Part { .. });
    let in_parts: BTreeSet<i64> =
        records().filter(|record| is_part(record)).map(|record| record.number).collect();
    let mut whole = BTreeSet::new();
    for record in records().filter(|record| in_parts.contains(&record.number)) {
        if record.kind == Kind::Job && record.submit.is_some() && record.runtime.is_some() {
            whole.insert(record.number);
        }
    }
    jobs.retain(|(record, _)| {
        !in_parts.contains(&record.number) || is_part(record) != whole.contains(&record.number)
    });
}

pub(super) fn read(path: &Path, text: &str, processors: Processors) -> Result<Log, Problem> {
    let mut log = Log::default();
    let mut untimed = 0;
    let mut cancelled = 0;
    let mut chained = 0;
    for (job, line) in jobs(path, text)? {
        if job.kind == Kind::NeverStarted {
            cancelled += 1;
            continue;
        }
        let Record { submit: Some(submit), runtime: Some(runtime), .. } = job else {
            untimed += 1;
            continue;
        };
        chained += usize::from(job.has_predecessor);
        let mut demand = Demand { cpu: runtime, ..Demand::default() };
        let mut copies = 1;
        match processors {
            Processors::Keep => demand.cores = job.processors,
            Processors::Combine => demand.cpu = runtime * f64::from(job.processors),
            Processors::Split => copies = job.processors,
            Processors::Ignore => {}
        }
        if demand.cpu.seconds() > MAX_SECONDS {
            let problem = problem_at(path, text, line, "this job would run for over a century");
            return Err(problem.help("check its run time, and leave out `processors: combine`"));
        }
        let user = if job.user < 0.0 { "unknown".to_owned() } else { job.user.to_string() };
        let tenant = log.users.intern(&user).0.0;
        log.rows.push(Logged {
            time: Time::ZERO + submit,
            tenant,
            class: None,
            demand: Some(demand),
            copies,
        });
    }
    for (count, text) in [
        (untimed, "jobs left out for want of a submit time or a runtime"),
        (cancelled, "jobs left out since they were cancelled before they started"),
        (chained, "jobs that arrive at their logged times although they name a preceding job"),
    ] {
        if count > 0 {
            log.warnings.push(format!("{text}: {count}"));
        }
    }
    log.finish(path)
}
