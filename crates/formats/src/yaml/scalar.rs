//! What a scalar's text stands for. It stays text until a type asks, so a task may be named `1` or `true`.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(super) struct Scalar {
    pub text: Arc<str>,
    /// Written without quotes, so that it may be a number, a boolean or nothing.
    pub plain: bool,
    /// Written on several lines, some of which YAML has joined.
    pub folded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Whole(u64),
    Negative(i64),
    Real(f64),
}

impl Scalar {
    /// Nothing at all was written.
    pub fn is_blank(&self) -> bool {
        self.plain && self.text.is_empty()
    }

    /// `null` was written, which asks for the default.
    pub fn is_null(&self) -> bool {
        self.plain && matches!(&*self.text, "~" | "null" | "Null" | "NULL")
    }

    pub fn boolean(&self) -> Option<bool> {
        self.spells(&["true"], &["false"])
    }

    /// Also the words that mean a boolean only where one is expected.
    pub fn switch(&self) -> Option<bool> {
        self.spells(&["true", "yes", "on"], &["false", "no", "off"])
    }

    fn spells(&self, truths: &[&str], falsehoods: &[&str]) -> Option<bool> {
        let among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(&self.text));
        among(truths).then_some(true).or_else(|| among(falsehoods).then_some(false))
    }

    /// The number, whole where it can be, so that `1e6` counts things. It may be infinite or NaN.
    pub fn number(&self) -> Option<Number> {
        const EXACT: f64 = (1_u64 << 53) as f64;
        let text = &*self.text;
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        if unsigned.eq_ignore_ascii_case(".nan") || unsigned.eq_ignore_ascii_case(".inf") {
            return Some(Number::Real(f64::NAN));
        }
        if let Ok(whole) = text.parse() {
            return Some(Number::Whole(whole));
        }
        let real: f64 = text.parse().ok()?;
        Some(match real.fract() == 0.0 && real.abs() <= EXACT {
            true if real >= 0.0 => Number::Whole(real as u64),
            true => Number::Negative(real as i64),
            false => Number::Real(real),
        })
    }

    /// Whether the text reads back the same without quotes, inside brackets too.
    fn is_safe_bare(&self) -> bool {
        let text = &*self.text;
        let typed = self.number().is_some() || self.boolean().is_some();
        let null = Scalar { plain: true, ..self.clone() }.is_null();
        if typed || null || text.is_empty() {
            return self.plain;
        }
        let ordinary = |c: char| c.is_alphanumeric() || "_./$".contains(c);
        text.starts_with(ordinary)
            && !text.starts_with("...")
            && !text.ends_with(' ')
            && text.chars().all(|c| ordinary(c) || " -+*()=%".contains(c))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_safe_bare() {
            return out.write_str(&self.text);
        }
        out.write_str("\"")?;
        for character in self.text.chars() {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                _ if character.is_control() || "\u{feff}\u{fffe}\u{ffff}".contains(character) => {
                    write!(out, "\\u{:04x}", u32::from(character))?;
                }
                _ => write!(out, "{character}")?,
            }
        }
        out.write_str("\"")
    }
}
