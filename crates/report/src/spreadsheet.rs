//! CSV files, in which numbers are exact and text stays text.

use std::borrow::Borrow;
use std::fmt::Write as _;
use std::io::{self, Write};

use cumulo_model::outcome::Cell;

/// Writes one CSV file.
pub(crate) struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    field: String,
    record: csv::ByteRecord,
}

impl<W: Write> Sheet<W> {
    /// Starts with the header.
    pub fn new(out: W, columns: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Sheet<W>> {
        let mut sheet = Sheet {
            writer: csv::Writer::from_writer(out),
            field: String::new(),
            record: csv::ByteRecord::new(),
        };
        sheet.row(columns.into_iter().map(|name| Cell::from(name.as_ref())))?;
        Ok(sheet)
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Borrow<Cell>>) -> io::Result<()> {
        self.record.clear();
        for cell in cells {
            self.field.clear();
            write_cell(&mut self.field, cell.borrow()).map_err(io::Error::other)?;
            self.record.push_field(self.field.as_bytes());
        }
        Ok(self.writer.write_byte_record(&self.record)?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn write_cell(out: &mut String, cell: &Cell) -> std::fmt::Result {
    match cell {
        Cell::Text(text) if is_formula(text) => write!(out, "'{text}"),
        Cell::Text(text) => out.write_str(text),
        Cell::Count(count) => out.write_str(itoa::Buffer::new().format(*count)),
        // Most metrics are whole, and integers print several times as fast.
        Cell::Number(value) if value.abs() < 1e15 && *value as i64 as f64 == *value => {
            out.write_str(itoa::Buffer::new().format(*value as i64))
        }
        // In this range the quicker printer uses no exponent either.
        Cell::Number(value) if (1e-4..1e15).contains(&value.abs()) => {
            out.write_str(zmij::Buffer::new().format_finite(*value))
        }
        Cell::Number(value) if (1e-6..1e21).contains(&value.abs()) => write!(out, "{value}"),
        Cell::Number(value) if value.is_finite() => write!(out, "{value:e}"),
        Cell::Number(_) | Cell::Empty => Ok(()),
        Cell::Seconds(time) => {
            write!(out, "{}.{:09}", time.0 / 1_000_000_000, time.0 % 1_000_000_000)?;
            out.truncate(out.trim_end_matches('0').trim_end_matches('.').len());
            Ok(())
        }
    }
}

/// Whether a spreadsheet would evaluate the text. A plain negative number is left alone.
fn is_formula(text: &str) -> bool {
    let signed = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    signed && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

#[cfg(test)]
mod tests {
    use cumulo_model::units::Duration;

    use super::*;

    fn line(cells: &[Cell]) -> String {
        let mut bytes = Vec::new();
        let mut sheet = Sheet::new(&mut bytes, vec!["c"; cells.len()]).unwrap();
        sheet.row(cells).unwrap();
        sheet.finish().unwrap();
        String::from_utf8(bytes).unwrap().lines().nth(1).unwrap().to_owned()
    }

    #[test]
    fn numbers_and_times_are_exact() {
        let times = [0, 10_000_000_000, 31_536_000_000_000_010].map(|nanos| Cell::from(Duration(nanos)));
        assert_eq!(line(&times), "0,10,31536000.00000001");
        let numbers = [0.1 + 0.2, -0.0, 6e8, 2.5e-40, f64::NAN].map(Cell::from);
        assert_eq!(line(&numbers), "0.30000000000000004,0,600000000,2.5e-40,");
    }

    #[test]
    fn a_number_of_any_size_reads_back_as_it_was_and_has_no_exponent() {
        for value in (-5..21).map(|power| libm::pow(10.0, f64::from(power)) / 3.0) {
            let text = line(&[value.into()]);
            assert_eq!((text.parse(), text.contains('e')), (Ok(value), false));
        }
    }

    #[test]
    fn names_never_become_formulas() {
        let names = ["=1+1", " @SUM(A1)", "-2+3", "-2", "a,\"b\""].map(Cell::from);
        assert_eq!(line(&names), "'=1+1,' @SUM(A1),'-2+3,-2,\"a,\"\"b\"\"\"");
    }
}
