//! Files that come without a word on what they are: a scenario, or a bare workflow.

use std::path::Path;
use std::sync::Arc;

use cumulo_model::workflow::Workflow;
use cumulo_model::{Origin, Problem};

use super::document::{Document, stem};
use super::group::MAX_CORES;
use crate::Files;
use crate::text::normalised;
use crate::workflow::{self, GraphChoice, ReadOptions, WorkflowFile};
use crate::yaml::{Node, Override, parse_path};

const BUILT_IN: &str = include_str!("built_in.yaml");
const DATA: [&str; 4] = [".csv", ".tsv", ".swf", ".sql"];

/// For a file that only a scenario can put to use.
fn data(path: &Path) -> Problem {
    Problem::in_file(path, None, "this is neither a scenario nor a workflow").help(
        "a scenario must name a log, a trace or a table: `cumulo init tenants` writes one, \
         in which `arrivals: {replay: {file: FILE}}` replays a query log",
    )
}

/// Reads a workflow file. A scenario that names it with the same options does not parse it again.
pub fn read_workflow(
    path: &Path,
    options: &ReadOptions,
    files: &Files,
) -> Result<Arc<WorkflowFile>, Problem> {
    Ok(workflow::load(path, options, files)?.0)
}

impl Document {
    /// Reads a scenario or an experiment, or else puts a workflow file on the built-in platform.
    pub fn open(path: &Path, files: &Files) -> Result<Document, Problem> {
        Document::open_with_graph(path, None, files)
    }

    /// As [`Document::open`]. A record that has no dependencies takes them from `graph`: a file, or `none`.
    pub fn open_with_graph(path: &Path, graph: Option<&Path>, files: &Files) -> Result<Document, Problem> {
        let document = match Document::of_any_kind(path, graph, files) {
            Ok(document) if document.tree().get("platform").is_some() => document,
            other => Document::around_database(path, files)?.map_or(other, Ok)?,
        };
        if graph.is_some() && document.tree().get("workflows").filter(|_| document.is_bare).is_none() {
            let problem =
                Problem::in_file(path, None, "--graph goes with a Nextflow trace or Snakemake's benchmarks");
            return Err(problem.help("in a scenario, write `graph` beside the workflow's `file`"));
        }
        Ok(document)
    }

    fn of_any_kind(path: &Path, graph: Option<&Path>, files: &Files) -> Result<Document, Problem> {
        let name = path.to_string_lossy().to_lowercase();
        let is_named =
            |endings: &[&str]| endings.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending));
        let has_our_keys = |document: &Document| {
            ["platform", "workflows", "scenario"].iter().any(|key| document.tree().get(key).is_some())
        };
        let options = ReadOptions {
            graph: graph.map(|graph| GraphChoice::from(graph.to_owned())).unwrap_or_default(),
            ..ReadOptions::default()
        };
        let as_workflow = || Document::around(path, graph, &read_workflow(path, &options, files)?.workflow);
        let is_record = || {
            files.parsed(path, "is a record", |text| Ok(workflow::is_record(text))).is_ok_and(|read| *read.0)
        };
        // JSON is YAML, so the name only says which reading to try first, and whose complaint to pass on.
        if path.is_dir() {
            as_workflow()
        } else if is_named(&[".json", ".xml", ".dax", ".dot", ".gv"]) {
            as_workflow()
                .or_else(|problem| Document::load(path, files).ok().filter(has_our_keys).ok_or(problem))
        } else {
            match Document::load(path, files) {
                Ok(document) if has_our_keys(&document) => Ok(document),
                _ if is_record() => as_workflow(),
                other if is_named(&[".yaml", ".yml"]) => other,
                Ok(document) if document.tree().entries().is_none() => as_workflow().map_err(|_| data(path)),
                Err(Problem { origin: Origin::File(_, Some(_)), .. }) if is_named(&DATA) => {
                    as_workflow().map_err(|_| data(path))
                }
                other => as_workflow().or(other),
            }
        }
    }

    fn around(path: &Path, graph: Option<&Path>, workflow: &Workflow) -> Result<Document, Problem> {
        let file = path.to_string_lossy();
        let mut tree = Node::parse_argument(&file, BUILT_IN)?;
        let widest = workflow.tasks.iter().map(|task| task.cores).max().unwrap_or(1).min(MAX_CORES as u32);
        let mut settings = vec![
            ("workflows.0.name".to_owned(), normalised(stem(path)).into_owned()),
            ("workflows.0.file".to_owned(), file.to_string()),
        ];
        settings.extend(
            graph.map(|graph| ("workflows.0.graph".to_owned(), graph.to_string_lossy().into_owned())),
        );
        for site in 0.. {
            let key = format!("platform.datacenters.{site}.vms.0.cores");
            let Some(cores) = tree.find(&parse_path(&key)?) else { break };
            settings.push((key, widest.max(cores.deserialize()?).to_string()));
        }
        for (key, text) in settings {
            tree.set(&Override::new(parse_path(&key)?, tree.with_text(&text)))?;
        }
        let mut document = Document::new(path, tree);
        document.is_bare = true;
        Ok(document)
    }
}
