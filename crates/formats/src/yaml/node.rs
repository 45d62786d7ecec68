//! The tree.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::{KeyPath, Origin, Position, Problem, Segment};
use serde::Deserialize;

use super::scalar::Scalar;

/// Where a node was written.
#[derive(Clone, Debug)]
pub(super) struct Place {
    /// A file, or an argument such as `--set seed=3`.
    pub source: Arc<PathBuf>,
    /// From 1, or 0 where the source is not a file.
    pub line: u32,
    pub column: u32,
}

impl Place {
    pub fn origin(&self) -> Origin {
        let position = Position { line: self.line as usize, column: self.column as usize };
        Origin::File(self.source.to_path_buf(), (self.line > 0).then_some(position))
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { origin: self.origin(), ..Problem::new(message) }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Scalar(Scalar),
    List(Arc<Vec<Node>>),
    /// Keys are distinct scalars.
    Map(Arc<Vec<(Node, Node)>>),
}

/// A value and where it was written. Clones share their contents until one is changed.
///
/// It prints on one line, as YAML that parses back to the same value.
#[derive(Clone, Debug)]
pub struct Node {
    pub(super) value: Value,
    pub(super) place: Place,
}

impl Node {
    /// The text of a scalar.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(scalar) => Some(&scalar.text),
            _ => None,
        }
    }

    /// The items of a list.
    pub fn items(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    /// The keys and values of a mapping, as written.
    pub fn entries(&self) -> Option<&[(Node, Node)]> {
        match &self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// A mapping's value for `key`.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()?.iter().find(|(candidate, _)| candidate.text() == Some(key)).map(|(_, value)| value)
    }

    /// The value at `path`, if it is written down.
    pub fn find(&self, path: &KeyPath) -> Option<&Node> {
        path.0.iter().try_fold(self, |node, segment| Some(node.step(segment)?.1))
    }

    /// Whether `path` has a value of its own. A `null` asks for the default, so it is none.
    pub fn states(&self, path: &KeyPath) -> bool {
        self.find(path).is_some_and(|value| !value.is_null())
    }

    /// Whether the value at `path` is from this tree's own text, and not from an override.
    pub(crate) fn has_own(&self, path: &KeyPath) -> bool {
        self.find(path).is_some_and(|value| value.place.source == self.place.source)
    }

    /// The value at the longest start of `path` that is written down.
    pub(crate) fn nearest(&self, path: &KeyPath) -> &Node {
        let mut segments = path.0.iter();
        std::iter::successors(Some(self), |node| Some(node.step(segments.next()?)?.1)).last().unwrap_or(self)
    }

    /// This value as a `T`.
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Problem> {
        T::deserialize(self).map_err(|error| error.or_at(&self.place).into_problem())
    }

    /// A problem with this value.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        self.place.problem(message)
    }

    /// The folder that a path in this value starts from: its file's, or the working one for an argument.
    pub fn folder(&self) -> &Path {
        self.place.source.parent().filter(|_| self.place.line > 0).unwrap_or(Path::new(""))
    }

    /// Replaces a problem's PATH with the place of the nearest part of it that is written down.
    pub fn locate(&self, problem: Problem) -> Problem {
        let Origin::Key(path) = &problem.origin else { return problem };
        let mut node = self;
        let mut place = &self.place;
        for segment in &path.0 {
            let Some((key, child)) = node.step(segment) else { break };
            // A list or a mapping is best shown by the key above it, unless an override replaced it.
            let by_key = child.text().is_none() && key.place.source == child.place.source;
            node = child;
            place = if by_key { &key.place } else { &child.place };
        }
        Problem { origin: place.origin(), ..problem }
    }

    /// The PATH of what is written at `origin`: the inverse of [`Node::locate`].
    pub fn path_to(&self, origin: &Origin) -> Option<KeyPath> {
        let entries = self.entries().unwrap_or_default().iter();
        let keyed =
            entries.map(|(key, child)| (Segment::Key(key.text().unwrap_or_default().to_owned()), key, child));
        let listed = self.items().unwrap_or_default().iter().enumerate().map(|(position, item)| {
            let name = item.get("name").and_then(Node::text);
            (name.map_or(Segment::Item(position), |name| Segment::Key(name.to_owned())), item, item)
        });
        for (segment, key, child) in keyed.chain(listed) {
            let is_here = key.place.origin() == *origin || child.place.origin() == *origin;
            // All of an argument's value has one place, so what is below it says no more.
            let below = if is_here
                && child.place.line == 0
                && child.entries().is_none_or(|entries| entries.len() != 1)
            {
                None
            } else {
                child.path_to(origin)
            };
            if is_here || below.is_some() {
                return Some(KeyPath([vec![segment], below.unwrap_or_default().0].concat()));
            }
        }
        None
    }

    /// This text, as though it were written without quotes where this value is.
    pub fn with_text(&self, text: &str) -> Node {
        Node {
            value: Value::Scalar(Scalar { text: text.into(), plain: true, folded: false }),
            place: self.place.clone(),
        }
    }

    pub(super) fn blank(place: Place) -> Node {
        Node { value: Value::Scalar(Scalar { text: "".into(), plain: true, folded: false }), place }
    }

    pub(super) fn is_blank(&self) -> bool {
        matches!(&self.value, Value::Scalar(scalar) if scalar.is_blank())
    }

    pub(crate) fn is_folded(&self) -> bool {
        matches!(&self.value, Value::Scalar(scalar) if scalar.folded)
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar(scalar) if scalar.is_null())
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.get("name")?.text()
    }

    /// The child that `segment` names, after its key. An item of a list is its own key.
    fn step(&self, segment: &Segment) -> Option<(&Node, &Node)> {
        let position = self.position_of(segment)?;
        match &self.value {
            Value::Map(entries) => Some((&entries[position].0, &entries[position].1)),
            Value::List(items) => Some((&items[position], &items[position])),
            Value::Scalar(_) => None,
        }
    }

    /// Which entry or item `segment` names.
    pub(super) fn position_of(&self, segment: &Segment) -> Option<usize> {
        match (&self.value, segment) {
            (Value::Scalar(_), _) => None,
            (Value::List(items), Segment::Item(position)) => (*position < items.len()).then_some(*position),
            (Value::List(items), Segment::Key(name)) => items
                .iter()
                .position(|item| item.name().or(item.text()) == Some(name))
                .or_else(|| name.parse().ok().filter(|&position| position < items.len())),
            (Value::Map(_), Segment::Item(position)) => self.position_of(&Segment::Key(position.to_string())),
            (Value::Map(entries), Segment::Key(key)) => match entries.as_slice() {
                // A lone key may be a policy's name, in which letter case does not matter.
                [(only, _)] => only.text()?.eq_ignore_ascii_case(key).then_some(0),
                _ => entries.iter().position(|(candidate, _)| candidate.text() == Some(key)),
            },
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let separator = |position| if position == 0 { "" } else { ", " };
        match &self.value {
            Value::Scalar(scalar) => scalar.fmt(out),
            Value::List(items) => {
                out.write_str("[")?;
                for (position, item) in items.iter().enumerate() {
                    write!(out, "{}{item}", separator(position))?;
                }
                out.write_str("]")
            }
            Value::Map(entries) => {
                out.write_str("{")?;
                for (position, (key, value)) in entries.iter().enumerate() {
                    write!(out, "{}{key}: {value}", separator(position))?;
                }
                out.write_str("}")
            }
        }
    }
}
