//! One line of a log: 18 numbers, with -1 for unknown.

use cumulo_model::tenancy::MAX_QUERY_CORES;
use cumulo_model::units::{Duration, Quantity};

pub(super) const FIELDS: usize = 18;
pub(super) const MAX_SECONDS: f64 = 4e9;

// Positions from 0 of the fields that are used.
const NUMBER: usize = 0;
const SUBMIT: usize = 1;
const RUNTIME: usize = 3;
const ALLOCATED: usize = 4;
const REQUESTED: usize = 7;
const STATUS: usize = 10;
const USER: usize = 11;
const PRECEDING: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A whole job, however it ended.
    Job,
    /// A stretch of a job that was swapped out.
    Part { is_last: bool },
    /// A job that was cancelled while it waited.
    NeverStarted,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub kind: Kind,
    pub number: i64,
    pub submit: Option<Duration>,
    pub runtime: Option<Duration>,
    pub processors: u32,
    pub user: f64,
    pub has_predecessor: bool,
}

impl Record {
    /// An error comes with the text at fault.
    pub fn parse(line: &str) -> Result<Record, (&str, String)> {
        let count = line.split_whitespace().count();
        if count != FIELDS {
            let message =
                format!("a job has {FIELDS} fields with spaces between them, but this line has {count}");
            return Err((line, message));
        }
        let mut words = [""; FIELDS];
        let mut numbers = [0.0; FIELDS];
        for (at, word) in line.split_whitespace().enumerate() {
            let largest = match at {
                SUBMIT | RUNTIME => MAX_SECONDS,
                ALLOCATED | REQUESTED => MAX_QUERY_CORES.into(),
                _ => f64::MAX,
            };
            words[at] = word;
            numbers[at] = match word.parse::<f64>() {
                Ok(number) if number.abs() <= largest => number,
                Ok(number) if number.is_finite() => return Err((word, format!("`{word}` is too large"))),
                _ => return Err((word, format!("`{word}` is not a number"))),
            };
        }
        let kind = match numbers[STATUS] {
            2.0 => Kind::Part { is_last: false },
            3.0 | 4.0 => Kind::Part { is_last: true },
            // The status is the same for a job that was cancelled as it ran.
            5.0 if numbers[RUNTIME] <= 0.0 || numbers[ALLOCATED] == 0.0 => Kind::NeverStarted,
            _ => Kind::Job,
        };
        let processors = [numbers[ALLOCATED], numbers[REQUESTED]].into_iter().find(|&count| count >= 1.0);
        Ok(Record {
            kind,
            number: numbers[NUMBER] as i64,
            submit: seconds(words[SUBMIT], numbers[SUBMIT]),
            runtime: seconds(words[RUNTIME], numbers[RUNTIME]),
            processors: processors.map_or(1, |count| count.ceil() as u32),
            user: numbers[USER],
            has_predecessor: numbers[PRECEDING] > 0.0,
        })
    }

    /// Adds the next part of the same job.
    pub fn extend(&mut self, part: &Record) {
        self.submit = self.submit.or(part.submit);
        self.runtime = self.runtime.into_iter().chain(part.runtime).reduce(|sum, runtime| sum + runtime);
        self.processors = self.processors.max(part.processors);
        self.has_predecessor |= part.has_predecessor;
    }
}

fn seconds(word: &str, number: f64) -> Option<Duration> {
    if number < 0.0 {
        return None;
    }
    if let Ok(whole) = word.parse::<u64>() {
        return Some(Duration(whole * 1_000_000_000));
    }
    // From the text, since a float would lose the last digits of a Unix time.
    Some(Duration::parse(&format!("{word} s")).unwrap_or(Duration::from_seconds(number)))
}
