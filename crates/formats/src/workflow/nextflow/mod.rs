//! Nextflow's trace, which has the tasks, joined to its graph, which has only the processes.

mod graph;
mod order;
mod trace;

use std::collections::BTreeSet;

use cumulo_model::units::Duration;
use rustc_hash::FxHashMap;

use super::companion;
use super::draft::{Demand, Draft};
use super::quirks::Quirk;
use super::source::Parsed;
pub(super) use graph::is_dot_graph;
use trace::{Attempt, Status};

/// The message and the help for a graph that is given as a workflow.
pub(super) const GRAPH_ALONE: (&str, &str) = (
    "this is a Nextflow graph, which has processes and operators but no tasks or times",
    "give the trace that `-with-trace` writes as the file, and the run's graph as its `graph`",
);

/// An attempt that completed, at the place of its task's first attempt.
struct Task<'t, 'a> {
    attempt: &'t Attempt<'a>,
    first: &'t Attempt<'a>,
}

pub(super) fn read(draft: &mut Draft) -> Parsed<()> {
    let mut attempts = trace::read(draft)?;
    attempts.sort_by_key(|attempt| attempt.id);
    for pair in attempts.windows(2).filter(|pair| pair[0].id == pair[1].id) {
        draft.quirks.note(Quirk::RepeatedTaskId, || pair[1].name.to_owned());
    }
    draft.recorded.makespan = makespan(&attempts);
    let tasks = tasks(&attempts, draft);
    if tasks.is_empty() {
        let message = format!("none of the trace's {} rows is `COMPLETED` or `CACHED`", attempts.len());
        return Err(draft.source.problem(0, message, "give the trace of a run that did some work"));
    }
    add(&tasks, draft)?;
    draft.quirks.remark("a trace has no file sizes, so no data is moved".to_owned());

    let processes: BTreeSet<&str> = tasks.iter().map(|task| task.attempt.process).collect();
    let fits = |graph: &graph::Graph| graph.names().any(|name| processes.contains(name));
    let how = "`nextflow run ... -preview -with-dag dag.dot` writes it without running anything";
    match companion::graph(draft, graph::parse, fits, how)? {
        Some(graph) => order::declare(&tasks, &graph.feeders(&processes), draft),
        None => Ok(()),
    }
}

/// From the first submission to the last end. A cached task's times are those of an earlier run.
fn makespan(attempts: &[Attempt]) -> Option<Duration> {
    let fresh = attempts.iter().filter(|attempt| attempt.status != Status::Cached);
    let spans = fresh.filter_map(|attempt| attempt.submit.zip(attempt.end));
    let (start, end) = spans.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))?;
    Some(Duration::from_seconds((end - start).max(0) as f64 / 1000.0))
}

/// The tasks in the order in which Nextflow made them. The other rows are counted.
fn tasks<'t, 'a>(attempts: &'t [Attempt<'a>], draft: &mut Draft) -> Vec<Task<'t, 'a>> {
    let mut tasks = Vec::new();
    let mut failed = FxHashMap::default();
    let mut lost_seconds = 0.0;
    for attempt in attempts {
        match attempt.status {
            Status::Completed | Status::Cached => {
                tasks.push(Task { attempt, first: failed.remove(attempt.name).unwrap_or(attempt) });
            }
            Status::Failed => {
                failed.entry(attempt.name).or_insert(attempt);
                lost_seconds += attempt.realtime.unwrap_or(0.0);
                draft.quirks.note(Quirk::FailedAttempt, || attempt.name.to_owned());
            }
            Status::Unfinished => draft.quirks.note(Quirk::UnfinishedAttempt, || attempt.name.to_owned()),
        }
    }
    let lost = Duration::from_seconds(lost_seconds);
    draft.quirks.add_detail(Quirk::FailedAttempt, format!(", with their {lost} of run time"));
    tasks.sort_by_key(|task| task.first.id);
    tasks
}

fn add(tasks: &[Task], draft: &mut Draft) -> Parsed<()> {
    let mut uses = FxHashMap::<&str, u32>::default();
    for task in tasks {
        *uses.entry(task.attempt.name).or_default() += 1;
    }
    for &Task { attempt, .. } in tasks {
        let task = match uses[attempt.name] {
            1 => draft.add_task_numbered(attempt.name, attempt.at)?,
            _ => draft.add_task_numbered(&format!("{}#{}", attempt.name, attempt.id), attempt.at)?,
        };
        if attempt.status == Status::Cached {
            draft.note(Quirk::CachedTask, task);
            draft.recorded.cached_tasks += 1;
        }
        if attempt.cpus.is_none() {
            draft.note(Quirk::GuessedCores, task);
        }
        let cores = attempt.cpus.or(attempt.load.map(|percent| (percent / 100.0).round()));
        draft.record(
            task,
            Demand { runtime: attempt.realtime, cores, memory: attempt.memory },
            attempt.at,
        )?;
    }
    Ok(())
}
