//! Text to syntax trees, within limits.

use sqlparser::ast::Query;
use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

use super::Refusal;

const LONGEST_TEXT: usize = 4_000_000;
const MOST_TOKENS: usize = 200_000;
pub(super) const DEEPEST_NESTING: usize = 200;

/// Standard SQL with the common extensions that the analysis understands.
#[derive(Debug)]
struct Common;

macro_rules! enable {
    ($($feature:ident),*) => {$(
        fn $feature(&self) -> bool {
            true
        }
    )*};
}

impl Dialect for Common {
    /// As in PostgreSQL, anything beyond ASCII counts as a letter, since many scripts need combining marks.
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_ascii_alphabetic()
            || character == '_'
            || !(character.is_ascii() || character.is_whitespace())
    }

    fn is_identifier_part(&self, character: char) -> bool {
        self.is_identifier_start(character) || character.is_ascii_digit() || character == '$'
    }

    enable!(
        supports_filter_during_aggregation,
        supports_group_by_expr,
        supports_group_by_with_modifier,
        supports_limit_comma,
        // MySQL runs what stands in `/*! ... */`.
        supports_multiline_comment_hints,
        supports_nested_comments,
        supports_parens_around_table_factor,
        supports_projection_trailing_commas,
        supports_select_wildcard_except,
        supports_select_wildcard_exclude,
        supports_string_escape_constant,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg
    );
}

/// The tokens of each statement, without spaces and comments. There is at least one statement.
pub(super) fn statements(text: &str) -> Result<Vec<Vec<TokenWithSpan>>, Refusal> {
    if text.len() > LONGEST_TEXT {
        let message = format!("this SQL is over the limit of {LONGEST_TEXT} bytes");
        return Err(Refusal::new(Location::empty(), message).help("split it into several files"));
    }
    // A lone CR must end a `--` comment, and joining files leaves byte-order marks between their queries.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{feff}', " ");
    let tokens = Tokenizer::new(&Common, &text).tokenize_with_location();
    let tokens = tokens.map_err(|error| Refusal::new(error.location, lower_first(&error.message)))?;
    let mut statements = vec![Vec::new()];
    let (mut depth, mut last) = (0_usize, 0);
    for token in tokens {
        let refuse = |message: String| Refusal::new(token.span.start, message);
        match &token.token {
            Token::Whitespace(_) => continue,
            Token::SemiColon if statements[last].is_empty() => continue,
            Token::SemiColon => {
                statements.push(Vec::new());
                (depth, last) = (0, last + 1);
                continue;
            }
            Token::LParen if depth == DEEPEST_NESTING => return Err(too_deep(token.span.start)),
            Token::LParen => depth += 1,
            Token::RParen => depth = depth.saturating_sub(1),
            Token::SingleQuotedString(text) if text.contains("\\'") => {
                let message = "databases disagree on where a string with `\\'` ends".to_owned();
                return Err(refuse(message).help("write a quote inside a string as `''`"));
            }
            Token::Word(word) if word.quote_style.is_none() && word.value.contains(['‘', '’', '“', '”']) =>
            {
                return Err(refuse("SQL has no curly quotes".to_owned())
                    .help("write ' around text and \" around names"));
            }
            _ => {}
        }
        if statements[last].len() == MOST_TOKENS {
            return Err(refuse(format!("this query is over the limit of {MOST_TOKENS} words and symbols")));
        }
        statements[last].push(token);
    }
    statements.retain(|statement| !statement.is_empty());
    if statements.is_empty() {
        Err(Refusal::new(Location::empty(), "there is no query here"))
    } else {
        Ok(statements)
    }
}

/// Parses one of the [`statements`].
pub(super) fn query(tokens: Vec<TokenWithSpan>) -> Result<Box<Query>, Refusal> {
    let (start, end) = (tokens[0].span.start, tokens[tokens.len() - 1].span.end);
    match &tokens[0].token {
        Token::LParen => {}
        Token::Word(word) if matches!(word.keyword, Keyword::SELECT | Keyword::WITH | Keyword::VALUES) => {}
        other => {
            let message = format!("only queries can be analysed, and this statement starts with `{other}`");
            return Err(Refusal::new(start, message)
                .help("start with SELECT, and write a view as WITH name AS (...)"));
        }
    }
    let mut parser =
        Parser::new(&Common).with_recursion_limit(DEEPEST_NESTING).with_tokens_with_locations(tokens);
    let query = parser.parse_query().map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_deep(start),
        ParserError::ParserError(text) | ParserError::TokenizerError(text) => {
            let (message, at) = split_location(&text).unwrap_or((&text, end));
            Refusal::new(at, format!("this is not SQL that can be read: {}", lower_first(message)))
        }
    })?;
    match parser.peek_token_ref() {
        TokenWithSpan { token: Token::EOF, .. } => Ok(query),
        TokenWithSpan { token, span } => {
            let message = format!("this is not SQL that can be read: the query should end before `{token}`");
            Err(Refusal::new(span.start, message).help("if another query starts here, put `;` before it"))
        }
    }
}

pub(super) fn too_deep(at: Location) -> Refusal {
    Refusal::new(at, format!("this query is nested beyond the limit of {DEEPEST_NESTING} levels"))
}

/// The parser gives a place only as the end of its message.
fn split_location(text: &str) -> Option<(&str, Location)> {
    let (message, place) = text.rsplit_once(" at Line: ")?;
    let (line, column) = place.split_once(", Column: ")?;
    Some((message, Location::new(line.parse().ok()?, column.parse().ok()?)))
}

fn lower_first(message: &str) -> String {
    let mut characters = message.chars();
    characters.next().into_iter().flat_map(char::to_lowercase).chain(characters).collect()
}
