//! Where a run's time and money went, and what would help.

mod load;
mod what_if;

use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_model::metric::{Metric, index, tenants, workflows};
use cumulo_model::outcome::{Cell, Outcome};
use cumulo_model::scenario::Scenario;
use cumulo_model::units::{Duration, Money};
use cumulo_policies::Registry;
use cumulo_sim::RunError;
use cumulo_sim::critical_path::CriticalPath;
use cumulo_sim::record::Observer;

pub use cumulo_sim::critical_path::{Part, Stretch};
pub use load::{BusiestLink, BusiestVm};
pub use what_if::WhatIf;

use crate::RunOptions;

/// The parts of a query's latency, as the table `tenants` names them.
const LATENCY_PARTS: [(Part, &str); 5] = [
    (Part::Compute, "compute_s"),
    (Part::Disk, "disk_s"),
    (Part::Waiting, "waiting_s"),
    (Part::Boot, "boot_s"),
    (Part::Repeated, "repeated_s"),
];

/// A plan is far off if the workflows take this many times as long as it expected.
const FAR_OFF: f64 = 1.5;

/// The workloads that are judged by latency: what their queries are called, then their mean, p99 and lost share.
static QUERIES: [(&str, [&Metric; 3]); 2] = [
    ("tenants' queries", [&tenants::LATENCY_MEAN, &tenants::LATENCY_P99, &tenants::QUERIES_LOST_SHARE]),
    ("index queries", [&index::LATENCY_MEAN, &index::LATENCY_P99, &index::LOST_SHARE]),
];

/// How long one workload's completed queries took.
#[derive(Clone, Debug, PartialEq)]
pub struct Latency {
    /// "index queries".
    pub queries: &'static str,
    /// The mean, in seconds.
    pub mean: f64,
    /// The 99th percentile, in seconds.
    pub p99: f64,
    /// The share that was never completed, and so is not counted.
    pub lost_share: f64,
}

/// A line of the bill.
#[derive(Clone, Debug, PartialEq)]
pub struct BillItem {
    /// `compute`, `egress` or `storage`.
    pub kind: String,
    /// The VM group, the datacenter or the fee.
    pub item: String,
    /// How much.
    pub amount: Money,
}

/// What one tenant's completed queries spent their time on.
#[derive(Clone, Debug, PartialEq)]
pub struct TenantLatency {
    /// The tenant's name.
    pub tenant: String,
    /// The mean latency, in seconds.
    pub mean: f64,
    /// The mean seconds in each part. They add up to `mean`.
    pub parts: [(Part, f64); 5],
}

/// Why a run took as long, and cost as much, as it did.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The stretches from time 0 to the makespan, unless the run had too many events to follow.
    pub chain: Option<Vec<Stretch>>,
    /// The makespan that the planner expected, if the workflows took far longer.
    pub planned: Option<Duration>,
    /// Of the tenants and of the index, as far as they completed queries.
    pub latencies: Vec<Latency>,
    /// The limited link that was fullest over the whole run.
    pub busiest_link: Option<BusiestLink>,
    /// The VM whose cores were busiest over the whole run.
    pub busiest_vm: Option<BusiestVm>,
    /// The bill, largest item first.
    pub bill: Vec<BillItem>,
    /// Each tenant that completed a query, slowest first.
    pub tenants: Vec<TenantLatency>,
    /// Runs with one thing changed, most helpful first. Empty until [`Self::try_more_resources`].
    pub what_ifs: Vec<WhatIf>,
}

/// A scenario, with the document and the files that it was resolved from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// The file with its overrides.
    pub document: &'a Document,
    /// Its input files.
    pub files: &'a Files,
    /// What they resolved to, with the seed to use.
    pub scenario: &'a Scenario,
}

/// Runs a scenario with details, and explains the run.
pub fn run(
    scenario: &Scenario,
    registry: &Registry,
    options: RunOptions,
) -> Result<(Outcome, Explanation), RunError> {
    let mut path = CriticalPath::new(&scenario.platform);
    let mut load = load::Load::new(&scenario.platform);
    let mut observers: Vec<&mut dyn Observer> = vec![&mut path, &mut load];
    observers.extend(options.observers.into_iter().map(|observer| observer as &mut dyn Observer));
    let outcome = crate::run(scenario, registry, RunOptions { details: true, observers, ..options })?;
    let explanation = Explanation {
        chain: path.into_chain(),
        planned: far_off_plan(&outcome),
        latencies: latencies(&outcome),
        busiest_link: load.busiest_link(),
        busiest_vm: load.busiest_vm(),
        bill: bill(&outcome),
        tenants: tenants(&outcome),
        what_ifs: Vec::new(),
    };
    Ok((outcome, explanation))
}

impl Explanation {
    /// As [`Self::try_more_resources`], for a report, which does not repeat a run of over 100,000 events.
    pub fn try_more_resources_if_quick(&mut self, source: Source, registry: &Registry, outcome: &Outcome) {
        if outcome.metrics.get("events").is_some_and(|events| events <= 1e5) {
            self.try_more_resources(source, registry, outcome);
        }
    }

    /// The time in each part. They add up to the makespan, to the nanosecond.
    pub fn split(&self) -> Option<[(Part, Duration); Part::ALL.len()]> {
        let chain = self.chain.as_ref()?;
        let total = |part| chain.iter().filter(|stretch| stretch.part == part).map(Stretch::length).sum();
        Some(Part::ALL.map(|part| (part, total(part))))
    }

    /// Runs the scenario again with each of a few resources doubled, and with a better planner if the
    /// plan was far off, under the same seed.
    pub fn try_more_resources(&mut self, source: Source, registry: &Registry, outcome: &Outcome) {
        self.what_ifs = what_if::try_all(self, source, registry, outcome);
    }
}

fn far_off_plan(outcome: &Outcome) -> Option<Duration> {
    let planned = outcome.metrics.value(&workflows::PLANNED_MAKESPAN)?;
    // Not the makespan, which another workload may have set.
    let taken = outcome.metrics.value(&workflows::WORKFLOW_TIME_MAX)?;
    if taken > FAR_OFF * planned { Some(Duration::from_seconds(planned)) } else { None }
}

fn latencies(outcome: &Outcome) -> Vec<Latency> {
    let latency = |(queries, metrics): (&'static str, [&Metric; 3])| {
        let [mean, p99, lost_share] = metrics.map(|metric| outcome.metrics.value(metric));
        Some(Latency { queries, mean: mean?, p99: p99?, lost_share: lost_share.unwrap_or(0.0) })
    };
    QUERIES.into_iter().filter_map(latency).collect()
}

fn number(cell: &Cell) -> Option<f64> {
    match *cell {
        Cell::Number(value) => Some(value),
        Cell::Seconds(time) => Some(time.seconds()),
        _ => None,
    }
}

fn bill(outcome: &Outcome) -> Vec<BillItem> {
    let item = |row: &[Cell]| match row {
        [Cell::Text(kind), Cell::Text(item), Cell::Number(usd)] => {
            Some(BillItem { kind: kind.to_string(), item: item.to_string(), amount: Money(*usd) })
        }
        _ => None,
    };
    let mut items: Vec<BillItem> =
        outcome.table("bill").iter().flat_map(|table| table.rows()).filter_map(item).collect();
    items.sort_by(|a, b| b.amount.0.total_cmp(&a.amount.0));
    items
}

fn tenants(outcome: &Outcome) -> Vec<TenantLatency> {
    let Some(table) = outcome.table("tenants") else { return Vec::new() };
    let latency = |row: &[Cell]| {
        let cell = |name| table.columns.iter().position(|&column| column == name).map(|column| &row[column]);
        let Cell::Text(tenant) = cell("tenant")? else { return None };
        let parts = LATENCY_PARTS.map(|(part, column)| (part, cell(column).and_then(number).unwrap_or(0.0)));
        Some(TenantLatency { tenant: tenant.to_string(), mean: number(cell("latency_mean_s")?)?, parts })
    };
    let mut tenants: Vec<TenantLatency> = table.rows().filter_map(latency).collect();
    tenants.sort_by(|a, b| b.mean.total_cmp(&a.mean));
    tenants
}
