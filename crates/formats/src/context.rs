//! What a section of a scenario needs in order to resolve itself.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::faults::Retries;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::{KeyPath, Problem};

use crate::workflow::{self, ReadOptions, WorkflowFile};
use crate::yaml::Node;
use crate::{Digest, Files, VmNames};

/// The platform and the files around the scenario that is being resolved.
#[derive(Debug)]
pub struct Context<'a> {
    /// The scenario's platform.
    pub platform: Arc<Platform>,
    /// For the sections that set none of their own.
    pub retries: Retries,
    /// What the readers have noticed.
    pub warnings: Vec<String>,
    /// The files read so far, in order.
    pub inputs: Vec<(PathBuf, Option<Digest>)>,
    /// The workflow files among them.
    pub(crate) workflow_files: Vec<Arc<WorkflowFile>>,
    folder: &'a Path,
    files: &'a Files,
    tree: Option<&'a Node>,
}

impl<'a> Context<'a> {
    /// For a scenario whose file is in `folder`.
    pub fn new(platform: Arc<Platform>, folder: &'a Path, files: &'a Files) -> Context<'a> {
        Context {
            platform,
            retries: Retries::default(),
            warnings: Vec::new(),
            inputs: Vec::new(),
            workflow_files: Vec::new(),
            folder,
            files,
            tree: None,
        }
    }

    /// Lets a path that an override gives start from the override's own folder.
    pub(crate) fn written_in(self, tree: &'a Node) -> Context<'a> {
        Context { tree: Some(tree), ..self }
    }

    /// Where a path that the scenario gives leads.
    pub fn locate(&self, written: impl AsRef<Path>) -> PathBuf {
        self.folder.join(written)
    }

    /// Whether YAML has joined the lines of the text at `key`.
    pub(crate) fn is_folded(&self, key: &KeyPath) -> bool {
        self.tree.is_some_and(|tree| tree.nearest(key).is_folded())
    }

    /// Parses the file that the scenario names at `key`. See [`Files::parsed`] for `variant`.
    pub fn parse_file<T: Any + Send + Sync>(
        &mut self,
        written: impl AsRef<Path>,
        key: KeyPath,
        variant: &str,
        parse: impl FnOnce(&Path, &str) -> Result<T, Problem>,
    ) -> Result<Arc<T>, Problem> {
        let path = self.path_at(written, &key);
        let parsed = self.files.parsed(&path, variant, |text| parse(&path, text));
        let (value, digest) = parsed.map_err(|problem| problem.or_at(key))?;
        self.inputs.push((path, digest));
        Ok(value)
    }

    /// Where the path that the scenario gives at `key` leads.
    pub(crate) fn path_at(&self, written: impl AsRef<Path>, key: &KeyPath) -> PathBuf {
        // An override's path may also start from the scenario, so that a sweep's row runs from any folder.
        let beside = self.locate(&written);
        let named = self.tree.map(|tree| tree.nearest(key).folder().join(&written));
        named.filter(|named| named.exists() || !beside.exists()).unwrap_or(beside)
    }

    /// Reads the workflow file that the scenario names at `key`, and the files that go with it.
    pub(crate) fn read_workflow(
        &mut self,
        written: &Path,
        key: KeyPath,
        options: &ReadOptions,
    ) -> Result<Arc<WorkflowFile>, Problem> {
        let path = self.path_at(written, &key);
        let (file, digest) =
            workflow::load(&path, options, self.files).map_err(|problem| problem.or_at(key))?;
        if !path.is_dir() {
            self.inputs.push((path, digest));
        }
        self.inputs.extend(file.companions.iter().cloned());
        self.workflow_files.push(Arc::clone(&file));
        Ok(file)
    }

    /// The VMs that the scenario names at `key`, ascending, or every VM. There is at least one.
    pub fn vms(&self, names: Option<&VmNames>, key: KeyPath) -> Result<Vec<VmId>, Problem> {
        let mut vms = Vec::new();
        let names = match names {
            None => {
                vms.extend(self.platform.vms().iter());
                &[]
            }
            Some(VmNames::One(name)) => std::slice::from_ref(name),
            Some(VmNames::Many(names)) => names.as_slice(),
        };
        let ranges: Result<std::collections::BTreeSet<_>, _> =
            names.iter().map(|name| self.platform.find_vms(name)).collect();
        vms.extend(
            ranges.map_err(|problem| problem.or_at(key.clone()))?.into_iter().flat_map(|range| range.iter()),
        );
        vms.sort_unstable();
        vms.dedup();
        if vms.is_empty() { Err(Problem::at(key, "there is no VM to do this work")) } else { Ok(vms) }
    }
}
