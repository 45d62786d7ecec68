//! Query logs in CSV: a row for each query, with its time and perhaps its tenant, name and demand.

use std::path::Path;

use cumulo_model::tenancy::{Demand, Logged};
use cumulo_model::units::{Bytes, Duration, Quantity};
use cumulo_model::{Problem, Time};

use super::log::{Log, MOST_ROWS};
use crate::table::{Column, Row, Table};

/// Endings of a column's name, each with its unit.
type Endings = [(&'static str, &'static str)];
const TIME_UNITS: &Endings = &[("s", "s"), ("ms", "ms"), ("us", "us")];
const SIZE_UNITS: &Endings = &[("bytes", "B"), ("kb", "kB"), ("mb", "MB"), ("gb", "GB")];

/// A column of amounts. Its name gives their unit, or else each cell does.
#[derive(Clone, Copy)]
struct Amounts {
    column: Column,
    unit: Option<&'static str>,
}

impl Amounts {
    fn read<Q: Quantity>(self, row: Row) -> Result<Q, Problem> {
        match self.unit {
            None => row.quantity(self.column).map_err(|problem| match problem.help {
                Some(_) => problem,
                None => problem
                    .help("bare numbers take their unit from the header: `time_s`, `cpu_ms`, `io_bytes`"),
            }),
            // Read as text, whole numbers stay exact: Unix times are past a float's last nanosecond.
            Some(unit) => {
                row.amount(self.column)?;
                let text = format!("{} {unit}", row.text(self.column));
                Q::parse(&text).map_err(|cause| row.problem(self.column, cause))
            }
        }
    }
}

/// Finds columns, and remembers which were used.
struct Header<'a> {
    table: &'a Table<'a>,
    used: Vec<Column>,
}

impl Header<'_> {
    /// The one column that has any of these names, with what goes with its name.
    fn one_of<T>(
        &mut self,
        names: impl IntoIterator<Item = (String, T)>,
    ) -> Result<Option<(Column, T)>, Problem> {
        let table = self.table;
        let mut found =
            names.into_iter().filter_map(|(name, value)| Some((table.optional(&name)?, name, value)));
        let Some((column, name, value)) = found.next() else { return Ok(None) };
        if let Some((_, other, _)) = found.next() {
            let message = format!("the columns `{name}` and `{other}` say the same thing");
            return Err(table.problem(table.header(), message).help("rename or remove one"));
        }
        self.used.push(column);
        Ok(Some((column, value)))
    }

    fn names(&mut self, spellings: [&str; 2]) -> Result<Option<Column>, Problem> {
        Ok(self.one_of(spellings.map(|name| (name.to_owned(), ())))?.map(|(column, ())| column))
    }

    fn amounts(&mut self, stem: &str, endings: &Endings) -> Result<Option<Amounts>, Problem> {
        let with_unit = endings.iter().map(|&(ending, unit)| (format!("{stem}_{ending}"), Some(unit)));
        let found = self.one_of(with_unit.chain([(stem.to_owned(), None)]))?;
        Ok(found.map(|(column, unit)| Amounts { column, unit }))
    }
}

fn amount<Q: Quantity + Default>(amounts: Option<Amounts>, row: Row) -> Result<Q, Problem> {
    amounts.map_or(Ok(Q::default()), |amounts| amounts.read(row))
}

pub(super) fn read(path: &Path, text: &str) -> Result<Log, Problem> {
    let mut table = Table::open(path, text)?;
    let mut header = Header { table: &table, used: Vec::new() };
    let time = match header.amounts("time", TIME_UNITS)? {
        Some(time) => time,
        None => Amounts { column: table.column("time_s")?, unit: None },
    };
    let (user, query) = (header.names(["tenant", "user"])?, header.names(["query", "class"])?);
    let cpu = header.amounts("cpu", TIME_UNITS)?;
    let (io, memory) = (header.amounts("io", SIZE_UNITS)?, header.amounts("memory", SIZE_UNITS)?);
    let mut log = Log::default();
    let unused = table.columns().filter(|(column, _)| !header.used.contains(column));
    let unused: Vec<&str> = unused.map(|(_, name)| name).collect();
    if !unused.is_empty() {
        log.warnings.push(format!("these columns are not used: `{}`", unused.join("`, `")));
    }
    while let Some(row) = table.next_row()? {
        if log.rows.len() == MOST_ROWS {
            return Err(row.problem(time.column, format!("the log is over the limit of {MOST_ROWS} rows")));
        }
        let name = |column: Option<Column>| column.map(|column| row.required(column)).transpose();
        let demand =
            Demand { cpu: amount(cpu, row)?, io: amount::<Bytes>(io, row)?, memory: amount(memory, row)? };
        log.rows.push(Logged {
            time: Time::ZERO + time.read::<Duration>(row)?,
            tenant: name(user)?.map_or(0, |user| log.users.intern(user).0.0),
            class: name(query)?.map(|query| log.queries.intern(query).0.0),
            demand: cpu.or(io).or(memory).map(|_| demand),
            copies: 1,
        });
    }
    log.finish(path)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LOG: &str = "time_s,tenant,cpu_ms,io_mb\n2.5,b,40,0\n0,a,1.5,2\n";

    fn rows(text: &str) -> Result<Vec<Logged>, Problem> {
        read(Path::new("t.csv"), text).map(|log| log.rows)
    }

    #[test]
    fn units_come_from_the_header_or_the_cells() {
        let row = |time, tenant, cpu, io| Logged {
            time: Time::from_nanos(time),
            tenant,
            class: None,
            demand: Some(Demand { cpu: Duration(cpu), io: Bytes(io), memory: Bytes::ZERO }),
            copies: 1,
        };
        for text in [
            LOG,
            "User;CPU;Time;IO\r\n\r\nß;40 ms;2.5 s;0\r\n東;1500 us;0;2 MB\r\n",
            "time_ms,user,cpu_s,io_bytes\n1700000002500,b,0.04,0\n1700000000000,a,0.0015,2e6\n",
        ] {
            let read = rows(text).unwrap();
            let expected = [row(0, 1, 1_500_000, 2_000_000), row(2_500_000_000, 0, 40_000_000, 0)];
            assert_eq!(read, expected, "{text}");
        }
    }

    #[test]
    fn what_is_unclear_is_named() {
        for (text, words) in [
            ("time,cpu\n5,1 ms\n", "needs a unit"),
            ("when,cpu\n5 s,1 ms\n", "no column `time_s`"),
            ("time_s,time_ms\n1,1000\n", "say the same thing"),
            ("time_s,tenant\n1,\n", "t.csv:2:3"),
            ("time_s\n-1\n", "negative"),
            ("time_s\n1e30\n", "too large"),
            ("time_s\n", "no queries"),
        ] {
            let message = rows(text).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
        let log = read(Path::new("t.csv"), "time_s,cpu_sec\n1,2\n").unwrap();
        assert_eq!(log.warnings, ["these columns are not used: `cpu_sec`"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_mangled_log_is_refused_or_in_order(at in 0..LOG.len(), cut in 0..4_usize, junk in "[-0-9e.,;\"\n é]{0,5}|nan") {
            let text = format!("{}{junk}{}", &LOG[..at], &LOG[(at + cut).min(LOG.len())..]);
            if let Ok(rows) = rows(&text) {
                prop_assert!(!rows.is_empty() && rows.is_sorted_by_key(|row| row.time));
            }
        }
    }
}
