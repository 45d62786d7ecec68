//! Tables, their columns and the statistics that estimates rest on.

use super::round_up;
use crate::units::Bytes;
use crate::{IdVec, define_id};

define_id! {
    /// A table of the catalogue.
    pub struct TableId;
}

/// What two SQL names have in common if they differ only in letter case.
pub fn same_name_key(name: &str) -> String {
    // Through upper case, so that letters with two lower-case forms, such as the Greek sigma, agree.
    name.to_uppercase().chars().flat_map(char::to_lowercase).collect()
}

/// What the values of a column measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Plain numbers.
    Number,
    /// Days since 1970-01-01.
    Date,
}

/// The least and greatest value of a column. Values are taken to be spread evenly between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Domain {
    /// What `min` and `max` measure.
    pub scale: Scale,
    /// The least value.
    pub min: f64,
    /// The greatest value, at least `min`.
    pub max: f64,
}

/// A column of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    /// Unique in its table, whatever the letter case.
    pub name: String,
    /// The mean bytes of a value.
    pub width: f64,
    /// How many values it has, if known.
    pub distinct: Option<u64>,
    /// Its range, if known.
    pub domain: Option<Domain>,
    /// Whether every cell is sensitive.
    pub sensitive: bool,
    /// Whether it is barred from the public side.
    pub never_public: bool,
}

/// A table, with at least one column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// Unique, whatever the letter case.
    pub name: String,
    /// How many rows it has.
    pub rows: u64,
    /// The share of its rows that is sensitive in every column.
    pub sensitive_fraction: f64,
    /// All its columns.
    pub columns: Vec<Column>,
}

impl Table {
    /// The bytes that one of its columns holds.
    pub fn size_of(&self, column: &Column) -> Bytes {
        Bytes(round_up(self.rows as f64 * column.width))
    }

    /// The sensitive cells of one of its columns.
    pub fn sensitive_cells(&self, column: &Column) -> u64 {
        if column.sensitive { self.rows } else { round_up(self.rows as f64 * self.sensitive_fraction) }
    }

    /// The position of the narrowest column, which is read when only the rows are counted.
    pub fn narrowest(&self) -> usize {
        let widths = self.columns.iter().map(|column| column.width).enumerate();
        widths.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position)
    }
}

/// What SQL is analysed against.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// The tables.
    pub tables: IdVec<TableId, Table>,
    /// The schema that holds them, by which SQL may qualify their names.
    pub schema: Option<String>,
    /// The user's own functions, each of which reads nothing but its arguments.
    pub functions: Vec<String>,
}
