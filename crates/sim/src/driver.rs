//! How a kind of workload plugs into the cloud.

use std::any::Any;
use std::collections::BTreeMap;

use cumulo_model::Time;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::units::{Bytes, Duration};
use dyn_clone::DynClone;

use crate::{Answer, BadAnswer, Claim, Cloud, HoldId, Question, Totals, TransferId};

/// The kinds of workload. Among requests of the same age, an earlier kind goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Workload {
    /// Workflow tasks.
    Workflows,
    /// Tenants' queries.
    Tenants,
    /// A workload split between a private and a public cloud.
    Hybrid,
    /// MapReduce jobs.
    MapReduce,
    /// The distributed index.
    Index,
}

impl Workload {
    /// How many kinds there are.
    pub const COUNT: usize = 5;

    /// Every kind.
    pub const ALL: [Workload; Workload::COUNT] =
        [Workload::Workflows, Workload::Tenants, Workload::Hybrid, Workload::MapReduce, Workload::Index];

    /// The scenario section that describes it.
    pub fn name(self) -> &'static str {
        ["workflows", "tenants", "hybrid", "mapreduce", "index"][self as usize]
    }
}

/// A driver's own note on a timer, a hold or a transfer. The cloud hands it back unread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag {
    /// What sort of thing it is.
    pub kind: u8,
    /// Whose it is: a workflow, a tenant, a job.
    pub id: u32,
    /// Which of theirs.
    pub part: u32,
}

/// What the cloud tells a driver. Nothing is told of what the driver has cancelled or released.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notification {
    /// A timer went off.
    Timer(Tag),
    /// The work on a hold is done. The hold stays until it is released.
    WorkDone {
        /// The hold's tag.
        tag: Tag,
        /// The hold.
        hold: HoldId,
        /// How much of the time since the work began went to reading and writing.
        on_disk: Duration,
    },
    /// A hold's VM crashed. The hold is gone, with any work on it.
    HoldLost {
        /// The hold's tag.
        tag: Tag,
        /// How long it had been held.
        held: Duration,
    },
    /// The last byte of a transfer arrived.
    TransferDone(Tag, TransferId),
    /// A VM at one end of a transfer crashed, or was not up when it began.
    TransferFailed(Tag, TransferId),
    /// A VM takes work from now on. VMs without a boot time are open from the start, unannounced.
    VmOpened(VmId),
    /// A VM takes no new work. It finishes what it has and still serves its data.
    VmClosing(VmId),
    /// A VM crashed or was taken back, and has lost all that it held. Its holds and transfers are told first.
    VmCrashed(VmId),
    /// A VM's lease ended while it was idle and no driver [kept](Driver::keeps) it. What it held is gone.
    VmReleased(VmId),
}

/// The memory of each waiting request, by its place in the queue.
pub type Sizes = BTreeMap<u128, Bytes>;

/// Requests that wait for a VM.
#[derive(Clone, Copy, Debug)]
pub struct WaitingRequests<'a> {
    /// The VMs that could serve them, ascending.
    pub vms: &'a [VmId],
    /// The slots that each asks for.
    pub slots: u32,
    /// How many there are.
    pub count: u64,
    /// The memory of those that need some, if the cloud [packs it](Cloud::packs_memory).
    pub sizes: Option<&'a Sizes>,
    /// Whether they have their VMs already, so that no other is leased or kept for them.
    pub planned: bool,
}

impl<'a> WaitingRequests<'a> {
    /// Requests for one slot of any of these VMs.
    pub fn of_slots(vms: &'a [VmId], count: u64) -> WaitingRequests<'a> {
        WaitingRequests { vms, slots: 1, count, sizes: None, planned: false }
    }

    /// As [`Self::of_slots`], for requests whose driver asks for their VMs itself.
    pub fn planned(vms: &'a [VmId], count: u64) -> WaitingRequests<'a> {
        WaitingRequests { planned: true, ..WaitingRequests::of_slots(vms, count) }
    }

    /// What they ask for, and how many in a row ask for that, in the order of their queue.
    pub(crate) fn claims(self) -> impl Iterator<Item = (Claim, u64)> {
        let sized = self.sizes.into_iter().flat_map(|sizes| sizes.values()).map(|&memory| (memory, 1));
        let without_memory = self.count - self.sizes.map_or(0, |sizes| sizes.len() as u64);
        let rest = (without_memory > 0).then_some((Bytes::ZERO, without_memory));
        sized.chain(rest).map(move |(memory, count)| (Claim { slots: self.slots, memory }, count))
    }
}

/// Lowers one kind of workload to work on VMs and transfers over links.
///
/// At each instant the cloud first delivers every [`Notification`], and then calls [`dispatch`](Self::dispatch).
/// So a driver takes slots and asks its policies only in `dispatch`.
pub trait Driver: Any + DynClone + Send {
    /// Its kind. A run has at most one driver of each.
    fn workload(&self) -> Workload;

    /// Groups to lease only while they are in use, as though they autoscaled on demand from 0.
    fn leases_on_use(&self) -> Vec<GroupId> {
        Vec::new()
    }

    /// Memory that it sets aside on VMs for the whole run, each VM at most once. Other workloads plan without it.
    fn resident_memory(&self, _platform: &Platform) -> Vec<(VmId, Bytes)> {
        Vec::new()
    }

    /// Called once, before anything happens.
    fn start(&mut self, cloud: &mut Cloud);

    /// Something has happened.
    fn notify(&mut self, notification: Notification, cloud: &mut Cloud);

    /// Starts what can start, oldest first, among the requests made before `horizon`.
    ///
    /// Returns when the oldest request was made that only the horizon held back, or `None` if there is none.
    /// That is how a freed slot goes to the oldest request of any workload. It is called at least once after
    /// every instant, so it should return quickly when nothing has changed.
    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time>;

    /// What it waits to hear from the run's caller, having called [`Cloud::ask`] in `dispatch`. That is then called
    /// again with the same horizon.
    fn question<'a>(&'a self, _cloud: &'a Cloud) -> Option<Question<'a>> {
        None
    }

    /// Takes the answer to its question, or refuses it and changes nothing.
    fn answer(&mut self, _answer: Answer, _cloud: &Cloud) -> Result<(), BadAnswer> {
        Err(BadAnswer::NotAsked)
    }

    /// Adds what it has done so far.
    fn add_totals(&self, _now: Time, _totals: &mut Totals) {}

    /// Why one of its policies has failed, if one has.
    fn failure(&self) -> Option<String>;

    /// Looks at how the instant's work has been dealt, before the autoscalers do. Returns whether it has
    /// something new to dispatch.
    fn review(&mut self, _cloud: &mut Cloud) -> bool {
        false
    }

    /// Whether all of its work has been submitted and has ended. It is asked after every instant.
    fn is_done(&self) -> bool;

    /// Lists the requests that wait for a VM. Autoscalers go by them, and a run in which nothing is under
    /// way goes on only while one of these VMs may yet open.
    fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests));

    /// Names the queues whose requests have changed since the last call, so that autoscalers look only at those.
    /// Lower numbers have the first pick of VMs. By default there is one queue, which is named after every instant.
    fn drain_changed_queues(&mut self, changed: &mut dyn FnMut(u32)) {
        changed(0);
    }

    /// As [`Self::waiting`], for one queue.
    fn waiting_in(&self, _queue: u32, demand: &mut dyn FnMut(WaitingRequests)) {
        self.waiting(demand);
    }

    /// Every VM that a queue may ever wait for. A queue that is named after every instant need list none.
    fn vms_of_queue(&self, _queue: u32) -> Vec<VmId> {
        Vec::new()
    }

    /// Whether an idle VM must stay leased, since it has work planned or the only copy of needed data. It must call
    /// [`Cloud::note_use`] when the answer changes for a VM without a hold.
    fn keeps(&self, _vm: VmId) -> bool {
        false
    }

    /// Whether a VM holds data that can be nowhere else, so that not even a timetable can end it.
    fn stands_on(&self, _vm: VmId) -> bool {
        false
    }

    /// What people call the hold or transfer with this tag. It may be asked after that has ended.
    fn describe(&self, tag: Tag) -> String;

    /// What the hold or transfer with this tag is part of: a workflow, a job. The default is the workload.
    fn source(&self, _tag: Tag) -> String {
        self.workload().name().to_owned()
    }

    /// Adds its metrics, and names any work that is unfinished.
    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome);
}

dyn_clone::clone_trait_object!(Driver);
