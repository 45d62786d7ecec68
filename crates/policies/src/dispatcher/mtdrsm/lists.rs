//! Step 2: the workers with a free slot, sorted by their load on each resource.

use std::collections::BTreeMap;

use cumulo_model::IdVec;
use cumulo_model::units::{Bytes, Quantity};
use cumulo_sim::Claim;
use cumulo_sim::tenancy::{Capacity, Cluster, PoolId, WorkerId};

use super::reports::Load;
use crate::dispatcher::queues::Ranking;

/// How many workers of a kind a search looks at. Under overload none will do, and it must not scan them all.
const MAX_TRIES: usize = 16;

/// The workers of one pool that are made alike. Among them the order of loads is the order of demands.
#[derive(Clone, Debug)]
struct Kind {
    workers: Vec<WorkerId>,
    /// On each resource, or 1 where that is unlimited.
    capacity: [f64; 3],
    lists: [Ranking; 3],
    /// By slots in use. Kept only when reports can be stale: an idle worker otherwise leads every list.
    by_slots: Option<Ranking>,
}

#[derive(Clone, Debug, Default)]
struct PoolLists {
    kinds: Vec<Kind>,
    /// The kind of each of the pool's workers, its position there, and whether it has a free slot.
    seats: Vec<(usize, usize, bool)>,
    available: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lists(IdVec<PoolId, PoolLists>);

fn capacities(capacity: &Capacity) -> [f64; 3] {
    let disk = if capacity.disk.is_limited() { capacity.disk.0 } else { 1.0 };
    let memory = if capacity.memory == Bytes::UNLIMITED { 1.0 } else { capacity.memory.value().max(1.0) };
    [capacity.cores * capacity.speed, disk, memory]
}

impl Lists {
    pub fn new(cluster: &Cluster, stale: bool) -> Lists {
        let of_pool = |workers: &[WorkerId]| {
            let mut members = Vec::<Vec<WorkerId>>::new();
            let mut known = BTreeMap::new();
            let mut seats = Vec::new();
            for &worker in workers {
                let Capacity { cores, speed, memory, disk, .. } = cluster.workers[worker].capacity;
                let kind =
                    *known.entry(([cores, speed, disk.0].map(f64::to_bits), memory)).or_insert(members.len());
                members.resize(members.len().max(kind + 1), Vec::new());
                seats.push((kind, members[kind].len(), false));
                members[kind].push(worker);
            }
            let kind = |workers: Vec<WorkerId>| Kind {
                capacity: capacities(&cluster.workers[workers[0]].capacity),
                lists: [(); 3].map(|()| Ranking::new(workers.len())),
                by_slots: stale.then(|| Ranking::new(workers.len())),
                workers,
            };
            PoolLists { kinds: members.into_iter().map(kind).collect(), seats, available: 0 }
        };
        Lists(cluster.pools.iter().map(|pool| of_pool(&pool.workers)).collect())
    }

    #[inline]
    pub fn update(&mut self, id: WorkerId, load: &Load, cluster: &Cluster) {
        let worker = &cluster.workers[id];
        let entry = |demand: u128| {
            worker
                .vacancy()
                .map(|room| ((u64::try_from(demand).unwrap_or(u64::MAX), worker.busy_slots), room))
        };
        for seat in &worker.seats {
            let pool = &mut self.0[seat.pool];
            let (kind, position, available) = &mut pool.seats[seat.position as usize];
            pool.available -= usize::from(*available);
            *available = worker.room().is_some();
            pool.available += usize::from(*available);
            let Kind { lists, by_slots, .. } = &mut pool.kinds[*kind];
            for (list, demand) in lists.iter_mut().zip(load.demand) {
                list.set(*position, entry(demand));
            }
            for list in by_slots.iter_mut() {
                list.set(*position, entry(0));
            }
        }
    }

    /// How many of a pool's workers have a free slot.
    #[inline]
    pub fn available(&self, pool: PoolId) -> usize {
        self.0[pool].available
    }

    /// The most memory that a query of so many slots starting in this pool now may need.
    #[inline]
    pub fn room_for(&self, pool: PoolId, slots: u32) -> Option<Bytes> {
        self.0[pool].kinds.iter().filter_map(|kind| kind.lists[0].room_for(slots)).max()
    }

    /// Offers the few workers that could be best for a query, each with its capacity on `resource`: of each
    /// kind the least loaded, the least loaded that is not to be `avoided`, and the one nearest to idle.
    #[inline]
    pub fn offer(
        &self,
        pool: PoolId,
        resource: usize,
        claim: Claim,
        avoided: &[WorkerId],
        mut take: impl FnMut(WorkerId, f64),
    ) {
        for kind in &self.0[pool].kinds {
            let mut fresh = |position: usize| !avoided.contains(&kind.workers[position]);
            for list in [&kind.lists[resource]].into_iter().chain(&kind.by_slots) {
                let Some((best, _)) = list.best(claim) else { continue };
                take(kind.workers[best], kind.capacity[resource]);
                if !fresh(best)
                    && let Some((other, _)) = list.best_where(claim, &mut fresh)
                {
                    take(kind.workers[other], kind.capacity[resource]);
                }
            }
        }
    }

    /// Offers more of each kind, the less loaded first, in search of the least loaded that `accepts` will have.
    pub fn search(
        &self,
        pool: PoolId,
        resource: usize,
        claim: Claim,
        mut accepts: impl FnMut(WorkerId, f64) -> bool,
    ) {
        for kind in &self.0[pool].kinds {
            let mut tries = 0;
            let mut refused = None;
            kind.lists[resource].best_where(claim, &mut |position| {
                if refused == Some(position) {
                    return false;
                }
                tries += 1;
                let is_over = tries > MAX_TRIES || accepts(kind.workers[position], kind.capacity[resource]);
                refused = (!is_over).then_some(position);
                is_over
            });
        }
    }
}
