//! Weighted dominant resource fairness (Ghodsi et al., 2011) over slots and memory.

use cumulo_model::tenancy::TenantId;
use cumulo_model::units::Bytes;
use cumulo_model::{Id, IdVec};
use cumulo_sim::Claim;
use cumulo_sim::tenancy::{Cluster, Decision, Dispatcher, PoolId, QueryId, WorkerId};

use super::queues::{Backlog, FreeWorkers, Place, QueueRanking, Rank, Ranking};

#[derive(Clone, Debug, Default)]
struct Account {
    backlog: Backlog,
    /// Its position among the tenants of its pool.
    position: usize,
    slots: u32,
    memory: Bytes,
    /// The estimated slot-seconds of work that it has been given, over its weight. It breaks ties, which are
    /// the rule where tenants outnumber slots and so mostly hold nothing.
    served: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Fair {
    accounts: IdVec<TenantId, Account>,
    /// Each pool's tenants, and a ranking of those that wait.
    pools: IdVec<PoolId, (Vec<TenantId>, Ranking)>,
    /// The slots and memory of the workers that are up.
    capacity: (u64, u128),
    up: IdVec<WorkerId, bool>,
    /// Whether `capacity` has changed since the tenants were ranked.
    resized: bool,
    /// The most that a tenant had been served when its turn came. One that was idle starts from here.
    level: f64,
    free_workers: FreeWorkers,
    queue_ranking: QueueRanking<QueryId>,
}

/// A ranking finds entries with at least some amount, and tenants are sought that need at most some.
fn inverted(claim: Claim) -> Claim {
    Claim { slots: u32::MAX - claim.slots, memory: Bytes::UNLIMITED - claim.memory }
}

impl Fair {
    fn rank_again(&mut self, tenant: TenantId, cluster: &Cluster) {
        let account = &self.accounts[tenant];
        let view = cluster.tenants[tenant];
        let entry = account.backlog.least().map(|least| {
            let slots = f64::from(account.slots) / self.capacity.0.max(1) as f64;
            let memory = account.memory.0 as f64 / self.capacity.1.max(1) as f64;
            // Single precision lets shares tie that differ only by rounding. Floats order as their bits do.
            let share = (slots.max(memory) / view.weight) as f32;
            let served = account.served.to_bits();
            let rank: Rank = (u64::from(share.to_bits()) << 32 | served >> 32, served as u32);
            (rank, inverted(least))
        });
        self.pools[view.pool].1.set(account.position, entry);
        self.queue_ranking.touch(view.pool.index());
    }

    /// Counts a worker in or out. That changes the share of every tenant that holds something.
    fn resize(&mut self, id: WorkerId, cluster: &Cluster) {
        let worker = &cluster.workers[id];
        let slots = u64::from(worker.capacity.slots);
        let memory = u128::from(worker.capacity.memory.0);
        let (all_slots, all_memory) = self.capacity;
        self.capacity = if worker.up {
            (all_slots + slots, all_memory + memory)
        } else {
            (all_slots - slots, all_memory - memory)
        };
        self.resized = true;
    }
}

impl Dispatcher for Fair {
    fn prepare(&mut self, cluster: &Cluster, _seed: u64) {
        let mut tenants: IdVec<PoolId, Vec<TenantId>> = IdVec::filled(cluster.pools.len(), Vec::new());
        for (tenant, view) in cluster.tenants.entries() {
            self.accounts.push(Account { position: tenants[view.pool].len(), ..Account::default() });
            tenants[view.pool].push(tenant);
        }
        let ranked = |tenants: Vec<TenantId>| {
            let ranking = Ranking::new(tenants.len());
            (tenants, ranking)
        };
        self.pools = tenants.into_vec().into_iter().map(ranked).collect();
        self.up = IdVec::filled(cluster.workers.len(), false);
        self.free_workers = FreeWorkers::new(cluster);
        self.queue_ranking = QueueRanking::new(cluster.pools.len());
    }

    fn worker_changed(&mut self, id: WorkerId, cluster: &Cluster) {
        let worker = &cluster.workers[id];
        self.free_workers.update(worker);
        for seat in worker.seats.iter() {
            self.queue_ranking.touch(seat.pool.index());
        }
        if std::mem::replace(&mut self.up[id], worker.up) != worker.up {
            self.resize(id, cluster);
        }
    }

    fn admit(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let account = &mut self.accounts[query.tenant];
        if account.backlog.len() == 0 {
            account.served = account.served.max(self.level);
        }
        account.backlog.push(Place { ticket: query.order, query: id }, query.claim());
        self.rank_again(query.tenant, cluster);
    }

    fn withdraw(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        self.accounts[query.tenant].backlog.remove(query.order, query.slots);
        self.rank_again(query.tenant, cluster);
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        if std::mem::take(&mut self.resized) {
            for tenant in self.accounts.ids() {
                if self.accounts[tenant].slots > 0 {
                    self.rank_again(tenant, cluster);
                }
            }
        }
        let query = self.queue_ranking.best(|pool| {
            let pool = PoolId::new(pool);
            let (tenants, ranking) = &self.pools[pool];
            let first_of = |position: usize| {
                self.accounts[tenants[position]]
                    .backlog
                    .first_within(|slots| self.free_workers.room_for(pool, slots))
            };
            // The most slots and the most memory may be free on different workers.
            let room = inverted(self.free_workers.most_room(pool)?);
            let (position, rank) = ranking.best_where(room, &mut |position| first_of(position).is_some())?;
            Some((rank, first_of(position)?.query))
        })?;
        self.free_workers.place(query, cluster)
    }

    fn started(&mut self, id: QueryId, worker: WorkerId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let account = &mut self.accounts[query.tenant];
        let (reading, computing) = cluster.workers[worker].capacity.seconds_alone(cluster.estimate(query));
        self.level = self.level.max(account.served);
        account.served +=
            (reading + computing) * f64::from(query.slots) / cluster.tenants[query.tenant].weight;
        account.slots += query.slots;
        account.memory += query.memory;
        self.withdraw(id, cluster);
    }

    fn stopped(&mut self, id: QueryId, _worker: WorkerId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let account = &mut self.accounts[query.tenant];
        account.slots -= query.slots;
        account.memory -= query.memory;
        self.rank_again(query.tenant, cluster);
    }
}
