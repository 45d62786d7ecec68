//! A JSON cursor that lends out strings and knows its offset.
//!
//! `serde_json` offers neither offsets for later errors nor a way to come back to a value, and reading is
//! much of a large run's time. It still decodes escapes, and is this cursor's twin in the tests.

use std::borrow::Cow;

use crate::workflow::source::{DEEPEST, Parsed, Source};

#[derive(Clone)]
pub(super) struct Json<'a> {
    source: Source<'a>,
    at: usize,
}

impl<'a> Json<'a> {
    pub fn new(source: Source<'a>) -> Json<'a> {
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
            self.expect(b'"', "a key in double quotes")?;
            let key = self.rest_of_string()?;
            self.expect(b':', "`:`")?;
            member(self, &key)?;
            if !self.take(b',') {
                return self.expect(b'}', "`,` or `}`");
            }
        }
    }

    /// Calls `item` to take each value of a list. `null` is an empty list.
    #[inline]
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
    #[inline]
    pub fn number(&mut self) -> Parsed<Option<f64>> {
        if self.null() {
            return Ok(None);
        }
        let at = self.at;
        let text = if self.take(b'"') { self.rest_of_string()? } else { Cow::Borrowed(self.word()) };
        if self.at == at {
            Err(self.source.expected(at, "a number"))
        } else {
            self.source.number(at, &text).map(Some)
        }
    }

    /// Takes a `null`, if that comes next.
    #[inline]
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
            _ => {
                let (at, word) = (self.at, self.word());
                // This lets through the `NaN` that Python writes for a measurement that it lacks.
                let valid = matches!(word, "true" | "false" | "null") || word.parse::<f64>().is_ok();
                if valid { Ok(()) } else { Err(self.source.expected(at, "a value")) }
            }
        }
    }

    /// The next byte that is not white space, or 0 at the end.
    #[inline]
    fn peek(&mut self) -> u8 {
        let bytes = self.source.text.as_bytes();
        loop {
            match bytes.get(self.at).copied().unwrap_or(0) {
                byte @ b'!'.. => return byte,
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return byte,
            }
        }
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline]
    fn expect(&mut self, byte: u8, wanted: &str) -> Parsed<()> {
        if self.take(byte) { Ok(()) } else { Err(self.source.expected(self.at, wanted)) }
    }

    /// A number or a literal.
    #[inline]
    fn word(&mut self) -> &'a str {
        let rest = &self.source.text[self.at..];
        let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
        let length = rest.bytes().take_while(belongs).count();
        self.at += length;
        &rest[..length]
    }

    /// The string whose opening quote has just been taken.
    #[inline(always)]
    fn rest_of_string(&mut self) -> Parsed<Cow<'a, str>> {
        let (text, start) = (self.source.text, self.at);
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

/// How many of eight bytes come before the first quote, backslash or control character.
#[inline]
fn plain_bytes(chunk: [u8; 8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let word = u64::from_le_bytes(chunk);
    // A byte's top bit survives if the subtraction wrapped. A borrow can only spoil the bytes after it.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    ((equal(b'"') | equal(b'\\') | below(word, b' ')) & (ONES << 7)).trailing_zeros() as usize / 8
}
