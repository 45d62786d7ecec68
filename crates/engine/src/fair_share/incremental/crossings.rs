//! Crossings: which groups send flows over which links, apart from their own bottleneck.

use smallvec::SmallVec;

use super::classes::{ClassId, Classes, Seat};
use super::pool::Pool;
use crate::fair_share::{LinkId, PerLink};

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
    pub flows: f64,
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

/// The sparse matrix of groups by links, with each row and each column contiguous. A pair may be in it more than once.
#[derive(Clone, Debug)]
pub(super) struct Crossings {
    pool: Pool<Crossing>,
    incoming: PerLink<Vec<Incoming>>,
    /// Over the links that are not saturated, and over those that are.
    outgoing: PerLink<[Vec<Outgoing>; 2]>,
    saturated: PerLink<bool>,
}

impl Crossings {
    pub fn new(links: usize) -> Crossings {
        Crossings {
            pool: Pool::default(),
            incoming: PerLink(vec![Vec::new(); links]),
            outgoing: PerLink(vec![Default::default(); links]),
            saturated: PerLink(vec![false; links]),
        }
    }

    pub fn incoming(&self, link: LinkId) -> &[Incoming] {
        &self.incoming[link]
    }

    /// A group's crossings of saturated links, and of the others.
    pub fn outgoing(&self, group: LinkId) -> (&[Outgoing], &[Outgoing]) {
        let [unsaturated, saturated] = &self.outgoing[group];
        (saturated, unsaturated)
    }

    pub fn members(&self, id: CrossingId) -> &[ClassId] {
        &self.pool[id].members
    }

    /// A crossing's entry at its group.
    #[inline]
    pub fn exit(&mut self, id: CrossingId) -> &mut Outgoing {
        let Crossing { group, link, place_in_group, .. } = self.pool[id];
        &mut self.exits(group, link)[place_in_group as usize]
    }

    /// Adds `change` flows to a crossing, and returns its entry at its group.
    #[inline]
    pub fn count(&mut self, id: CrossingId, change: f64) -> &mut Outgoing {
        let Crossing { link, place_at_link, .. } = self.pool[id];
        self.incoming[link][place_at_link as usize].flows += change;
        let exit = self.exit(id);
        exit.flows += change;
        exit
    }

    /// Reads some crossings and their entries, so that they are in the cache.
    pub fn prefetch(&self, ids: impl Iterator<Item = CrossingId> + Clone) {
        for id in ids.clone() {
            std::hint::black_box((self.pool[id].link, self.pool[id].members.len()));
        }
        for id in ids {
            let Crossing { group, link, place_at_link, place_in_group, .. } = self.pool[id];
            let exits = &self.outgoing[group][usize::from(self.saturated[link])];
            std::hint::black_box((
                self.incoming[link][place_at_link as usize].group,
                exits[place_in_group as usize].link,
            ));
        }
    }

    pub fn is_saturated(&self, link: LinkId) -> bool {
        self.saturated[link]
    }

    pub fn set_saturated(&mut self, link: LinkId, saturated: bool) {
        if self.saturated[link] != saturated {
            for place in 0..self.incoming[link].len() {
                let Incoming { group, crossing, .. } = self.incoming[link][place];
                let exit = self.remove_exit(crossing);
                let exits = &mut self.outgoing[group][usize::from(saturated)];
                self.pool[crossing].place_in_group = exits.len() as u32;
                exits.push(exit);
            }
            self.saturated[link] = saturated;
        }
    }

    /// Seats a class in a crossing of `link` by `group`: a new one, unless it `may_share` one that there is.
    /// A new crossing has no flows and no allowance.
    pub fn seat(&mut self, class: ClassId, group: LinkId, link: LinkId, may_share: bool) -> Seat {
        let shared = if may_share { self.find(group, link) } else { None };
        let crossing = shared.unwrap_or_else(|| self.add(group, link));
        let members = &mut self.pool[crossing].members;
        members.push(class);
        Seat { crossing, place: members.len() as u32 - 1 }
    }

    pub fn unseat(&mut self, seat: Seat, classes: &mut Classes) {
        let members = &mut self.pool[seat.crossing].members;
        members.swap_remove(seat.place as usize);
        if let Some(&moved) = members.get(seat.place as usize) {
            for other in classes[moved].seats.iter_mut().filter(|other| other.crossing == seat.crossing) {
                other.place = seat.place;
            }
        } else if members.is_empty() {
            self.remove(seat.crossing);
        }
    }

    /// The list in which a group has its crossings of a link.
    fn exits(&mut self, group: LinkId, link: LinkId) -> &mut Vec<Outgoing> {
        &mut self.outgoing[group][usize::from(self.saturated[link])]
    }

    /// One of the two lists is nearly always short, and scanning it beats hashing.
    fn find(&self, group: LinkId, link: LinkId) -> Option<CrossingId> {
        let incoming = &self.incoming[link];
        let outgoing = &self.outgoing[group][usize::from(self.saturated[link])];
        if incoming.len() <= outgoing.len() {
            incoming.iter().find(|entry| entry.group == group).map(|entry| entry.crossing)
        } else {
            outgoing.iter().find(|entry| entry.link == link).map(|entry| entry.crossing)
        }
    }

    fn add(&mut self, group: LinkId, link: LinkId) -> CrossingId {
        let id = self.pool.take();
        let incoming = &mut self.incoming[link];
        let outgoing = &mut self.outgoing[group][usize::from(self.saturated[link])];
        let crossing = &mut self.pool[id];
        crossing.group = group;
        crossing.link = link;
        crossing.place_at_link = incoming.len() as u32;
        crossing.place_in_group = outgoing.len() as u32;
        incoming.push(Incoming { group, crossing: id, flows: 0.0 });
        outgoing.push(Outgoing { link, crossing: id, flows: 0.0, allowance: 0.0 });
        id
    }

    fn remove(&mut self, id: CrossingId) {
        let Crossing { link, place_at_link, .. } = self.pool[id];
        let incoming = &mut self.incoming[link];
        incoming.swap_remove(place_at_link as usize);
        if let Some(moved) = incoming.get(place_at_link as usize) {
            self.pool[moved.crossing].place_at_link = place_at_link;
        }
        self.remove_exit(id);
        self.pool.release(id);
    }

    fn remove_exit(&mut self, id: CrossingId) -> Outgoing {
        let Crossing { group, link, place_in_group, .. } = self.pool[id];
        let exits = self.exits(group, link);
        let exit = exits.swap_remove(place_in_group as usize);
        if let Some(&moved) = exits.get(place_in_group as usize) {
            self.pool[moved.crossing].place_in_group = place_in_group;
        }
        exit
    }
}
