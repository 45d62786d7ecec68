//! Setting a value by its PATH.

use std::path::PathBuf;
use std::sync::Arc;

use cumulo_model::{KeyPath, Problem, Segment, suggest};

use super::node::{Node, Place, Value};
use super::parse::DEEPEST;
use super::scalar::Scalar;
use crate::text::normalised;

/// Reads a PATH: keys and names joined by dots. A segment in quotes may hold dots and `=`.
pub fn parse_path(text: &str) -> Result<KeyPath, Problem> {
    match leading_path(text)? {
        (path, "") => Ok(path),
        _ => Err(malformed(text, "`=` is in it")),
    }
}

fn malformed(text: &str, cause: &str) -> Problem {
    Problem::new(format!("`{text}` is not a PATH: {cause}"))
        .help("join keys and names with dots, and quote a name with a dot: workflows.\"v1.2\".start")
}

/// The PATH at the start of `text`, and the rest, which is empty or starts with `=`.
fn leading_path(text: &str) -> Result<(KeyPath, &str), Problem> {
    let mut path = KeyPath::default();
    let mut rest = text;
    loop {
        rest = rest.trim_start();
        let (segment, after) = match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                rest[1..].split_once(quote).ok_or_else(|| malformed(text, "a quote is not closed"))?
            }
            _ => match rest.split_at(rest.find(['.', '=']).unwrap_or(rest.len())) {
                ("", _) => return Err(malformed(text, "a key is missing")),
                (segment, after) => (segment.trim_end(), after),
            },
        };
        path.0.push(Segment::Key(normalised(segment).into_owned()));
        if path.0.len() > DEEPEST {
            return Err(Problem::new(format!("the PATH is over the limit of {DEEPEST} keys")));
        }
        let after = after.trim_start();
        match after.strip_prefix('.') {
            Some(next) => rest = next,
            None if after.is_empty() || after.starts_with('=') => return Ok((path, after)),
            None => return Err(malformed(text, "a dot must follow a closing quote")),
        }
    }
}

/// A value for a PATH, from `--set` or from an experiment.
#[derive(Clone, Debug)]
pub struct Override {
    /// What to set.
    pub path: KeyPath,
    /// What to set it to.
    pub value: Node,
    /// Where the PATH was written.
    place: Place,
}

impl Override {
    /// Reads the argument of `--set`: `PATH=VALUE`, where VALUE is YAML.
    pub fn parse(argument: &str) -> Result<Override, Problem> {
        let label = format!("--set {argument}");
        let place = Place { source: Arc::new(PathBuf::from(&label)), line: 0, column: 0 };
        let (path, rest) = leading_path(argument).map_err(|problem| at(&place, problem))?;
        let Some(value) = rest.strip_prefix('=') else {
            return Err(place.problem("a value is missing").help("write PATH=VALUE, as in `--set seed=3`"));
        };
        let value = Node::parse_value(&label, &path.to_string(), value)?;
        Ok(Override { path, value, place })
    }

    /// Sets `path` to `value`. Problems with the PATH are placed where the value was written.
    pub fn new(path: KeyPath, value: Node) -> Override {
        Override { path, place: value.place.clone(), value }
    }

    /// Sets the PATH that `key` spells, such as a key of an experiment's `vary`.
    pub fn of_key(key: &Node, value: Node) -> Result<Override, Problem> {
        let path = parse_path(key.text().unwrap_or_default()).map_err(|problem| at(&key.place, problem))?;
        Ok(Override { path, value, place: key.place.clone() })
    }
}

fn at(place: &Place, problem: Problem) -> Problem {
    Problem { origin: place.origin(), ..problem }
}

fn spelled(segment: &Segment) -> String {
    match segment {
        Segment::Key(key) => key.clone(),
        Segment::Item(position) => position.to_string(),
    }
}

impl Node {
    /// Applies an override, adding the keys that are not written. On failure nothing has changed.
    pub fn set(&mut self, change: &Override) -> Result<(), Problem> {
        let mut changed = self.clone();
        let mut node = &mut changed;
        for (depth, segment) in change.path.0.iter().enumerate() {
            let refused = |problem: Problem| {
                let above = KeyPath(change.path.0[..depth].to_vec());
                at(&change.place, Problem { message: format!("`{above}` {}", problem.message), ..problem })
            };
            let overridden = node.place.source != self.place.source;
            node = node.child(segment, &change.place, overridden).map_err(refused)?;
        }
        *node = change.value.clone();
        *self = changed;
        Ok(())
    }

    /// The child that `segment` names, which is made if it is not written.
    fn child(&mut self, segment: &Segment, place: &Place, overridden: bool) -> Result<&mut Node, Problem> {
        let word = spelled(segment);
        if let Value::Scalar(scalar) = &self.value {
            // `placement: anneal` becomes `{anneal: {...}}`. A word in the file gives way to another
            // choice, but two overrides that disagree would run one policy under the other's label.
            let absent = scalar.is_blank() || scalar.is_null();
            if overridden && !absent && !scalar.text.eq_ignore_ascii_case(&word) {
                let problem = Problem::new(format!("was just set to `{scalar}`, which has no `{word}`"));
                return Err(
                    problem.help("give a choice its parameters in one value: {anneal: {proposals: 500}}")
                );
            }
            let value =
                if absent && word == "0" { Value::List(Arc::default()) } else { Value::Map(Arc::default()) };
            *self = Node { value, place: place.clone() };
        }
        let position = self.position_of(segment);
        match &mut self.value {
            Value::Map(entries) => {
                let entries = Arc::make_mut(entries);
                let position = position.unwrap_or_else(|| {
                    let key = Value::Scalar(Scalar { text: word.into(), plain: false, folded: false });
                    entries.push((Node { value: key, place: place.clone() }, Node::blank(place.clone())));
                    entries.len() - 1
                });
                Ok(&mut entries[position].1)
            }
            Value::List(items) => {
                let items = Arc::make_mut(items);
                if position.is_none() {
                    if word.parse() != Ok(items.len()) {
                        return Err(no_item(items, &word));
                    }
                    items.push(Node::blank(place.clone()));
                }
                let position = position.unwrap_or(items.len() - 1);
                Ok(&mut items[position])
            }
            Value::Scalar(_) => unreachable!("a scalar has just become a list or a mapping"),
        }
    }
}

fn no_item(items: &[Node], word: &str) -> Problem {
    let by_position = || format!("its items go by position from 0, and it has {}", items.len());
    Problem::new(format!("has no item `{word}`"))
        .help(suggest(word, items.iter().filter_map(Node::name)).unwrap_or_else(by_position))
}
