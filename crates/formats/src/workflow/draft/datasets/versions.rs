//! File names that stand for several datasets: many tasks write them, or one updates them in place.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Names;
use cumulo_model::workflow::{Adjacency, DagBuilder, DatasetId, TaskId};

use super::{File, FileUses};
use crate::workflow::quirks::{Quirk, Quirks};
use crate::workflow::source::{MAX_DEPENDENCIES, Parsed};

/// The datasets behind one name.
#[derive(Default)]
struct Versions {
    written: BTreeMap<TaskId, DatasetId>,
    /// Those whose writer does not read the name, or else the file as it was before the workflow.
    originals: Vec<DatasetId>,
}

impl Versions {
    /// What `task` gets when it reads the name.
    fn read_by(&self, task: TaskId, parents: &BTreeSet<TaskId>) -> Vec<DatasetId> {
        // The shorter side is walked, since either may be as long as the workflow.
        let of_parents: Vec<DatasetId> = if parents.len() < self.written.len() {
            parents.iter().filter_map(|parent| self.written.get(parent).copied()).collect()
        } else {
            self.written.iter().filter(|(writer, _)| parents.contains(writer)).map(|(_, &id)| id).collect()
        };
        if !of_parents.is_empty() {
            of_parents
        } else if self.written.contains_key(&task) {
            self.originals.clone()
        } else {
            self.written.values().copied().collect()
        }
    }
}

/// Gives each writer of such a name a dataset `WRITER/NAME`, and points the graph's reads at those.
pub(super) fn split(
    uses: &mut FileUses,
    parents: &Adjacency<TaskId, TaskId>,
    graph: &mut DagBuilder,
    quirks: &mut Quirks,
) -> Parsed<()> {
    let writes = |&(task, id): &(TaskId, DatasetId)| {
        uses.files[id].writer == Some(task) || uses.rewrites.contains_key(&(id, task))
    };
    let updates: BTreeSet<_> =
        graph.reads.iter().copied().filter(writes).map(|(task, id)| (id, task)).collect();
    let mut shared: BTreeMap<DatasetId, Versions> = BTreeMap::new();
    let rewritten = uses.rewrites.keys().map(|&(id, _)| (id, Quirk::SeveralWriters));
    let cases: BTreeSet<_> =
        rewritten.chain(updates.iter().map(|&(id, _)| (id, Quirk::UpdatedInPlace))).collect();
    for (id, quirk) in cases {
        quirks.note(quirk, || graph.dataset_names[id].to_owned());
        shared.entry(id).or_default();
    }
    if shared.is_empty() {
        return Ok(());
    }
    add_datasets(uses, &updates, &mut shared, graph);
    let mut reads = Vec::with_capacity(graph.reads.len());
    for of_one_task in graph.reads.chunk_by(|left, right| left.0 == right.0) {
        let task = of_one_task[0].0;
        let parents = parents[task].iter().copied().collect();
        for &(_, id) in of_one_task {
            match shared.get(&id) {
                None => reads.push((task, id)),
                Some(versions) => reads.extend(versions.read_by(task, &parents).iter().map(|&id| (task, id))),
            }
            uses.source.limit(0, reads.len(), MAX_DEPENDENCIES, "inputs")?;
        }
    }
    graph.reads = reads;
    Ok(())
}

fn add_datasets(
    uses: &mut FileUses,
    updates: &BTreeSet<(DatasetId, TaskId)>,
    shared: &mut BTreeMap<DatasetId, Versions>,
    graph: &mut DagBuilder,
) {
    let plain = std::mem::take(&mut graph.dataset_names);
    let versioned = |id, writer| format!("{}/{}", &graph.task_names[writer], &plain[id]);
    let mut names = Names::default();
    for (id, file) in uses.files.entries() {
        match file.writer.zip(shared.get_mut(&id)) {
            None => names.push(&plain[id]),
            Some((writer, versions)) => {
                versions.written.insert(writer, id);
                names.push(&versioned(id, writer))
            }
        };
    }
    for (&(id, writer), size) in &uses.rewrites {
        let size = size.unwrap_or(uses.files[id].size);
        uses.files.push(File { size, writer: Some(writer), ..File::default() });
        shared.entry(id).or_default().written.insert(writer, names.push(&versioned(id, writer)));
    }
    for (&id, versions) in shared {
        let fresh = versions.written.iter().filter(|&(&writer, _)| !updates.contains(&(id, writer)));
        versions.originals = fresh.map(|(_, &version)| version).collect();
        if versions.originals.is_empty() {
            let size = uses.sizes_as_read.get(&id).copied().unwrap_or(uses.files[id].size);
            uses.files.push(File { size, ..File::default() });
            versions.originals.push(names.push(&plain[id]));
        }
    }
    graph.dataset_names = names;
}
