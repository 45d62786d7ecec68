//! What PostgreSQL records of its load: the server's log, and `pg_stat_statements`.

mod entries;
pub(crate) mod statements;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use cumulo_model::tenancy::{Demand, Logged};
use cumulo_model::units::{Duration, Quantity};
use cumulo_model::{Problem, Time, interrupt};
use schemars::JsonSchema;
use serde::Deserialize;

use super::dates::{Kind, date};
use super::log::{Log, MAX_ROWS};
use crate::text::check_name_length;
use entries::Entry;
pub(crate) use entries::Format;

/// A year. Sums of longer times could pass the clock's end.
const MAX_MILLISECONDS: f64 = 365.0 * 86_400e3;
/// Any real load has a quicker statement than this, so a log without one has probably left them out.
const SLOW: Duration = Duration(10_000_000);

/// Whose a logged query is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum TenantBy {
    /// The role that connected.
    #[default]
    User,
    /// The database that it connected to.
    Database,
}

/// What a logged duration is that of.
enum Step {
    /// The `parse` or `bind` of the extended protocol.
    Preparation,
    Query,
    /// The plan that `auto_explain` logs beside the statement.
    Plan,
}

/// The steps that a session has made towards its next query.
#[derive(Default)]
struct Prepared {
    start: Option<Time>,
    time: Duration,
    steps: usize,
}

#[derive(Default)]
struct Reader {
    log: Log,
    tenant: TenantBy,
    /// The zone's name in the first query, and whether its time has an offset.
    zone: Option<(String, Kind)>,
    sessions: BTreeMap<String, Prepared>,
    errors: usize,
    plans: usize,
    others: usize,
}

/// The duration that an entry gives, if it gives one.
fn duration(entry: &Entry) -> Result<Option<(Duration, Step)>, Problem> {
    let Some(rest) = entry.message.strip_prefix("duration: ").filter(|_| entry.severity == "LOG") else {
        return Ok(None);
    };
    let (number, rest) = rest.split_once(" ms").unwrap_or_default();
    let Some(milliseconds) = number.parse().ok().filter(|time| (0.0..=MAX_MILLISECONDS).contains(time))
    else {
        return Err(Problem::new("the duration in this message is not a number of ms from 0 to a year"));
    };
    // Under `log_statement` or `log_duration` the message ends here, and only the command tells the step.
    let step = match rest.split_whitespace().next() {
        Some("parse" | "bind") => Step::Preparation,
        None if matches!(&*entry.command, "PARSE" | "BIND") => Step::Preparation,
        Some("statement:" | "execute" | "fastpath") | None => Step::Query,
        Some("plan:") => Step::Plan,
        Some(_) => return Ok(None),
    };
    Ok(Some((Duration::from_value(milliseconds * 1e6), step)))
}

impl Reader {
    /// A zone's name does not give its offset, so times under one name are read as they stand.
    fn time(&mut self, stamp: &str) -> Result<Time, Problem> {
        let is_named = |zone: &str| zone != "UTC" && zone.bytes().all(|byte| byte.is_ascii_alphabetic());
        let (text, zone) = stamp.rsplit_once(' ').filter(|(_, zone)| is_named(zone)).unwrap_or((stamp, ""));
        let (time, kind) =
            date(text).map_err(|cause| Problem::new(format!("the time `{stamp:.40}` {cause}")))?;
        let first = self.zone.get_or_insert_with(|| (zone.to_owned(), kind));
        if first.0 != zone || first.1 != kind {
            return Err(Problem::new(format!("`{stamp:.40}` is in another time zone than the first query"))
                .help("split the log here, or record it with `log_timezone = 'UTC'`"));
        }
        Ok(time)
    }

    fn take(&mut self, entry: Entry) -> Result<(), Problem> {
        interrupt::poll();
        let (time, step) = match duration(&entry)? {
            Some((_, Step::Plan)) => {
                self.plans += 1;
                return Ok(());
            }
            Some(found) => found,
            None if entry.severity == "ERROR" => {
                self.errors += 1;
                // The session's next query is another one, and did not arrive when this was parsed.
                if let Some(prepared) = self.sessions.get_mut(&*entry.session) {
                    prepared.start = None;
                }
                return Ok(());
            }
            None => {
                self.others += 1;
                return Ok(());
            }
        };
        let start = Time::from_nanos(self.time(&entry.timestamp)?.nanos().saturating_sub(time.0));
        let before = self.sessions.remove(&*entry.session).unwrap_or_default();
        let start = before.start.unwrap_or(start);
        let time = before.time + time;
        if let Step::Preparation = step {
            let prepared = Prepared { start: Some(start), time, steps: before.steps + 1 };
            self.sessions.insert(entry.session.into_owned(), prepared);
            return Ok(());
        }
        self.add_query(&entry, start, time)
    }

    fn add_query(&mut self, entry: &Entry, time: Time, cpu: Duration) -> Result<(), Problem> {
        if self.log.rows.len() == MAX_ROWS {
            return Err(Problem::new(format!("the log is over the limit of {MAX_ROWS} queries"))
                .help("replay its busiest part"));
        }
        let (tenant, kind) = match self.tenant {
            TenantBy::User => (&entry.user, "user"),
            TenantBy::Database => (&entry.database, "database"),
        };
        if tenant.is_empty() {
            return Err(Problem::new(format!("this query has no {kind}")));
        }
        check_name_length(tenant)?;
        check_name_length(&entry.command)?;
        let has_command = !entry.command.is_empty();
        self.log.rows.push(Logged {
            time,
            tenant: self.log.users.intern(tenant).0.0,
            class: has_command.then(|| self.log.queries.intern(&entry.command).0.0),
            demand: Some(Demand { cpu, ..Demand::default() }),
            copies: 1,
        });
        Ok(())
    }

    fn finish(mut self, path: &Path) -> Result<Log, Problem> {
        let Some(quickest) = self.log.rows.iter().filter_map(|row| Some(row.demand?.cpu)).min() else {
            return Err(Problem::in_file(path, None, "this PostgreSQL log has no statement with a duration")
                .help("record it with `log_min_duration_statement = 0` and `lc_messages = 'C'`"));
        };
        let warnings = &mut self.log.warnings;
        warnings.push(WAITS.to_owned());
        if quickest >= SLOW {
            warnings.push(format!(
                "no statement took less than {quickest}; unless `log_min_duration_statement` was 0, \
                 the quicker ones are missing"
            ));
        }
        let unused = self.sessions.values().map(|prepared| prepared.steps).sum();
        for (count, text) in [
            (self.errors, "statements left out since they failed, and so have no duration"),
            (unused, "`parse` and `bind` steps left out since no query followed them"),
            (self.plans, "plans of `auto_explain` left out, since they repeat a statement's duration"),
            (self.others, "other messages left out"),
        ] {
            if count > 0 {
                warnings.push(format!("{text}: {count}"));
            }
        }
        self.log.has_dates = true;
        self.log.finish(path)
    }
}

const WAITS: &str = "durations count as computing, although they hold any waits for locks and disks";

/// Reads a server's log.
pub(super) fn read(path: &Path, text: &str, format: Format, tenant: TenantBy) -> Result<Log, Problem> {
    let mut reader = Reader { tenant, ..Reader::default() };
    format.read(path, text, |entry| reader.take(entry))?;
    reader.finish(path)
}
