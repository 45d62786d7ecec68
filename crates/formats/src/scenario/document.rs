//! A scenario as it is written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::platform::{Contention, Platform};
use cumulo_model::scenario::Scenario;
use cumulo_model::{Origin, Problem};

use super::root::Root;
use super::{calibration, misplaced, shorthand};
use crate::yaml::{Node, Override};
use crate::{Context, Digest, Files};

/// A scenario's tree, open to overrides. Clones are cheap, so a sweep takes one for each variant.
#[derive(Clone, Debug)]
pub struct Document {
    path: PathBuf,
    tree: Node,
    /// Whether the file is a bare workflow, which was put on the built-in platform.
    pub is_bare: bool,
}

/// A scenario that is ready to run, and the files that it names.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// The scenario.
    pub scenario: Scenario,
    /// The files that were read, in order, with their digests if [`Files`] takes them.
    pub inputs: Vec<(PathBuf, Option<Digest>)>,
}

impl Document {
    /// Reads a scenario file.
    pub fn load(path: &Path, files: &Files) -> Result<Document, Problem> {
        Ok(Document::new(path, Node::load(path, files)?))
    }

    /// Parses a scenario as though it were the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Document, Problem> {
        Ok(Document::new(path, Node::parse(path, text)?))
    }

    /// The scenario that `tree` describes, whose file is at `path`.
    pub fn new(path: &Path, tree: Node) -> Document {
        Document { path: path.to_owned(), tree, is_bare: false }
    }

    /// The file that it is, or stands for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The tree with its overrides. What it prints holds all that the scenario says, and no comment.
    pub fn tree(&self) -> &Node {
        &self.tree
    }

    /// Applies an override.
    pub fn set(&mut self, change: &Override) -> Result<(), Problem> {
        self.tree = shorthand::overridden(self.tree.clone(), change)?;
        Ok(())
    }

    /// Checks keys, types and units, without resolving names or reading files.
    pub fn check_form(&self) -> Result<(), Problem> {
        self.root().map(drop)
    }

    /// Resolves names and reads files. A problem comes back located.
    pub fn resolve(&self, files: &Files) -> Result<Resolved, Problem> {
        let root = self.root()?;
        let nothing = Arc::new(Platform::new(Contention::default(), Vec::new(), Vec::new(), Vec::new()));
        let mut context = Context::new(nothing, self.tree.folder(), files).written_in(&self.tree);
        let mut scenario =
            root.resolve(&stem(&self.path), &mut context).map_err(|problem| self.locate(problem))?;
        scenario.has_built_in_platform = self.is_bare;
        calibration::apply(&mut scenario, &self.tree, &mut context)
            .map_err(|problem| self.locate(problem))?;
        Ok(Resolved { scenario, inputs: context.inputs })
    }

    /// Replaces a problem's PATH with the line or the `--set` that it leads to.
    pub fn locate(&self, problem: Problem) -> Problem {
        match problem.origin {
            Origin::Unknown => Problem { origin: Origin::File(self.path.clone(), None), ..problem },
            _ => self.tree.locate(problem),
        }
    }

    fn root(&self) -> Result<Root, Problem> {
        if let Some(scenario) = self.tree.get("scenario").filter(|_| self.tree.get("platform").is_none()) {
            return Err(scenario
                .problem("this is an experiment, not a scenario")
                .help("run it with `cumulo sweep`"));
        }
        self.tree.deserialize().map_err(misplaced::explained)
    }
}

/// A file's name without its endings: `montage` for `montage.json.gz`.
pub fn stem(path: &Path) -> String {
    let unpacked = if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    // The folder `.` has no name.
    unpacked.file_stem().map_or("workflow".into(), |stem| stem.to_string_lossy().into_owned())
}
