//! The rows of a Nextflow trace, as people read them or with `trace.raw`.

use crate::workflow::draft::Draft;
use crate::workflow::quirks::Quirk;
use crate::workflow::rows::{Rows, amount, instant, whole};
use crate::workflow::source::Parsed;

const FIELDS: &str = "add it to `trace.fields`, or leave that setting out";
const TIME: &str = "a time such as `1m 23s`, or whole ms";
const DATE: &str = "a date such as `2024-05-01 13:00:00.000`, or whole ms since 1970";
const SIZE: &str = "a size such as `3.1 GB`, or bytes";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Completed,
    Cached,
    /// Or aborted.
    Failed,
    Unfinished,
}

/// One row. Instants are in ms.
pub(super) struct Attempt<'a> {
    pub at: usize,
    pub id: u64,
    pub name: &'a str,
    pub process: &'a str,
    pub tag: Option<&'a str>,
    pub status: Status,
    pub submit: Option<i64>,
    pub end: Option<i64>,
    /// How much later than the true one `end` may be, since durations are rounded.
    pub rounding: i64,
    pub realtime: Option<f64>,
    pub cpus: Option<f64>,
    /// In percent of a core.
    pub load: Option<f64>,
    pub memory: Option<f64>,
}

pub(super) fn read<'a>(draft: &mut Draft<'a>) -> Parsed<Vec<Attempt<'a>>> {
    let rows = Rows::open(draft.source, &["name", "tag"])?;
    let id = rows.required(&["task_id"], FIELDS)?;
    let name = rows.required(&["name"], FIELDS)?;
    let status = rows.required(&["status"], FIELDS)?;
    let realtime = rows.required(&["realtime"], FIELDS)?;
    let [submit, start, complete, duration, cpus, load, memory, peak] =
        ["submit", "start", "complete", "duration", "cpus", "%cpu", "memory", "peak_rss"]
            .map(|name| rows.column(name));
    let mut attempts = Vec::new();
    rows.read(|row| {
        let name = row.required(name, "a name", Some)?;
        if row.is_overfull() {
            draft.quirks.note(Quirk::SeparatorInCell, || name.to_owned());
        }
        let (process, tag) = name.split_once(" (").unwrap_or((name, ""));
        // A task without a tag is numbered in its place.
        let tag = tag.strip_suffix(')').filter(|tag| !tag.bytes().all(|byte| byte.is_ascii_digit()));
        let date = |column| row.value(column, DATE, |text| instant(text, 1));
        let submitted = date(submit)?;
        let started = date(start)?;
        let completed = date(complete)?;
        let queued_and_ran = submitted.zip(row.value(duration, TIME, span)?);
        let ran = row.value(realtime, TIME, span)?;
        let end = queued_and_ran
            .map(|(from, span)| (from + span.ms, span.rounding))
            .or(completed.map(|end| (end, 0)))
            .or(started.zip(ran).map(|(from, span)| (from + span.ms, span.rounding)));
        let ran_ms = ran.map(|span| span.ms).or(started.zip(completed).map(|(from, to)| to - from));
        attempts.push(Attempt {
            at: row.offset(),
            id: row.required(id, "a whole number", whole)?,
            name,
            process,
            tag,
            status: row.required(status, "a status such as `COMPLETED`", parse_status)?,
            submit: submitted.or(started),
            end: end.map(|end| end.0),
            rounding: end.map_or(0, |end| end.1),
            realtime: ran_ms.map(|ms| ms as f64 / 1000.0),
            cpus: row.value(cpus, "a whole number", whole)?.map(|count| count as f64),
            load: row.value(load, "a percentage", percentage)?,
            memory: row.value(memory, SIZE, size)?.or(row.value(peak, SIZE, size)?),
        });
        Ok(())
    })?;
    Ok(attempts)
}

fn parse_status(text: &str) -> Option<Status> {
    Some(match text.to_ascii_uppercase().as_str() {
        "COMPLETED" => Status::Completed,
        "CACHED" => Status::Cached,
        "FAILED" | "ABORTED" => Status::Failed,
        "NEW" | "SUBMITTED" | "RUNNING" => Status::Unfinished,
        _ => return None,
    })
}

/// A number that stands before a unit. Nextflow never groups thousands, so a comma is a locale's decimal mark.
fn decimal(text: &str) -> Option<f64> {
    amount(text.trim()).or_else(|| amount(&text.trim().replace(',', ".")))
}

fn percentage(text: &str) -> Option<f64> {
    text.strip_suffix('%').map_or_else(|| amount(text), decimal)
}

#[derive(Clone, Copy)]
struct Span {
    ms: i64,
    /// Half of the step that it was rounded to.
    rounding: i64,
}

fn span(text: &str) -> Option<Span> {
    const UNITS: [(&str, f64); 5] = [("ms", 1.0), ("s", 1e3), ("m", 6e4), ("h", 3.6e6), ("d", 8.64e7)];
    const MAX_MS: f64 = 9e12;
    if let Some(ms) = whole(text) {
        return (ms as f64 <= MAX_MS).then_some(Span { ms: ms as i64, rounding: 0 });
    }
    let part = |word: &str| {
        let (number, scale) =
            UNITS.iter().find_map(|&(unit, scale)| Some((word.strip_suffix(unit)?, scale)))?;
        Some(decimal(number)? * scale)
    };
    let ms =
        text.split_whitespace().map(part).sum::<Option<f64>>().filter(|&ms| ms <= MAX_MS)?.round() as i64;
    let rounding = match ms {
        ..1_000 => 0,
        1_000..60_000 => 50,
        _ => 500,
    };
    Some(Span { ms, rounding })
}

fn size(text: &str) -> Option<f64> {
    let Some((number, unit)) = text.split_once(' ') else { return amount(text) };
    let power = ["B", "KB", "MB", "GB", "TB", "PB"].iter().position(|&known| known == unit)?;
    Some((decimal(number)? * (1_u64 << (10 * power)) as f64).round())
}
