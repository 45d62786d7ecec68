//! Refuses a row whose cells have moved, or have run into the rows below.

use cumulo_model::Problem;

use super::{Column, Table};
use crate::text::{lines, may_be_one_number};

const POINT: &str = "write decimals with a point";
const TITLE: &str = "if the row that was taken for the header is a title, start it with `#`";
/// A byte-order mark, which joined files have in the middle, and the zero-width space of web pages.
const INVISIBLE: [char; 2] = ['\u{feff}', '\u{200b}'];

impl Table<'_> {
    /// Refuses a cell that holds more than it seems to, and so would match no name.
    pub(super) fn check_cells(&self) -> Result<(), Problem> {
        self.check_quotes()?;
        if self.record.as_slice().bytes().all(|byte| byte.is_ascii() && byte != b'"') {
            return Ok(());
        }
        for (at, cell) in self.record.iter().enumerate() {
            let trimmed = cell.trim();
            let (message, help) = if trimmed.trim_matches(INVISIBLE) != trimmed {
                (
                    "this cell has an invisible character: a byte-order mark or a zero-width space",
                    "type the cell again",
                )
            } else if trimmed.starts_with('"') && !cell.starts_with('"') {
                ("a space before this quote makes the quote part of the cell", "remove the space")
            } else {
                continue;
            };
            return Err(self.cell_problem(self.place, Column(at), message).help(help));
        }
        Ok(())
    }

    /// Refuses a stray quote, which the `csv` crate lets swallow every line up to the next one.
    fn check_quotes(&self) -> Result<(), Problem> {
        let has_break = |text: &&str| text.bytes().any(|byte| matches!(byte, b'\r' | b'\n'));
        if !has_break(&self.record.as_slice()) {
            return Ok(());
        }
        let written = self.text[self.place.0..self.offset()].trim_matches(['\r', '\n']);
        let is_closed = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        let is_row = |line: &str| line.split(char::from(self.separator)).count() == self.names.len();
        let message = if !self.record.iter().filter(has_break).all(is_closed) {
            "a quote in this row is never closed"
        } else if self.names.len() > 1 && lines(written).filter(|line| !line.is_empty()).all(is_row) {
            "a quote in this row is closed only in a later row, which would make one cell of all between"
        } else {
            return Ok(());
        };
        Err(self.problem(self.place, message).help("close it on its own line, or remove it"))
    }

    /// Refuses a row that lacks a named column, or has a value under no name.
    pub(super) fn check_width(&self) -> Result<(), Problem> {
        let cells = self.record.len();
        let columns = self.by_name.len();
        if cells == 0 || (cells == columns && cells == self.names.len()) {
            return Ok(());
        }
        if let Some((_, name)) = self.columns().find(|(column, _)| column.0 >= cells) {
            let message = format!("this row ends before the column `{name}`");
            let help = if self.rows == 0 { TITLE } else { "remove any note below the table" };
            return Err(self.problem(self.place, message).help(format!("give each row every cell; {help}")));
        }
        // pandas and R number the rows in a first column without a name.
        let is_stray = |&(at, cell): &(usize, &str)| {
            let is_row_number = at == 0 && cell.parse::<u64>().is_ok();
            self.names.get(at).is_none_or(String::is_empty) && !cell.is_empty() && !is_row_number
        };
        let Some((at, cell)) = self.record.iter().map(str::trim).enumerate().find(is_stray) else {
            return self.check_surplus();
        };
        let message = format!("`{cell}` is in column {}, which the header does not name", at + 1);
        let mut help = format!("{POINT}, and quote a cell that holds a comma");
        if self.rows == 0 {
            help = format!("{help}; {TITLE}");
        }
        Err(self.cell_problem(self.place, Column(at), message).help(help))
    }

    /// Empty cells past the header's last are harmless, unless a comma in a number may have pushed them there.
    fn check_surplus(&self) -> Result<(), Problem> {
        const SHOWN: usize = 6;
        if self.separator != b',' || self.record.len() <= self.names.len() {
            return Ok(());
        }
        let pairs = self.record.iter().zip(self.record.iter().skip(1));
        let doubtful = pairs.filter(|(before, after)| may_be_one_number(before, after)).take(SHOWN);
        let numbers: Vec<String> =
            doubtful.map(|(before, after)| format!("{},{after}", before.trim())).collect();
        if numbers.is_empty() {
            return Ok(());
        }
        let message = format!(
            "this row has more cells than the header, so `{}` may be one number",
            numbers.join("` or `")
        );
        let help = format!("{POINT}, or remove the comma that ends the row");
        Err(self.problem(self.place, message).help(help))
    }
}
