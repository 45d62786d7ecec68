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
        /// How many they are, if that is known.
        distinct: Option<f64>,
        /// The lower end, perhaps infinite.
        low: f64,
        /// The upper end, perhaps infinite.
        high: f64,
        /// Whether the ends themselves fail.
        strict: bool,
    },
    /// Anything else.
    Other,
}

/// The part of a column's domain that its ranges have left.
struct Covered {
    whole: f64,
    distinct: Option<f64>,
    low: f64,
    high: f64,
    /// The least and greatest value that passes, which differ from the ends where those are strict.
    first: f64,
    last: f64,
}

impl Covered {
    fn all(domain: Domain, distinct: Option<f64>) -> Covered {
        let Domain { min, max, .. } = domain;
        Covered { whole: max - min, distinct, low: min, high: max, first: min, last: max }
    }

    fn narrow(&mut self, low: f64, high: f64, strict: bool) {
        self.low = self.low.max(low);
        self.high = self.high.min(high);
        self.first = self.first.max(if strict { low.next_up() } else { low });
        self.last = self.last.min(if strict { high.next_down() } else { high });
    }

    /// A range that covers a value passes no fewer rows than an equality with it.
    fn share(&self) -> f64 {
        let length = self.high - self.low;
        match self.distinct {
            _ if self.first > self.last => 0.0,
            _ if length >= self.whole => 1.0,
            Some(distinct) => (length / self.whole).max(1.0 / distinct.max(1.0)),
            None if length == 0.0 => OTHER_SELECTIVITY,
            None => length / self.whole,
        }
    }
}

/// The share of rows that pass all the tests. Ranges on one column are merged first.
pub(super) fn selectivity(tests: impl IntoIterator<Item = Test>) -> f64 {
    let mut share = 1.0;
    let mut ranges = BTreeMap::new();
    for test in tests {
        match test {
            Test::OneIn(values) => share /= values.max(1.0),
            Test::Range { column, domain, distinct, low, high, strict } => {
                ranges.entry(column).or_insert(Covered::all(domain, distinct)).narrow(low, high, strict);
            }
            Test::Other => share *= OTHER_SELECTIVITY,
        }
    }
    share * ranges.values().map(Covered::share).product::<f64>()
}
