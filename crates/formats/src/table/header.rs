//! Finds a table's header: the first row that has the required columns.

use std::path::Path;

use cumulo_model::Problem;
use cumulo_model::units::{Bandwidth, Bytes, DataPrice, Duration, TimePrice};

use super::amounts::Unit;
use super::{Column, Place, Table};
use crate::decimal::split_number;
use crate::text::lines;

/// The header is sought in this many lines that are not blank, and in this many bytes.
const MAX_LINES: usize = 200;
const MAX_BYTES: usize = 1 << 20;

const SEPARATORS: [u8; 3] = *b",;\t";

/// Where a header starts, and what separates its cells.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub offset: usize,
    pub separator: u8,
}

fn is_comment(line: &str) -> bool {
    line.trim_start_matches([' ', '"']).starts_with('#')
}

fn is_number(cell: &str) -> bool {
    split_number(cell.trim()).is_some()
}

/// The separator that a spreadsheet's `sep=;` line states.
fn stated_separator(line: &str) -> Option<u8> {
    match line.trim_start_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator @ (b',' | b';' | b'\t' | b'|'), ..] => {
            Some(*separator)
        }
        _ => None,
    }
}

/// Each way to read one of the first lines as a header. Comments come last, though numpy writes a header as one.
fn candidates(text: &str) -> Vec<Start> {
    let mut plain = Vec::new();
    let mut commented = Vec::new();
    let mut stated = None;
    for line in lines(text).filter(|line| !line.trim().is_empty()).take(MAX_LINES) {
        if plain.is_empty() && stated_separator(line).is_some() {
            stated = stated_separator(line);
            continue;
        }
        let mut separators: Vec<u8> = match stated {
            Some(separator) => vec![separator],
            None => SEPARATORS
                .into_iter()
                .filter(|separator| line.trim_end().as_bytes().contains(separator))
                .collect(),
        };
        if line.matches('"').count() % 2 == 1 && stated.is_none() {
            // The separator may come only after a cell that spans lines.
            separators = SEPARATORS.to_vec();
        } else if separators.is_empty() {
            separators.push(b',');
        }
        let offset = line.as_ptr().addr() - text.as_ptr().addr();
        let starts = separators.into_iter().map(|separator| Start { offset, separator });
        if is_comment(line) {
            commented.extend(starts);
        } else {
            plain.extend(starts);
        }
    }
    // Of several comments, the one next to the rows is their header.
    commented.sort_by_key(|start| std::cmp::Reverse(start.offset));
    plain.extend(commented);
    plain
}

impl<'a> Table<'a> {
    /// The table from its header on. If no row will do, the likeliest is taken, to be told what it lacks.
    pub(super) fn find_header(
        path: &'a Path,
        text: &'a str,
        is_header: impl Fn(&Table) -> bool,
    ) -> Result<Table<'a>, Problem> {
        let head = &text[..text.floor_char_boundary(MAX_BYTES)];
        let starts = candidates(head);
        let passes = |start: Start, test: &dyn Fn(&Table) -> bool| {
            let table = Table::at(path, head, start);
            !table.by_name.is_empty() && test(&table)
        };
        let find = |test: &dyn Fn(&Table) -> bool| starts.iter().copied().find(|&start| passes(start, test));
        let start = find(&is_header)
            .or_else(|| find(&|table| table.by_name.len() > 1 && !table.record.iter().any(is_number)))
            .or_else(|| find(&|_| true))
            .ok_or_else(|| {
                Problem::in_file(path, None, "the file is empty")
                    .help("start it with a row that names the columns")
            })?;
        let table = Table::at(path, text, start);
        table.check_cells()?;
        table.check_names()?;
        table.check_lines_above()?;
        Ok(table)
    }

    /// Takes the row that has just been read for the header.
    pub(super) fn read_names(&mut self) {
        self.header = self.place;
        self.names = self.record.iter().map(|cell| cell.trim().to_owned()).collect();
        if let Some(first) = self.names.first_mut().filter(|first| *first != "#") {
            *first = first.strip_prefix('#').map_or(first.as_str(), str::trim_start).to_owned();
        }
        for (at, name) in self.names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            self.by_name.entry(name.to_lowercase()).or_insert(Column(at));
        }
    }

    /// Whether this row of names is as wide as the first row of numbers below it. That tells a header from
    /// a title where no name is required.
    pub fn spans_numbers(&self) -> bool {
        if self.columns().any(|(_, name)| name.parse::<f64>().is_ok()) {
            return false;
        }
        let row_numbers = usize::from(self.names.first().is_some_and(String::is_empty));
        for record in self.rows_below().take(MAX_LINES) {
            let filled = record.iter().filter(|cell| !cell.trim().is_empty());
            if filled.clone().all(is_number) {
                return filled.count() <= self.by_name.len() + row_numbers;
            }
        }
        false
    }

    fn check_names(&self) -> Result<(), Problem> {
        if self.columns().all(|(_, name)| name.parse::<f64>().is_ok()) {
            let problem = self.problem(self.header, "there is no header: the first row holds numbers");
            return Err(problem.help("add a row that names the columns"));
        }
        for (column, name) in self.columns() {
            if self.find(name) != Some(column) {
                let message = format!("the header has the column `{name}` twice");
                return Err(self.cell_problem(self.header, column, message).help("rename or remove one"));
            }
        }
        Ok(())
    }

    /// Lines above the header are passed over, so none of them may look like one of the table's rows.
    fn check_lines_above(&self) -> Result<(), Problem> {
        for line in lines(&self.text[..self.header.0]).filter(|line| !is_comment(line)) {
            let cells: Vec<&str> =
                line.split(char::from(self.separator)).map(|cell| cell.trim().trim_matches('"')).collect();
            let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
            let has_figures = cells.iter().any(|cell| is_number(cell))
                || line.starts_with(|first: char| first.is_ascii_digit());
            if cells.len() == self.names.len() && filled >= cells.len().min(2) && has_figures {
                let place = Place(line.as_ptr().addr() - self.text.as_ptr().addr());
                let problem =
                    self.problem(place, "this looks like a row of the table, but it is above the header");
                return Err(problem.help("move it below the header, or start it with `#` if it is a note"));
            }
        }
        Ok(())
    }

    /// Takes the first row for the columns' units, if it has no number, and has a unit above one.
    pub(super) fn read_units(&mut self) -> Result<(), Problem> {
        let has_digit =
            |cell: &str| is_number(cell) || cell.trim().starts_with(|first: char| first.is_ascii_digit());
        if self.record.iter().any(has_digit) {
            return Ok(());
        }
        let below = self.rows_below().next().unwrap_or_default();
        if !self.record.iter().zip(&below).any(|(cell, below)| is_unit(cell.trim()) && is_number(below)) {
            return Ok(());
        }
        let bare = |cell: &str| cell.trim_matches([' ', '(', ')', '[', ']', '-']).to_owned();
        self.units = self.record.iter().map(bare).collect();
        self.advance()
    }
}

/// Whether `cell` is in brackets, is a dash for no unit, or is the unit of a quantity that a table may hold.
fn is_unit(cell: &str) -> bool {
    let readers = [
        Unit::of_header::<Duration>,
        Unit::of_header::<Bytes>,
        Unit::of_header::<Bandwidth>,
        Unit::of_header::<DataPrice>,
        Unit::of_header::<TimePrice>,
    ];
    cell == "-"
        || (cell.starts_with(['(', '[']) && cell.ends_with([')', ']']))
        || readers.iter().any(|read| read(cell).is_some())
}
