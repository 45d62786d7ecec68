//! Keeps classes, groups and crossings in step as flows come, go and change bottleneck.

use super::classes::{ClassId, Classes};
use super::crossings::Crossings;
use super::groups::Groups;
use super::progress::Progress;
use super::review::Pending;
use super::{LinkId, PerLink};
use crate::Time;
use crate::heap::Places;

#[derive(Clone, Debug)]
pub(super) struct Link {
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
            (*allowance, self.spare) = (rate + margin, left - margin * flows);
        }
        left >= 0.0
    }
}

/// The flows' rates and progress. Flows are named by the ids that the caller gives them.
#[derive(Clone, Debug)]
pub(super) struct Network {
    pub now: Time,
    pub contended: bool,
    pub links: PerLink<Link>,
    pub classes: Classes,
    pub groups: Groups,
    pub crossings: Crossings,
    pub pending: Pending,
    flow_places: Places,
    unplaced: Vec<ClassId>,
}

impl Network {
    pub fn new(capacities: Vec<f64>, contended: bool) -> Network {
        let count = capacities.len();
        let idle = |capacity| Link {
            capacity,
            own: 0.0,
            foreign: 0.0,
            arriving: 0.0,
            spare: capacity,
            ceiling: f64::INFINITY,
        };
        Network {
            now: Time::ZERO,
            contended,
            links: PerLink(capacities.into_iter().map(idle).collect()),
            classes: Classes::default(),
            groups: Groups::new(count),
            crossings: Crossings::new(count),
            pending: Pending::new(count),
            flow_places: Places::default(),
            unplaced: Vec::new(),
        }
    }

    pub fn add_flow(&mut self, flow: u32, route: &[LinkId], bytes: u64) -> ClassId {
        let id = self.classes.find_or_add(route);
        let class = &mut self.classes[id];
        if class.flows.is_empty() {
            class.placed = false;
            self.unplaced.push(id);
        }
        if class.placed {
            let sent = self.groups.clock(class.bottleneck, self.now) - class.offset;
            class.flows.push(flow, sent + Progress::whole(bytes), &mut self.flow_places);
            self.groups.update(class.bottleneck, id, self.next_end(id));
            self.count_flows(id, 1.0);
        } else {
            class.flows.push(flow, Progress::whole(bytes), &mut self.flow_places);
            route.iter().for_each(|&link| self.links[link].arriving += 1.0);
        }
        id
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
            class.route.iter().for_each(|&link| self.links[link].arriving = 0.0);
            self.join(id, self.classes[id].bottleneck, Progress::default());
        }
        self.unplaced = unplaced;
    }

    pub fn is_solved(&self) -> bool {
        self.unplaced.is_empty() && self.groups.touched().is_empty()
    }

    /// The bytes that each flow of a class has sent, counted from when the class was made.
    pub fn sent(&mut self, id: ClassId) -> Progress {
        let class = &self.classes[id];
        self.groups.clock(class.bottleneck, self.now) - class.offset
    }

    /// Removes a flow and returns the value of [`Network::sent`] at which it would end.
    pub fn remove_flow(&mut self, flow: u32, id: ClassId) -> Progress {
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

    pub fn set_capacity(&mut self, link: LinkId, capacity: f64) {
        self.place_new_classes();
        self.links[link].capacity = capacity;
        self.groups.touch(link);
        if self.contended {
            return self.pending.ask(link, &self.links, &self.groups);
        }
        self.groups.set_rate(link, capacity, self.now);
        for id in self.classes.ids() {
            if self.classes[id].route.contains(&link) {
                let narrowest = self.open_likely_bottleneck(id);
                self.regroup(id, narrowest);
            }
        }
    }

    /// Moves a class to the group of `bottleneck`, whose rate must have been set.
    pub fn regroup(&mut self, id: ClassId, bottleneck: LinkId) {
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
    fn next_end(&self, id: ClassId) -> Progress {
        let class = &self.classes[id];
        class.flows.peek().expect("a class has a flow").0 + class.offset
    }

    fn join(&mut self, id: ClassId, bottleneck: LinkId, sent: Progress) {
        let class = &mut self.classes[id];
        class.bottleneck = bottleneck;
        class.offset = self.groups.clock(bottleneck, self.now) - sent;
        if self.contended {
            for &link in class.route.iter().filter(|&&link| link != bottleneck) {
                class.seats.push(self.crossings.seat(id, bottleneck, link));
            }
        }
        self.groups.insert(bottleneck, id, self.next_end(id));
        self.count_flows(id, self.classes[id].flows.len() as f64);
    }

    fn leave(&mut self, id: ClassId) {
        self.groups.remove(self.classes[id].bottleneck, id);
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
        let (rate, mut ceiling) = (self.groups.rates()[group], self.links[group].ceiling);
        for seat in &class.seats {
            let (crossed, flows, allowance) = self.crossings.parts(seat.crossing);
            let link = &mut self.links[crossed];
            *flows += change;
            link.foreign += change;
            // An idle link forgets the rounding errors of the running sum.
            link.spare = if link.foreign == 0.0 { link.capacity } else { link.spare - change * *allowance };
            let is_covered = change < 0.0 || link.cover(rate, *flows, allowance);
            let allowance = *allowance;
            if !is_covered || self.crossings.is_saturated(crossed) {
                self.pending.ask(crossed, &self.links, &self.groups);
            } else {
                ceiling = ceiling.min(allowance);
            }
        }
        self.links[group].ceiling = ceiling;
    }
}
