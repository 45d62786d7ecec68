//! The chain of events that set a run's makespan, read from its record.

use cumulo_model::platform::{Node, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Time};

use crate::record::{Ending, Entry, Event, Labels, Observer, Owner, Step, VmChange};

/// A longer record is not followed, so that memory stays within a few hundred megabytes.
pub const MAX_ENTRIES: usize = 20_000_000;

/// What a stretch of the makespan went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// Computing.
    Compute,
    /// Reading or writing a VM's disk.
    Disk,
    /// A transfer, with its latency and any stall.
    Transfer,
    /// Waiting for a VM to have room, to be leased or to be repaired.
    Waiting,
    /// Waiting for a VM that was booting.
    Boot,
    /// Work that a fault undid.
    Repeated,
    /// Time that the scenario itself sets: before a start, a release or an arrival, or a timeout.
    Scheduled,
    /// Waiting for a workflow's manager, and its handing over of a task.
    Dispatch,
}

impl Part {
    /// Every part, in the order in which they are reported.
    pub const ALL: [Part; 8] = [
        Part::Compute,
        Part::Disk,
        Part::Transfer,
        Part::Waiting,
        Part::Boot,
        Part::Repeated,
        Part::Scheduled,
        Part::Dispatch,
    ];

    /// One word for it, in tables and JSON.
    pub fn name(self) -> &'static str {
        ["compute", "disk", "transfer", "waiting", "boot", "repeated", "scheduled", "dispatch"][self as usize]
    }

    /// What people call it.
    pub fn label(self) -> &'static str {
        [
            "compute",
            "disk",
            "transfer",
            "waiting for a VM",
            "boot",
            "repeated work",
            "not yet due",
            "dispatch",
        ][self as usize]
    }
}

/// One stretch of the chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    /// What it went to.
    pub part: Part,
    /// When it began, which is when the one before ended.
    pub start: Time,
    /// When it ended.
    pub end: Time,
    /// The task, query or dataset, if there is one.
    pub what: String,
    /// The VM, or a transfer's two ends.
    pub place: String,
}

impl Stretch {
    /// How long it lasted.
    pub fn length(&self) -> Duration {
        Duration::between(self.start, self.end)
    }
}

/// The hold or transfer that a stretch belongs to.
#[derive(Clone, Copy, Debug)]
struct Activity {
    owner: Owner,
    from: Option<Node>,
    at: Node,
}

/// The end of a stretch that took time. Position 0 is the start of the run.
#[derive(Clone, Copy, Debug)]
struct Link {
    end: Time,
    previous: u32,
    part: Part,
    activity: Option<Activity>,
}

/// An observer that follows each entry back to its cause.
pub struct CriticalPath<'a> {
    platform: &'a Platform,
    links: Vec<Link>,
    /// For each entry, the last stretch on its chain.
    link_of: Vec<u32>,
    holds: Vec<Option<Activity>>,
    transfers: Vec<Option<Activity>>,
    leased_at: IdVec<VmId, Time>,
    chain: Option<Vec<Stretch>>,
}

fn put(list: &mut Vec<Option<Activity>>, index: usize, activity: Activity) -> Option<Activity> {
    if list.len() <= index {
        list.resize(index + 1, None);
    }
    list[index] = Some(activity);
    list[index]
}

impl<'a> CriticalPath<'a> {
    /// For a run on this platform.
    pub fn new(platform: &'a Platform) -> CriticalPath<'a> {
        CriticalPath {
            platform,
            links: vec![Link { end: Time::ZERO, previous: 0, part: Part::Scheduled, activity: None }],
            link_of: vec![0],
            holds: Vec::new(),
            transfers: Vec::new(),
            leased_at: IdVec::filled(platform.vms().len(), Time::ZERO),
            chain: None,
        }
    }

    /// The stretches from time 0 to the makespan, without a gap. `None` past [`MAX_ENTRIES`].
    pub fn into_chain(self) -> Option<Vec<Stretch>> {
        self.chain
    }

    /// What the time between an entry's cause and the entry went to.
    fn classify(&mut self, entry: &Entry) -> (Part, Option<Activity>) {
        match entry.event {
            Event::Held { hold, owner, vm, .. } => (
                Part::Waiting,
                put(&mut self.holds, hold.index(), Activity { owner, from: None, at: Node::Vm(vm) }),
            ),
            Event::TransferBegan { transfer, owner, from, to, .. } => (
                Part::Waiting,
                put(&mut self.transfers, transfer.index(), Activity { owner, from: Some(from), at: to }),
            ),
            Event::WorkBegan { hold, .. } => (Part::Waiting, self.holds[hold.index()]),
            Event::StepEnded { hold, step: Step::Compute } => (Part::Compute, self.holds[hold.index()]),
            Event::StepEnded { hold, .. } => (Part::Disk, self.holds[hold.index()]),
            Event::Released { hold, .. } => (Part::Repeated, self.holds[hold.index()]),
            Event::TransferEnded { transfer, ending, .. } => (
                if ending == Ending::Done { Part::Transfer } else { Part::Repeated },
                self.transfers[transfer.index()],
            ),
            Event::Setback => (Part::Repeated, None),
            Event::Timer | Event::LoadsEnded => (Part::Scheduled, None),
            Event::Dispatched { .. } => (Part::Dispatch, None),
            Event::Vm { vm, change: VmChange::Leased } => {
                self.leased_at[vm] = entry.time;
                (Part::Waiting, None)
            }
            _ => (Part::Waiting, None),
        }
    }

    /// Extends a chain to `end`, if that is later.
    fn extend(&mut self, mut previous: u32, end: Time, part: Part, activity: Option<Activity>) -> u32 {
        let last = self.links[previous as usize];
        if end <= last.end {
            return previous;
        }
        if part == last.part && matches!(part, Part::Scheduled | Part::Dispatch) {
            previous = last.previous;
        }
        self.links.push(Link { end, previous, part, activity });
        self.links.len() as u32 - 1
    }

    fn follow_back(&self, last: u32, labels: &dyn Labels) -> Vec<Stretch> {
        let positions = std::iter::successors(Some(last), |&at| Some(self.links[at as usize].previous));
        let stretch = |at: u32| {
            let Link { end, previous, part, activity } = self.links[at as usize];
            let ends = activity.iter().flat_map(|activity| activity.from.into_iter().chain([activity.at]));
            Stretch {
                part,
                start: self.links[previous as usize].end,
                end,
                what: activity.map_or_else(String::new, |activity| labels.describe(activity.owner)),
                place: ends.map(|node| self.platform.node_name(node)).collect::<Vec<_>>().join(" to "),
            }
        };
        let mut chain: Vec<Stretch> = positions.take_while(|&at| at != 0).map(stretch).collect();
        chain.reverse();
        chain
    }
}

impl Observer for CriticalPath<'_> {
    fn observe(&mut self, entry: &Entry, labels: &dyn Labels) {
        if self.link_of.len() > MAX_ENTRIES {
            return;
        }
        let mut link = self.link_of[entry.cause.0 as usize];
        if let Event::End { .. } = entry.event {
            self.chain = Some(self.follow_back(link, labels));
            return;
        }
        let (part, activity) = self.classify(entry);
        let waits_for = match (entry.event, activity) {
            (Event::Vm { vm, change: VmChange::Opened }, _)
            | (_, Some(Activity { at: Node::Vm(vm), .. })) => Some(vm),
            _ => None,
        };
        if let Some(vm) = waits_for.filter(|_| part == Part::Waiting) {
            let leased = self.leased_at[vm];
            let boot = self.platform.vm(vm).boot;
            if boot > Duration::ZERO {
                link = self.extend(link, leased, Part::Waiting, activity);
                link = self.extend(link, entry.time.min(leased + boot), Part::Boot, activity);
            }
        }
        // No chain goes through what ended as planned or was given up, so those need no link.
        let is_dead_end =
            matches!(entry.event, Event::Released { ending: Ending::Done | Ending::Cancelled, .. });
        let link = if is_dead_end { link } else { self.extend(link, entry.time, part, activity) };
        self.link_of.push(link);
    }
}
