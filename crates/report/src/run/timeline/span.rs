//! Stretches of time in which something went on at some place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::platform::{Node, Platform, WanLinkId};
use cumulo_model::{Time, define_id};
use cumulo_sim::Workload;

define_id! {
    /// The name of a task, a query or a dataset.
    pub(in crate::run) struct LabelId;
}

/// Where a span is drawn. A transfer is drawn where it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::run) enum Place {
    Node(Node),
    Link(WanLinkId),
}

impl Place {
    pub fn name(self, platform: &Platform) -> String {
        let site = |datacenter| platform.node_name(Node::Store(datacenter));
        match self {
            Place::Node(Node::Vm(vm)) => platform.vm_name(vm),
            Place::Node(Node::Store(datacenter)) => format!("{} store", site(datacenter)),
            Place::Link(link) => {
                format!("{} to {}", site(platform.links()[link].from), site(platform.links()[link].to))
            }
        }
    }
}

/// What went on, from the back of the picture to its front.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::run) enum Activity {
    Leased,
    Booting,
    Closing,
    Slowed,
    Down,
    /// Slots are held, and no work runs on them.
    Waiting,
    Work(Workload),
    /// Work that was lost or given up.
    Wasted,
    Transfer,
}

/// Spans of one layer are kept from overlapping by giving them lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::run) enum Layer {
    State,
    Work,
    Transfers,
}

impl Activity {
    pub fn name(self) -> &'static str {
        match self {
            Activity::Leased => "leased",
            Activity::Booting => "booting",
            Activity::Closing => "closing",
            Activity::Slowed => "slowed",
            Activity::Down => "down",
            Activity::Waiting => "holding slots",
            Activity::Work(workload) => workload.name(),
            Activity::Wasted => "lost or stopped",
            Activity::Transfer => "incoming transfer",
        }
    }

    pub fn layer(self) -> Layer {
        match self {
            Activity::Waiting | Activity::Work(_) | Activity::Wasted => Layer::Work,
            Activity::Transfer => Layer::Transfers,
            _ => Layer::State,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::run) struct Span {
    pub place: Place,
    pub activity: Activity,
    /// Since when its slots had been held without work. For anything but work, its start.
    pub held: Time,
    pub start: Time,
    pub end: Time,
    pub label: Option<LabelId>,
    /// The slots of work, or the bytes of a transfer.
    pub size: u64,
    /// Where a transfer came from.
    pub source: Option<Node>,
}

impl Span {
    pub fn new(place: Place, activity: Activity, start: Time, end: Time) -> Span {
        Span { place, activity, held: start, start, end, label: None, size: 1, source: None }
    }

    /// The spans of one track share this.
    pub fn track(&self) -> (Place, Layer) {
        (self.place, self.activity.layer())
    }
}

/// Gives each of a track's spans, which are in order of time, the first lane that is free. Also counts the lanes.
pub(in crate::run) fn lanes(track: &[Span]) -> (Vec<usize>, usize) {
    let mut busy = BinaryHeap::new();
    let mut free = BinaryHeap::new();
    let mut count = 0;
    let mut lane_of = |span: &Span| {
        while let Some(&Reverse((end, lane))) = busy.peek()
            && end <= span.held
        {
            busy.pop();
            free.push(Reverse(lane));
        }
        let lane = free.pop().map_or(count, |Reverse(lane)| lane);
        count = count.max(lane + 1);
        busy.push(Reverse((span.end, lane)));
        lane
    };
    (track.iter().map(&mut lane_of).collect(), count)
}
