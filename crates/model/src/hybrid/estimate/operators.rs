//! The bytes that go into and come out of a query's operators.

use super::Test;
use super::selectivity::selectivity;

/// Rows are capped here, so that a product of tables stays finite. Such a query is refused as too long.
const MAX_ROWS: f64 = 1e100;

/// The size of an intermediate result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// Not rounded.
    pub rows: f64,
    /// The bytes of a row.
    pub width: f64,
}

impl Shape {
    /// All its bytes.
    pub fn bytes(self) -> f64 {
        self.rows * self.width
    }

    /// The rows that pass all the tests.
    pub fn filtered(self, tests: impl IntoIterator<Item = Test>) -> Shape {
        Shape { rows: self.rows * selectivity(tests), ..self }
    }

    /// No more than `most` rows.
    pub fn limited(self, most: f64) -> Shape {
        Shape { rows: self.rows.min(most), ..self }
    }
}

/// Adds up the input and output bytes of a query's operators.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Operators {
    /// The sum so far.
    pub bytes: f64,
}

impl Operators {
    /// Counts an operator, and returns its output.
    pub fn apply(&mut self, inputs: &[Shape], output: Shape) -> Shape {
        let output = output.limited(MAX_ROWS);
        self.bytes += inputs.iter().map(|input| input.bytes()).sum::<f64>() + output.bytes();
        output
    }

    /// Groups rows of `width` by keys with these distinct counts, if known, and keeps those that pass `having`.
    pub fn aggregate(&mut self, input: Shape, keys: &[Option<f64>], width: f64, having: &[Test]) -> Shape {
        let groups =
            |groups: f64, key: &Option<f64>| (groups * key.unwrap_or(input.rows).max(1.0)).min(input.rows);
        let rows = keys.iter().fold(1.0, groups);
        self.apply(&[input], Shape { rows, width }.filtered(having.iter().copied()))
    }

    /// Sorts, and keeps the first `limit` rows.
    pub fn sort(&mut self, input: Shape, limit: f64) -> Shape {
        self.apply(&[input], input.limited(limit))
    }
}
