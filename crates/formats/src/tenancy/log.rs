//! Replaying a log, whatever its format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::arrivals::Arrivals;
use cumulo_model::tenancy::{ClassId, Demand, Logged, QueryClass, TenantId};
use cumulo_model::units::{Bytes, Duration, Quantity};
use cumulo_model::{Interner, KeyPath, Problem, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use super::arrivals::no_queries;
use super::postgres::{self, Format, TenantBy};
use super::swf::Processors;
use super::timeline::{self, CountFrom};
use super::{Entry, Traffic, csv_log, swf, within};
use crate::{Context, workflow};

pub(super) const MAX_ROWS: usize = 5_000_000;

/// A log to replay.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Replay {
    /// Standard Workload Format if its name ends in `.swf` or `.swf.gz`, and otherwise PostgreSQL's
    /// `csvlog` or `jsonlog`, or CSV with a header.
    file: PathBuf,
    /// Arrival times are divided by this; demands stay as they are. Default 1.
    speedup: Option<f64>,
    /// What its times count from. Default: `first-row` for dates and Unix times, and otherwise `zero`.
    count_from: Option<CountFrom>,
    /// What becomes of an SWF job that ran on several processors. Default `keep`.
    processors: Option<Processors>,
    /// Who the tenants of a PostgreSQL log are. Default `user`.
    tenant: Option<TenantBy>,
}

/// A log as its file has it. A row's tenant and class are positions in `users` and `queries`.
#[derive(Debug, Default)]
pub(super) struct Log {
    pub rows: Vec<Logged>,
    pub users: Interner<TenantId>,
    pub queries: Interner<ClassId>,
    pub has_dates: bool,
    /// The columns that were not read.
    pub unused: Vec<String>,
    pub warnings: Vec<String>,
}

impl Log {
    /// Puts the rows of the file at `path` in order of time.
    pub fn finish(mut self, path: &Path) -> Result<Log, Problem> {
        if self.rows.is_empty() {
            return Err(Problem::in_file(path, None, "the log has no queries"));
        }
        self.rows.sort_by_key(|row| row.time);
        if !self.unused.is_empty() {
            self.warnings.push(format!("these columns are not used: `{}`", self.unused.join("`, `")));
        }
        let mut seen = BTreeMap::new();
        let twins =
            self.users.names().iter().find_map(|user| Some((seen.insert(user.to_lowercase(), user)?, user)));
        self.warnings.extend(twins.map(|(first, second)| {
            format!("`{first}` and `{second}` differ only in letter case, and count as two tenants")
        }));
        Ok(self)
    }

    /// Adds to `problem`, which is that no demands are known, the columns that may hold them.
    fn naming_unused(&self, problem: Problem) -> Problem {
        if self.unused.is_empty() {
            return problem;
        }
        let message =
            format!("{}, since the log's `{}` went unread", problem.message, self.unused.join("`, `"));
        let rename = "name a column of computing times `cpu_ms` or `cpu_s`, and one of reads `io_mb`";
        Problem { message, help: problem.help.map(|help| format!("{rename}; or else {help}")), ..problem }
    }

    /// Makes a class of each user's queries of each name, with their mean demand.
    fn measured_classes(&self, rows: &mut [Logged]) -> Vec<QueryClass> {
        let mut positions = BTreeMap::new();
        let mut totals: Vec<(&str, [f64; 4])> = Vec::new();
        for row in rows {
            let position = *positions.entry((row.tenant, row.class)).or_insert_with(|| {
                let name = row.class.map_or("logged", |class| &self.queries.names()[ClassId(class)]);
                totals.push((name, [0.0; 4]));
                totals.len() - 1
            });
            let Demand { cpu, io, memory, .. } = row.demand.unwrap_or_default();
            for (total, amount) in
                totals[position].1.iter_mut().zip([1.0, cpu.value(), io.value(), memory.value()])
            {
                *total += amount * f64::from(row.copies);
            }
            row.class = Some(position as u32);
        }
        let all: f64 = totals.iter().map(|(_, [count, ..])| count).sum();
        let class = |(name, [count, cpu, io, memory]): (&str, [f64; 4])| {
            let io = Bytes::from_value(io / count);
            let memory = Bytes::from_value(memory / count);
            QueryClass::constant(
                name,
                count / all,
                Demand { cpu: Duration::from_value(cpu / count), io, memory, cores: 1 },
            )
        };
        totals.into_iter().map(class).collect()
    }

    /// Points each row that names a query at the one of `classes` with that name.
    fn match_classes(&self, rows: &mut [Logged], classes: &[QueryClass]) -> Result<(), Problem> {
        let known: BTreeMap<&str, u32> = classes.iter().map(|class| class.name.as_str()).zip(0..).collect();
        let find = |name| {
            let unknown = || Problem::unknown("query class for the log's query", name, known.keys().copied());
            known.get(name).copied().ok_or_else(unknown)
        };
        let positions: Vec<u32> = self.queries.names().iter().map(find).collect::<Result<_, _>>()?;
        for row in rows.iter_mut() {
            row.class = row.class.map(|class| positions[class as usize]);
        }
        Ok(())
    }
}

impl Replay {
    fn read(&self, path: &KeyPath, context: &mut Context) -> Result<Arc<Log>, Problem> {
        let name = self.file.to_string_lossy().to_lowercase();
        let is_swf = name.trim_end_matches(".gz").ends_with(".swf");
        if self.processors.is_some() && !is_swf {
            let message = "`processors` is only for a log whose name ends in `.swf`";
            return Err(Problem::at(path.key("processors"), message));
        }
        let parse = |file: &Path, text: &str| match Format::of(text).filter(|_| !is_swf) {
            Some(format) => postgres::read(file, text, format, self.tenant.unwrap_or_default()),
            None if self.tenant.is_some() => Err(Problem::new("`tenant` is only for a PostgreSQL log")),
            None if is_swf => swf::read(file, text, self.processors.unwrap_or_default()),
            None => {
                csv_log::read(file, text).map_err(|problem| workflow::refusal(file, text).unwrap_or(problem))
            }
        };
        context.parse_file(
            &self.file,
            path.key("file"),
            &format!("{:?}", (self.processors, self.tenant)),
            parse,
        )
    }

    /// The log that the scenario names at `path`, and its rows with their times in the run.
    fn rows(&self, path: &KeyPath, context: &mut Context) -> Result<(Arc<Log>, Arc<[Logged]>), Problem> {
        let speedup = within(self.speedup.unwrap_or(1.0), 1e-3, 1e9, path.key("speedup"))?;
        let log = self.read(path, context)?;
        let mut warnings = log.warnings.clone();
        let origin = timeline::origin(&log, self.count_from, &mut warnings);
        self.warn(warnings, context);
        let sped_up = |row: &Logged| Logged {
            time: Time::ZERO + Duration(row.time.nanos_since(origin)) / speedup,
            ..*row
        };
        let rows = log.rows.iter().map(sped_up).collect();
        Ok((log, rows))
    }

    fn warn(&self, warnings: impl IntoIterator<Item = String>, context: &mut Context) {
        context.warnings.extend(warnings.into_iter().map(|text| format!("{}: {text}", self.file.display())));
    }

    /// The time of each row, for a workload that says itself what arrives.
    pub fn times(&self, path: &KeyPath, context: &mut Context) -> Result<Arc<[Time]>, Problem> {
        let (_, rows) = self.rows(path, context)?;
        Ok(rows.iter().map(|row| row.time).collect())
    }

    /// The traffic of `entry`, which lists `classes` and stands at `path`.
    pub(super) fn traffic(
        &self,
        entry: &Entry,
        mut classes: Vec<QueryClass>,
        path: &KeyPath,
        context: &mut Context,
    ) -> Result<Traffic, Problem> {
        if entry.count.is_some_and(|count| count != 1) || entry.skew.is_some_and(|skew| skew != 0.0) {
            let problem = Problem::at(path.clone(), "a replayed log's users are the tenants");
            return Err(problem.help("remove `count` and `skew`"));
        }
        let here = path.key("arrivals").key("replay");
        let (log, mut logged) = self.rows(&here, context)?;
        self.warn(entry.duration.and_then(|duration| timeline::cut_off(&logged, duration)), context);
        let rows = Arc::make_mut(&mut logged);
        match (rows.iter().any(|row| row.demand.is_some()), classes.is_empty()) {
            (true, true) => classes = log.measured_classes(rows),
            (false, false) => log.match_classes(rows, &classes).map_err(|problem| problem.or_at(here))?,
            (false, true) => return Err(log.naming_unused(no_queries(entry, path))),
            (true, false) => {
                let problem = Problem::at(path.clone(), "the log already says what its queries need");
                return Err(problem.help("remove `queries` and `mix`"));
            }
        }
        let mut tenants: Vec<_> =
            log.users.names().iter().map(|user| (format!("{}-{user}", entry.name), 1.0)).collect();
        if tenants.is_empty() {
            tenants.push((entry.name.clone(), 1.0));
        }
        let arrivals = Arrivals::Listed(rows.iter().map(|row| row.time).collect());
        Ok(Traffic { arrivals, log: Some(logged), tenants, classes })
    }
}
