//! What the simulation's loop needs of the cloud: to begin, to apply an instant's events and to move the clock.

use cumulo_model::Time;
use cumulo_model::faults::Fault;
use cumulo_model::platform::VmId;

use super::{Cloud, Leasing, Pending, QueuedEvent};
use crate::record::{Cause, Ending, Entry, Event, Planned};
use crate::{Notification, RunError, Workload};

impl Cloud {
    /// Leases the VMs that are always there, and sets the faults going.
    pub(crate) fn begin(&mut self, faults: &[Fault]) -> Result<(), RunError> {
        for vm in self.platform.vms().iter() {
            if self.leasing(self.platform.group_of(vm)) == Leasing::Always {
                self.lease(vm);
                if !self.vms[vm].is_leased() {
                    return self.take_error().and(Err(self.fits_nowhere(vm).into()));
                }
            }
        }
        // No driver has started yet, so none needs telling.
        self.pending.clear();
        self.schedule_faults(faults);
        Ok(())
    }

    /// Begins a planner's trial run with the clock and the stores of `real`. Each of `leases` is up from its time.
    pub(crate) fn begin_rehearsal(&mut self, real: &Cloud, leases: impl Iterator<Item = (VmId, Time)>) {
        self.rehearsing = true;
        self.now = real.now;
        self.stores.fill_as(&real.stores);
        for (vm, up) in leases {
            self.lease_until_ready(vm, up);
            if real.vms[vm].is_leased() {
                self.vms[vm].leased_at = real.vms[vm].leased_at;
            }
        }
        self.pending.clear();
    }

    #[inline]
    pub(crate) fn call_as(&mut self, workload: Workload) {
        self.caller = workload;
    }

    /// Applies events of this instant until one has a notification, and returns that with the driver that it is
    /// for, or none if it is for all.
    #[inline(always)]
    pub(crate) fn next_notification(&mut self) -> Option<(Option<Workload>, Notification)> {
        loop {
            let addressed = if let Some(pending) = self.pending.pop_front() {
                match pending {
                    Pending::Hold(hold) => self.hold_notification(hold),
                    Pending::Transfer(transfer) => self.transfer_notification(transfer),
                    Pending::Migration(vm) => {
                        self.end_migration(vm, Ending::Done);
                        None
                    }
                    Pending::All(notification, cause) => {
                        self.cause = cause;
                        return Some((None, notification));
                    }
                }
            } else if self.queue.peek_time() == Some(self.now) {
                self.queue.pop().and_then(|(_, due)| self.apply(due))
            } else {
                let fault_event = self.fault_events.pop_front()?;
                self.apply_fault(fault_event);
                None
            };
            if let Some((workload, notification)) = addressed {
                return Some((Some(workload), notification));
            }
        }
    }

    #[inline]
    fn apply(&mut self, due: QueuedEvent) -> Option<(Workload, Notification)> {
        self.events += 1;
        match due {
            QueuedEvent::Timer { owner, cause, monitor } => {
                self.under_way -= usize::from(!monitor);
                self.cause = self.note(cause, || Event::Timer);
                return Some((owner.workload, Notification::Timer(owner.tag)));
            }
            QueuedEvent::Processor(vm, slice) => self.processor_due(vm, slice),
            QueuedEvent::Disk(vm, slice) => self.disk_due(vm, slice),
            QueuedEvent::LatencyOver(transfer) => self.flow(transfer),
            QueuedEvent::Booted(vm) => self.booted(vm),
            QueuedEvent::Fault(fault_event) => self.fault_events.push_back(fault_event),
            QueuedEvent::Host(event) => self.apply_host_event(event),
            QueuedEvent::Wake => {}
        }
        None
    }

    /// Whether this instant has events or notifications left.
    #[inline]
    pub(crate) fn is_busy_now(&mut self) -> bool {
        !self.pending.is_empty() || self.queue.peek_time() == Some(self.now)
    }

    /// Moves the clock to the next event, unless that is after `until`. Returns that event's time.
    #[inline]
    pub(crate) fn advance(&mut self, until: Time) -> Time {
        let flows_end = self.network.next_completion().unwrap_or(Time::NEVER);
        let next = flows_end.min(self.queue.peek_time().unwrap_or(Time::NEVER));
        if next <= until && next < Time::NEVER {
            self.now = next;
            if flows_end == next {
                self.complete_flows();
            }
        }
        next
    }

    /// Moves the clock to a time before the next instant.
    pub(crate) fn idle_until(&mut self, time: Time) {
        self.now = self.now.max(time);
    }

    /// Whether the driver that was just called has a question.
    #[inline]
    pub(crate) fn take_question(&mut self) -> bool {
        std::mem::take(&mut self.is_asking)
    }

    /// Makes sure that the loop stops at this instant.
    pub(crate) fn wake_at(&mut self, at: Time) {
        self.queue.push(at.max(self.now), QueuedEvent::Wake);
    }

    /// Whether any timer, work or transfer will end by itself.
    #[inline]
    pub(crate) fn has_work_under_way(&self) -> bool {
        self.under_way > 0
    }

    /// How many holds have been given back so far.
    #[inline]
    pub(crate) fn releases(&self) -> u64 {
        self.releases
    }

    #[inline]
    pub(crate) fn last_completion(&self) -> Cause {
        self.last_completion.1
    }

    pub(crate) fn events(&self) -> u64 {
        self.events
    }

    #[inline]
    pub(crate) fn take_error(&mut self) -> Result<(), RunError> {
        if self.error.is_some() { self.error.take().map_or(Ok(()), Err) } else { Ok(()) }
    }

    /// The changes of plans since the last call.
    pub(crate) fn drain_plans(&mut self) -> impl Iterator<Item = Planned> {
        self.plans.drain(..)
    }

    /// The entries since the last call.
    #[inline]
    pub(crate) fn drain_record(&mut self) -> impl Iterator<Item = Entry> {
        self.record.iter_mut().flat_map(|record| record.drain(..))
    }
}
