//! DOT text as tokens.

use std::borrow::Cow;

use cumulo_model::Problem;

use crate::workflow::source::{Parsed, WorkflowText};

#[derive(Clone, PartialEq)]
pub(super) enum Token<'a> {
    /// A name or a number without quotes, which may be a keyword.
    Word(&'a str),
    Quoted(Cow<'a, str>),
    Arrow,
    Mark(char),
    End,
}

/// The next token of a text, and the means to get the one after it.
pub(super) struct Tokens<'a> {
    source: WorkflowText<'a>,
    pub next: Token<'a>,
    /// Where `next` starts.
    pub at: usize,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(source: WorkflowText<'a>) -> Parsed<Tokens<'a>> {
        let mut tokens = Tokens { source, next: Token::End, at: 0, rest: source.text };
        tokens.advance().map(|_| tokens)
    }

    /// Takes the next token if it is `token`.
    pub fn take(&mut self, token: &Token) -> Parsed<bool> {
        if self.next == *token { self.advance().map(|_| true) } else { Ok(false) }
    }

    pub fn mark(&mut self, mark: char) -> Parsed<bool> {
        self.take(&Token::Mark(mark))
    }

    pub fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.mark(mark)? { Ok(()) } else { Err(self.source.expected(self.at, &format!("`{mark}`"))) }
    }

    /// Takes the next token if it is this keyword, in any letter case.
    pub fn keyword(&mut self, keyword: &str) -> Parsed<bool> {
        let found = matches!(self.next, Token::Word(word) if word.eq_ignore_ascii_case(keyword));
        if found { self.advance().map(|_| true) } else { Ok(false) }
    }

    /// Takes a name or a value. Quoted parts may be joined by `+`.
    pub fn text(&mut self, wanted: &str) -> Parsed<Cow<'a, str>> {
        let at = self.at;
        let mut joined = Cow::Borrowed("");
        loop {
            match self.advance()? {
                Token::Word(word) if joined.is_empty() => return Ok(word.into()),
                Token::Quoted(part) => joined += part,
                _ => return Err(self.source.expected(at, wanted)),
            }
            if !self.mark('+')? {
                return Ok(joined);
            }
        }
    }

    fn advance(&mut self) -> Parsed<Token<'a>> {
        self.skip_comments()?;
        let rest = self.rest;
        let in_word =
            |next: char| next.is_ascii_alphanumeric() || matches!(next, '_' | '.') || !next.is_ascii();
        let (token, length) = match rest.chars().next() {
            None => (Token::End, 0),
            Some('"') => self.quoted()?,
            Some('<') => self.html()?,
            Some('-') if rest.starts_with("->") => (Token::Arrow, 2),
            Some(first) if in_word(first) || first == '-' => {
                let numeric = first.is_ascii_digit() || matches!(first, '.' | '-');
                let ends = |&(at, next): &(usize, char)| {
                    let exponent_sign = numeric
                        && matches!(next, '+' | '-')
                        && rest[..at].ends_with(['e', 'E'])
                        && rest[at + 1..].starts_with(|digit: char| digit.is_ascii_digit());
                    next.is_whitespace() || !(in_word(next) || exponent_sign)
                };
                let length = rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(at, _)| at);
                self.refuse_typography(&rest[..length])?;
                // Graphviz would take `step-1` for the two nodes `step` and `-1`, which nobody means.
                if rest[length..].strip_prefix('-').is_some_and(|after| after.starts_with(in_word))
                    && first != '-'
                {
                    return Err(self.source.problem(
                        self.at,
                        "this name has a hyphen",
                        "put it in double quotes",
                    ));
                }
                (if &rest[..length] == "-" { Token::Mark('-') } else { Token::Word(&rest[..length]) }, length)
            }
            Some(mark) => (Token::Mark(mark), 1),
        };
        self.rest = &rest[length..];
        Ok(std::mem::replace(&mut self.next, token))
    }

    /// Graphviz would take a word processor's arrows, dashes and quotes for names, which nobody means.
    #[inline]
    fn refuse_typography(&self, word: &str) -> Parsed<()> {
        let is_mark = |&(_, next): &(usize, char)| {
            let is_wide = matches!(next, '\u{3001}'..='\u{301f}' | '\u{ff01}'..='\u{ff65}');
            (is_wide || matches!(next, '«' | '»' | '\u{2010}'..='\u{2bff}')) && !next.is_alphanumeric()
        };
        match if word.is_ascii() { None } else { word.char_indices().find(is_mark) } {
            None => Ok(()),
            Some((at, mark)) => {
                let help =
                    "write `->`, `\"` and `;` in ASCII, or put a name that has this sign in double quotes";
                Err(self.source.problem(self.at + at, format!("`{mark}` is not a sign of DOT"), help))
            }
        }
    }

    fn skip_comments(&mut self) -> Parsed<()> {
        loop {
            self.rest = self.rest.trim_start();
            self.at = self.source.text.len() - self.rest.len();
            if self.rest.starts_with("//") || self.rest.starts_with('#') {
                self.rest = self.rest.split_once(['\n', '\r']).map_or("", |(_, after)| after);
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").ok_or_else(|| self.never_closed("comment", "*/"))?.1;
            } else {
                return Ok(());
            }
        }
    }

    fn quoted(&self) -> Parsed<(Token<'a>, usize)> {
        let mut escaped = false;
        let closes = |byte: u8| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        };
        let length =
            self.rest.bytes().skip(1).position(closes).ok_or_else(|| self.never_closed("quote", "\""))?;
        let mut text = Cow::Borrowed(&self.rest[1..=length]);
        if text.contains('\\') {
            text = text.replace("\\\"", "\"").replace("\\\r\n", "").replace("\\\n", "").into();
        }
        Ok((Token::Quoted(text), length + 2))
    }

    fn html(&self) -> Parsed<(Token<'a>, usize)> {
        let mut depth = 0_isize;
        let closes = |byte: u8| {
            depth += isize::from(byte == b'<') - isize::from(byte == b'>');
            depth == 0
        };
        let end = self.rest.bytes().position(closes).ok_or_else(|| self.never_closed("label", ">"))?;
        Ok((Token::Quoted(self.rest[1..end].into()), end + 1))
    }

    fn never_closed(&self, thing: &str, closer: &str) -> Box<Problem> {
        self.source.problem(
            self.at,
            format!("this {thing} is never closed"),
            &format!("end it with `{closer}`"),
        )
    }
}
