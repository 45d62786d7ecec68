//! Restores max-min fairness by reviewing only the links that a change can reach.
//!
//! Rates are max-min fair exactly when no link is overloaded and every flow has a full link on which no
//! other flow is faster. Reviewing a link makes that true there: its own group gets what the other groups
//! leave, and takes over the classes of any group that is faster. So when no link awaits review, the rates
//! are the fair ones, whatever the order of the reviews. Going from slow links to fast ones keeps them few.
//!
//! A new rate concerns the saturated links that the group crosses, and is added to their loads, so most reviews
//! look at no crossing. The other links, usually far more, have each given the group an allowance above its
//! rate, and hear nothing until it is outgrown.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::crossings::Incoming;
use super::groups::Groups;
use super::load::Load;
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
    /// Links without a group go last, when the rates that cross them have settled.
    without_group: VecDeque<LinkId>,
    waiting: PerLink<bool>,
}

impl Pending {
    pub fn new(links: usize) -> Pending {
        Pending {
            by_rate: BinaryHeap::new(),
            without_group: VecDeque::new(),
            waiting: PerLink(vec![false; links]),
        }
    }

    #[inline]
    pub fn ask(&mut self, link: LinkId, links: &PerLink<Link>, groups: &Groups) {
        if !self.waiting[link] {
            self.push(link, links, groups);
        }
    }

    fn push(&mut self, link: LinkId, links: &PerLink<Link>, groups: &Groups) {
        self.waiting[link] = true;
        if links[link].own > 0.0 {
            self.by_rate.push(Reverse((groups.rates()[link].to_bits(), link)));
        } else {
            self.without_group.push_back(link);
        }
    }

    fn pop(&mut self) -> Option<LinkId> {
        self.by_rate.pop().map(|Reverse((_, link))| link).or_else(|| self.without_group.pop_front())
    }

    pub fn clear(&mut self) {
        self.by_rate.clear();
        self.without_group.clear();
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
        while let Some(link) = self.pending.pop() {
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

    /// Adds up the flows of other groups over a link.
    pub(super) fn foreign_load(&self, link: LinkId) -> Load {
        let rates = self.groups.rates();
        Load::of(self.crossings.incoming(link).iter().map(|entry| (rates[entry.group], entry.flows)))
    }

    fn review(&mut self, id: LinkId) {
        let is_known = self.crossings.is_saturated(id) && self.loads[id].is_precise(self.links[id].capacity);
        if is_known && self.settle(id) {
            return;
        }
        self.loads[id] = self.foreign_load(id);
        if !self.settle(id) {
            self.take_over_faster(id);
        }
    }

    /// Gives a link's group what the others leave. Returns false if, by its load, it may have to take over classes.
    fn settle(&mut self, id: LinkId) -> bool {
        let Link { capacity, own, .. } = self.links[id];
        let load = self.loads[id];
        if own == 0.0 {
            let fits = load.total() <= capacity * (1.0 + TIE);
            if fits {
                self.record_load(id, load.total());
            }
            return fits;
        }
        let rate = (capacity - load.total()) / own;
        let is_fastest = load.fastest() <= rate * (1.0 + TIE);
        if is_fastest {
            self.crossings.set_saturated(id, true);
            self.change_rate(id, rate);
        }
        is_fastest
    }

    /// Notes a link's load and whether it has a group, and renews its allowances if it has none.
    pub(super) fn record_saturation(&mut self, link: LinkId, load: Load) {
        self.loads[link] = load;
        if self.links[link].own > 0.0 {
            self.crossings.set_saturated(link, true);
        } else {
            self.record_load(link, load.total());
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

    /// Finds the rate that fills a link if no flow over it goes faster, and moves the faster classes to its group.
    fn take_over_faster(&mut self, id: LinkId) {
        let link = &self.links[id];
        let floor = link.floor(self.loads[id]);
        let rates = self.groups.rates();
        let mut fast = Vec::new();
        let mut load = Load::of(self.crossings.incoming(id).iter().filter_map(|&entry| {
            let rate = rates[entry.group];
            if rate < floor {
                return Some((rate, entry.flows));
            }
            fast.push((rate, entry));
            None
        }));
        let level = water_level(floor, link.capacity - load.total(), link.own, &fast);
        self.change_rate(id, level);
        for (rate, entry) in fast {
            if rate > level * (1.0 + TIE) {
                for member in (0..self.crossings.members(entry.crossing).len()).rev() {
                    self.regroup(self.crossings.members(entry.crossing)[member], id);
                }
            } else {
                load.add(rate * entry.flows, rate);
            }
        }
        self.record_saturation(id, load);
    }

    fn change_rate(&mut self, group: LinkId, rate: f64) {
        let change = rate - self.groups.rates()[group];
        if change.abs() <= rate * NOISE {
            return;
        }
        self.groups.set_rate(group, rate, self.now);
        for exit in self.crossings.outgoing(group).0 {
            self.loads[exit.link].add(change * exit.flows, rate);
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
                let allowance = &mut self.crossings.exit(exit.crossing).allowance;
                if !self.links[exit.link].cover(rate, exit.flows, allowance) {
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
            self.crossings.exit(entry.crossing).allowance = allowance;
            let ceiling = &mut self.links[entry.group].ceiling;
            *ceiling = ceiling.min(allowance);
        }
    }
}

impl Link {
    /// A rate that is no higher than the one which fills the link, given a fresh `load`, and is usually near it.
    fn floor(&self, load: Load) -> f64 {
        let unused = self.capacity - load.total() * (1.0 + TIE);
        // Holding others back only adds to the own group's share. Without one, at worst the fastest flow yields all the excess.
        let near = if self.own > 0.0 { unused / self.own } else { load.fastest() + unused };
        near.max(self.capacity / (self.own + self.foreign))
    }
}

/// The rate at which `own` flows, and `others` as far as their rates reach it, use up `room`: Newton's method, from below.
fn water_level(mut level: f64, room: f64, own: f64, others: &[(f64, Incoming)]) -> f64 {
    loop {
        let mut left = room;
        let mut held = own;
        for &(rate, entry) in others {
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
