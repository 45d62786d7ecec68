//! Text to a tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::Problem;
use cumulo_model::units::Bytes;
use serde_saphyr::granit_parser::{Event, Marker, Options, Parser, ScalarStyle, StrInput, Tag};

use super::commas::Commas;
use super::malformed;
use super::node::{Node, Place, Value};
use super::role::Role;
use super::scalar::Scalar;
use crate::Files;
use crate::text::NO_COMMAS;

const MAX_TEXT: Bytes = Bytes(100_000_000);
pub(super) const DEEPEST: usize = 64;
/// Keys count as values, and an alias as all that it stands for.
const MAX_VALUES: usize = 5_000_000;
const MAX_ANCHORS: usize = 500_000;
/// Long text counts as several values, since each use of it is copied.
const BYTES_PER_VALUE: usize = 64;

impl Node {
    /// Reads a YAML file.
    pub fn load(path: &Path, files: &Files) -> Result<Node, Problem> {
        Ok(Node::clone(&files.parsed_as_written(path, "", |text| Node::parse(path, text))?.0))
    }

    /// Parses the text of the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Node, Problem> {
        Builder::new(path, true, text).document(Role::Other)
    }

    /// Parses text that is in no file. Problems with it are placed at `label`: `--set seed=3`.
    pub fn parse_argument(label: &str, text: &str) -> Result<Node, Problem> {
        Node::parse_value(label, "", text)
    }

    /// Like [`Node::parse_argument`], for the value of a `key` or a PATH.
    pub fn parse_value(label: &str, key: &str, text: &str) -> Result<Node, Problem> {
        Builder::new(Path::new(label), false, text).document(Role::under(key))
    }
}

struct Anchored {
    node: Node,
    values: usize,
    height: usize,
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
    source: Arc<PathBuf>,
    in_file: bool,
    anchors: BTreeMap<usize, Anchored>,
    values: usize,
    /// The greatest depth reached within the value that is being built.
    deepest: usize,
    /// The text of the last event, if it takes several lines.
    written: &'a str,
}

impl<'a> Builder<'a> {
    fn new(source: &Path, in_file: bool, text: &'a str) -> Builder<'a> {
        let mut options = Options::default();
        options.set_emit_comments(false);
        let text = text.trim_start_matches('\u{feff}');
        let parser = Parser::new_from_str_with_options(text, options);
        let source = Arc::new(source.to_owned());
        Builder {
            parser,
            text,
            source,
            in_file,
            anchors: BTreeMap::new(),
            values: 0,
            deepest: 0,
            written: "",
        }
    }

    fn document(mut self, role: Role) -> Result<Node, Problem> {
        let start = self.place(&Marker::new(0, 1, 0));
        if self.text.len() as u64 > MAX_TEXT.0 {
            return Err(start.problem(format!("the file is over the limit of {MAX_TEXT} for YAML")));
        }
        let mut root = Node::blank(start);
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(root),
                (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
                (event, at) => match self.node(event, &at, 0, role)? {
                    node if node.is_blank() => {}
                    node if root.is_blank() => root = node,
                    node => {
                        let problem = node.problem("a second YAML document starts here");
                        return Err(problem.help("remove the `---` above it, or give it a file of its own"));
                    }
                },
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Marker), Problem> {
        match self.parser.next() {
            Some(Ok((event, span))) => {
                self.written = "";
                if span.end.line() > span.start.line() {
                    let ends = span.start.byte_offset().zip(span.end.byte_offset());
                    self.written =
                        ends.and_then(|(start, end)| self.text.get(start..end)).unwrap_or(self.text);
                }
                Ok((event, span.start))
            }
            Some(Err(error)) => Err(malformed::problem(&error, self.text, self.place(error.marker()))),
            None => Err(Problem::in_file(&*self.source, None, "the YAML ends too early")),
        }
    }

    fn place(&self, at: &Marker) -> Place {
        let line = if self.in_file { at.line() as u32 } else { 0 };
        Place { source: Arc::clone(&self.source), line, column: at.col() as u32 + 1 }
    }

    fn node(&mut self, event: Event, at: &Marker, depth: usize, role: Role) -> Result<Node, Problem> {
        let place = self.place(at);
        let values_before = self.values;
        let outer_deepest = std::mem::take(&mut self.deepest);
        self.count(1, depth, &place)?;
        let (value, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.count(value.len() / BYTES_PER_VALUE, depth, &place)?;
                let plain = !is_text(tag.as_deref(), &place)? && matches!(style, ScalarStyle::Plain { .. });
                let omitted = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                let folded = is_folded(self.written, &value, style);
                let text = role.read(if omitted { "" } else { &value });
                let text = text.map_err(|problem| Problem { origin: place.origin(), ..problem })?;
                (Value::Scalar(Scalar { text: text.into(), plain, folded }), anchor_id)
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                is_text(tag.as_deref(), &place)?;
                (self.list(depth + 1, role)?, anchor_id)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                is_text(tag.as_deref(), &place)?;
                (self.map(depth + 1)?, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let Some(Anchored { node, values, height }) = self.anchors.get(&anchor_id) else {
                    return Err(place.problem("this alias is inside the value that it stands for"));
                };
                let value = node.value.clone();
                self.count(*values, depth + height, &place)?;
                (value, 0)
            }
            _ => return Err(place.problem("a value is missing here")),
        };
        let node = Node { value, place };
        if anchor != 0 {
            if self.anchors.len() == MAX_ANCHORS {
                return Err(node.problem(format!("the file is over the limit of {MAX_ANCHORS} anchors")));
            }
            let values = self.values - values_before;
            let height = self.deepest - depth;
            self.anchors.insert(anchor, Anchored { node: node.clone(), values, height });
        }
        self.deepest = self.deepest.max(outer_deepest);
        Ok(node)
    }

    fn count(&mut self, values: usize, depth: usize, place: &Place) -> Result<(), Problem> {
        self.values += values;
        self.deepest = self.deepest.max(depth);
        if depth > DEEPEST {
            Err(place.problem(format!("the nesting is over the limit of {DEEPEST} levels")))
        } else if self.values > MAX_VALUES {
            let message =
                format!("the file is over the limit of {MAX_VALUES} values, with aliases written out");
            Err(place.problem(message).help("give a large workflow a `file` of its own"))
        } else {
            Ok(())
        }
    }

    fn list(&mut self, depth: usize, role: Role) -> Result<Value, Problem> {
        let mut items = Vec::new();
        let mut commas = Commas::default();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => break,
                (event, at) => {
                    items.push(self.node(event, &at, depth, role)?);
                    commas.note(
                        at.byte_offset().and_then(|at| self.text.get(..at)).unwrap_or_default(),
                        &items,
                    );
                }
            }
        }
        commas.check(&items)?;
        items.shrink_to_fit();
        Ok(Value::List(Arc::new(items)))
    }

    fn map(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut entries = Vec::new();
        loop {
            let (key, key_at) = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (event, at) => (self.node(event, &at, depth, Role::Name)?, at),
            };
            let (event, at) = self.next()?;
            let mut value = self.node(event, &at, depth, Role::under(key.text().unwrap_or_default()))?;
            if value.is_blank() {
                if self.splits_number(&key_at) {
                    let problem =
                        key.problem("the comma before this ends the value, in the middle of a number");
                    return Err(problem.help(NO_COMMAS));
                }
                value.place = key.place.clone();
            }
            entries.push((key, value));
        }
        let mut entries = merged(distinct(entries)?)?;
        entries.shrink_to_fit();
        Ok(Value::Map(Arc::new(entries)))
    }

    /// Whether `at` is after the comma of something like `{speed: 1,5}`.
    fn splits_number(&self, at: &Marker) -> bool {
        let around = at.byte_offset().and_then(|at| self.text.as_bytes().get(at.checked_sub(2)?..=at));
        matches!(around, Some([b'0'..=b'9', b',', b'0'..=b'9']))
    }
}

/// Whether lines of a scalar were joined to give its value.
fn is_folded(written: &str, value: &str, style: ScalarStyle) -> bool {
    let lines = |text: &str| text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).count();
    match style {
        _ if written.is_empty() => false,
        ScalarStyle::Literal { .. } => false,
        // Its escapes can add as many lines as folding takes away.
        ScalarStyle::DoubleQuoted { .. } => true,
        _ => lines(written) > lines(value),
    }
}

/// Whether the tag, if any, makes its value text. Only YAML's own tags mean anything here.
fn is_text(tag: Option<&Tag>, place: &Place) -> Result<bool, Problem> {
    match tag {
        Some(tag) if tag.core_suffix().is_none() => {
            let problem = place.problem(format!("the tag `{}` has no meaning here", tag.original()));
            Err(problem.help("remove it, or put the text in quotes"))
        }
        _ => Ok(tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"))),
    }
}

fn distinct(entries: Vec<(Node, Node)>) -> Result<Vec<(Node, Node)>, Problem> {
    let mut seen = BTreeSet::new();
    for (key, _) in &entries {
        let text = key.text().ok_or_else(|| key.problem("a key must be a word, not a list or a mapping"))?;
        if !seen.insert(text) {
            return Err(key.problem(format!("the key `{text}` is given twice")).help("keep one of the two"));
        }
    }
    Ok(entries)
}

/// Replaces a `<<` key with the entries that it brings in. A mapping's own keys win, then the first merged.
fn merged(mut entries: Vec<(Node, Node)>) -> Result<Vec<(Node, Node)>, Problem> {
    let is_merge = |key: &Node| matches!(&key.value, Value::Scalar(key) if key.plain && &*key.text == "<<");
    let Some(position) = entries.iter().position(|(key, _)| is_merge(key)) else { return Ok(entries) };
    let (_, sources) = entries.remove(position);
    let mut seen: BTreeSet<_> = entries.iter().map(|(key, _)| key.text()).collect();
    let mut inherited = Vec::new();
    for source in sources.items().unwrap_or(std::slice::from_ref(&sources)) {
        let offered = source.entries().ok_or_else(|| source.problem("`<<` can only merge in a mapping"))?;
        inherited.extend(offered.iter().filter(|(key, _)| seen.insert(key.text())).cloned());
    }
    entries.splice(position..position, inherited);
    Ok(entries)
}
