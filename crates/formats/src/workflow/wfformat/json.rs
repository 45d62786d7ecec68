//! A JSON cursor that lends out strings and knows its offset.
//!
//! `serde_json` offers neither offsets for later errors nor a way to come back to a value, and reading is
//! much of a large run's time. It still decodes escapes, and is this cursor's twin in the tests.

use std::borrow::Cow;

use cumulo_model::Problem;

use super::Pieces;
use super::scan::{belongs_in_word, closing_quote, past_blanks, plain_bytes, plain_decimal};
use crate::workflow::source::{DEEPEST, Parsed, WorkflowText};

/// A longer key is cut to this many bytes, and so is none that is read.
const KEY: usize = 32;

pub(super) struct Json<'a, 'p> {
    source: WorkflowText<'a>,
    /// The part of the text that is at hand, how much came before it, and the place in it.
    text: Cow<'a, str>,
    passed: usize,
    at: usize,
    /// What follows it.
    pieces: Option<&'a mut Pieces<'p>>,
    /// The offset of a value that is being postponed, whose text must stay.
    kept_from: Option<usize>,
    /// The last string that could not be lent from the text.
    decoded: String,
}

impl<'a, 'p> Json<'a, 'p> {
    pub fn new(source: WorkflowText<'a>, pieces: Option<&'a mut Pieces<'p>>) -> Json<'a, 'p> {
        Json {
            source,
            text: source.text.into(),
            passed: 0,
            at: 0,
            pieces,
            kept_from: None,
            decoded: String::new(),
        }
    }

    /// Where the next value starts.
    #[inline]
    pub fn offset(&mut self) -> usize {
        self.peek();
        self.passed + self.at
    }

    /// Calls `member` with each key of an object, and leaves it to take the value.
    #[inline]
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &[u8]) -> Parsed<()>) -> Parsed<()> {
        self.expect(b'{', "an object")?;
        if self.take(b'}') {
            return Ok(());
        }
        let mut key = [0; KEY];
        loop {
            let length = match self.plain_key(&mut key) {
                Some(length) => length,
                None => self.any_key(&mut key)?,
            };
            member(self, &key[..length])?;
            if !self.take(b',') {
                return self.expect(b'}', "`,` or `}`");
            }
        }
    }

    /// Takes a short key without escapes and the colon that touches it, if those come next. Returns its length.
    #[inline(always)]
    fn plain_key(&mut self, key: &mut [u8; KEY]) -> Option<usize> {
        if self.peek() != b'"' {
            return None;
        }
        let chunk: &[u8; KEY + 3] = self.text.as_bytes().get(self.at + 1..)?.first_chunk()?;
        let halves = chunk.as_chunks().0;
        let length = match plain_bytes(halves[0]) {
            16 => 16 + plain_bytes(halves[1]),
            length => length,
        };
        if chunk[length..][..2] != *b"\":" {
            return None;
        }
        key.copy_from_slice(&chunk[..KEY]);
        self.at += length + 3 + usize::from(chunk[length + 2] == b' ');
        Some(length)
    }

    #[cold]
    fn any_key(&mut self, key: &mut [u8; KEY]) -> Parsed<usize> {
        if self.peek() != b'"' {
            return Err(self.lacks_key());
        }
        let text = self.text()?.as_bytes();
        let length = text.len().min(KEY);
        key[..length].copy_from_slice(&text[..length]);
        self.expect(b':', "`:`").map(|()| length)
    }

    /// Calls `item` to take each value of a list. `null` is an empty list.
    #[inline(always)]
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.null() {
            return Ok(());
        }
        self.expect(b'[', "a list")?;
        if self.take(b']') {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.take(b',') {
                return self.expect(b']', "`,` or `]`");
            }
        }
    }

    /// Calls `item` with the [`text`](Self::text) and the offset of each value of a list.
    #[inline(always)]
    pub fn texts(&mut self, mut item: impl FnMut(&str, usize) -> Parsed<()>) -> Parsed<()> {
        self.list(|json| {
            let at = json.offset();
            item(json.text()?, at)
        })
    }

    /// A string, or a number as it is written.
    #[inline(always)]
    pub fn text(&mut self) -> Parsed<&str> {
        if self.peek() == b'"'
            && let start = self.at + 1
            && let Some(end) = closing_quote(self.text.as_bytes(), start)
        {
            self.at = end + 1;
            return Ok(&self.text[start..end]);
        }
        self.any_text()
    }

    #[cold]
    fn any_text(&mut self) -> Parsed<&str> {
        match self.peek() {
            b'"' => self.decoded_string(),
            b'0'..=b'9' | b'-' => Ok(self.word()),
            _ => Err(self.expected("a name in double quotes")),
        }
    }

    /// A finite number, in quotes or not, or `None` for `null`.
    #[inline(always)]
    pub fn number(&mut self) -> Parsed<Option<f64>> {
        if self.null() {
            return Ok(None);
        }
        if let Some((number, length)) = plain_decimal(&self.text.as_bytes()[self.at..]) {
            self.at += length;
            return Ok(Some(number));
        }
        self.any_number().map(Some)
    }

    #[inline(never)]
    fn any_number(&mut self) -> Parsed<f64> {
        let source = self.source;
        let at = self.offset();
        match self.peek() {
            b'"' => source.number(at, self.text()?),
            first if belongs_in_word(first) => source.number(at, self.word()),
            _ => Err(self.expected("a number")),
        }
    }

    /// Takes a `null`, if that comes next.
    #[inline(always)]
    pub fn null(&mut self) -> bool {
        let found = self.peek() == b'n' && self.text.as_bytes()[self.at..].starts_with(b"null");
        if found {
            self.at += 4;
        }
        found
    }

    /// Passes over any value.
    #[inline]
    pub fn skip(&mut self) -> Parsed<()> {
        self.skip_within(DEEPEST)
    }

    /// Passes over a value, and returns a cursor from which it can be read later.
    pub fn postpone(&mut self) -> Parsed<Json<'a, 'p>> {
        let start = self.offset();
        self.kept_from = Some(start);
        self.skip()?;
        self.kept_from = None;
        let span = start - self.passed..self.at;
        let text = match &self.text {
            Cow::Borrowed(text) => Cow::Borrowed(&text[span]),
            Cow::Owned(text) => Cow::Owned(text[span].to_owned()),
        };
        Ok(Json { text, passed: start, ..Json::new(self.source, None) })
    }

    pub fn end(mut self) -> Parsed<()> {
        self.peek();
        if self.at == self.text.len() { Ok(()) } else { Err(self.expected("the end of the file")) }
    }

    #[inline(always)]
    fn skip_within(&mut self, levels: usize) -> Parsed<()> {
        if self.peek() == b'"'
            && let Some(end) = closing_quote(self.text.as_bytes(), self.at + 1)
        {
            self.at = end + 1;
            return Ok(());
        }
        self.skip_any(levels)
    }

    #[inline(never)]
    fn skip_any(&mut self, levels: usize) -> Parsed<()> {
        match self.peek() {
            b'{' | b'[' if levels == 0 => Err(self.source.too_deep(self.passed + self.at)),
            b'{' => self.object(|json, _| json.skip_within(levels - 1)),
            b'[' => self.list(|json| json.skip_within(levels - 1)),
            b'"' => self.decoded_string().map(drop),
            _ if let Some((_, length)) = plain_decimal(&self.text.as_bytes()[self.at..]) => {
                self.at += length;
                Ok(())
            }
            _ => {
                let at = self.offset();
                let word = self.word();
                // This lets through the `NaN` that Python writes for a measurement that it lacks.
                let valid = matches!(word, "true" | "false" | "null") || word.parse::<f64>().is_ok();
                if valid { Ok(()) } else { Err(self.source.expected(at, "a value")) }
            }
        }
    }

    /// The next byte that is not white space, or 0 at the end.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        match self.text.as_bytes().get(self.at) {
            Some(&byte @ b'!'..) => byte,
            _ => self.pass_blanks(),
        }
    }

    #[inline(never)]
    fn pass_blanks(&mut self) -> u8 {
        let bytes = self.text.as_bytes();
        self.at = past_blanks(bytes, self.at);
        match bytes.get(self.at) {
            Some(&byte @ b'!'..) => byte,
            _ => self.pass_any_blanks(),
        }
    }

    #[inline(never)]
    fn pass_any_blanks(&mut self) -> u8 {
        loop {
            match self.text.as_bytes().get(self.at).copied() {
                Some(b' ' | b'\n' | b'\r' | b'\t') => {
                    self.at = past_blanks(self.text.as_bytes(), self.at + 1)
                }
                Some(byte) => return byte,
                None if self.read_on() => {}
                None => return 0,
            }
        }
    }

    /// Drops the text that has been passed, and appends the next piece. Returns whether there was one.
    #[cold]
    fn read_on(&mut self) -> bool {
        let Some(pieces) = &mut self.pieces else { return false };
        let text = self.text.to_mut();
        let done = self.kept_from.map_or(self.at, |from| from - self.passed);
        text.drain(..done);
        self.passed += done;
        self.at -= done;
        pieces.append_to(text)
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let found = self.text.as_bytes().get(self.at) == Some(&byte) || self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, wanted: &str) -> Parsed<()> {
        if self.take(byte) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    #[cold]
    fn expected(&self, wanted: &str) -> Box<Problem> {
        self.source.expected(self.passed + self.at, wanted)
    }

    #[cold]
    fn lacks_key(&self) -> Box<Problem> {
        let at = self.passed + self.at;
        self.source.with_text(|source| {
            let around = source.text.as_bytes().get(at.saturating_sub(2)..=at);
            if matches!(around, Some([b'0'..=b'9', b',', b'0'..=b'9'])) {
                let message = "this number has a decimal comma, or a comma between thousands";
                return source.problem(at, message, "write it as in `12.5` or `12500`");
            }
            source.expected(at, "a key in double quotes")
        })
    }

    /// A number or a literal.
    #[inline]
    fn word(&mut self) -> &str {
        let rest = &self.text[self.at..];
        let length = rest.bytes().take_while(|&byte| belongs_in_word(byte)).count();
        self.at += length;
        &rest[..length]
    }

    /// The slow way, for a string with escapes or at the very end of a piece.
    #[cold]
    fn decoded_string(&mut self) -> Parsed<&str> {
        loop {
            let mut strings = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
            let outcome = strings.next();
            let length = strings.byte_offset();
            match outcome {
                Some(Ok(decoded)) => {
                    self.at += length;
                    self.decoded = decoded;
                    return Ok(&self.decoded);
                }
                Some(Err(error)) if error.is_eof() && self.read_as_much_again() => {}
                _ => {
                    let message = "this string is not closed, or has a wrong escape";
                    let help = "close it on the same line, and write a backslash as `\\\\`";
                    return Err(self.source.problem(self.passed + self.at, message, help));
                }
            }
        }
    }

    /// So that a string of many pieces is decoded only a few times. Returns whether there was any more.
    fn read_as_much_again(&mut self) -> bool {
        let had = self.text.len() - self.at;
        while self.text.len() - self.at < 2 * had && self.read_on() {}
        self.text.len() - self.at > had
    }
}
