//! The run's record: a stream of entries, each naming the one that enabled it.

use cumulo_model::Time;
use cumulo_model::platform::{DatacenterId, HostId, Node, VmId, WanLinkId};
use cumulo_model::units::{Bytes, Duration};

use crate::{Claim, HoldId, SliceId, Tag, TransferId, Work, Workload};

/// An entry's number. They count up from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause(pub u64);

impl Cause {
    /// The start of the run, which has no entry.
    pub const START: Cause = Cause(0);
}

/// Whose a hold, a transfer or a stored dataset is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    /// The driver.
    pub workload: Workload,
    /// Its note.
    pub tag: Tag,
}

/// The three steps of [`Work`]. A step on a disk is skipped if it takes no time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Reading from the VM's disk.
    Read,
    /// Computing.
    Compute,
    /// Writing to the VM's disk.
    Write,
}

/// How a hold or a transfer ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// As intended.
    Done,
    /// Its driver gave it up, or the run ended first.
    Cancelled,
    /// A VM crashed.
    Lost,
}

/// What happened to a VM.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VmChange {
    /// Its lease began, and it boots.
    Leased,
    /// It takes work: it has booted, been repaired or been called back.
    Opened,
    /// It takes no new work.
    Closing,
    /// It went down.
    Crashed,
    /// Its lease ended.
    Released,
    /// From now on it computes this many times slower than it should; 1 is full speed.
    Slowed(f64),
}

/// What happened to a host. Each starts asleep, without an entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostChange {
    /// It is on, or has begun to wake.
    On,
    /// It sleeps.
    Asleep,
    /// It went down.
    Down,
    /// From now on its VMs compute this many times slower; 1 is full speed.
    Slowed(f64),
}

/// What an entry records. The id of a hold or a transfer is not used again, though its `index()` is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields are named after their types")]
pub enum Event {
    /// A driver's timer went off. Its cause is what set it.
    Timer,
    /// A workflow's manager handed a task over. Its cause is what the manager had waited for, or its last task.
    Dispatched { owner: Owner },
    /// Slots and memory were taken. Its cause is what made the request ready.
    Held { hold: HoldId, owner: Owner, vm: VmId, claim: Claim },
    /// Work began on a hold.
    WorkBegan { hold: HoldId, work: Work, slice: SliceId },
    /// A step of the work began.
    StepBegan { hold: HoldId, step: Step },
    /// A step was completed.
    StepEnded { hold: HoldId, step: Step },
    /// The last step was completed.
    WorkEnded { hold: HoldId },
    /// Slots and memory were given back, and any work on them stopped.
    Released { hold: HoldId, ending: Ending },
    /// A transfer began to wait out its latency.
    TransferBegan { transfer: TransferId, owner: Owner, from: Node, to: Node, bytes: Bytes },
    /// A transfer ended, having sent this much.
    TransferEnded { transfer: TransferId, sent: Bytes, ending: Ending },
    /// Room was taken in a store.
    Stored { owner: Owner, datacenter: DatacenterId, bytes: Bytes },
    /// Room was given back.
    Freed { owner: Owner, datacenter: DatacenterId, bytes: Bytes },
    /// A VM changed.
    Vm { vm: VmId, change: VmChange },
    /// A host changed.
    Host { host: HostId, change: HostChange },
    /// A VM was given a host, or left the one that it had, other than by a migration.
    Placed { vm: VmId, host: Option<HostId> },
    /// From now on a VM's host lets it compute at this share of the speed that it would have alone.
    Paced { vm: VmId, pace: f64 },
    /// From now on a VM's load asks for this many cores.
    Load { vm: VmId, cores: f64 },
    /// The last series of a load ended, which counts as a completion.
    LoadsEnded,
    /// A VM was reserved on the host that it is to move to.
    MigrationOrdered { vm: VmId, to: HostId },
    /// Its memory began to flow.
    MigrationFlowing { vm: VmId },
    /// Its migration ended, having sent this much.
    MigrationEnded { vm: VmId, sent: Bytes, ending: Ending },
    /// One direction of a link went down, or came back.
    Link { link: WanLinkId, up: bool },
    /// A store could no longer be reached, or could again.
    Store { datacenter: DatacenterId, up: bool },
    /// What was achieved since the cause is lost and must be done again.
    Setback,
    /// The run ended. Its cause is the last completion.
    End { makespan: Duration },
}

/// One line of the record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Its own number.
    pub id: Cause,
    /// When it happened.
    pub time: Time,
    /// The earlier entry that enabled it.
    pub cause: Cause,
    /// What happened.
    pub event: Event,
}

/// A change of a plan. Plans are followed where other work or an autoscaler can bear on them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Planned {
    /// When it changed.
    pub time: Time,
    /// The task.
    pub owner: Owner,
    /// Its VM and the time from which it needs that leased, or `None` once it no longer waits for that VM.
    pub place: Option<(VmId, Time)>,
}

/// Gives owners the names that people know them by.
pub trait Labels {
    /// The task, query or dataset behind `owner`.
    fn describe(&self, owner: Owner) -> String;

    /// What that is part of: its workflow, its job, or else its workload.
    fn source(&self, owner: Owner) -> String {
        owner.workload.name().to_owned()
    }
}

/// Reads the record as it is written. A run without observers writes none.
pub trait Observer {
    /// The next entry. The last is [`Event::End`].
    fn observe(&mut self, entry: &Entry, labels: &dyn Labels);

    /// A plan has changed, in the instant of the entries around this call.
    fn observe_plan(&mut self, _change: &Planned) {}
}

/// Keeps the whole record.
impl Observer for Vec<Entry> {
    fn observe(&mut self, entry: &Entry, _: &dyn Labels) {
        self.push(*entry);
    }
}
