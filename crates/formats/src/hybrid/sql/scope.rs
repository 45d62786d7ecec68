//! Which column a name stands for.

use std::iter::once;
use std::sync::Arc;

use cumulo_model::hybrid::TableId;
use cumulo_model::hybrid::estimate::{Condition, InputSet, Outer};
use sqlparser::ast::{Ident, ObjectName};

use super::Refusal;
use super::binder::{Binder, Bound, Field, Relation};
use super::dialect::Dialect;
use super::expression::{Term, Trace, Value};
use super::guard::Doubt;
use super::name::{Name, dotted, parts};

const WHOLE_ROW: Doubt = Doubt {
    cause: "in some databases this name stands for a whole row",
    remedy: "give the table an alias that no column has",
};

/// A column of a block: the position of its source, and its own position there.
pub(super) type FieldId = (usize, usize);

/// A table or subquery in FROM.
pub(super) struct FromItem {
    /// Its alias, or else its own name.
    pub name: Option<Name>,
    pub table: Option<TableId>,
    pub relation: Relation,
    pub read: Vec<bool>,
    pub outer: Outer,
}

/// A column of the select list.
pub(super) struct Output {
    pub name: Option<Arc<Name>>,
    pub term: Term,
}

/// One SELECT.
#[derive(Default)]
pub(super) struct Block {
    pub sources: Vec<FromItem>,
    /// What `*` stands for and bare names can mean, in order. USING leaves one of each pair out.
    pub visible: Vec<FieldId>,
    /// Sources before this one are out of scope by the standard, though some databases search them.
    pub first_in_scope: usize,
    pub conditions: Vec<Condition>,
    pub outputs: Vec<Output>,
    /// What the expression being read has used of this block.
    pub trace: Trace,
    pub aggregates: bool,
    pub windows: bool,
}

impl Block {
    pub fn field(&self, (source, position): FieldId) -> &Field {
        &self.sources[source].relation.fields[position]
    }

    /// Those of `fields` that have this name.
    pub fn named(&self, fields: impl IntoIterator<Item = FieldId>, name: &Name) -> Vec<FieldId> {
        fields
            .into_iter()
            .filter(|&id| self.field(id).name.as_ref().is_some_and(|own| own.matches(name)))
            .collect()
    }

    pub fn fields_of(&self, source: usize) -> impl Iterator<Item = FieldId> + use<> {
        (0..self.sources[source].read.len()).map(move |position| (source, position))
    }

    fn names(&self, fields: impl IntoIterator<Item = FieldId>) -> impl Iterator<Item = &str> {
        fields.into_iter().filter_map(|id| Some(self.field(id).name.as_ref()?.text.as_str()))
    }
}

/// Something that a name may stand for.
struct Candidate<'b, T> {
    /// How many blocks out it is.
    level: usize,
    in_scope: bool,
    name: Option<&'b Name>,
    found: T,
}

impl Binder<'_> {
    /// The blocks from the inside out, so that the position of each is its level.
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        once(&self.block).chain(self.enclosing.iter().rev())
    }

    fn block_at(&mut self, level: usize) -> &mut Block {
        match self.enclosing.len().checked_sub(level) {
            Some(position) if level > 0 => &mut self.enclosing[position],
            _ => &mut self.block,
        }
    }

    /// The innermost candidate, unless it has a rival or some database would pass it over for another.
    fn choose<T>(&self, mut candidates: Vec<Candidate<T>>, name: &Name) -> Bound<Option<(usize, T)>> {
        candidates.sort_by_key(|candidate| (candidate.level, !candidate.in_scope));
        let mut candidates = candidates.into_iter();
        let Some(first) = candidates.next() else { return Ok(None) };
        let surely_named = first.name.is_some_and(|own| own.surely_matches(name));
        let rival = candidates.any(|other| {
            !first.in_scope
                || (other.level, other.in_scope) == (first.level, true)
                || !(surely_named || other.name == first.name)
        });
        if rival {
            return Err(self.ambiguous(name));
        }
        Ok(Some((first.level, first.found)))
    }

    fn ambiguous(&self, name: &Name) -> Refusal {
        self.refuse(format!("`{}` is ambiguous", name.text))
            .help("give each table its own alias, and write columns as alias.column")
    }

    /// Notes that a column is read.
    pub fn read(&mut self, level: usize, id: FieldId) -> Value {
        let block = self.block_at(level);
        let statistics = block.field(id).statistics;
        block.trace.add(Trace::column(InputSet::only(id.0), statistics.distinct));
        let source = &mut block.sources[id.0];
        source.read[id.1] = true;
        if let Some(table) = source.table {
            self.needs.insert((table, id.1));
        }
        if level == 0 { Value::Column(id, statistics) } else { Value::Other }
    }

    /// Reads the column that a bare name stands for, if there is one.
    pub fn try_column(&mut self, identifier: &Ident) -> Bound<Option<Value>> {
        self.reach(identifier.span.start);
        self.spend(self.blocks().map(|block| block.visible.len() + block.outputs.len() + 1).sum())?;
        let name = Name::of(identifier);
        let mut candidates = Vec::new();
        for (level, block) in self.blocks().enumerate() {
            candidates.extend(block.named(block.visible.iter().copied(), &name).into_iter().map(|id| {
                Candidate {
                    level,
                    in_scope: id.0 >= block.first_in_scope,
                    name: block.field(id).name.as_deref(),
                    found: id,
                }
            }));
        }
        let found = self.choose(candidates, &name)?;
        self.doubt_rows(&name, found.map(|(level, _)| level))?;
        let Some((level, id)) = found else { return Ok(None) };
        if level == 0 {
            self.evidence.explain(identifier);
        }
        Ok(Some(self.read(level, id)))
    }

    /// DuckDB prefers a table of this name to a column further out, and BigQuery to one beside it too.
    fn doubt_rows(&mut self, name: &Name, column_level: Option<usize>) -> Bound<()> {
        let beside = usize::from(self.schema.dialect.may_be(&[Dialect::BigQuery]));
        let blocks = self.blocks().take(column_level.map_or(usize::MAX, |level| level + beside));
        let sources = blocks.flat_map(|block| &block.sources);
        let named = sources.filter(|source| source.name.as_ref().is_some_and(|own| own.matches(name)));
        for table in named.filter_map(|source| source.table).collect::<Vec<_>>() {
            self.doubt_table(table, WHOLE_ROW)?;
        }
        Ok(())
    }

    /// A column, or failing that an alias from the select list. Whichever a database prefers, the alias's
    /// columns have been counted already, so this order misses none.
    pub fn bare_name(&mut self, identifier: &Ident) -> Bound<Value> {
        if let Some(value) = self.try_column(identifier)? {
            return Ok(value);
        }
        let name = Name::of(identifier);
        let is_named = |source: &FromItem| source.name.as_ref().is_some_and(|own| own.matches(&name));
        if self.blocks().any(|block| block.sources.iter().any(is_named)) {
            return Err(self.unsupported(&format!("`{}`, which may stand for a whole row,", name.text)));
        }
        let mut outputs = self.block.outputs.iter();
        match outputs.find(|output| output.name.as_ref().is_some_and(|own| own.matches(&name))) {
            Some(&Output { term, .. }) => {
                self.block.trace.add(term.trace);
                Ok(term.value)
            }
            None if self.schema.dialect == Dialect::Oracle
                && matches!(name.key.as_str(), "rownum" | "sysdate" | "systimestamp") =>
            {
                Ok(Value::Other)
            }
            None => {
                let known = self.blocks().flat_map(|block| block.names(block.visible.iter().copied()));
                Err(self.unknown("column", &name.text, known))
            }
        }
    }

    /// The level and position of the source that `alias` or `schema.table` names.
    pub fn source_named(&mut self, qualifier: &[Ident]) -> Bound<(usize, usize)> {
        let Some(last) = qualifier.last() else { return Err(self.unsupported("a name without parts")) };
        self.reach(qualifier[0].span.start);
        self.spend(self.blocks().map(|block| block.sources.len() + 1).sum())?;
        let table = if qualifier.len() > 1 { Some(self.table_named(qualifier)?) } else { None };
        let name = Name::of(last);
        let mut candidates = Vec::new();
        for (level, block) in self.blocks().enumerate() {
            for (found, source) in block.sources.iter().enumerate() {
                if let Some(own) = source.name.as_ref().filter(|own| own.matches(&name))
                    && (table.is_none() || table == source.table)
                {
                    let in_scope = found >= block.first_in_scope;
                    candidates.push(Candidate { level, in_scope, name: Some(own), found });
                }
            }
        }
        // MySQL tells aliases apart by their case.
        let spelling = |candidate: &Candidate<usize>| candidate.name.is_some_and(|own| own.text == name.text);
        if candidates.first().is_some_and(|first| !spelling(first)) && candidates.iter().any(spelling) {
            return Err(self.ambiguous(&name));
        }
        self.choose(candidates, &name)?.ok_or_else(|| {
            let sources = self.blocks().flat_map(|block| &block.sources);
            let known = sources.filter_map(|source| Some(source.name.as_ref()?.text.as_str()));
            self.unknown("table or alias in FROM", &dotted(qualifier), known)
        })
    }

    /// Reads `alias.column`.
    pub fn qualified_name(&mut self, parts: &[Ident]) -> Bound<Value> {
        let Some((column, qualifier)) = parts.split_last() else { return Ok(Value::Other) };
        let (level, source) = self.source_named(qualifier)?;
        let fields: Vec<FieldId> = self.block_at(level).fields_of(source).collect();
        let id = self.only_column(level, &fields, column)?;
        if level == 0 {
            for part in parts.iter() {
                self.evidence.explain(part);
            }
        } else if let Some(alias) = qualifier.last() {
            self.evidence.correlated.push((column.span, Name::of(alias).key));
        }
        Ok(self.read(level, id))
    }

    /// The one of `fields` that has this name.
    pub fn only_column(&mut self, level: usize, fields: &[FieldId], column: &Ident) -> Bound<FieldId> {
        self.reach(column.span.start);
        self.spend(fields.len())?;
        let block = self.blocks().nth(level).unwrap_or(&self.block);
        match block.named(fields.iter().copied(), &Name::of(column))[..] {
            [id] => Ok(id),
            [] => Err(self.unknown("column", &column.value, block.names(fields.iter().copied()))),
            _ => Err(self
                .refuse(format!("`{}` is ambiguous", column.value))
                .help("give the columns aliases that differ")),
        }
    }

    /// The level and the columns of `*` or `alias.*`.
    pub fn star(&mut self, qualifier: Option<&[Ident]>) -> Bound<(usize, Vec<FieldId>)> {
        let (level, fields) = match qualifier {
            None => (0, self.block.visible.clone()),
            Some(qualifier) => {
                let (level, source) = self.source_named(qualifier)?;
                (level, self.block_at(level).fields_of(source).collect())
            }
        };
        self.spend(fields.len())?;
        Ok((level, fields))
    }

    /// Names of columns that may not be qualified.
    pub fn plain_names(&self, names: &[ObjectName]) -> Bound<Vec<Ident>> {
        let plain = |name| parts(name).filter(|parts| parts.len() == 1)?.pop();
        names
            .iter()
            .map(plain)
            .collect::<Option<_>>()
            .ok_or_else(|| self.unsupported("a dotted name in this list"))
    }

    /// The name of a column of any block.
    pub fn name_of(&mut self, level: usize, id: FieldId) -> Option<Arc<Name>> {
        self.block_at(level).field(id).name.clone()
    }
}
