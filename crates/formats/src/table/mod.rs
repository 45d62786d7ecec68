//! The one reader of CSV files: a header, then rows that are read one at a time.
//!
//! Cells are separated by commas, semicolons or tabs, whichever the header uses. Blank rows, spaces round
//! cells and the header's letter case make no difference.
//!
//! ```
//! use cumulo_formats::table::Table;
//!
//! let mut table = Table::open("vms.csv".as_ref(), "Name, Cores\nsmall, 2\n\nlarge, 16\n")?;
//! let cores = table.column("cores")?;
//! let mut total = 0;
//! while let Some(row) = table.next_row()? {
//!     total += row.whole(cores)?;
//! }
//! assert_eq!(total, 18);
//! # Ok::<(), cumulo_model::Problem>(())
//! ```

mod row;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use csv::{Reader, ReaderBuilder, StringRecord};
use cumulo_model::{Position, Problem, suggest};

pub use row::Row;

const HEADER_FIRST: &str = "the first row must name the columns, with no title above it";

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
    /// A name for each cell of the header, which is empty where a spreadsheet left a spare column.
    names: Vec<String>,
    by_name: BTreeMap<String, Column>,
    header: Place,
    record: StringRecord,
    place: Place,
    /// The rows handed out so far. The first is read ahead, because it shows up a title above the header.
    rows: usize,
}

impl<'a> Table<'a> {
    /// Reads the header of `text`, which came from `path`.
    pub fn open(path: &'a Path, text: &'a str) -> Result<Table<'a>, Problem> {
        let separator = separator_of(text);
        let mut builder = ReaderBuilder::new();
        let mut table = Table {
            path,
            text,
            separator,
            reader: builder
                .has_headers(false)
                .flexible(true)
                .delimiter(separator)
                .from_reader(text.as_bytes()),
            names: Vec::new(),
            by_name: BTreeMap::new(),
            header: Place::default(),
            record: StringRecord::new(),
            place: Place::default(),
            rows: 0,
        };
        table.advance()?;
        table.read_header()?;
        table.advance()?;
        table.check_width()?;
        Ok(table)
    }

    /// Every column with its name as written, from left to right.
    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        let all = self.names.iter().enumerate().map(|(at, name)| (Column(at), name.as_str()));
        all.filter(|(_, name)| !name.is_empty())
    }

    /// The column of this name in any letter case, if there is one.
    pub fn optional(&self, name: &str) -> Option<Column> {
        self.by_name.get(&name.to_lowercase()).copied()
    }

    /// The column of this name in any letter case.
    pub fn column(&self, name: &str) -> Result<Column, Problem> {
        self.optional(name).ok_or_else(|| {
            let found: Vec<&str> = self.columns().map(|(_, name)| name).take(20).collect();
            let message = format!("there is no column `{name}`: the header has `{}`", found.join("`, `"));
            self.problem(self.header, message).help(HEADER_FIRST)
        })
    }

    /// Refuses any column but these, so that a mistyped optional one is not passed over.
    pub fn allow_only(&self, known: &[&str]) -> Result<(), Problem> {
        let allowed: Vec<Column> = known.iter().filter_map(|name| self.optional(name)).collect();
        let Some((column, name)) = self.columns().find(|(column, _)| !allowed.contains(column)) else {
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
            self.place = Place(self.reader.position().byte() as usize);
            let read = self.reader.read_record(&mut self.record);
            if !read.map_err(|error| self.problem(self.place, error.to_string()))? {
                self.record.clear();
                return Ok(());
            }
            // The `csv` crate lets an open quote swallow the rest of the file.
            if self.reader.position().byte() as usize == self.text.len()
                && self.record.as_slice().contains(['\r', '\n'])
                && self.text[self.place.0..].matches('"').count() % 2 == 1
            {
                let problem = self.problem(self.place, "a quote in this row is never closed");
                return Err(problem.help("close it, or remove it"));
            }
            if !self.record.as_slice().trim_start().is_empty() {
                return Ok(());
            }
        }
    }

    fn read_header(&mut self) -> Result<(), Problem> {
        self.header = self.place;
        self.names = self.record.iter().map(|cell| tidy(cell).to_owned()).collect();
        if self.names.is_empty() {
            return Err(Problem::in_file(self.path, None, "the file is empty").help(HEADER_FIRST));
        }
        if self.columns().all(|(_, name)| name.parse::<f64>().is_ok()) {
            let problem = self.problem(self.header, "there is no header: the first row holds numbers");
            return Err(problem.help("add a row that names the columns"));
        }
        for (at, name) in self.names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if self.by_name.insert(name.to_lowercase(), Column(at)).is_some() {
                let message = format!("the header has the column `{name}` twice");
                return Err(self.cell_problem(self.header, Column(at), message).help("rename or remove one"));
            }
        }
        Ok(())
    }

    /// Refuses a row that lacks a named column, or has a value under no name.
    fn check_width(&self) -> Result<(), Problem> {
        let (cells, columns) = (self.record.len(), self.by_name.len());
        if cells == 0 || (cells == columns && cells == self.names.len()) {
            return Ok(());
        }
        if let Some((_, name)) = self.columns().find(|(column, _)| column.0 >= cells) {
            let message = format!("this row ends before the column `{name}`");
            let help = if self.rows == 0 { HEADER_FIRST } else { "remove any note below the table" };
            return Err(self.problem(self.place, message).help(format!("give each row every cell; {help}")));
        }
        let unnamed = |at: usize| self.names.get(at).is_none_or(String::is_empty);
        let mut cells = self.record.iter().map(tidy).enumerate();
        let Some((at, cell)) = cells.find(|&(at, cell)| unnamed(at) && !cell.is_empty()) else {
            return Ok(());
        };
        let message = format!("`{cell}` is in column {}, which the header does not name", at + 1);
        let mut help = "write decimals with a point, and quote a cell that holds a comma".to_owned();
        if self.rows == 0 {
            help = format!("{HEADER_FIRST}; {help}");
        }
        Err(self.cell_problem(self.place, Column(at), message).help(help))
    }
}

/// The bytes of `text` that stand outside quotes, with their offsets.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut quoted = false;
    text.bytes().enumerate().filter(move |&(_, byte)| {
        quoted ^= byte == b'"';
        !quoted
    })
}

fn separator_of(text: &str) -> u8 {
    let header = text.trim_start().lines().next().unwrap_or_default().trim_end();
    let used = |separator: &u8| unquoted(header).any(|(_, byte)| byte == *separator);
    b",;\t".iter().copied().find(used).unwrap_or(b',')
}

/// A cell without the spaces round it. After a space the `csv` crate leaves quotes on, so they go too.
fn tidy(cell: &str) -> &str {
    let trimmed = cell.trim();
    let inside = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|_| !cell.starts_with('"')).unwrap_or(trimmed)
}
