//! The one reader of CSV files: a header, then rows that are read one at a time.
//!
//! The header is the first row that has the required columns, and its cells show whether commas, semicolons
//! or tabs separate them. Titles and comments above it, blank rows, spaces round cells, the header's letter
//! case and an unnamed first column of row numbers make no difference.
//!
//! ```
//! use cumulo_formats::table::Table;
//!
//! let text = "Our VMs\nName, Cores\nsmall, 2\n\nlarge, 16\n";
//! let mut table = Table::open("vms.csv".as_ref(), text, |row| row.has(&["cores"]))?;
//! let cores = table.column("cores")?;
//! let mut total = 0;
//! while let Some(row) = table.next_row()? {
//!     total += row.whole(cores)?;
//! }
//! assert_eq!(total, 18);
//! # Ok::<(), cumulo_model::Problem>(())
//! ```

mod amounts;
mod header;
mod row;
mod shape;
#[cfg(test)]
mod tests;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::path::Path;

use csv::{Reader, ReaderBuilder, StringRecord};
use cumulo_model::{Position, Problem, suggest};

use crate::text::lines;
pub use amounts::Amounts;
use header::Start;
pub use row::Row;

/// A column of one [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

/// Where a row starts. It is cheap to keep for a later [`Table::problem`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place(usize);

/// A CSV file that is being read.
#[derive(Debug)]
pub struct Table<'a> {
    path: &'a Path,
    text: &'a str,
    separator: u8,
    reader: Reader<&'a [u8]>,
    /// Where in `text` the reader began.
    start: usize,
    /// A name for each cell of the header, which is empty where a spreadsheet left a spare column.
    names: Vec<String>,
    by_name: BTreeMap<String, Column>,
    /// The cells of the row of units, if there is one.
    units: Vec<String>,
    header: Place,
    record: StringRecord,
    place: Place,
    /// The rows handed out so far. The first is read ahead, because it may hold units.
    rows: usize,
    /// An offset and the lines before it, from which the next row's line is counted on.
    counted: Cell<(usize, usize)>,
    /// The decimal mark that the file's numbers show. They are searched only once that matters.
    decimal_mark: OnceCell<Option<char>>,
}

impl<'a> Table<'a> {
    /// Reads the header of `text`, which came from `path`, and any row of units below it. `is_header` is shown
    /// the first rows in turn, and says whether one has the required columns.
    pub fn open(
        path: &'a Path,
        text: &'a str,
        is_header: impl Fn(&Table) -> bool,
    ) -> Result<Table<'a>, Problem> {
        let mut table = Table::find_header(path, text, is_header)?;
        table.advance()?;
        table.read_units()?;
        table.check_width()?;
        Ok(table)
    }

    /// Like [`Table::open`], for a table whose rows need no number, so that one could pass for units.
    pub fn open_without_units(
        path: &'a Path,
        text: &'a str,
        is_header: impl Fn(&Table) -> bool,
    ) -> Result<Table<'a>, Problem> {
        let mut table = Table::find_header(path, text, is_header)?;
        table.advance()?;
        table.check_width()?;
        Ok(table)
    }

    /// The table whose header is at `start`, unchecked.
    fn at(path: &'a Path, text: &'a str, start: Start) -> Table<'a> {
        let mut table = Table {
            path,
            text,
            separator: start.separator,
            reader: reader(&text[start.offset..], start.separator),
            start: start.offset,
            names: Vec::new(),
            by_name: BTreeMap::new(),
            units: Vec::new(),
            header: Place::default(),
            record: StringRecord::new(),
            place: Place(start.offset),
            rows: 0,
            counted: Cell::default(),
            decimal_mark: OnceCell::new(),
        };
        if table.reader.read_record(&mut table.record).is_ok() {
            table.read_names();
        }
        table
    }

    /// Refuses a file with more than `most` rows before they are read, since that would take far longer.
    pub fn limit(&self, most: usize, things: &str) -> Result<(), Problem> {
        // A row takes two bytes at least. A cell that spans lines counts for each.
        let is_filled = |line: &&str| line.bytes().any(|byte| byte > b' ' && byte != self.separator);
        let rows = &self.text[self.text.floor_char_boundary(self.place.0)..];
        if rows.len() / 2 < most || lines(rows).filter(is_filled).nth(most).is_none() {
            return Ok(());
        }
        Err(Problem::in_file(self.path, None, format!("the file passes the limit of {most} {things}")))
    }

    /// Every column with its name as written, from left to right.
    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        let all = self.names.iter().enumerate().map(|(at, name)| (Column(at), name.as_str()));
        all.filter(|(_, name)| !name.is_empty())
    }

    fn find(&self, name: &str) -> Option<Column> {
        self.by_name.get(&name.to_lowercase()).copied()
    }

    /// Whether the header has all of these names, in any letter case.
    pub fn has(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.find(name).is_some())
    }

    /// The column of this name in any letter case, unless there is none or all of its cells are empty.
    pub fn optional(&self, name: &str) -> Option<Column> {
        self.find(name).filter(|&column| !self.all_cells(column, str::is_empty))
    }

    /// The column of this name in any letter case.
    pub fn column(&self, name: &str) -> Result<Column, Problem> {
        self.find(name).ok_or_else(|| {
            let found: Vec<&str> = self.columns().map(|(_, name)| name).take(20).collect();
            let message = format!("there is no column `{name}`: the header has `{}`", found.join("`, `"));
            self.problem(self.header, message).help("add the column, or rename the one that holds it")
        })
    }

    /// Whether there are rows, and none has a value in this column of numbers. Ask before the rows are read.
    pub fn has_no_values(&self, column: Column) -> bool {
        self.all_cells(column, row::is_missing)
    }

    fn all_cells(&self, column: Column, holds: fn(&str) -> bool) -> bool {
        let in_row = |record: &StringRecord| holds(record.get(column.0).unwrap_or_default().trim());
        !self.record.is_empty() && in_row(&self.record) && self.rows_below().all(|record| in_row(&record))
    }

    /// The rows after the one that was read last, unchecked.
    fn rows_below(&self) -> impl Iterator<Item = StringRecord> {
        let records = reader(&self.text[self.offset()..], self.separator).into_records();
        records.map_while(Result::ok).filter(|record| !is_blank(record))
    }

    /// How far the text has been read.
    fn offset(&self) -> usize {
        self.start + self.reader.position().byte() as usize
    }

    /// Refuses any column but these, so that a mistyped optional one is not passed over.
    pub fn allow_only(&self, known: &[&str]) -> Result<(), Problem> {
        let allowed: Vec<Column> = known.iter().filter_map(|name| self.find(name)).collect();
        let is_unknown =
            |column: Column| !allowed.contains(&column) && !self.all_cells(column, str::is_empty);
        let Some((column, name)) = self.columns().find(|&(column, _)| is_unknown(column)) else {
            return Ok(());
        };
        let problem = self.cell_problem(self.header, column, format!("`{name}` is not a known column"));
        Err(Problem { help: suggest(name, known.iter().copied()), ..problem })
    }

    /// The next row that is not blank. It has a cell for every column.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Problem> {
        if self.rows > 0 {
            self.advance()?;
            self.check_width()?;
        }
        self.rows += 1;
        Ok((!self.record.is_empty()).then_some(Row(self)))
    }

    /// Where the header is.
    pub fn header(&self) -> Place {
        self.header
    }

    /// A problem with the row at `place`.
    pub fn problem(&self, place: Place, message: impl Into<String>) -> Problem {
        self.cell_problem(place, Column(0), message)
    }

    fn cell_problem(&self, place: Place, column: Column, message: impl Into<String>) -> Problem {
        let row = self.text[place.0..].trim_start_matches(['\r', '\n']);
        let cell = match column.0.checked_sub(1) {
            None => 0,
            Some(before) => {
                let mut separators = unquoted(row).filter(|&(_, byte)| byte == self.separator);
                separators.nth(before).map_or(0, |(at, _)| at + 1)
            }
        };
        let offset = self.text.len() - row[cell..].trim_start_matches(' ').len();
        Problem::in_file(self.path, Some(Position::of_offset(self.text, offset)), message)
    }

    /// Reads the next row that is not blank, or leaves the record empty at the end of the file.
    fn advance(&mut self) -> Result<(), Problem> {
        loop {
            self.place = Place(self.offset());
            let read = self.reader.read_record(&mut self.record);
            if !read.map_err(|error| self.problem(self.place, error.to_string()))? {
                self.record.clear();
                return Ok(());
            }
            self.check_cells()?;
            if !is_blank(&self.record) {
                return Ok(());
            }
        }
    }
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

fn is_blank(record: &StringRecord) -> bool {
    record.as_slice().trim_start().is_empty()
}

/// The bytes of `text` that stand outside quotes, with their offsets.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut quoted = false;
    text.bytes().enumerate().filter(move |&(_, byte)| {
        quoted ^= byte == b'"';
        !quoted
    })
}
