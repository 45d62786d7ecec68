//! Whole queries: WITH, set operations, ORDER BY and LIMIT.

use cumulo_model::hybrid::estimate::Shape;
use sqlparser::ast::{
    Cte, Expr, Fetch, LimitClause, OrderBy, OrderByKind, Query, SetExpr, SetOperator, SetQuantifier, Values,
    With,
};

use super::binder::{Binder, Bound, Field, Relation, Statistics};
use super::constant::Constant;
use super::expression::Value;
use super::name::Name;

/// What follows the body of a query.
#[derive(Clone, Copy)]
pub(super) struct Ending<'q> {
    /// The keys of its ORDER BY, if it has one.
    pub order: Option<&'q [&'q Expr]>,
    /// The most rows that it returns.
    pub limit: f64,
    /// The most rows that it skips first.
    pub offset: f64,
    /// Whether all that matters is whether there is a row.
    pub in_exists: bool,
}

impl Ending<'_> {
    const NONE: Ending<'static> = Ending { order: None, limit: f64::INFINITY, offset: 0.0, in_exists: false };
}

impl Binder<'_> {
    /// A query inside an expression. It is costed once, even if it is correlated.
    pub fn subquery(&mut self, query: &Query, in_exists: bool) -> Bound<Value> {
        self.query(query, in_exists)?;
        self.block.trace.subquery = true;
        self.block.trace.distinct = None;
        Ok(Value::Other)
    }

    pub fn query(&mut self, query: &Query, in_exists: bool) -> Bound<Relation> {
        let Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        let outer_tables = self.common_tables.len();
        if let Some(with) = with {
            self.with(with)?;
        }
        let (limit, offset) = self.limit(limit_clause.as_ref(), fetch.as_ref())?;
        let keys = order_by.as_ref().map(|order| self.order_keys(order)).transpose()?;
        let relation = self.body(body, Ending { order: keys.as_deref(), limit, offset, in_exists })?;
        self.forbid(&[
            (!locks.is_empty(), "locking rows"),
            (for_clause.is_some(), "FOR XML or FOR JSON"),
            (settings.is_some() || format_clause.is_some(), "SETTINGS or FORMAT"),
            (!pipe_operators.is_empty(), "a pipe operator"),
        ])?;
        self.common_tables.truncate(outer_tables);
        Ok(relation)
    }

    fn with(&mut self, with: &With) -> Bound<()> {
        let With { with_token, recursive, cte_tables } = with;
        self.reach(with_token.0.span.start);
        self.forbid(&[(*recursive, "WITH RECURSIVE")])?;
        for Cte { alias, query, from, materialized: _, closing_paren_token: _ } in cte_tables {
            self.forbid(&[(from.is_some(), "FROM after a WITH query")])?;
            let relation = self.query(query, false)?;
            let named = self.aliased(alias, relation)?;
            self.common_tables.push(named);
        }
        Ok(())
    }

    fn order_keys<'q>(&self, order: &'q OrderBy) -> Bound<Vec<&'q Expr>> {
        match order {
            OrderBy { kind: OrderByKind::Expressions(keys), interpolate: None } => {
                keys.iter().map(|key| self.sort_key(key)).collect()
            }
            _ => Err(self.unsupported("this ORDER BY")),
        }
    }

    /// The most rows that are returned, and that are skipped.
    fn limit(&mut self, limit: Option<&LimitClause>, fetch: Option<&Fetch>) -> Bound<(f64, f64)> {
        let (count, offset) = match limit {
            None => (None, None),
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) => {
                self.forbid(&[(!limit_by.is_empty(), "LIMIT BY")])?;
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
        };
        let skipped = if offset.is_some() { self.row_count(offset, false)? } else { 0.0 };
        let fetched = match fetch {
            None => f64::INFINITY,
            Some(Fetch { quantity: None, .. }) => 1.0,
            Some(Fetch { quantity, percent, with_ties: _ }) => self.row_count(quantity.as_ref(), *percent)?,
        };
        Ok((self.row_count(count, false)?.min(fetched), skipped))
    }

    /// The rows that a limit lets through: all, unless it is a constant count.
    pub fn row_count(&mut self, count: Option<&Expr>, percent: bool) -> Bound<f64> {
        Ok(match count.map(|count| self.expression(count)).transpose()? {
            Some(Value::Constant(Constant::Number(rows))) if rows >= 0.0 && !percent => rows,
            _ => f64::INFINITY,
        })
    }

    fn body(&mut self, body: &SetExpr, ending: Ending) -> Bound<Relation> {
        let relation = match body {
            SetExpr::Select(select) => return self.select(select, ending),
            SetExpr::Query(query) => self.query(query, false)?,
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::SetOperation { .. } => self.set_operations(body)?,
            other => return Err(self.unsupported_node(other, "anything but SELECT or VALUES")),
        };
        for &key in ending.order.unwrap_or_default() {
            self.spend(relation.fields.len())?;
            let mut outputs = relation.fields.iter().flat_map(|field| &field.name);
            match key {
                Expr::Value(position) => drop(self.literal(position)?),
                Expr::Identifier(name) if outputs.clone().any(|own| own.matches(&Name::of(name))) => {
                    if outputs.any(|own| own.surely_matches(&Name::of(name))) {
                        self.evidence.explain(name);
                    }
                }
                other => {
                    return Err(
                        self.unsupported_node(other, "ordering by what is not a column of the result")
                    );
                }
            }
        }
        Ok(Relation { rows: self.sorted(relation.shape(), ending).rows, ..relation })
    }

    pub fn sorted(&mut self, shape: Shape, ending: Ending) -> Shape {
        if ending.order.is_some() {
            self.operators.sort(shape, ending.limit)
        } else {
            shape.limited(ending.limit)
        }
    }

    fn values(&mut self, values: &Values) -> Bound<Relation> {
        self.all(values.rows.iter().flat_map(|row| &row.content))?;
        let rows = values.rows.len() as f64;
        let field = Field { name: None, statistics: Statistics::computed(Some(rows)) };
        Ok(Relation {
            rows,
            fields: vec![field; values.rows.first().map_or(0, |row| row.content.len())].into(),
        })
    }

    /// A chain of UNION, INTERSECT and EXCEPT. Each reads both sides and keeps as many rows as it could.
    fn set_operations(&mut self, chain: &SetExpr) -> Bound<Relation> {
        let mut first = chain;
        let mut rest = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = first {
            rest.push((op, set_quantifier, right));
            first = left;
        }
        let mut left = self.body(first, Ending::NONE)?;
        for (operator, quantifier, right) in rest.into_iter().rev() {
            let right = self.body(right, Ending::NONE)?;
            let by_position =
                matches!(quantifier, SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None);
            self.forbid(&[(!by_position, "BY NAME")])?;
            let widths = (left.fields.len(), right.fields.len());
            if widths.0 != widths.1 {
                return Err(self.refuse(format!(
                    "the sides of this {operator} have {} and {} columns",
                    widths.0, widths.1
                )));
            }
            let combined = match operator {
                SetOperator::Union => union(&left, &right),
                SetOperator::Intersect => Relation { rows: left.rows.min(right.rows), ..left.clone() },
                SetOperator::Except | SetOperator::Minus => left.clone(),
            };
            // UNION ALL only passes rows on.
            if (operator, quantifier) != (&SetOperator::Union, &SetQuantifier::All) {
                self.operators.apply(&[left.shape(), right.shape()], combined.shape());
            }
            left = combined;
        }
        Ok(left)
    }
}

fn union(left: &Relation, right: &Relation) -> Relation {
    let field = |(one, two): (&Field, &Field)| {
        let first = one.statistics;
        let second = two.statistics;
        let statistics = Statistics {
            width: first.width.max(second.width),
            distinct: first.distinct.zip(second.distinct).map(|(a, b)| a.max(b)),
            domain: first.domain.filter(|_| first.domain == second.domain),
        };
        Field { name: one.name.clone(), statistics }
    };
    Relation {
        rows: left.rows + right.rows,
        fields: left.fields.iter().zip(&*right.fields).map(field).collect(),
    }
}
