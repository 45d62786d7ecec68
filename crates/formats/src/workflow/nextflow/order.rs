//! Which tasks of the processes that feed its own a task waits for.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::workflow::TaskId;
use rustc_hash::FxHashMap;

use super::Task;
use super::trace::Status;
use crate::workflow::draft::Draft;
use crate::workflow::quirks::Quirk;
use crate::workflow::source::{MAX_DEPENDENCIES, Parsed};

/// Tasks by the earliest time at which they may have ended, so that finding parents costs only those found.
type Ended = BTreeSet<(i64, TaskId)>;

/// Gives each task its parents. `feeders` has the processes that the graph knows.
pub(super) fn declare(tasks: &[Task], feeders: &BTreeMap<&str, Vec<&str>>, draft: &mut Draft) -> Parsed<()> {
    // For each process its tasks so far: all under no tag, and those of each tag.
    let mut earlier = FxHashMap::<(&str, Option<&str>), Ended>::default();
    for (id, Task { attempt, first }) in (0..).map(TaskId).zip(tasks) {
        let is_cached = attempt.status == Status::Cached;
        if !is_cached && (first.submit.is_none() || attempt.end.is_none()) {
            draft.note(Quirk::UntimedTask, id);
        }
        let ready = first.submit.filter(|_| !is_cached).unwrap_or(i64::MAX);
        let ended = |process, tag| {
            let group = earlier.get(&(process, tag));
            group.into_iter().flat_map(move |group| group.range(..=(ready, id))).map(|&(_, parent)| parent)
        };
        if !feeders.contains_key(attempt.process) {
            draft.quirks.note(Quirk::ProcessNotInGraph, || attempt.name.to_owned());
        }
        for &process in feeders.get(attempt.process).into_iter().flatten() {
            let tag = attempt.tag.filter(|_| ended(process, attempt.tag).next().is_some());
            draft.declared.extend(ended(process, tag).map(|parent| (id, parent)));
        }
        if draft.declared.len() > MAX_DEPENDENCIES {
            let message = format!("the trace is over the limit of {MAX_DEPENDENCIES} dependencies");
            let help = "a task waits for all earlier tasks of a feeding process unless some share its `tag`: \
                        give the processes tags, or set `graph: none`";
            return Err(draft.source.problem(attempt.at, message, help));
        }
        let end = attempt.end.filter(|_| !is_cached).map_or(i64::MIN, |end| end - attempt.rounding);
        for tag in [None, attempt.tag] {
            earlier.entry((attempt.process, tag)).or_default().insert((end, id));
        }
    }
    Ok(())
}
