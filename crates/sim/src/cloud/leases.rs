//! A VM's life: leased, booted, perhaps drained, released.

use std::sync::Arc;

use cumulo_model::Time;
use cumulo_model::platform::{GroupId, VmId};
use cumulo_model::timetable::Timetable;
use cumulo_model::units::{Bytes, Duration};

use super::vm::Stage;
use super::{Cloud, Pending, QueuedEvent};
use crate::record::{Cause, Event, VmChange};
use crate::{Notification, Workload};

/// How a group's VMs are leased.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Leasing {
    /// From time 0 to the run's end.
    #[default]
    Always,
    /// When work asks for them.
    OnDemand,
    /// When the group's autoscaler says so.
    Scaled,
    /// By the clock, whatever work asks for.
    Timetabled,
}

/// What planners may know of a group's autoscaler.
#[derive(Clone, Debug, Default)]
pub(crate) struct LeaseTerms {
    pub leasing: Leasing,
    pub min: u32,
    pub linger: Duration,
    pub timetable: Option<Arc<Timetable>>,
}

#[derive(Clone, Debug)]
pub(super) struct GroupState {
    terms: LeaseTerms,
    /// When the VM that a driver last asked for will have booted, until its autoscaler has heard.
    requested: Option<Time>,
}

impl GroupState {
    pub fn new(terms: LeaseTerms) -> GroupState {
        GroupState { terms, requested: None }
    }
}

impl Cloud {
    /// How a group's VMs are leased.
    pub fn leasing(&self, group: GroupId) -> Leasing {
        self.groups[group].terms.leasing
    }

    /// How the VMs of this VM's group are leased.
    #[inline]
    pub fn leasing_of(&self, vm: VmId) -> Leasing {
        self.leasing(self.platform.group_of(vm))
    }

    pub(crate) fn terms(&self, group: GroupId) -> &LeaseTerms {
        &self.groups[group].terms
    }

    /// Whether any group's size can change.
    pub fn is_elastic(&self) -> bool {
        self.groups.iter().any(|group| group.terms.leasing != Leasing::Always)
    }

    /// Whether an autoscaler needs to know the memory of each waiting request.
    pub fn packs_memory(&self) -> bool {
        let mut groups = self.platform.groups().entries();
        groups.any(|(id, group)| self.leasing(id) != Leasing::Always && group.memory != Bytes::UNLIMITED)
    }

    /// Whether a VM can be lost in this run: to a fault, to its provider or to an autoscaler.
    pub fn vms_come_and_go(&self) -> bool {
        self.faults.can_crash
            || self.is_elastic()
            || self.platform.groups().iter().any(|group| group.spot.is_some())
    }

    /// Whether a VM can have a slow spell in this run.
    pub(crate) fn vms_can_slow(&self) -> bool {
        self.faults.can_slow
    }

    /// Whether a link or a store can go down in this run.
    pub(crate) fn routes_can_fail(&self) -> bool {
        self.faults.can_cut_routes
    }

    /// As [`require_vm`](Self::require_vm), for work that can wait. A timetable gives it only what is there.
    pub fn request_vm(&mut self, vm: VmId) -> bool {
        if self.leasing_of(vm) == Leasing::Timetabled {
            return self.vms[vm].is_open() || self.vms[vm].booting_until().is_some();
        }
        self.require_vm(vm, self.cause)
    }

    /// Asks for a VM of an elastic group, whatever its autoscaler thinks. Returns whether it is now open or
    /// booting; [`Notification::VmOpened`] tells when it opens. It stays while it is busy or a driver keeps it.
    /// Its autoscaler cannot take it away before its first check after the boot.
    pub fn require_vm(&mut self, vm: VmId, cause: Cause) -> bool {
        self.cause = cause;
        let is_new = matches!(self.vms[vm].stage, Stage::Unleased | Stage::Draining);
        let is_had = self.bring_up(vm);
        if is_new && is_had {
            self.groups[self.platform.group_of(vm)].requested = Some(self.now + self.platform.vm(vm).boot);
        }
        is_had
    }

    pub(crate) fn take_request(&mut self, group: GroupId) -> Option<Time> {
        self.groups[group].requested.take()
    }

    /// Leases a VM or calls it back from draining, if it can be had. Returns whether it is open or booting.
    pub(crate) fn bring_up(&mut self, vm: VmId) -> bool {
        match self.vms[vm].stage {
            _ if self.vms[vm].is_faulty() => return false,
            Stage::UnderNotice => return false,
            Stage::Unleased => self.lease(vm),
            Stage::Draining => self.set_running(vm, self.cause),
            Stage::Booting { .. } | Stage::Running => {}
        }
        self.vms[vm].is_leased()
    }

    /// Begins a lease, unless the VM must wait for room on a host.
    pub(super) fn lease(&mut self, vm: VmId) {
        if let Some(awake) = self.find_host(vm) {
            self.lease_until_ready(vm, awake + self.platform.vm(vm).boot);
        }
    }

    /// Boots a VM that is down and still leased, on its new host.
    pub(super) fn boot_again(&mut self, vm: VmId, ready: Time) {
        self.cancel_reclaim(vm);
        let event = self.queue.push(ready, QueuedEvent::Booted(vm));
        let booting = Stage::Booting { until: ready, event };
        if let Stage::Booting { event, .. } = std::mem::replace(&mut self.vms[vm].stage, booting) {
            self.queue.cancel(event);
        }
    }

    /// Begins a lease whose boot ends at `ready`.
    pub(super) fn lease_until_ready(&mut self, vm: VmId, ready: Time) {
        self.vms[vm].leased_at = self.now;
        self.resume_ageing(vm);
        let leased = self.note_vm(vm, self.cause, VmChange::Leased);
        if ready <= self.now {
            self.finish_boot(vm, leased);
        } else {
            let event = self.queue.push(ready, QueuedEvent::Booted(vm));
            self.vms[vm].stage = Stage::Booting { until: ready, event };
        }
    }

    pub(super) fn booted(&mut self, vm: VmId) {
        self.finish_boot(vm, self.vms[vm].last_change);
    }

    fn finish_boot(&mut self, vm: VmId, cause: Cause) {
        self.set_running(vm, cause);
        self.schedule_reclaim(vm);
    }

    /// Opens a VM that has booted, unless it is down.
    pub(super) fn set_running(&mut self, vm: VmId, cause: Cause) {
        self.vms[vm].stage = Stage::Running;
        if !self.vms[vm].is_faulty() {
            self.vms[vm].open = true;
            self.announce(vm, cause, VmChange::Opened, Notification::VmOpened(vm));
        }
    }

    /// Lets a VM finish what it has and take nothing new.
    pub(crate) fn drain(&mut self, vm: VmId) {
        self.close(vm, Stage::Draining);
    }

    pub(super) fn close(&mut self, vm: VmId, stage: Stage) {
        self.vms[vm].stage = stage;
        if std::mem::take(&mut self.vms[vm].open) {
            self.announce(vm, self.cause, VmChange::Closing, Notification::VmClosing(vm));
        }
    }

    /// Ends the lease of an idle VM.
    pub(crate) fn release_vm(&mut self, vm: VmId) {
        self.end_lease(vm);
        self.vms[vm].incarnation += 1;
        self.pending.push_back(Pending::All(Notification::VmReleased(vm), self.vms[vm].last_change));
    }

    /// Has an on-demand VM take no more work, and asks for its lease to end in this instant.
    pub(crate) fn request_termination(&mut self, vm: VmId) {
        if self.leasing_of(vm) == Leasing::OnDemand && self.vms[vm].is_leased() {
            if matches!(self.vms[vm].stage, Stage::Running) {
                self.drain(vm);
            }
            self.to_terminate.push(vm);
        }
    }

    /// Ends the leases that have been asked for, unless another workload holds or `is_kept` the VM. What a VM has is
    /// lost as in a crash, though none is counted.
    pub(crate) fn terminate_requested(&mut self, is_kept: impl Fn(VmId) -> bool) {
        for vm in std::mem::take(&mut self.to_terminate) {
            let is_shared = self.occupants(vm).any(|occupant| occupant.owner.workload != Workload::Workflows);
            if self.vms[vm].is_leased() && !is_shared && !is_kept(vm) {
                self.cut_off(vm);
            }
        }
    }

    pub(super) fn end_lease(&mut self, vm: VmId) {
        let state = &mut self.vms[vm];
        match std::mem::replace(&mut state.stage, Stage::Unleased) {
            Stage::Unleased => return,
            Stage::Booting { event, .. } => {
                self.queue.cancel(event);
            }
            _ => {}
        }
        state.open = false;
        self.ledger.add_lease(vm, state.leased_at..self.now, &self.platform);
        self.close_tab(vm);
        self.pause_ageing(vm);
        self.cancel_reclaim(vm);
        self.note_vm(vm, self.cause, VmChange::Released);
        self.leave_host(vm);
    }

    fn announce(&mut self, vm: VmId, cause: Cause, change: VmChange, notification: Notification) {
        let entry = self.note_vm(vm, cause, change);
        self.pending.push_back(Pending::All(notification, entry));
    }

    pub(super) fn note_vm(&mut self, vm: VmId, cause: Cause, change: VmChange) -> Cause {
        self.mark_changed(vm);
        self.hosts.touch(vm);
        self.vms[vm].last_change = self.note(cause, || Event::Vm { vm, change });
        self.vms[vm].last_change
    }
}
