//! The tables that Nextflow, Snakemake and Slurm write: a header, then a row a line.
//!
//! These tools quote nothing and write quotes into cells, so the CSV reader would join their rows.

use cumulo_model::Problem;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::Format;
use super::source::{MAX_ROWS, Parsed, WorkflowText};
use crate::text::lines;

const SEPARATORS: [char; 4] = ['\t', '|', ';', ','];

/// The first line that is not blank.
pub(super) fn first_line(text: &str) -> &str {
    lines(text.trim_start_matches(['\r', '\n'])).find(|line| !line.trim().is_empty()).unwrap_or_default()
}

/// The lines above a table's header that are not blank.
pub(super) fn lines_above(source: WorkflowText<'_>) -> impl Iterator<Item = &str> {
    let header = Header::of(source.text);
    let above = if header.format().is_some() { &source.text[..source.offset_of(header.line)] } else { "" };
    lines(above).filter(|line| !line.trim().is_empty())
}

/// The names of a table's columns.
pub(super) struct Header<'a> {
    line: &'a str,
    separator: char,
    names: Vec<&'a str>,
    /// Whether a spreadsheet or R has put quotes round the cells.
    is_quoted: bool,
}

impl<'a> Header<'a> {
    /// The first line that is one of these tools' headers, or else the first line. A prompt or a title may come before.
    pub fn of(text: &'a str) -> Header<'a> {
        // Slurm's widest header has under 2,000 bytes, while a first line may be a whole file.
        let head = &text[..text.floor_char_boundary(1 << 14)];
        let mut headers = lines(head).take_while(|line| !line.contains('{')).take(20).map(Header::at);
        headers.find(|header| header.format().is_some()).unwrap_or_else(|| Header::at(first_line(head)))
    }

    fn at(line: &'a str) -> Header<'a> {
        let separator = SEPARATORS.into_iter().find(|&mark| line.contains(mark)).unwrap_or('\t');
        let names = line.split(separator).map(|name| name.trim().trim_matches('"')).collect();
        Header { line, separator, names, is_quoted: line.contains('"') }
    }

    /// The tool that writes such columns.
    pub fn format(&self) -> Option<Format> {
        let count = |names: &[&str]| names.iter().filter(|name| self.position(name).is_some()).count();
        // With `--delimiter`, only its other columns show that a table of jobs is Slurm's.
        let is_account = self.separator == '|' || count(&["Elapsed", "ElapsedRaw"]) > 0;
        if count(&["task_id", "status", "realtime"]) > 1 {
            Some(Format::Nextflow)
        } else if count(&["h:m:s"]) > 0 {
            Some(Format::Snakemake)
        } else if count(&["JobID", "JobIDRaw"]) > 0 && is_account {
            Some(Format::Slurm)
        } else {
            None
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own.eq_ignore_ascii_case(name))
    }
}

/// A column, which the table may lack.
#[derive(Clone, Copy)]
pub(super) struct Column(Option<usize>);

impl Column {
    pub fn is_there(self) -> bool {
        self.0.is_some()
    }
}

pub(super) struct Rows<'a> {
    source: WorkflowText<'a>,
    header: Header<'a>,
    /// The first and the last column in which a user's text may hold the separator.
    free: Option<(usize, usize)>,
}

/// One line of a table.
pub(super) struct Row<'r, 'a> {
    rows: &'r Rows<'a>,
    line: &'a str,
    cells: &'r [&'a str],
}

impl<'a> Rows<'a> {
    /// The separator may also stand within the columns that are named `free`.
    pub fn open(source: WorkflowText<'a>, free: &[&str]) -> Parsed<Rows<'a>> {
        let header = Header::of(source.text);
        if let Some(line) = lines(source.text).filter(|line| !line.is_empty()).nth(MAX_ROWS + 1) {
            source.limit(source.offset_of(line), MAX_ROWS + 1, MAX_ROWS, "rows")?;
        }
        let free = free.iter().filter_map(|name| header.position(name)).filter(|_| header.separator != '\t');
        let free = free.clone().min().zip(free.max());
        Ok(Rows { source, header, free })
    }

    pub fn column(&self, name: &str) -> Column {
        Column(self.header.position(name))
    }

    /// The first of these columns that the table has. `help` says how to get one.
    pub fn required(&self, names: &[&str], help: &str) -> Parsed<Column> {
        let found = names.iter().map(|name| self.column(name)).find(|column| column.is_there());
        found.ok_or_else(|| {
            let message = format!("the header has no column `{}`", names.join("` or `"));
            self.source.problem(self.source.offset_of(self.header.line), message, help)
        })
    }

    /// Calls `each` with every row. Blank lines and repeats of the header, as joined files have, are no rows.
    pub fn read(&self, mut each: impl FnMut(&Row<'_, 'a>) -> Parsed<()>) -> Parsed<()> {
        let Header { separator, names, .. } = &self.header;
        let mut cells = Vec::new();
        for line in lines(&self.source.text[self.source.offset_of(self.header.line)..]) {
            if line == self.header.line || line.trim_matches([' ', *separator]).is_empty() {
                continue;
            }
            cells.clear();
            cells.extend(line.split(*separator));
            while cells.len() > names.len() && self.free.is_none() && cells.last() == Some(&"") {
                cells.pop();
            }
            let row = Row { rows: self, line, cells: &cells };
            if cells.len() < names.len() || (cells.len() > names.len() && self.free.is_none()) {
                return Err(row.wrong_width());
            }
            each(&row)?;
        }
        Ok(())
    }
}

impl<'a> Row<'_, 'a> {
    pub fn offset(&self) -> usize {
        self.rows.source.offset_of(self.line)
    }

    /// Whether one of its cells was taken to hold the separator.
    pub fn is_overfull(&self) -> bool {
        self.cells.len() > self.rows.header.names.len()
    }

    fn wrong_width(&self) -> Box<Problem> {
        let columns = self.rows.header.names.len();
        let message = format!("this row has {} cells, and the header has {columns}", self.cells.len());
        let help = if self.is_overfull() {
            "a cell may hold the separator: mend the row, or record without the columns of free text"
        } else {
            "it may have been cut short, or a cell may span lines: mend the row, or remove it"
        };
        self.rows.source.problem(self.offset(), message, help)
    }

    fn written(&self, at: usize) -> Parsed<&'a str> {
        let surplus = self.cells.len() - self.rows.header.names.len();
        match self.rows.free.filter(|_| surplus > 0) {
            Some((_, last)) if at > last => Ok(self.cells[at + surplus]),
            Some((first, last)) if first == last && at == first => {
                let source = self.rows.source;
                let end = self.cells[at + surplus];
                Ok(&source.text[source.offset_of(self.cells[at])..source.offset_of(end) + end.len()])
            }
            Some((first, _)) if at >= first => Err(self.wrong_width()),
            _ => Ok(self.cells[at]),
        }
    }

    /// The cell's text, unless it is empty or says that it has no value.
    pub fn text(&self, column: Column) -> Parsed<Option<&'a str>> {
        let Some(at) = column.0 else { return Ok(None) };
        let mut text = self.written(at)?.trim();
        if self.rows.header.is_quoted {
            text = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
        }
        Ok(Some(text).filter(|text| !matches!(*text, "" | "-" | "NA")))
    }

    /// What `parse` makes of the cell, if it has a value. `kind` says what it should be: "a time, such as `3s`".
    pub fn value<T>(
        &self,
        column: Column,
        kind: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Parsed<Option<T>> {
        let Some(text) = self.text(column)? else { return Ok(None) };
        let shown = &text[..text.floor_char_boundary(60)];
        parse(text).map(Some).ok_or_else(|| self.problem(column, &format!("`{shown}` is not {kind}")))
    }

    /// As [`Row::value`], for a cell that must have one.
    pub fn required<T>(
        &self,
        column: Column,
        kind: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Parsed<T> {
        self.value(column, kind, parse)?.ok_or_else(|| self.problem(column, "there is no value"))
    }

    pub fn problem(&self, column: Column, cause: &str) -> Box<Problem> {
        let at = column.0.unwrap_or_default();
        let source = self.rows.source;
        let message = format!("in the column `{}`, {cause}", self.rows.header.names[at]);
        let cell = self.written(at).unwrap_or(self.line);
        if self.is_overfull() {
            return self.wrong_width();
        }
        source.problem(source.offset_of(cell), message, "mend the row, or remove it")
    }
}

/// A finite number from 0 up.
pub(super) fn amount(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| (0.0..1e19).contains(number))
}

/// A whole number. pandas adds `.0` to a column that has gaps.
pub(super) fn whole(text: &str) -> Option<u64> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

/// A date and time, or a count of `unit` ms, as ms from the start of 1970. One without an offset counts as UTC.
pub(super) fn instant(text: &str, unit: u64) -> Option<i64> {
    const YEAR_2200: u64 = 7_258_118_400_000;
    let ms = match whole(text) {
        Some(count) => count.checked_mul(unit)?,
        // A spreadsheet that drops the seconds would shift every time.
        None if text.matches(':').count() < 2 => return None,
        None => {
            let pieces = Pieces::parse(text).ok()?;
            let civil = pieces.date().to_datetime(pieces.time()?);
            let date = pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(civil).ok()?;
            u64::try_from(date.as_millisecond()).ok()?
        }
    };
    (ms < YEAR_2200).then_some(ms as i64)
}
