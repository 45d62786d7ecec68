//! `cumulo.Scheduler`.

use cumulo_model::platform::VmId;
use cumulo_model::{Problem, Stream};
use cumulo_sim::workflow::{FreeVms, Plan, PlanView, ReadyTask, ReadyTasks, Scheduler};
use pyo3::intern;
use pyo3::prelude::*;

use super::hosted::{Hosted, returned};
use crate::errors::PolicyError;
use crate::views;

impl Scheduler for Hosted {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        if !self.overrides("plan") {
            return Ok(None);
        }
        let snapshot = view.snapshot();
        Ok(self.call(|policy, names| {
            let pairs =
                policy.call_method1("plan", (views::PlanView::new(policy.py(), snapshot, names)?,))?;
            if pairs.is_none() { Ok(None) } else { views::plan_of(&pairs).map(Some) }
        }))
    }

    fn priorities(&mut self, view: &PlanView) -> Option<Vec<f64>> {
        if !self.overrides("priorities") {
            return None;
        }
        let snapshot = view.snapshot();
        self.call(|policy, names| {
            let given =
                policy.call_method1("priorities", (views::PlanView::new(policy.py(), snapshot, names)?,))?;
            let priorities: Option<Vec<f64>> =
                returned(&given, "priorities", "a sequence of numbers, or None")?;
            let tasks = view.workflow().tasks.len();
            if priorities
                .as_ref()
                .is_some_and(|all| all.len() != tasks || all.iter().any(|each| each.is_nan()))
            {
                return Err(PolicyError::new_err(format!(
                    "`priorities` must give each of the {tasks} tasks a number that is not NaN"
                )));
            }
            Ok(priorities)
        })
    }

    fn pick(&mut self, ready: &ReadyTasks) -> usize {
        if !self.overrides("pick") {
            return 0;
        }
        self.call(|policy, names| {
            let py = policy.py();
            let tasks =
                ready.first(usize::MAX).into_iter().map(|(task, _)| views::ReadyTask::new(py, &task, names));
            let position =
                policy.call_method1(intern!(py, "pick"), (tasks.collect::<PyResult<Vec<_>>>()?,))?;
            returned(&position, "pick", "a position in `ready`")
        })
    }

    fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        if !self.overrides("assign") {
            return free.iter().next();
        }
        self.call(|policy, names| {
            let py = policy.py();
            let free: Vec<u32> = free.iter().map(|vm| vm.0).collect();
            let vm = policy
                .call_method1(intern!(py, "assign"), (views::ReadyTask::new(py, task, names)?, free))?;
            Ok(returned::<Option<u32>>(&vm, "assign", "a VM of `free`, or None")?.map(VmId))
        })
    }
}
