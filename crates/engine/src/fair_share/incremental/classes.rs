//! Classes: the flows that share a route, and therefore a rate.

use std::hash::Hasher;
use std::ops::{Index, IndexMut};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::flows::Flows;
use super::pool::Pool;
use super::progress::BytesSent;
use crate::fair_share::{LinkId, PerLink};

pub(super) type ClassId = u32;

#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    pub route: SmallVec<[LinkId; 4]>,
    /// Whether the class is in a group yet. The fields below `flows` mean nothing until it is.
    pub placed: bool,
    pub flows: Flows,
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
#[derive(Clone, Debug)]
pub(super) struct Classes {
    pool: Pool<Class>,
    /// A table for the routes that end in each link. Flows to one VM come and go together, so it stays in the cache.
    by_route: PerLink<HashTable<ClassId>>,
}

impl Classes {
    pub fn new(links: usize) -> Classes {
        Classes { pool: Pool::default(), by_route: PerLink(vec![HashTable::new(); links]) }
    }

    /// The class of `route`. If it has no flows, it is new and in no group yet.
    pub fn find_or_add(&mut self, route: &[LinkId]) -> ClassId {
        let pool = &mut self.pool;
        let hash = hash_of(route);
        let by_route = &mut self.by_route[route[route.len() - 1]];
        if let Some(&id) = by_route.find(hash, |&id| *pool[id].route == *route) {
            return id;
        }
        let id = pool.take();
        pool[id].route = SmallVec::from_slice(route);
        by_route.insert_unique(hash, id, |&id| hash_of(&pool[id].route));
        id
    }

    pub fn forget(&mut self, id: ClassId) {
        let route = &self.pool[id].route;
        if let Ok(entry) =
            self.by_route[route[route.len() - 1]].find_entry(hash_of(route), |&other| other == id)
        {
            entry.remove();
        }
        self.pool.release(id);
    }

    /// Reads some classes, so that they are in the cache. In so short a loop, the waits for memory overlap.
    pub fn prefetch(&self, ids: &[ClassId]) {
        for &id in ids {
            let class = &self.pool[id];
            std::hint::black_box((class.route.len(), class.seats.len(), class.bottleneck));
            class.flows.prefetch();
        }
    }

    /// Every class, from the lowest id.
    pub fn ids(&self) -> Vec<ClassId> {
        self.pool.ids().collect()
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
        &self.pool[id]
    }
}

impl IndexMut<ClassId> for Classes {
    fn index_mut(&mut self, id: ClassId) -> &mut Class {
        &mut self.pool[id]
    }
}
