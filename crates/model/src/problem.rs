//! What is wrong with an input, and where.

use std::fmt;
use std::path::PathBuf;

/// One step of a [`KeyPath`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// A key of a mapping, or the `name` of a list's item.
    Key(String),
    /// A list's item by position, from 0.
    Item(usize),
}

/// A place in a scenario, such as `platform.datacenters.east.storage`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyPath(pub Vec<Segment>);

impl KeyPath {
    /// A top-level key.
    pub fn new(key: &str) -> KeyPath {
        KeyPath::default().key(key)
    }

    /// This path and then a key, or an item's name.
    pub fn key(&self, key: &str) -> KeyPath {
        self.then(Segment::Key(key.to_owned()))
    }

    /// This path and then an item's position.
    pub fn item(&self, position: usize) -> KeyPath {
        self.then(Segment::Item(position))
    }

    fn then(&self, segment: Segment) -> KeyPath {
        KeyPath(self.0.iter().cloned().chain([segment]).collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            out.write_str(if position == 0 { "" } else { "." })?;
            match segment {
                Segment::Key(key) if key.is_empty() || key.contains(['.', '=']) => write!(out, "\"{key}\"")?,
                Segment::Key(key) => out.write_str(key)?,
                Segment::Item(position) => write!(out, "{position}")?,
            }
        }
        Ok(())
    }
}

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl Position {
    /// Where the byte at `offset` of `text` stands. A line ends in LF, CRLF or a lone CR.
    pub fn of_offset(text: &str, offset: usize) -> Position {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind(['\n', '\r']).map_or(0, |end| end + 1);
        let lone_returns = before.match_indices('\r').filter(|(at, _)| !text[at + 1..].starts_with('\n'));
        let line = before.matches('\n').count() + lone_returns.count() + 1;
        Position { line, column: before[line_start..].chars().count() + 1 }
    }
}

/// Where a [`Problem`] lies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// Not known yet: a caller may add it with [`Problem::or_at`].
    #[default]
    Unknown,
    /// In the scenario. The nearest part of the path that is written down gives the line.
    Key(KeyPath),
    /// In a file.
    File(PathBuf, Option<Position>),
}

/// Bad input: its cause, its place and the likely fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Problem {
    /// The cause, in lower case and without a full stop.
    pub message: String,
    /// The likely fix.
    pub help: Option<String>,
    /// The place.
    pub origin: Origin,
}

impl Problem {
    /// A problem without a place yet.
    pub fn new(message: impl Into<String>) -> Problem {
        Problem { message: message.into(), help: None, origin: Origin::Unknown }
    }

    /// A problem at a place in the scenario.
    pub fn at(path: KeyPath, message: impl Into<String>) -> Problem {
        Problem { origin: Origin::Key(path), ..Problem::new(message) }
    }

    /// A problem in a file.
    pub fn in_file(
        file: impl Into<PathBuf>,
        position: Option<Position>,
        message: impl Into<String>,
    ) -> Problem {
        Problem { origin: Origin::File(file.into(), position), ..Problem::new(message) }
    }

    /// "There is no `kind` named `name`", with the nearest of the `known` names as the fix.
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Problem {
        Problem { help: suggest(name, known), ..Problem::new(format!("there is no {kind} named `{name}`")) }
    }

    /// Adds the likely fix.
    pub fn help(self, help: impl Into<String>) -> Problem {
        Problem { help: Some(help.into()), ..self }
    }

    /// Places the problem at `path`, unless it has a place.
    pub fn or_at(self, path: KeyPath) -> Problem {
        match self.origin {
            Origin::Unknown => Problem { origin: Origin::Key(path), ..self },
            _ => self,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.origin {
            Origin::Unknown => {}
            Origin::Key(path) => write!(out, "{path}: ")?,
            Origin::File(file, None) => write!(out, "{}: ", file.display())?,
            Origin::File(file, Some(at)) => write!(out, "{}:{}:{}: ", file.display(), at.line, at.column)?,
        }
        out.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(out, "; {help}"))
    }
}

/// "Did you mean ...?" if one of `known` is near `name`, or else the first few of them.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const LISTED: usize = 16;
    // Edit distance is quadratic, and nobody mistypes a name of this length.
    const MAX_LENGTH: usize = 200;
    let known: Vec<&str> = known.into_iter().collect();
    let wanted = name.to_lowercase();
    let nearest = known
        .iter()
        .filter(|candidate| {
            name.len() <= MAX_LENGTH && candidate.len().abs_diff(name.len()) <= name.len() / 3 + 1
        })
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .min_by_key(|&(distance, _)| distance)
        .filter(|&(distance, _)| distance <= name.chars().count().div_ceil(3));
    match nearest {
        Some((_, candidate)) => Some(format!("did you mean `{candidate}`?")),
        None if known.is_empty() => None,
        None => {
            let listed: Vec<String> = known.iter().take(LISTED).map(|name| format!("`{name}`")).collect();
            Some(format!(
                "choose from {}{}",
                listed.join(", "),
                if known.len() > LISTED { " ..." } else { "" }
            ))
        }
    }
}
