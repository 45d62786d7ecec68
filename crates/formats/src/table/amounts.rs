//! Columns of quantities, whose unit is in the header, in a row of units or in each cell.

use std::marker::PhantomData;

use cumulo_model::Problem;
use cumulo_model::units::Quantity;

use super::{Column, Row, Table};
use crate::decimal::split_number;

/// A unit as it is written, and its value.
#[derive(Clone, Debug)]
pub(super) struct Unit {
    name: String,
    scale: f64,
}

impl Unit {
    fn of<Q: Quantity>(name: &str) -> Option<Unit> {
        // Eight, since one bit is no whole byte.
        let scale = Q::parse(&format!("8 {name}")).ok()?.value() / 8.0;
        Some(Unit { name: name.to_owned(), scale })
    }

    /// Whether this is a price, and `written` only repeats its currency.
    fn has_currency(&self, written: &str) -> bool {
        self.name.starts_with('$') && matches!(written, "$" | "USD")
    }

    /// Headers are often in one letter case, and a size in `mb` is never meant in bits.
    pub fn of_header<Q: Quantity>(name: &str) -> Option<Unit> {
        match Unit::of::<Q>(name) {
            None if !name.contains('/') => Unit::of::<Q>(&name.to_uppercase()),
            unit => unit,
        }
    }
}

/// A column of `Q`.
#[derive(Clone, Debug)]
pub struct Amounts<Q> {
    /// Where it is.
    pub column: Column,
    /// The unit that its name or the scenario gives its numbers.
    unit: Option<Unit>,
    quantity: PhantomData<Q>,
}

impl<Q: Quantity> Amounts<Q> {
    /// A column whose name has no unit.
    pub fn new(column: Column) -> Amounts<Q> {
        Amounts { column, unit: None, quantity: PhantomData }
    }

    /// A column of numbers in `unit`, if that is one of `Q`.
    pub fn in_unit(column: Column, unit: &str) -> Option<Amounts<Q>> {
        Some(Amounts { unit: Some(Unit::of::<Q>(unit)?), ..Amounts::new(column) })
    }

    /// The amount in this row. Wherever its unit is given twice, the two must agree.
    pub fn read(&self, row: Row) -> Result<Q, Problem> {
        let name = &row.0.names[self.column.0];
        let written = row.0.units.get(self.column.0).map_or("", String::as_str);
        if !written.is_empty() && !self.unit.as_ref().is_some_and(|unit| unit.has_currency(written)) {
            let agrees = |unit: &Unit| self.unit.as_ref().is_none_or(|headed| headed.scale == unit.scale);
            let Some(unit) = Unit::of_header::<Q>(written).filter(agrees) else {
                let message =
                    format!("the row of units has `{written}`, which does not suit the column `{name}`");
                return Err(row
                    .0
                    .cell_problem(row.0.header, self.column, message)
                    .help("correct one of the two"));
            };
            return self.read_in(&unit, row);
        }
        if let Some(unit) = &self.unit {
            return self.read_in(unit, row);
        }
        row.quantity(self.column).map_err(|problem| match row.number(self.column) {
            Ok(0.0..) => {
                let unit = Q::EXAMPLE.replace(|next: char| next.is_ascii_digit() || ". ".contains(next), "");
                problem.help(format!("or give the unit in the header, as in `{name} ({unit})`"))
            }
            _ => problem,
        })
    }

    fn read_in(&self, unit: &Unit, row: Row) -> Result<Q, Problem> {
        const EXACT: f64 = (1_u64 << 53) as f64;
        let numeral = row.numeral(self.column)?;
        let (digits, number) = match numeral.parse::<f64>() {
            Ok(number) if (number >= 0.0 || Q::IS_SIGNED) && number.is_finite() => (&*numeral, number),
            _ => self.without_unit(&numeral, unit, row)?,
        };
        if number * unit.scale <= EXACT {
            return Ok(Q::from_value(number * unit.scale));
        }
        // Read as text, whole numbers stay exact: Unix times are past a float's last nanosecond.
        Q::parse(&format!("{digits} {}", unit.name)).map_err(|cause| row.problem(self.column, cause))
    }

    /// The number of a cell that repeats its column's unit, as text and as a value.
    #[cold]
    fn without_unit<'a>(&self, numeral: &'a str, unit: &Unit, row: Row) -> Result<(&'a str, f64), Problem> {
        if let Some((digits, written)) = split_number(numeral)
            && let Ok(number) = digits.parse::<f64>()
        {
            match Unit::of::<Q>(&written) {
                Some(own) if own.scale == unit.scale => return Ok((digits, number)),
                None if unit.has_currency(&written) => return Ok((digits, number)),
                None => {}
                Some(_) => {
                    let message =
                        format!("`{numeral}` is not in `{}`, which is the column's unit", unit.name);
                    return Err(row
                        .problem(self.column, message)
                        .help("give the unit in the header or in the cells"));
                }
            }
        }
        Ok((numeral, row.amount(self.column)?))
    }
}

/// What follows `stem` in a column's name, if it starts with that word.
fn after_stem<'a>(name: &'a str, stem: &str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(stem.len())?;
    // `cpuMs` has two words, but `cpus` and `CPUS` do not.
    let is_set_off = !rest.starts_with(char::is_alphabetic)
        || (start.ends_with(char::is_lowercase) && rest.starts_with(char::is_uppercase));
    (is_set_off && start.replace(' ', "_").eq_ignore_ascii_case(stem)).then_some(rest)
}

impl Table<'_> {
    /// The column, if its name is `stem` and perhaps a unit.
    fn headed<Q: Quantity>(&self, column: Column, stem: &str) -> Result<Option<Amounts<Q>>, Problem> {
        let name = &self.names[column.0];
        let Some(rest) = after_stem(name, stem) else { return Ok(None) };
        if rest.is_empty() {
            return Ok(Some(Amounts::new(column)));
        }
        let written = rest.trim_matches([' ', '_', '-', '.', '(', ')', '[', ']']);
        let in_brackets = rest.ends_with([')', ']']);
        // `cpu_min` is a minimum, and so is `time_min` beside `time_max`.
        let is_minimum = written.eq_ignore_ascii_case("min")
            && !in_brackets
            && (stem != "time" || self.has(&["time_max"]));
        let Some(unit) = Unit::of_header::<Q>(written).filter(|_| !is_minimum) else { return Ok(None) };
        if !in_brackets && !rest.starts_with(['_', ' ']) {
            let problem =
                self.cell_problem(self.header, column, format!("the column `{name}` may be in `{written}`"));
            return Err(problem
                .help(format!("name it `{stem}_{written}` if it is, and otherwise give it another name")));
        }
        Ok(Some(Amounts { unit: Some(unit), ..Amounts::new(column) }))
    }

    /// Whether the header has a column named `stem`, perhaps with a unit.
    pub fn has_amounts<Q: Quantity>(&self, stem: &str) -> bool {
        self.columns().any(|(column, _)| !matches!(self.headed::<Q>(column, stem), Ok(None)))
    }

    /// The column named `stem`, perhaps with a unit: `cpu`, `cpu_ms`, `CPU (ms)`. Those `taken` do not count,
    /// nor does one without any value.
    pub fn amounts<Q: Quantity>(&self, stem: &str, taken: &[Column]) -> Result<Option<Amounts<Q>>, Problem> {
        self.amounts_among(stem, |column| !taken.contains(&column) && !self.has_no_values(column))
    }

    /// The column named `stem`, perhaps with a unit, among those that `count`.
    pub fn amounts_among<Q: Quantity>(
        &self,
        stem: &str,
        count: impl Fn(Column) -> bool,
    ) -> Result<Option<Amounts<Q>>, Problem> {
        let mut found = Vec::new();
        for (column, name) in self.columns() {
            if after_stem(name, stem).is_some() && count(column) {
                found.extend(self.headed::<Q>(column, stem)?);
            }
        }
        self.at_most_one(found.iter().map(|amounts| amounts.column))?;
        Ok(found.into_iter().next())
    }

    /// The one of these columns, which all mean the same, if there is any.
    pub fn at_most_one(&self, mut columns: impl Iterator<Item = Column>) -> Result<Option<Column>, Problem> {
        match (columns.next(), columns.next()) {
            (Some(first), Some(second)) => {
                let first = &self.names[first.0];
                let other = &self.names[second.0];
                let message = format!("the columns `{first}` and `{other}` say the same thing");
                Err(self.cell_problem(self.header, second, message).help("rename or remove one"))
            }
            (first, _) => Ok(first),
        }
    }
}
