//! Folding constants, so that `date '1994-01-01' + interval '1' year` can bound a range.

use cumulo_model::hybrid::Scale;
use sqlparser::ast::{self, BinaryOperator, DataType, Expr, TypedString, ValueWithSpan};

use super::binder::{Binder, Bound};
use super::date::{add_months, parse_date};
use super::dialect::Dialect;
use super::expression::Value;

/// A value that is known without the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::hybrid) enum Constant {
    Number(f64),
    /// Days since 1970-01-01.
    Date(f64),
    Interval {
        months: f64,
        days: f64,
    },
    Truth(bool),
}

impl Constant {
    /// The number or date that a text spells.
    pub fn of_text(text: &str) -> Option<Constant> {
        parse_date(text).map(Constant::Date).or_else(|| Constant::number(text.trim().parse().ok()?))
    }

    pub fn number(value: f64) -> Option<Constant> {
        value.is_finite().then_some(Constant::Number(value))
    }

    /// Its place on a scale.
    pub fn measure(self) -> Option<(Scale, f64)> {
        match self {
            Constant::Number(value) => Some((Scale::Number, value)),
            Constant::Date(days) => Some((Scale::Date, days)),
            Constant::Interval { .. } | Constant::Truth(_) => None,
        }
    }

    pub(super) fn times(self, factor: f64) -> Option<Constant> {
        match self {
            Constant::Number(value) => Constant::number(value * factor),
            Constant::Interval { months, days } => {
                Some(Constant::Interval { months: months * factor, days: days * factor })
            }
            Constant::Date(_) | Constant::Truth(_) => None,
        }
    }

    fn plus(self, other: Constant) -> Option<Constant> {
        use Constant::{Date, Interval, Number};
        let date = |days: f64| days.is_finite().then_some(Date(days));
        match (self, other) {
            (Number(a), Number(b)) => Constant::number(a + b),
            (Date(start), Number(days)) | (Number(days), Date(start)) => date(start + days),
            (Date(start), Interval { months, days }) | (Interval { months, days }, Date(start)) => {
                date(add_months(start, months)? + days)
            }
            (Interval { months, days }, Interval { months: more_months, days: more_days }) => {
                Some(Interval { months: months + more_months, days: days + more_days })
            }
            _ => None,
        }
    }

    pub(super) fn combine(self, operator: &BinaryOperator, other: Constant) -> Option<Constant> {
        match (operator, self, other) {
            (BinaryOperator::Plus, ..) => self.plus(other),
            (BinaryOperator::Minus, ..) => self.plus(other.times(-1.0)?),
            (BinaryOperator::Multiply, Constant::Number(factor), scaled)
            | (BinaryOperator::Multiply, scaled, Constant::Number(factor)) => scaled.times(factor),
            (BinaryOperator::Divide, Constant::Number(a), Constant::Number(b)) => Constant::number(a / b),
            _ => None,
        }
    }
}

/// One of a unit of time, such as `DAY` or `months`.
pub(super) fn time_unit(name: &str) -> Option<Constant> {
    let (months, days) = match name.to_ascii_lowercase().trim_end_matches('s') {
        "year" => (12.0, 0.0),
        "quarter" => (3.0, 0.0),
        "month" => (1.0, 0.0),
        "week" => (0.0, 7.0),
        "day" => (0.0, 1.0),
        "hour" => (0.0, 1.0 / 24.0),
        "minute" => (0.0, 1.0 / 1_440.0),
        "second" => (0.0, 1.0 / 86_400.0),
        _ => return None,
    };
    Some(Constant::Interval { months, days })
}

/// Reads `1 year 6 months`.
fn spelled_interval(text: &str) -> Option<Constant> {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.chunks(2).try_fold(Constant::Interval { months: 0.0, days: 0.0 }, |sum, pair| {
        sum.plus(time_unit(pair.get(1)?)?.times(pair[0].parse().ok()?)?)
    })
}

impl Binder<'_> {
    pub fn literal(&mut self, literal: &ValueWithSpan) -> Bound<Value> {
        self.reach(literal.span.start);
        Ok(Value::from(match &literal.value {
            ast::Value::Number(text, _) | ast::Value::SingleQuotedString(text) => Constant::of_text(text),
            ast::Value::Boolean(truth) => Some(Constant::Truth(*truth)),
            // In PostgreSQL it is the absolute value of a column.
            ast::Value::Placeholder(marker)
                if marker.starts_with('@')
                    && self.schema.dialect.may_be(&[Dialect::PostgreSql, Dialect::DuckDb]) =>
            {
                return Err(self.unsupported("`@name`").help("write a placeholder as `:name`"));
            }
            ast::Value::Placeholder(marker) => {
                let name = marker.trim_start_matches([':', '$', '?', '@']);
                if marker.starts_with('$') && self.schema.dialect.may_be(&[Dialect::Snowflake]) {
                    self.evidence.positional.get_or_insert(self.at);
                }
                self.used_parameters.insert(name.to_owned());
                self.parameters.get(name).copied().flatten()
            }
            // Where a name could have been meant.
            ast::Value::DoubleQuotedString(_) => return Err(self.unsupported("text in double quotes")),
            _ => None,
        }))
    }

    /// `DATE '2024-01-31'`. Any other pair of a type and a text may be a column and its alias.
    pub fn typed_literal(&mut self, literal: &TypedString) -> Bound<Value> {
        let value = self.literal(&literal.value)?;
        let is_date =
            matches!(literal.data_type, DataType::Date | DataType::Timestamp(..) | DataType::Datetime(_));
        let text = literal.value.value.clone().into_string();
        match (text, value) {
            _ if !is_date && !matches!(literal.data_type, DataType::Time(..)) => {
                Err(self.unsupported("a type before a value").help("write CAST('...' AS type)"))
            }
            (None, _) | (_, Value::Constant(Constant::Date(_))) => Ok(value),
            (Some(text), _) if text.contains(':') => Ok(Value::Other),
            (Some(text), _) => {
                Err(self.refuse(format!("`{text}` is not a date")).help("write it as YYYY-MM-DD"))
            }
        }
    }

    pub fn interval(&mut self, interval: &ast::Interval) -> Bound<Value> {
        let amount = self.expression(&interval.value)?;
        Ok(Value::from(match (&interval.leading_field, &*interval.value, amount) {
            (Some(unit), _, Value::Constant(Constant::Number(count))) if interval.last_field.is_none() => {
                time_unit(&unit.to_string()).and_then(|unit| unit.times(count))
            }
            (Some(_), ..) => None,
            (None, Expr::Value(text), _) => {
                text.value.clone().into_string().and_then(|text| spelled_interval(&text))
            }
            // It may be arithmetic on a column of that name.
            (None, ..) => return Err(self.unsupported("an INTERVAL without a unit")),
        }))
    }
}
