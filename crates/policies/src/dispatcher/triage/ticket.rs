//! Rule 1: what is worked out of a query as it arrives.

use std::collections::hash_map::Entry;
use std::ops::{Index, IndexMut};

use cumulo_model::tenancy::{ClassId, TenantId};
use cumulo_model::units::Duration;
use cumulo_model::{Id, IdVec, Time};
use cumulo_sim::tenancy::{Cluster, PoolId, Query, QueryId};
use rustc_hash::FxHashMap;

/// A query without an SLA is treated as having one of this many times its work, or the pool's tightest SLA.
const PATIENCE: f64 = 100.0;
/// In dollars, so that queries without a penalty are still told apart by their work.
const LEAST_PENALTY: f64 = 1e-6;
/// The share of its SLA by which the most valuable query moves up.
const MOST_ADVANCE: f64 = 0.25;
/// A query is late once it has less than this many times its work left.
const MARGIN: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ticket {
    /// That of its query, since ids are used again.
    order: Option<u64>,
    sla: Duration,
    /// Its seconds alone on the pool's mean worker, times its slots.
    pub slot_seconds: f64,
    /// How much of each of its slots short queries cannot count on. It is 0 unless the query is long.
    pub blocking: f64,
    /// The least goes first.
    pub key: Time,
    /// It is late if it still waits after this.
    pub late_after: Time,
    /// Whether it has been moved among the late.
    pub is_late: bool,
    is_counted_late: bool,
}

impl Ticket {
    pub fn is_long(&self) -> bool {
        self.blocking > 0.0
    }

    /// Its wait over its SLA, at most 1.
    pub fn age(&self, query: &Query, now: Time) -> f64 {
        (Duration::between(query.arrived, now).seconds() / self.sla.seconds()).min(1.0)
    }
}

/// One tenant's waiting queries of one class, which keep their order.
#[derive(Clone, Copy, Debug, Default)]
struct Lane {
    waiting: u32,
    last_key: Time,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tickets {
    tickets: IdVec<QueryId, Ticket>,
    waiting: IdVec<TenantId, u32>,
    lanes: FxHashMap<(TenantId, ClassId), Lane>,
    /// The least and the greatest logarithm of a value that each pool has seen.
    values: IdVec<PoolId, (f64, f64)>,
    /// How far the queries of a pool without an SLA stand back for other pools on its workers.
    patience: Duration,
    /// The queries that became late.
    pub deferred: u64,
}

impl Tickets {
    pub fn new(cluster: &Cluster) -> Tickets {
        let slas = cluster.pools.iter().map(|pool| pool.tightest_sla);
        let tightest = slas.filter(|&sla| sla != Duration::FOREVER).min();
        Tickets {
            patience: tightest.unwrap_or(Duration::ZERO) * PATIENCE,
            waiting: IdVec::filled(cluster.tenants.len(), 0),
            values: IdVec::filled(cluster.pools.len(), (f64::INFINITY, f64::NEG_INFINITY)),
            ..Tickets::default()
        }
    }

    /// A query begins to wait. Returns whether it is new: one that has lost its worker keeps its ticket.
    pub fn issue(&mut self, id: QueryId, work: impl FnOnce() -> Duration, cluster: &Cluster) -> bool {
        let query = &cluster.queries[id];
        while self.tickets.len() <= id.index() {
            self.tickets.push(Ticket::default());
        }
        let is_new = self.tickets[id].order != Some(query.order);
        if is_new {
            self.tickets[id] = self.assess(query, work().max(Duration(1)), cluster);
        }
        let lane = self.lanes.entry((query.tenant, query.class)).or_default();
        if is_new {
            lane.last_key = lane.last_key.max(self.tickets[id].key);
            self.tickets[id].key = lane.last_key;
        }
        lane.waiting += 1;
        self.waiting[query.tenant] += 1;
        is_new
    }

    fn assess(&mut self, query: &Query, work: Duration, cluster: &Cluster) -> Ticket {
        let slot_seconds = work.seconds() * f64::from(query.slots);
        let ticket = Ticket { order: Some(query.order), slot_seconds, ..Ticket::default() };
        let tightest = cluster.pools[query.pool].tightest_sla;
        if tightest == Duration::FOREVER {
            return Ticket {
                sla: tightest,
                key: query.arrived + self.patience,
                late_after: Time::NEVER,
                ..ticket
            };
        }
        let sla = if query.sla == Duration::FOREVER { tightest.max(work) * PATIENCE } else { query.sla };
        let is_long = work > tightest && sla > tightest;
        let crowd = f64::from(1 + self.waiting[query.tenant]);
        let rank = self.rank(query.pool, query.penalty.0.max(LEAST_PENALTY) / slot_seconds / crowd);
        Ticket {
            sla,
            blocking: if is_long { 1.0 - tightest.seconds() / work.seconds() } else { 0.0 },
            key: query.arrived + sla * (1.0 - MOST_ADVANCE * rank),
            late_after: query.arrived + (sla - (work * MARGIN).min((sla + work) / 2.0)),
            // With less than its work for an SLA, it is late even as it arrives.
            is_late: sla < work,
            ..ticket
        }
    }

    /// From 0 for the least value that the pool has seen to 1 for the greatest, on a logarithmic scale.
    fn rank(&mut self, pool: PoolId, value: f64) -> f64 {
        let value = libm::log(value);
        let (least, greatest) = &mut self.values[pool];
        *least = least.min(value);
        *greatest = greatest.max(value);
        if *greatest > *least { (value - *least) / (*greatest - *least) } else { 0.0 }
    }

    pub fn stop_waiting(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let ticket = &mut self.tickets[id];
        if (ticket.is_late || cluster.now > ticket.late_after) && !ticket.is_counted_late {
            ticket.is_counted_late = true;
            self.deferred += 1;
        }
        self.waiting[query.tenant] -= 1;
        if let Entry::Occupied(mut lane) = self.lanes.entry((query.tenant, query.class)) {
            lane.get_mut().waiting -= 1;
            if lane.get().waiting == 0 {
                lane.remove();
            }
        }
    }
}

impl Index<QueryId> for Tickets {
    type Output = Ticket;

    fn index(&self, id: QueryId) -> &Ticket {
        &self.tickets[id]
    }
}

impl IndexMut<QueryId> for Tickets {
    fn index_mut(&mut self, id: QueryId) -> &mut Ticket {
        &mut self.tickets[id]
    }
}
