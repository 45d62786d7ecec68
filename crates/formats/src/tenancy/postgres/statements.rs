//! An export of `pg_stat_statements`: a query class for each statement.

use std::collections::BTreeMap;
use std::path::Path;

use cumulo_model::tenancy::{Demand, QueryClass};
use cumulo_model::units::{Duration, Quantity, Varying};
use cumulo_model::{Distribution, Problem};

use super::{MAX_MILLISECONDS, WAITS};
use crate::table::{Column, Row, Table};

/// Twenty times the default of `pg_stat_statements.max`.
const MAX_STATEMENTS: usize = 100_000;
/// The most that a scenario may write for a lognormal.
const MAX_CV: f64 = 1e6;

/// The columns as they are named since PostgreSQL 13, and before.
const MEAN: [&str; 2] = ["mean_exec_time", "mean_time"];
const DEVIATION: [&str; 2] = ["stddev_exec_time", "stddev_time"];

/// Classes whose shares are their calls.
#[derive(Debug)]
pub(in crate::tenancy) struct Statements {
    pub classes: Vec<QueryClass>,
    pub warnings: Vec<String>,
}

/// Whether this row names the view's columns.
pub(crate) fn is_header(row: &Table) -> bool {
    MEAN.iter().any(|mean| row.has(&["calls", mean]))
}

fn milliseconds(row: Row, column: Column) -> Result<f64, Problem> {
    match row.amount(column)? {
        time if time > MAX_MILLISECONDS => Err(row.problem(column, "this is over the limit of a year")),
        time => Ok(time),
    }
}

fn is_top_level(row: Row, column: Column) -> Result<bool, Problem> {
    match row.text(column).to_lowercase().as_str() {
        "t" | "true" | "1" => Ok(true),
        "f" | "false" | "0" => Ok(false),
        other => Err(row.problem(column, format!("`{other:.40}` is neither `t` nor `f`"))),
    }
}

fn lognormal(mean_ms: f64, deviation_ms: f64) -> Varying<Duration> {
    let mean = mean_ms * 1e6;
    if mean < 1.0 || deviation_ms == 0.0 {
        return Varying::Constant(Duration::from_value(mean));
    }
    Varying::Drawn(Distribution::LogNormal { mean, cv: (deviation_ms / mean_ms).min(MAX_CV) })
}

pub(in crate::tenancy) fn read(path: &Path, text: &str) -> Result<Statements, Problem> {
    let mut table = Table::open(path, text, is_header)?;
    let either = |[name, older]: [&str; 2]| table.optional(older).map_or_else(|| table.column(name), Ok);
    let export =
        |problem: Problem| problem.help("export every column of `pg_stat_statements`, as CSV with a header");
    let calls = table.column("calls").map_err(export)?;
    let mean = either(MEAN).map_err(export)?;
    let deviation = either(DEVIATION).map_err(export)?;
    let top_level = table.optional("toplevel");
    let id = table.optional("queryid");
    let mut classes = Vec::new();
    let mut repeats: BTreeMap<String, usize> = BTreeMap::new();
    let mut nested = 0;
    let mut uncalled = 0;
    while let Some(row) = table.next_row()? {
        if classes.len() + nested + uncalled == MAX_STATEMENTS {
            return Err(
                row.problem(calls, format!("the file is over the limit of {MAX_STATEMENTS} statements"))
            );
        }
        if top_level.map(|column| is_top_level(row, column)).transpose()? == Some(false) {
            nested += 1;
            continue;
        }
        let count = row.whole(calls)?;
        if count == 0 {
            uncalled += 1;
            continue;
        }
        // The view hides other users' ids from most roles, and repeats an id for each user and database.
        let id = id.filter(|&id| !row.is_missing(id)).map_or(Ok("statement"), |id| row.required(id))?;
        let name = match *repeats.entry(id.to_owned()).and_modify(|seen| *seen += 1).or_insert(1) {
            1 => id.to_owned(),
            repeat => format!("{id}#{repeat}"),
        };
        let cpu = lognormal(milliseconds(row, mean)?, milliseconds(row, deviation)?);
        classes.push(QueryClass { cpu, ..QueryClass::constant(&name, count as f64, Demand::default()) });
    }
    if classes.is_empty() {
        return Err(Problem::in_file(path, None, "the file has no top-level statement that was called"));
    }
    let mut warnings = vec![WAITS.to_owned()];
    for (count, text) in [
        (nested, "statements left out since their time is in that of their callers"),
        (uncalled, "statements left out since they have no calls"),
    ] {
        if count > 0 {
            warnings.push(format!("{text}: {count}"));
        }
    }
    Ok(Statements { classes, warnings })
}
