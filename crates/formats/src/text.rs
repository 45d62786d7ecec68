//! Bytes to text, in one spelling for characters that look the same.

use std::borrow::Cow;
use std::path::Path;

use cumulo_model::{Position, Problem};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// UTF-16 and packed files have a NUL within this many bytes.
const HEAD: usize = 8192;
const MINUS: char = '\u{2212}';
/// Each VM and each row of a report repeats a name, so a huge one would fill the memory.
const MAX_NAME_LENGTH: usize = 1000;

/// The text of the file at `path`.
pub(crate) fn decode<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>, Problem> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.as_bytes()[..text.len().min(HEAD)].contains(&0) {
        let message = "the file has NUL bytes, so it is a spreadsheet, an archive or UTF-16 without its mark";
        let help = "save it as UTF-8 text (a spreadsheet as CSV), or end a gzip file's name in `.gz`";
        Err(Problem::in_file(path, None, message).help(help))
    } else if malformed {
        let at = text.find('\u{fffd}').map(|offset| Position::of_offset(&text, offset));
        let problem = Problem::in_file(path, at, format!("this is not {} text", encoding.name()));
        Err(problem.help("save the file as UTF-8"))
    } else {
        Ok(text)
    }
}

/// `text` with accents joined to their letters (NFC), and with `-` for the typographic minus of a number.
pub(crate) fn normalised<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let mut text = text.into();
    if text.is_ascii() {
        return text;
    }
    if !is_nfc(&text) {
        text = text.nfc().collect();
    }
    if !text.contains(MINUS) {
        return text;
    }
    let is_digit = |next: char| next.is_ascii_digit() || next == '.';
    let is_sign = |at: usize| {
        let before = &text[..at];
        let after = &text[at + MINUS.len_utf8()..];
        let in_exponent = before.strip_suffix(['e', 'E']).is_some_and(|digits| digits.ends_with(is_digit));
        after.starts_with(is_digit) && (in_exponent || !before.ends_with(char::is_alphanumeric))
    };
    text.char_indices().map(|(at, next)| if next == MINUS && is_sign(at) { '-' } else { next }).collect()
}

/// Refuses a name with more characters than the limit allows.
#[inline]
pub(crate) fn check_name_length(name: &str) -> Result<(), Problem> {
    if name.len() <= MAX_NAME_LENGTH || name.chars().count() <= MAX_NAME_LENGTH {
        return Ok(());
    }
    let start: String = name.chars().take(20).collect();
    Err(Problem::new(format!("`{start}...` is over the limit of {MAX_NAME_LENGTH} characters"))
        .help("shorten it"))
}

/// The lines of `text`, which end in LF, CRLF or a lone CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The advice for a number with a comma.
pub(crate) const NO_COMMAS: &str = "write decimals with a point, and thousands without a separator";

/// Whether a comma between these two may be a decimal mark, or group thousands.
pub(crate) fn may_be_one_number(before: &str, after: &str) -> bool {
    let digits = before.trim_start_matches([' ', '-', '+', '$']);
    !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && after.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether `line` is `0 1 2 ...` for this many `columns`: the header that pandas gives a table without one.
pub(crate) fn numbers_columns(line: &str, columns: usize) -> bool {
    let mut words = line.split_whitespace();
    (0..columns).all(|column| words.next().is_some_and(|word| word.parse() == Ok(column)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alikes_get_one_spelling() {
        let read = decode(Path::new("t"), "\u{feff}sa\u{303}o,−1.5e−3,a−1,− 2".as_bytes());
        assert_eq!(normalised(read.unwrap()), "s\u{e3}o,-1.5e-3,a−1,− 2");
    }

    #[test]
    fn what_is_not_text_is_named() {
        for (bytes, words) in [
            (&b"x\0,\0y\0\n\0"[..], "NUL bytes"),
            (b"PK\x03\x04\x14\0\xb5", "NUL bytes"),
            (b"\xff\xfe\0\0x\0\0\0", "NUL bytes"),
            (b"a\rb\r\ncaf\xe9", "t:3:4: this is not UTF-8"),
        ] {
            let message = decode(Path::new("t"), bytes).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
    }
}
