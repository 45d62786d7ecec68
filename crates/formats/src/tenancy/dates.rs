//! The column of a log's times: amounts of time, or ISO 8601 dates.

use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::table::{Amounts, Row};

/// How a time is written. Times of two kinds have no common origin.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Amount,
    Local,
    Zoned,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Amount => "a number",
            Kind::Local => "a date without an offset from UTC",
            Kind::Zoned => "a date with an offset from UTC",
        }
    }
}

pub(crate) struct Times {
    pub amounts: Amounts<Duration>,
    first: Option<Kind>,
}

impl Times {
    pub fn new(amounts: Amounts<Duration>) -> Times {
        Times { amounts, first: None }
    }

    pub fn are_dates(&self) -> bool {
        self.first.is_some_and(|kind| kind != Kind::Amount)
    }

    /// A date counts from the start of 1970.
    pub fn read(&mut self, row: Row) -> Result<Time, Problem> {
        let column = self.amounts.column;
        let text = row.text(self.amounts.column);
        let (time, kind) = if looks_like_date(text) {
            date(text).map_err(|cause| {
                let problem = row.problem(column, format!("`{text}` {cause}"));
                problem.help("write the year first, as in `2024-05-01 13:00:00.5`")
            })?
        } else {
            (Time::ZERO + self.amounts.read(row)?, Kind::Amount)
        };
        match *self.first.get_or_insert(kind) {
            first if first == kind => Ok(time),
            first => {
                let message = format!("`{text}` is {}, but the first row has {}", kind.name(), first.name());
                Err(row.problem(column, message).help("write every time in the same way"))
            }
        }
    }
}

/// A date by itself, counted as [`Times::read`] counts it. The error goes on from the text: "is not ...".
pub(crate) fn parse_date(text: &str) -> Result<Time, &'static str> {
    date(text).map(|(time, _)| time)
}

fn looks_like_date(text: &str) -> bool {
    let count = |mark: u8| text.bytes().filter(|&byte| byte == mark).count();
    count(b':') > 0 || b"-/.".iter().any(|&mark| count(mark) > 1) || text.as_bytes().get(8) == Some(&b'T')
}

/// An ISO 8601 date and time, counted from the start of 1970, or what is wrong with it.
pub(super) fn date(text: &str) -> Result<(Time, Kind), &'static str> {
    // Databases put a space before the offset.
    let joined = text.replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
    let pieces =
        Pieces::parse(&joined).map_err(|_| match text.find(|next: char| !next.is_ascii_digit()) {
            Some(at @ 1..=2) if text[at..].starts_with(':') => "is a time of day without a date",
            Some(1..=2) => "is ambiguous, since it may start with the day or with the month",
            _ => "is not a date and time of ISO 8601",
        })?;
    let offset = pieces.to_numeric_offset();
    if offset.is_none() && pieces.time_zone_annotation().is_some() {
        return Err("names a time zone without its offset from UTC");
    }
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let instant = offset.unwrap_or(Offset::UTC).to_timestamp(civil).ok();
    let nanos = instant.and_then(|instant| i64::try_from(instant.as_nanosecond()).ok());
    let nanos = nanos.and_then(|nanos| u64::try_from(nanos).ok()).ok_or("is not from 1970 to 2261")?;
    Ok((Time::from_nanos(nanos), if offset.is_some() { Kind::Zoned } else { Kind::Local }))
}
