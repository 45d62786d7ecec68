//! A query's life: it arrives, waits, runs, and is completed, rejected, aborted or failed.

mod arriving;
mod ending;
mod parts;
mod running;

use std::sync::Arc;

use cumulo_model::metric::tenants as metric;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::Platform;
use cumulo_model::tenancy::{Demand, Tenancy, TenantId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};

use super::monthly_cost::monthly_cost;
use super::rounding::Rounding;
use super::sources::{SourceId, Sources, Submission};
use super::statistics::{Loss, Split, Statistics};
use super::waiting::Waiting;
use super::workers::WorkerVms;
use super::{Cluster, Dispatcher, QueryId, WorkerId};
use crate::record::Cause;
use crate::{Cloud, HoldId, SliceId, Tag, TimerId, Totals};
use parts::{CutId, CutQueries};

// The kinds of tag. An arrival's `id` is its source; a query's and a timeout's are the tenant, with the
// query as `part`.
pub(super) const ARRIVAL: u8 = 0;
const QUERY: u8 = 1;
pub(super) const TIMEOUT: u8 = 2;
pub(super) const DATABASES: u8 = 3;

/// Open arrivals past this many queries and parts under way are rejected. That bounds an overloaded run's memory.
pub(super) const MAX_UNDER_WAY: usize = 3_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Ended,
    /// `is_demand` if it is counted in [`Waiting`], since a new VM could take it.
    Waiting {
        is_demand: bool,
    },
    Running(Attempt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Attempt {
    worker: WorkerId,
    hold: HoldId,
    slice: SliceId,
    /// The computing time on this worker, and what [`Rounding`] left of it.
    compute: Duration,
    remainder: Option<f64>,
    /// Whether the work on the hold is only the first half.
    half_to_go: bool,
}

/// What the dispatcher does not see of a query, or of a part of one.
#[derive(Clone, Copy, Debug)]
struct QueryState {
    stage: Stage,
    demand: Demand,
    /// When it entered its stage, and the entry that made it.
    since: (Time, Cause),
    split: Split,
    losses: u32,
    timeout: Option<TimerId>,
    client: Option<SourceId>,
    part_of: Option<CutId>,
}

#[derive(Clone)]
pub(super) struct Queries {
    pub tenancy: Arc<Tenancy>,
    pub cluster: Cluster,
    pub dispatcher: Box<dyn Dispatcher>,
    pub waiting: Waiting,
    pub worker_vms: WorkerVms,
    sources: Sources,
    statistics: Statistics,
    rounding: Rounding,
    /// What isolation adds to each query.
    extra_cpu: Duration,
    runs_in_halves: bool,

    states: IdVec<QueryId, QueryState>,
    vacant: Vec<QueryId>,
    cut: CutQueries,
    /// What counts against each tenant's `queue_limit`.
    queued: IdVec<TenantId, u32>,
    arrivals: u64,
    /// Sources whose timer is set or has gone off in this instant.
    pending_sources: usize,
    /// This instant's submissions of one source.
    drawn: Vec<Submission>,
    /// Those that began to wait since the demand for VMs was last counted.
    uncounted: Vec<QueryId>,
    /// Those that lost their worker in this instant.
    displaced: Vec<QueryId>,
    /// The other parts of the queries that were lost in this instant.
    orphans: Vec<QueryId>,
    /// This instant's arrivals that are rejected unless enough of their tenants' queries start.
    over_limit: Vec<QueryId>,
    too_large: u64,
    overflowed: bool,
}

impl Queries {
    pub fn new(
        tenancy: &Arc<Tenancy>,
        extra_cpu: Duration,
        cluster: Cluster,
        worker_vms: WorkerVms,
        dispatcher: Box<dyn Dispatcher>,
        platform: &Platform,
        seed: u64,
    ) -> Queries {
        Queries {
            tenancy: Arc::clone(tenancy),
            waiting: Waiting::new(&cluster),
            rounding: Rounding::new(&cluster, platform),
            cluster,
            runs_in_halves: dispatcher.follows_progress(),
            dispatcher,
            worker_vms,
            sources: Sources::new(tenancy, seed),
            statistics: Statistics::new(tenancy),
            extra_cpu,
            states: IdVec::default(),
            vacant: Vec::new(),
            cut: CutQueries::default(),
            queued: IdVec::filled(tenancy.tenants.len(), 0),
            arrivals: 0,
            pending_sources: 0,
            drawn: Vec::new(),
            uncounted: Vec::new(),
            displaced: Vec::new(),
            orphans: Vec::new(),
            over_limit: Vec::new(),
            too_large: 0,
            overflowed: false,
        }
    }

    pub fn begin(&mut self, cloud: &mut Cloud) {
        self.dispatcher.prepare(&self.cluster, cloud.seed());
        cloud.meter_leases(self.statistics.steady_state());
        self.worker_vms.move_in(&self.cluster, Tag { kind: DATABASES, ..Tag::default() }, cloud);
        if cloud.wants_details() {
            self.statistics.keep_details();
        }
        for source in self.sources.ids() {
            let time = self.sources.first_time(source);
            self.expect(source, time, cloud.cause(), cloud);
        }
    }

    #[inline]
    fn under_way(&self) -> usize {
        self.states.len() - self.vacant.len()
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.pending_sources == 0 && self.under_way() == 0
    }

    #[inline]
    pub fn refresh(&mut self, cloud: &mut Cloud) {
        self.worker_vms.refresh(&mut self.cluster, &mut *self.dispatcher, cloud);
    }

    fn report_unfinished(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let mut left = Vec::new();
        for (id, state) in self.states.entries().filter(|(_, state)| state.stage != Stage::Ended) {
            if state.part_of.is_none_or(|whole| self.cut.lose(whole).is_some()) {
                left.push(&self.cluster.queries[id]);
                self.statistics.lose(&self.cluster.queries[id], cloud.now(), Loss::Unfinished);
            }
        }
        let Some(oldest) = left.iter().min_by_key(|query| query.order) else { return };
        let needs = match (oldest.slots, oldest.memory) {
            (1, Bytes::ZERO) => String::new(),
            (1, memory) => format!(" with {memory} of memory"),
            (slots, Bytes::ZERO) => format!(" with {slots} slots"),
            (slots, memory) => format!(" with {slots} slots and {memory} of memory"),
        };
        let name = &self.tenancy.tenants[oldest.tenant].name;
        outcome.unfinished.push(format!(
            "{} of the queries never ran, the oldest being one of `{name}`: no worker{needs} is left to take it",
            left.len()
        ));
    }

    pub fn add_totals(&self, now: Time, totals: &mut Totals) {
        totals.waiting += self.queued.iter().copied().map(u64::from).sum::<u64>();
        self.statistics.add_totals(now, totals);
    }

    pub fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report_unfinished(cloud, outcome);
        let (cost, workers) = self.worker_vms.totals(cloud);
        self.statistics.report(cost, workers, outcome);
        if let Some(cost) = monthly_cost(self.statistics.steady_state(), cloud) {
            outcome.metrics.set_after(&metric::COST_PER_TENANT, &metric::COST_PER_MONTH, cost.0);
        }
        if self.worker_vms.disk() > Bytes::ZERO {
            outcome.metrics.set(&metric::ISOLATION_DISK_BYTES, self.worker_vms.disk().0 as f64);
        }
        if self.cut.count() > 0 {
            outcome.metrics.set(&metric::QUERIES_CUT, self.cut.count() as f64);
        }
        self.dispatcher.report(&mut outcome.metrics);
        if self.too_large > 0 {
            let count = self.too_large;
            outcome.warnings.push(format!(
                "{count} queries drew more memory than any of their workers has, and were rejected"
            ));
        }
        if self.overflowed {
            outcome.warnings.push(format!(
                "the workers are overloaded: queries were rejected while the limit of {MAX_UNDER_WAY} were under way"
            ));
        }
    }
}
