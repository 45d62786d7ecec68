//! WHERE, ON and HAVING as tests that the estimator understands.

use cumulo_model::hybrid::estimate::{Condition, InputSet, Test};
use sqlparser::ast::{BinaryOperator, Expr};

use super::binder::{Binder, Bound};
use super::constant::Constant;
use super::expression::{Term, Value};

/// The operands of a chain of one operator, in order, whatever its parentheses.
fn operands<'e>(expression: &'e Expr, operator: &BinaryOperator) -> Vec<&'e Expr> {
    let mut found = Vec::new();
    let mut pending = vec![expression];
    while let Some(next) = pending.pop() {
        match next {
            Expr::Nested(inner) => pending.push(inner),
            Expr::BinaryOp { left, op, right } if op == operator => pending.extend([&**right, &**left]),
            other => found.push(other),
        }
    }
    found
}

fn equates_columns(expression: &Expr) -> bool {
    let is_name = |side: &Expr| matches!(side, Expr::Identifier(_) | Expr::CompoundIdentifier(_));
    matches!(expression, Expr::BinaryOp { left, op: BinaryOperator::Eq, right } if is_name(left) && is_name(right))
}

fn always(truth: bool) -> Test {
    Test::OneIn(if truth { 1.0 } else { f64::INFINITY })
}

/// The test that `column` lies between two constants. Without one of them, that end is open.
fn range(column: Value, low: Option<Value>, high: Option<Value>, strict: bool) -> Option<Test> {
    let Value::Column(column, statistics) = column else { return None };
    let domain = statistics.domain?;
    let end = |end: Option<Value>, open: f64| match end {
        None => Some(open),
        Some(end) => end.constant()?.measure().filter(|&(scale, _)| scale == domain.scale).map(|(_, at)| at),
    };
    let low = end(low, f64::NEG_INFINITY)?;
    let high = end(high, f64::INFINITY)?;
    Some(Test::Range { column, domain, distinct: statistics.distinct, low, high, strict })
}

impl Binder<'_> {
    /// Reads a predicate, as the conditions that AND joins.
    pub fn conditions(&mut self, predicate: &Expr) -> Bound<Vec<Condition>> {
        let mut conditions = Vec::new();
        for part in operands(predicate, &BinaryOperator::And) {
            conditions.push(self.condition(part)?);
            for key in self.keys_in_every_branch(part)? {
                conditions.push(self.condition(key)?);
            }
        }
        Ok(conditions)
    }

    /// The join keys that each branch of an OR repeats. Any optimiser joins on them, and without them the
    /// estimate would be a third of the cross product.
    fn keys_in_every_branch<'e>(&mut self, predicate: &'e Expr) -> Bound<Vec<&'e Expr>> {
        let [first, others @ ..] = &operands(predicate, &BinaryOperator::Or)[..] else {
            return Ok(Vec::new());
        };
        let mut keys = operands(first, &BinaryOperator::And);
        keys.retain(|key| !others.is_empty() && equates_columns(key));
        for branch in others {
            let parts = operands(branch, &BinaryOperator::And);
            self.spend(keys.len() * parts.len())?;
            keys.retain(|key| parts.contains(key));
        }
        Ok(keys)
    }

    fn condition(&mut self, predicate: &Expr) -> Bound<Condition> {
        use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq};
        let (inputs, test) = match predicate {
            Expr::BinaryOp { left, op: op @ (Eq | Lt | LtEq | Gt | GtEq), right } => {
                let left = self.term(left)?;
                let right = self.term(right)?;
                let (less, more) = if matches!(op, Lt | LtEq) {
                    (left.value, right.value)
                } else {
                    (right.value, left.value)
                };
                let strict = matches!(op, Lt | Gt);
                let test = match op {
                    Eq => self.equality(left, right),
                    _ => range(less, None, Some(more), strict)
                        .or_else(|| range(more, Some(less), None, strict)),
                };
                (left.trace.inputs | right.trace.inputs, test)
            }
            Expr::Between { expr, negated: false, low, high } => {
                let tested = self.term(expr)?;
                let low = self.term(low)?;
                let high = self.term(high)?;
                let inputs = tested.trace.inputs | low.trace.inputs | high.trace.inputs;
                (inputs, range(tested.value, Some(low.value), Some(high.value), false))
            }
            other => match self.term(other)? {
                Term { value: Value::Constant(Constant::Truth(truth)), trace } => {
                    (trace.inputs, Some(always(truth)))
                }
                term => (term.trace.inputs, None),
            },
        };
        Ok(Condition { inputs, test: test.unwrap_or(Test::Other) })
    }

    /// The test that two terms are equal, if the statistics say anything about it.
    pub fn equality(&self, left: Term, right: Term) -> Option<Test> {
        let one = left.trace;
        let two = right.trace;
        match (left.value, right.value) {
            (Value::Constant(a), Value::Constant(b)) => Some(always(a == b)),
            (Value::Column(_, column), _) if two.inputs.is_empty() => column.distinct.map(Test::OneIn),
            (_, Value::Column(_, column)) if one.inputs.is_empty() => column.distinct.map(Test::OneIn),
            _ if one.subquery || two.subquery || one.aggregate || two.aggregate => None,
            _ => {
                let first = self.rows_of(one.inputs)?;
                let second = self.rows_of(two.inputs)?;
                let larger = [one.distinct, two.distinct].into_iter().flatten().reduce(f64::max);
                // Without counts, the smaller table is taken to hold the key that the larger refers to.
                (one.inputs != two.inputs).then(|| Test::OneIn(larger.unwrap_or(first.min(second))))
            }
        }
    }

    /// The rows of an input, if `inputs` is just one.
    fn rows_of(&self, inputs: InputSet) -> Option<f64> {
        let mut sources = self.block.sources.iter().enumerate();
        sources
            .find(|&(position, _)| inputs == InputSet::only(position))
            .map(|(_, source)| source.relation.rows)
    }
}
