//! The oldest query that can start goes to the worker with the smallest share of its slots in use.

use cumulo_model::tenancy::Tenancy;
use cumulo_model::{Id, IdVec, Problem};
use cumulo_sim::tenancy::{Cluster, Decision, Dispatcher, Homes, PoolId, QueryId, WorkerId};

use super::queues::{Backlog, FreeWorkers, Place, QueueRanking};

type Confinement = fn(&Tenancy, &mut Homes) -> Result<(), Problem>;

#[derive(Clone, Debug, Default)]
pub(super) struct LeastLoaded {
    confinement: Option<Confinement>,
    backlogs: IdVec<PoolId, Backlog>,
    free_workers: FreeWorkers,
    queue_ranking: QueueRanking<QueryId>,
}

impl LeastLoaded {
    /// The same rule within the VMs that `confinement` leaves to each tenant.
    pub fn confined_by(confinement: Confinement) -> LeastLoaded {
        LeastLoaded { confinement: Some(confinement), ..LeastLoaded::default() }
    }
}

impl Dispatcher for LeastLoaded {
    fn confine(&self, tenancy: &Tenancy, homes: &mut Homes) -> Result<(), Problem> {
        self.confinement.map_or(Ok(()), |confine| confine(tenancy, homes))
    }

    fn prepare(&mut self, cluster: &Cluster, _seed: u64) {
        self.backlogs = IdVec::filled(cluster.pools.len(), Backlog::default());
        self.free_workers = FreeWorkers::new(cluster);
        self.queue_ranking = QueueRanking::new(cluster.pools.len());
    }

    fn worker_changed(&mut self, worker: WorkerId, cluster: &Cluster) {
        let worker = &cluster.workers[worker];
        self.free_workers.update(worker);
        for seat in worker.seats.iter().filter(|seat| self.backlogs[seat.pool].len() > 0) {
            self.queue_ranking.touch(seat.pool.index());
        }
    }

    fn admit(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        self.backlogs[query.pool].push(Place { ticket: query.order, query: id }, query.claim());
        self.queue_ranking.touch(query.pool.index());
    }

    fn withdraw(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        self.backlogs[query.pool].remove(query.order, query.slots);
        self.queue_ranking.touch(query.pool.index());
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        let query = self.queue_ranking.best(|pool| {
            let pool = PoolId::new(pool);
            let place = self.backlogs[pool].first_within(|slots| self.free_workers.room_for(pool, slots))?;
            Some(((place.ticket, 0), place.query))
        })?;
        self.free_workers.place(query, cluster)
    }

    fn started(&mut self, query: QueryId, _worker: WorkerId, cluster: &Cluster) {
        self.withdraw(query, cluster);
    }
}
