//! FROM: tables, subqueries and their joins.

use std::collections::BTreeSet;
use std::sync::Arc;

use cumulo_model::hybrid::estimate::{Condition, InputSet, Outer, Test};
use cumulo_model::hybrid::{TableId, same_name_key};
use sqlparser::ast::{
    Expr, Ident, Join, JoinConstraint, JoinOperator, TableAlias, TableFactor, TableWithJoins,
};

use super::binder::{Binder, Bound, Relation};
use super::dialect::Dialect;
use super::guard::Doubt;
use super::name::{Name, dotted, parts};
use super::scope::{FieldId, FromItem};

const JOIN_AFTER_COMMA: Doubt = Doubt {
    cause: "some databases also join this with the tables before the comma",
    remedy: "write the join with ON, or name the database in `catalog.dialect`",
};
const OTHER_CASE: Doubt = Doubt {
    cause: "where letter case matters this is the table, and not the WITH query",
    remedy: "give the WITH query a name of its own",
};

/// Where a table or a tree of joins starts among the block's sources and visible columns.
#[derive(Clone, Copy)]
struct Start {
    source: usize,
    visible: usize,
}

impl Binder<'_> {
    fn next_start(&self) -> Start {
        Start { source: self.block.sources.len(), visible: self.block.visible.len() }
    }

    pub fn join_tree(&mut self, tree: &TableWithJoins) -> Bound<()> {
        let left = self.next_start();
        self.table_factor(&tree.relation, false)?;
        for Join { relation, join_operator, global: _ } in &tree.joins {
            let right = self.next_start();
            let (keeps_left, keeps_right, constraint) = match join_operator {
                JoinOperator::Join(on) | JoinOperator::Inner(on) | JoinOperator::CrossJoin(on) => {
                    (false, false, Some(on))
                }
                JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (true, false, Some(on)),
                JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (false, true, Some(on)),
                JoinOperator::FullOuter(on) => (true, true, Some(on)),
                JoinOperator::CrossApply => (false, false, None),
                JoinOperator::OuterApply => (true, false, None),
                _ => return Err(self.unsupported_node(relation, "this kind of join")),
            };
            self.table_factor(relation, constraint.is_none())?;
            let outer = Outer { left: keeps_left, right: keeps_right };
            self.block.sources[right.source].outer = outer;
            self.block.first_in_scope = left.source;
            let conditions = self.constraint(constraint.unwrap_or(&JoinConstraint::None), left, right)?;
            let before = InputSet::of(left.source..right.source);
            let joined = InputSet::of(right.source..self.block.sources.len());
            for mut condition in conditions {
                // The rows of a side that an outer join keeps cannot be filtered out before the join.
                if (outer.left && condition.inputs.within(before))
                    || (outer.right && condition.inputs.within(joined))
                {
                    condition.inputs = before | joined;
                }
                self.block.conditions.push(condition);
            }
        }
        self.block.first_in_scope = 0;
        Ok(())
    }

    fn constraint(
        &mut self,
        constraint: &JoinConstraint,
        left: Start,
        right: Start,
    ) -> Bound<Vec<Condition>> {
        let (before, joined) = self.block.visible.split_at(right.visible);
        let before = before[left.visible..].to_vec();
        let joined = joined.to_vec();
        let columns: Vec<Ident> = match constraint {
            JoinConstraint::None => return Ok(Vec::new()),
            JoinConstraint::On(predicate) => return self.conditions(predicate),
            JoinConstraint::Using(names) => self.plain_names(names)?,
            JoinConstraint::Natural => {
                let name = |&id: &FieldId| self.block.field(id).name.as_deref();
                // Databases name such a column after what it casts or selects, and would join on that.
                if before.iter().chain(&joined).any(|id| name(id).is_none()) {
                    return Err(self.unsupported("a NATURAL join with a computed column that has no alias"));
                }
                let keys: BTreeSet<&str> =
                    joined.iter().filter_map(name).map(|name| name.key.as_str()).collect();
                let shared = before.iter().filter_map(name).filter(|name| keys.contains(name.key.as_str()));
                shared.map(|name| Ident::new(&name.text)).collect()
            }
            JoinConstraint::UsingAlias(..) => return Err(self.unsupported("USING with an alias")),
        };
        let is_natural = *constraint == JoinConstraint::Natural;
        self.doubt_earlier_tables(left, &joined, if is_natural { None } else { Some(&columns) })?;
        let mut conditions = Vec::new();
        let mut merged = Vec::new();
        let mut paired = BTreeSet::new();
        for column in &columns {
            self.evidence.explain(column);
            let pair = [self.only_column(0, &before, column)?, self.only_column(0, &joined, column)?];
            let [one, two] = pair.map(|id| self.column_term(0, id));
            let test = self.equality(one, two).unwrap_or(Test::Other);
            conditions.push(Condition { inputs: one.trace.inputs | two.trace.inputs, test });
            merged.push(pair[0]);
            paired.extend(pair);
        }
        self.block.visible.truncate(left.visible);
        self.block.visible.extend(merged);
        self.block.visible.extend(before.into_iter().chain(joined).filter(|id| !paired.contains(id)));
        Ok(conditions)
    }

    /// Where a comma binds as tightly as JOIN, the keys of USING or NATURAL are also sought before it.
    fn doubt_earlier_tables(
        &mut self,
        left: Start,
        joined: &[FieldId],
        using: Option<&[Ident]>,
    ) -> Bound<()> {
        if !self.schema.dialect.may_be(&[Dialect::Sqlite, Dialect::Spark]) {
            return Ok(());
        }
        let earlier = self.block.visible[..left.visible].to_vec();
        for &id in joined {
            self.spend(earlier.len() + using.map_or(0, <[Ident]>::len))?;
            let Some(name) = self.block.field(id).name.as_deref() else { continue };
            if using.is_some_and(|keys| !keys.iter().any(|key| Name::of(key).matches(name))) {
                continue;
            }
            let mut keys = self.block.named(earlier.iter().copied(), name);
            if using.is_none() {
                // Databases name a computed column after what it casts or selects.
                keys.extend(earlier.iter().filter(|&&id| self.block.field(id).name.is_none()));
            }
            if !keys.is_empty() {
                keys.push(id);
            }
            for (source, position) in keys {
                if let Some(table) = self.block.sources[source].table {
                    self.doubt(table, [position], JOIN_AFTER_COMMA)?;
                }
            }
        }
        Ok(())
    }

    fn table_factor(&mut self, factor: &TableFactor, applied: bool) -> Bound<()> {
        match factor {
            TableFactor::Table {
                name,
                alias,
                with_hints,
                args: None,
                version: None,
                with_ordinality: false,
                json_path: None,
                sample: None,
                inheritance: None,
                partitions,
                index_directives: _,
            } if partitions.is_empty()
                && with_hints.iter().all(|hint| matches!(hint, Expr::Identifier(_))) =>
            {
                let name = parts(name).ok_or_else(|| self.unsupported("this table's name"))?;
                self.named_table(&name, alias.as_ref())
            }
            TableFactor::Derived { lateral, subquery, alias, sample: None } => {
                self.block.first_in_scope = if *lateral || applied { 0 } else { self.block.sources.len() };
                let relation = self.query(subquery, false)?;
                self.add_source(None, alias.as_ref(), None, relation)
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => self.join_tree(table_with_joins),
            other => Err(self.unsupported_node(other, "this item of FROM")),
        }
    }

    fn named_table(&mut self, parts: &[Ident], alias: Option<&TableAlias>) -> Bound<()> {
        self.reach(parts[0].span.start);
        self.spend(self.common_tables.len())?;
        let name = Name::of(&parts[parts.len() - 1]);
        let mut common =
            self.common_tables.iter().rev().filter(|(own, _)| parts.len() == 1 && own.matches(&name));
        let Some((own, relation)) = common.next() else {
            let table = self.table_named(parts)?;
            // The catalogue's order of columns need not be the table's.
            self.forbid(&[(
                alias.is_some_and(|alias| !alias.columns.is_empty()),
                "renaming a table's columns by position",
            )])?;
            self.scanned.insert(table);
            for part in parts.iter() {
                self.evidence.explain(part);
            }
            return self.add_source(Some(name), alias, Some(table), self.schema.relations[table].clone());
        };
        if !own.surely_matches(&name) && (common.next().is_some() || self.table_named(parts).is_ok()) {
            return Err(self
                .refuse(format!("`{}` is ambiguous", name.text))
                .help("give the WITH query a name of its own"));
        }
        let relation = relation.clone();
        if own.text != name.text
            && self.schema.dialect.may_be(&[Dialect::BigQuery, Dialect::MySql, Dialect::SqlServer])
            && let Ok(table) = self.table_named(parts)
        {
            self.doubt_table(table, OTHER_CASE)?;
        }
        self.add_source(Some(name), alias, None, relation)
    }

    /// The catalogue's table of this name, in which the catalogue's schema may be written or left out.
    pub fn table_named(&self, parts: &[Ident]) -> Bound<TableId> {
        let catalog = self.schema.catalog;
        let key = same_name_key(&dotted(parts));
        let prefix = catalog.schema.as_ref().map(|schema| same_name_key(schema) + ".");
        let within_schema = prefix.and_then(|prefix| match key.strip_prefix(&prefix) {
            Some(bare) => self.schema.tables.get(bare),
            None => self.schema.tables.get(&(prefix + &key)),
        });
        self.schema.tables.get(&key).or(within_schema).copied().ok_or_else(|| {
            let refusal =
                self.unknown("table", &dotted(parts), catalog.tables.iter().map(|table| table.name.as_str()));
            match parts {
                [schema @ .., table] if self.schema.tables.contains_key(&same_name_key(&table.value)) => {
                    refusal.help(format!(
                        "if it is the catalogue's `{}`, set `catalog.schema: {}`",
                        table.value,
                        dotted(schema)
                    ))
                }
                _ => refusal,
            }
        })
    }

    fn add_source(
        &mut self,
        name: Option<Name>,
        alias: Option<&TableAlias>,
        table: Option<TableId>,
        relation: Relation,
    ) -> Bound<()> {
        let position = self.block.sources.len();
        if position == InputSet::CAPACITY {
            return Err(self.refuse(format!("this FROM is over the limit of {} tables", InputSet::CAPACITY)));
        }
        self.spend(relation.fields.len())?;
        let (name, relation) = match alias {
            Some(alias) => self.aliased(alias, relation).map(|(name, relation)| (Some(name), relation))?,
            None => (name, relation),
        };
        if let Some(name) = &name {
            *self.evidence.source_names.entry(name.key.clone()).or_default() += 1;
        }
        let read = vec![false; relation.fields.len()];
        self.block.sources.push(FromItem { name, table, relation, read, outer: Outer::default() });
        self.block.visible.extend(self.block.fields_of(position));
        Ok(())
    }

    /// Applies `name (column, ...)`.
    pub fn aliased(&mut self, alias: &TableAlias, mut relation: Relation) -> Bound<(Name, Relation)> {
        let TableAlias { name, columns, at, explicit: _ } = alias;
        self.reach(name.span.start);
        self.forbid(&[(at.is_some(), "AT in an alias")])?;
        if columns.len() > relation.fields.len() {
            let given = columns.len();
            let held = relation.fields.len();
            return Err(
                self.refuse(format!("`{}` is given {given} column names, but has {held}", name.value))
            );
        }
        for (position, column) in columns.iter().enumerate() {
            Arc::make_mut(&mut relation.fields)[position].name = Some(Arc::new(Name::of(&column.name)));
        }
        Ok((Name::of(name), relation))
    }
}
