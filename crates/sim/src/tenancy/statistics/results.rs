//! Totals to metrics, warnings and the table of tenants.

use std::sync::Arc;

use cumulo_model::Id;
use cumulo_model::metric::{Metric, tenants as metric};
use cumulo_model::outcome::{Cell, Metrics, Outcome, Table};
use cumulo_model::tenancy::{Cohort, TenantId};
use cumulo_model::units::{Duration, Money, Rate};

use super::Statistics;
use super::figures::{NAMED_COHORTS, distribution, distribution_of};
use super::tally::{PARTS, QueryTally};

/// What is reported of each tenant, each cohort and all together, after the tenant's name.
const COLUMNS: [&str; 27] = [
    "tenant",
    "queries_submitted",
    "queries_completed",
    "queries_rejected",
    "queries_aborted",
    "queries_failed",
    "queries_unfinished",
    "queries_lost_share",
    "latency_mean_s",
    "latency_p50_s",
    "latency_p95_s",
    "latency_p99_s",
    "latency_max_s",
    "wait_mean_s",
    "slowdown",
    "throughput_per_s",
    "sla_breaches",
    "sla_breach_share",
    "penalty_usd",
    "cost_share",
    "workers_usd",
    "waiting_s",
    "boot_s",
    "disk_s",
    "compute_s",
    "repeated_s",
    "meets_sla",
];

/// The metrics under `COLUMNS[1..]`, up to the parts of latency. A value that does not exist is NaN.
type Row = [(&'static Metric, f64); COLUMNS.len() - 2 - PARTS.len()];

/// The workers' bill, and the usage that it is shared out by.
#[derive(Clone, Copy)]
struct Bill {
    total: Money,
    usage: (f64, f64),
}

/// A tenant without queries has neither met nor missed its SLA.
fn is_judged(cohort: &Cohort, tally: &QueryTally) -> bool {
    has_sla(cohort) && tally.submitted() > 0
}

fn row(tally: &mut QueryTally, throughput: Rate, bill: Bill) -> Row {
    let submitted = tally.submitted() as f64;
    let completed = tally.completed as f64;
    let [rejected, aborted, failed, unfinished] = tally.lost.map(|count| count as f64);
    let [p50, p95, p99, max] = [50.0, 95.0, 99.0, 100.0]
        .map(|percent| tally.latencies.percentile(percent).map_or(f64::NAN, Duration::seconds));
    let cost_share =
        if bill.usage.1 > 0.0 { tally.usage.1 / bill.usage.1 } else { tally.usage.0 / bill.usage.0 };
    [
        (&metric::QUERIES_SUBMITTED, submitted),
        (&metric::QUERIES_COMPLETED, completed),
        (&metric::QUERIES_REJECTED, rejected),
        (&metric::QUERIES_ABORTED, aborted),
        (&metric::QUERIES_FAILED, failed),
        (&metric::QUERIES_UNFINISHED, unfinished),
        (&metric::QUERIES_LOST_SHARE, (submitted - completed) / submitted),
        (&metric::LATENCY_MEAN, tally.mean_of(..)),
        (&metric::LATENCY_P50, p50),
        (&metric::LATENCY_P95, p95),
        (&metric::LATENCY_P99, p99),
        (&metric::LATENCY_MAX, max),
        (&metric::WAIT_MEAN, tally.mean_of(..2)),
        (&metric::SLOWDOWN, tally.slowdown()),
        (&metric::THROUGHPUT, throughput.0),
        (&metric::SLA_BREACHES, tally.breaches as f64),
        (&metric::SLA_BREACH_SHARE, tally.breaches as f64 / submitted),
        (&metric::PENALTY, tally.penalty.0),
        (&metric::COST_SHARE, cost_share),
        (&metric::WORKERS, cost_share * bill.total.0),
    ]
}

fn add_row(metrics: &mut Metrics, owner: Option<&str>, row: Row) {
    for (metric, value) in row {
        metrics.set_for(metric, owner, value);
    }
}

fn parts(tally: &QueryTally) -> [f64; PARTS.len()] {
    std::array::from_fn(|part| tally.mean_of(part..=part))
}

/// The row, and what is reported only of cohorts and of all together.
fn add_totals(metrics: &mut Metrics, owner: Option<&str>, tally: &QueryTally, row: Row) {
    add_row(metrics, owner, row);
    metrics.set_for(&metric::QUERIES_RETRIED, owner, tally.retried as f64);
    let split: [_; PARTS.len()] = [
        &metric::SPLIT_WAITING,
        &metric::SPLIT_BOOT,
        &metric::SPLIT_DISK,
        &metric::SPLIT_COMPUTE,
        &metric::SPLIT_REPEATED,
    ];
    for (metric, seconds) in split.into_iter().zip(parts(tally)) {
        metrics.set_for(metric, owner, seconds);
    }
}

fn has_sla(cohort: &Cohort) -> bool {
    cohort.sla.values().any(Option::is_some)
}

/// 1 if all values are equal, down to `1 / n` if one of `n` has everything.
fn jain_index(values: impl Iterator<Item = f64>) -> f64 {
    let add = |(count, sum, squares), value: f64| (count + 1.0, sum + value, squares + value * value);
    let (count, sum, squares) = values.filter(|value| value.is_finite()).fold((0.0, 0.0, 0.0), add);
    sum * sum / (count * squares)
}

impl Statistics {
    /// Fills in the outcome. The tenants had so many `workers` on average, at this cost.
    pub fn report(&mut self, workers_cost: Money, workers: f64, outcome: &mut Outcome) {
        let tenancy = &*Arc::clone(&self.tenancy);
        let mut all = self.total_of(tenancy.tenants.ids());
        let bill = Bill { total: workers_cost, usage: all.usage };
        let overall = row(&mut all, self.throughput.overall(), bill);
        add_totals(&mut outcome.metrics, None, &all, overall);
        self.report_omitted(&all, outcome);
        outcome.metrics.set(&metric::QUERIES_WASTED, self.wasted.seconds());
        outcome.metrics.set(&metric::COST_PER_TENANT, workers_cost.0 / tenancy.tenants.len() as f64);
        self.compare_tenants(workers, outcome);
        self.warn_of_overload(&all, outcome);
        let details = self.timeline.take().map(|timeline| timeline.figures(tenancy));
        let mut table = details.is_some().then(|| Table::new("tenants", &COLUMNS));
        let mut distributions = Vec::new();
        let mut chart = |name: &str, tally: &mut QueryTally| {
            let completed_share = tally.completed as f64 / tally.submitted() as f64;
            distributions.push(distribution_of(name, &mut tally.latencies, completed_share));
        };
        if details.is_some() {
            chart("all tenants", &mut all);
        }
        for (id, cohort) in tenancy.cohorts.entries() {
            let mut total = self.total_of(cohort.tenant_ids());
            let row = row(&mut total, self.throughput.of(id, cohort.tenant_ids()), bill);
            add_totals(&mut outcome.metrics, Some(&cohort.name), &total, row);
            if details.is_some() && tenancy.cohorts.len() > 1 && id.index() < NAMED_COHORTS {
                chart(&cohort.name, &mut total);
            }
            for tenant in cohort.tenant_ids() {
                self.report_tenant(tenant, bill, &mut outcome.metrics, table.as_mut());
            }
        }
        outcome.tables.extend(table);
        if let Some(over_time) = details {
            outcome.figures.push(distribution(distributions));
            outcome.figures.extend(over_time);
        }
    }

    fn total_of(&self, tenants: impl Iterator<Item = TenantId>) -> QueryTally {
        let mut total = QueryTally::new(self.precision);
        for tenant in tenants {
            total.absorb(&self.tallies[tenant]);
        }
        total
    }

    fn report_tenant(&mut self, id: TenantId, bill: Bill, metrics: &mut Metrics, table: Option<&mut Table>) {
        let tenant = &self.tenancy.tenants[id];
        let cohort = self.tenancy.cohort_of(id);
        let tally = &mut self.tallies[id];
        let row = row(tally, self.throughput.of(tenant.cohort, [id]), bill);
        if tenant.name != cohort.name {
            add_row(metrics, Some(&tenant.name), row);
        }
        if let Some(table) = table {
            let numbers = row.into_iter().map(|(_, value)| value).chain(parts(tally));
            let verdict = is_judged(cohort, tally).then(|| if tally.meets_sla() { "yes" } else { "no" });
            let mut cells = [Cell::from(tenant.name.as_str())]
                .into_iter()
                .chain(numbers.map(|number| number.is_finite().then_some(number).into()))
                .chain([verdict.into()]);
            table.push(std::array::from_fn::<_, { COLUMNS.len() }, _>(|_| {
                cells.next().unwrap_or(Cell::Empty)
            }));
        }
    }

    /// The queries that the latencies leave out.
    fn report_omitted(&self, all: &QueryTally, outcome: &mut Outcome) {
        outcome.metrics.set(&metric::QUERIES_IN_WARMUP, self.during_warmup as f64);
        if all.completed < all.submitted() {
            let text = "some queries did not complete: they count as SLA breaches, but latencies leave them \
                        out, so read those beside `queries_lost_share`";
            outcome.warnings.push(text.to_owned());
        }
    }

    /// What sets tenants against each other: SLAs met, the worst tail, and fairness.
    fn compare_tenants(&mut self, workers: f64, outcome: &mut Outcome) {
        let tenancy = &*Arc::clone(&self.tenancy);
        let promised =
            || self.tallies.entries().filter(|&(tenant, tally)| is_judged(tenancy.cohort_of(tenant), tally));
        let with_sla = promised().count();
        let meeting = promised().filter(|(_, tally)| tally.meets_sla()).count();
        let on_average = promised().filter(|(_, tally)| tally.meets_sla_on_average()).count();
        let metrics = &mut outcome.metrics;
        metrics.set(&metric::TENANTS, tenancy.tenants.len() as f64);
        metrics.set(&metric::TENANTS_WITH_SLA, with_sla as f64);
        metrics.set(&metric::TENANTS_MEETING_SLA, meeting as f64);
        metrics.set(&metric::TENANTS_MEETING_SLA_ON_AVERAGE, on_average as f64);
        metrics.set(&metric::TENANTS_MEETING_SLA_PER_WORKER, meeting as f64 / workers);
        let speeds = self.tallies.iter().map(|tally| match tally.completed {
            0 if tally.submitted() > 0 => 0.0,
            completed => completed as f64 / tally.submitted() as f64 / tally.slowdown(),
        });
        metrics.set(&metric::FAIRNESS_INDEX, jain_index(speeds));
        let throughputs = tenancy
            .tenants
            .entries()
            .map(|(id, tenant)| self.throughput.of(tenant.cohort, [id]).0 / tenancy.cohort_of(id).weight);
        metrics.set(&metric::THROUGHPUT_FAIRNESS_INDEX, jain_index(throughputs));
        let tails = tenancy.tenants.iter().zip(self.tallies.iter_mut()).rev();
        let tails =
            tails.filter_map(|(tenant, tally)| Some((tally.latencies.percentile(99.0)?, &tenant.name)));
        if let Some((p99, name)) = tails.max_by_key(|tail| tail.0) {
            metrics.set(&metric::WORST_TENANT_P99, p99.seconds());
            outcome.summary.worst_tenant = Some(name.clone());
        }
    }

    fn warn_of_overload(&self, all: &QueryTally, outcome: &mut Outcome) {
        // Under a rising rate ever more queries are under way, even if each has a worker to itself.
        let is_unhindered = all.mean_of(..2) == 0.0 && all.slowdown() < 1.5;
        if !is_unhindered && self.trends.iter().any(|trend| trend.is_growing()) {
            let text = "the tenants' queue was still growing when arrivals stopped: the workers are overloaded, \
                        so these averages are not steady-state and depend on `duration`";
            outcome.warnings.push(text.to_owned());
        }
    }
}
