//! Workflow-aware DPDS, after Malawski, Juve, Deelman and Nabrzyski (2012): it begins only what it can pay to finish.

use std::collections::BTreeMap;

use cumulo_model::platform::VmId;
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Problem, Stream, Time};
use cumulo_sim::workflow::{Controls, FreeVms, News, PlanView, ReadyTask, Scheduler, WorkflowId};

use super::dpds::Dpds;
use super::ensemble::Parameters;

/// The share of one increment that is held back against wrong estimates.
const MARGIN: f64 = 0.1;

/// What is left of a workflow, in time of a whole VM.
#[derive(Clone)]
struct Work {
    /// It is not known until the first task has its turn.
    is_admitted: Option<bool>,
    unstarted: IdVec<TaskId, Duration>,
    total_unstarted: Duration,
    /// When each running task should end, and its share of its VM.
    running: BTreeMap<TaskId, (Time, f64)>,
}

impl Work {
    fn left(&self, now: Time) -> Duration {
        let running = self.running.values().map(|&(end, share)| Duration::between(now, end) * share);
        self.total_unstarted + running.sum()
    }
}

#[derive(Clone)]
struct WorkflowAware {
    dpds: Dpds,
    workflows: BTreeMap<WorkflowId, Work>,
    to_reject: Vec<WorkflowId>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    Ok(Box::new(WorkflowAware {
        dpds: Dpds::new(parameters),
        workflows: BTreeMap::new(),
        to_reject: Vec::new(),
    }))
}

impl WorkflowAware {
    fn can_pay_for(&self, work: &Work, now: Time) -> bool {
        let Some((_, group)) = self.dpds.group().filter(|(_, group)| group.price.0 > 0.0) else {
            return true;
        };
        let admitted = self.workflows.values().filter(|other| other.is_admitted == Some(true));
        let spoken_for =
            admitted.map(|other| other.left(now)).sum::<Duration>() + group.billing.increment * MARGIN;
        let needed: Money = group.price * (work.left(now) + spoken_for);
        self.dpds.money_left(now).exceeds(needed)
    }
}

impl Scheduler for WorkflowAware {
    fn admit(&mut self, view: &PlanView) -> Result<bool, Problem> {
        self.dpds.admit(view)
    }

    fn priorities(&mut self, view: &PlanView) -> Option<Vec<f64>> {
        let (id, group) = self.dpds.group()?;
        let slots = group.plannable_slots();
        let tasks = view.workflow().tasks.entries();
        let times = tasks.map(|(task, asked)| view.runtime(task, *id) * share(asked.cores, slots));
        let unstarted: IdVec<TaskId, Duration> = times.collect();
        let total_unstarted = unstarted.iter().copied().sum();
        self.workflows.insert(
            view.id(),
            Work { is_admitted: None, unstarted, total_unstarted, running: BTreeMap::new() },
        );
        None
    }

    fn priority(&mut self, task: &ReadyTask) -> Option<f64> {
        self.dpds.priority(task)
    }

    fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        let vm = free.iter().next()?;
        let workflow = task.key().workflow();
        let Some(work) = self.workflows.get(&workflow) else { return Some(vm) };
        let is_admitted = work.is_admitted.unwrap_or_else(|| self.can_pay_for(work, task.now()));
        let work = self.workflows.get_mut(&workflow)?;
        if work.is_admitted.replace(is_admitted).is_none() && !is_admitted {
            self.to_reject.push(workflow);
        }
        if is_admitted {
            work.total_unstarted -= std::mem::take(&mut work.unstarted[task.id()]);
            let share = share(task.claim().slots, task.platform().vm(vm).plannable_slots());
            work.running.insert(task.id(), (task.now() + task.runtime(vm), share));
        }
        is_admitted.then_some(vm)
    }

    fn leases_vms(&self) -> bool {
        true
    }

    fn hear(&mut self, news: News, controls: &mut Controls) {
        match news {
            News::TaskEnded(task, _) => {
                self.workflows.get_mut(&task.workflow()).map(|work| work.running.remove(&task.task()));
            }
            News::WorkflowEnded(workflow) => drop(self.workflows.remove(&workflow)),
            _ => self.to_reject.drain(..).for_each(|workflow| controls.reject(workflow)),
        }
        self.dpds.hear(news, controls);
    }
}

fn share(cores: u32, slots: u32) -> f64 {
    f64::from(cores.min(slots)) / f64::from(slots)
}
