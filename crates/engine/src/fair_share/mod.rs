//! Flows that share links by max-min fairness.
//!
//! The cost of a change follows what it affects, not the number of flows:
//!
//! - Flows with one route form a *class*, with one byte counter and a heap of the readings at which they end.
//! - Classes with one bottleneck form a *group*, with one rate and one clock. A new rate touches no flow.
//! - Rates are solved once an instant, by reviewing only the links that the change reaches (see `review`).

mod classes;
mod crossings;
mod groups;
mod network;
mod progress;
mod refill;
mod review;
#[cfg(test)]
mod tests;

use std::ops::{Index, IndexMut};

use classes::ClassId;
use network::Network;

use crate::Time;
use crate::slab::Slab;

/// The relative excess over a capacity that rounding cannot explain.
const OVERLOAD: f64 = 1e-9;

/// One capacity: a place in the list given to [`FairShare::new`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u32);

/// Names a flow until it is completed or cancelled. Ids sort in the order in which their flows started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlowId {
    serial: u64,
    slot: u32,
}

#[derive(Clone, Debug)]
struct Flow<T> {
    serial: u64,
    bytes: u64,
    /// None once the last byte is sent.
    class: Option<ClassId>,
    /// None once the flow is completed or cancelled.
    tag: Option<T>,
}

/// Flows over shared links, each carrying a tag of type `T`. Times passed in must never go back.
///
/// ```
/// use cumulo_engine::{FairShare, LinkId, Time};
///
/// let mut links = FairShare::new(vec![100.0], true);
/// links.start(Time::ZERO, &[LinkId(0)], 100, "short");
/// links.start(Time::ZERO, &[LinkId(0)], 300, "long");
/// let end = links.next_completion().unwrap();
/// let mut done = Vec::new();
/// links.complete(end, &mut done);
/// assert_eq!((end.seconds(), done), (2.0, vec!["short"]));
/// assert_eq!(links.next_completion().unwrap().seconds(), 4.0);
/// ```
#[derive(Clone, Debug)]
pub struct FairShare<T> {
    network: Network,
    flows: Slab<Flow<T>>,
    started: u64,
    /// Flows that have sent their last byte and wait to be completed.
    sent: Vec<FlowId>,
}

impl<T> FairShare<T> {
    /// Idle links with these finite capacities, in bytes a second. Unless `contended`, each flow gets the
    /// whole of its route's narrowest link.
    pub fn new(capacities: Vec<f64>, contended: bool) -> FairShare<T> {
        let network = Network::new(capacities, contended);
        FairShare { network, flows: Slab::default(), started: 0, sent: Vec::new() }
    }

    /// Starts a flow.
    ///
    /// # Panics
    /// If the route is empty or names an unknown link. It must not repeat a link either.
    pub fn start(&mut self, now: Time, route: &[LinkId], bytes: u64, tag: T) -> FlowId {
        self.advance(now);
        self.started += 1;
        let serial = self.started;
        let slot = self.flows.take(|| Flow { serial, bytes, class: None, tag: None });
        let class = self.network.add_flow(slot, route, bytes);
        self.flows[slot] = Flow { serial, bytes, class: Some(class), tag: Some(tag) };
        FlowId { serial, slot }
    }

    /// Stops a flow, and returns its tag and the bytes that it has sent.
    ///
    /// # Panics
    /// If the flow was already completed or cancelled.
    pub fn cancel(&mut self, now: Time, id: FlowId) -> (T, u64) {
        self.advance(now);
        let flow = &mut self.flows[id.slot];
        let tag = flow.tag.take_if(|_| flow.serial == id.serial).expect("the flow is under way");
        let Some(class) = flow.class else { return (tag, flow.bytes) };
        self.network.place_new_classes();
        let sent = self.network.sent(class);
        let left = self.network.remove_flow(id.slot, class) - sent;
        let bytes = flow.bytes.saturating_sub(left.rounded());
        self.flows.release(id.slot);
        (tag, bytes)
    }

    /// Changes a link's capacity. At 0, the flows over it stall.
    pub fn set_capacity(&mut self, now: Time, link: LinkId, capacity: f64) {
        self.advance(now);
        self.network.set_capacity(link, capacity);
    }

    /// When the next flow ends, to the nearest nanosecond, if nothing changes before then. None if there
    /// are no flows or all are stalled. This is where rates are solved, so call it once an instant.
    pub fn next_completion(&mut self) -> Option<Time> {
        self.network.solve();
        if self.sent.iter().any(|id| self.flows[id.slot].tag.is_some()) {
            return Some(self.network.now);
        }
        self.network.groups.first_finish()
    }

    /// Removes the flows that have ended by `now`, and appends their tags in the order of their starts.
    pub fn complete(&mut self, now: Time, tags: &mut Vec<T>) {
        self.advance(now);
        if self.network.is_solved() {
            self.collect_sent();
        }
        self.sent.sort_unstable();
        for id in self.sent.drain(..) {
            tags.extend(self.flows[id.slot].tag.take());
            self.flows.release(id.slot);
        }
    }

    /// A link whose flows' rates add up to more than its capacity, which would be a bug in the solver.
    /// It adds up the rates afresh on every link that the last solve can have affected.
    pub fn overloaded(&self) -> Option<LinkId> {
        let network = &self.network;
        if !network.contended {
            return None;
        }
        let mut seen = PerLink(vec![false; network.links.0.len()]);
        let affected = network.groups.last_rescheduled().iter().flat_map(|&group| {
            let (saturated, unsaturated) = network.crossings.outgoing(group);
            saturated.iter().chain(unsaturated).map(|exit| exit.link).chain([group])
        });
        affected.filter(|&id| !std::mem::replace(&mut seen[id], true)).find(|&id| {
            let link = &network.links[id];
            let load = network.foreign_load(id).0 + link.own * network.groups.rates()[id];
            load > link.capacity * (1.0 + OVERLOAD)
        })
    }

    /// Moves the clock. Flows that end on the way leave the links at once, so that a flow which ends at
    /// `now` does so whatever else happens at that instant.
    fn advance(&mut self, now: Time) {
        debug_assert!(now >= self.network.now, "time went back");
        while self.network.now < now {
            self.network.solve();
            self.network.now = self.network.groups.first_finish().map_or(now, |finish| finish.min(now));
            self.collect_sent();
        }
    }

    fn collect_sent(&mut self) {
        let network = &mut self.network;
        while let Some(group) = network.groups.pop_due(network.now) {
            while let Some((end, class)) = network.groups.next_end(group)
                && end <= network.now
                && let Some((_, slot)) = network.classes[class].flows.peek()
            {
                network.remove_flow(slot, class);
                self.flows[slot].class = None;
                self.sent.push(FlowId { serial: self.flows[slot].serial, slot });
            }
        }
    }
}

/// One value for each link.
#[derive(Clone, Debug)]
struct PerLink<T>(Vec<T>);

impl<T> Index<LinkId> for PerLink<T> {
    type Output = T;

    fn index(&self, link: LinkId) -> &T {
        &self.0[link.0 as usize]
    }
}

impl<T> IndexMut<LinkId> for PerLink<T> {
    fn index_mut(&mut self, link: LinkId) -> &mut T {
        &mut self.0[link.0 as usize]
    }
}
