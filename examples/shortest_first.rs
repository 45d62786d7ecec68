//! Adds a scheduler to the whole command line:
//!
//! ```text
//! cargo run --example shortest_first -- compare scenarios/montage.yaml \
//!     --vary policies.scheduler=fifo,shortest-first --replications 30
//! ```

use std::process::ExitCode;

use cumulo::model::Stream;
use cumulo::model::platform::VmId;
use cumulo::policies::Registry;
use cumulo::schemars::{self, JsonSchema};
use cumulo::sim::workflow::{FreeVms, PlanView, ReadyTask, Scheduler};
use serde::Deserialize;

/// The fields are the policy's parameters: `{shortest-first: {near_data: true}}`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ShortestFirst {
    /// Whether to count the time that inputs take to arrive.
    #[serde(default)]
    near_data: bool,
}

impl Scheduler for ShortestFirst {
    /// The ready task of highest priority goes first.
    fn priorities(&mut self, view: &PlanView) -> Option<Vec<f64>> {
        Some(view.workflow().tasks.iter().map(|task| -task.runtime.seconds()).collect())
    }

    fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        let fetching = |vm| if self.near_data { task.fetch_time(vm) } else { Default::default() };
        free.iter().min_by_key(|&vm| fetching(vm) + task.runtime(vm))
    }
}

fn main() -> ExitCode {
    let mut registry = Registry::standard();
    registry.register::<dyn Scheduler, ShortestFirst>(
        "shortest-first",
        "Gives the shortest ready task the free VM on which it ends soonest",
        |scheduler| Ok(Box::new(scheduler)),
    );
    cumulo::main(registry)
}
