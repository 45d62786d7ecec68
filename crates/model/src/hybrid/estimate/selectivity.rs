//! The share of rows that pass a test.

use std::collections::BTreeMap;

use crate::hybrid::Domain;

/// The share that passes a test about which the statistics say nothing.
pub const OTHER_SELECTIVITY: f64 = 1.0 / 3.0;

/// One of the tests that AND joins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Test {
    /// An equality, which one in this many passes.
    OneIn(f64),
    /// A column lies between two constants.
    Range {
        /// Tells the column from the others that are tested beside it.
        column: (usize, usize),
        /// All its values.
        domain: Domain,
        /// The least that passes, perhaps infinite.
        low: f64,
        /// The greatest that passes, perhaps infinite.
        high: f64,
    },
    /// Anything else.
    Other,
}

/// The share of rows that pass all the tests. Ranges on one column are merged first.
pub(super) fn selectivity(tests: impl IntoIterator<Item = Test>) -> f64 {
    let mut share = 1.0;
    let mut ranges = BTreeMap::new();
    for test in tests {
        match test {
            Test::OneIn(values) => share /= values.max(1.0),
            Test::Range { column, domain, low, high } => {
                let range = ranges.entry(column).or_insert((domain.max - domain.min, domain.min, domain.max));
                *range = (range.0, range.1.max(low), range.2.min(high));
            }
            Test::Other => share *= OTHER_SELECTIVITY,
        }
    }
    let covered = |(whole, low, high): (f64, f64, f64)| match high - low {
        length if length < 0.0 => 0.0,
        length if length >= whole => 1.0,
        length => length / whole,
    };
    share * ranges.into_values().map(covered).product::<f64>()
}
