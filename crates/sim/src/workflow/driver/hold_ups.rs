//! Planned tasks that other work holds up: their workflow is planned again, or they move to a VM with room.

use std::collections::BTreeMap;

use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, Time};

use super::workflows::LiveWorkflow;
use super::{TaskRef, WorkflowContext, WorkflowDriver};
use crate::workflow::Repair;
use crate::workflow::calendar::{Booking, Calendar, plannable_room};
use crate::{Claim, Cloud, Occupant, Workload};

/// Only this many of the tasks that are next on a VM are looked at. The others come up as these start.
const MAX_LOOKED_AT: usize = 32;

/// A delay is long if it is over this share of the time that the plan has left. A new plan costs the workflow's
/// size, so short work must not cause one for each task.
const LONG_DELAY: f64 = 0.05;

/// The holds on a VM, the first to end first.
struct Holds {
    room: Claim,
    occupants: Vec<Occupant>,
    backlog_until: Time,
}

fn is_of(occupant: &Occupant, workflow: u32) -> bool {
    occupant.owner.workload == Workload::Workflows && occupant.owner.tag.id == workflow
}

impl Holds {
    fn on(vm: VmId, calendar: &Calendar, cloud: &Cloud) -> Holds {
        let mut occupants: Vec<Occupant> = cloud.occupants(vm).collect();
        occupants.sort_unstable_by_key(|occupant| occupant.until);
        Holds { room: plannable_room(vm, cloud), occupants, backlog_until: calendar.backlog_until(vm) }
    }

    /// When a claim that does not fit now should.
    fn free_for(&self, claim: Claim) -> Time {
        self.make_way(claim, |_| true).max(self.backlog_until)
    }

    /// When the holds that `counts` picks leave room for `claim`.
    fn make_way(&self, claim: Claim, counts: impl Fn(&Occupant) -> bool) -> Time {
        let claim = Claim { slots: claim.slots.min(self.room.slots), ..claim };
        let mut left = self.room;
        for occupant in self.occupants.iter().rev().filter(|occupant| counts(occupant)) {
            left = left.less(occupant.claim);
            if !claim.is_within(left) {
                return occupant.until;
            }
        }
        Time::ZERO
    }
}

/// The slots and memory that a plan could book on a VM now.
fn room_now(vm: VmId, cloud: &Cloud) -> Claim {
    let state = cloud.vm(vm);
    if state.is_open() {
        plannable_room(vm, cloud).less(state.capacity().less(state.free()))
    } else {
        Claim::default()
    }
}

/// The worst that other work does to one plan.
#[derive(Default)]
struct HoldUp {
    delay: Duration,
    /// How much later than planned a task would start.
    lateness: Duration,
    /// The VMs that are held, and until when.
    holds: Vec<(VmId, Time)>,
}

impl WorkflowDriver {
    /// Looks at the VMs that have changed. Returns whether any plan has.
    pub(super) fn relieve(&mut self, cloud: &mut Cloud) -> bool {
        let mut hold_ups = BTreeMap::new();
        for position in 0..self.shared.vms.to_review().len() {
            self.find_hold_ups(self.shared.vms.to_review()[position], &mut hold_ups, cloud);
        }
        let mut is_replanned = false;
        for ((_, id), hold_up) in hold_ups {
            is_replanned |= self.reconsider(id, hold_up, cloud);
        }
        is_replanned || self.move_ready_tasks(cloud)
    }

    fn repair(&self, workflow: u32) -> Repair {
        self.shared.policies.repair(&self.workflows[workflow].prepared.submission)
    }

    fn watch_backlog(&mut self, vm: VmId, cloud: &Cloud) {
        let first = self.shared.vms.line(vm).iter().next();
        let way = first.map(|first| {
            let holds = Holds::on(vm, &self.shared.calendar, cloud);
            (
                first.task,
                holds.make_way(first.claim, |occupant| occupant.owner.workload != Workload::Workflows),
            )
        });
        self.shared.calendar.note_way(vm, way.filter(|&(_, time)| time > Time::ZERO));
    }

    /// Adds to the hold-ups, which are listed by each workflow's seniority and position.
    fn find_hold_ups(&mut self, vm: VmId, hold_ups: &mut BTreeMap<(u32, u32), HoldUp>, cloud: &Cloud) {
        if !cloud.vm(vm).has_holds() {
            return self.shared.calendar.clear_backlog(vm);
        }
        if cloud.is_shared() {
            self.watch_backlog(vm, cloud);
        }
        let room = room_now(vm, cloud);
        let mut holds = None;
        for TaskRef { workflow, task } in self.shared.calendar.tasks_on(vm).take(MAX_LOOKED_AT) {
            let LiveWorkflow { prepared, state } = &mut self.workflows[workflow];
            let claim = prepared.claim(task);
            if claim.is_within(room) || !state.tasks[task].has_turn {
                continue;
            }
            let holds = holds.get_or_insert_with(|| Holds::on(vm, &self.shared.calendar, cloud));
            let planned = state.plan.bookings[task].start;
            let unhindered = (planned + self.shared.calendar.lateness(workflow))
                .max(cloud.now())
                .max(holds.make_way(claim, |occupant| is_of(occupant, workflow)))
                .max(state.plan.borne.get(&vm).copied().unwrap_or_default());
            let start = holds.free_for(claim);
            if start > unhindered {
                let worst = hold_ups.entry((state.seniority, workflow)).or_default();
                worst.holds.push((vm, start));
                worst.delay = worst.delay.max(Duration::between(unhindered, start));
                worst.lateness = worst.lateness.max(Duration::between(planned, start));
            }
        }
    }

    /// Returns whether the workflow has a new plan.
    fn reconsider(&mut self, id: u32, hold_up: HoldUp, cloud: &mut Cloud) -> bool {
        let now = cloud.now();
        let repair = self.repair(id);
        let state = &mut self.workflows[id].state;
        let finish = state.plan.expected_finish + hold_up.lateness;
        let left = Duration::between(now, finish) - hold_up.delay;
        let is_long = hold_up.delay > left * LONG_DELAY;
        let to_beat = match repair {
            Repair::Hasten if is_long => Some(finish),
            Repair::Replan { due } if is_long || (now + left <= due && due < finish) => Some(Time::NEVER),
            Repair::Keep if is_long => None,
            _ => return false,
        };
        state.plan.borne.extend(hold_up.holds);
        if state.plan.reconsidered.replace(now) == Some(now) {
            return false;
        }
        let Some(proposal) = self.context(id, cloud).propose_instead(to_beat) else { return false };
        self.shared.vms.withdraw(|workflow| workflow == id);
        let mut workflow = self.context(id, cloud);
        workflow.take_back_counts();
        workflow.recover(Some(proposal));
        true
    }

    /// The ready tasks on a VM that has no room for them and holds other work, each with when it should end there.
    fn kept_waiting(&mut self, vm: VmId, cloud: &mut Cloud) -> Vec<(TaskRef, Time)> {
        let mut waiting = Vec::new();
        if !cloud.vm(vm).has_holds() || self.shared.vms.ready(vm).len() == 0 {
            return waiting;
        }
        let room = room_now(vm, cloud);
        let holds = Holds::on(vm, &self.shared.calendar, cloud);
        let ready: Vec<TaskRef> = self.shared.vms.ready(vm).take(MAX_LOOKED_AT).collect();
        let mut queued = Duration::ZERO;
        for waiter in ready {
            let claim = self.workflows[waiter.workflow].prepared.claim(waiter.task);
            let length = self.workflows[waiter.workflow].state.plan.bookings[waiter.task].length;
            let has_other_work = holds.occupants.iter().any(|occupant| !is_of(occupant, waiter.workflow));
            let is_held = self.workflows[waiter.workflow].state.plan.held.contains_key(&vm);
            if has_other_work
                && !is_held
                && !claim.is_within(room)
                && self.repair(waiter.workflow) == Repair::Hasten
            {
                let inputs_due = self.context(waiter.workflow, cloud).inputs_due(waiter.task, vm);
                waiting.push((waiter, inputs_due.max(holds.free_for(claim) + queued) + length));
            }
            queued += length / f64::from((holds.room.slots / claim.slots).max(1));
        }
        waiting
    }

    /// Returns whether any task has moved.
    fn move_ready_tasks(&mut self, cloud: &mut Cloud) -> bool {
        let changed = self.shared.vms.to_review().to_vec();
        let vacated: Vec<VmId> =
            changed.iter().copied().filter(|&vm| room_now(vm, cloud).slots > 0).collect();
        let mut vms = changed;
        if !vacated.is_empty() {
            vms.extend(self.shared.contested.iter().filter(|&&vm| !self.shared.vms.is_in_review(vm)));
        }
        let mut candidates = Vec::new();
        for vm in vms {
            let waiting = self.kept_waiting(vm, cloud);
            if waiting.is_empty() {
                self.shared.contested.remove(&vm);
            } else {
                self.shared.contested.insert(vm);
            }
            // On a VM that has not changed, only those that have can be better than before.
            let is_new = self.shared.vms.is_in_review(vm);
            candidates.extend(waiting.into_iter().map(|(waiter, end)| (waiter, end, is_new)));
        }
        candidates.sort_unstable_by_key(|&(waiter, ..)| {
            let state = &self.workflows[waiter.workflow].state;
            (state.seniority, state.plan.bookings[waiter.task].start, waiter.task)
        });
        if candidates.is_empty() {
            return false;
        }
        let by_rank = &self.shared.sets.order.vm;
        let free: Vec<VmId> = self
            .shared
            .ready
            .free
            .within(0..by_rank.len() as u32)
            .map(|rank| by_rank[rank as usize])
            .collect();
        let mut has_moved = false;
        for (waiter, end, is_new) in candidates {
            let targets = if is_new { &free } else { &vacated };
            let offers = targets.iter().filter_map(|&vm| Some((self.offer_on(vm, waiter, cloud)?, vm)));
            if let Some((booking, vm)) =
                offers.min_by_key(|&(booking, vm)| (booking.start + booking.length, vm))
                && booking.start + booking.length < end
            {
                self.context(waiter.workflow, cloud).move_to(waiter.task, vm, booking);
                has_moved = true;
            }
        }
        has_moved
    }

    /// When a ready task could run on a VM that has room for it now, beside the tasks that are about to start there.
    fn offer_on(&mut self, vm: VmId, waiter: TaskRef, cloud: &mut Cloud) -> Option<Booking> {
        let mut room = room_now(vm, cloud);
        for other in self.shared.vms.ready(vm).take(MAX_LOOKED_AT) {
            if self.workflows[other.workflow].state.tasks[other.task].has_turn {
                room = room.less(self.workflows[other.workflow].prepared.claim(other.task));
            }
        }
        self.context(waiter.workflow, cloud).booking_on(waiter.task, vm, room)
    }
}

impl WorkflowContext<'_> {
    fn booking_on(&self, task: TaskId, vm: VmId, room: Claim) -> Option<Booking> {
        let platform = self.cloud.platform();
        let own = self.state.tasks[task].vm?;
        let claim = self.prepared.claim(task);
        let booked = Claim { slots: claim.slots.min(plannable_room(vm, self.cloud).slots), ..claim };
        // Tasks that share fixed data have been planned for one datacenter together.
        let is_bound = self.prepared.colocation_sets.get(task.index()).is_some_and(Option::is_some);
        let may_go = vm != own
            && booked.is_within(room)
            && self.cloud.vm(vm).can_hold(claim)
            && self.prepared.eligible[task].contains(vm)
            && (!is_bound || platform.vm(vm).datacenter == platform.vm(own).datacenter);
        may_go.then(|| Booking {
            start: self.inputs_due_at_best(task, vm),
            length: self.prepared.duration(task, platform.group_of(vm), 1.0, platform),
            lease_from: self.cloud.now(),
            ..Booking::default()
        })
    }

    /// Takes a ready task out of its plan's order, and gives it another VM.
    fn move_to(&mut self, task: TaskId, vm: VmId, booking: Booking) {
        let Some(own) = self.state.tasks[task].vm else { return };
        let waiter = self.task_ref(task);
        self.stop_counting_as_waiting(task);
        self.unbook(task);
        self.withdraw_fetches(task, own);
        self.shared.vms.stop_awaiting_boot(own, waiter);
        if self.state.tasks[task].is_in_line {
            self.shared.vms.line(own).retain(|startable| startable.task != waiter);
        }
        let state = &mut self.state.tasks[task];
        let had_turn = state.has_turn && !state.has_moved;
        state.is_in_line = false;
        state.has_moved = true;
        state.has_turn = true;
        if had_turn {
            self.pass_turn(task);
        }
        self.state.plan.bookings[task] = booking;
        self.book(task, vm);
        self.count_as_waiting(task);
        self.claim_vm(task);
        self.fetch_inputs(task, vm);
    }
}
