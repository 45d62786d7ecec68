//! The cells of one row, as the types that they should hold.

use std::borrow::Cow;

use cumulo_model::units::Quantity;
use cumulo_model::{Position, Problem};

use super::{Column, Place, Table};
use crate::decimal::{decimal_mark, with_point, without_comma};
use crate::text::check_name_length;

/// What R, pandas, databases and spreadsheets write for no value.
const MISSING: [&str; 7] = ["", "NA", "N/A", "#N/A", "NaN", "null", "\\N"];

const FIRST_ROW: &str = "start a title with `#`, and put a row's units in brackets";

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// The row that a [`Table`] has just read.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a>(pub(super) &'a Table<'a>);

impl<'a> Row<'a> {
    /// Where the row is.
    pub fn place(self) -> Place {
        self.0.place
    }

    /// The line on which the row starts, for a message that is made after the table is gone.
    pub fn line(self) -> usize {
        let text = self.0.text;
        let (from, lines) = self.0.counted.get();
        let start = text.len() - text[self.0.place.0..].trim_start_matches(['\r', '\n']).len();
        let line = lines + Position::of_offset(&text[from..], start - from).line;
        self.0.counted.set((start, line - 1));
        line
    }

    /// The cell without the spaces round it. It may be empty.
    pub fn text(self, column: Column) -> &'a str {
        self.0.record.get(column.0).unwrap_or_default().trim()
    }

    /// Whether a cell that may hold a number is empty, or says so, as `NA` does.
    pub fn is_missing(self, column: Column) -> bool {
        is_missing(self.text(column))
    }

    /// A name or a number, which must not be empty.
    pub fn required(self, column: Column) -> Result<&'a str, Problem> {
        match self.text(column) {
            "" => Err(self.problem(column, "the cell is empty").help("fill it in, or remove the row")),
            text => check_name_length(text).map(|()| text).map_err(|problem| self.placed(column, problem)),
        }
    }

    /// A finite number, which may be negative.
    pub fn number(self, column: Column) -> Result<f64, Problem> {
        let text = self.numeral(column)?;
        text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
            let problem = self.problem(column, format!("`{text}` is not a number"));
            let help = "write digits alone, as in `-12.5` or `3e6`";
            problem.help(if self.0.rows == 1 { format!("{help}; {FIRST_ROW}") } else { help.to_owned() })
        })
    }

    /// A finite number from 0 up.
    pub fn amount(self, column: Column) -> Result<f64, Problem> {
        match self.number(column)? {
            number if number < 0.0 => Err(self.problem(column, format!("{number} is negative"))),
            number => Ok(number),
        }
    }

    /// A whole number from 0 up. It may be written as `3.0` or `1e6`.
    pub fn whole(self, column: Column) -> Result<u64, Problem> {
        const EXACT: f64 = (1_u64 << 53) as f64;
        self.text(column).parse().or_else(|_| match self.amount(column)? {
            number if number > EXACT => Err(self.problem(column, format!("{number:e} is too large"))),
            number if number.fract() == 0.0 => Ok(number as u64),
            number => Err(self.problem(column, format!("{number} is not a whole number"))),
        })
    }

    /// An amount with its unit, such as `40 ms`.
    pub fn quantity<Q: Quantity>(self, column: Column) -> Result<Q, Problem> {
        Q::parse(&self.numeral(column)?).map_err(|cause| self.problem(column, cause))
    }

    /// A problem with one cell. The message gains the column's name.
    pub fn problem(self, column: Column, message: impl Into<String>) -> Problem {
        let message = format!("in the column `{}`, {}", self.0.names[column.0], message.into());
        self.0.cell_problem(self.place(), column, message)
    }

    fn placed(self, column: Column, problem: Problem) -> Problem {
        Problem { help: problem.help, ..self.problem(column, problem.message) }
    }

    /// The cell with a point as its decimal mark, unless its number would be read otherwise in another country.
    pub fn numeral(self, column: Column) -> Result<Cow<'a, str>, Problem> {
        let table = self.0;
        let text = self.required(column)?;
        let cells = || table.text[table.header.0..].split([char::from(table.separator), '\r', '\n']);
        let numeral = if table.separator == b',' {
            without_comma(text).map(Cow::Borrowed)
        } else {
            with_point(text, || *table.decimal_mark.get_or_init(|| decimal_mark(cells())))
        };
        numeral.map_err(|problem| self.placed(column, problem))
    }
}
