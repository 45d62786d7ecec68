//! The workflow schedulers.

mod own_plan;
mod properties;
mod published;
mod searches;
mod worked;

use crate::support::{Finished, Sandbox};

/// Where and when one task ran.
#[derive(Clone, Debug, PartialEq)]
struct Ran {
    task: String,
    vm: String,
    start: f64,
    finish: f64,
}

/// Runs a scenario under a scheduler, with the audit. The tasks are in file order.
#[track_caller]
fn schedule(sandbox: &Sandbox, scenario: &str, scheduler: &str) -> (Finished, Vec<Ran>) {
    let choice = format!("policies.scheduler={scheduler}");
    let finished = sandbox.run(scenario, &["--set", &choice, "--out", "out"]).expect(0);
    let ran = sandbox.table("out/tasks.csv").into_iter().map(|row| {
        let time = |column: &str| row[column].parse().expect("a time");
        Ran {
            task: row["task"].clone(),
            vm: row["vm"].clone(),
            start: time("start_s"),
            finish: time("finish_s"),
        }
    });
    (finished, ran.collect())
}

/// A run as `task vm start-finish`, for each task.
#[track_caller]
fn timetable(sandbox: &Sandbox, scenario: &str, scheduler: &str) -> String {
    let (_, ran) = schedule(sandbox, scenario, scheduler);
    let entries = ran.iter().map(|ran| format!("{} {} {}-{}", ran.task, ran.vm, ran.start, ran.finish));
    entries.collect::<Vec<_>>().join(", ")
}
