//! Flows that share links by max-min fairness.
//!
//! Rates are solved once an instant, by one of two solvers that give the same rates. A `bitset` of flows is
//! filled directly. A `incremental` is worth the upkeep of grouping flows, so that a change need not touch each.

mod bitset;
mod incremental;
#[cfg(test)]
mod tests;

use std::ops::{Index, IndexMut};

use bitset::BitsetSolver;
use incremental::IncrementalSolver;

use crate::Time;
use crate::slab::Slab;

/// The relative excess over a capacity that rounding cannot explain.
const OVERLOAD: f64 = 1e-9;

/// The incremental solver hands its flows back at this fraction of the bitset solver's room, so that they move rarely.
const THINNED_OUT: usize = 4;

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
    /// Its seat in the bitset solver, or its class in the incremental solver. None once the last byte is sent.
    place: Option<u32>,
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
    now: Time,
    bitset: Box<BitsetSolver>,
    /// How many flows the bitset solver takes: none, once a route has been too long for it.
    room: usize,
    /// While there is one, it has all the flows.
    incremental: Option<Box<IncrementalSolver>>,
    /// An empty one, for the next time.
    spare_solver: Option<Box<IncrementalSolver>>,
    flows: Slab<Flow<T>>,
    started: u64,
    flowing: usize,
    /// Flows that have sent their last byte and wait to be completed.
    sent: Vec<FlowId>,
}

impl<T> FairShare<T> {
    /// Idle links with these capacities, in bytes a second, finite and above 0. Unless `contended`, each flow
    /// gets the whole of its route's narrowest link.
    pub fn new(capacities: Vec<f64>, contended: bool) -> FairShare<T> {
        FairShare {
            now: Time::ZERO,
            bitset: Box::new(BitsetSolver::new(capacities, contended)),
            room: bitset::ROOM,
            incremental: None,
            spare_solver: None,
            flows: Slab::default(),
            started: 0,
            flowing: 0,
            sent: Vec::new(),
        }
    }

    /// Starts a flow. Its route is one or more of the links, none of them twice.
    #[inline]
    pub fn start(&mut self, now: Time, route: &[LinkId], bytes: u64, tag: T) -> FlowId {
        self.advance(now);
        if route.len() > bitset::MAX_ROUTE {
            self.room = 0;
        }
        if self.flowing >= self.room && self.incremental.is_none() {
            self.switch_to_incremental();
        }
        self.started += 1;
        self.flowing += 1;
        let serial = self.started;
        let slot = self.flows.take(|| Flow { serial, bytes, place: None, tag: None });
        let place = match &mut self.incremental {
            None => self.bitset.add(slot, route, bytes as f64, 0.0, now),
            Some(incremental) => incremental.add(slot, route, bytes, 0.0),
        };
        self.flows[slot] = Flow { serial, bytes, place: Some(place), tag: Some(tag) };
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
        let Some(place) = flow.place else { return (tag, flow.bytes) };
        let sent = match &mut self.incremental {
            None => flow.bytes.min((self.bitset.cancel(place, now) + 0.5) as u64),
            Some(incremental) => incremental.cancel(id.slot, place, flow.bytes),
        };
        self.flowing -= 1;
        self.flows.release(id.slot);
        (tag, sent)
    }

    /// When the next flow ends, to the nearest nanosecond, if nothing changes before then. None if there
    /// are no flows. This is where rates are solved, so call it once an instant.
    #[inline]
    pub fn next_completion(&mut self) -> Option<Time> {
        let first = self.first_end();
        if self.sent.iter().any(|id| self.flows[id.slot].tag.is_some()) { Some(self.now) } else { first }
    }

    /// Removes the flows that have ended by `now`, and appends their tags in the order of their starts.
    #[inline]
    pub fn complete(&mut self, now: Time, tags: &mut Vec<T>) {
        if now > self.now {
            self.advance(now);
        } else {
            self.collect_sent();
        }
        self.sent.sort_unstable_by_key(|id| id.serial);
        for id in &self.sent {
            if let Some(tag) = self.flows[id.slot].tag.take() {
                tags.push(tag);
            }
            self.flows.release(id.slot);
        }
        self.sent.clear();
    }

    /// A link whose flows' rates add up to more than its capacity, which would be a bug in the solver.
    /// It adds up the rates afresh on every link that the last solve can have affected.
    pub fn overloaded(&self) -> Option<LinkId> {
        let over = |(link, capacity, load)| (load > capacity * (1.0 + OVERLOAD)).then_some(link);
        match &self.incremental {
            _ if !self.bitset.is_contended() => None,
            None => self.bitset.loads().find_map(over),
            Some(incremental) => incremental.loads().find_map(over),
        }
    }

    /// Moves the clock. Flows that end on the way leave the links at once, so that a flow which ends at
    /// `now` does so whatever else happens at that instant.
    #[inline]
    fn advance(&mut self, now: Time) {
        debug_assert!(now >= self.now, "time went back");
        while self.now < now {
            self.now = self.first_end().map_or(now, |end| end.min(now));
            self.collect_sent();
        }
    }

    #[inline]
    fn first_end(&mut self) -> Option<Time> {
        if self.incremental.is_some() && self.flowing < self.room / THINNED_OUT {
            self.switch_to_bitset();
        }
        match &mut self.incremental {
            None => self.bitset.first_end(self.now),
            Some(incremental) => incremental.first_end(),
        }
    }

    #[inline(always)]
    fn collect_sent(&mut self) {
        let take = |slot| {
            self.flowing -= 1;
            self.flows[slot].place = None;
            self.sent.push(FlowId { serial: self.flows[slot].serial, slot });
        };
        match &mut self.incremental {
            None => self.bitset.remove_ended(self.now, take),
            Some(incremental) => {
                incremental.now = self.now;
                incremental.remove_ended(take);
            }
        }
    }

    #[cold]
    fn switch_to_incremental(&mut self) {
        let fresh = || Box::new(IncrementalSolver::new(self.bitset.capacities(), self.bitset.is_contended()));
        let incremental = self.incremental.insert(self.spare_solver.take().unwrap_or_else(fresh));
        incremental.now = self.now;
        self.bitset.drain(self.now, |slot, route, sent| {
            let flow = &mut self.flows[slot];
            flow.place = Some(incremental.add(slot, route, flow.bytes, sent));
        });
    }

    #[cold]
    fn switch_to_bitset(&mut self) {
        self.spare_solver = self.incremental.take();
        let Some(incremental) = &mut self.spare_solver else { return };
        incremental.drain(|slot, route, left| {
            let bytes = self.flows[slot].bytes as f64;
            self.flows[slot].place = Some(self.bitset.add(slot, route, bytes, bytes - left, self.now));
        });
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
