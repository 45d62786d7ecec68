//! What happened where and when, gathered from the record in bounded memory.

mod rows;
mod slots;
mod span;
mod strip;
#[cfg(test)]
mod tests;
mod usage;

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{Node, Platform, VmId};
use cumulo_model::units::Bytes;
use cumulo_model::{Names, Time};
use cumulo_sim::record::{Ending, Entry, Event, Labels, Observer, Owner, Step, VmChange};
use cumulo_sim::{SliceId, Work};

pub(super) use rows::{Row, Rows};
pub(super) use slots::slot_ranges;
pub(super) use span::{Activity, Layer, Place, Span, lanes};

use span::LabelId;
use usage::Usage;

/// The most spans that are kept one by one. The strips count all that come.
pub(super) const MAX_SPANS: usize = 1_000_000;
const MAX_LABEL: usize = 200;

#[derive(Clone, Copy, Debug)]
struct Hold {
    vm: VmId,
    owner: Owner,
    slots: u32,
    label: Option<LabelId>,
    /// When it was taken, or when its last work ended.
    idle_since: Time,
    work: Option<(Time, Work, SliceId)>,
    computing_since: Option<Time>,
}

#[derive(Clone, Copy, Debug)]
struct Transfer {
    ends: [Node; 2],
    start: Time,
    label: Option<LabelId>,
}

/// An observer of one run.
#[derive(Debug)]
pub(super) struct Timeline {
    pub platform: Arc<Platform>,
    /// Once the run has ended, by track and then by time.
    pub spans: Vec<Span>,
    /// When the first span ended that was not kept.
    pub cut_at: Option<Time>,
    pub end: Time,
    pub rows: Rows,
    pub usage: Usage,
    labels: Names<LabelId>,
    holds: Vec<Option<Hold>>,
    transfers: Vec<Option<Transfer>>,
    /// Since when each place has been in each state that it is in.
    states: BTreeMap<(Place, Activity), Time>,
}

fn slot<T>(slots: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    slots.resize_with(slots.len().max(index + 1), || None);
    &mut slots[index]
}

impl Timeline {
    pub fn new(platform: Arc<Platform>) -> Timeline {
        Timeline {
            spans: Vec::new(),
            cut_at: None,
            end: Time::ZERO,
            rows: Rows::new(&platform),
            usage: Usage::new(&platform),
            labels: Names::default(),
            holds: Vec::new(),
            transfers: Vec::new(),
            states: BTreeMap::new(),
            platform,
        }
    }

    /// The name of a span's task, query or dataset, or else of its activity.
    pub fn name(&self, span: &Span) -> &str {
        span.label.map_or(span.activity.name(), |label| &self.labels[label])
    }

    /// The spans of each track in turn.
    pub fn tracks(&self) -> impl Iterator<Item = &[Span]> {
        self.spans.chunk_by(|a, b| a.track() == b.track())
    }

    /// Asked for at the start, since a driver may use a tag again once its work has ended.
    fn label(&mut self, owner: Owner, labels: &dyn Labels) -> Option<LabelId> {
        if self.cut_at.is_some() || self.labels.len() >= 4 * MAX_SPANS {
            return None;
        }
        let text = labels.describe(owner);
        Some(self.labels.push(&text[..text.floor_char_boundary(MAX_LABEL)]))
    }

    fn add(&mut self, span: Span) {
        self.rows.add(&span);
        if self.spans.len() < MAX_SPANS {
            self.spans.push(span);
        } else {
            self.cut_at.get_or_insert(span.end);
        }
    }

    fn set_computing(&mut self, hold: usize, now: Time, begins: bool, finished: bool) {
        let Some(hold) = &mut self.holds[hold] else { return };
        let Some((_, work, slice)) = hold.work else { return };
        let since = std::mem::replace(&mut hold.computing_since, begins.then_some(now));
        match since {
            // The record does not give a slice's limit, but work that finishes has had just what it needed.
            Some(since) if slice != SliceId::WHOLE_VM && finished => {
                let busy = &mut self.usage.site(&self.platform, hold.vm).busy;
                busy.spread(since, now, work.compute.0 as f64 * work.cores.0 as f64);
            }
            _ if slice != SliceId::WHOLE_VM || since.is_some() == begins => {}
            _ => self.usage.compute(&self.platform, hold.vm, now, work.cores, begins),
        }
    }

    /// Closes the hold's present span: its work if any runs, and the wait before that.
    fn end_work(&mut self, hold: usize, now: Time, done: bool) {
        self.set_computing(hold, now, false, false);
        let Some(hold) = &mut self.holds[hold] else { return };
        let held = std::mem::replace(&mut hold.idle_since, now);
        let (activity, start) = match hold.work.take() {
            Some((start, ..)) if done => (Activity::Work(hold.owner.workload), start),
            Some((start, ..)) => (Activity::Wasted, start),
            None if held < now => (Activity::Waiting, held),
            None => return,
        };
        let span = Span::new(Place::Node(Node::Vm(hold.vm)), activity, start, now);
        let span = Span { held, label: hold.label, size: hold.slots.into(), ..span };
        self.add(span);
    }

    fn end_transfer(&mut self, transfer: usize, now: Time, sent: Bytes) {
        let Some(Transfer { ends, start, label }) = slot(&mut self.transfers, transfer).take() else {
            return;
        };
        if sent > Bytes::ZERO {
            self.usage.transfer(&self.platform, ends, start, now, sent);
        }
        if start < now {
            let span = Span::new(Place::Node(ends[1]), Activity::Transfer, start, now);
            self.add(Span { label, size: sent.0, source: Some(ends[0]), ..span });
        }
    }

    fn set_state(&mut self, place: Place, activity: Activity, now: Time, begins: bool) {
        if begins {
            self.states.entry((place, activity)).or_insert(now);
        } else if let Some(since) = self.states.remove(&(place, activity))
            && (since < now || activity == Activity::Down)
        {
            self.add(Span::new(place, activity, since, now));
            if let (Place::Node(Node::Vm(vm)), Activity::Leased) = (place, activity) {
                self.usage.site(&self.platform, vm).leased.hold(
                    since,
                    now,
                    self.platform.vm(vm).cores.0 as f64,
                );
            }
        }
    }

    fn change_vm(&mut self, vm: VmId, change: VmChange, now: Time) {
        let place = Place::Node(Node::Vm(vm));
        let condition = match change {
            VmChange::Slowed(factor) => return self.set_state(place, Activity::Slowed, now, factor != 1.0),
            VmChange::Leased => Some(Activity::Booting),
            VmChange::Closing => Some(Activity::Closing),
            VmChange::Crashed => Some(Activity::Down),
            VmChange::Opened | VmChange::Released => None,
        };
        for activity in [Activity::Booting, Activity::Closing, Activity::Down] {
            self.set_state(place, activity, now, condition == Some(activity));
        }
        self.set_state(place, Activity::Leased, now, change != VmChange::Released);
    }
}

impl Observer for Timeline {
    fn observe(&mut self, entry: &Entry, labels: &dyn Labels) {
        let now = entry.time;
        match entry.event {
            Event::Held { hold, owner, vm, claim } => {
                let slots = claim.slots;
                let label = self.label(owner, labels);
                let state =
                    Hold { vm, owner, slots, label, idle_since: now, work: None, computing_since: None };
                *slot(&mut self.holds, hold.index()) = Some(state);
            }
            Event::WorkBegan { hold, work, slice } => {
                if let Some(hold) = &mut self.holds[hold.index()] {
                    hold.work = Some((now, work, slice));
                }
            }
            Event::StepBegan { hold, step: Step::Compute } => {
                self.set_computing(hold.index(), now, true, false)
            }
            Event::StepEnded { hold, step: Step::Compute } => {
                self.set_computing(hold.index(), now, false, true)
            }
            Event::WorkEnded { hold } => self.end_work(hold.index(), now, true),
            Event::Released { hold, ending } => self.end_work(hold.index(), now, ending == Ending::Done),
            Event::TransferBegan { transfer, owner, from, to, .. } if from != to => {
                let label = self.label(owner, labels);
                *slot(&mut self.transfers, transfer.index()) =
                    Some(Transfer { ends: [from, to], start: now, label });
            }
            Event::TransferEnded { transfer, sent, .. } => self.end_transfer(transfer.index(), now, sent),
            Event::Vm { vm, change } => self.change_vm(vm, change, now),
            Event::Link { link, up } => self.set_state(Place::Link(link), Activity::Down, now, !up),
            Event::Store { datacenter, up } => {
                self.set_state(Place::Node(Node::Store(datacenter)), Activity::Down, now, !up)
            }
            Event::End { .. } => {
                for (place, activity) in self.states.keys().copied().collect::<Vec<_>>() {
                    self.set_state(place, activity, now, false);
                }
                self.end = now;
                self.spans.sort_by_key(|span| (span.track(), span.held, span.activity));
            }
            _ => {}
        }
    }
}
