//! The built-in query mixes. Their proportions are the benchmarks'; their demands are illustrative.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Deserialize, Deserializer, Error};

use super::QueryClass;
use crate::units::{Bytes, Duration, Quantity, Varying};
use crate::{Distribution, Problem};

/// A built-in set of query classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mix {
    /// TPC-C's five transactions.
    TpcC,
    /// YCSB's six operations.
    Ycsb,
}

const NAMED: [(&str, Mix); 2] = [("tpc-c", Mix::TpcC), ("ycsb", Mix::Ycsb)];

/// Name, percentage, and the means of CPU time in µs, disk reads in kB and memory in MB.
type Row = (&'static str, u8, u64, u64, u64);

const TPC_C: [Row; 5] = [
    ("new-order", 45, 12_000, 400, 8),
    ("payment", 43, 4_000, 300, 2),
    ("order-status", 4, 3_000, 200, 4),
    ("delivery", 4, 30_000, 1_500, 16),
    ("stock-level", 4, 20_000, 3_000, 64),
];

const YCSB: [Row; 6] = [
    ("read", 25, 2_000, 100, 1),
    ("insert", 15, 3_000, 200, 1),
    ("update", 15, 4_000, 200, 2),
    ("delete", 15, 2_000, 150, 1),
    ("scan", 15, 12_000, 2_000, 32),
    ("read-modify-write", 15, 8_000, 300, 2),
];

impl Mix {
    /// Its classes. CPU time and reads are lognormal, with a standard deviation of half the mean.
    pub fn classes(self) -> Vec<QueryClass> {
        fn around<Q: Quantity>(mean: Q) -> Varying<Q> {
            Varying::Drawn(Distribution::LogNormal { mean: mean.value(), cv: 0.5 })
        }
        let rows: &[Row] = if self == Mix::TpcC { &TPC_C } else { &YCSB };
        let class = |&(name, percent, micros, kilobytes, megabytes): &Row| QueryClass {
            name: name.to_owned(),
            share: f64::from(percent) / 100.0,
            cpu: around(Duration(micros * 1000)),
            io: around(Bytes(kilobytes * 1000)),
            memory: Varying::Constant(Bytes(megabytes * 1_000_000)),
            cores: 1,
        };
        rows.iter().map(class).collect()
    }
}

impl<'de> Deserialize<'de> for Mix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Mix, D::Error> {
        let written = String::deserialize(deserializer)?;
        let found = NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&written));
        let unknown = || Error::custom(Problem::unknown("mix", &written, NAMED.map(|(name, _)| name)));
        found.map(|(_, mix)| mix).ok_or_else(unknown)
    }
}

impl JsonSchema for Mix {
    fn schema_name() -> Cow<'static, str> {
        "Mix".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"enum": NAMED.map(|(name, _)| name)})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mix_adds_up() {
        for (_, mix) in NAMED {
            let total: f64 = mix.classes().iter().map(|class| class.share).sum();
            approx::assert_relative_eq!(total, 1.0, epsilon = 1e-12);
        }
    }
}
