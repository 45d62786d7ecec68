//! The one simulated cloud that every workload runs on.

mod faults;
mod hosts;
mod leases;
mod ledger;
mod network;
mod occupants;
mod resource;
mod results;
mod stepping;
mod stores;
mod tabs;
mod timers;
mod topology;
mod vm;
mod watchers;
mod work;

use std::collections::VecDeque;
use std::sync::Arc;

use cumulo_engine::EventQueue;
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
pub use timers::TimerId;
pub use vm::{Claim, Vm};
pub(crate) use watchers::FLEET;
pub use work::{HoldId, Work};

use crate::record::{Cause, Entry, Event, Owner, Planned};
use crate::slab::Slab;
use crate::{Notification, RunError, Tag, Workload};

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
    /// For the fleet: VMs whose first transfer has begun or whose last has ended, and those that drivers have told of.
    changed_use: Vec<VmId>,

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
            changed_use: Vec::new(),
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
