//! Each pool's workers that have a free slot, by the share of their slots in use.

use cumulo_model::IdVec;
use cumulo_model::units::Bytes;
use cumulo_sim::Claim;
use cumulo_sim::tenancy::{Cluster, Decision, PoolId, QueryId, Worker};

use super::Ranking;

#[derive(Clone, Debug, Default)]
pub(crate) struct FreeWorkers(IdVec<PoolId, Ranking>);

impl FreeWorkers {
    pub fn new(cluster: &Cluster) -> FreeWorkers {
        FreeWorkers(cluster.pools.iter().map(|pool| Ranking::new(pool.workers.len())).collect())
    }

    #[inline]
    pub fn update(&mut self, worker: &Worker) {
        let entry = worker.vacancy().map(|room| {
            // Floats from 0 up order as their bits do.
            let share = f64::from(worker.busy_slots) / f64::from(worker.capacity.slots);
            ((share.to_bits(), 0), room)
        });
        for seat in &worker.seats {
            self.0[seat.pool].set(seat.position as usize, entry);
        }
    }

    /// The most slots and the most memory that are free on any workers of this pool.
    #[inline]
    pub fn most_room(&self, pool: PoolId) -> Option<Claim> {
        self.0[pool].most_room()
    }

    /// The most memory that a query of so many slots starting in this pool now may need.
    #[inline]
    pub fn room_for(&self, pool: PoolId, slots: u32) -> Option<Bytes> {
        self.0[pool].room_for(slots)
    }

    /// Starts a query on the least loaded worker that has room for it; among equals, the first listed.
    #[inline]
    pub fn place(&self, id: QueryId, cluster: &Cluster) -> Option<Decision> {
        let query = &cluster.queries[id];
        let (position, _) = self.0[query.pool].best(query.claim())?;
        Some(Decision::Start(id, cluster.pools[query.pool].workers[position]))
    }
}
