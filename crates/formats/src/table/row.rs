//! The cells of one row, as the types that they should hold.

use cumulo_model::Problem;
use cumulo_model::units::Quantity;

use super::{Column, HEADER_FIRST, Place, Table, tidy};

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
        let blank = self.0.text[self.0.place.0..].bytes().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let before = self.0.record.position().map_or(1, |position| position.line() as usize);
        before + blank.filter(|&byte| byte == b'\n').count()
    }

    /// The cell without the spaces round it. It may be empty.
    pub fn text(self, column: Column) -> &'a str {
        tidy(self.0.record.get(column.0).unwrap_or_default())
    }

    /// The cell, which must not be empty.
    pub fn required(self, column: Column) -> Result<&'a str, Problem> {
        match self.text(column) {
            "" => Err(self.problem(column, "the cell is empty").help("fill it in, or remove the row")),
            text => Ok(text),
        }
    }

    /// A finite number, which may be negative.
    pub fn number(self, column: Column) -> Result<f64, Problem> {
        let text = self.unambiguous(column)?;
        text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
            let problem = self.problem(column, format!("`{text}` is not a number"));
            let help = "write digits alone, as in `-12.5` or `3e6`";
            problem.help(if self.0.rows == 1 { format!("{help}; {HEADER_FIRST}") } else { help.to_owned() })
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
        Q::parse(self.unambiguous(column)?).map_err(|cause| self.problem(column, cause))
    }

    /// A problem with one cell. The message gains the column's name.
    pub fn problem(self, column: Column, message: impl Into<String>) -> Problem {
        let message = format!("in the column `{}`, {}", self.0.names[column.0], message.into());
        self.0.cell_problem(self.place(), column, message)
    }

    /// The cell, unless its number would be read otherwise in another country.
    fn unambiguous(self, column: Column) -> Result<&'a str, Problem> {
        let text = self.required(column)?;
        if text.contains(',') {
            let problem = self.problem(column, format!("the comma in `{text}` is ambiguous"));
            Err(problem.help("write decimals with a point, and thousands without a separator"))
        } else if self.0.separator == b';' && may_be_grouped(text) {
            // Spreadsheets write semicolons where the comma is the decimal mark and the point groups digits.
            let message = format!("the point in `{text}` may mark thousands, since the file has semicolons");
            Err(self
                .problem(column, message)
                .help("save it with commas between cells and points in decimals"))
        } else {
            Ok(text)
        }
    }
}

/// Whether `text` starts like `1.234`.
fn may_be_grouped(text: &str) -> bool {
    text.trim_start_matches(['-', '$']).split_once('.').is_some_and(|(before, after)| {
        (1..=3).contains(&before.len())
            && !before.starts_with('0')
            && after.bytes().take_while(u8::is_ascii_digit).count() == 3
    })
}
