//! The state of one query's analysis.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cumulo_model::hybrid::estimate::{COMPUTED_WIDTH, Operators, Shape};
use cumulo_model::hybrid::{Catalog, Domain, Table, TableId, same_name_key};
use cumulo_model::{IdVec, Problem};
use sqlparser::ast::{Query, Spanned};
use sqlparser::tokenizer::{Location, TokenWithSpan};

use super::dialect::Dialect;
use super::guard::{Evidence, Guarded};
use super::name::Name;
use super::partial::Mergeability;
use super::scope::Block;
use super::words::Word;
use super::{Analysis, Parameters, Refusal};

/// Comparisons of names and copies of columns. A query of real use takes a few thousand.
const MAX_STEPS: usize = 100_000_000;
/// The parser finds where a node starts by a recursion with large frames, so only in queries up to this long.
const MAX_TOKENS_TO_LOCATE: usize = 2_000;

pub(super) type Bound<T> = Result<T, Refusal>;

/// What is known of the values of a column or an expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Statistics {
    pub width: f64,
    pub distinct: Option<f64>,
    pub domain: Option<Domain>,
}

impl Statistics {
    pub fn computed(distinct: Option<f64>) -> Statistics {
        Statistics { width: COMPUTED_WIDTH, distinct, domain: None }
    }
}

/// A column of a table or of a query's result.
#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: Option<Arc<Name>>,
    pub statistics: Statistics,
}

/// A table, or a query's result.
#[derive(Clone, Debug)]
pub(super) struct Relation {
    pub rows: f64,
    pub fields: Arc<[Field]>,
}

impl Relation {
    pub fn shape(&self) -> Shape {
        Shape { rows: self.rows, width: self.fields.iter().map(|field| field.statistics.width).sum() }
    }
}

/// A catalogue, prepared for looking up names.
pub(in crate::hybrid) struct Schema<'a> {
    pub catalog: &'a Catalog,
    pub dialect: Dialect,
    pub(super) guarded: Guarded,
    /// The column of each table that is read when only its rows are counted.
    pub(super) counted_columns: IdVec<TableId, usize>,
    pub(super) relations: IdVec<TableId, Relation>,
    pub(super) tables: BTreeMap<String, TableId>,
    pub(super) functions: BTreeSet<String>,
}

impl<'a> Schema<'a> {
    pub fn new(catalog: &'a Catalog, dialect: Dialect) -> Schema<'a> {
        let relations = catalog.tables.iter().map(|table| {
            let fields = table.columns.iter().map(|column| Field {
                name: Some(Arc::new(Name::listed(&column.name))),
                statistics: Statistics {
                    width: column.width,
                    distinct: column.distinct.map(|count| count as f64),
                    domain: column.domain,
                },
            });
            Relation { rows: table.rows as f64, fields: fields.collect() }
        });
        Schema {
            catalog,
            dialect,
            guarded: Guarded::new(catalog),
            counted_columns: catalog.tables.iter().map(Table::counted_column).collect(),
            relations: relations.collect(),
            tables: catalog.tables.entries().map(|(id, table)| (same_name_key(&table.name), id)).collect(),
            functions: catalog.functions.iter().map(|name| same_name_key(name)).collect(),
        }
    }
}

pub(super) struct Binder<'a> {
    pub schema: &'a Schema<'a>,
    pub parameters: &'a Parameters,
    pub used_parameters: BTreeSet<String>,
    /// The innermost query block, and those around it from the outside in.
    pub block: Block,
    pub enclosing: Vec<Block>,
    /// The WITH queries in scope, innermost last.
    pub common_tables: Vec<(Name, Relation)>,
    pub operators: Operators,
    pub needs: BTreeSet<(TableId, usize)>,
    pub scanned: BTreeSet<TableId>,
    pub evidence: Evidence,
    pub mergeability: Mergeability,
    /// The last name or value that was read.
    pub at: Location,
    pub depth: usize,
    steps: usize,
    tokens: usize,
}

impl<'a> Binder<'a> {
    pub fn new(schema: &'a Schema<'a>, parameters: &'a Parameters, tokens: &[TokenWithSpan]) -> Binder<'a> {
        Binder {
            schema,
            parameters,
            used_parameters: BTreeSet::new(),
            block: Block::default(),
            enclosing: Vec::new(),
            common_tables: Vec::new(),
            operators: Operators::default(),
            needs: BTreeSet::new(),
            scanned: BTreeSet::new(),
            evidence: Evidence::default(),
            mergeability: Mergeability::default(),
            at: tokens[0].span.start,
            depth: 0,
            steps: 0,
            tokens: tokens.len(),
        }
    }

    pub fn statement(mut self, query: &Query, tokens: &[TokenWithSpan], words: &[Word]) -> Bound<Analysis> {
        let result = self.query(query, false)?;
        for &table in &self.scanned {
            if self.needs.range((table, 0)..=(table, usize::MAX)).next().is_none() {
                self.needs.insert((table, self.schema.counted_columns[table]));
            }
        }
        self.check_guarded(tokens, words)?;
        Ok(Analysis {
            needs: self.needs,
            operator_bytes: self.operators.bytes,
            result_bytes: result.shape().bytes(),
            partial: self.mergeability.of(query),
            parameters: self.used_parameters,
        })
    }

    /// Counts work that the query's length does not bound.
    pub fn spend(&mut self, steps: usize) -> Bound<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            return Err(self.refuse(format!("this query is over the limit of {MAX_STEPS} steps of analysis")));
        }
        Ok(())
    }

    pub fn refuse(&self, message: impl Into<String>) -> Refusal {
        Refusal::new(self.at, message)
    }

    pub fn unknown<'n>(&self, kind: &str, name: &str, known: impl IntoIterator<Item = &'n str>) -> Refusal {
        let Problem { message, help, .. } = Problem::unknown(kind, name, known);
        Refusal { help, ..self.refuse(message) }
    }

    /// Refuses a construct near the last name that was read.
    pub fn unsupported(&self, what: &str) -> Refusal {
        self.refuse(format!("{what} cannot be analysed, so the columns that this query needs are not known"))
            .help("rewrite it, or give the query's `needs` and times in place of its SQL")
    }

    /// Refuses the first construct that is present.
    pub fn forbid(&self, constructs: &[(bool, &str)]) -> Bound<()> {
        constructs
            .iter()
            .find(|(present, _)| *present)
            .map_or(Ok(()), |(_, what)| Err(self.unsupported(what)))
    }

    /// Refuses a node at its own start, where that can be had.
    pub fn unsupported_node(&mut self, node: &impl Spanned, what: &str) -> Refusal {
        if self.tokens <= MAX_TOKENS_TO_LOCATE {
            self.reach(node.span().start);
        }
        self.unsupported(what)
    }

    pub fn reach(&mut self, at: Location) {
        if at.line > 0 {
            self.at = at;
        }
    }
}
