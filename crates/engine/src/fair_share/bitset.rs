//! Max-min rates for a few flows, each a bit of one word, by progressive filling where a change reaches.
//!
//! No flow is faster than its narrowest link, so a link that could carry all its flows at those limits never
//! holds one back. Only the other links, the *tight* ones, tie flows to each other.
//!
//! With so few flows the time goes to mispredicted branches, so the loops compute with masks instead.

use std::hint::select_unpredictable;

use super::{LinkId, PerLink};
use crate::Time;

/// The most flows that there is room for.
pub(super) const ROOM: usize = Seats::BITS as usize;
/// The most links of a route: an uplink, one between datacenters, and a downlink.
pub(super) const MAX_ROUTE: usize = 3;
const MAX_FILLINGS: usize = (ROOM * MAX_ROUTE).next_power_of_two();

/// A set of flows.
type Seats = u64;

fn each(mut seats: Seats) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let seat = (seats != 0).then(|| seats.trailing_zeros() as usize % ROOM)?;
        seats &= seats - 1;
        Some(seat)
    })
}

fn all_if(condition: bool) -> u64 {
    u64::from(condition).wrapping_neg()
}

#[derive(Clone, Copy, Debug, Default)]
struct Member {
    /// The narrowest link first, and filled up with the link that has no limit.
    route: [LinkId; MAX_ROUTE],
    flow: u32,
    bytes: f64,
    /// The capacity of its narrowest link.
    limit: f64,
    rate: f64,
    /// The bytes that it had sent at `since`.
    sent: f64,
    since: Time,
}

impl Member {
    fn sent_by(&self, now: Time) -> f64 {
        self.sent + self.rate * now.nanos_since(self.since) as f64 / 1e9
    }
}

/// A capacity and the flows that have yet to get their part of it.
#[derive(Clone, Copy, Debug, Default)]
struct Filling {
    capacity: f64,
    flows: f64,
    seats: Seats,
}

/// The least share that some fillings offer, and the flows that it is for.
#[derive(Clone, Copy)]
struct Offer {
    /// The bits of a float that is not negative sort as the float does.
    bits: u64,
    seats: Seats,
}

impl Offer {
    const NONE: Offer = Offer { bits: u64::MAX, seats: 0 };

    #[inline(always)]
    fn or(self, filling: &Filling) -> Offer {
        let bits = (filling.capacity / filling.flows).to_bits() | all_if(filling.seats == 0);
        let tied = select_unpredictable(bits == self.bits, self.seats | filling.seats, self.seats);
        let (bits, seats) = select_unpredictable(bits < self.bits, (bits, filling.seats), (self.bits, tied));
        Offer { bits, seats }
    }
}

#[derive(Clone, Debug)]
struct Link {
    /// It has no seats unless the link is tight.
    whole: Filling,
    seats: Seats,
    /// The sum of its flows' limits.
    demand: f64,
}

impl Link {
    /// Counts a flow in or, with a `sign` of -1, out.
    #[inline]
    fn count(&mut self, seat: usize, sign: f64, limit: f64) {
        self.seats ^= 1 << seat;
        self.whole.flows += sign;
        // An idle link forgets the rounding errors of the running sum.
        self.demand = f64::from_bits((self.demand + sign * limit).to_bits() & all_if(self.seats != 0));
        self.whole.seats = self.seats & all_if(self.demand > self.whole.capacity);
    }
}

/// At most [`ROOM`] flows, named by the ids that the caller gives them.
#[derive(Clone, Debug)]
pub(super) struct BitsetSolver {
    contended: bool,
    /// The caller's, and then one without a limit.
    links: PerLink<Link>,
    members: [Member; ROOM],
    /// Never, for an empty seat.
    ends: [Time; ROOM],
    taken: Seats,
    /// The flows whose rates may be out of date.
    stale: Seats,
    /// The earliest of `ends`, if it is known.
    first: Option<Time>,
    /// If so, the earliest of each eight of them.
    firsts: [Time; ROOM / 8],
    fillings: [Filling; MAX_FILLINGS],
}

impl BitsetSolver {
    pub fn new(capacities: Vec<f64>, contended: bool) -> BitsetSolver {
        let idle =
            |capacity| Link { whole: Filling { capacity, flows: 0.0, seats: 0 }, seats: 0, demand: 0.0 };
        BitsetSolver {
            contended,
            links: PerLink(capacities.into_iter().chain([f64::INFINITY]).map(idle).collect()),
            members: [Member::default(); ROOM],
            ends: [Time::NEVER; ROOM],
            taken: 0,
            stale: 0,
            first: None,
            firsts: [Time::NEVER; ROOM / 8],
            fillings: [Filling::default(); MAX_FILLINGS],
        }
    }

    pub fn is_contended(&self) -> bool {
        self.contended
    }

    pub fn capacities(&self) -> Vec<f64> {
        self.links.0[..self.unlimited().0 as usize].iter().map(|link| link.whole.capacity).collect()
    }

    fn unlimited(&self) -> LinkId {
        LinkId(self.links.0.len() as u32 - 1)
    }

    /// Adds a flow of `bytes`, of which some may be `sent`, and returns its seat.
    #[inline(always)]
    pub fn add(&mut self, flow: u32, links: &[LinkId], bytes: f64, sent: f64, now: Time) -> u32 {
        let unlimited = self.unlimited();
        let mut route: [_; MAX_ROUTE] = std::array::from_fn(|at| *links.get(at).unwrap_or(&unlimited));
        let mut limit = self.links[route[0]].whole.capacity;
        for at in 1..MAX_ROUTE {
            let capacity = self.links[route[at]].whole.capacity;
            let pair = (route[0], route[at]);
            (route[0], route[at]) = select_unpredictable(capacity < limit, (pair.1, pair.0), pair);
            limit = if capacity < limit { capacity } else { limit };
        }
        let seat = self.taken.trailing_ones();
        self.members[seat as usize] = Member { route, flow, bytes, limit, rate: 0.0, sent, since: now };
        for id in route {
            self.links[id].count(seat as usize, 1.0, limit);
        }
        self.taken |= 1 << seat;
        self.stale |= 1 << seat;
        self.first = None;
        seat
    }

    /// Removes a flow and returns its id.
    #[inline(always)]
    fn vacate(&mut self, seat: usize) -> u32 {
        let member = &self.members[seat];
        for id in member.route {
            self.stale |= self.links[id].whole.seats;
            self.links[id].count(seat, -1.0, member.limit);
        }
        self.taken &= !(1 << seat);
        self.stale &= self.taken;
        self.ends[seat] = Time::NEVER;
        self.first = None;
        member.flow
    }

    /// Removes a flow and returns the bytes that it has sent.
    pub fn cancel(&mut self, seat: u32, now: Time) -> f64 {
        self.vacate(seat as usize);
        self.members[seat as usize].sent_by(now)
    }

    /// Removes every flow, and hands over its id, its route and the bytes that it has sent.
    pub fn drain(&mut self, now: Time, mut take: impl FnMut(u32, &[LinkId], f64)) {
        for seat in each(self.taken) {
            let member = self.members[seat];
            let links = member.route.iter().take_while(|&&link| link != self.unlimited()).count();
            take(self.vacate(seat), &member.route[..links], member.sent_by(now));
        }
    }

    /// Removes the flows that end by `now`, as of the last [`BitsetSolver::first_end`] if nothing has changed since.
    #[inline]
    pub fn remove_ended(&mut self, now: Time, mut take: impl FnMut(u32)) {
        if self.first.is_some_and(|first| first <= now) {
            let due =
                |ends: &[Time; 8]| ends.iter().rev().fold(0, |due, &end| due << 1 | Seats::from(end <= now));
            let eights = self.ends.as_chunks().0;
            let ended = each(due(&self.firsts)).fold(0, |ended, at| ended | due(&eights[at % 8]) << (8 * at));
            for seat in each(ended & self.taken) {
                take(self.vacate(seat));
            }
        }
    }

    /// Brings the rates up to date, and returns when the next flow ends.
    #[inline]
    pub fn first_end(&mut self, now: Time) -> Option<Time> {
        if self.first.is_none() && self.taken != 0 {
            self.solve(now);
        }
        self.first
    }

    fn solve(&mut self, now: Time) {
        let stale = std::mem::take(&mut self.stale);
        if !self.contended {
            for seat in each(stale) {
                self.set_rate(seat, self.members[seat].limit, now);
            }
        } else if stale != 0 {
            let (reached, fillings) = self.spread(stale);
            self.fill(reached, fillings, now);
        }
        let earliest = |eight: &[Time; 8]| {
            let four: [Time; 4] = std::array::from_fn(|at| eight[at].min(eight[at + 4]));
            four[0].min(four[1]).min(four[2].min(four[3]))
        };
        self.firsts = [Time::NEVER; ROOM / 8];
        let used = (Seats::BITS - self.taken.leading_zeros()).div_ceil(8) as usize;
        let mut least = Time::NEVER;
        for (first, eight) in self.firsts.iter_mut().zip(&self.ends.as_chunks().0[..used]) {
            *first = earliest(eight);
            least = least.min(*first);
        }
        self.first = Some(least);
    }

    /// Finds all flows that tight links tie to the `stale` ones, and lists the links that may hold them back:
    /// the tight ones, and a flow's own limit if its narrowest link is not one.
    /// Returns the flows and the length of the list.
    #[inline]
    fn spread(&mut self, stale: Seats) -> (Seats, usize) {
        let mut reached = stale;
        let mut visited = 0;
        let mut listed = 0;
        while let Some(seat) = each(reached & !visited).next() {
            visited |= 1 << seat;
            let Member { route, limit, .. } = self.members[seat];
            self.fillings[listed % MAX_FILLINGS] = Filling { capacity: limit, flows: 1.0, seats: 1 << seat };
            listed += usize::from(self.links[route[0]].whole.seats == 0);
            for id in route {
                let whole = &self.links[id].whole;
                reached |= whole.seats;
                // The last of a link's flows keeps it in the list.
                self.fillings[listed % MAX_FILLINGS] = *whole;
                listed += usize::from(whole.seats >> seat == 1);
            }
        }
        (reached, listed)
    }

    /// Gives the flows of the links that offer least that share, and so on with the rest.
    #[inline]
    fn fill(&mut self, mut unrated: Seats, mut listed: usize, now: Time) {
        let mut least = self.fillings[..listed].iter().fold(Offer::NONE, Offer::or);
        loop {
            let held = least.seats;
            let share = f64::from_bits(least.bits);
            for seat in each(held) {
                if self.members[seat].rate != share {
                    self.set_rate(seat, share, now);
                }
            }
            unrated &= !held;
            if unrated == 0 {
                return;
            }
            least = Offer::NONE;
            for at in 0..std::mem::take(&mut listed) {
                let Filling { capacity, flows, seats } = self.fillings[at % MAX_FILLINGS];
                let gone = f64::from((seats & held).count_ones());
                let left = Filling {
                    capacity: capacity - gone * share,
                    flows: flows - gone,
                    seats: seats & unrated,
                };
                self.fillings[listed % MAX_FILLINGS] = left;
                listed += usize::from(left.seats != 0);
                least = least.or(&left);
            }
        }
    }

    #[inline]
    fn set_rate(&mut self, seat: usize, rate: f64, now: Time) {
        let member = &mut self.members[seat];
        member.sent = member.sent_by(now);
        member.since = now;
        member.rate = rate;
        self.ends[seat] = now.plus_nanos(((member.bytes - member.sent) * 1e9 / rate + 0.5) as u64);
    }

    /// Each link that a flow crosses, with its capacity and the sum of its flows' rates.
    pub fn loads(&self) -> impl Iterator<Item = (LinkId, f64, f64)> {
        each(self.taken).flat_map(|seat| self.members[seat].route).map(|id| {
            let link = &self.links[id];
            (id, link.whole.capacity, each(link.seats).map(|seat| self.members[seat].rate).sum())
        })
    }

    #[cfg(test)]
    pub fn rate(&self, seat: u32) -> f64 {
        self.members[seat as usize].rate
    }
}
