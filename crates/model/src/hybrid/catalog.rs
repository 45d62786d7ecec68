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

    /// Whether one of its columns is barred or has sensitive cells.
    pub fn is_guarded(&self, column: &Column) -> bool {
        column.never_public || self.sensitive_cells(column) > 0
    }

    /// The position of the column that is read when only the rows are counted: the narrowest of those that
    /// disclose least.
    pub fn counted_column(&self) -> usize {
        let disclosure = |column: &Column| (column.never_public, self.sensitive_cells(column));
        let least = self.columns.iter().enumerate().min_by(|(_, one), (_, two)| {
            disclosure(one).cmp(&disclosure(two)).then(one.width.total_cmp(&two.width))
        });
        least.map_or(0, |(position, _)| position)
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
