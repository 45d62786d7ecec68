//! Our own dispatcher, which breaches fewer SLAs on the same workers. `docs/tenancy.md` numbers its rules.

mod line;
mod reserve;
mod ticket;
mod workers;

use cumulo_model::metric::tenants as metric;
use cumulo_model::outcome::Metrics;
use cumulo_model::{Id, IdVec, Problem};
use cumulo_sim::tenancy::{Cluster, Decision, Dispatcher, PoolId, QueryId, WorkerId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::queues::{QueueRanking, Rank};
use line::Line;
use reserve::Reserve;
use ticket::Tickets;
use workers::{Load, Workers};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The share of the work that late queries get while others wait too.
    late_share: f64,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters { late_share: 0.1 }
    }
}

/// Why a query is next. Pools that share a worker are served in this order.
#[derive(Clone, Copy)]
enum Turn {
    Owed,
    InTime,
    Late,
}

impl Turn {
    fn rank(self, key: u64, order: u64) -> Rank {
        ((self as u64) << 62 | key >> 2, order as u32)
    }
}

#[derive(Clone, Debug)]
struct Pool {
    line: Line,
    workers: Workers,
    reserve: Reserve,
}

impl Pool {
    /// The query that should start now, and where.
    fn offer(
        &mut self,
        tickets: &mut Tickets,
        loads: &IdVec<WorkerId, Load>,
        cluster: &Cluster,
    ) -> Option<(Rank, Decision)> {
        if self.line.is_empty() {
            self.workers.make_room_for(None, loads, cluster);
            return None;
        }
        self.line.defer_late(tickets, cluster);
        let owed = self.line.owed(cluster.now);
        if let Some(id) = owed {
            let query = &cluster.queries[id];
            let set_aside = self.workers.set_aside().filter(|&worker| cluster.workers[worker].fits(query));
            if let Some(worker) = set_aside.or_else(|| self.workers.best(query, loads, cluster, |_| true)) {
                return Some((
                    Turn::Owed.rank(query.arrived.nanos(), query.order),
                    Decision::Start(id, worker),
                ));
            }
        }
        self.workers.make_room_for(owed.map(|id| &cluster.queries[id]), loads, cluster);
        for (turn, is_late) in [(Turn::InTime, false), (Turn::Late, true)] {
            for ((key, order), id) in self.line.heads(is_late, |slots| self.workers.room_for(slots)) {
                if let Some(worker) = self.place(id, tickets, loads, cluster) {
                    return Some((turn.rank(key, order), Decision::Start(id, worker)));
                }
            }
        }
        None
    }

    /// The worker for a query that is not owed, unless rule 4 or 5 holds it back.
    fn place(
        &self,
        id: QueryId,
        tickets: &Tickets,
        loads: &IdVec<WorkerId, Load>,
        cluster: &Cluster,
    ) -> Option<WorkerId> {
        let query = &cluster.queries[id];
        let ticket = &tickets[id];
        if !ticket.is_long() {
            return self.workers.best(query, loads, cluster, |_| true);
        }
        let age = ticket.age(query, cluster.now);
        let spare = self.reserve.spare_places(age, cluster.now);
        self.workers.best(query, loads, cluster, |id| {
            let worker = &cluster.workers[id];
            !loads[id].is_crowded(worker, age)
                && self.reserve.taken_by(query, ticket, worker, &loads[id]) <= spare
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Triage {
    late_share: f64,
    pools: IdVec<PoolId, Pool>,
    tickets: Tickets,
    /// Pools may share a worker, so its load is kept once.
    loads: IdVec<WorkerId, Load>,
    queue_ranking: QueueRanking<Decision>,
}

impl Triage {
    pub fn new(Parameters { late_share }: Parameters) -> Result<Triage, Problem> {
        if !(late_share > 0.0 && late_share <= 1.0) {
            return Err(Problem::new("`late_share` must be above 0 and at most 1").help("0.1 stands for 10%"));
        }
        Ok(Triage { late_share, ..Triage::default() })
    }

    /// A query that was not owed earns credit for the late ones that it passes, shared among the worker's pools.
    fn settle_credit(&mut self, id: QueryId, worker: WorkerId, cluster: &Cluster) {
        let work = self.tickets[id].slot_seconds;
        if self.pools[cluster.queries[id].pool].line.pay(id, (1.0 - self.late_share) * work) {
            return;
        }
        let seats = &cluster.workers[worker].seats;
        let passed = seats.iter().filter(|seat| self.pools[seat.pool].line.is_passed_by(id)).count();
        for seat in seats {
            let line = &mut self.pools[seat.pool].line;
            if line.is_passed_by(id) {
                line.earn(self.late_share * work / passed as f64);
            }
        }
    }
}

impl Dispatcher for Triage {
    fn prepare(&mut self, cluster: &Cluster, _seed: u64) {
        for pool in cluster.pools.iter() {
            self.pools.push(Pool {
                line: Line::default(),
                workers: Workers::new(pool, cluster),
                reserve: Reserve::new(pool),
            });
        }
        self.tickets = Tickets::new(cluster);
        self.loads = IdVec::filled(cluster.workers.len(), Load::default());
        self.queue_ranking = QueueRanking::new(cluster.pools.len());
    }

    fn worker_changed(&mut self, id: WorkerId, cluster: &Cluster) {
        let worker = &cluster.workers[id];
        for seat in &worker.seats {
            let pool = &mut self.pools[seat.pool];
            pool.workers.update(seat.position as usize, &self.loads, cluster);
            pool.reserve.update(seat.position as usize, worker, &self.loads[id]);
            if !pool.line.is_empty() {
                self.queue_ranking.touch(seat.pool.index());
            }
        }
    }

    fn admit(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let pool = &mut self.pools[query.pool];
        let is_new = self.tickets.issue(id, || pool.workers.mean_time(cluster.estimate(query)), cluster);
        let ticket = &self.tickets[id];
        if is_new && !ticket.is_long() {
            pool.reserve.count_short(query, ticket, &self.loads, cluster);
        }
        pool.line.push(id, query, ticket);
        self.queue_ranking.touch(query.pool.index());
    }

    fn withdraw(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        self.pools[query.pool].line.remove(id, query, &self.tickets[id]);
        self.tickets.stop_waiting(id, cluster);
        self.queue_ranking.touch(query.pool.index());
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        loop {
            let mut changes = Vec::<(WorkerId, i32)>::new();
            let decision = self.queue_ranking.best(|pool| {
                let pool = &mut self.pools[PoolId::new(pool)];
                let before = pool.workers.set_aside();
                let offer = pool.offer(&mut self.tickets, &self.loads, cluster);
                if pool.workers.set_aside() != before {
                    changes.extend(before.map(|worker| (worker, -1)));
                    changes.extend(pool.workers.set_aside().map(|worker| (worker, 1)));
                }
                offer
            });
            if changes.is_empty() {
                return decision;
            }
            // A worker that one pool sets aside is closed to the others too, so their offers may change.
            for (worker, change) in changes {
                self.loads[worker].keepers += change;
                self.worker_changed(worker, cluster);
            }
        }
    }

    fn started(&mut self, id: QueryId, worker: WorkerId, cluster: &Cluster) {
        self.settle_credit(id, worker, cluster);
        let query = &cluster.queries[id];
        let ticket = &self.tickets[id];
        self.pools[query.pool].reserve.long_running += u32::from(ticket.is_long());
        // The rankings follow in `worker_changed`, when the worker's slots have changed too.
        self.loads[worker] += Load::of(query, ticket, &cluster.workers[worker], cluster);
        self.withdraw(id, cluster);
    }

    fn stopped(&mut self, id: QueryId, worker: WorkerId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let ticket = &self.tickets[id];
        self.pools[query.pool].reserve.long_running -= u32::from(ticket.is_long());
        self.loads[worker] -= Load::of(query, ticket, &cluster.workers[worker], cluster);
    }

    fn report(&self, metrics: &mut Metrics) {
        metrics.set(&metric::TRIAGE_DEFERRED, self.tickets.deferred as f64);
    }
}
