//! Traces of VMs' use of their cores: PlanetLab, Bitbrains, Azure and plain CSV.

use std::path::Path;

use cumulo_model::series::Samples;
use cumulo_model::units::Duration;
use cumulo_model::{Id, Interner, KeyPath, Position, Problem, Time, define_id};

use crate::table::{Amounts, Table};
use crate::tenancy::dates::Times;
use crate::text::lines;

/// A share above this is no overshoot of a measurement, but a percentage in the wrong column.
const MAX_SHARE: f64 = 2.0;

/// The `step` of the entry at `path`.
pub(crate) fn positive_step(step: Duration, path: &KeyPath) -> Result<Duration, Problem> {
    if step == Duration::ZERO {
        Err(Problem::at(path.key("step"), "`step` must be above 0"))
    } else {
        Ok(step)
    }
}

fn at_line(file: &Path, line: usize, message: impl Into<String>) -> Problem {
    Problem::in_file(file, Some(Position { line, column: 1 }), message)
}

/// The values of one series with their times and lines.
#[derive(Default)]
pub(crate) struct Rows(Vec<(Time, f64, usize)>);

/// One or more rows, ascending in time.
pub(crate) struct OrderedRows(Vec<(Time, f64)>);

impl Rows {
    pub fn push(&mut self, time: Time, value: f64, line: usize) {
        self.0.push((time, value, line));
    }

    /// A row that repeats another is dropped, and one that contradicts another is refused.
    pub fn in_order(mut self, file: &Path) -> Result<OrderedRows, Problem> {
        self.0.sort_by_key(|row| row.0);
        self.0.dedup_by_key(|row| (row.0, row.1));
        if let Some(pair) = self.0.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = format!("line {} has another value for the same time", pair[0].2);
            return Err(
                at_line(file, pair[1].2, message).help("remove one, or give each date its offset from UTC")
            );
        }
        if self.0.is_empty() {
            return Err(Problem::in_file(file, None, "the file has no rows"));
        }
        Ok(OrderedRows(self.0.into_iter().map(|(time, value, _)| (time, value)).collect()))
    }
}

impl OrderedRows {
    pub fn first(&self) -> Time {
        self.0[0].0
    }

    /// The last row lasts as long as the gap before it, or `alone` if there is none.
    pub fn end(&self, alone: Duration) -> Time {
        match self.0[..] {
            [.., (before, _), (last, _)] => last + Duration::between(before, last),
            _ => self.first() + alone,
        }
    }

    /// The rows that hold from `origin` on, which becomes time 0.
    pub fn samples(&self, origin: Time, end: Time) -> Samples {
        let since = |time: Time| Time::from_nanos(time.nanos_since(origin));
        let first = self.0.partition_point(|row| row.0 <= origin).saturating_sub(1);
        Samples::at(self.0[first..].iter().map(|&(time, value)| (since(time), value)), since(end))
    }
}

/// What a file holds, and how many of its values were over 100%.
pub(crate) struct Trace<T> {
    pub series: T,
    pub cut: u64,
}

fn share(percent: f64, cut: &mut u64) -> f64 {
    *cut += u64::from(percent > 100.0);
    percent.min(100.0) / 100.0
}

/// A number from 0 up. The error says that the text is not `what`.
fn amount(text: &str, what: &str) -> Result<f64, String> {
    // Whole numbers are most of a trace, and are read far faster.
    let number = text.parse::<u32>().map(f64::from).or_else(|_| text.parse::<f64>());
    number.ok().filter(|number| number.is_finite() && *number >= 0.0).ok_or_else(|| {
        format!(
            "`{}` is not {what}: write a number from 0 up, with a point for decimals",
            &text[..text.floor_char_boundary(40)]
        )
    })
}

/// The lines that are neither blank nor comments, with their numbers.
fn data_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(lines(text).map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// One VM: a percentage on each line.
pub(crate) fn planetlab(file: &Path, text: &str) -> Result<Trace<Vec<f64>>, Problem> {
    let mut trace = Trace { series: Vec::new(), cut: 0 };
    for (number, line) in data_lines(text) {
        let percent = amount(line, "a percentage").map_err(|cause| at_line(file, number, cause))?;
        trace.series.push(share(percent, &mut trace.cut));
    }
    if trace.series.is_empty() {
        Err(Problem::in_file(file, None, "the file has no values"))
    } else {
        Ok(trace)
    }
}

/// One VM of the Grid Workloads Archive's GWA-T-12.
pub(crate) fn bitbrains(file: &Path, text: &str) -> Result<Trace<Vec<OrderedRows>>, Problem> {
    const TIME: &str = "Timestamp [ms]";
    const USAGE: &str = "CPU usage [%]";
    let mut table = Table::open(file, text, |row| row.has(&[TIME, USAGE]))?;
    let time = table.column(TIME)?;
    let usage = table.column(USAGE)?;
    let mut rows = Rows::default();
    let mut cut = 0;
    while let Some(row) = table.next_row()? {
        // Whatever the header says, these are seconds.
        let time = after_seconds(row.amount(time)?).map_err(|cause| row.problem(time, cause))?;
        rows.push(time, share(row.amount(usage)?, &mut cut), row.line());
    }
    Ok(Trace { series: vec![rows.in_order(file)?], cut })
}

fn after_seconds(seconds: f64) -> Result<Time, String> {
    const LATEST: f64 = 9e9;
    if seconds > LATEST {
        return Err(format!("{seconds} is too late a time to be in seconds"));
    }
    // The whole seconds of a Unix time stay exact.
    Ok(Time::from_nanos(seconds as u64 * 1_000_000_000) + Duration::from_seconds(seconds.fract()))
}

define_id! {
    /// A VM of a file, by first appearance.
    struct TracedVm;
}

/// The rows of a file that holds many VMs.
#[derive(Default)]
struct ByVm {
    names: Interner<TracedVm>,
    rows: Vec<Rows>,
    cut: u64,
}

impl ByVm {
    fn push(&mut self, vm: &str, time: Time, percent: f64, line: usize) {
        let (vm, is_new) = self.names.intern(vm);
        if is_new {
            self.rows.push(Rows::default());
        }
        self.rows[vm.index()].push(time, share(percent, &mut self.cut), line);
    }

    fn finish(self, file: &Path) -> Result<Trace<Vec<OrderedRows>>, Problem> {
        let series = self.rows.into_iter().map(|rows| rows.in_order(file)).collect::<Result<_, _>>()?;
        Ok(Trace { series, cut: self.cut })
    }
}

/// The `vm_cpu_readings` of the Azure Public Dataset.
pub(crate) fn azure(file: &Path, text: &str) -> Result<Trace<Vec<OrderedRows>>, Problem> {
    let mut vms = ByVm::default();
    for (number, line) in data_lines(text) {
        let problem = |cause| {
            at_line(file, number, cause).help(
                "an Azure file has no header, and its rows are seconds, VM id, and least, most and mean percentage",
            )
        };
        let mut cells: Vec<&str> =
            line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"')).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if cells.is_empty() {
            continue;
        }
        let [seconds, vm, _, _, mean] = cells[..] else {
            return Err(problem(format!("a row needs 5 cells, and this has {}", cells.len())));
        };
        if vm.is_empty() {
            return Err(problem("the VM's id is empty".to_owned()));
        }
        let time = amount(seconds, "a time in seconds").and_then(after_seconds).map_err(problem)?;
        vms.push(vm, time, amount(mean, "a percentage").map_err(problem)?, number);
    }
    vms.finish(file)
}

/// Columns `time`, `vm`, and `cpu_share` or `cpu_percent`.
pub(crate) fn csv(file: &Path, text: &str) -> Result<Trace<Vec<OrderedRows>>, Problem> {
    let mut table = Table::open(file, text, |row| row.has(&["vm"]))?;
    let vm = table.column("vm")?;
    let time = ["time", "timestamp"].into_iter().find_map(|stem| table.amounts(stem, &[]).transpose());
    let mut times = Times::new(time.unwrap_or_else(|| table.column("time").map(Amounts::new))?);
    let shares = table.optional("cpu_share");
    let usage = match table.at_most_one(shares.into_iter().chain(table.optional("cpu_percent")))? {
        Some(column) => column,
        None => {
            table.column("cpu_percent").map_err(|problem| problem.help("add `cpu_percent` or `cpu_share`"))?
        }
    };
    let mut vms = ByVm::default();
    while let Some(row) = table.next_row()? {
        let value = row.amount(usage)?;
        if shares.is_some() && value > MAX_SHARE {
            return Err(row
                .problem(usage, format!("{value} is not a share from 0 to 1"))
                .help("name a column of percentages `cpu_percent`"));
        }
        let percent = if shares.is_some() { 100.0 * value } else { value };
        vms.push(row.required(vm)?, times.read(row)?, percent, row.line());
    }
    vms.finish(file)
}
