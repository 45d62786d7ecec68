//! Text to the tokens of each statement. Our own lexer finds the strings, names and comments.

use sqlparser::ast::DataType;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer, Whitespace};

use super::Refusal;
use super::dialect::{Common, Dialect};
use super::lexer::{Kind, Piece};
use super::parse::{MAX_NESTING, lower_first, too_deep};

const MAX_TOKENS: usize = 200_000;

/// Turns ascending byte offsets into lines and columns.
pub(super) struct Locator<'a> {
    text: &'a str,
    offset: usize,
    at: Location,
}

impl Locator<'_> {
    pub fn new(text: &str) -> Locator<'_> {
        Locator { text, offset: 0, at: Location::new(1, 1) }
    }

    pub fn locate(&mut self, offset: usize) -> Location {
        for character in self.text[self.offset..offset].chars() {
            self.at = match character {
                '\n' => Location::new(self.at.line + 1, 1),
                _ => Location::new(self.at.line, self.at.column + 1),
            };
        }
        self.offset = offset;
        self.at
    }
}

/// The tokens of each statement, without spaces and comments. There is at least one statement.
pub(super) fn statements(
    text: &str,
    pieces: &[Piece],
    dialect: Dialect,
) -> Result<Vec<Vec<TokenWithSpan>>, Refusal> {
    let mut statements = Vec::new();
    for tokens in tokens(text, pieces, dialect)?.split(|token| token.token == Token::SemiColon) {
        if !tokens.is_empty() {
            check(tokens)?;
            statements.push(in_common_form(tokens));
        }
    }
    if statements.is_empty() {
        return Err(Refusal::new(Location::empty(), "there is no query here"));
    }
    Ok(statements)
}

fn tokens(text: &str, pieces: &[Piece], dialect: Dialect) -> Result<Vec<TokenWithSpan>, Refusal> {
    let mut tokens = Vec::new();
    let mut locator = Locator::new(text);
    // The text with its pieces blanked, so that everything else keeps its place.
    let mut code = String::with_capacity(text.len());
    let mut copied = 0;
    for piece in pieces {
        let start = piece.range.start - piece.prefix;
        code.push_str(&text[copied..start]);
        code.extend(text[start..piece.range.end].chars().map(|next| if next == '\n' { next } else { ' ' }));
        copied = piece.range.end;
        let span = Span::new(locator.locate(start), locator.locate(copied));
        if let Some(token) = token_of(piece, &text[piece.range.clone()], span.start)? {
            tokens.push(TokenWithSpan { token, span });
        }
    }
    code.push_str(&text[copied..]);
    let plain = Tokenizer::new(&Common(dialect), &code).tokenize_with_location();
    for token in plain.map_err(|error| Refusal::new(error.location, lower_first(&error.message)))? {
        match token.token {
            Token::Whitespace(Whitespace::Space | Whitespace::Tab | Whitespace::Newline) => {}
            Token::Whitespace(_) | Token::DollarQuotedString(_) => {
                return Err(Refusal::new(
                    token.span.start,
                    "it is not clear whether a string or comment starts here",
                )
                .help("write text in single quotes, and a comment after `-- `"));
            }
            _ => tokens.push(token),
        }
    }
    tokens.sort_by_key(|token| token.span.start);
    Ok(tokens)
}

fn token_of(piece: &Piece, written: &str, at: Location) -> Result<Option<Token>, Refusal> {
    let inside = || {
        let closer = &written[written.len() - 1..];
        written[1..written.len() - 1].replace(&closer.repeat(2), closer)
    };
    Ok(match piece.kind {
        Kind::LineComment | Kind::BlockComment => None,
        Kind::Unclosed => {
            let what = if written.starts_with('/') { "comment" } else { "quote" };
            return Err(Refusal::new(at, format!("this {what} is never closed"))
                .help("write a quote inside a string as `''`, or name the database in `catalog.dialect`"));
        }
        Kind::Name if written.contains('\\') => {
            return Err(
                Refusal::new(at, "databases disagree on what `\\` means in a name").help("leave it out")
            );
        }
        Kind::Name => Some(Token::make_word(&inside(), written.chars().next())),
        // Only a plain string is ever taken for a number or a date.
        Kind::Text if piece.prefix > 0 => Some(Token::NationalStringLiteral(inside())),
        Kind::Text => Some(Token::SingleQuotedString(inside())),
    })
}

fn check(tokens: &[TokenWithSpan]) -> Result<(), Refusal> {
    if let Some(token) = tokens.get(MAX_TOKENS) {
        let message = format!("this query is over the limit of {MAX_TOKENS} words and symbols");
        return Err(Refusal::new(token.span.start, message));
    }
    let mut depth = 0_usize;
    for (position, TokenWithSpan { token, span }) in tokens.iter().enumerate() {
        match token {
            Token::LParen if depth == MAX_NESTING => return Err(too_deep(span.start)),
            Token::LParen => depth += 1,
            Token::RParen => depth = depth.saturating_sub(1),
            Token::Word(word) if word.quote_style.is_none() && word.value.contains(['‘', '’', '“', '”']) =>
            {
                return Err(Refusal::new(span.start, "SQL has no curly quotes")
                    .help("write ' around text and \" around names"));
            }
            Token::Number(..) | Token::HexStringLiteral(_) | Token::Placeholder(_) => {
                if let Some(TokenWithSpan { token: Token::Word(word), span: next }) = tokens.get(position + 1)
                    && word.quote_style.is_none()
                    && next.start == span.end
                {
                    let message =
                        format!("some databases read `{token}{word}` as one name, and others as two words");
                    return Err(Refusal::new(span.start, message)
                        .help("put the name in quotes, or a space before the second word"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_type(token: &TokenWithSpan) -> bool {
    let parsed = Parser::new(&Common(Dialect::Any)).with_tokens(vec![token.token.clone()]).parse_data_type();
    parsed.is_ok_and(|found| !matches!(found, DataType::Custom(..) | DataType::Interval { .. }))
}

/// Rewrites two ordinary forms that the parser would misread or refuse.
fn in_common_form(tokens: &[TokenWithSpan]) -> Vec<TokenWithSpan> {
    let mut rewritten = Vec::with_capacity(tokens.len());
    let mut rest = tokens;
    while let [first, after @ ..] = rest {
        rest = after;
        let mut token = first.clone();
        if let Token::Word(word) = &mut token.token {
            match [0, 1].map(|ahead| after.get(ahead).map(|next| &next.token)) {
                // The end of `group_concat(id SEPARATOR ',')` reads nothing.
                [Some(Token::SingleQuotedString(_)), Some(Token::RParen)]
                    if word.keyword == Keyword::SEPARATOR =>
                {
                    rest = &after[1..];
                    continue;
                }
                // `date "Day"` is a column and its alias, and no literal.
                [Some(Token::Word(alias)), _] if alias.quote_style.is_some() && is_type(first) => {
                    word.keyword = Keyword::NoKeyword;
                }
                _ => {}
            }
        }
        rewritten.push(token);
    }
    rewritten
}
