//! SQL to the columns that it needs and the bytes that it moves.
//!
//! A column that is missed would hide a disclosure. So every node of the syntax tree is either analysed or
//! refused: structs are taken apart without `..` wherever a field could name data, and a variant that is not
//! listed is an error. Databases also read the same text differently, so [`guard`] then checks the raw text
//! for any sensitive or barred column that was not counted.

mod binder;
mod condition;
mod constant;
mod date;
mod dialect;
mod expression;
mod from;
mod function;
mod guard;
mod lexer;
mod name;
mod parse;
mod partial;
mod projection;
mod query;
mod scope;
mod select;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Position;
use cumulo_model::hybrid::TableId;
use sqlparser::tokenizer::Location;

use self::lexer::{Kind, Lexer, Piece};
use self::tokens::Locator;

pub(super) use binder::Schema;
pub(super) use constant::Constant;
pub(super) use dialect::Dialect;
pub(super) use partial::Partial;

/// The values of `:name` placeholders.
pub(super) type Parameters = BTreeMap<String, Option<Constant>>;

/// What one query needs and does.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Analysis {
    /// Each column as its table and its position there.
    pub needs: BTreeSet<(TableId, usize)>,
    /// The input and output of all its operators.
    pub operator_bytes: f64,
    pub result_bytes: f64,
    /// What it returns over a share of the rows, if such results can be merged.
    pub partial: Option<Partial>,
    /// The parameters that it uses.
    pub parameters: BTreeSet<String>,
}

/// Why SQL is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Refusal {
    pub at: Position,
    pub message: String,
    pub help: Option<String>,
}

impl Refusal {
    fn new(at: Location, message: impl Into<String>) -> Refusal {
        let at = Position { line: at.line.max(1) as usize, column: at.column.max(1) as usize };
        Refusal { at, message: message.into(), help: None }
    }

    fn help(self, help: impl Into<String>) -> Refusal {
        Refusal { help: Some(help.into()), ..self }
    }
}

const MAX_TEXT: usize = 4_000_000;
/// Room for the deepest nesting that is allowed, in a build without optimisation.
const BASE_STACK: usize = 64 << 20;
/// The parser builds `a + b + c ...` in a loop, but as a tree that is as deep as it is long, and that tree
/// is dropped and printed by recursion.
const STACK_PER_TOKEN: usize = 1 << 10;

/// The text with plain line ends, and without the byte-order marks that joining files leaves.
fn tidied(text: &str) -> String {
    let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
    text.replace(line_end, "\n").replace('\u{feff}', " ")
}

/// Refuses a comment that ends with its line, for SQL whose lines have been joined.
pub(super) fn forbid_line_comments(text: &str, dialect: Dialect) -> Result<(), Refusal> {
    let Some(comment) =
        Lexer::new(text, 0, dialect.readings()[0]).find(|piece| piece.kind == Kind::LineComment)
    else {
        return Ok(());
    };
    let at = Locator::new(text).locate(comment.range.start);
    Err(Refusal::new(
        at,
        "YAML has joined the lines of this SQL, so this comment swallows the lines after it",
    )
    .help("write `sql: |`, which keeps the lines apart"))
}

/// Analyses each of the queries in `text`, which are separated by semicolons.
pub(super) fn analyse(
    text: &str,
    schema: &Schema,
    parameters: &Parameters,
) -> Result<Vec<Analysis>, Refusal> {
    if text.len() > MAX_TEXT {
        let message = format!("this SQL is over the limit of {MAX_TEXT} bytes");
        return Err(Refusal::new(Location::empty(), message).help("split it into several files"));
    }
    let text = tidied(text);
    let readings = schema.dialect.readings();
    let pieces: Vec<Piece> = Lexer::new(&text, 0, readings[0]).collect();
    let statements = tokens::statements(&text, &pieces, schema.dialect)?;
    let words =
        if schema.guarded.exist() { words::words(&text, &pieces, &readings[1..])? } else { Vec::new() };
    let longest = statements.iter().map(Vec::len).max().unwrap_or(0);
    let work = move || {
        let mut analyses = Vec::new();
        let mut rest = &words[..];
        for (position, tokens) in statements.iter().enumerate() {
            let next = statements.get(position + 1).map(|next| next[0].span.start);
            let (own, later) =
                rest.split_at(rest.partition_point(|word| next.is_none_or(|next| word.at < next)));
            rest = later;
            let query = parse::query(tokens, schema.dialect)?;
            analyses.push(binder::Binder::new(schema, parameters, tokens).statement(&query, tokens, own)?);
        }
        Ok(analyses)
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(BASE_STACK + STACK_PER_TOKEN * longest);
        let failed =
            |cause: &str| Refusal::new(Location::empty(), format!("the SQL could not be analysed: {cause}"));
        let thread = builder.spawn_scoped(scope, work).map_err(|error| failed(&error.to_string()))?;
        thread.join().map_err(|_| failed("the parser failed"))?
    })
}
