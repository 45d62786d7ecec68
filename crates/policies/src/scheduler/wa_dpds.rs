//! Workflow-aware DPDS, after Malawski, Juve, Deelman and Nabrzyski (2012): it begins only what it can pay to finish.

use std::collections::BTreeMap;

use cumulo_model::outcome::Metrics;
use cumulo_model::platform::{GroupId, VmGroup, VmId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Problem, Stream, Time};
use cumulo_sim::workflow::{Controls, FreeVms, News, PlanView, ReadyTask, Scheduler, WorkflowId};

use super::dpds::{Dpds, share, work_on};
use super::ensemble::Parameters;

/// The share of one increment that is held back against wrong estimates.
const MARGIN: f64 = 0.1;

/// What is left of a workflow, in time of a whole VM.
#[derive(Clone)]
struct Work {
    /// It is not known until the first task has its turn.
    is_admitted: Option<bool>,
    has_started: IdVec<TaskId, bool>,
    /// On each group that may come to be leased from.
    unstarted: BTreeMap<GroupId, Duration>,
    /// When each running task should end, and its share of its VM.
    running: BTreeMap<TaskId, (Time, f64)>,
    /// The computing power of the VMs that may run it and that take nothing from the budget.
    own_power: f64,
}

impl Work {
    fn left(&self, group: GroupId, now: Time) -> Duration {
        let running = self.running.values().map(|&(end, share)| Duration::between(now, end) * share);
        self.unstarted.get(&group).copied().unwrap_or_default() + running.sum()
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

fn power(group: &VmGroup) -> f64 {
    group.speed * f64::from(group.plannable_slots())
}

impl WorkflowAware {
    fn can_pay_for(&self, work: &Work, now: Time) -> bool {
        let Some((id, group)) = self.dpds.group() else { return true };
        let admitted = self.workflows.values().filter(|other| other.is_admitted == Some(true));
        let all = admitted.chain([work]).map(|work| work.left(*id, now)).sum::<Duration>();
        let to_lease = all - Duration::between(now, self.dpds.due()) * (work.own_power / power(group));
        let needed = group.price * (to_lease + group.billing.increment * MARGIN);
        to_lease == Duration::ZERO || group.price.0 == 0.0 || self.dpds.money_left(now).exceeds(needed)
    }
}

impl Scheduler for WorkflowAware {
    fn admit(&mut self, view: &PlanView) -> Result<bool, Problem> {
        self.dpds.admit(view)
    }

    fn verdict(&self, metrics: &Metrics) -> Option<String> {
        self.dpds.verdict(metrics)
    }

    fn priorities(&mut self, view: &PlanView) -> Option<Vec<f64>> {
        let platform = view.platform();
        let vms = view.common_groups().flat_map(|group| platform.members(group).iter());
        let own = vms.filter(|&vm| !view.is_on_demand(vm) && view.is_on_offer(vm));
        let work = Work {
            is_admitted: None,
            has_started: IdVec::filled(view.workflow().tasks.len(), false),
            unstarted: self.dpds.candidates().map(|id| (id, work_on(id, view))).collect(),
            running: BTreeMap::new(),
            own_power: own.map(|vm| power(platform.vm(vm))).sum(),
        };
        self.workflows.insert(view.id(), work);
        None
    }

    fn priority(&mut self, task: &ReadyTask) -> Option<f64> {
        self.dpds.priority(task)
    }

    fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        let workflow = task.key().workflow();
        let work = self.workflows.get(&workflow)?;
        let is_admitted = work.is_admitted.unwrap_or_else(|| self.can_pay_for(work, task.now()));
        let work = self.workflows.get_mut(&workflow)?;
        if work.is_admitted.replace(is_admitted).is_none() && !is_admitted {
            self.to_reject.push(workflow);
        }
        let vm = free.iter().next().filter(|_| is_admitted)?;
        let platform = task.platform();
        let share_of = |vm| share(task.claim().slots, platform.vm(vm).plannable_slots());
        if !std::mem::replace(&mut work.has_started[task.id()], true) {
            for (&group, left) in work.unstarted.iter_mut().filter(|(group, _)| task.groups().contains(group))
            {
                let example = platform.members(group).first;
                *left -= task.runtime(example) * share_of(example);
            }
        }
        work.running.insert(task.id(), (task.now() + task.runtime(vm), share_of(vm)));
        Some(vm)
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
