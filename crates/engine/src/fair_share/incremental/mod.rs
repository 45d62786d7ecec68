//! Max-min rates for any number of flows. The cost of a change follows what it affects:
//!
//! - Flows with one route form a *class*, with one byte counter and a heap of the readings at which they end.
//! - Classes with one bottleneck form a *group*, with one rate and one clock. A new rate touches no flow.
//! - Rates are solved by reviewing only the links that the change reaches (see `review`).
//!
//! This file keeps classes, groups and crossings in step as flows come, go and change bottleneck.

mod classes;
mod crossings;
mod ending;
mod flows;
mod groups;
mod load;
mod pool;
mod progress;
mod refill;
mod review;

use classes::{ClassId, Classes};
use crossings::Crossings;
use groups::Groups;
use load::Load;
use progress::BytesSent;
use review::Pending;

use super::{LinkId, PerLink};
use crate::Time;
use crate::heap::Places;

#[derive(Clone, Debug)]
struct Link {
    pub capacity: f64,
    /// The flows in this link's own group.
    pub own: f64,
    /// The flows of other groups.
    pub foreign: f64,
    /// The flows that have started but are in no group yet.
    pub arriving: f64,
    /// The capacity that is in no allowance, if the link is not saturated.
    pub spare: f64,
    /// No allowance of this link's group is lower, so up to this rate no unsaturated link need be asked.
    pub ceiling: f64,
}

impl Link {
    /// Makes the allowance of `flows` flows cover `rate`, with a margin, if the spare capacity is enough.
    #[inline]
    pub fn cover(&mut self, rate: f64, flows: f64, allowance: &mut f64) -> bool {
        if *allowance > rate {
            return self.spare >= 0.0;
        }
        let left = self.spare - (rate - *allowance) * flows;
        if left >= 0.0 {
            let margin = rate.min(left / (2.0 * flows));
            *allowance = rate + margin;
            self.spare = left - margin * flows;
        }
        left >= 0.0
    }
}

/// The flows' rates and progress. Flows are named by the ids that the caller gives them.
#[derive(Clone, Debug)]
pub(super) struct IncrementalSolver {
    /// The owner moves it on, once the rates are solved.
    pub now: Time,
    contended: bool,
    links: PerLink<Link>,
    /// Those of saturated links. The others hear of too few changes.
    loads: PerLink<Load>,
    classes: Classes,
    groups: Groups,
    crossings: Crossings,
    pending: Pending,
    flow_places: Places,
    unplaced: Vec<ClassId>,
    /// Both are empty outside `remove_ended`, and are kept for their memory.
    due: Vec<ClassId>,
    ended: Vec<u32>,
}

impl IncrementalSolver {
    pub fn new(capacities: Vec<f64>, contended: bool) -> IncrementalSolver {
        let count = capacities.len();
        let idle = |capacity| Link {
            capacity,
            own: 0.0,
            foreign: 0.0,
            arriving: 0.0,
            spare: capacity,
            ceiling: f64::INFINITY,
        };
        IncrementalSolver {
            now: Time::ZERO,
            contended,
            links: PerLink(capacities.into_iter().map(idle).collect()),
            loads: PerLink(vec![Load::default(); count]),
            classes: Classes::new(count),
            groups: Groups::new(count),
            crossings: Crossings::new(count),
            pending: Pending::new(count),
            flow_places: Places::default(),
            unplaced: Vec::new(),
            due: Vec::new(),
            ended: Vec::new(),
        }
    }

    /// Adds a flow of `bytes`, of which some may be `sent`, and returns its class.
    pub fn add(&mut self, flow: u32, route: &[LinkId], bytes: u64, sent: f64) -> ClassId {
        let left = BytesSent::whole(bytes) - BytesSent::from_bytes(sent);
        let id = self.classes.find_or_add(route);
        let class = &mut self.classes[id];
        if class.flows.is_empty() {
            class.placed = false;
            self.unplaced.push(id);
        }
        if class.placed {
            let sent = self.groups.clock(class.bottleneck, self.now) - class.offset;
            class.flows.push(flow, sent + left, &mut self.flow_places);
            self.groups.update(class.bottleneck, id, self.next_end(id));
            self.count_flows(id, 1.0);
        } else {
            class.flows.push(flow, left, &mut self.flow_places);
            for &link in route.iter() {
                self.links[link].arriving += 1.0;
            }
        }
        id
    }

    /// Removes a flow of `bytes` and returns how many it has sent.
    pub fn cancel(&mut self, flow: u32, class: ClassId, bytes: u64) -> u64 {
        self.place_new_classes();
        let sent = self.sent(class);
        bytes.saturating_sub((self.remove_flow(flow, class) - sent).rounded())
    }

    /// Brings the rates up to date, and returns when the next flow ends.
    pub fn first_end(&mut self) -> Option<Time> {
        self.solve();
        self.groups.first_finish()
    }

    /// Each link that the last solve can have affected, with its capacity and the sum of its flows' rates.
    pub fn loads(&self) -> impl Iterator<Item = (LinkId, f64, f64)> {
        let mut seen = PerLink(vec![false; self.links.0.len()]);
        let affected = self.groups.last_rescheduled().iter().flat_map(|&group| {
            let (saturated, unsaturated) = self.crossings.outgoing(group);
            saturated.iter().chain(unsaturated).map(|exit| exit.link).chain([group])
        });
        affected.filter(move |&id| !std::mem::replace(&mut seen[id], true)).map(|id| {
            let link = &self.links[id];
            (id, link.capacity, self.foreign_load(id).total() + link.own * self.groups.rates()[id])
        })
    }

    #[cfg(test)]
    pub fn rate(&self, class: ClassId) -> f64 {
        self.groups.rates()[self.classes[class].bottleneck]
    }

    /// Puts new classes in groups. Waiting for all the flows of an instant makes most guesses right.
    pub fn place_new_classes(&mut self) {
        let mut unplaced = std::mem::take(&mut self.unplaced);
        for &id in &unplaced {
            self.classes[id].bottleneck = self.open_likely_bottleneck(id);
        }
        for id in unplaced.drain(..) {
            let class = &mut self.classes[id];
            class.placed = true;
            for &link in class.route.iter() {
                self.links[link].arriving = 0.0;
            }
            self.join(id, self.classes[id].bottleneck, BytesSent::default());
        }
        self.unplaced = unplaced;
    }

    fn is_solved(&self) -> bool {
        self.unplaced.is_empty() && self.groups.touched().is_empty()
    }

    /// The bytes that each flow of a class has sent, counted from when the class was made.
    fn sent(&mut self, id: ClassId) -> BytesSent {
        let class = &self.classes[id];
        self.groups.clock(class.bottleneck, self.now) - class.offset
    }

    /// Removes a flow and returns the value of [`IncrementalSolver::sent`] at which it would end.
    fn remove_flow(&mut self, flow: u32, id: ClassId) -> BytesSent {
        self.count_flows(id, -1.0);
        let class = &mut self.classes[id];
        let end = class.flows.remove(flow, &mut self.flow_places);
        if class.flows.is_empty() {
            self.leave(id);
            self.classes.forget(id);
        } else {
            self.groups.update(class.bottleneck, id, self.next_end(id));
        }
        end
    }

    /// Moves a class to the group of `bottleneck`, whose rate must have been set.
    fn regroup(&mut self, id: ClassId, bottleneck: LinkId) {
        if self.classes[id].bottleneck != bottleneck {
            let sent = self.sent(id);
            self.count_flows(id, -(self.classes[id].flows.len() as f64));
            self.leave(id);
            self.join(id, bottleneck, sent);
        }
    }

    /// Picks the link of a route that seems to offer least, and gives its group a rate if it had none.
    /// A wrong guess costs a move later, never a wrong result.
    fn open_likely_bottleneck(&mut self, id: ClassId) -> LinkId {
        let offers = self.classes[id].route.iter().map(|&link| (self.likely_offer(link), link));
        let (offer, link) = offers.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a route has a link");
        if self.links[link].own == 0.0 {
            self.groups.set_rate(link, offer, self.now);
            self.links[link].ceiling = f64::INFINITY;
        }
        link
    }

    fn likely_offer(&self, id: LinkId) -> f64 {
        let link = &self.links[id];
        if !self.contended {
            return link.capacity;
        }
        let equal_share = link.capacity / (link.own + link.foreign + link.arriving);
        let to_share = if link.own > 0.0 { self.groups.rates()[id] * link.own } else { link.spare };
        equal_share.max(to_share / (link.own + link.arriving))
    }

    /// The reading of its group's clock at which a class's next flow ends.
    fn next_end(&self, id: ClassId) -> BytesSent {
        let class = &self.classes[id];
        class.flows.peek().expect("a class has a flow").0 + class.offset
    }

    fn join(&mut self, id: ClassId, bottleneck: LinkId, sent: BytesSent) {
        let class = &mut self.classes[id];
        class.bottleneck = bottleneck;
        class.offset = self.groups.clock(bottleneck, self.now) - sent;
        if self.contended {
            // Two links make up only one route each way, so a search for a crossing to share would not pay.
            let may_share = class.route.len() > 2;
            for &link in class.route.iter().filter(|&&link| link != bottleneck) {
                class.seats.push(self.crossings.seat(id, bottleneck, link, may_share));
            }
        }
        self.groups.insert(bottleneck, id, self.next_end(id));
        self.count_flows(id, self.classes[id].flows.len() as f64);
    }

    fn leave(&mut self, id: ClassId) {
        self.groups.remove(self.classes[id].bottleneck, id);
        self.unseat(id);
    }

    fn unseat(&mut self, id: ClassId) {
        while let Some(seat) = self.classes[id].seats.pop() {
            self.crossings.unseat(seat, &mut self.classes);
        }
    }

    /// Adds `change` flows of a class to every link of its route.
    fn count_flows(&mut self, id: ClassId, change: f64) {
        let class = &self.classes[id];
        let group = class.bottleneck;
        self.links[group].own += change;
        if !self.contended {
            return;
        }
        self.pending.ask(group, &self.links, &self.groups);
        let rate = self.groups.rates()[group];
        let mut ceiling = self.links[group].ceiling;
        for seat in &class.seats {
            let exit = self.crossings.count(seat.crossing, change);
            let crossed = exit.link;
            let link = &mut self.links[crossed];
            link.foreign += change;
            // An idle link forgets the rounding errors of the running sum.
            link.spare =
                if link.foreign == 0.0 { link.capacity } else { link.spare - change * exit.allowance };
            let is_covered = change < 0.0 || link.cover(rate, exit.flows, &mut exit.allowance);
            let allowance = exit.allowance;
            if self.crossings.is_saturated(crossed) {
                self.loads[crossed].add(change * rate, rate);
                self.pending.ask(crossed, &self.links, &self.groups);
            } else if is_covered {
                ceiling = ceiling.min(allowance);
            } else {
                self.pending.ask(crossed, &self.links, &self.groups);
            }
        }
        self.links[group].ceiling = ceiling;
    }
}
