//! An experiment, from its file or from the command line.

mod asks;
mod axes;
mod magnitude;
mod range;

use std::path::{Path, PathBuf};

use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_formats::yaml::{Node, Override, parse_path};
use cumulo_model::{Origin, Problem};
use serde_json::json;

use super::manifest::MAX_RUNS;
use super::{Questions, Setting};
use axes::Axes;

/// The most variants in a sweep. Each is checked before the first run.
const MAX_VARIANTS: usize = 1_000_000;

const KEYS: [&str; 10] = [
    "scenario",
    "name",
    "description",
    "set",
    "vary",
    "replications",
    "compare",
    "goal",
    "published",
    "$schema",
];

/// A scenario, the ways to vary it, and what to find out.
#[derive(Debug)]
pub struct Experiment {
    pub(super) name: Option<String>,
    pub(super) description: String,
    /// The text of its file.
    pub(super) text: Option<String>,
    pub(super) source: Source,
    pub(super) set: Vec<Override>,
    pub(super) axes: Axes,
    pub(super) replications: usize,
    pub(super) questions: Questions,
}

/// The scenario that an experiment varies.
#[derive(Debug)]
pub(super) struct Source {
    pub path: PathBuf,
    /// The scenario itself, if it is not to be read from there.
    document: Option<Document>,
    /// Where it is named.
    node: Node,
}

impl Source {
    pub fn open(&self, files: &Files) -> Result<Document, Problem> {
        let opened = self.document.clone().map_or_else(|| Document::open(&self.path, files), Ok);
        opened.map_err(|problem| match problem.origin {
            Origin::Unknown => Problem { origin: self.node.problem("").origin, ..problem },
            _ => problem,
        })
    }

    /// The scenario with the overrides of every variant. What is read is kept, since a pipe can be read only once.
    fn with(&mut self, set: &[Override]) -> Result<Document, Problem> {
        let mut document = self.open(&Files::default())?;
        self.document = Some(document.clone());
        for change in set {
            document.set(change)?;
        }
        Ok(document)
    }
}

/// An experiment as `cumulo compare` takes it.
#[derive(Clone, Debug)]
pub struct Arguments<'a> {
    /// The scenario's file.
    pub scenario: &'a Path,
    /// Each as `PATH=A,B`. The first is compared, against its first value.
    pub vary: &'a [String],
    /// Each as `PATH=VALUE`.
    pub set: &'a [String],
    /// The runs of each variant.
    pub replications: u64,
    /// The metrics to compare, or none for the headline metrics.
    pub metrics: &'a [String],
    /// The varied paths whose values are cases.
    pub across: &'a [String],
}

impl Experiment {
    /// Whether a file's tree is that of an experiment rather than a scenario.
    pub fn recognises(tree: &Node) -> bool {
        tree.get("platform").is_none() && tree.get("scenario").or(tree.get("vary")).is_some()
    }

    /// Reads an experiment's file.
    pub fn load(path: &Path) -> Result<Experiment, Problem> {
        let (text, _) =
            Files::default().parsed_as_written(path, "", |text| Ok(text.replace("\r\n", "\n")))?;
        let root = Node::parse(path, &text)?;
        if root.get("platform").is_some() {
            let problem = Problem::in_file(path, None, "this is a scenario, not an experiment");
            return Err(problem.help("name it under `scenario` in an experiment, or use `cumulo compare`"));
        }
        Ok(Experiment { text: Some(String::clone(&text)), ..Experiment::of_tree(&root, None)? })
    }

    /// The experiment that `root` describes, with this document in place of the file that it names.
    pub fn around(document: Document, root: &Node) -> Result<Experiment, Problem> {
        Experiment::of_tree(root, Some(document))
    }

    fn of_tree(root: &Node, document: Option<Document>) -> Result<Experiment, Problem> {
        asks::allow_only(root, &KEYS)?;
        let vary = root.get("vary").map(|vary| axes::entries(vary, "PATH: [A, B]")).transpose()?;
        let set = root.get("set").map(axes::overrides).transpose()?.unwrap_or_default();
        Experiment::read(root, vary.unwrap_or_default(), set, document)
    }

    /// Makes the experiment that the arguments describe.
    pub fn from_arguments(arguments: &Arguments) -> Result<Experiment, Problem> {
        let Arguments { scenario, vary, set, replications, metrics, across } = arguments;
        let mut compare = json!({"metrics": metrics});
        if !across.is_empty() {
            compare["across"] = json!(across);
        }
        let root =
            json!({"scenario": scenario.to_string_lossy(), "replications": replications, "compare": compare});
        let root = Node::parse_argument("cumulo compare", &root.to_string())?;
        let vary: Vec<_> = vary.iter().map(|argument| varied(argument)).collect::<Result<_, _>>()?;
        let set = set.iter().map(|argument| Override::parse(argument)).collect::<Result<_, _>>()?;
        let experiment = Experiment::read(&root, &vary, set, None)?;
        match (&experiment.questions.contrast, vary.first()) {
            (None, Some((path, _))) => Err(path.problem("a comparison needs two or more values").help(
                "list them, as in PATH=heft,fifo (`cumulo policies` names the policies), or give a range, as in \
                 'PATH={from: 2, to: 8, step: 1}'",
            )),
            _ => Ok(experiment),
        }
    }

    fn read(
        root: &Node,
        vary: &[(Node, Node)],
        set: Vec<Override>,
        document: Option<Document>,
    ) -> Result<Experiment, Problem> {
        let missing = || root.problem("an experiment needs a `scenario`").help("write `scenario: FILE`");
        let node = root.get("scenario").ok_or_else(missing)?.clone();
        let mut source = Source { path: node.folder().join(node.deserialize::<String>()?), document, node };
        let axes = Axes::read(vary, &mut || source.with(&set))?;
        let text = |key| root.get(key).map(Node::deserialize::<String>).transpose();
        Ok(Experiment {
            name: text("name")?,
            description: text("description")?.unwrap_or_default().trim().to_owned(),
            text: None,
            replications: root
                .get("replications")
                .map_or(Ok(1), |node| replications(node, axes.grid.size()))?,
            questions: asks::read(root, &axes.grid)?,
            source,
            set,
            axes,
        })
    }

    pub(super) fn settings(&self) -> Vec<Setting> {
        self.set.iter().map(axes::setting).collect()
    }
}

fn replications(node: &Node, variants: usize) -> Result<usize, Problem> {
    match node.deserialize::<usize>()? {
        0 => Err(node.problem("`replications` must be at least 1")),
        count if count.saturating_mul(variants) > MAX_RUNS => Err(node.problem(format!(
            "{count} replications of {variants} variants are over the limit of {MAX_RUNS} runs"
        ))),
        count => Ok(count),
    }
}

/// The axis of `--vary PATH=A,B`. A lone mapping is a range or a glob.
fn varied(argument: &str) -> Result<(Node, Node), Problem> {
    let label = format!("--vary {argument}");
    // A quoted segment of the path may hold `=`.
    let mut splits = argument.match_indices('=').map(|(at, _)| (&argument[..at], &argument[at + 1..]));
    let Some((path, values)) = splits.find(|(path, _)| parse_path(path).is_ok()) else {
        let problem = Problem::in_file(label, None, "this is not a PATH with values");
        return Err(problem.help("write PATH=A,B, as in `--vary policies.scheduler=heft,fifo`"));
    };
    // One value varies nothing, so the only comma of `0,30 s` is no decimal mark.
    let pair = values.strip_prefix("0,").filter(|second| !second.contains(','));
    let text = pair.map_or_else(|| format!("[{values}]"), |second| format!("[0, {second}]"));
    let list = Node::parse_value(&label, path, &text)?;
    let values = match list.items() {
        Some([only]) if only.text().is_none() => only.clone(),
        _ => list.clone(),
    };
    Ok((list.with_text(path.trim()), values))
}
