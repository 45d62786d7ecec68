//! Where strings, quoted names and comments begin and end, by one database's rules.

use std::ops::Range;

use super::dialect::{Reading, Rule};

/// The most digits of the version in `/*!50100`.
const VERSION_DIGITS: usize = 5;
/// No database allows a longer name.
const MAX_BRACKETED: usize = 1_024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    LineComment,
    BlockComment,
    Text,
    Name,
    /// It runs to the end of the SQL, so the database refuses the statement.
    Unclosed,
}

/// A part of the SQL that is not plain code.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub kind: Kind,
    /// In bytes, with its quotes.
    pub range: Range<usize>,
    /// The letters before its quote, as in `N'text'`.
    pub prefix: usize,
}

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    rules: Reading,
    at: usize,
    /// The last word or symbol of the statement. It is empty at the statement's start.
    previous: Range<usize>,
    /// Whether that was an `E` string, which a string on the next line continues.
    after_escapes: bool,
    in_executable: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

impl<'a> Lexer<'a> {
    /// Reads from a statement's start.
    pub fn new(text: &'a str, at: usize, rules: Reading) -> Lexer<'a> {
        Lexer {
            text: text.as_bytes(),
            rules,
            at,
            previous: at..at,
            after_escapes: false,
            in_executable: false,
        }
    }

    fn has(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The length up to the end of the first `closer` from `from` on.
    fn through(&self, from: usize, closer: &[u8], backslashes: bool) -> Option<usize> {
        let rest = self.rest();
        let mut at = from;
        while !rest.get(at..)?.starts_with(closer) {
            at += if backslashes && rest.get(at) == Some(&b'\\') { 2 } else { 1 };
        }
        Some(at + closer.len())
    }

    /// As [`Lexer::through`], where a doubled quote stands for itself.
    fn quoted(&self, quote: u8, backslashes: bool) -> Option<usize> {
        let mut length = self.through(1, &[quote], backslashes)?;
        while self.rest().get(length) == Some(&quote) {
            length = self.through(length + 1, &[quote], backslashes)?;
        }
        Some(length)
    }

    fn line_comment(&self) -> usize {
        let rest = self.rest();
        let ends_line = |at: usize| match rest[at] {
            b'\n' => !(self.has(Rule::ContinuedComments) && rest[at - 1] == b'\\'),
            b'\r' => !self.has(Rule::OnlyLineFeeds),
            _ => false,
        };
        (1..rest.len()).find(|&at| ends_line(at)).unwrap_or(rest.len())
    }

    fn block_comment(&mut self) -> Option<usize> {
        let rest = self.rest();
        let opener = [&b"/*!"[..], b"/*M!"].into_iter().find(|opener| rest.starts_with(opener));
        if let Some(opener) = opener
            && self.has(Rule::ExecutableComments)
        {
            self.in_executable = true;
            let digits = rest[opener.len()..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            return Some(opener.len() + if digits >= VERSION_DIGITS { VERSION_DIGITS } else { 0 });
        }
        let mut depth = 1;
        let mut at = 2;
        while depth > 0 {
            match rest.get(at..at + 2)? {
                b"*/" => depth -= 1,
                b"/*" if self.has(Rule::NestedComments) => depth += 1,
                _ => {
                    at += 1;
                    continue;
                }
            }
            at += 2;
        }
        Some(at)
    }

    /// The letters that touch the quote here, if they say what kind of string it is.
    fn prefix(&self) -> Vec<u8> {
        if self.previous.end != self.at || self.previous.len() > 2 {
            return Vec::new();
        }
        let word = self.text[self.previous.clone()].to_ascii_lowercase();
        match &word[..] {
            b"b" | b"e" | b"n" | b"r" | b"x" => word,
            b"q" | b"nq" if self.has(Rule::ChosenQuotes) => word,
            _ => Vec::new(),
        }
    }

    fn string(&mut self, quote: u8, prefix: &[u8]) -> Option<usize> {
        let rest = self.rest();
        self.after_escapes |= prefix == b"e" && self.has(Rule::EscapeStrings);
        let is_raw = prefix == b"r" && self.has(Rule::RawStrings);
        let backslashes = self.after_escapes || (self.has(Rule::Backslashes) && !is_raw);
        if prefix.ends_with(b"q") {
            let closer = match *rest.get(1)? {
                b'[' => b']',
                b'(' => b')',
                b'{' => b'}',
                b'<' => b'>',
                same if same.is_ascii() => same,
                _ => return None,
            };
            self.through(2, &[closer, quote], false)
        } else if self.has(Rule::TripleQuotes) && rest.starts_with(&[quote; 3]) {
            self.through(3, &[quote; 3], backslashes)
        } else if is_raw {
            self.through(1, &[quote], false)
        } else {
            self.quoted(quote, backslashes)
        }
    }

    /// The `$tag$` that stands here.
    fn dollar_quote(&self) -> Option<&'a [u8]> {
        let rest = self.rest();
        let tag = rest[1..].iter().take_while(|&&byte| byte != b'$' && is_word_byte(byte)).count();
        let rule = if tag == 0 { Rule::DollarQuotes } else { Rule::DollarTags };
        (self.has(rule) && rest.get(tag + 1) == Some(&b'$') && !rest[1].is_ascii_digit())
            .then(|| &rest[..tag + 2])
    }

    /// Whether the `[` here opens a name.
    fn opens_name(&self) -> bool {
        if !self.has(Rule::PlainBrackets) {
            return self.has(Rule::Brackets);
        }
        let previous = &self.text[self.previous.clone()];
        let ends_operand = |&byte: &u8| is_word_byte(byte) || b")]\"`'".contains(&byte);
        let is_subscript = self.previous.end == self.at && previous.last().is_some_and(ends_operand);
        let inside = &self.rest()[1..];
        let stop = inside.iter().take(MAX_BRACKETED).position(|byte| b"[](),*:'\"`\n".contains(byte));
        !is_subscript
            && !previous.eq_ignore_ascii_case(b"array")
            && stop.is_some_and(|stop| stop > 0 && inside[stop] == b']')
    }

    /// What begins here, with its length if it is closed.
    fn opening(&mut self, prefix: &[u8]) -> Option<(Kind, Option<usize>)> {
        let line_comment = |lexer: &Lexer| Some((Kind::LineComment, Some(lexer.line_comment())));
        match *self.rest() {
            [b'-', b'-', ref after @ ..] => {
                // No statement starts with a minus, so there the space makes no difference.
                let is_minus = self.has(Rule::SpaceAfterDashes)
                    && !self.previous.is_empty()
                    && after.first().is_some_and(|&next| next > b' ');
                if is_minus { None } else { line_comment(self) }
            }
            [b'#', ..] if self.has(Rule::HashComments) => line_comment(self),
            [b'/', b'/', ..] if self.has(Rule::SlashComments) => line_comment(self),
            [b'/', b'*', ..] => Some((Kind::BlockComment, self.block_comment())),
            [b'*', b'/', ..] if self.in_executable => {
                self.in_executable = false;
                Some((Kind::BlockComment, Some(2)))
            }
            [b'\'', ..] => Some((Kind::Text, self.string(b'\'', prefix))),
            [b'"', ..] if self.has(Rule::DoubleQuotedStrings) => {
                Some((Kind::Text, self.string(b'"', prefix)))
            }
            [quote @ (b'"' | b'`'), ..] => Some((Kind::Name, self.quoted(quote, false))),
            [b'[', ..] if self.opens_name() => Some((Kind::Name, self.quoted(b']', false))),
            [b'$', ..] => self.dollar_quote().map(|tag| (Kind::Text, self.through(tag.len(), tag, false))),
            _ => None,
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        loop {
            let start = self.at;
            let byte = *self.text.get(start)?;
            let prefix = if matches!(byte, b'\'' | b'"') { self.prefix() } else { Vec::new() };
            if let Some((kind, length)) = self.opening(&prefix) {
                self.at = length.map_or(self.text.len(), |length| start + length);
                if matches!(kind, Kind::Text | Kind::Name) {
                    self.previous = start..self.at;
                }
                let prefix = if kind == Kind::Text { prefix.len() } else { 0 };
                let kind = if length.is_some() { kind } else { Kind::Unclosed };
                return Some(Piece { kind, range: start..self.at, prefix });
            }
            self.at += self.rest().iter().take_while(|&&byte| is_word_byte(byte)).count().max(1);
            if !byte.is_ascii_whitespace() {
                self.previous = if byte == b';' { self.at..self.at } else { start..self.at };
                self.after_escapes = false;
            }
        }
    }
}
