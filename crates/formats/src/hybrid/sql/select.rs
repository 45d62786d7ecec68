//! One SELECT: its clauses are read, and then its operators are costed.

use std::collections::BTreeSet;

use cumulo_model::hybrid::estimate::{COMPUTED_WIDTH, Input, Operators, Shape, Test};
use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, GroupByWithModifier, NamedWindowExpr, Select, SelectFlavor, TopQuantity,
};

use super::binder::{Binder, Bound, Field, Relation, Schema};
use super::constant::Constant;
use super::expression::{Term, Value};
use super::name::Name;
use super::partial::Scan;
use super::query::Ending;
use super::scope::{FromItem, Output};

/// What a block does to its rows after joining them.
struct Clauses {
    /// With a GROUP BY or a HAVING, its keys.
    keys: Option<Vec<Term>>,
    having: Vec<Test>,
    qualify: Vec<Test>,
    distinct: Option<Vec<Term>>,
}

impl Binder<'_> {
    pub fn select(&mut self, select: &Select, mut ending: Ending) -> Bound<Relation> {
        self.enclosing.push(std::mem::take(&mut self.block));
        let clauses = self.clauses(select, &mut ending)?;
        let rows = self.cost(&clauses, ending).rows;
        let block = std::mem::replace(&mut self.block, self.enclosing.pop().unwrap_or_default());
        let field = |output: Output| Field { name: output.name, statistics: output.term.statistics() };
        Ok(Relation { rows, fields: block.outputs.into_iter().map(field).collect() })
    }

    fn clauses(&mut self, select: &Select, ending: &mut Ending) -> Bound<Clauses> {
        #[rustfmt::skip]
        let Select {
            select_token, distinct, top, projection, from, selection, group_by, having, named_window, qualify,
            cluster_by, distribute_by, sort_by, exclude, into, lateral_views, prewhere, connect_by, value_table_mode, flavor,
            optimizer_hints: _, select_modifiers: _, top_before_distinct: _, window_before_qualify: _,
        } = select;
        self.reach(select_token.0.span.start);
        self.forbid(&[
            (into.is_some(), "SELECT INTO"),
            (!lateral_views.is_empty(), "LATERAL VIEW"),
            (!connect_by.is_empty(), "CONNECT BY"),
            (prewhere.is_some(), "PREWHERE"),
            (
                !(cluster_by.is_empty() && distribute_by.is_empty() && sort_by.is_empty()),
                "CLUSTER, DISTRIBUTE or SORT BY",
            ),
            (
                exclude.is_some() || value_table_mode.is_some() || *flavor != SelectFlavor::Standard,
                "this form of SELECT",
            ),
        ])?;
        from.iter().try_for_each(|tree| self.join_tree(tree))?;

        // These clauses can refer to the star's columns, by position or as a whole.
        let ungrouped = matches!(group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
        let star_is_unread = ending.in_exists && ungrouped && distinct.is_none() && ending.order.is_none();
        projection.iter().try_for_each(|item| self.select_item(item, star_is_unread))?;
        if let Some(predicate) = selection {
            let conditions = self.conditions(predicate)?;
            self.block.conditions.extend(conditions);
        }
        let keys = if ungrouped && having.is_none() { None } else { Some(self.group_keys(group_by)?) };
        let having = self.tests(having.as_ref())?;
        let qualify = self.tests(qualify.as_ref())?;
        for definition in named_window {
            if let NamedWindowExpr::WindowSpec(window) = &definition.1 {
                self.window(window)?;
            }
        }
        let distinct = match distinct {
            None | Some(Distinct::All) => None,
            Some(Distinct::Distinct) => Some(self.block.outputs.iter().map(|output| output.term).collect()),
            Some(Distinct::On(keys)) => {
                Some(keys.iter().map(|key| self.order_key(key)).collect::<Bound<_>>()?)
            }
        };
        for key in ending.order.unwrap_or_default() {
            self.order_key(key)?;
        }
        if let Some(top) = top {
            ending.limit = ending.limit.min(match &top.quantity {
                Some(TopQuantity::Constant(rows)) if !top.percent => *rows as f64,
                Some(TopQuantity::Expr(rows)) => self.row_count(Some(rows), top.percent)?,
                _ => f64::INFINITY,
            });
        }
        Ok(Clauses { keys, having, qualify, distinct })
    }

    fn cost(&mut self, clauses: &Clauses, ending: Ending) -> Shape {
        let block = &self.block;
        let inputs: Vec<Input> = block.sources.iter().map(|source| scanned(source, self.schema)).collect();
        let mut shape = self.operators.scan_and_join(&inputs, &block.conditions);
        let width = block.outputs.iter().map(|output| output.term.statistics().width).sum();
        let rows = Shape { width, ..shape };
        // Only the merge can tell which rows to skip.
        let limit = ending.limit + ending.offset;
        let mut scan = Scan { rows, groups: None, is_ordered: ending.order.is_some(), limit };
        if clauses.keys.is_some() || block.aggregates {
            let (counts, key_width) = key_statistics(clauses.keys.as_deref().unwrap_or_default());
            scan.groups = Some(Operators::default().aggregate(shape, &counts, key_width, &[]));
            let computed = block.outputs.iter().filter(|output| output.term.trace.aggregate).count();
            shape = self.operators.aggregate(
                shape,
                &counts,
                key_width + COMPUTED_WIDTH * computed as f64,
                &clauses.having,
            );
        }
        if block.windows {
            shape = self.operators.sort(shape, f64::INFINITY);
        }
        shape = shape.filtered(clauses.qualify.iter().copied());
        if let Some(keys) = &clauses.distinct {
            shape = self.operators.aggregate(shape, &key_statistics(keys).0, width, &[]);
        }
        let is_one_table = matches!(&block.sources[..], [source] if source.table.is_some());
        self.mergeability
            .note_select((is_one_table && !block.windows && clauses.distinct.is_none()).then_some(scan));
        self.sorted(shape, ending)
    }

    fn tests(&mut self, predicate: Option<&Expr>) -> Bound<Vec<Test>> {
        let conditions = predicate.map(|predicate| self.conditions(predicate)).transpose()?;
        Ok(conditions.into_iter().flatten().map(|condition| condition.test).collect())
    }

    fn group_keys(&mut self, group_by: &GroupByExpr) -> Bound<Vec<Term>> {
        let (GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers)) = group_by;
        let sets = modifiers.iter().filter_map(|modifier| match modifier {
            GroupByWithModifier::GroupingSets(sets) => Some(sets),
            GroupByWithModifier::Rollup | GroupByWithModifier::Cube | GroupByWithModifier::Totals => None,
        });
        let (mut terms, mut pending): (Vec<Term>, Vec<&Expr>) = (Vec::new(), sets.collect());
        match group_by {
            GroupByExpr::All(_) => terms.extend(
                self.block.outputs.iter().map(|output| output.term).filter(|term| !term.trace.aggregate),
            ),
            GroupByExpr::Expressions(keys, _) => pending.extend(keys.iter().rev()),
        }
        while let Some(key) = pending.pop() {
            match key {
                Expr::GroupingSets(sets) | Expr::Cube(sets) | Expr::Rollup(sets) => {
                    pending.extend(sets.iter().flatten())
                }
                Expr::Tuple(keys) => pending.extend(keys),
                key => terms.push(self.key(key)?),
            }
        }
        Ok(terms)
    }

    /// An expression, or the position of an output.
    fn key(&mut self, key: &Expr) -> Bound<Term> {
        let term = self.term(key)?;
        let (Expr::Value(_), Value::Constant(Constant::Number(position))) = (key, term.value) else {
            return Ok(term);
        };
        let output = (position as usize).checked_sub(1).and_then(|position| self.block.outputs.get(position));
        output
            .map(|output| output.term)
            .ok_or_else(|| self.refuse(format!("the select list has no column {position}")))
    }

    /// As [`Binder::key`], but here every database prefers the name of an output to that of a column.
    fn order_key(&mut self, key: &Expr) -> Bound<Term> {
        let Expr::Identifier(identifier) = key else { return self.key(key) };
        self.spend(self.block.outputs.len())?;
        let name = Name::of(identifier);
        let named = |output: &&Output| output.name.as_ref().is_some_and(|own| own.surely_matches(&name));
        let Some(&Output { term, .. }) = self.block.outputs.iter().find(named) else { return self.key(key) };
        self.evidence.explain(identifier);
        Ok(term)
    }
}

/// A source at the width of the columns that are read, or else of the one by which its rows are counted.
fn scanned(source: &FromItem, schema: &Schema) -> Input {
    let widths = source.relation.fields.iter().map(|field| field.statistics.width);
    let read = widths.clone().zip(&source.read).filter(|&(_, &read)| read).map(|(width, _)| width);
    let counted = || match source.table {
        Some(table) => source.relation.fields[schema.counted_columns[table]].statistics.width,
        None => widths.clone().reduce(f64::min).unwrap_or(0.0),
    };
    let width = read.reduce(|sum, width| sum + width).unwrap_or_else(counted);
    Input { shape: Shape { rows: source.relation.rows, width }, outer: source.outer }
}

/// The distinct counts of the keys, and their width. A column counts once.
fn key_statistics(keys: &[Term]) -> (Vec<Option<f64>>, f64) {
    let mut seen = BTreeSet::new();
    let fresh = keys.iter().filter(|key| !matches!(key.value, Value::Column(id, _) if !seen.insert(id)));
    let (counts, widths): (_, Vec<f64>) =
        fresh.map(Term::statistics).map(|key| (key.distinct, key.width)).unzip();
    (counts, widths.iter().sum())
}
