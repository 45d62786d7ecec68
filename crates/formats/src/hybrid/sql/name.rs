//! When two SQL names are the same.

use cumulo_model::hybrid::same_name_key;
use sqlparser::ast::{Ident, ObjectName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spelling {
    Bare,
    Quoted,
    /// As the catalogue lists it.
    Listed,
}

/// The name of a table, a column or an alias.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Name {
    pub text: String,
    pub key: String,
    spelling: Spelling,
}

impl Name {
    pub fn of(identifier: &Ident) -> Name {
        let spelling = if identifier.quote_style.is_some() { Spelling::Quoted } else { Spelling::Bare };
        Name { spelling, ..Name::listed(&identifier.value) }
    }

    pub fn listed(text: &str) -> Name {
        Name { text: text.to_owned(), key: same_name_key(text), spelling: Spelling::Listed }
    }

    /// Whether some databases take them for one name.
    pub fn matches(&self, other: &Name) -> bool {
        self.key == other.key
    }

    /// Whether all do. They differ on the case of quoted names, on the case that bare names are given, and
    /// on that of letters beyond ASCII.
    pub fn surely_matches(&self, other: &Name) -> bool {
        match (self.spelling, other.spelling) {
            (Spelling::Quoted, Spelling::Bare) | (Spelling::Bare, Spelling::Quoted) => false,
            (Spelling::Quoted, _) | (_, Spelling::Quoted) => self.text == other.text,
            _ => self.text.eq_ignore_ascii_case(&other.text),
        }
    }
}

/// The parts of a dotted name, unless one is not an identifier.
pub(super) fn parts(name: &ObjectName) -> Option<Vec<Ident>> {
    name.0.iter().map(|part| part.as_ident().cloned()).collect()
}

/// The parts, joined by dots.
pub(super) fn dotted(parts: &[Ident]) -> String {
    parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".")
}
