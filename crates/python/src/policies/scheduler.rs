//! `cumulo.Scheduler`.

use std::collections::BTreeMap;

use cumulo_model::metric;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::VmId;
use cumulo_model::{Problem, Stream};
use cumulo_sim::workflow::{Controls, FreeVms, News, Plan, PlanView, ReadyTask, ReadyTasks, Scheduler};
use pyo3::intern;
use pyo3::prelude::*;

use super::hosted::{Hosted, returned};
use crate::errors::PolicyError;
use crate::views;

const LISTENERS: [&str; 6] =
    ["on_workflow_start", "on_task_end", "on_workflow_end", "on_wake", "on_wait", "on_dealt"];

impl Scheduler for Hosted {
    fn admit(&mut self, view: &PlanView) -> Result<bool, Problem> {
        if !self.overrides("admit") {
            return Ok(true);
        }
        let snapshot = view.snapshot();
        Ok(self.call(|policy, names| {
            let answer =
                policy.call_method1("admit", (views::PlanView::new(policy.py(), snapshot, names)?,))?;
            returned(&answer, "admit", "True or False")
        }))
    }

    fn priority(&mut self, task: &ReadyTask) -> Option<f64> {
        if !self.overrides("priority") {
            return None;
        }
        self.call(|policy, names| {
            let py = policy.py();
            let given =
                policy.call_method1(intern!(py, "priority"), (views::ReadyTask::new(py, task, names)?,))?;
            match returned::<Option<f64>>(&given, "priority", "a number, or None")? {
                Some(number) if number.is_nan() => Err(PolicyError::new_err("`priority` returned NaN")),
                priority => Ok(priority),
            }
        })
    }

    fn leases_vms(&self) -> bool {
        self.class_flag("leases_vms")
    }

    fn hear(&mut self, news: News, controls: &mut Controls) {
        let method = LISTENERS[match news {
            News::WorkflowBegan(_) => 0,
            News::TaskEnded(..) => 1,
            News::WorkflowEnded(_) => 2,
            News::Woken => 3,
            News::TaskWaits(_) => 4,
            _ => 5,
        }];
        if !self.overrides(method) {
            if !LISTENERS.iter().any(|method| self.overrides(method)) {
                controls.stop_news();
            }
            return;
        }
        self.call(|policy, names| {
            let py = policy.py();
            let own = Bound::new(py, views::Controls::new(controls))?;
            let name = |workflow| controls.submission(workflow).map(|workflow| workflow.name.as_str());
            match news {
                News::WorkflowBegan(id) | News::WorkflowEnded(id) => {
                    policy.call_method1(method, (name(id), &own))
                }
                News::TaskEnded(task, vm) => {
                    policy.call_method1(method, (name(task.workflow()), task.task().0, vm.0, &own))
                }
                News::TaskWaits(key) => {
                    let Some(task) = controls.waiting_task(key) else { return Ok(()) };
                    policy.call_method1(method, (views::ReadyTask::new(py, &task, names)?, &own))
                }
                _ => policy.call_method1(method, (&own,)),
            }?;
            own.borrow_mut().carry_out(controls)
        });
    }

    fn report(&mut self, outcome: &mut Outcome) {
        if !self.overrides("metrics") {
            return;
        }
        let own: BTreeMap<String, f64> = self.call(|policy, _| {
            let own: BTreeMap<String, f64> =
                returned(&policy.call_method0("metrics")?, "metrics", "a dict of names and numbers")?;
            match own.keys().find(|name| metric::lookup(name).is_some()) {
                Some(name) => Err(PolicyError::new_err(format!(
                    "`metrics` gave `{name}`, which is one of Cumulo's own"
                ))),
                None => Ok(own),
            }
        });
        for (name, value) in own {
            outcome.metrics.add(name, value);
        }
    }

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
