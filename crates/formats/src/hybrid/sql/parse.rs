//! Tokens to a syntax tree.

use sqlparser::ast::Query;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan};

use super::Refusal;
use super::dialect::{Common, Dialect};

pub(super) const MAX_NESTING: usize = 200;

/// Parses a statement by the database's own grammar, or failing that by the common one.
pub(super) fn query(tokens: &[TokenWithSpan], dialect: Dialect) -> Result<Box<Query>, Refusal> {
    match &tokens[0].token {
        Token::LParen => {}
        Token::Word(word) if matches!(word.keyword, Keyword::SELECT | Keyword::WITH | Keyword::VALUES) => {}
        other => {
            let message = format!("only queries can be analysed, and this statement starts with `{other}`");
            return Err(Refusal::new(tokens[0].span.start, message)
                .help("start with SELECT, and write a view as WITH name AS (...)"));
        }
    }
    let common = || parsed(tokens, &Common(dialect));
    match dialect.grammar() {
        Some(own) => parsed(tokens, own).or_else(|refusal| common().or(Err(refusal))),
        None => common(),
    }
}

fn parsed(
    tokens: &[TokenWithSpan],
    grammar: &dyn sqlparser::dialect::Dialect,
) -> Result<Box<Query>, Refusal> {
    let mut parser =
        Parser::new(grammar).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens.to_vec());
    let query = parser.parse_query().map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_deep(tokens[0].span.start),
        ParserError::ParserError(text) | ParserError::TokenizerError(text) => syntax_error(&text, tokens),
    })?;
    match parser.peek_token_ref() {
        TokenWithSpan { token: Token::EOF, .. } => Ok(query),
        TokenWithSpan { token, span } => {
            let message = format!("this is not SQL that can be read: the query should end before `{token}`");
            Err(Refusal::new(span.start, message).help("if another query starts here, put `;` before it"))
        }
    }
}

/// Only the parser's messages about what it expected are written for people. Others print its own types.
fn syntax_error(text: &str, tokens: &[TokenWithSpan]) -> Refusal {
    let (message, at) = split_location(text).unwrap_or((text, tokens[tokens.len() - 1].span.end));
    let cause = match tokens.iter().find(|token| token.span.start == at) {
        _ if message.starts_with("Expected: ") => lower_first(message),
        Some(token) => format!("`{token}` cannot stand here"),
        None => "it is malformed or incomplete".to_owned(),
    };
    Refusal::new(at, format!("this is not SQL that can be read: {cause}"))
}

pub(super) fn too_deep(at: Location) -> Refusal {
    Refusal::new(at, format!("this query is nested beyond the limit of {MAX_NESTING} levels"))
}

/// The parser gives a place only as the end of its message.
fn split_location(text: &str) -> Option<(&str, Location)> {
    let (message, place) = text.rsplit_once(" at Line: ")?;
    let (line, column) = place.split_once(", Column: ")?;
    Some((message, Location::new(line.parse().ok()?, column.parse().ok()?)))
}

pub(super) fn lower_first(message: &str) -> String {
    let mut characters = message.chars();
    characters.next().into_iter().flat_map(char::to_lowercase).chain(characters).collect()
}
