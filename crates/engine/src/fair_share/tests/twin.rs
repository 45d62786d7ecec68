//! Random histories, played on the solver and on its naive twin in step.

use super::naive::{Flow, Naive};
use crate::fair_share::bitset::{MAX_ROUTE, ROOM};
use crate::{FairShare, FlowId, LinkId, Stream, Time};

const YEAR: u64 = 365 * 86_400 * 1_000_000_000;

struct History {
    random: Stream,
    /// Whether sizes, capacities and times come from a few round values, which provokes ties.
    round: bool,
    /// Whether routes run from an uplink to a downlink, or over any links.
    star: bool,
    fast: FairShare<usize>,
    naive: Naive,
    started: Vec<(FlowId, u64)>,
}

impl History {
    fn new(seed: u64, contended: bool, room: usize) -> History {
        let mut random = Stream::new(seed, "history");
        let round = random.below(2) == 0;
        let star = random.below(2) == 0;
        let links = 2 * (1 + random.below(7));
        let capacities: Vec<f64> = (0..links).map(|_| capacity(&mut random, round)).collect();
        let now = Time::from_nanos(YEAR * 100 * random.below(2) as u64);
        let fast = FairShare { room, ..FairShare::new(capacities.clone(), contended) };
        let naive = Naive { capacities, contended, flows: Vec::new(), now };
        History { random, round, star, fast, naive, started: Vec::new() }
    }

    /// Replaces the links, before any flow has started.
    fn set_capacities(&mut self, capacities: Vec<f64>) {
        self.fast = FairShare { room: self.fast.room, ..FairShare::new(capacities.clone(), true) };
        self.naive.capacities = capacities;
    }

    fn route(&mut self) -> Vec<LinkId> {
        let count = self.naive.capacities.len();
        if self.star {
            return [0, 1].map(|side| LinkId((2 * self.random.below(count / 2) + side) as u32)).to_vec();
        }
        let mut links: Vec<LinkId> = (0..count as u32).map(LinkId).collect();
        self.random.shuffle(&mut links);
        // A longer route would leave all the rest of a history to the incremental solver, so only late flows get one.
        let longest = MAX_ROUTE + usize::from(self.fast.room == 0 || self.started.len() > 70);
        links.truncate(1 + self.random.below(longest));
        links
    }

    fn change_something(&mut self) {
        let now = self.naive.now;
        match self.random.below(12) {
            0 | 1 if !self.naive.flows.is_empty() => {
                let flow = self.naive.flows.remove(self.random.below(self.naive.flows.len()));
                let (id, bytes) = self.started[flow.tag];
                let (tag, sent) = self.fast.cancel(now, id);
                assert_eq!(tag, flow.tag);
                assert!((sent as f64 - (bytes as f64 - flow.left)).abs() <= 0.501, "sent {sent} of {bytes}");
            }
            _ => {
                let route = self.route();
                let tag = self.started.len();
                let bytes = 1 + self.random.below(if self.round { 3 } else { 3_000_000 }) as u64;
                let bytes = if self.round { bytes * 1_000_000 } else { bytes };
                self.started.push((self.fast.start(now, &route, bytes, tag), bytes));
                self.naive.flows.push(Flow { tag, route, left: bytes as f64 });
            }
        }
    }

    /// Goes to the next completion, or to `limit` if that is sooner. Returns whether there was a completion.
    fn step(&mut self, limit: Time, refill: bool) -> bool {
        if let Some(incremental) = self.fast.incremental.as_mut().filter(|_| refill) {
            incremental.place_new_classes();
            incremental.refill();
        }
        let next = self.fast.next_completion();
        assert_eq!(self.fast.overloaded(), None);
        let rates = self.naive.rates();
        for (flow, &expected) in self.naive.flows.iter().zip(&rates) {
            let place = self.fast.flows[self.started[flow.tag].0.slot].place.unwrap();
            let in_bitset = || self.fast.bitset.rate(place);
            let rate =
                self.fast.incremental.as_ref().map_or_else(in_bitset, |incremental| incremental.rate(place));
            approx::assert_relative_eq!(rate, expected, max_relative = 1e-10);
        }
        assert_eq!(next.is_some(), !rates.is_empty());
        let now = next.map_or(limit, |next| next.min(limit));
        self.naive.advance(now, &rates);
        let mut done = Vec::new();
        self.fast.complete(now, &mut done);
        assert!(done.is_sorted());
        assert_eq!(next == Some(now), !done.is_empty());
        for (flow, rate) in self.naive.flows.iter().zip(rates) {
            let nanos_left = flow.left / rate * 1e9;
            let ended = done.contains(&flow.tag);
            assert!(if ended { nanos_left.abs() < 0.51 } else { nanos_left > 0.49 }, "{nanos_left} ns left");
        }
        self.naive.flows.retain(|flow| !done.contains(&flow.tag));
        !done.is_empty()
    }

    fn play(&mut self, refills: bool) {
        for _ in 0..30 {
            for _ in 0..=self.random.below(5) {
                self.change_something();
            }
            let pause = if self.round { 500_000_000 } else { self.random.below(1_000_000_000) as u64 };
            let limit = self.naive.now.plus_nanos(pause);
            let refill = refills && self.random.below(2) == 0;
            while self.step(limit, refill) {}
        }
        while self.step(Time::NEVER, false) {}
    }
}

fn capacity(random: &mut Stream, round: bool) -> f64 {
    if round { 1e6 * (1 + random.below(2)) as f64 } else { 1e5 + 2e7 * random.uniform() * random.uniform() }
}

#[test]
fn the_incremental_solver_gives_the_rates_and_finish_times_of_the_twin() {
    for seed in 0..150 {
        History::new(seed, true, 0).play(false);
    }
}

/// Many classes end at once, and loads are kept up over hundreds of changes.
#[test]
fn so_it_does_in_a_shuffle_from_all_to_all() {
    for seed in 300..308 {
        let mut history = History::new(seed, true, 0);
        let capacities: Vec<f64> = (0..28).map(|_| capacity(&mut history.random, history.round)).collect();
        history.set_capacities(capacities);
        history.star = true;
        for _ in 0..500 {
            history.change_something();
        }
        history.play(false);
    }
}

#[test]
fn so_it_does_beside_links_that_are_a_billion_times_as_fast() {
    for seed in 400..440 {
        let mut history = History::new(seed, true, 0);
        let mut capacities = history.naive.capacities.clone();
        for capacity in capacities.iter_mut().step_by(3) {
            *capacity *= 1e9;
        }
        history.set_capacities(capacities);
        history.play(false);
    }
}

#[test]
fn so_does_the_bitset_solver() {
    for seed in 500..600 {
        History::new(seed, true, ROOM).play(false);
    }
}

#[test]
fn flows_lose_nothing_as_they_move_between_the_two() {
    for seed in 700..800 {
        History::new(seed, true, 8).play(false);
    }
}

#[test]
fn refilling_at_any_moment_changes_nothing() {
    for seed in 1000..1040 {
        History::new(seed, true, 0).play(true);
    }
}

#[test]
fn without_contention_each_flow_gets_its_narrowest_link() {
    for room in [0, 8, ROOM] {
        for seed in 2000..2020 {
            History::new(seed, false, room).play(false);
        }
    }
}
