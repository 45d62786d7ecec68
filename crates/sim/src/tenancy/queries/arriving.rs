//! A query arrives and waits.

use cumulo_model::units::Duration;
use cumulo_model::{Id, Time};

use super::{ARRIVAL, MAX_UNDER_WAY, Queries, QueryState, Stage, TIMEOUT};
use crate::record::Cause;
use crate::tenancy::sources::{SourceId, Submission};
use crate::tenancy::statistics::{Loss, Split};
use crate::tenancy::{Query, QueryId};
use crate::{Cloud, Tag};

impl Queries {
    #[inline]
    pub(super) fn expect(&mut self, source: SourceId, time: Option<Time>, cause: Cause, cloud: &mut Cloud) {
        if let Some(time) = time {
            self.pending_sources += 1;
            cloud.set_timer(time, Tag { kind: ARRIVAL, id: source.0, part: 0 }, cause);
        }
    }

    /// Takes in all that a source submits at this instant.
    #[inline]
    pub fn submit_from(&mut self, source: SourceId, cause: Cause, cloud: &mut Cloud) {
        self.pending_sources -= 1;
        let now = cloud.now();
        let mut next = Some(now);
        while next == Some(now) {
            next = self.sources.submit(source, now, |submission| self.drawn.push(submission));
            cloud.set_cause(cause);
            for position in 0..self.drawn.len() {
                self.arrive(self.drawn[position], cause, cloud);
            }
            self.drawn.clear();
        }
        // An open arrival comes whatever has happened before it.
        self.expect(source, next, Cause::START, cloud);
    }

    #[inline]
    fn arrive(&mut self, submission: Submission, cause: Cause, cloud: &mut Cloud) {
        let Submission { tenant, class, mut demand, client } = submission;
        let now = cloud.now();
        let cohort = self.tenancy.cohort_of(tenant);
        let queue_limit = cohort.queue_limit;
        let pool = self.cluster.tenants[tenant].pool;
        let sla = cohort.sla.at(now);
        let query = Query {
            arrived: now,
            sla: sla.map_or(Duration::FOREVER, |sla| sla.latency),
            penalty: sla.map(|sla| sla.penalty).unwrap_or_default(),
            timeout: cohort.timeout.unwrap_or(Duration::FOREVER),
            tenant,
            class,
            pool,
            ..Query::default()
        };
        self.statistics.arrive(&query);
        let parts = self.cluster.pools[pool].parts_for(demand);
        let is_bearable =
            |&parts: &u32| client.is_some() || self.under_way() + parts as usize <= MAX_UNDER_WAY;
        let Some(count) = parts.filter(is_bearable) else {
            self.too_large += u64::from(parts.is_none());
            self.overflowed |= parts.is_some();
            self.statistics.lose(&query, now, Loss::Rejected);
            return self.answer(client, cloud);
        };
        demand.cpu += self.extra_cpu;
        let mut state = QueryState {
            stage: Stage::Waiting { is_demand: false },
            demand,
            since: (now, cause),
            split: Split::default(),
            losses: 0,
            timeout: None,
            client,
            part_of: None,
        };
        if count > 1 {
            let whole = self.cut.add();
            state.part_of = Some(whole);
            for position in 0..count - 1 {
                self.enter(query, QueryState { demand: demand.part(position, count), ..state }, cloud);
            }
            state.demand = demand.part(count - 1, count);
        }
        let id = self.enter(query, state, cloud);
        self.queued[tenant] += 1;
        if queue_limit.is_some_and(|limit| self.queued[tenant] > limit) {
            self.over_limit.push(id);
        }
    }

    /// Gives a query, or a part of one, its id and its place in the queue.
    #[inline]
    fn enter(&mut self, query: Query, mut state: QueryState, cloud: &mut Cloud) -> QueryId {
        let query =
            Query { order: self.arrivals, memory: state.demand.memory, slots: state.demand.cores, ..query };
        self.arrivals += 1;
        let id = self.vacant.pop().unwrap_or(QueryId::new(self.states.len()));
        if query.timeout != Duration::FOREVER {
            let tag = Tag { kind: TIMEOUT, id: query.tenant.0, part: id.0 };
            state.timeout = Some(cloud.set_timer(query.arrived + query.timeout, tag, cloud.cause()));
        }
        if let Some(whole) = state.part_of {
            self.cut.add_part(whole, id);
        }
        if id.index() < self.states.len() {
            self.states[id] = state;
            self.cluster.queries[id] = query;
        } else {
            self.states.push(state);
            self.cluster.queries.push(query);
        }
        self.admit(id);
        id
    }

    #[inline]
    fn admit(&mut self, id: QueryId) {
        self.uncounted.push(id);
        self.dispatcher.admit(id, &self.cluster);
    }

    /// Gives the dispatcher the queries that lost their worker, now that it knows that the worker is down.
    #[inline]
    pub fn readmit(&mut self) {
        if self.displaced.is_empty() {
            return;
        }
        let mut displaced = std::mem::take(&mut self.displaced);
        displaced.sort_unstable_by_key(|&id| self.cluster.queries[id].order);
        for id in displaced {
            self.queued[self.cluster.queries[id].tenant] += u32::from(self.states[id].part_of.is_none());
            self.admit(id);
        }
    }

    /// Takes a query that waits no longer off the counts.
    #[inline]
    pub(super) fn dequeue(&mut self, id: QueryId) {
        let query = &self.cluster.queries[id];
        let state = &self.states[id];
        if let Stage::Waiting { is_demand: true } = state.stage {
            self.waiting.remove(query, &self.cluster);
        }
        if state.part_of.is_none_or(|whole| self.cut.dequeue(whole)) {
            self.queued[query.tenant] -= 1;
        }
    }

    /// Brings the demand for new VMs up to date. Most queries start on arrival, and are never counted.
    #[inline]
    pub fn count_demand(&mut self) {
        let mut count = |id: QueryId, is_demand: bool| {
            let Some(state) = self.states.get_mut(id.index()) else { return };
            if !matches!(state.stage, Stage::Waiting { is_demand: was } if was != is_demand) {
                return;
            }
            state.stage = Stage::Waiting { is_demand };
            if is_demand {
                self.waiting.add(&self.cluster.queries[id], &self.cluster);
            } else {
                self.waiting.remove(&self.cluster.queries[id], &self.cluster);
            }
        };
        while let Some(id) = self.uncounted.pop() {
            count(id, true);
        }
        self.dispatcher.drain_bindings(&mut |id, is_bound| count(id, !is_bound));
    }

    /// Rejects the latest arrivals of tenants that have too many waiting, now that all that can start has.
    #[inline]
    pub fn enforce_limits(&mut self, cloud: &mut Cloud) {
        while let Some(id) = self.over_limit.pop() {
            let tenant = self.cluster.queries[id].tenant;
            let state = &self.states[id];
            let is_queued = matches!(state.stage, Stage::Waiting { .. })
                && state.part_of.is_none_or(|whole| self.cut.is_queued(whole));
            let limit = self.tenancy.cohort_of(tenant).queue_limit;
            if is_queued && limit.is_some_and(|limit| self.queued[tenant] > limit) {
                self.interrupt(id, cloud);
                self.lose(id, Loss::Rejected, cloud);
                self.cancel_orphans(cloud);
            }
        }
    }
}
