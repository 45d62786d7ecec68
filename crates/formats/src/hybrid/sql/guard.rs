//! The second check: no sensitive or barred column may be named in the text, or be read by some database,
//! without having been counted.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::hybrid::{Catalog, TableId};
use sqlparser::ast::Ident;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan};

use super::Refusal;
use super::binder::{Binder, Bound};
use super::dialect::Dialect;
use super::words::{Word, disagreement, keys};

/// In disputed text these could bring in columns that no word names.
const STRUCTURAL: [&str; 7] = ["distinct", "group", "join", "natural", "select", "table", "values"];

/// A table, and a position in it.
pub(super) type ColumnId = (TableId, usize);

/// The columns that must not leave unseen.
#[derive(Default)]
pub(super) struct Guarded {
    /// With the words of each name, by the first of them.
    columns: BTreeMap<String, Vec<(Vec<String>, ColumnId)>>,
    /// The words in the names of their tables.
    tables: BTreeSet<String>,
    exist: bool,
}

impl Guarded {
    pub fn new(catalog: &Catalog) -> Guarded {
        let mut guarded = Guarded::default();
        for (id, table) in catalog.tables.entries() {
            for (position, column) in table.columns.iter().enumerate() {
                if table.is_guarded(column) {
                    let words = keys(&column.name);
                    let first = words.first().cloned().unwrap_or_default();
                    guarded.columns.entry(first).or_default().push((words, (id, position)));
                    guarded.tables.extend(keys(&table.name));
                    guarded.exist = true;
                }
            }
        }
        guarded
    }

    pub fn exist(&self) -> bool {
        self.exist
    }
}

/// A way in which some database reads columns that the analysis does not count.
#[derive(Clone, Copy, Debug)]
pub(super) struct Doubt {
    pub cause: &'static str,
    pub remedy: &'static str,
}

/// What the analysis of one query leaves for the check.
#[derive(Default)]
pub(super) struct Evidence {
    /// The end of each name that stands for the same thing in every database, by its start.
    explained: BTreeMap<Location, Location>,
    /// Columns of an outer block, with their qualifiers. An inner source of that name might capture them.
    pub correlated: Vec<(Span, String)>,
    /// How many sources have each name.
    pub source_names: BTreeMap<String, usize>,
    doubts: BTreeMap<ColumnId, (Location, Doubt)>,
    /// Where a column may be named by its position, as in `$3`.
    pub positional: Option<Location>,
}

impl Evidence {
    pub fn explain(&mut self, name: &Ident) {
        self.explained.insert(name.span.start, name.span.end);
    }

    fn explains(&self, word: &Word) -> bool {
        let before = self.explained.range(..=word.at).next_back();
        !word.is_disputed && before.is_some_and(|(_, &end)| word.at < end)
    }
}

impl Binder<'_> {
    /// Notes that some database reads these columns of a table here.
    pub fn doubt(
        &mut self,
        table: TableId,
        positions: impl IntoIterator<Item = usize>,
        doubt: Doubt,
    ) -> Bound<()> {
        let listed = &self.schema.catalog.tables[table];
        for position in positions {
            self.spend(1)?;
            if listed.is_guarded(&listed.columns[position]) {
                self.evidence.doubts.entry((table, position)).or_insert((self.at, doubt));
            }
        }
        Ok(())
    }

    /// As [`Binder::doubt`], for all of them.
    pub fn doubt_table(&mut self, table: TableId, doubt: Doubt) -> Bound<()> {
        self.doubt(table, 0..self.schema.catalog.tables[table].columns.len(), doubt)
    }

    /// Refuses the query if it might read a guarded column that is not among its needs.
    pub fn check_guarded(&mut self, tokens: &[TokenWithSpan], words: &[Word]) -> Bound<()> {
        self.explain_the_rest(tokens);
        let guarded = &self.schema.guarded;
        let aliases: BTreeSet<String> =
            self.evidence.source_names.keys().flat_map(|name| keys(name)).collect();
        for (position, word) in words.iter().enumerate() {
            let reaches = STRUCTURAL.contains(&word.key.as_str())
                || guarded.tables.contains(&word.key)
                || aliases.contains(&word.key);
            if word.is_disputed && reaches {
                return Err(disagreement(word.at, &format!("`{}`", word.key)));
            }
            for (name, column) in guarded.columns.get(&word.key).into_iter().flatten() {
                self.spend(name.len())?;
                if self.scanned.contains(&column.0) && !self.needs.contains(column) {
                    self.check_name(&words[position..], name, *column)?;
                }
            }
        }
        self.check_doubts()
    }

    fn check_name(&self, words: &[Word], name: &[String], column: ColumnId) -> Bound<()> {
        let Some((written, after)) = words.split_at_checked(name.len()) else { return Ok(()) };
        let is_part_of_another = written[0].continues || after.first().is_some_and(|next| next.continues);
        if is_part_of_another
            || !written.iter().map(|word| &word.key).eq(name)
            || written.iter().all(|word| self.evidence.explains(word))
        {
            return Ok(());
        }
        let column = self.described(column);
        if written.iter().any(|word| word.is_disputed) {
            return Err(disagreement(written[0].at, &format!("the name of {column},")));
        }
        let message = format!("this names {column}, in a place where it was not counted as read");
        Err(Refusal::new(written[0].at, message).help(
            "if the column is meant, write it as table.column; if not, use another word, such as a different alias",
        ))
    }

    fn check_doubts(&mut self) -> Bound<()> {
        if let Some(at) = self.evidence.positional {
            self.at = at;
            let doubt = Doubt {
                cause: "in Snowflake this stands for a column by its position",
                remedy: "write a placeholder as `:name`, or name the database in `catalog.dialect`",
            };
            for table in self.scanned.clone() {
                self.doubt_table(table, doubt)?;
            }
        }
        match self.evidence.doubts.iter().find(|(column, _)| !self.needs.contains(column)) {
            Some((&column, &(at, doubt))) => {
                let message = format!("{}, so it may read {}", doubt.cause, self.described(column));
                Err(Refusal::new(at, message).help(doubt.remedy))
            }
            None => Ok(()),
        }
    }

    fn described(&self, (table, position): ColumnId) -> String {
        let table = &self.schema.catalog.tables[table];
        let column = &table.columns[position];
        let why = if column.never_public { "never_public" } else { "sensitive" };
        format!("`{}.{}`, which is {why}", table.name, column.name)
    }

    /// Explains the correlated names that nothing can capture, and the words whose neighbours rule out a column.
    fn explain_the_rest(&mut self, tokens: &[TokenWithSpan]) {
        let evidence = &mut self.evidence;
        for (span, qualifier) in &evidence.correlated {
            if evidence.source_names.get(qualifier) == Some(&1) {
                evidence.explained.insert(span.start, span.end);
            }
        }
        for (position, token) in tokens.iter().enumerate() {
            let near = |offset| position.checked_add_signed(offset).and_then(|at| tokens.get(at));
            let around = [-2, -1, 0, 1].map(|offset| near(offset).map_or(&Token::EOF, |token| &token.token));
            if is_no_column(around, self.schema.dialect) {
                evidence.explained.insert(token.span.start, token.span.end);
            }
        }
    }
}

/// Whether the third of four tokens can be a column in no database.
fn is_no_column(tokens: [&Token; 4], dialect: Dialect) -> bool {
    use Keyword::*;
    let keywords = tokens.map(|token| if let Token::Word(word) = token { word.keyword } else { NoKeyword });
    match (tokens, keywords) {
        ([_, before, Token::Number(..), _], _) => *before != Token::LBracket,
        ([_, Token::Period, ..], _) | (_, [_, _, NoKeyword, _]) => {
            matches!(tokens, [_, _, Token::Word(_), Token::LParen])
        }
        (_, [_, _, AND | AS | CASE | ELSE | FROM | IN | NOT | ON | OR | SELECT | THEN | WHEN | WHERE, _])
        | (_, [_, _, GROUP | ORDER | PARTITION, BY] | [_, GROUP | ORDER | PARTITION, BY, _])
        | ([_, _, _, Token::LParen] | [_, Token::DoubleColon, ..], _)
        | ([_, _, _, Token::RParen], [_, AS, DATE | DATETIME | TEXT | TIME | TIMESTAMP, _])
        | ([_, Token::LParen, ..], [EXTRACT, _, _, FROM])
        | ([_, Token::Number(..) | Token::SingleQuotedString(_), ..], [INTERVAL, ..]) => true,
        // SQLite reads `date '2024-01-31'` as a column with an alias.
        ([.., Token::SingleQuotedString(_)], [_, _, DATE | TIME | TIMESTAMP | INTERVAL, _]) => {
            !dialect.may_be(&[Dialect::Sqlite])
        }
        _ => false,
    }
}
