//! Asking a planner: about the whole workflow when it starts, and later about what is left.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, KeyPath, Time};

use super::remainder::Remainder;
use super::{Policies, WorkflowContext};
use crate::workflow::forecast::Forecast;
use crate::workflow::plan::Order;
use crate::workflow::prepared::PreparedWorkflow;
use crate::workflow::{PlanView, Scheduler};

/// A valid plan that has yet to be adopted.
pub(super) struct Proposal {
    order: Order,
    forecast: Forecast,
    /// Each task's id in the whole workflow, unless they are the same.
    real: Option<IdVec<TaskId, TaskId>>,
}

impl WorkflowContext<'_> {
    fn note_vms_off_offer(&mut self) {
        if self.shared.can_lose_vms {
            self.state.plan.lacking.clear();
            let availability = self.shared.calendar.availability(self.cloud, self.prepared);
            self.state.plan.unknown_to_plan =
                self.prepared.vms().filter(|&vm| !availability.is_on_offer(vm)).collect();
        }
    }

    pub(super) fn first_plan(&mut self) {
        self.note_vms_off_offer();
        let proposal = if self.state.plan.unknown_to_plan.is_empty() {
            self.propose(self.prepared, false)
        } else {
            self.propose_remainder()
        };
        if let Some(proposal) = proposal {
            return self.accept(proposal);
        }
        self.state.plan.unknown_to_plan.clear();
        if !self.state.is_admitted {
            return;
        }
        let priorities = self.ask(self.prepared, true, |scheduler, view| scheduler.priorities(view));
        self.state.priorities = priorities.unwrap_or_default();
    }

    /// Gives the tasks that wait, none of which has a VM, a new plan.
    pub(super) fn plan_again(&mut self, proposal: Option<Proposal>) {
        self.note_vms_off_offer();
        if let Some(proposal) = proposal.or_else(|| self.propose_next()) {
            self.accept(proposal);
        }
    }

    /// A plan of all that is left, or of the next window of it.
    fn propose_next(&mut self) -> Option<Proposal> {
        self.move_window_on();
        let Remainder { prepared, real } = self.remainder();
        if real.is_empty() {
            return None;
        }
        let opens_window = self.wants_window(real.len());
        let proposal = self.propose(&prepared, opens_window)?;
        if opens_window {
            let bookings = &proposal.forecast.bookings;
            let order = prepared.dag().topological_order().iter();
            let starts = order.map(|&task| (bookings[task].start, real[task])).collect();
            let lead = self.longest_lead(bookings);
            if self.open_window(starts, lead) {
                return self.propose_next();
            }
        }
        Some(Proposal { real: Some(real), ..proposal })
    }

    /// A new plan beside the one that stands, if it should end before `to_beat`. Otherwise it is the same plan with
    /// later times, if leases hang on those.
    pub(super) fn propose_instead(&mut self, to_beat: Option<Time>) -> Option<Proposal> {
        if to_beat.is_none() && self.state.plan.undue.is_empty() {
            return None;
        }
        let waiting = self.tasks_in_window().into_iter().filter(|&task| self.state.tasks[task].is_waiting());
        let planned: Vec<_> =
            waiting.filter_map(|task| Some((self.task_ref(task), self.state.tasks[task].vm?))).collect();
        for &(waiter, vm) in &planned {
            self.shared.calendar.remove(vm, waiter, self.state.plan.bookings[waiter.task]);
        }
        let better =
            to_beat.and_then(|time| self.propose_remainder().filter(|new| new.forecast.finish < time));
        let proposal = better.or_else(|| self.retimed());
        for (waiter, vm) in planned {
            self.shared.calendar.add(
                vm,
                waiter,
                self.state.plan.bookings[waiter.task],
                self.prepared.claim(waiter.task),
            );
        }
        proposal
    }

    /// What is left of the plan that stands, with the times that it has now.
    fn retimed(&mut self) -> Option<Proposal> {
        if self.state.plan.undue.is_empty() {
            return None;
        }
        let Remainder { prepared, real } = self.remainder();
        let renamed: BTreeMap<TaskId, TaskId> = real.entries().map(|(new, &old)| (old, new)).collect();
        let tasks = &self.state.tasks;
        let mut order = Order::default();
        for (new, &old) in real.entries() {
            let vm = tasks[old].vm.filter(|&vm| prepared.eligible[new].contains(vm))?;
            let first = tasks[old].next_on_vm.filter(|_| !tasks[old].has_moved);
            let mut following = std::iter::successors(first, |&task| tasks[task].next_on_vm);
            let next = following.find_map(|task| renamed.get(&task).filter(|_| !tasks[task].has_moved));
            order.push(Some((vm, next.copied())));
        }
        let lease_times = self.state.plan.lease_times.clone();
        let forecast = self.ask(&prepared, false, |_, view| Some(view.forecast(&order, &lease_times)))?;
        Some(Proposal { order, forecast, real: Some(real) })
    }

    fn accept(&mut self, Proposal { order, forecast, real }: Proposal) {
        self.adopt(&order, &forecast, |task| real.as_ref().map_or(task, |real| real[task]));
    }

    fn propose_remainder(&mut self) -> Option<Proposal> {
        let remainder = self.remainder();
        if remainder.real.is_empty() && self.state.is_planned {
            return None;
        }
        Some(Proposal { real: Some(remainder.real), ..self.propose(&remainder.prepared, false)? })
    }

    fn ask<T>(
        &mut self,
        prepared: &Arc<PreparedWorkflow>,
        is_first: bool,
        question: impl FnOnce(&mut dyn Scheduler, &PlanView) -> Option<T>,
    ) -> Option<T> {
        let Policies::Asked(scheduler) = &mut self.shared.policies else { return None };
        let view = PlanView {
            prepared,
            cloud: self.cloud,
            order: &self.shared.sets.order,
            cache: self.shared.cache,
            id: self.id,
            placer: &self.shared.placer,
            availability: self.shared.calendar.availability(self.cloud, self.prepared),
            timelines: OnceCell::new(),
            downlinks: OnceCell::new(),
            is_first,
            terms: self.state.terms,
        };
        question(&mut **scheduler, &view)
    }

    /// There is none if the scheduler is no planner, or if it has rejected the workflow or ended the run. Its
    /// times are worked out if it `is_timed`, or if plans are followed.
    fn propose(&mut self, prepared: &Arc<PreparedWorkflow>, is_timed: bool) -> Option<Proposal> {
        let is_first = prepared.eligible.len() == self.prepared.eligible.len() && !self.state.plan.was_whole;
        cumulo_model::interrupt::poll();
        let is_timed = is_timed || self.shared.calendar.is_kept();
        let mut is_admitted = self.state.is_admitted || !matches!(self.shared.policies, Policies::Asked(_));
        let answer = self.ask(prepared, is_first, |scheduler, view| {
            if !is_admitted {
                match scheduler.admit(view) {
                    Ok(true) => is_admitted = true,
                    Ok(false) => return None,
                    Err(problem) => return Some(Err(problem)),
                }
            }
            let plan = scheduler.plan(view).transpose()?;
            Some(plan.map(|plan| {
                let order = plan.order(prepared, view.platform());
                let forecast = match &order {
                    Ok(order) if is_timed => view.forecast(order, &plan.lease_times),
                    _ => Forecast::untimed(&plan.lease_times),
                };
                (plan, order, forecast)
            }))
        });
        self.state.is_admitted = is_admitted;
        match answer {
            Some(Ok((plan, Ok(order), forecast))) => {
                if is_first {
                    self.state.plan.was_whole = true;
                    self.shared.tally.count_plan(plan.finish);
                    self.state.planned_cost = plan.cost;
                    self.state.plan.first_plan = self.cloud.wants_details().then(|| Box::new(plan));
                }
                return Some(Proposal { order, forecast, real: None });
            }
            Some(Ok((_, Err(cause), _))) => self.break_rules(cause),
            Some(Err(problem)) => self.cloud.abort(problem.or_at(KeyPath::new("policies").key("scheduler"))),
            None if self.state.is_planned => {
                self.break_rules("the scheduler planned the workflow, but not what is left of it".to_owned());
            }
            None => {}
        }
        None
    }
}
