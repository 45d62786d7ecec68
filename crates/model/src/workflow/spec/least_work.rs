//! How soon a platform could get through a workflow, if data moved for free.

use crate::IdVec;
use crate::platform::{Platform, VmGroup};
use crate::units::Duration;
use crate::workflow::{TaskId, Workflow};

pub(super) struct LeastWork {
    /// Its longest chain of tasks, each on the VM that suits it best.
    pub chain_seconds: f64,
    /// All of its work, spread over every core that can run some.
    pub spread_seconds: f64,
}

impl LeastWork {
    pub fn of(workflow: &Workflow, overhead: Duration, platform: &Platform) -> LeastWork {
        let can_run = |group: &&VmGroup| {
            workflow.tasks.iter().any(|task| task.cores <= group.slots && task.memory <= group.memory)
        };
        let groups = platform.groups().iter().filter(can_run);
        let fastest = groups.clone().map(|group| group.speed).fold(f64::MIN_POSITIVE, f64::max);
        let cores: f64 = groups.map(|group| f64::from(group.count) * group.cores.cores()).sum();
        let mut finish = IdVec::<TaskId, f64>::filled(workflow.tasks.len(), 0.0);
        let mut core_seconds = 0.0;
        for &id in workflow.dag.topological_order() {
            let task = &workflow.tasks[id];
            let computing = match &task.runtimes {
                Some(times) => times.iter().map(|&(_, time)| time).min().unwrap_or_default().seconds(),
                None => task.runtime.seconds() / fastest,
            };
            let seconds = computing + overhead.seconds();
            let parents = workflow.dag.parents(id).iter().map(|&parent| finish[parent]);
            finish[id] = parents.fold(task.release.seconds(), f64::max) + seconds;
            core_seconds += seconds * f64::from(task.cores);
        }
        LeastWork {
            chain_seconds: finish.iter().copied().fold(0.0, f64::max),
            spread_seconds: core_seconds / cores,
        }
    }
}
