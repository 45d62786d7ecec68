//! What became of the tenants' queries, in memory that does not grow with their number.

mod figures;
mod results;
mod sketch;
mod tally;
mod throughput;
mod trend;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use cumulo_model::tenancy::{CohortId, Tenancy, TenantId};
use cumulo_model::units::{Duration, TimePrice};
use cumulo_model::{IdVec, Time};

use super::Query;
use figures::Timeline;
use sketch::Precision;
use tally::QueryTally;
pub(super) use tally::{Completion, Loss, Split};
use throughput::Throughput;
use trend::Trend;

#[derive(Clone, Debug)]
pub(super) struct Statistics {
    tenancy: Arc<Tenancy>,
    precision: Precision,
    tallies: IdVec<TenantId, QueryTally>,
    throughput: Throughput,
    trends: Vec<Trend>,
    /// A position in `trends`. Closed clients have none, since they cannot outrun their answers.
    trend_of: IdVec<CohortId, Option<usize>>,
    during_warmup: u64,
    /// Of the queries that came after the warm-up: how many have not left, and a sum of their times in nanoseconds.
    in_system: u64,
    departures_less_arrivals: i128,
    wasted: Duration,
    /// Kept only when details are asked for.
    timeline: Option<Timeline>,
}

impl Statistics {
    pub fn new(tenancy: &Arc<Tenancy>) -> Statistics {
        let precision = Precision::among(tenancy.tenants.len());
        let mut trends = Vec::new();
        let mut by_horizon = BTreeMap::new();
        let mut trend_of = IdVec::default();
        for cohort in tenancy.cohorts.iter() {
            trend_of.push((!cohort.arrivals.is_closed()).then(|| {
                *by_horizon.entry(cohort.horizon()).or_insert_with(|| {
                    trends.push(Trend::new(cohort.horizon()));
                    trends.len() - 1
                })
            }));
        }
        Statistics {
            tenancy: Arc::clone(tenancy),
            precision,
            tallies: IdVec::filled(tenancy.tenants.len(), QueryTally::new(precision)),
            throughput: Throughput::new(tenancy),
            trends,
            trend_of,
            during_warmup: 0,
            in_system: 0,
            departures_less_arrivals: 0,
            wasted: Duration::ZERO,
            timeline: None,
        }
    }

    pub fn add_totals(&self, now: Time, totals: &mut crate::Totals) {
        let nanos = self.departures_less_arrivals + i128::from(self.in_system) * i128::from(now.nanos());
        totals.query_seconds += nanos as f64 / 1e9;
        for tally in self.tallies.iter() {
            totals.queries_completed += tally.completed;
            totals.late += tally.breaches;
            totals.lost += tally.lost.iter().sum::<u64>();
            totals.penalty += tally.penalty;
        }
    }

    /// From the end of the last warm-up until arrivals stop.
    pub fn steady_state(&self) -> Range<Time> {
        self.throughput.steady_state()
    }

    /// Makes the report include the table of tenants and the charts.
    pub fn keep_details(&mut self) {
        self.timeline = Some(Timeline::new(&self.tenancy));
    }

    #[inline]
    pub fn arrive(&mut self, query: &Query) {
        if self.tally_of(query).is_some() {
            self.in_system += 1;
            self.departures_less_arrivals -= i128::from(query.arrived.nanos());
        }
        if let Some(trend) = self.trend_of[self.tenancy.tenants[query.tenant].cohort] {
            self.trends[trend].arrive(query.arrived);
        }
    }

    /// The query's tenant's totals, unless it came during the warm-up.
    #[inline]
    fn tally_of(&mut self, query: &Query) -> Option<&mut QueryTally> {
        (query.arrived >= self.tenancy.cohort_of(query.tenant).warmup)
            .then(|| &mut self.tallies[query.tenant])
    }

    /// A query has used a VM of this price for so many nanoseconds, counting only its own part of the VM.
    #[inline]
    pub fn charge(&mut self, query: &Query, used: f64, price: TimePrice) {
        // The bill covers the warm-up too, so its shares must.
        let usage = &mut self.tallies[query.tenant].usage;
        *usage = (usage.0 + used, usage.1 + used * price.0);
    }

    /// A query's worker crashed after it `ran` for this long.
    pub fn waste(&mut self, query: &Query, ran: Duration, is_retried: bool) {
        self.wasted += ran;
        if let Some(tally) = self.tally_of(query) {
            tally.retried += u64::from(is_retried);
        }
    }

    #[inline]
    pub fn complete(&mut self, query: &Query, now: Time, completion: &Completion) {
        let latency = Duration::between(query.arrived, now);
        let cohort = self.leave(query, now);
        let sla = *self.tenancy.cohort_of(query.tenant).sla.at(query.arrived);
        self.throughput.complete(query.tenant, cohort, now);
        match self.tally_of(query) {
            Some(tally) => tally.complete(latency, completion, sla.as_ref()),
            None => self.during_warmup += 1,
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.record(cohort, query.arrived, Some(latency));
        }
    }

    pub fn lose(&mut self, query: &Query, now: Time, loss: Loss) {
        let cohort = self.leave(query, now);
        let sla = *self.tenancy.cohort_of(query.tenant).sla.at(query.arrived);
        match self.tally_of(query) {
            Some(tally) => tally.lose(loss, sla.as_ref()),
            None => self.during_warmup += 1,
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.record(cohort, query.arrived, None);
        }
    }

    #[inline]
    fn leave(&mut self, query: &Query, now: Time) -> CohortId {
        if self.tally_of(query).is_some() {
            self.in_system -= 1;
            self.departures_less_arrivals += i128::from(now.nanos());
        }
        let cohort = self.tenancy.tenants[query.tenant].cohort;
        self.throughput.end(cohort, now);
        if let Some(trend) = self.trend_of[cohort] {
            self.trends[trend].leave();
        }
        cohort
    }
}
