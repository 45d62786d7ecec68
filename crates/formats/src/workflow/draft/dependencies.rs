//! Compares the dependencies that a file declares with those that its data shows.

use cumulo_model::workflow::{Adjacency, DagBuilder, DatasetId, TaskId};
use cumulo_model::{Id, IdVec};

use crate::workflow::quirks::{Quirk, Quirks};

/// Adds to `graph` the `declared` parents that no dataset implies, and counts where the two disagree.
/// The graph's reads are in the order of their tasks.
pub(super) fn reconcile(declared: &Adjacency<TaskId, TaskId>, graph: &mut DagBuilder, quirks: &mut Quirks) {
    let DagBuilder { task_names: names, dataset_names, reads, writes, after } = graph;
    let mut writers = IdVec::<DatasetId, _>::filled(dataset_names.len(), None);
    for &(task, dataset) in writes.iter() {
        writers[dataset] = Some(task);
    }
    // For each parent, the latest child that declared it, and the latest that has been joined to it.
    let nobody = TaskId(u32::MAX);
    let mut declared_by = IdVec::<TaskId, _>::filled(names.len(), nobody);
    let mut joined_to = declared_by.clone();
    let mut reads = reads.iter().peekable();
    for task in (0..names.len()).map(TaskId::new) {
        let edge = |parent| format!("{} -> {}", &names[parent], &names[task]);
        for &parent in declared[task].iter() {
            declared_by[parent] = task;
        }
        while let Some(&(_, dataset)) = reads.next_if(|(reader, _)| *reader == task) {
            if let Some(parent) = writers[dataset]
                && std::mem::replace(&mut joined_to[parent], task) != task
                && declared_by[parent] != task
            {
                quirks.note(Quirk::UndeclaredDependency, || edge(parent));
            }
        }
        for &parent in &declared[task] {
            if std::mem::replace(&mut joined_to[parent], task) != task {
                quirks.note(Quirk::ControlDependency, || edge(parent));
                after.push((task, parent));
            }
        }
    }
}
