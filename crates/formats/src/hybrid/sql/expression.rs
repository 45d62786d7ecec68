//! Expressions: every column in one is read.

use cumulo_model::hybrid::estimate::InputSet;
use sqlparser::ast::{Expr, InTarget, UnaryOperator};

use super::binder::{Binder, Bound, Statistics};
use super::constant::Constant;
use super::dialect::Dialect;
use super::parse::{MAX_NESTING, too_deep};
use super::scope::FieldId;

/// What an expression is, as far as estimates care.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    /// A plain column of the current block.
    Column(FieldId, Statistics),
    Constant(Constant),
    Other,
}

impl From<Option<Constant>> for Value {
    fn from(constant: Option<Constant>) -> Value {
        constant.map_or(Value::Other, Value::Constant)
    }
}

impl Value {
    pub fn constant(self) -> Option<Constant> {
        if let Value::Constant(constant) = self { Some(constant) } else { None }
    }
}

/// What an expression uses of its block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trace {
    pub inputs: InputSet,
    /// The most values that it can take, which is the product of its columns' counts.
    pub distinct: Option<f64>,
    pub aggregate: bool,
    pub subquery: bool,
}

impl Default for Trace {
    fn default() -> Trace {
        Trace::column(InputSet::default(), Some(1.0))
    }
}

impl Trace {
    pub fn column(inputs: InputSet, distinct: Option<f64>) -> Trace {
        Trace { inputs, distinct, aggregate: false, subquery: false }
    }

    pub fn add(&mut self, other: Trace) {
        self.inputs = self.inputs | other.inputs;
        self.distinct = self.distinct.zip(other.distinct).map(|(a, b)| a * b);
        self.aggregate |= other.aggregate;
        self.subquery |= other.subquery;
    }
}

/// An expression that has been read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub value: Value,
    pub trace: Trace,
}

impl Term {
    pub fn statistics(&self) -> Statistics {
        match self.value {
            Value::Column(_, statistics) => statistics,
            _ => Statistics::computed(self.trace.distinct),
        }
    }
}

impl Binder<'_> {
    /// Reads an expression that is no part of another.
    pub fn term(&mut self, expression: &Expr) -> Bound<Term> {
        self.block.trace = Trace::default();
        let value = self.expression(expression)?;
        Ok(Term { value, trace: self.block.trace })
    }

    pub fn expression(&mut self, expression: &Expr) -> Bound<Value> {
        // The parser's own limit does not cover chains such as `a::int::int ...`.
        if self.depth == MAX_NESTING {
            return Err(too_deep(self.at));
        }
        self.depth += 1;
        let mut rest = Vec::new();
        let mut first = expression;
        while let Expr::BinaryOp { left, op, right } = first {
            rest.push((op, right));
            first = left;
        }
        let mut value = self.operand(first)?;
        for (operator, right) in rest.into_iter().rev() {
            let constants = value.constant().zip(self.expression(right)?.constant());
            value = constants.and_then(|(left, right)| left.combine(operator, right)).into();
        }
        self.depth -= 1;
        Ok(value)
    }

    /// Reads expressions whose values do not matter.
    pub fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) -> Bound<Value> {
        for expression in expressions {
            self.expression(expression)?;
        }
        Ok(Value::Other)
    }

    fn operand(&mut self, expression: &Expr) -> Bound<Value> {
        match expression {
            Expr::Identifier(name) => self.bare_name(name),
            Expr::CompoundIdentifier(parts) => self.qualified_name(parts),
            Expr::Value(literal) => self.literal(literal),
            Expr::TypedString(literal) => self.typed_literal(literal),
            Expr::Interval(interval) => self.interval(interval),
            Expr::Function(function) => self.function(function),
            Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => {
                self.expression(inner)
            }
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                Ok(self.expression(expr)?.constant().and_then(|constant| constant.times(-1.0)).into())
            }
            Expr::Cast { expr, kind: _, data_type: _, format: _ } => {
                Ok(self.expression(expr)?.constant().into())
            }
            // Databases differ on which argument is the type.
            Expr::Convert { expr, styles, is_try: _, data_type: _, charset: _, target_before_value: _ }
                if self.schema.dialect != Dialect::Any =>
            {
                self.all([&**expr].into_iter().chain(styles))
            }
            Expr::Subquery(query) => self.subquery(query, false),
            Expr::Exists { subquery, negated: _ } => self.subquery(subquery, true),
            Expr::In { expr, target: InTarget::Subquery(query), negated: _, global: _ } => {
                self.expression(expr)?;
                self.subquery(query, false)
            }
            other => match children(other) {
                Some(children) => self.all(children),
                None => Err(self.unsupported_node(other, "this expression")),
            },
        }
    }
}

/// The parts of an expression that reads nothing but them.
fn children(expression: &Expr) -> Option<Vec<&Expr>> {
    Some(match expression {
        Expr::IsFalse(expr)
        | Expr::IsNotFalse(expr)
        | Expr::IsTrue(expr)
        | Expr::IsNotTrue(expr)
        | Expr::IsNull(expr)
        | Expr::IsNotNull(expr)
        | Expr::IsUnknown(expr)
        | Expr::IsNotUnknown(expr)
        | Expr::OuterJoin(expr)
        | Expr::UnaryOp { expr, op: _ }
        | Expr::Extract { expr, field: _, syntax: _ }
        | Expr::Ceil { expr, field: _ }
        | Expr::Floor { expr, field: _ }
        | Expr::Collate { expr, collation: _ } => vec![expr],
        Expr::IsDistinctFrom(left, right)
        | Expr::IsNotDistinctFrom(left, right)
        | Expr::AnyOp { left, right, compare_op: _, is_some: _ }
        | Expr::AllOp { left, right, compare_op: _ }
        | Expr::RLike { expr: left, pattern: right, negated: _, regexp: _ }
        | Expr::AtTimeZone { timestamp: left, time_zone: right }
        | Expr::Position { expr: left, r#in: right } => vec![left, right],
        Expr::Between { expr, low, high, negated: _ } => vec![expr, low, high],
        Expr::In { expr, target: InTarget::List(list), negated: _, global: _ } => {
            [&**expr].into_iter().chain(list).collect()
        }
        Expr::Like { expr, pattern, escape_char, negated: _, any: _ }
        | Expr::ILike { expr, pattern, escape_char, negated: _, any: _ }
        | Expr::SimilarTo { expr, pattern, escape_char, negated: _ } => {
            [expr, pattern].into_iter().chain(escape_char).map(Box::as_ref).collect()
        }
        Expr::Substring { expr, substring_from, substring_for, special: _, shorthand: _ } => {
            [expr].into_iter().chain(substring_from).chain(substring_for).map(Box::as_ref).collect()
        }
        Expr::Trim { expr, trim_what, trim_characters, trim_where: _ } => [expr]
            .into_iter()
            .chain(trim_what)
            .map(Box::as_ref)
            .chain(trim_characters.iter().flatten())
            .collect(),
        Expr::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
            [expr, overlay_what, overlay_from].into_iter().chain(overlay_for).map(Box::as_ref).collect()
        }
        Expr::Case { operand, conditions, else_result, case_token: _, end_token: _ } => {
            let branches = conditions.iter().flat_map(|when| [&when.condition, &when.result]);
            operand.as_deref().into_iter().chain(branches).chain(else_result.as_deref()).collect()
        }
        Expr::Tuple(items) => items.iter().collect(),
        Expr::Array(array) => array.elem.iter().collect(),
        _ => return None,
    })
}
