//! An experiment's `vary`: lists, ranges, globs, values from a catalogue and named variants.

use std::collections::BTreeSet;
use std::path::Path;

use cumulo_formats::scenario::Document;
use cumulo_formats::yaml::{Node, Override};
use cumulo_model::{KeyPath, Origin, Problem};

use super::magnitude::magnitudes;
use super::{MAX_VARIANTS, range};
use crate::sweep::{Axis, Grid, Level, Setting};

/// The columns of `runs.csv` and `comparison.csv` that a named axis could be confused with.
const RESERVED: [&str; 8] = ["seed", "status", "warnings", "cause", "metric", "mean", "n", "baseline"];

/// The grid, and what each level of each axis does to the scenario.
#[derive(Debug)]
pub(in crate::sweep) struct Axes {
    pub grid: Grid,
    /// Whether each axis has its values from the catalogue.
    pub is_offered: Vec<bool>,
    changes: Vec<Vec<Vec<Override>>>,
}

/// Opens the scenario, for an axis that needs it.
type Opener<'a> = &'a mut dyn FnMut() -> Result<Document, Problem>;

impl Axes {
    pub(super) fn read(entries: &[(Node, Node)], scenario: Opener) -> Result<Axes, Problem> {
        let mut axes = Axes { grid: Grid { axes: Vec::new() }, is_offered: Vec::new(), changes: Vec::new() };
        for (key, values) in entries {
            let (axis, changes) = read_axis(key, values, scenario)?;
            axes.refuse_overlap(key, &changes)?;
            axes.grid.axes.push(axis);
            axes.is_offered.push(values.get("catalogue").is_some());
            axes.changes.push(changes);
            if axes.grid.size() > MAX_VARIANTS {
                return Err(key.problem(format!(
                    "with this axis, the sweep is over the limit of {MAX_VARIANTS} variants"
                )));
            }
        }
        shorten_titles(&mut axes.grid.axes);
        Ok(axes)
    }

    /// What makes the variant of the scenario, in order.
    pub fn changes(&self, variant: usize) -> impl Iterator<Item = &Override> {
        self.changes
            .iter()
            .enumerate()
            .flat_map(move |(axis, levels)| &levels[self.grid.position(variant, axis)])
    }

    /// An axis that undid an earlier one would leave rows under labels that do not describe them.
    fn refuse_overlap(&self, key: &Node, changes: &[Vec<Override>]) -> Result<(), Problem> {
        let paths = |levels: &[Vec<Override>]| -> BTreeSet<String> {
            levels.iter().flatten().map(|change| format!("{}.", change.path)).collect()
        };
        let ours = paths(changes);
        for (axis, theirs) in self.grid.axes.iter().zip(&self.changes) {
            if let Some(path) =
                paths(theirs).iter().find(|theirs| ours.iter().any(|ours| may_cover(ours, theirs)))
            {
                let message =
                    format!("this overwrites `{}`, which `{}` varies", &path[..path.len() - 1], axis.name);
                return Err(key
                    .problem(message)
                    .help("vary each path on one axis, a whole before its parts, and pick a list's items all by name or all by position"));
            }
        }
        Ok(())
    }
}

/// Whether setting `outer` may replace `inner`. A position may mean the same item as any name.
fn may_cover(outer: &str, inner: &str) -> bool {
    let is_position = |segment: &str| segment.parse::<usize>().is_ok();
    let mut inner = inner.split_terminator('.');
    outer
        .split_terminator('.')
        .all(|a| inner.next().is_some_and(|b| a == b || is_position(a) != is_position(b)))
}

pub(super) fn setting(change: &Override) -> Setting {
    Setting { path: change.path.to_string(), value: change.value.to_string() }
}

/// The overrides of a mapping from paths to values.
pub(super) fn overrides(node: &Node) -> Result<Vec<Override>, Problem> {
    entries(node, "PATH: VALUE")?.iter().map(|(key, value)| Override::of_key(key, value.clone())).collect()
}

/// The entries of a mapping, or none where nothing is written.
pub(super) fn entries<'a>(node: &'a Node, form: &str) -> Result<&'a [(Node, Node)], Problem> {
    match node.entries() {
        Some(entries) => Ok(entries),
        None if node.text() == Some("") => Ok(&[]),
        None => Err(node.problem("this must be a mapping").help(format!("write {{{form}}}"))),
    }
}

fn read_axis(key: &Node, values: &Node, scenario: Opener) -> Result<(Axis, Vec<Vec<Override>>), Problem> {
    let name = key.text().unwrap_or_default().to_owned();
    let levels: Vec<(&Node, Vec<Override>)>;
    let listed;
    if let Some(variants) = only_key(values, "variants")? {
        if RESERVED.contains(&name.as_str()) {
            return Err(key
                .problem(format!("`{name}` is a column of the results"))
                .help("give the axis another name"));
        }
        let named = entries(variants, "NAME: {PATH: VALUE}")?.iter();
        levels =
            named.map(|(name, settings)| Ok((name, overrides(settings)?))).collect::<Result<_, Problem>>()?;
    } else {
        listed = match only_key(values, "catalogue")? {
            Some(pattern) => offered(&name, pattern, &scenario()?)?,
            None => list(values)?,
        };
        let level = |value| Ok((value, vec![Override::of_key(key, Node::clone(value))?]));
        levels = listed.iter().map(level).collect::<Result<_, Problem>>()?;
    }
    if levels.is_empty() {
        return Err(values.problem(format!("`{name}` has no values")));
    }
    let (nodes, changes): (Vec<&Node>, Vec<Vec<Override>>) = levels.into_iter().unzip();
    if let Some(change) = changes.iter().flatten().find(|change| change.path == KeyPath::new("seed")) {
        let problem = change.value.problem("the seed cannot be varied, since variants are paired by it");
        return Err(problem.help("use `replications`"));
    }
    let mut labels = BTreeSet::new();
    if let Some(repeat) = nodes.iter().find(|node| !labels.insert(node.to_string())) {
        return Err(repeat.problem(format!("`{name}` has the value `{repeat}` twice")));
    }
    let is_named = values.get("variants").is_some();
    let level = |(node, changes): (&&Node, &Vec<Override>)| {
        let title = node.text().map_or_else(|| node.to_string(), str::to_owned);
        let label = if is_named { title.clone() } else { node.to_string() };
        Level { label, title, settings: changes.iter().map(setting).collect() }
    };
    let mut levels: Vec<Level> = nodes.iter().zip(&changes).map(level).collect();
    if !is_named {
        shorten_file_names(&mut levels);
    }
    let numbers = magnitudes(&levels.iter().map(|level| level.title.as_str()).collect::<Vec<_>>());
    Ok((Axis { title: name.clone(), name, levels, numbers }, changes))
}

/// The value of `key`, if the mapping has it, in which case it may have no other.
fn only_key<'a>(node: &'a Node, key: &str) -> Result<Option<&'a Node>, Problem> {
    let other = node.entries().unwrap_or_default().iter().find(|(other, _)| other.text() != Some(key));
    match (node.get(key), other) {
        (Some(_), Some((other, _))) => Err(other.problem(format!("`{other}` cannot stand beside `{key}`"))),
        (found, _) => Ok(found),
    }
}

fn list(values: &Node) -> Result<Vec<Node>, Problem> {
    if let Some(items) = values.items() {
        Ok(items.to_vec())
    } else if let Some(pattern) = only_key(values, "glob")? {
        Ok(matches(pattern)?.iter().map(|file| pattern.with_text(file)).collect())
    } else if values.get("from").or(values.get("to")).is_some() {
        Ok(range::expand(values)?.iter().map(|value| values.with_text(value)).collect())
    } else {
        let forms = "write [A, B], {from: 1, to: 8, step: 1}, {glob: \"*.json\"}, {catalogue: \"n2-*\"} \
            or {variants: {NAME: {PATH: VALUE}}}";
        Err(values.problem("this is not a list, a range, a glob or named variants").help(forms))
    }
}

/// The catalogue's types or regions that match, sorted with their numbers as numbers.
fn offered(path: &str, pattern: &Node, scenario: &Document) -> Result<Vec<Node>, Problem> {
    let key = path.rsplit('.').next().unwrap_or(path).trim();
    let all = scenario.offered(key).map_err(|problem| match problem.origin {
        Origin::Unknown => Problem { origin: pattern.problem("").origin, ..problem },
        _ => problem,
    })?;
    let written: String = pattern.deserialize()?;
    let glob = glob::Pattern::new(&written)
        .map_err(|error| pattern.problem(format!("this is not a glob: {}", error.msg)))?;
    let options = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
    let mut names: Vec<&String> = all.iter().filter(|name| glob.matches_with(name, options)).collect();
    if names.is_empty() {
        let some: Vec<&str> = all.iter().take(8).map(String::as_str).collect();
        let problem = pattern.problem(format!("no {key} of the catalogue matches `{written}`"));
        return Err(if some.is_empty() {
            problem
        } else {
            problem.help(format!("it has `{}`", some.join("`, `")))
        });
    }
    names.sort_by_cached_key(|name| {
        let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        Vec::from_iter(
            parts.map(|part| (if part[0].is_ascii_digit() { part.len() } else { 0 }, part.to_vec())),
        )
    });
    Ok(names.into_iter().map(|name| pattern.with_text(name)).collect())
}

/// The files that match, sorted, and written as the pattern is: from the experiment's folder.
fn matches(pattern: &Node) -> Result<Vec<String>, Problem> {
    let written: String = pattern.deserialize()?;
    let folder = if Path::new(&written).is_absolute() { Path::new("") } else { pattern.folder() };
    let folder = folder.strip_prefix(".").unwrap_or(folder);
    let escaped = glob::Pattern::escape(&folder.to_string_lossy());
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(&Path::new(&escaped).join(&written).to_string_lossy(), options)
        .map_err(|error| pattern.problem(format!("this is not a glob: {}", error.msg)))?;
    let mut files = Vec::new();
    for path in found {
        let path = path.map_err(|error| pattern.problem(error.to_string()))?;
        if !path.is_dir() {
            files.push(path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned());
        }
    }
    files.sort();
    files.dedup();
    if files.is_empty() {
        let problem = pattern.problem(format!("no file matches {}", folder.join(&written).display()));
        return Err(problem.help("a relative pattern starts from the experiment's folder"));
    }
    Ok(files)
}

/// Drops the folders from the titles of files, if their names tell them apart.
fn shorten_file_names(levels: &mut [Level]) {
    let name = |level: &Level| {
        let path = Path::new(&level.title);
        let is_file =
            level.title.contains('/') && path.extension().is_some() && !level.title.starts_with(['{', '[']);
        if !is_file {
            return None;
        }
        Some(path.file_name()?.to_string_lossy().into_owned())
    };
    let names: Vec<String> = levels.iter().map_while(name).collect();
    if names.iter().collect::<BTreeSet<_>>().len() == levels.len() {
        for (level, name) in levels.iter_mut().zip(names) {
            level.title = name;
        }
    }
}

/// Titles each axis by the end of its path: `scheduler`, `small.count`, `links.0.bandwidth`.
fn shorten_titles(axes: &mut [Axis]) {
    let ending = |name: &str| {
        let segments: Vec<&str> = name.split('.').collect();
        let latest = if segments.len() > 2 { segments.len() - 2 } else { segments.len() - 1 };
        let first = (0..=latest).rfind(|&at| segments[at].parse::<usize>().is_err()).unwrap_or(0);
        if name.contains(['"', '\'']) { name.to_owned() } else { segments[first..].join(".") }
    };
    let endings: Vec<String> = axes.iter().map(|axis| ending(&axis.name)).collect();
    for (axis, ending) in axes.iter_mut().zip(&endings) {
        if endings.iter().filter(|other| *other == ending).count() == 1 {
            axis.title.clone_from(ending);
        }
    }
}
