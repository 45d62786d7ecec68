//! Query logs in CSV: a row for each query, with its time and perhaps its tenant, name and demand.

use std::path::Path;

use cumulo_model::Problem;
use cumulo_model::tenancy::{Demand, Logged};
use cumulo_model::units::{Duration, Quantity};

use super::dates::Times;
use super::log::{Log, MAX_ROWS};
use crate::table::{Amounts, Column, Row, Table};

const TIMES: [&str; 2] = ["time", "timestamp"];

/// Finds columns, and remembers which were used.
struct Header<'a> {
    table: &'a Table<'a>,
    used: Vec<Column>,
}

impl Header<'_> {
    fn names(&mut self, spellings: [&str; 2]) -> Result<Option<Column>, Problem> {
        let found = self.table.at_most_one(spellings.iter().filter_map(|name| self.table.optional(name)))?;
        self.used.extend(found);
        Ok(found)
    }

    /// The column of the first of `stems` that has one.
    fn amounts<Q: Quantity>(&mut self, stems: &[&str]) -> Result<Option<Amounts<Q>>, Problem> {
        let found = stems.iter().find_map(|stem| self.table.amounts(stem, &[]).transpose()).transpose()?;
        self.used.extend(found.as_ref().map(|amounts| amounts.column));
        Ok(found)
    }
}

fn amount<Q: Quantity + Default>(amounts: &Option<Amounts<Q>>, row: Row) -> Result<Q, Problem> {
    amounts.as_ref().map_or(Ok(Q::default()), |amounts| amounts.read(row))
}

pub(super) fn read(path: &Path, text: &str) -> Result<Log, Problem> {
    let has_times = |row: &Table| TIMES.iter().any(|stem| row.has_amounts::<Duration>(stem));
    let mut table = Table::open(path, text, has_times)?;
    let mut header = Header { table: &table, used: Vec::new() };
    let mut times = Times::new(match header.amounts(&TIMES)? {
        Some(time) => time,
        None => Amounts::new(table.column("time_s").map_err(|problem| {
            problem.help("name the arrivals `time_s`, `time_ms` or, for dates, `timestamp`")
        })?),
    });
    let user = header.names(["tenant", "user"])?;
    let query = header.names(["query", "class"])?;
    let cpu = header.amounts(&["cpu", "cpu_time"])?;
    let io = header.amounts(&["io"])?;
    let memory = header.amounts(&["memory"])?;
    let is_measured = cpu.is_some() || io.is_some() || memory.is_some();
    let unused = table.columns().filter(|(column, _)| !header.used.contains(column));
    let mut log = Log { unused: unused.map(|(_, name)| name.to_owned()).collect(), ..Log::default() };
    while let Some(row) = table.next_row()? {
        if log.rows.len() == MAX_ROWS {
            let message = format!("the log is over the limit of {MAX_ROWS} rows");
            return Err(row.problem(times.amounts.column, message));
        }
        let name = |column: Option<Column>| column.map(|column| row.required(column)).transpose();
        let demand = Demand {
            cpu: amount(&cpu, row)?,
            io: amount(&io, row)?,
            memory: amount(&memory, row)?,
            cores: 1,
        };
        log.rows.push(Logged {
            time: times.read(row)?,
            tenant: name(user)?.map_or(0, |user| log.users.intern(user).0.0),
            class: name(query)?.map(|query| log.queries.intern(query).0.0),
            demand: is_measured.then_some(demand),
            copies: 1,
        });
    }
    log.has_dates = times.are_dates();
    log.finish(path)
}

#[cfg(test)]
mod tests {
    use cumulo_model::Time;
    use cumulo_model::units::{Bytes, Duration};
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
            demand: Some(Demand { cpu: Duration(cpu), io: Bytes(io), ..Demand::default() }),
            copies: 1,
        };
        for text in [
            LOG,
            "User;CPU;Time;IO\r\n\r\nß;40 ms;2.5 s;0\r\n東;1500 us;0;2 MB\r\n",
            "time_ms,user,cpu_s,io_bytes\n2500,b,0.04,0\n0,a,0.0015,2e6\n",
            ",Time [sec],user,CPU (ms),IO Mb\n0,2.5,b,40,0\n1,0,a,1.5,2\n",
            "TIME_S,USER,CPUS,CPU Min,CPU_TIME_MS,IO_MB\n2.5,b,16,1,40,0\n0,a,4,1,1.5,2\n",
            "time_s,user,cpu_min,cpu_avg,cpu (min),io_mb\n2.5,b,1,2,6.66666667e-4,0\n0,a,1,2,2.5e-5,2\n",
            "timestamp_ms,user,cpu_time_us,io_kib\n2500,b,40000,0\n0,a,1500,1953.125\n",
            "time_s,user,cpu_min,cpu_max,cpu_ms,io_mb,timestamp\n2.5,b,1,2,40,0,x\n0,a,1,2,1.5,2,y\n",
        ] {
            let read = rows(text).unwrap();
            let expected = [row(0, 1, 1_500_000, 2_000_000), row(2_500_000_000, 0, 40_000_000, 0)];
            assert_eq!(read, expected, "{text}");
        }
    }

    #[test]
    fn dates_and_unix_times_are_exact() {
        for (column, text) in [
            ("time_ms", "1714564800500"),
            ("timestamp", "2024-05-01T12:00:00.5Z"),
            ("time", "2024-05-01 12:00:00.500000"),
            ("time", "2024-05-01 14:00:00.5+02"),
            ("time", "2024-05-01 06:30:00.5 -0530"),
            ("time", "2024-05-01 12:00:00.5 UTC"),
            ("time", "20240501T120000.5Z"),
        ] {
            let time = rows(&format!("{column}\n{text}\n")).unwrap()[0].time;
            assert_eq!(time.nanos(), 1_714_564_800_500_000_000, "{text}");
        }
    }

    #[test]
    fn what_is_unclear_is_named() {
        for (text, words) in [
            ("time,cpu\n5,1 ms\n", "needs a unit"),
            ("when,cpu\n5 s,1 ms\n", "no column `time_s`"),
            ("time_s,time_ms\n1,1000\n", "say the same thing"),
            ("time_s,tenant\n1,\n2,a\n", "t.csv:2:3"),
            ("time_s\n-1\n", "negative"),
            ("time_s\n1e30\n", "too large"),
            ("time_s\n", "no queries"),
            ("timestamp\n1714564800\n", "as in `timestamp (s)`"),
            ("time\n03/04/2024 10:00\n", "the day or with the month"),
            ("time\n10:00:01\n", "without a date"),
            ("time\n2024-02-30 10:00\n", "not a date"),
            ("time\n2024-05-01T10:00:00[Asia/Tokyo]\n", "without its offset"),
            ("time\n0001-01-01T00:00:00Z\n", "1970"),
            ("time\n2024-05-01 10:00Z\n2024-05-01 11:00\n", "t.csv:3:1"),
            ("time\n2024-05-01\n0\n", "is a number, but"),
        ] {
            let message = rows(text).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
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
