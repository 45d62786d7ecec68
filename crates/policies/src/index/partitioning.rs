//! Which worker gets each record.

use cumulo_engine::stable_hash;
use cumulo_model::index::Points;
use cumulo_model::{Id, Problem};
use cumulo_sim::index::{Partitioning, WorkerId};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Default)]
pub(super) struct Contiguous {
    records: u64,
    workers: u64,
    placed: u64,
}

impl Partitioning for Contiguous {
    fn prepare(&mut self, records: &Points, workers: usize) -> Result<(), Problem> {
        *self = Contiguous { records: records.records().len() as u64, workers: workers as u64, placed: 0 };
        Ok(())
    }

    fn place(&mut self, _: &[f64]) -> WorkerId {
        let worker = match self.placed.checked_sub(self.records) {
            None => self.placed * self.workers / self.records,
            Some(inserts) => inserts % self.workers,
        };
        self.placed += 1;
        WorkerId(worker as u32)
    }
}

#[derive(Clone, Default)]
pub(super) struct Hash {
    workers: u64,
    bytes: Vec<u8>,
}

impl Partitioning for Hash {
    fn prepare(&mut self, _: &Points, workers: usize) -> Result<(), Problem> {
        self.workers = workers as u64;
        Ok(())
    }

    fn place(&mut self, record: &[f64]) -> WorkerId {
        self.bytes.clear();
        self.bytes.extend(record.iter().flat_map(|value| value.to_le_bytes()));
        WorkerId((stable_hash(&self.bytes) % self.workers) as u32)
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Range {
    /// The attribute whose values decide. The default is the first.
    attribute: Option<String>,
    #[serde(skip)]
    position: usize,
    /// The least value of each worker but the first.
    #[serde(skip)]
    starts: Vec<f64>,
}

impl Partitioning for Range {
    fn prepare(&mut self, records: &Points, workers: usize) -> Result<(), Problem> {
        if let Some(name) = &self.attribute {
            let names = || records.attributes.iter().map(String::as_str);
            let position = names().position(|attribute| attribute.to_lowercase() == name.to_lowercase());
            self.position = position.ok_or_else(|| Problem::unknown("attribute", name, names()))?;
        }
        let mut values: Vec<f64> = records.records().map(|record| record[self.position]).collect();
        values.sort_unstable_by(f64::total_cmp);
        let start =
            |worker: u64| values.get((worker * values.len() as u64 / workers as u64) as usize).copied();
        self.starts = (1..workers as u64).filter_map(start).collect();
        Ok(())
    }

    fn place(&mut self, record: &[f64]) -> WorkerId {
        WorkerId::new(self.starts.partition_point(|&start| start <= record[self.position]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workers of records with these values of `y`, and then of inserts.
    fn deal(mut policy: impl Partitioning, first: &[f64], inserts: &[f64], workers: usize) -> Vec<u32> {
        let values = first.iter().flat_map(|&y| [1.0, y]).collect();
        policy.prepare(&Points { attributes: vec!["x".into(), "y".into()], values }, workers).unwrap();
        first.iter().chain(inserts).map(|&y| policy.place(&[1.0, y]).0).collect()
    }

    #[test]
    fn contiguous_runs_differ_by_at_most_one_and_inserts_take_turns() {
        assert_eq!(deal(Contiguous::default(), &[0.0; 7], &[0.0; 4], 3), [0, 0, 0, 1, 1, 2, 2, 0, 1, 2, 0]);
        assert_eq!(deal(Contiguous::default(), &[], &[0.0; 2], 3), [0, 1]);
    }

    #[test]
    fn ranges_hold_equally_many_and_the_outer_ones_are_open() {
        let by_y = Range { attribute: Some("Y".into()), ..Range::default() };
        let workers = deal(by_y, &[9.0, -1.0, 4.0, 80.0, 0.0, 5.0], &[-7.0, 4.5, 99.0], 3);
        assert_eq!(workers, [2, 0, 1, 2, 0, 1, 0, 1, 2]);
    }

    #[test]
    fn a_hash_spreads_whole_numbers_evenly_and_keeps_duplicates_together() {
        let values: Vec<f64> = (0..4000).map(f64::from).collect();
        let workers = deal(Hash::default(), &values, &values, 4);
        assert_eq!(workers[..4000], workers[4000..]);
        for worker in 0..4 {
            // The standard deviation is 27.
            assert!(workers[..4000].iter().filter(|&&other| other == worker).count().abs_diff(1000) < 110);
        }
    }
}
