//! A JSON cursor that lends out strings and knows its offset.
//!
//! `serde_json` offers neither offsets for later errors nor a way to come back to a value, and reading is
//! much of a large run's time. It still decodes escapes, and is this cursor's twin in the tests.

use std::borrow::Cow;

use cumulo_model::Problem;

use super::scan::{belongs_in_word, past_blanks, plain_bytes, plain_decimal};
use crate::workflow::source::{DEEPEST, Parsed, WorkflowText};

#[derive(Clone)]
pub(super) struct Json<'a> {
    source: WorkflowText<'a>,
    at: usize,
}

impl<'a> Json<'a> {
    pub fn new(source: WorkflowText<'a>) -> Json<'a> {
        Json { source, at: 0 }
    }

    /// Where the next value starts.
    #[inline]
    pub fn offset(&mut self) -> usize {
        self.peek();
        self.at
    }

    /// Calls `member` with each key of an object, and leaves it to take the value.
    #[inline]
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Parsed<()>) -> Parsed<()> {
        self.expect(b'{', "an object")?;
        if self.take(b'}') {
            return Ok(());
        }
        loop {
            if !self.take(b'"') {
                return Err(self.lacks_key());
            }
            let key = self.rest_of_string()?;
            self.expect(b':', "`:`")?;
            member(self, &key)?;
            if !self.take(b',') {
                return self.expect(b'}', "`,` or `}`");
            }
        }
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

    /// A string, or a number as it is written.
    #[inline(always)]
    pub fn text(&mut self) -> Parsed<Cow<'a, str>> {
        match self.peek() {
            b'"' => {
                self.at += 1;
                self.rest_of_string()
            }
            b'0'..=b'9' | b'-' => Ok(Cow::Borrowed(self.word())),
            _ => Err(self.source.expected(self.at, "a name in double quotes")),
        }
    }

    /// A finite number, in quotes or not, or `None` for `null`.
    #[inline(always)]
    pub fn number(&mut self) -> Parsed<Option<f64>> {
        if self.null() {
            return Ok(None);
        }
        let at = self.at;
        if let Some((number, length)) = plain_decimal(&self.source.text.as_bytes()[at..]) {
            self.at += length;
            return Ok(Some(number));
        }
        let text = if self.take(b'"') { self.rest_of_string()? } else { Cow::Borrowed(self.word()) };
        if self.at == at {
            Err(self.source.expected(at, "a number"))
        } else {
            self.source.number(at, &text).map(Some)
        }
    }

    /// Takes a `null`, if that comes next.
    #[inline(always)]
    pub fn null(&mut self) -> bool {
        let found = self.peek() == b'n' && self.source.text[self.at..].starts_with("null");
        self.at += if found { 4 } else { 0 };
        found
    }

    /// Passes over any value.
    pub fn skip(&mut self) -> Parsed<()> {
        self.skip_within(DEEPEST)
    }

    /// Passes over a value, and returns a cursor from which it can be read later.
    pub fn postpone(&mut self) -> Parsed<Json<'a>> {
        let start = self.clone();
        self.skip().map(|()| start)
    }

    pub fn end(mut self) -> Parsed<()> {
        if self.offset() == self.source.text.len() {
            return Ok(());
        }
        Err(self.source.expected(self.at, "the end of the file"))
    }

    fn skip_within(&mut self, levels: usize) -> Parsed<()> {
        match self.peek() {
            b'{' | b'[' if levels == 0 => Err(self.source.too_deep(self.at)),
            b'{' => self.object(|json, _| json.skip_within(levels - 1)),
            b'[' => self.list(|json| json.skip_within(levels - 1)),
            b'"' => self.text().map(drop),
            _ if let Some((_, length)) = plain_decimal(&self.source.text.as_bytes()[self.at..]) => {
                self.at += length;
                Ok(())
            }
            _ => {
                let at = self.at;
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
        let bytes = self.source.text.as_bytes();
        loop {
            match bytes.get(self.at).copied().unwrap_or(0) {
                byte @ b'!'.. => return byte,
                b' ' | b'\r' | b'\t' => self.at += 1,
                b'\n' => self.at = past_blanks(bytes, self.at + 1),
                byte => return byte,
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let found = self.source.text.as_bytes().get(self.at) == Some(&byte) || self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, wanted: &str) -> Parsed<()> {
        if self.take(byte) { Ok(()) } else { Err(self.source.expected(self.at, wanted)) }
    }

    #[cold]
    fn lacks_key(&self) -> Box<Problem> {
        let around = self.source.text.as_bytes().get(self.at.saturating_sub(2)..=self.at);
        if matches!(around, Some([b'0'..=b'9', b',', b'0'..=b'9'])) {
            let message = "this number has a decimal comma, or a comma between thousands";
            return self.source.problem(self.at, message, "write it as in `12.5` or `12500`");
        }
        self.source.expected(self.at, "a key in double quotes")
    }

    /// A number or a literal.
    #[inline]
    fn word(&mut self) -> &'a str {
        let rest = &self.source.text[self.at..];
        let length = rest.bytes().take_while(|&byte| belongs_in_word(byte)).count();
        self.at += length;
        &rest[..length]
    }

    /// The string whose opening quote has just been taken.
    #[inline(always)]
    fn rest_of_string(&mut self) -> Parsed<Cow<'a, str>> {
        let text = self.source.text;
        let start = self.at;
        let mut end = start;
        while let Some(&chunk) = text.as_bytes().get(end..).and_then(<[u8]>::first_chunk) {
            let plain = plain_bytes(chunk);
            end += plain;
            if plain < chunk.len() {
                if text.as_bytes()[end] != b'"' {
                    break;
                }
                self.at = end + 1;
                return Ok(Cow::Borrowed(&text[start..end]));
            }
        }
        self.decoded_string().map(Cow::Owned)
    }

    /// The slow way, for a string with escapes or at the very end of the file.
    #[cold]
    fn decoded_string(&mut self) -> Parsed<String> {
        let quote = self.at - 1;
        let mut strings = serde_json::Deserializer::from_str(&self.source.text[quote..]).into_iter();
        let Some(Ok(decoded)) = strings.next() else {
            let help = "close it on the same line, and write a backslash as `\\\\`";
            return Err(self.source.problem(quote, "this string is not closed, or has a wrong escape", help));
        };
        self.at = quote + strings.byte_offset();
        Ok(decoded)
    }
}
