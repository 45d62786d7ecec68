//! The one simulated cloud that every workload runs on.

mod faults;
mod hosts;
mod leases;
mod ledger;
mod network;
mod occupants;
mod resource;
mod results;
mod stores;
mod tabs;
mod topology;
mod vm;
mod work;

use std::collections::VecDeque;
use std::sync::Arc;

use cumulo_engine::{EventId, EventQueue};
use cumulo_model::faults::Fault;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::{IdVec, Stream, Time};

pub(crate) use hosts::RoomOutlook;
pub(crate) use leases::LeaseTerms;
pub use leases::Leasing;
pub use ledger::{Bill, Charge, ChargeKind, VmAccount};
pub use network::TransferId;
pub(crate) use network::Way;
pub use occupants::Occupant;
pub use resource::SliceId;
pub(crate) use tabs::SplitId;
pub use vm::{Claim, Vm};
pub use work::{HoldId, Work};

use crate::record::{Cause, Ending, Entry, Event, Owner, Planned};
use crate::slab::Slab;
use crate::{Notification, RunError, Tag, Workload};

/// The elastic groups follow changes of VMs as the drivers do, under this number.
pub(crate) const FLEET: usize = Workload::COUNT;

/// A timer that can be cancelled.
#[derive(Clone, Copy, Debug)]
pub struct TimerId(EventId);

/// What the event queue holds.
#[derive(Clone, Copy, Debug)]
enum QueuedEvent {
    Timer {
        owner: Owner,
        cause: Cause,
        monitor: bool,
    },
    Processor(VmId, SliceId),
    Disk(VmId, SliceId),
    LatencyOver(TransferId),
    Booted(VmId),
    Fault(faults::FaultEvent),
    Host(hosts::HostEvent),
    /// An instant at which an autoscaler or a consolidation policy wants to look, or a migration is listed.
    Wake,
}

/// A notification on its way. Holds and transfers are looked up on delivery, since they may be given up first.
#[derive(Clone, Copy, Debug)]
enum Pending {
    Hold(HoldId),
    Transfer(TransferId),
    /// A VM whose memory has reached its new host.
    Migration(VmId),
    All(Notification, Cause),
}

/// VMs, stores and links, with one clock and one bill. Drivers act on it through these methods alone.
#[derive(Clone, Debug)]
pub struct Cloud {
    platform: Arc<Platform>,
    seed: u64,
    details: bool,
    /// A planner's trial run, in which no spot VM is taken back.
    rehearsing: bool,
    now: Time,
    queue: EventQueue<QueuedEvent>,
    pending: VecDeque<Pending>,
    /// Faults of this instant. They wait until its completions have been told.
    fault_events: VecDeque<faults::FaultEvent>,
    /// Timers, work and transfers that will end by themselves.
    under_way: usize,
    events: u64,
    last_completion: (Time, Cause),

    vms: IdVec<VmId, Vm>,
    groups: IdVec<GroupId, leases::GroupState>,
    holds: Slab<work::Hold>,
    releases: u64,
    network: network::Network,
    stores: stores::Stores,
    faults: faults::Faults,
    hosts: hosts::Hosts,
    ledger: ledger::Ledger,
    tabs: tabs::Tabs,
    /// The VMs whose leases the workflows' scheduler wants ended in this instant.
    to_terminate: Vec<VmId>,
    /// Set while nothing is under way.
    stall: Option<Box<results::Stall>>,
    has_ended: bool,
    /// The kinds of workload that the run has.
    workloads: Vec<Workload>,

    /// The driver that is being called.
    caller: Workload,
    /// The drivers that follow changes of VMs, one bit each, and what each has yet to see.
    watchers: u8,
    changed: [Vec<VmId>; FLEET + 1],

    cause: Cause,
    entries: u64,
    /// The entries that observers have yet to read, if there are observers.
    record: Option<Vec<Entry>>,
    plans: Vec<Planned>,
    error: Option<RunError>,
    is_asking: bool,
}

/// What a cloud is made from.
#[derive(Debug)]
pub(crate) struct CloudConfig {
    pub platform: Arc<Platform>,
    pub seed: u64,
    pub details: bool,
    pub recording: bool,
    pub terms: IdVec<GroupId, LeaseTerms>,
    pub workloads: Vec<Workload>,
}

impl Cloud {
    pub(crate) fn new(blueprint: CloudConfig) -> Cloud {
        let CloudConfig { platform, seed, details, recording, terms, workloads } = blueprint;
        Cloud {
            seed,
            details,
            rehearsing: false,
            now: Time::ZERO,
            queue: EventQueue::default(),
            pending: VecDeque::new(),
            fault_events: VecDeque::new(),
            under_way: 0,
            events: 0,
            last_completion: (Time::ZERO, Cause::START),
            vms: platform.vms().iter().map(|vm| Vm::new(platform.vm(vm))).collect(),
            groups: terms.into_vec().into_iter().map(leases::GroupState::new).collect(),
            holds: Slab::default(),
            releases: 0,
            network: network::Network::new(&platform),
            stores: stores::Stores::new(&platform),
            faults: faults::Faults::default(),
            hosts: hosts::Hosts::default(),
            ledger: ledger::Ledger::new(&platform),
            tabs: tabs::Tabs::default(),
            to_terminate: Vec::new(),
            stall: None,
            has_ended: false,
            workloads,
            caller: Workload::Workflows,
            watchers: 0,
            changed: Default::default(),
            cause: Cause::START,
            entries: 0,
            record: recording.then(Vec::new),
            plans: Vec::new(),
            error: None,
            is_asking: false,
            platform,
        }
    }

    /// The clock.
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// The hardware.
    #[inline]
    pub fn platform(&self) -> &Arc<Platform> {
        &self.platform
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The random stream of this name under the run's seed.
    pub fn stream(&self, name: &str) -> Stream {
        Stream::new(self.seed, name)
    }

    /// Whether tables and figures are wanted.
    pub fn wants_details(&self) -> bool {
        self.details
    }

    /// Whether the run has more than one kind of workload.
    pub fn is_shared(&self) -> bool {
        self.workloads.len() > 1
    }

    /// A VM as it is now.
    #[inline]
    pub fn vm(&self, vm: VmId) -> &Vm {
        &self.vms[vm]
    }

    /// The next VM that has opened or closed, or whose free slots or memory have changed, since the calling
    /// driver last saw it here. At first that is every VM. It keeps a driver's own index of VMs up to date.
    #[inline]
    pub fn next_changed_vm(&mut self) -> Option<VmId> {
        self.next_changed_for(self.caller as usize)
    }

    #[cold]
    fn add_watcher(&mut self, bit: u8) {
        self.watchers |= bit;
        for vm in self.platform.vms().iter().rev() {
            self.mark_changed(vm);
        }
    }

    #[inline]
    pub(crate) fn next_changed_for(&mut self, watcher: usize) -> Option<VmId> {
        let bit = 1 << watcher;
        if self.watchers & bit == 0 {
            self.add_watcher(bit);
        }
        let vm = self.changed[watcher].pop()?;
        self.vms[vm].unseen_by &= !bit;
        Some(vm)
    }

    #[inline]
    fn mark_changed(&mut self, vm: VmId) {
        self.mark_changed_for(vm, u8::MAX);
    }

    #[inline]
    fn mark_changed_for(&mut self, vm: VmId, watchers: u8) {
        let mut untold = watchers & self.watchers & !self.vms[vm].unseen_by;
        self.vms[vm].unseen_by |= untold;
        while untold != 0 {
            self.changed[untold.trailing_zeros() as usize].push(vm);
            untold &= untold - 1;
        }
    }

    /// Asks for [`Notification::Timer`] at a time, or at once if that has passed. It keeps the run alive.
    #[inline]
    pub fn set_timer(&mut self, at: Time, tag: Tag, cause: Cause) -> TimerId {
        self.cause = cause;
        self.under_way += 1;
        self.push_timer(at, tag, false)
    }

    /// As [`set_timer`](Self::set_timer), for periodic checks: it does not keep the run alive.
    pub fn set_monitor(&mut self, at: Time, tag: Tag, cause: Cause) -> TimerId {
        self.cause = cause;
        self.push_timer(at, tag, true)
    }

    #[inline]
    fn push_timer(&mut self, at: Time, tag: Tag, monitor: bool) -> TimerId {
        let due = QueuedEvent::Timer { owner: self.owner(tag), cause: self.cause, monitor };
        TimerId(self.queue.push(at.max(self.now), due))
    }

    /// Cancels a timer or a monitor, unless it has gone off.
    #[inline]
    pub fn cancel_timer(&mut self, timer: TimerId) {
        if let Some(QueuedEvent::Timer { monitor: false, .. }) = self.queue.cancel(timer.0) {
            self.under_way -= 1;
        }
    }

    /// The entry behind what is happening now: the notification being handled, the hold just taken, or the
    /// cause last named. Every call that writes an entry is given its cause, so none is left to chance.
    /// Work, transfers and timers name it as their cause. Keep it with a request that has to wait.
    #[inline]
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// Takes up, in a dispatch, work that an earlier entry has left to do.
    #[inline]
    pub(crate) fn set_cause(&mut self, cause: Cause) {
        self.cause = cause;
    }

    /// Records that what was achieved `since` an entry must be done again, and makes that the cause.
    pub fn record_lost_work(&mut self, since: Cause) -> Cause {
        self.cause = self.note(since, || Event::Setback);
        self.cause
    }

    /// Records that a manager, busy `since` an entry, has handed a task over, and makes that the cause.
    pub(crate) fn record_dispatch(&mut self, tag: Tag, since: Cause) -> Cause {
        let owner = self.owner(tag);
        self.cause = self.note(since, || Event::Dispatched { owner });
        self.cause
    }

    /// Tells the observers where a plan puts a piece of work, or that it no longer does.
    pub(crate) fn note_plan(&mut self, tag: Tag, place: Option<(VmId, Time)>) {
        if self.record.is_some() {
            self.plans.push(Planned { time: self.now, owner: self.owner(tag), place });
        }
    }

    /// Pauses the run for the calling driver's question, once the current call returns.
    pub fn ask(&mut self) {
        self.is_asking = true;
    }

    /// Whether the record is being written.
    pub fn is_recording(&self) -> bool {
        self.record.is_some()
    }

    /// Ends the run without results, once the current call returns.
    pub fn abort(&mut self, error: impl Into<RunError>) {
        self.error.get_or_insert(error.into());
    }

    #[inline]
    fn owner(&self, tag: Tag) -> Owner {
        Owner { workload: self.caller, tag }
    }

    /// Adds an entry to the record.
    #[inline]
    fn note(&mut self, cause: Cause, event: impl FnOnce() -> Event) -> Cause {
        self.entries += 1;
        let id = Cause(self.entries);
        if let Some(record) = &mut self.record {
            record.push(Entry { id, time: self.now, cause, event: event() });
        }
        id
    }
}

/// What the simulation's loop needs.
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
    #[inline]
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
