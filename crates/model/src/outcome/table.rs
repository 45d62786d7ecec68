//! Tables of results.

use crate::Time;
use crate::units::{Bytes, Duration};

/// One value of a table. Writers keep text as text, whatever it looks like.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// No value.
    Empty,
    /// A name or a word.
    Text(Box<str>),
    /// A count, exact.
    Count(u64),
    /// A measure.
    Number(f64),
    /// A time, written in seconds and exact to the nanosecond.
    Seconds(Duration),
}

macro_rules! cells {
    ($($source:ty => $convert:expr;)*) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Cell {
                $convert(value)
            }
        }
    )*};
}

cells! {
    &str => |text: &str| Cell::Text(text.into());
    String => |text: String| Cell::Text(text.into());
    u64 => Cell::Count;
    f64 => Cell::Number;
    Bytes => |bytes: Bytes| Cell::Count(bytes.0);
    Duration => Cell::Seconds;
    Time => |time: Time| Cell::Seconds(Duration(time.nanos()));
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or(Cell::Empty, Into::into)
    }
}

/// Rows under named columns. It is saved as `NAME.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The file's name, without its ending.
    pub name: &'static str,
    /// The header.
    pub columns: &'static [&'static str],
    cells: Vec<Cell>,
}

impl Table {
    /// A table without rows. It needs at least one column.
    pub fn new(name: &'static str, columns: &'static [&'static str]) -> Table {
        Table { name, columns, cells: Vec::new() }
    }

    /// Adds a row, which has a cell for each column.
    pub fn push<const N: usize>(&mut self, row: [Cell; N]) {
        assert_eq!(N, self.columns.len(), "a row of `{}` must fill its columns", self.name);
        self.cells.extend(row);
    }

    /// The rows, in the order added.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Cell]> {
        self.cells.chunks_exact(self.columns.len())
    }
}
