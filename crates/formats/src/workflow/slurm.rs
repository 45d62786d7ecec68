//! What `sacct -P` prints: independent jobs, each released when it was submitted.

use cumulo_model::units::Duration;
use rustc_hash::FxHashMap;

use super::draft::{Demand, Draft};
use super::quirks::Quirk;
use super::rows::{Column, Row, Rows, amount, instant, whole};
use super::source::{MAX_TASKS, Parsed};

pub(super) const COMMAND: &str =
    "run `sacct -P -X -S START -o JobID,State,Submit,Start,ElapsedRaw,AllocCPUS,NNodes,AllocTRES`";

const STATES: [&str; 12] = [
    "COMPLETED",
    "CANCELLED",
    "FAILED",
    "RUNNING",
    "PENDING",
    "TIMEOUT",
    "OUT_OF_MEMORY",
    "NODE_FAIL",
    "PREEMPTED",
    "REQUEUED",
    "SUSPENDED",
    "DEADLINE",
];

/// Slurm does not escape a `|` in these.
const FREE_TEXT: [&str; 7] =
    ["JobName", "Constraints", "SubmitLine", "Comment", "AdminComment", "SystemComment", "WorkDir"];

const DATE: &str = "a date such as `2024-05-01T13:00:00`, or seconds since 1970";

/// Whether a line is one of `sacct`'s rows, with or without `-P`.
pub(super) fn is_row(line: &str) -> bool {
    let words = || line.split(['|', ' ']).filter(|word| !word.is_empty());
    (line.contains('|') || line.contains("  "))
        && !line.contains(['{', '<', '#'])
        && words().any(|word| word.starts_with(|first: char| first.is_ascii_digit()))
        && words().any(|word| STATES.contains(&word.trim_end_matches('+')))
}

/// A job that started. Instants are in ms.
struct Job<'a> {
    at: usize,
    id: &'a str,
    submit: Option<i64>,
    start: Option<i64>,
    seconds: f64,
    cores: Option<u64>,
    nodes: u64,
    is_running: bool,
    has_gpus: bool,
}

struct Columns {
    id: Column,
    elapsed: Column,
    state: Column,
    submit: Column,
    start: Column,
    allocated: [Column; 2],
    requested: Column,
    nodes: [Column; 2],
    resources: Column,
    generic: Column,
}

pub(super) fn read(draft: &mut Draft) -> Parsed<()> {
    let rows = Rows::open(draft.source, &FREE_TEXT)?;
    let columns = Columns {
        id: rows.required(&["JobID", "JobIDRaw"], COMMAND)?,
        elapsed: rows.required(&["ElapsedRaw", "Elapsed"], COMMAND)?,
        state: rows.column("State"),
        submit: rows.column("Submit"),
        start: rows.column("Start"),
        allocated: [rows.column("AllocCPUS"), rows.column("NCPUS")],
        requested: rows.column("ReqCPUS"),
        nodes: [rows.column("NNodes"), rows.column("AllocNodes")],
        resources: rows.column("AllocTRES"),
        generic: rows.column("AllocGRES"),
    };
    let mut jobs = Vec::new();
    let mut positions = FxHashMap::default();
    let mut tasks = 0;
    rows.read(|row| {
        let id = row.required(columns.id, "a job's id", Some)?;
        if row.is_overfull() {
            draft.quirks.note(Quirk::SeparatorInCell, || id.to_owned());
        }
        if id.contains('.') {
            draft.quirks.note(Quirk::JobStep, || id.to_owned());
        } else if let Some(job) = columns.job(row, id)? {
            // Accounts of neighbouring periods both list a job that spans them, and the later knows more.
            let position = *positions.entry((id, job.submit, job.start)).or_insert(jobs.len());
            if position < jobs.len() && job.start.is_some() {
                draft.quirks.note(Quirk::RepeatedJob, || id.to_owned());
                jobs[position] = job;
            } else {
                tasks += job.nodes as usize;
                draft.source.limit(job.at, tasks, MAX_TASKS, "tasks")?;
                jobs.push(job);
            }
        } else {
            draft.quirks.note(Quirk::UnstartedJob, || id.to_owned());
        }
        Ok(())
    })?;
    if jobs.is_empty() {
        let help =
            "give `sacct` a period in which jobs ran, with `-S`, and list the jobs and not only their steps";
        return Err(draft.source.problem(0, "no job of this account has started", help));
    }
    add(&jobs, draft)
}

impl Columns {
    /// The row's job, if it has started.
    fn job<'a>(&self, row: &Row<'_, 'a>, id: &'a str) -> Parsed<Option<Job<'a>>> {
        let state = row.text(self.state)?.unwrap_or_default();
        let seconds = row.required(self.elapsed, "a time such as `1-02:30:00`, or seconds", elapsed)?;
        let has_started = if self.start.is_there() {
            !matches!(row.text(self.start)?, None | Some("Unknown" | "None"))
        } else {
            seconds > 0.0 || !(state == "PENDING" || state.starts_with("CANCELLED"))
        };
        // Some versions give a job that is cancelled in the queue that moment as its `Start`.
        let got_nothing = seconds == 0.0 && self.resources.is_there() && row.text(self.resources)?.is_none();
        if !has_started || (got_nothing && state.starts_with("CANCELLED")) {
            return Ok(None);
        }
        let number = |column| row.value(column, "a count", count);
        let resource = |key: &str| {
            let find = |list: &str| match list.split(',').find_map(|item| item.strip_prefix(key)) {
                Some(text) => count(text).map(Some),
                None => Some(None),
            };
            row.value(self.resources, "a list such as `cpu=8,node=1`", find).map(Option::flatten)
        };
        let cores = number(self.allocated[0])?.or(number(self.allocated[1])?).or(resource("cpu=")?);
        let nodes = number(self.nodes[0])?.or(number(self.nodes[1])?).or(resource("node=")?);
        let lists = [row.text(self.resources)?, row.text(self.generic)?];
        Ok(Some(Job {
            at: row.offset(),
            id,
            submit: row.value(self.submit, DATE, |text| instant(text, 1000))?,
            start: row.value(self.start, DATE, |text| instant(text, 1000))?,
            seconds,
            cores: cores.or(number(self.requested)?),
            nodes: nodes.unwrap_or(1).max(1),
            is_running: matches!(state, "RUNNING" | "SUSPENDED"),
            has_gpus: lists.into_iter().flatten().any(|list| list.contains("gpu")),
        }))
    }
}

fn add(jobs: &[Job], draft: &mut Draft) -> Parsed<()> {
    let since_origin = {
        let origin = jobs.iter().filter_map(|job| job.submit.or(job.start)).min().unwrap_or(0);
        move |ms: i64| Duration::from_seconds((ms - origin).max(0) as f64 / 1000.0)
    };
    let end = |job: &Job| Some(since_origin(job.start?) + Duration::from_seconds(job.seconds));
    draft.recorded.makespan = jobs.iter().filter_map(end).max();
    for job in jobs {
        let quirks = [
            (Quirk::RunningJob, job.is_running),
            (Quirk::JobWithGpus, job.has_gpus),
            (Quirk::JobOnSeveralNodes, job.nodes > 1),
            (Quirk::JobWithoutCores, job.cores.is_none()),
            (Quirk::JobWithoutSubmit, job.submit.is_none()),
        ];
        for (quirk, _) in quirks.into_iter().filter(|quirk| quirk.1) {
            draft.quirks.note(quirk, || job.id.to_owned());
        }
        let cores = job.cores.map(|cores| cores.div_ceil(job.nodes) as f64);
        for node in 0..job.nodes {
            let task = match job.nodes {
                1 => draft.add_task_numbered(job.id, job.at)?,
                _ => draft.add_task_numbered(&format!("{}/{node}", job.id), job.at)?,
            };
            draft.record(task, Demand { runtime: Some(job.seconds), cores, memory: None }, job.at)?;
            draft.set_release(task, job.submit.or(job.start).map(since_origin).unwrap_or_default());
        }
    }
    Ok(())
}

/// Seconds, or `[D-][HH:]MM:SS`.
fn elapsed(text: &str) -> Option<f64> {
    if !text.contains(':') {
        return whole(text).map(|seconds| seconds as f64);
    }
    let (days, clock) = text.split_once('-').unwrap_or(("0", text));
    let parts = clock.split(':').map(amount).collect::<Option<Vec<f64>>>()?;
    let is_clock = parts.len() <= 3 && parts[1..].iter().all(|&part| part < 60.0);
    let seconds = parts.iter().fold(0.0, |sum, part| sum * 60.0 + part);
    is_clock.then_some(whole(days)? as f64 * 86_400.0 + seconds)
}

/// Without `--noconvert`, 1,536 is written `1.50K`.
fn count(text: &str) -> Option<u64> {
    let number = match text.strip_suffix('K') {
        Some(kilo) => (amount(kilo)? * 1024.0).round() as u64,
        None => whole(text)?,
    };
    (number <= u64::from(u32::MAX)).then_some(number)
}
