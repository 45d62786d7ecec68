//! Classes: the flows that share a route, and therefore a rate.

use std::hash::Hasher;
use std::ops::{Index, IndexMut};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::progress::BytesSent;
use crate::fair_share::LinkId;
use crate::heap::Heap;
use crate::slab::Slab;

pub(super) type ClassId = u32;

#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    pub route: SmallVec<[LinkId; 4]>,
    /// Whether the class is in a group yet. The fields below `flows` mean nothing until it is.
    pub placed: bool,
    /// The flows, by the reading of the counter at which they end.
    pub flows: Heap<BytesSent>,
    /// The link that sets the rate, and so the group that the class is in.
    pub bottleneck: LinkId,
    /// The group's clock minus this class's counter of bytes sent by each flow.
    pub offset: BytesSent,
    /// A seat in a crossing for each link of the route but the bottleneck.
    pub seats: SmallVec<[Seat; 2]>,
}

/// A class's place among the members of a crossing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    pub crossing: u32,
    pub place: u32,
}

/// The classes that have flows now. Routes that fall idle are forgotten, since there can be millions.
#[derive(Clone, Debug, Default)]
pub(super) struct Classes {
    slab: Slab<Class>,
    by_route: HashTable<ClassId>,
}

impl Classes {
    /// The class of `route`. If it has no flows, it is new and in no group yet.
    pub fn find_or_add(&mut self, route: &[LinkId]) -> ClassId {
        let slab = &mut self.slab;
        let hash = hash_of(route);
        if let Some(&id) = self.by_route.find(hash, |&id| *slab[id].route == *route) {
            return id;
        }
        let id = slab.take(Class::default);
        slab[id].route = SmallVec::from_slice(route);
        self.by_route.insert_unique(hash, id, |&id| hash_of(&slab[id].route));
        id
    }

    pub fn forget(&mut self, id: ClassId) {
        if let Ok(entry) = self.by_route.find_entry(hash_of(&self.slab[id].route), |&other| other == id) {
            entry.remove();
        }
        self.slab.release(id);
    }

    /// Every class, in an order that does not depend on hashing.
    pub fn ids(&self) -> Vec<ClassId> {
        let mut ids: Vec<ClassId> = self.by_route.iter().copied().collect();
        ids.sort_unstable();
        ids
    }
}

fn hash_of(route: &[LinkId]) -> u64 {
    let mut hasher = FxHasher::default();
    for link in route.iter() {
        hasher.write_u32(link.0);
    }
    hasher.finish()
}

impl Index<ClassId> for Classes {
    type Output = Class;

    fn index(&self, id: ClassId) -> &Class {
        &self.slab[id]
    }
}

impl IndexMut<ClassId> for Classes {
    fn index_mut(&mut self, id: ClassId) -> &mut Class {
        &mut self.slab[id]
    }
}
