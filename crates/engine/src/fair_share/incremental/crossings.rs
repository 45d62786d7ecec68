//! Crossings: which groups send flows over which links, apart from their own bottleneck.

use smallvec::SmallVec;

use super::classes::{ClassId, Classes, Seat};
use crate::fair_share::{LinkId, PerLink};
use crate::slab::Slab;

pub(super) type CrossingId = u32;

/// A crossing as its link sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Incoming {
    pub group: LinkId,
    pub crossing: CrossingId,
    /// A whole number, kept as a float because it is only ever multiplied by a rate.
    pub flows: f64,
}

/// A crossing as its group sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outgoing {
    pub link: LinkId,
    pub crossing: CrossingId,
    /// The rate that the link has set aside for each flow, if the link is not saturated.
    pub allowance: f64,
}

#[derive(Clone, Debug, Default)]
struct Crossing {
    group: LinkId,
    link: LinkId,
    place_at_link: u32,
    place_in_group: u32,
    members: SmallVec<[ClassId; 4]>,
}

#[derive(Clone, Debug, Default)]
struct Exits {
    /// Those over saturated links come first.
    outgoing: Vec<Outgoing>,
    saturated: usize,
}

/// The sparse matrix of groups by links, with each row and each column contiguous.
#[derive(Clone, Debug)]
pub(super) struct Crossings {
    slab: Slab<Crossing>,
    incoming: PerLink<Vec<Incoming>>,
    exits: PerLink<Exits>,
    saturated: PerLink<bool>,
}

impl Crossings {
    pub fn new(links: usize) -> Crossings {
        Crossings {
            slab: Slab::default(),
            incoming: PerLink(vec![Vec::new(); links]),
            exits: PerLink(vec![Exits::default(); links]),
            saturated: PerLink(vec![false; links]),
        }
    }

    pub fn incoming(&self, link: LinkId) -> &[Incoming] {
        &self.incoming[link]
    }

    /// A group's crossings of saturated links, and of the others.
    pub fn outgoing(&self, group: LinkId) -> (&[Outgoing], &[Outgoing]) {
        let exits = &self.exits[group];
        exits.outgoing.split_at(exits.saturated)
    }

    pub fn members(&self, id: CrossingId) -> &[ClassId] {
        &self.slab[id].members
    }

    /// A crossing's link, its number of flows and its allowance.
    #[inline]
    pub fn parts(&mut self, id: CrossingId) -> (LinkId, &mut f64, &mut f64) {
        let Crossing { group, link, place_at_link, place_in_group, .. } = self.slab[id];
        let flows = &mut self.incoming[link][place_at_link as usize].flows;
        (link, flows, &mut self.exits[group].outgoing[place_in_group as usize].allowance)
    }

    pub fn is_saturated(&self, link: LinkId) -> bool {
        self.saturated[link]
    }

    pub fn set_saturated(&mut self, link: LinkId, saturated: bool) {
        if std::mem::replace(&mut self.saturated[link], saturated) != saturated {
            for place in 0..self.incoming[link].len() {
                self.move_across(self.incoming[link][place].crossing, saturated);
            }
        }
    }

    /// Seats a class in the crossing of `link` by `group`. A new crossing has no flows and no allowance.
    pub fn seat(&mut self, class: ClassId, group: LinkId, link: LinkId) -> Seat {
        let crossing = self.find(group, link).unwrap_or_else(|| self.add(group, link));
        let members = &mut self.slab[crossing].members;
        members.push(class);
        Seat { crossing, place: members.len() as u32 - 1 }
    }

    pub fn unseat(&mut self, seat: Seat, classes: &mut Classes) {
        let members = &mut self.slab[seat.crossing].members;
        members.swap_remove(seat.place as usize);
        if let Some(&moved) = members.get(seat.place as usize) {
            for other in classes[moved].seats.iter_mut().filter(|other| other.crossing == seat.crossing) {
                other.place = seat.place;
            }
        } else if members.is_empty() {
            self.remove(seat.crossing);
        }
    }

    /// One of the two lists is nearly always short, and scanning it beats hashing.
    fn find(&self, group: LinkId, link: LinkId) -> Option<CrossingId> {
        let incoming = &self.incoming[link];
        let outgoing = &self.exits[group].outgoing;
        if incoming.len() <= outgoing.len() {
            incoming.iter().find(|entry| entry.group == group).map(|entry| entry.crossing)
        } else {
            outgoing.iter().find(|entry| entry.link == link).map(|entry| entry.crossing)
        }
    }

    fn add(&mut self, group: LinkId, link: LinkId) -> CrossingId {
        let id = self.slab.take(Crossing::default);
        let incoming = &mut self.incoming[link];
        let outgoing = &mut self.exits[group].outgoing;
        let crossing = &mut self.slab[id];
        crossing.group = group;
        crossing.link = link;
        crossing.place_at_link = incoming.len() as u32;
        crossing.place_in_group = outgoing.len() as u32;
        incoming.push(Incoming { group, crossing: id, flows: 0.0 });
        outgoing.push(Outgoing { link, crossing: id, allowance: 0.0 });
        if self.saturated[link] {
            self.move_across(id, true);
        }
        id
    }

    fn remove(&mut self, id: CrossingId) {
        if self.saturated[self.slab[id].link] {
            self.move_across(id, false);
        }
        let Crossing { group, link, place_at_link, place_in_group, .. } = self.slab[id];
        let incoming = &mut self.incoming[link];
        let outgoing = &mut self.exits[group].outgoing;
        incoming.swap_remove(place_at_link as usize);
        if let Some(moved) = incoming.get(place_at_link as usize) {
            self.slab[moved.crossing].place_at_link = place_at_link;
        }
        outgoing.swap_remove(place_in_group as usize);
        if let Some(moved) = outgoing.get(place_in_group as usize) {
            self.slab[moved.crossing].place_in_group = place_in_group;
        }
        self.slab.release(id);
    }

    /// Moves a crossing into or out of the saturated part of its group's list.
    fn move_across(&mut self, id: CrossingId, saturated: bool) {
        let Crossing { group, place_in_group, .. } = self.slab[id];
        let exits = &mut self.exits[group];
        let border = if saturated { exits.saturated } else { exits.saturated - 1 };
        exits.saturated = border + usize::from(saturated);
        self.slab[exits.outgoing[border].crossing].place_in_group = place_in_group;
        self.slab[id].place_in_group = border as u32;
        exits.outgoing.swap(border, place_in_group as usize);
    }
}
