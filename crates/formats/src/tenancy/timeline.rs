//! Lays a log's times on the run's clock, and warns where that wastes time or loses rows.

use cumulo_model::Time;
use cumulo_model::tenancy::Logged;
use cumulo_model::units::Duration;
use schemars::JsonSchema;
use serde::Deserialize;

use super::log::Log;
use crate::arrivals::DAY;

/// September 2001. A log that starts later than this is in Unix time.
const UNIX_TIME: Time = Time::from_nanos(1_000_000_000_000_000_000);
/// A shorter wait for the first row passes without a word.
const LONG_WAIT: Duration = Duration(300_000_000_000);

/// What a log's times are counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum CountFrom {
    /// Times stay as they are written.
    Zero,
    /// The earliest row arrives at time 0.
    FirstRow,
}

/// The time in the log at which the run starts.
pub(super) fn origin(log: &Log, chosen: Option<CountFrom>, warnings: &mut Vec<String>) -> Time {
    let (Some(first), Some(last)) = (log.rows.first(), log.rows.last()) else { return Time::ZERO };
    let first = first.time;
    let last = last.time;
    let gaps = log.rows.windows(2).map(|pair| Duration(pair[1].time.nanos_since(pair[0].time)));
    if let Some((gap, before)) = gaps.zip(1..).max()
        && gap > DAY * 7.0
        && gap > Duration(last.nanos_since(first)) * 0.9
    {
        warnings.push(format!(
            "no query arrives for {gap} after the earliest {before} of its {} rows, and that time is billed; \
             look for a stray time, such as 0 among Unix times",
            log.rows.len()
        ));
    }
    let wait = Duration(first.nanos());
    match chosen {
        Some(CountFrom::FirstRow) => first,
        None if log.has_dates || first >= UNIX_TIME => first,
        None if wait >= LONG_WAIT && wait > Duration(last.nanos()) * 0.1 => {
            warnings.push(format!(
                "the first query arrives after {wait}, and the time until then is billed; \
                 beside `file`, write `count_from: first-row` to skip it, or `count_from: zero` to keep it"
            ));
            Time::ZERO
        }
        _ => Time::ZERO,
    }
}

/// Says how many of the `rows`, which are in order, the entry's `duration` cuts off.
pub(super) fn cut_off(rows: &[Logged], duration: Duration) -> Option<String> {
    let kept = rows.partition_point(|row| row.time < Time::ZERO + duration);
    let last = Duration(rows[kept..].last()?.time.nanos());
    Some(format!(
        "the `duration` of {duration} leaves out {} of its {} rows, of which the last arrives at {last}; \
         remove `duration` to replay them all",
        rows.len() - kept,
        rows.len()
    ))
}
