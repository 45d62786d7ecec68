//! Elastic resource provisioning and scheduling for many workflows, after Rodriguez and Buyya (2018).

mod stretch;

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::platform::VmId;
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::{TaskId, WorkflowSpec};
use cumulo_model::{IdVec, Problem, Stream, Time};
use cumulo_sim::Claim;
use cumulo_sim::workflow::{Controls, FreeVms, News, PlanView, ReadyTask, Scheduler, TaskRef, WorkflowId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::limits::Aim;
use super::planning::{comparable, lateness};
use stretch::Stretch;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// The longest that each workflow may take from its start, such as `2 h`. Default: the workflow's own `deadline`.
    deadline: Option<Duration>,
    /// A task that finds no idle VM waits for one in steps of this. Default: 10 s.
    every: Option<Duration>,
}

/// What a ready task is waiting for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Wait {
    #[default]
    Nothing,
    /// A decision, in this instant.
    Decision(Time),
    /// An idle VM, until then.
    Idle(Time),
    /// Its room on a VM that should have booted by then.
    Boot(Time, VmId, Claim),
    /// Any VM, since none can be leased for tasks of this eligibility class.
    Any(u32),
}

#[derive(Clone)]
struct Flow {
    stretch: Stretch,
    tasks: IdVec<TaskId, (Time, Wait)>,
    /// The VMs that have run its tasks, ascending. No other has any of its data.
    vms: Vec<VmId>,
}

#[derive(Clone)]
struct Epsm {
    aim: Aim,
    every: Duration,
    flows: BTreeMap<WorkflowId, Flow>,
    /// When to decide about each waiting task again.
    agenda: BTreeSet<(Time, TaskRef)>,
    /// How many of them wait for an idle VM by choice.
    patient: usize,
    /// The tasks that wait for any VM, by class and then by due time.
    starved: BTreeSet<(u32, Time, TaskRef)>,
    /// What is promised of each VM that was leased for tasks which have yet to start.
    promised: BTreeMap<VmId, Claim>,
    next_wake: Time,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    let every = parameters.every.unwrap_or(Duration::from_seconds(10.0));
    if every == Duration::ZERO {
        return Err(Problem::new("`every` must be above 0"));
    }
    let (flows, agenda, starved, promised) = Default::default();
    let aim = Aim { deadline: parameters.deadline };
    Ok(Box::new(Epsm { aim, every, flows, agenda, patient: 0, starved, promised, next_wake: Time::NEVER }))
}

/// How long a task would hold a VM.
fn length(task: &ReadyTask, vm: VmId) -> Duration {
    task.shared_fetch_time(vm) + task.runtime(vm)
}

/// When it would end on a VM that is leased now.
fn fresh_finish(task: &ReadyTask, vm: VmId) -> Time {
    task.now() + task.platform().vm(vm).boot + length(task, vm)
}

impl Epsm {
    fn entry(&self, key: TaskRef) -> (Time, Wait) {
        self.flows.get(&key.workflow()).map_or((Time::NEVER, Wait::Nothing), |flow| flow.tasks[key.task()])
    }

    fn set_wait(&mut self, key: TaskRef, wait: Wait) {
        let Some(flow) = self.flows.get_mut(&key.workflow()) else { return };
        let (due, current) = &mut flow.tasks[key.task()];
        match std::mem::replace(current, wait) {
            Wait::Nothing => {}
            Wait::Decision(time) => drop(self.agenda.remove(&(time, key))),
            Wait::Idle(until) => self.patient -= usize::from(self.agenda.remove(&(until, key))),
            Wait::Any(class) => drop(self.starved.remove(&(class, *due, key))),
            Wait::Boot(until, vm, claim) => {
                self.agenda.remove(&(until, key));
                let left = self.promised.remove(&vm).unwrap_or_default().less(claim);
                self.promised.extend((left.slots > 0).then_some((vm, left)));
            }
        }
        match wait {
            Wait::Nothing => {}
            Wait::Decision(time) => drop(self.agenda.insert((time, key))),
            Wait::Idle(until) => self.patient += usize::from(self.agenda.insert((until, key))),
            Wait::Any(class) => drop(self.starved.insert((class, *due, key))),
            Wait::Boot(until, vm, claim) => {
                self.agenda.insert((until, key));
                let promised = self.promised.entry(vm).or_default();
                promised.slots += claim.slots;
                promised.memory += claim.memory;
            }
        }
    }

    /// The cheapest free VM that is in time, first among those with an input. If there is none, the least late will do
    /// unless a fresh one would be sooner.
    fn choose(&self, task: &ReadyTask, free: &FreeVms) -> Option<VmId> {
        let now = task.now();
        let flow = self.flows.get(&task.key().workflow())?;
        let (due, wait) = flow.tasks[task.id()];
        if let Wait::Boot(_, vm, _) = wait
            && free.contains(vm)
        {
            return Some(vm);
        }
        let is_unpromised = |vm| {
            self.promised
                .get(&vm)
                .is_none_or(|&promised| task.claim().is_within(free.room(vm).less(promised)))
        };
        let rank = |vm: VmId, length: Duration| {
            let group = task.platform().vm(vm);
            let leased = Duration::between(free.leased_at(vm), now);
            let unpaid = group.billing.billed(leased + length) - group.billing.billed(leased);
            let added = if free.is_on_demand(vm) { group.price * unpaid } else { Money::default() };
            (
                lateness(now, now + length, due),
                comparable(added.0),
                comparable((group.price * length).0),
                length,
                vm,
            )
        };
        let with_input = flow.vms.iter().copied().filter(|&vm| free.contains(vm) && task.has_input_on(vm));
        let mut best = with_input.filter(|&vm| is_unpromised(vm)).map(|vm| rank(vm, length(task, vm))).min();
        if best.is_none_or(|best| best.0 > Duration::ZERO) {
            // VMs without an input differ only by their groups, and come group by group.
            let mut known = None;
            for vm in free.iter().filter(|&vm| flow.vms.binary_search(&vm).is_err() || !task.has_input_on(vm))
            {
                let group = task.platform().group_of(vm);
                let (_, length) = *known.insert(
                    known.filter(|&(last, _)| last == group).unwrap_or_else(|| (group, length(task, vm))),
                );
                let rank = rank(vm, length);
                if best.is_none_or(|best| rank < best) && is_unpromised(vm) {
                    best = Some(rank);
                }
            }
        }
        let (late, _, _, length, vm) = best?;
        let is_sooner =
            |vm| task.may_run_on(vm) && free.is_on_demand(vm) && fresh_finish(task, vm) < now + length;
        let will_do = late == Duration::ZERO
            || match wait {
                Wait::Any(_) => true,
                Wait::Boot(booted, own, _) => now + length <= booted + self::length(task, own),
                _ => !task
                    .groups()
                    .iter()
                    .filter_map(|&group| task.platform().members(group).iter().next_back())
                    .any(is_sooner),
            };
        will_do.then_some(vm)
    }

    /// What a task that has found no idle VM should wait for.
    fn decide(&self, task: &ReadyTask, due: Time, controls: &Controls) -> Wait {
        let now = controls.now();
        let claim = task.claim();
        let late = |finish| lateness(now, finish, due);
        let spare = task
            .groups()
            .iter()
            .filter_map(|&group| controls.spare_vms(group).find(|&vm| task.may_run_on(vm)));
        let fresh: Vec<(Time, VmId)> = spare.map(|vm| (fresh_finish(task, vm), vm)).collect();
        let platform = controls.platform();
        let cost = |finish, vm| comparable(platform.vm(vm).lease_cost(Duration::between(now, finish)).0);
        let leased = fresh.iter().map(|&(finish, vm)| (late(finish), cost(finish, vm), finish, vm)).min();
        // A VM that boots for another task may have room for this one too.
        let has_room = |&(&vm, &promised): &(&VmId, &Claim)| {
            promised.slots < platform.vm(vm).plannable_slots()
                && claim.is_within(controls.vm(vm).free.less(promised))
                && task.may_run_on(vm)
        };
        let shared = self.promised.iter().filter(has_room).filter_map(|(&vm, _)| {
            let state = controls.vm(vm);
            let booted = state.booting_until.or(state.is_open.then_some(now))?;
            Some((late(booted + length(task, vm)), booted, vm))
        });
        if let Some((late, booted, vm)) = shared.min()
            && leased.is_none_or(|leased| late <= leased.0)
        {
            return Wait::Boot(booted, vm, claim);
        }
        let Some((.., vm)) = leased else { return Wait::Any(task.eligibility_class()) };
        let slowest = fresh.iter().map(|&(finish, _)| finish).max().unwrap_or(Time::NEVER);
        let steps = if due == Time::NEVER { 0 } else { due.nanos_since(slowest) / self.every.0 };
        // Each task that waits counts on a VM that is yet to be had.
        let mut spare = task.groups().iter().flat_map(|&group| controls.spare_vms(group));
        if steps > 0 && spare.nth(self.patient).is_some() {
            Wait::Idle(now.plus_nanos(steps * self.every.0))
        } else {
            Wait::Boot(now + platform.vm(vm).boot, vm, claim)
        }
    }

    /// Returns whether the task must go on waiting for any VM.
    fn serve(&mut self, key: TaskRef, controls: &mut Controls) -> bool {
        let (due, before) = self.entry(key);
        self.set_wait(key, Wait::Nothing);
        let wait = controls.waiting_task(key).map_or(Wait::Nothing, |task| self.decide(&task, due, controls));
        self.set_wait(key, wait);
        match wait {
            Wait::Boot(_, vm, _) => {
                // The task takes it as it opens, and after that it is any idle VM.
                controls.keep(vm);
                controls.release(vm);
            }
            // It may have passed over a VM that was late.
            Wait::Any(_) if wait != before => self.wake_at(controls.now(), controls),
            _ => {}
        }
        matches!(wait, Wait::Any(_))
    }

    fn wake_at(&mut self, time: Time, controls: &mut Controls) {
        if time < self.next_wake {
            self.next_wake = time;
            controls.wake_at(time);
        }
    }

    /// Decides about the tasks whose wait is over, the first due first.
    fn serve_all(&mut self, controls: &mut Controls) {
        let now = controls.now();
        let mut from = 0;
        while let Some(&(class, _, key)) = self.starved.range((from, Time::ZERO, TaskRef::default())..).next()
        {
            from = class + u32::from(self.serve(key, controls));
        }
        let over = self.agenda.iter().take_while(|&&(time, _)| time <= now);
        let mut over: Vec<_> = over.map(|&(_, key)| (self.entry(key).0, key)).collect();
        over.sort_unstable();
        for (_, key) in over {
            self.serve(key, controls);
        }
        if let Some(&(time, _)) = self.agenda.first() {
            self.wake_at(time, controls);
        }
    }
}

impl Scheduler for Epsm {
    fn priorities(&mut self, view: &PlanView) -> Option<Vec<f64>> {
        let stretch = Stretch::new(view, self.aim.terms(view).due());
        let tasks = IdVec::filled(view.workflow().tasks.len(), Default::default());
        self.flows.insert(view.id(), Flow { stretch, tasks, vms: Vec::new() });
        None
    }

    fn priority(&mut self, task: &ReadyTask) -> Option<f64> {
        let flow = self.flows.get_mut(&task.key().workflow())?;
        let (due, wait) = &mut flow.tasks[task.id()];
        // After a fault a task that waits is queued again.
        if *wait == Wait::Nothing {
            *due = flow.stretch.due_time(task.id(), task.now());
        }
        Some(-(due.nanos() as f64))
    }

    fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        let vm = self.choose(task, free)?;
        self.set_wait(task.key(), Wait::Nothing);
        let flow = self.flows.get_mut(&task.key().workflow())?;
        flow.stretch.start(task.id(), task.now() + length(task, vm));
        if let Err(position) = flow.vms.binary_search(&vm) {
            flow.vms.insert(position, vm);
        }
        Some(vm)
    }

    fn leases_vms(&self) -> bool {
        true
    }

    fn hear(&mut self, news: News, controls: &mut Controls) {
        match news {
            News::TaskEnded(task, _) => {
                self.flows.entry(task.workflow()).and_modify(|flow| flow.stretch.end(task.task()));
            }
            News::WorkflowEnded(workflow) => {
                for task in self.flows.get(&workflow).map(|flow| flow.tasks.ids()).into_iter().flatten() {
                    self.set_wait(TaskRef::new(workflow, task), Wait::Nothing);
                }
                self.flows.remove(&workflow);
            }
            News::TaskWaits(task) if self.entry(task).1 == Wait::Nothing => {
                self.set_wait(task, Wait::Decision(controls.now()));
            }
            News::Woken => self.next_wake = Time::NEVER,
            News::Dealt => self.serve_all(controls),
            _ => {}
        }
    }

    fn check(&self, workflows: &[WorkflowSpec]) -> Result<(), Problem> {
        self.aim.check(workflows)
    }
}
