//! A manager's dispatch rate, replays, fits and the scenarios that use them.

mod dispatch;
mod fit;
mod replay;
mod what_if;

use serde_json::{Value, json};

/// 10 s a task, a task each 2 s, and 20 MB/s.
const KNOWN: &str = "overhead: 10 s\ndispatch: 0.5/s\nbandwidth: 20 MB/s\n";

/// A run on one machine of 64 cores. Each task takes 5 s, and reads `bytes` of its own.
fn recorded(tasks: usize, is_chain: bool, bytes: f64, makespan: f64) -> String {
    let each = |item: &dyn Fn(usize) -> Value| Vec::from_iter((0..tasks).map(item));
    let parents = |task: usize| Vec::from_iter((is_chain && task > 0).then(|| format!("t{}", task - 1)));
    let specification = json!({
        "tasks": each(&|task| json!({"id": format!("t{task}"), "parents": parents(task), "inputFiles": [format!("f{task}")]})),
        "files": each(&|task| json!({"id": format!("f{task}"), "sizeInBytes": bytes})),
    });
    let execution = json!({
        "makespanInSeconds": makespan,
        "machines": [{"cpu": {"coreCount": 64}}],
        "tasks": each(&|task| json!({"id": format!("t{task}"), "runtimeInSeconds": 5})),
    });
    json!({"schemaVersion": "1.5", "workflow": {"specification": specification, "execution": execution}})
        .to_string()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}
