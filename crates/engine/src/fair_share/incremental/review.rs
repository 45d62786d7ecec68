//! Restores max-min fairness by reviewing only the links that a change can reach.
//!
//! Rates are max-min fair exactly when no link is overloaded and every flow has a full link on which no
//! other flow is faster. Reviewing a link makes that true there: its own group gets what the other groups
//! leave, and takes over the classes of any group that is faster. So when no link awaits review, the rates
//! are the fair ones, whatever the order of the reviews. Going from slow links to fast ones keeps them few.
//!
//! A new rate concerns the saturated links that the group crosses. The others, usually far more, have each
//! given the group an allowance above its rate, and hear nothing until it is outgrown.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::crossings::Incoming;
use super::groups::Groups;
use super::{IncrementalSolver, Link};
use crate::fair_share::{LinkId, PerLink};

/// Rates this close, relatively, count as equal, so that rounding does not move classes back and forth.
const TIE: f64 = 1e-12;
/// A relative change in a rate that is too small to be anything but rounding.
const NOISE: f64 = 1e-14;
/// A link that is this full counts as saturated even without a group. Its allowances would be outgrown at
/// once, and handing them out costs many times more than a review.
const NEARLY_FULL: f64 = 0.9;
/// A saturated link stops counting as one below this share of its capacity.
const EASED: f64 = 0.75;
/// With more reviews than this for each link involved, the change is not settling.
const REVIEWS_PER_LINK: usize = 16;

/// The links that await review, slowest first.
#[derive(Clone, Debug)]
pub(super) struct Pending {
    /// The bits of a float that is not negative sort as the float does.
    by_rate: BinaryHeap<Reverse<(u64, LinkId)>>,
    waiting: PerLink<bool>,
}

impl Pending {
    pub fn new(links: usize) -> Pending {
        Pending { by_rate: BinaryHeap::new(), waiting: PerLink(vec![false; links]) }
    }

    #[inline]
    pub fn ask(&mut self, link: LinkId, links: &PerLink<Link>, groups: &Groups) {
        if !self.waiting[link] {
            self.push(link, links, groups);
        }
    }

    fn push(&mut self, link: LinkId, links: &PerLink<Link>, groups: &Groups) {
        self.waiting[link] = true;
        // A link without a group goes last, when the rates that cross it have settled.
        let rate = if links[link].own > 0.0 { groups.rates()[link] } else { f64::INFINITY };
        self.by_rate.push(Reverse((rate.to_bits(), link)));
    }

    pub fn clear(&mut self) {
        self.by_rate.clear();
        self.waiting.0.fill(false);
    }
}

impl IncrementalSolver {
    /// Brings rates and finish times up to date.
    pub(super) fn solve(&mut self) {
        if self.is_solved() {
            return;
        }
        self.place_new_classes();
        let mut reviews = 0;
        while let Some(Reverse((_, link))) = self.pending.by_rate.pop() {
            self.groups.touch(link);
            self.review(link);
            self.pending.waiting[link] = false;
            reviews += 1;
            if reviews > REVIEWS_PER_LINK * self.groups.touched().len() {
                self.refill();
            }
        }
        self.groups.reschedule();
    }

    /// The rate of all the flows of other groups over a link, and of the fastest one.
    pub fn foreign_load(&self, link: LinkId) -> (f64, f64) {
        let rates = self.groups.rates();
        let add = |(load, fastest): (f64, f64), entry: &Incoming| {
            let rate = rates[entry.group];
            (load + rate * entry.flows, if rate > fastest { rate } else { fastest })
        };
        // The hottest loop of a dense shuffle. With two sums, an addition need not wait for the last one.
        let (pairs, rest) = self.crossings.incoming(link).as_chunks();
        let first = rest.iter().fold((0.0, 0.0), add);
        let (even, odd) =
            pairs.iter().fold((first, (0.0, 0.0)), |(even, odd), [a, b]| (add(even, a), add(odd, b)));
        (even.0 + odd.0, even.1.max(odd.1))
    }

    fn review(&mut self, id: LinkId) {
        let (load, fastest) = self.foreign_load(id);
        let link = &self.links[id];
        if link.own == 0.0 && load <= link.capacity * (1.0 + TIE) {
            return self.record_load(id, load);
        }
        if link.own > 0.0 {
            let rate = (link.capacity - load) / link.own;
            if fastest <= rate * (1.0 + TIE) {
                self.crossings.set_saturated(id, true);
                return self.change_rate(id, rate);
            }
        }
        let rate = self.water_level(id);
        self.change_rate(id, rate);
        self.take_over_faster(id, rate);
        self.record_saturation(id);
    }

    /// Notes whether a link has a group, and renews its allowances if it has none.
    pub fn record_saturation(&mut self, link: LinkId) {
        if self.links[link].own > 0.0 {
            self.crossings.set_saturated(link, true);
        } else {
            self.record_load(link, self.foreign_load(link).0);
        }
    }

    fn record_load(&mut self, link: LinkId, load: f64) {
        let share = if self.crossings.is_saturated(link) { EASED } else { NEARLY_FULL };
        let capacity = self.links[link].capacity;
        if load > capacity * share {
            self.links[link].spare = capacity - load;
            self.crossings.set_saturated(link, true);
        } else {
            self.hand_out_allowances(link, load);
        }
    }

    /// The rate that fills a link if no flow over it goes faster: Newton's method, from below.
    fn water_level(&self, id: LinkId) -> f64 {
        let link = &self.links[id];
        let rates = self.groups.rates();
        let mut level = link.capacity / (link.own + link.foreign);
        loop {
            let mut left = link.capacity;
            let mut held = link.own;
            for entry in self.crossings.incoming(id) {
                let rate = rates[entry.group];
                if rate < level {
                    left -= rate * entry.flows;
                } else {
                    held += entry.flows;
                }
            }
            if held == 0.0 || left / held <= level {
                return level;
            }
            level = left / held;
        }
    }

    fn take_over_faster(&mut self, link: LinkId, rate: f64) {
        // Backwards, because a crossing that empties is replaced by the last.
        for place in (0..self.crossings.incoming(link).len()).rev() {
            let entry = self.crossings.incoming(link)[place];
            if self.groups.rates()[entry.group] > rate * (1.0 + TIE) {
                for member in (0..self.crossings.members(entry.crossing).len()).rev() {
                    self.regroup(self.crossings.members(entry.crossing)[member], link);
                }
            }
        }
    }

    fn change_rate(&mut self, group: LinkId, rate: f64) {
        if (rate - self.groups.rates()[group]).abs() <= rate * NOISE {
            return;
        }
        self.groups.set_rate(group, rate, self.now);
        for exit in self.crossings.outgoing(group).0 {
            self.pending.ask(exit.link, &self.links, &self.groups);
        }
        if rate > self.links[group].ceiling {
            self.raise_allowances(group, rate);
        }
    }

    /// Has every unsaturated link that a group crosses cover its new rate, or else be reviewed.
    fn raise_allowances(&mut self, group: LinkId, rate: f64) {
        let mut ceiling = f64::INFINITY;
        for place in 0..self.crossings.outgoing(group).1.len() {
            let mut exit = self.crossings.outgoing(group).1[place];
            if exit.allowance < rate {
                let (_, flows, allowance) = self.crossings.parts(exit.crossing);
                if !self.links[exit.link].cover(rate, *flows, allowance) {
                    self.pending.ask(exit.link, &self.links, &self.groups);
                    continue;
                }
                exit.allowance = *allowance;
            }
            ceiling = ceiling.min(exit.allowance);
        }
        self.links[group].ceiling = ceiling;
    }

    /// Shares half of a link's idle capacity among the groups that cross it, and keeps half for newcomers.
    fn hand_out_allowances(&mut self, id: LinkId, load: f64) {
        self.crossings.set_saturated(id, false);
        let link = &mut self.links[id];
        let growth = if load > 0.0 { ((link.capacity - load) / (2.0 * load)).clamp(0.0, 1.0) } else { 0.0 };
        link.spare = link.capacity - load * (1.0 + growth);
        for place in 0..self.crossings.incoming(id).len() {
            let entry = self.crossings.incoming(id)[place];
            let allowance = self.groups.rates()[entry.group] * (1.0 + growth);
            *self.crossings.parts(entry.crossing).2 = allowance;
            let ceiling = &mut self.links[entry.group].ceiling;
            *ceiling = ceiling.min(allowance);
        }
    }
}
