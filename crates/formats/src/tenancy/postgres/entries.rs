//! The entries of a PostgreSQL server's log, from `csvlog` or from `jsonlog`.

use std::borrow::Cow;
use std::path::Path;

use csv::{Reader, ReaderBuilder, StringRecord};
use cumulo_model::{Position, Problem};
use serde::Deserialize;

use crate::text::lines;

/// The cells of a `csvlog` row up to PostgreSQL 12, in 13, and since 14.
const WIDTHS: [usize; 3] = [23, 24, 26];
/// The format is told from this many bytes, which hold the first row's session.
const HEAD: usize = 4096;
/// The first column of the table that PostgreSQL's manual loads a log into, and so of its export.
const HEADER: &str = "log_time";
const SEPARATORS: [u8; 3] = *b",;\t";
const CUT_OFF: &str = "remove it if the log was cut off here, or copied while it was being written";

/// A value of `log_destination`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Csv,
    Json,
    /// Its lines start as `log_line_prefix` says, so it is known and not read.
    Stderr,
}

/// What a replay needs of an entry. `jsonlog` leaves out a key that has no value.
#[derive(Debug, Deserialize)]
pub(super) struct Entry<'a> {
    #[serde(borrow)]
    pub timestamp: Cow<'a, str>,
    #[serde(borrow, default)]
    pub user: Cow<'a, str>,
    #[serde(borrow, default, rename = "dbname")]
    pub database: Cow<'a, str>,
    #[serde(borrow, rename = "session_id")]
    pub session: Cow<'a, str>,
    #[serde(borrow, default, rename = "ps")]
    pub command: Cow<'a, str>,
    #[serde(borrow, default, rename = "error_severity")]
    pub severity: Cow<'a, str>,
    #[serde(borrow, default)]
    pub message: Cow<'a, str>,
}

/// The first cell holds no separator, so the first that comes is the file's. A spreadsheet may have changed it.
fn reader(text: &str) -> Reader<&[u8]> {
    let separator = text.bytes().find(|byte| SEPARATORS.contains(byte)).unwrap_or(b',');
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// A session is its start and its process, both in hexadecimal.
fn is_session(cell: &str) -> bool {
    let is_hex = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    cell.trim()
        .split_once('.')
        .is_some_and(|(start, process)| start.len() == 8 && is_hex(start) && is_hex(process))
}

fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| SEPARATORS.contains(&byte) || byte.is_ascii_whitespace())
}

impl Format {
    /// The format of a log, by its first line.
    pub fn of(text: &str) -> Option<Format> {
        let head = &text[..text.floor_char_boundary(HEAD)];
        let line = lines(head).find(|line| !is_blank(line))?.trim_start();
        if line.starts_with('{') {
            return (line.contains("\"timestamp\"") && line.contains("\"session_id\""))
                .then_some(Format::Json);
        }
        let row = reader(line).into_records().next()?.ok()?;
        let session = row.get(5).unwrap_or_default();
        if is_session(session) || (&row[0] == HEADER && session == "session_id") {
            return Some(Format::Csv);
        }
        ["LOG:  ", "ERROR:  ", "FATAL:  "].iter().any(|mark| line.contains(mark)).then_some(Format::Stderr)
    }

    /// Shows `take` each entry of the file at `path`. Its problem is placed at that entry.
    pub(super) fn read(
        self,
        path: &Path,
        text: &str,
        take: impl FnMut(Entry) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let place = |offset: usize, problem: Problem| {
            let start = text.len() - text[text.floor_char_boundary(offset)..].trim_start().len();
            let position = Some(Position::of_offset(text, start));
            Problem { help: problem.help, ..Problem::in_file(path, position, problem.message) }
        };
        match self {
            Format::Csv => read_csv(text, take, place),
            Format::Json => read_json(text, take, place),
            Format::Stderr => {
                let message = "this is PostgreSQL's plain `stderr` log, whose lines have no fixed form";
                Err(Problem::in_file(path, None, message).help(
                    "set `logging_collector = on` and `log_destination = 'csvlog'`, and record it again",
                ))
            }
        }
    }
}

fn read_csv(
    text: &str,
    mut take: impl FnMut(Entry) -> Result<(), Problem>,
    place: impl Fn(usize, Problem) -> Problem,
) -> Result<(), Problem> {
    let mut reader = reader(text);
    let mut row = StringRecord::new();
    loop {
        let offset = reader.position().byte() as usize;
        if !reader.read_record(&mut row).map_err(|error| place(offset, Problem::new(error.to_string())))? {
            return Ok(());
        }
        if is_blank(row.as_slice()) || &row[0] == HEADER {
            continue;
        }
        let has_spare_cell = row[row.len() - 1].is_empty() && WIDTHS.contains(&(row.len() - 1));
        if !WIDTHS.contains(&row.len()) && !has_spare_cell {
            let message =
                format!("a row of a PostgreSQL csvlog has 23, 24 or 26 cells, but this has {}", row.len());
            return Err(place(offset, Problem::new(message).help(CUT_OFF)));
        }
        if !is_session(&row[5]) {
            let problem =
                Problem::new("the sixth cell of this row is not a session, so its cells have moved");
            return Err(place(offset, problem.help("use the log as the server wrote it")));
        }
        let cell = |column: usize| Cow::Borrowed(row[column].trim());
        let entry = Entry {
            timestamp: cell(0),
            user: cell(1),
            database: cell(2),
            session: cell(5),
            command: cell(7),
            severity: cell(11),
            message: cell(13),
        };
        take(entry).map_err(|problem| place(offset, problem))?;
    }
}

fn read_json(
    text: &str,
    mut take: impl FnMut(Entry) -> Result<(), Problem>,
    place: impl Fn(usize, Problem) -> Problem,
) -> Result<(), Problem> {
    for line in lines(text).filter(|line| !line.trim().is_empty()) {
        let offset = line.as_ptr().addr() - text.as_ptr().addr();
        let entry = serde_json::from_str(line).map_err(|error| {
            let cause = error.to_string().replace(" at line 1 ", " at ");
            Problem::new(format!("this is not an entry of a PostgreSQL jsonlog: {cause}")).help(CUT_OFF)
        });
        entry.and_then(&mut take).map_err(|problem| place(offset, problem))?;
    }
    Ok(())
}
