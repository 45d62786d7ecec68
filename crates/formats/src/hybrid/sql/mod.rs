//! SQL to the columns that it needs and the bytes that it moves.
//!
//! A column that is missed would hide a disclosure. So every node of the syntax tree is either analysed or
//! refused: structs are taken apart without `..` wherever a field could name data, and a variant that is not
//! listed is an error.

mod binder;
mod condition;
mod constant;
mod expression;
mod from;
mod function;
mod name;
mod parse;
mod projection;
mod query;
mod scope;
mod select;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Position;
use cumulo_model::hybrid::TableId;
use sqlparser::tokenizer::Location;

pub(super) use binder::Schema;
pub(super) use constant::Constant;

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

/// Room for the deepest nesting that is allowed, in a build without optimisation.
const BASE_STACK: usize = 64 << 20;
/// The parser builds `a + b + c ...` in a loop, but as a tree that is as deep as it is long, and that tree
/// is dropped and printed by recursion.
const STACK_PER_TOKEN: usize = 1 << 10;

/// Analyses each of the queries in `text`, which are separated by semicolons.
pub(super) fn analyse(
    text: &str,
    schema: &Schema,
    parameters: &Parameters,
) -> Result<Vec<Analysis>, Refusal> {
    let statements = parse::statements(text)?;
    let longest = statements.iter().map(Vec::len).max().unwrap_or(0);
    let work = move || {
        let analyse_one = |tokens: Vec<_>| {
            let binder = binder::Binder::new(schema, parameters, &tokens);
            binder.statement(&*parse::query(tokens)?)
        };
        statements.into_iter().map(analyse_one).collect()
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(BASE_STACK + STACK_PER_TOKEN * longest);
        let failed =
            |cause: &str| Refusal::new(Location::empty(), format!("the SQL could not be analysed: {cause}"));
        let thread = builder.spawn_scoped(scope, work).map_err(|error| failed(&error.to_string()))?;
        thread.join().map_err(|_| failed("the parser failed"))?
    })
}
