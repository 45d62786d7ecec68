//! A catalogue's tables from an export of PostgreSQL's `pg_stats`, with a row for each column.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cumulo_model::Problem;
use cumulo_model::hybrid::{self, same_name_key};

use crate::table::{Column, Row, Table};

const MAX_COLUMNS: usize = 1_000_000;
const MAX_ROWS: f64 = 1e15;
/// A value of PostgreSQL's is at most 1 GB.
const MAX_WIDTH: f64 = 1e9;
const EXPORT: &str = "export the file with the query in the manual's page on PostgreSQL";

/// Whether this row names the view's columns.
pub(crate) fn is_header(row: &Table) -> bool {
    row.has(&["tablename", "attname", "avg_width"])
}

struct Columns {
    schema: Column,
    table: Column,
    name: Column,
    nulls: Column,
    width: Column,
    distinct: Column,
    rows: Column,
}

fn within(row: Row, column: Column, low: f64, high: f64) -> Result<f64, Problem> {
    match row.number(column)? {
        number if (low..=high).contains(&number) => Ok(number),
        number => Err(row.problem(column, format!("{number:e} is not from {low} to {high}"))),
    }
}

impl Columns {
    fn of(table: &Table) -> Result<Columns, Problem> {
        let column = |name| table.column(name).map_err(|problem| problem.help(EXPORT));
        Ok(Columns {
            schema: column("schemaname")?,
            table: column("tablename")?,
            name: column("attname")?,
            nulls: column("null_frac")?,
            width: column("avg_width")?,
            distinct: column("n_distinct")?,
            rows: column("reltuples")?,
        })
    }

    fn rows(&self, row: Row, table: &str) -> Result<u64, Problem> {
        if row.number(self.rows)? == -1.0 {
            let problem = row.problem(self.rows, format!("-1 says that `{table}` has never been analysed"));
            return Err(problem.help("run ANALYZE, and export the file again"));
        }
        Ok(within(row, self.rows, 0.0, MAX_ROWS)?.round() as u64)
    }

    fn column(&self, row: Row, table: &hybrid::Table) -> Result<hybrid::Column, Problem> {
        let name = row.required(self.name)?;
        // To pass over the column would let `*` disclose it unseen.
        if row.is_missing(self.width) {
            return Err(row.problem(self.width, format!("`{}.{name}` has no statistics", table.name)).help(
                "run ANALYZE, and export as a role that may read the column; if the table is empty, remove all its rows \
                 from the file",
            ));
        }
        let distinct = match within(row, self.distinct, -1.0, MAX_ROWS)? {
            0.0 => None,
            share @ ..0.0 => Some(-share * table.rows as f64),
            count => Some(count),
        };
        Ok(hybrid::Column {
            name: name.to_owned(),
            width: within(row, self.width, 0.0, MAX_WIDTH)? * (1.0 - within(row, self.nulls, 0.0, 1.0)?),
            distinct: distinct.map(|count| (count.round() as u64).max(1)),
            ..hybrid::Column::default()
        })
    }
}

/// The tables, each named `schema.table`, in the order of the file.
pub(crate) fn read(path: &Path, text: &str) -> Result<Vec<hybrid::Table>, Problem> {
    let mut file = Table::open(path, text, is_header)?;
    file.limit(MAX_COLUMNS, "columns")?;
    let columns = Columns::of(&file)?;
    let mut tables: Vec<hybrid::Table> = Vec::new();
    let mut positions = BTreeMap::new();
    let mut seen = BTreeSet::new();
    while let Some(row) = file.next_row()? {
        let name = format!("{}.{}", row.required(columns.schema)?, row.required(columns.table)?);
        let rows = columns.rows(row, &name)?;
        let position = *positions.entry(same_name_key(&name)).or_insert(tables.len());
        if position == tables.len() {
            tables.push(hybrid::Table { name: name.clone(), rows, ..hybrid::Table::default() });
        }
        let table = &mut tables[position];
        if table.name != name {
            let message = format!("`{name}` differs only in letter case from `{}`", table.name);
            return Err(row.problem(columns.table, message).help("leave one of them out"));
        }
        if table.rows != rows {
            let message = format!("`{name}` has {rows} rows here, and {} above", table.rows);
            return Err(row.problem(columns.rows, message).help(EXPORT));
        }
        let column = columns.column(row, table)?;
        if !seen.insert((position, same_name_key(&column.name))) {
            let message =
                format!("`{name}` has a column named `{}` already, in some letter case", column.name);
            return Err(row.problem(columns.name, message).help(EXPORT));
        }
        table.columns.push(column);
    }
    if tables.is_empty() {
        return Err(Problem::in_file(path, None, "the file has no tables").help(EXPORT));
    }
    Ok(tables)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const STATS: &str = "schemaname,tablename,attname,null_frac,avg_width,n_distinct,reltuples
crm,people,id,0,8,-1,6e+03
public,orders,status,0,4,2,10
crm,people,city,0.25,12,-0.16666667,6e+03
crm,people,unused,1,0,0,6e+03
";

    fn tables(text: &str) -> Result<Vec<hybrid::Table>, Problem> {
        read(Path::new("t"), text)
    }

    #[test]
    fn nulls_take_no_room_and_a_negative_count_is_a_share() {
        let tables = tables(STATS).unwrap();
        let names: Vec<_> = tables.iter().map(|table| (&*table.name, table.rows)).collect();
        assert_eq!(names, [("crm.people", 6000), ("public.orders", 10)]);
        let columns: Vec<_> =
            tables[0].columns.iter().map(|column| (column.width, column.distinct)).collect();
        assert_eq!(columns, [(8.0, Some(6000)), (9.0, Some(1000)), (0.0, None)]);
    }

    #[test]
    fn what_is_unknown_or_unclear_is_refused_at_its_line() {
        for (old, new, words) in [
            (
                "2,10",
                "2,-1",
                "t:3:28: in the column `reltuples`, -1 says that `public.orders` has never been analysed",
            ),
            ("0,4,2", ",,", "`public.orders.status` has no statistics"),
            ("unused", "ID", "has a column named `ID` already"),
            ("people,city", "People,city", "differs only in letter case"),
            ("0,0,6e+03", "0,0,7", "has 7 rows here, and 6000 above"),
            ("0.25", "25", "is not from 0 to 1"),
            ("reltuples", "correlation", "no column `reltuples`"),
        ] {
            let message = tables(&STATS.replace(old, new)).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_mangled_file_is_refused_or_loses_no_column(at in 0..STATS.len(), cut in 0..4_usize, junk in "[-0-9e.,;\"\n é]{0,5}|nan") {
            let text = format!("{}{junk}{}", &STATS[..at], &STATS[(at + cut).min(STATS.len())..]);
            if let Ok(tables) = tables(&text) {
                let widths: Vec<f64> = tables.iter().flat_map(|table| &table.columns).map(|column| column.width).collect();
                prop_assert!(widths.len() == 4 && widths.iter().all(|width| (0.0..=MAX_WIDTH).contains(width)));
            }
        }
    }
}
