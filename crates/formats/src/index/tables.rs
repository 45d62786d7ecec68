//! The CSV files of records and of operations.

use std::path::Path;
use std::sync::Arc;

use cumulo_model::index::{
    MAX_ATTRIBUTES, MAX_OPERATIONS, OperationKind, OperationList, Points, most_records,
};
use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time};

use crate::table::{Amounts, Column, Row, Table};

/// Ten years, which leaves the clock ample room.
pub(super) const LATEST_ARRIVAL_SECONDS: f64 = 3.2e8;
/// Beyond this size, differences and squares of records' values could overflow.
const MAX_VALUE: f64 = 1e100;

/// Reads the `wanted` columns, or all.
pub(super) fn records(path: &Path, text: &str, wanted: Option<&[String]>) -> Result<Points, Problem> {
    const CHOOSE: &str = "list the attributes in `index.records.columns`";
    const ROW_NUMBERS: &str = "Unnamed: 0";
    let is_header = |row: &Table| match wanted {
        Some(names) => names.iter().all(|name| row.has(&[name])),
        None => row.spans_numbers(),
    };
    let mut table = Table::open(path, text, is_header)?;
    let attributes: Vec<String> = match wanted {
        Some(names) => names.to_vec(),
        None if table.has(&[ROW_NUMBERS]) => {
            let message = format!("`{ROW_NUMBERS}` is what pandas calls a column of row numbers");
            return Err(table.problem(table.header(), message).help(format!("remove it, or {CHOOSE}")));
        }
        None => {
            // A column without any value is left out, unless there is no other.
            let is_filled = |column| !table.has_no_values(column);
            let none_is_filled = !table.columns().any(|(column, _)| is_filled(column));
            let chosen = table.columns().filter(|&(column, _)| none_is_filled || is_filled(column));
            chosen.map(|(_, name)| name.to_owned()).collect()
        }
    };
    if attributes.len() > MAX_ATTRIBUTES {
        let message = format!("{} attributes are over the limit of {MAX_ATTRIBUTES}", attributes.len());
        return Err(table.problem(table.header(), message).help(CHOOSE));
    }
    let mut columns = Vec::new();
    for name in &attributes {
        match table.column(name)? {
            column if columns.contains(&column) => {
                return Err(Problem::new(format!("`columns` lists `{name}` twice")));
            }
            column => columns.push(column),
        }
    }
    table.limit(most_records(columns.len()), "records")?;
    let mut values = Vec::new();
    while let Some(row) = table.next_row()? {
        let first = values.len() < columns.len();
        for &column in &columns {
            values.push(record_value(row, column).map_err(|problem| match &problem.help {
                Some(help) if first => {
                    let help = format!("{help}; to leave the column out, {CHOOSE}");
                    problem.help(help)
                }
                _ => problem,
            })?);
        }
    }
    values.shrink_to_fit();
    Ok(Points { attributes, values })
}

/// A number that compares with others as it is written: long ids and timestamps would merge when rounded.
fn exact_value(row: Row, column: Column) -> Result<f64, Problem> {
    const ALWAYS_EXACT: f64 = (1_u64 << 53) as f64;
    let value = row.number(column)?;
    let text = row.text(column);
    if value.abs() >= ALWAYS_EXACT && text.parse::<i128>().is_ok_and(|whole| whole != value as i128) {
        let problem = row.problem(column, format!("`{text}` has more digits than the index can tell apart"));
        return Err(problem.help("keep whole numbers to 15 digits: subtract an offset, or use a larger unit"));
    }
    // Adding 0 turns -0 into 0, so that equal records hash alike.
    Ok(value + 0.0)
}

fn record_value(row: Row, column: Column) -> Result<f64, Problem> {
    match exact_value(row, column)? {
        value if value.abs() > MAX_VALUE => {
            Err(row.problem(column, format!("{value:e} is beyond the limit of ±{MAX_VALUE:e}")))
        }
        value => Ok(value),
    }
}

/// A file of operations.
#[derive(Debug)]
pub(super) struct OperationFile {
    pub list: Arc<OperationList>,
    pub warning: Option<String>,
}

/// Where a row of operations has each of its parts.
struct Layout {
    /// For each attribute, its least and greatest value: the same column, for a point.
    sides: Vec<(Column, Column)>,
    kind: Option<Column>,
    time: Option<Amounts<Duration>>,
    unused: Vec<(Column, String)>,
}

pub(super) fn operations(path: &Path, text: &str, attributes: &[String]) -> Result<OperationFile, Problem> {
    let is_bounded = |row: &Table, name: &String| row.has(&[name]) || row.has(&[&format!("{name}_min")]);
    let mut table = Table::open(path, text, |row| attributes.iter().all(|name| is_bounded(row, name)))?;
    let layout = Layout::of(&table, attributes)?;
    let warning = layout.unused_names(&table, attributes)?.map(|names| {
        let file = path.file_name().unwrap_or_default().display();
        format!("{file}: the index does not use `{names}`; beside bounds it reads `operation` and `time_s`")
    });
    table.limit(MAX_OPERATIONS.min(most_records(2 * attributes.len())), "operations")?;
    let mut list = OperationList::default();
    while let Some(row) = table.next_row()? {
        let kind = layout.kind.map_or(Ok(OperationKind::Query), |column| kind(row, column))?;
        if layout.kind.is_none() {
            refuse_hidden_updates(row, &layout.unused)?;
        }
        list.kinds.push(kind);
        for &side in &layout.sides {
            list.bounds.push(bounds(row, side, kind)?);
        }
        if let Some(times) = &layout.time {
            list.times.push(time(row, times, list.times.last().copied())?);
        }
    }
    Ok(OperationFile { list: Arc::new(list), warning })
}

impl Layout {
    fn of(table: &Table, attributes: &[String]) -> Result<Layout, Problem> {
        let side = |name: &String| {
            let min = format!("{name}_min");
            let max = format!("{name}_max");
            match (table.optional(name), table.optional(&min), table.optional(&max)) {
                (Some(point), None, None) => Ok((point, point)),
                _ => Ok((table.column(&min)?, table.column(&max)?)),
            }
        };
        let sides = attributes.iter().map(side).collect::<Result<Vec<_>, Problem>>().map_err(|problem| {
            problem.help("bound every attribute in the header, or choose fewer in `index.records.columns`")
        })?;
        let mut used: Vec<Column> = sides.iter().flat_map(|&(min, max)| [min, max]).collect();
        let kind = table.optional("operation").filter(|column| !used.contains(column));
        let time = table.amounts("time", &used)?;
        used.extend(kind.into_iter().chain(time.as_ref().map(|time| time.column)));
        let is_unused = |(column, _): &(Column, &str)| !used.contains(column);
        let unused =
            table.columns().filter(is_unused).map(|(column, name)| (column, name.to_owned())).collect();
        Ok(Layout { sides, kind, time, unused })
    }

    /// The columns that are passed over, if any. One that would change the answers is refused.
    fn unused_names(&self, table: &Table, attributes: &[String]) -> Result<Option<String>, Problem> {
        let names: Vec<&str> = self.unused.iter().map(|(_, name)| name.as_str()).collect();
        let bound = names.iter().find(|name| {
            let lower = name.to_lowercase();
            lower.ends_with("_min") || lower.ends_with("_max")
        });
        if let Some(name) = bound {
            let message = format!("the column `{name}` bounds no attribute of the records");
            let help = format!("remove it; the attributes are `{}`", attributes.join("`, `"));
            return Err(table.problem(table.header(), message).help(help));
        }
        Ok((!names.is_empty()).then(|| names.join("`, `")))
    }
}

/// Updates under another heading would otherwise run as queries.
fn refuse_hidden_updates(row: Row, unused: &[(Column, String)]) -> Result<(), Problem> {
    let is_update = |text: &str| {
        [OperationKind::Insert, OperationKind::Delete]
            .iter()
            .any(|kind| kind.name().eq_ignore_ascii_case(text))
    };
    match unused.iter().find(|&&(column, _)| is_update(row.text(column))) {
        Some(&(column, _)) => Err(row
            .problem(column, format!("`{}` looks like an operation", row.text(column)))
            .help("name this column `operation`, or remove it")),
        None => Ok(()),
    }
}

fn kind(row: Row, column: Column) -> Result<OperationKind, Problem> {
    let text = row.required(column)?;
    OperationKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text)).ok_or_else(|| {
        row.problem(column, format!("`{text}` is not an operation"))
            .help("write `query`, `insert` or `delete`")
    })
}

fn bounds(row: Row, (low, high): (Column, Column), kind: OperationKind) -> Result<(f64, f64), Problem> {
    let read = if kind == OperationKind::Insert { record_value } else { exact_value };
    let min = read(row, low)?;
    let max = read(row, high)?;
    let min_text = row.text(low);
    let max_text = row.text(high);
    if min > max {
        Err(row
            .problem(low, format!("the minimum {min_text} is above the maximum {max_text}"))
            .help("swap them"))
    } else if kind == OperationKind::Insert && min != max {
        let message = format!("an insert adds one point, but this is the range {min_text} to {max_text}");
        Err(row.problem(high, message).help("give the minimum and the maximum the same value"))
    } else {
        Ok((min, max))
    }
}

fn time(row: Row, times: &Amounts<Duration>, previous: Option<Time>) -> Result<Time, Problem> {
    let column = times.column;
    let time = Time::ZERO + times.read(row)?;
    if time.seconds() > LATEST_ARRIVAL_SECONDS {
        let problem = row.problem(column, format!("`{}` is over 10 years", row.text(column)));
        Err(problem.help("count from the start of the run"))
    } else if previous.is_some_and(|previous| time < previous) {
        Err(row.problem(column, "this time is before that of the row above").help("sort the rows by time"))
    } else {
        Ok(time)
    }
}
