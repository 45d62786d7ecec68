//! From the file names that tasks use to datasets, each with one size and at most one writer.

mod versions;

use std::collections::BTreeMap;

use cumulo_model::units::{Bytes, Quantity};
use cumulo_model::workflow::{Adjacency, DagBuilder, Dataset, DatasetId, TaskId};
use cumulo_model::{IdVec, Interner, Problem};

use crate::workflow::SizeUnit;
use crate::workflow::quirks::{Quirk, Quirks};
use crate::workflow::source::{MAX_DEPENDENCIES, MAX_FILES, Parsed, WorkflowText};

pub(super) const MAX_BYTES: f64 = 1e18;

/// What a task does with a file.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::workflow) enum Link {
    Input,
    Output,
}

/// What is known of a file name. Sizes are in the file's own unit.
#[derive(Clone, Copy, Default)]
struct File {
    size: f64,
    sized: bool,
    sized_by_writer: bool,
    negative: bool,
    conflicting: bool,
    /// The first task that writes it.
    writer: Option<TaskId>,
}

/// Every use of a file name. A name's id is also that of the first dataset made of it.
pub(in crate::workflow) struct FileUses<'a> {
    source: WorkflowText<'a>,
    /// The unit that the format implies, and the warning that goes with it.
    pub unit: (SizeUnit, Option<Quirk>),
    names: Interner<DatasetId>,
    files: IdVec<DatasetId, File>,
    reads: Vec<(TaskId, DatasetId)>,
    /// The writers after the first, each with the size that it gives.
    rewrites: BTreeMap<(DatasetId, TaskId), Option<f64>>,
    /// The size that an input was first given, where its writer gives another.
    sizes_as_read: BTreeMap<DatasetId, f64>,
}

impl<'a> FileUses<'a> {
    pub(super) fn new(source: WorkflowText<'a>) -> FileUses<'a> {
        FileUses {
            source,
            unit: (SizeUnit::BYTE, None),
            names: Interner::default(),
            files: source.list(200).into(),
            reads: source.list(64),
            rewrites: BTreeMap::new(),
            sizes_as_read: BTreeMap::new(),
        }
    }

    /// Notes that `task` uses the file `name`, as the text says at `at`.
    #[inline(always)]
    pub fn link(&mut self, task: TaskId, link: Link, name: &str, size: Option<f64>, at: usize) -> Parsed<()> {
        let (id, new) = self.names.intern(name);
        if new {
            self.files.push(File::default());
            self.source.limit(at, self.files.len(), MAX_FILES, "files")?;
        }
        let mut first_writer = false;
        if link == Link::Input {
            self.reads.push((task, id));
            self.source.limit(at, self.reads.len(), MAX_DEPENDENCIES, "inputs")?;
        } else if *self.files[id].writer.get_or_insert(task) == task {
            first_writer = true;
        } else {
            self.rewrites.entry((id, task)).or_insert(size);
        }
        size.map_or(Ok(()), |size| self.give_size(id, size, first_writer, at))
    }

    /// The file of this name, if a task uses it. Lists tend to be in order, so `likely` is tried first.
    #[inline]
    pub fn find(&self, name: &str, likely: DatasetId) -> Option<DatasetId> {
        if self.names.names().is(likely, name) { Some(likely) } else { self.names.find(name) }
    }

    /// Notes a size for a file. The first writer's comes before all others.
    #[inline]
    pub fn give_size(&mut self, id: DatasetId, size: f64, by_writer: bool, at: usize) -> Parsed<()> {
        if size > MAX_BYTES {
            return Err(self.source.place(at, too_large(&self.names.names()[id])));
        }
        let file = &mut self.files[id];
        let differs = file.sized && file.size != size;
        file.negative |= size < 0.0;
        file.conflicting |= differs;
        if !file.sized || (by_writer && !file.sized_by_writer) {
            if differs {
                self.sizes_as_read.insert(id, file.size);
            }
            *file = File { size, sized: true, sized_by_writer: by_writer, ..*file };
        }
        Ok(())
    }

    /// Fills in the datasets of `graph`, who writes them and, in the order of the tasks, who reads them.
    pub(super) fn settle(
        mut self,
        stated_unit: Option<SizeUnit>,
        parents: &Adjacency<TaskId, TaskId>,
        graph: &mut DagBuilder,
        quirks: &mut Quirks,
    ) -> Parsed<Vec<Dataset>> {
        if let Some(unit) = stated_unit {
            self.unit = (unit, None);
        }
        self.count_quirks(quirks);
        if !self.reads.is_sorted_by_key(|&(task, _)| task) {
            self.reads.sort_by_key(|&(task, _)| task);
        }
        graph.reads = std::mem::take(&mut self.reads);
        graph.dataset_names = std::mem::take(&mut self.names).into_names();
        versions::split(&mut self, parents, graph, quirks)?;
        graph.writes = self.files.entries().filter_map(|(id, file)| Some((file.writer?, id))).collect();
        let mut datasets = Vec::with_capacity(self.files.len());
        for (id, file) in self.files.entries() {
            let bytes = file.size.max(0.0) * self.unit.0.bytes();
            if bytes > MAX_BYTES {
                let Problem { message, .. } = too_large(&graph.dataset_names[id]);
                return Err(Problem::in_file(self.source.path, None, message)
                    .help("check `size_unit`")
                    .into());
            }
            datasets.push(Dataset::new(Bytes::from_value(bytes)));
        }
        Ok(datasets)
    }

    fn count_quirks(&self, quirks: &mut Quirks) {
        for (id, file) in self.files.entries() {
            let mut note = |quirk| quirks.note(quirk, || self.names.names()[id].to_owned());
            if !file.sized {
                note(Quirk::MissingSize);
            } else if let Some(quirk) = self.unit.1 {
                note(quirk);
            }
            if file.negative {
                note(Quirk::NegativeSize);
            }
            if file.conflicting {
                note(Quirk::SizeConflict);
            }
        }
    }
}

fn too_large(name: &str) -> Problem {
    Problem::new(format!("the size of `{name}` is over the limit of {MAX_BYTES:e} bytes"))
}
