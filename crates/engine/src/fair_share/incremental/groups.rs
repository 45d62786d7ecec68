//! Groups: the classes that share a bottleneck, with one rate and one clock between them.

use super::classes::ClassId;
use super::progress::BytesSent;
use crate::Time;
use crate::fair_share::{LinkId, PerLink};
use crate::heap::{Heap, Places};

#[derive(Clone, Debug, Default)]
struct Group {
    /// The bytes that a flow would have sent by `since`, had it been in the group all along.
    clock: BytesSent,
    since: Time,
    /// The classes, by the reading of the clock at which their next flow ends.
    classes: Heap<BytesSent>,
    /// Whether the group is in the heap of finish times.
    scheduled: bool,
    touched: bool,
}

/// One group for each link, empty unless the link is a bottleneck.
#[derive(Clone, Debug)]
pub(super) struct Groups {
    groups: PerLink<Group>,
    /// Bytes a second for each flow. Apart from the rest, because the solver reads little else.
    rates: PerLink<f64>,
    class_places: Places,
    by_finish: Heap<Time>,
    group_places: Places,
    /// The groups whose finish time is out of date.
    touched: Vec<LinkId>,
    last_rescheduled: Vec<LinkId>,
}

impl Groups {
    pub fn new(links: usize) -> Groups {
        Groups {
            groups: PerLink(vec![Group::default(); links]),
            rates: PerLink(vec![0.0; links]),
            class_places: Places::default(),
            by_finish: Heap::default(),
            group_places: Places::default(),
            touched: Vec::new(),
            last_rescheduled: Vec::new(),
        }
    }

    pub fn rates(&self) -> &PerLink<f64> {
        &self.rates
    }

    pub fn set_rate(&mut self, link: LinkId, rate: f64, now: Time) {
        self.clock(link, now);
        self.rates[link] = rate;
        self.touch(link);
    }

    /// Brings a group's clock up to `now` and reads it.
    pub fn clock(&mut self, link: LinkId, now: Time) -> BytesSent {
        let group = &mut self.groups[link];
        if group.classes.is_empty() {
            group.clock = BytesSent::default();
        } else if now > group.since {
            let bytes = self.rates[link] * now.nanos_since(group.since) as f64 / 1e9;
            group.clock = group.clock + BytesSent::from_bytes(bytes);
        }
        group.since = now;
        group.clock
    }

    /// Adds a class whose next flow ends when the clock reads `end`.
    pub fn insert(&mut self, link: LinkId, class: ClassId, end: BytesSent) {
        self.groups[link].classes.push(class, end, &mut self.class_places);
        self.touch(link);
    }

    pub fn update(&mut self, link: LinkId, class: ClassId, end: BytesSent) {
        self.groups[link].classes.update(class, end, &mut self.class_places);
        self.touch(link);
    }

    pub fn remove(&mut self, link: LinkId, class: ClassId) {
        self.groups[link].classes.remove(class, &mut self.class_places);
        self.touch(link);
    }

    /// When a group's next flow ends, and its class. None if it is empty.
    pub fn next_end(&self, link: LinkId) -> Option<(Time, ClassId)> {
        let (end, class) = self.groups[link].classes.peek()?;
        Some((self.time_of(link, end), class))
    }

    /// When a group's clock will show `reading`, to the nearest nanosecond.
    pub fn time_of(&self, link: LinkId, reading: BytesSent) -> Time {
        let group = &self.groups[link];
        let nanos = (reading - group.clock).bytes() * 1e9 / self.rates[link];
        group.since.plus_nanos((nanos + 0.5) as u64)
    }

    /// The earliest finish time of all, as of the last [`Groups::reschedule`].
    pub fn first_finish(&self) -> Option<Time> {
        self.by_finish.peek().map(|(time, _)| time)
    }

    /// Takes a group that has a flow ending by `now` off the schedule.
    pub fn pop_due(&mut self, now: Time) -> Option<LinkId> {
        let (_, item) = self.by_finish.peek().filter(|&(time, _)| time <= now)?;
        let link = LinkId(item);
        self.by_finish.remove(item, &mut self.group_places);
        self.groups[link].scheduled = false;
        self.touch(link);
        Some(link)
    }

    pub fn touch(&mut self, link: LinkId) {
        if !std::mem::replace(&mut self.groups[link].touched, true) {
            self.touched.push(link);
        }
    }

    /// The groups that changed since the last [`Groups::reschedule`].
    pub fn touched(&self) -> &[LinkId] {
        &self.touched
    }

    /// The groups that the last [`Groups::reschedule`] dealt with.
    pub fn last_rescheduled(&self) -> &[LinkId] {
        &self.last_rescheduled
    }

    /// Works out the finish times of the groups that changed.
    pub fn reschedule(&mut self) {
        self.last_rescheduled.clear();
        std::mem::swap(&mut self.touched, &mut self.last_rescheduled);
        for &link in &self.last_rescheduled {
            let end = self.next_end(link);
            let group = &mut self.groups[link];
            group.touched = false;
            match (std::mem::replace(&mut group.scheduled, end.is_some()), end) {
                (true, Some((time, _))) => self.by_finish.update(link.0, time, &mut self.group_places),
                (false, Some((time, _))) => self.by_finish.push(link.0, time, &mut self.group_places),
                (true, None) => _ = self.by_finish.remove(link.0, &mut self.group_places),
                (false, None) => {}
            }
        }
    }
}
