//! What a planned task asks of its VM until it starts: a place in the calendar, a lease in time, and a slot.

use std::cmp::Reverse;
use std::sync::Arc;

use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, IdVec, Time};

use super::WorkflowContext;
use crate::Leasing;
use crate::workflow::calendar::Booking;
use crate::workflow::forecast::Forecast;
use crate::workflow::plan::Order;
use crate::workflow::vm_sets::VmSet;
use crate::workflow::{Repair, Subject};

impl WorkflowContext<'_> {
    /// Carries out a plan whose tasks are known here as `real(task)`.
    pub(super) fn adopt(&mut self, order: &Order, forecast: &Forecast, real: impl Fn(TaskId) -> TaskId) {
        self.state.is_planned = true;
        self.forget_times();
        if self.shared.calendar.is_kept() {
            if self.state.plan.window.is_none() {
                self.state.plan.bookings = IdVec::filled(self.state.tasks.len(), Booking::default());
            }
            self.state.plan.expected_finish = forecast.finish;
            for (task, &booking) in forecast.bookings.entries() {
                self.state.plan.bookings[real(task)] = booking;
            }
        }
        let now = self.cloud.now();
        for (&vm, &time) in forecast.lease_times.iter().filter(|&(_, &time)| time > now) {
            let timer = self.cloud.set_timer(time, self.tag(Subject::Unhold(vm)), self.cloud.cause());
            self.state.plan.held.insert(vm, timer);
        }
        self.state.plan.lease_times.clone_from(&forecast.lease_times);
        let planned = || order.entries().filter_map(|(task, place)| Some((real(task), (*place)?)));
        for (task, _) in planned() {
            self.state.tasks[task].has_turn = true;
            self.state.tasks[task].has_moved = false;
        }
        for (task, (_, next)) in planned() {
            self.state.tasks[task].next_on_vm = next.map(&real);
            if let Some(next) = next {
                self.state.tasks[real(next)].has_turn = false;
            }
        }
        for (task, (vm, _)) in planned() {
            self.book(task, vm);
            if self.is_leased_for_work(vm) {
                self.state.plan.undue.push((self.state.plan.bookings[task].lease_from, task));
            }
            self.fetch_when_open(task, vm);
        }
        self.state.plan.undue.sort_unstable_by_key(|&entry| Reverse(entry));
        self.claim_due_vms();
    }

    /// The time that the plan gives a VM has come.
    pub(super) fn unhold(&mut self, vm: VmId) {
        self.state.plan.held.remove(&vm);
        for task in self.tasks_in_window() {
            let state = &mut self.state.tasks[task];
            if state.vm == Some(vm) && state.is_waiting() {
                state.cause = self.cloud.cause();
                self.claim_vm(task);
                self.fetch_when_open(task, vm);
            }
        }
    }

    pub(super) fn fetch_when_open(&mut self, task: TaskId, vm: VmId) {
        if self.state.plan.held.contains_key(&vm) {
            return;
        }
        if self.cloud.vm(vm).is_open() {
            self.fetch_inputs(task, vm);
        } else {
            self.shared.vms.await_boot(vm, self.task_ref(task));
        }
    }

    /// Drops the times of a plan that has no task left.
    pub(super) fn forget_plan(&mut self) {
        self.state.plan.bookings = IdVec::default();
        self.forget_times();
    }

    fn forget_times(&mut self) {
        self.state.plan.undue = Vec::new();
        self.state.plan.borne.clear();
        self.shared.calendar.set_lateness(self.id, Duration::ZERO);
        let held = std::mem::take(&mut self.state.plan.held);
        for timer in held.into_values().chain(self.state.plan.lease_timer.take()) {
            self.cloud.cancel_timer(timer);
        }
    }

    #[inline]
    pub(super) fn book(&mut self, task: TaskId, vm: VmId) {
        self.state.tasks[task].vm = Some(vm);
        if self.shared.can_lose_vms {
            self.shared.vms.pin_task(vm, self.id);
        }
        if self.shared.calendar.is_kept() {
            let booking = self.state.plan.bookings[task];
            self.shared.calendar.add(vm, self.task_ref(task), booking, self.prepared.claim(task));
            self.cloud.note_plan(self.tag(Subject::Task(task)), Some((vm, booking.lease_from)));
        }
    }

    /// Undoes [`Self::book`] and [`Self::claim_vm`], but leaves the task its VM.
    #[inline]
    pub(super) fn unbook(&mut self, task: TaskId) {
        let state = &mut self.state.tasks[task];
        let Some(vm) = state.vm else { return };
        if self.shared.can_lose_vms {
            self.shared.vms.unpin_task(vm, self.id, std::mem::take(&mut state.is_due));
        }
        if self.shared.calendar.is_kept() {
            self.shared.calendar.remove(vm, self.task_ref(task), self.state.plan.bookings[task]);
            self.cloud.note_plan(self.tag(Subject::Task(task)), None);
        }
    }

    #[inline]
    pub(super) fn note_start(&mut self, task: TaskId, vm: VmId) {
        if let Some(booking) = self.state.plan.bookings.get(task.index()) {
            self.shared.calendar.set_lateness(self.id, Duration::between(booking.start, self.cloud.now()));
            self.shared.calendar.clear_backlog(vm);
        }
    }

    /// Whether work that needs a VM keeps it leased.
    #[inline]
    fn is_leased_for_work(&self, vm: VmId) -> bool {
        self.shared.can_lose_vms && matches!(self.cloud.leasing_of(vm), Leasing::OnDemand | Leasing::Scaled)
    }

    /// From now on a planned task needs its VM leased, until it starts.
    #[inline]
    pub(super) fn claim_vm(&mut self, task: TaskId) {
        let state = &self.state.tasks[task];
        if let Some(vm) = state.vm
            && self.is_leased_for_work(vm)
            && state.is_waiting()
            && !state.is_due
            && !self.state.plan.held.contains_key(&vm)
        {
            self.state.tasks[task].is_due = true;
            self.shared.vms.mark_due(vm);
        }
    }

    pub(super) fn claim_due_vms(&mut self) {
        let now = self.cloud.now();
        // The timer is spent only on a task that will still need it.
        while let Some((_, task)) = self.state.plan.undue.pop_if(|&mut (from, task)| {
            from <= now || self.state.tasks[task].is_due || !self.state.tasks[task].is_waiting()
        }) {
            self.claim_vm(task);
        }
        let next = self.state.plan.undue.last().map(|&(from, _)| from);
        self.state.plan.lease_timer =
            next.map(|from| self.cloud.set_monitor(from, self.tag(Subject::Lease), self.cloud.cause()));
    }

    /// Counts a ready task of a planned workflow as demand.
    #[inline]
    pub(super) fn count_as_waiting(&mut self, task: TaskId) {
        let Some(vm) = self.state.tasks[task].vm else { return self.count_unplanned(task, true) };
        let wants_another = self.shared.can_lose_vms && self.would_gain_from_scaling(task, vm);
        self.state.tasks[task].wants_another_vm = wants_another;
        self.count_planned(task, vm, true);
    }

    #[inline]
    pub(super) fn stop_counting_as_waiting(&mut self, task: TaskId) {
        match self.state.tasks[task].vm {
            Some(vm) => self.count_planned(task, vm, false),
            None => self.count_unplanned(task, false),
        }
    }

    #[inline]
    fn count_planned(&mut self, task: TaskId, vm: VmId, is_waiting: bool) {
        let waiter = self.task_ref(task);
        let claim = self.prepared.claim(task);
        if self.state.tasks[task].wants_another_vm {
            let scaled = self.scaled_vms(task);
            self.shared.ready.count_outside(
                &scaled,
                claim,
                (self.state.tasks[task].ready, waiter),
                is_waiting,
            );
        }
        let own_slots = if self.state.tasks[task].wants_another_vm { 0 } else { claim.slots };
        self.shared.vms.count_ready(vm, own_slots, is_waiting);
        if self.shared.has_other_work {
            self.shared.vms.list_ready(vm, (self.state.plan.bookings[task].start, waiter), is_waiting);
        }
    }

    /// The VMs on offer were no use to it, so it waits for one of the others.
    fn count_unplanned(&mut self, task: TaskId, is_waiting: bool) {
        let eligible = &self.prepared.eligible[task];
        let waiter = (self.state.tasks[task].ready, self.task_ref(task));
        let state = &mut *self.state;
        let colocation_set = self.prepared.colocation_sets.get(task.index()).copied().flatten();
        let lacking = state.plan.lacking.entry((eligible.id, colocation_set)).or_insert_with(|| {
            let platform = self.cloud.platform();
            let site = state.sites.site(task);
            let would_help = |vm| {
                state.plan.unknown_to_plan.contains(&vm)
                    && site.is_none_or(|site| platform.vm(vm).datacenter == site)
            };
            self.shared.sets.part_of(eligible, would_help, platform)
        });
        self.shared.ready.count_outside(lacking, self.prepared.claim(task), waiter, is_waiting);
    }

    /// The VMs that may run a task and that a planner cannot lease, but an autoscaler may add.
    fn scaled_vms(&mut self, task: TaskId) -> Arc<VmSet> {
        let eligible = &self.prepared.eligible[task];
        let cloud = &*self.cloud;
        let is_scaled = |vm| cloud.leasing_of(vm) == Leasing::Scaled;
        let part = || self.shared.sets.part_of(eligible, is_scaled, cloud.platform());
        self.shared.scaled.entry(eligible.id).or_insert_with(part).clone()
    }

    /// Such a plan has been made to cost little, and would gain nothing by ending sooner.
    fn is_planned_for_a_deadline_that_it_keeps(&self) -> bool {
        let Repair::Replan { due } = self.shared.policies.repair(&self.prepared.submission) else {
            return false;
        };
        let due = due.min(self.state.terms.due());
        due < Time::NEVER && self.state.plan.expected_finish + self.shared.calendar.lateness(self.id) <= due
    }

    /// Whether a further VM from an autoscaler would end a ready task sooner than its plan. Otherwise that VM would
    /// be leased and left idle.
    fn would_gain_from_scaling(&mut self, task: TaskId, vm: VmId) -> bool {
        if self.shared.is_rehearsal() || !self.shared.calendar.is_kept() {
            return false;
        }
        let scaled = self.scaled_vms(task);
        if scaled.vms.is_empty() || self.is_planned_for_a_deadline_that_it_keeps() {
            return false;
        }
        let booking = self.state.plan.bookings[task];
        let booted = self.cloud.vm(vm).booting_until().unwrap_or_default();
        let planned_start = booking.start + self.shared.calendar.lateness(self.id);
        let platform = self.cloud.platform();
        let site = self.state.sites.site(task);
        scaled.groups.iter().any(|&group| {
            let Some(fresh) = platform.members(group).iter().next_back() else { return false };
            let start = self.inputs_due(task, fresh).max(booted);
            site.is_none_or(|site| site == platform.groups()[group].datacenter)
                && start + self.prepared.duration(task, group, 1.0, platform) < planned_start + booking.length
        })
    }
}
