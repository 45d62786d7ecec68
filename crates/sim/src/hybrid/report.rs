//! What was planned, beside what happened.

use std::ops::Deref;

use cumulo_model::Time;
use cumulo_model::hybrid::{Instance, Plan, PlanOf, Share, Side, Spend};
use cumulo_model::metric::hybrid as metric;
use cumulo_model::outcome::Outcome;
use cumulo_model::units::{Duration, Money, percent};

use super::{HybridDriver, Proof, may_split, split};
use crate::{Cloud, Workload};

/// Half a micro-dollar: the bill is summed in floats.
const BILLING_ERROR: f64 = 5e-7;

pub(super) fn milliseconds(count: u64) -> Duration {
    Duration(count.saturating_mul(1_000_000))
}

fn planned_time(plan: &PlanOf<impl Deref<Target = Instance>>) -> Duration {
    milliseconds(plan.loads().longest_ms())
}

/// The share of `time_ms` that the optimum may yet be shorter by.
fn gap(time_ms: u64, proof: Proof) -> f64 {
    time_ms.saturating_sub(proof.lower_bound_ms) as f64 / time_ms.max(1) as f64
}

impl HybridDriver {
    pub(super) fn report(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let finished = self.report_runs(outcome);
        self.report_time(finished, outcome);
        self.report_spend(cloud, outcome);
        self.report_proof(outcome);
        self.report_arrivals(finished, outcome);
        outcome.summary.hybrid = Some(self.summary(cloud));
        if cloud.wants_details() {
            outcome.tables.extend([self.partition_table(), self.disclosure_table()]);
        }
    }

    /// Accounts for every run, and returns whether all were completed.
    fn report_runs(&self, outcome: &mut Outcome) -> bool {
        let mut completed = 0;
        let mut unfinished = 0;
        for (id, progress) in self.progress.entries() {
            let query = self.query(id);
            let share = self.placing.plan.share(id);
            let sides = [(Side::Private, share < Share::ALL), (Side::Public, share > Share::NONE)];
            let stuck = sides
                .into_iter()
                .find(|&(side, has_part)| has_part && self.clusters[side as usize].current().is_some());
            let left = query.frequency - progress.completed;
            completed += progress.completed;
            unfinished += left;
            if left > 0 {
                let reason = match stuck {
                    _ if progress.given_up => {
                        format!("it failed, having used up its {} retries", self.hybrid.retries.0)
                    }
                    Some((side, _)) => {
                        format!("no {} VM can run it", side.name())
                    }
                    None => "its data cannot cross between the two sides".to_owned(),
                };
                outcome.unfinished.push(format!(
                    "hybrid query `{}`, {left} of {} runs: {reason}",
                    query.name, query.frequency
                ));
            }
        }
        outcome.metrics.set(&metric::RUNS_COMPLETED, completed as f64);
        outcome.metrics.set(&metric::RUNS_UNFINISHED, unfinished as f64);
        outcome.metrics.set(&metric::WASTED, self.wasted.seconds());
        unfinished == 0
    }

    fn report_time(&self, finished: bool, outcome: &mut Outcome) {
        let plan = &self.placing.plan;
        let planned = planned_time(plan);
        let planned_private = planned_time(&Plan::all_private(plan.instance()));
        outcome.metrics.set(&metric::PLANNED_TIME, planned.seconds());
        outcome.metrics.set(&metric::PLANNED_ALL_PRIVATE_TIME, planned_private.seconds());
        outcome.metrics.set(&metric::PLANNED_TIME_RATIO, planned.seconds() / planned_private.seconds());
        if !finished {
            return;
        }
        let time = Duration::between(
            Time::ZERO,
            self.progress.iter().map(|query| query.finish).max().unwrap_or_default(),
        );
        outcome.metrics.set(&metric::TIME, time.seconds());
    }

    fn report_spend(&self, cloud: &Cloud, outcome: &mut Outcome) {
        let planned = self.placing.plan.spend();
        let limits = self.hybrid.instance.limits;
        let bill = cloud.bill();
        let platform = cloud.platform();
        let share = |vm| {
            Money((platform.vm(vm).price * bill.vms[vm].billed).0 * bill.vms[vm].share(Workload::Hybrid))
        };
        let money = platform.vms_in(self.hybrid.public).map(share).sum::<Money>() + self.data.cost;
        let sent = self.data.sent_cells(cloud);
        let metrics = &mut outcome.metrics;
        metrics.set(&metric::PLANNED_MONEY, planned.money().0);
        metrics.set(&metric::MONEY, money.0);
        metrics.set(&metric::DISCLOSURE_CELLS, planned.cells as f64);
        metrics.set(&metric::DISCLOSURE_SENT_CELLS, sent as f64);
        metrics.set(&metric::QUERIES_PUBLIC, self.placing.plan.public_queries().count() as f64);
        if self.hybrid.instance.queries.iter().any(|query| query.division.is_some()) {
            metrics.set(&metric::QUERIES_SPLIT, self.placing.plan.split_queries().count() as f64);
        }
        metrics.set(&metric::UPLOAD_BYTES, self.data.uploaded.0 as f64);
        metrics.set(&metric::UPLOAD_END, self.data.last_upload.seconds());
        metrics.set(&metric::RESULT_BYTES, self.data.returned.0 as f64);
        let overrun = Some(money - limits.money()).filter(|over| over.0 > BILLING_ERROR);
        metrics.set(&metric::BUDGET_OVERRUN, overrun.unwrap_or_default().0);

        outcome.warnings.extend(broken_limits(planned, limits));
        if let Some(over) = overrun.filter(|_| planned.micro_dollars <= limits.micro_dollars) {
            outcome.warnings.push(format!(
                "the hybrid plan overruns its budget of {} by {over}: it was planned at {}, which leaves out \
                 the price of uploads, booting, rounded leases, waiting and repeated work",
                limits.money(),
                planned.money()
            ));
        }
    }

    fn report_proof(&self, outcome: &mut Outcome) {
        if self.placing.rehearsed.is_some() {
            outcome
                .metrics
                .set(&metric::REPLANNED, f64::from(u8::from(self.placing.first_failure().is_some())));
        }
        let Some(proof) = self.placing.proof else { return };
        let gap = gap(self.placing.plan.loads().longest_ms(), proof);
        outcome.metrics.set(&metric::PLANNED_LOWER_BOUND, milliseconds(proof.lower_bound_ms).seconds());
        outcome.metrics.set(&metric::GAP_SHARE, gap);
        outcome.metrics.set(&metric::SEARCH_COMPLETE, f64::from(u8::from(proof.complete)));
        outcome.metrics.set(&metric::SEARCH_NODES, proof.nodes as f64);
        if !proof.complete {
            let verdict = if gap == 0.0 {
                "proven optimal".to_owned()
            } else {
                format!("proven within {} of the optimum", percent(gap))
            };
            outcome.warnings.push(format!(
                "the partitioner stopped at its limit of {} nodes, with a plan {verdict}",
                proof.nodes
            ));
        }
    }

    /// Compares the sides that were chosen on arrival with those that hindsight would choose.
    fn report_arrivals(&mut self, finished: bool, outcome: &mut Outcome) {
        if self.hybrid.arrivals.is_none() {
            return;
        }
        if finished {
            let ran = self.progress.iter().filter(|query| query.completed > 0);
            let total: f64 =
                ran.clone().map(|query| Duration::between(query.arrival, query.finish).seconds()).sum();
            outcome.metrics.set(&metric::RESPONSE_MEAN, total / ran.count() as f64);
        }
        let instance = &self.hybrid.instance;
        let Some(partitioner) = &mut self.offline else { return };
        let Ok(mut partition) = partitioner.partition(instance) else { return };
        let online = &self.placing.plan;
        let mut offline = Plan::with_public(instance, partition.public);
        if may_split(&**partitioner, instance) {
            offline = split(&mut **partitioner, offline);
            partition.proof = None;
        }
        // A search with a tolerance may stop just short of a plan that was found online.
        if online.spend().fits(instance.limits) && planned_time(online) < planned_time(&offline) {
            offline = Plan::with_shares(instance, online.shares());
        }
        let ratio = planned_time(online).seconds() / planned_time(&offline).seconds();
        outcome.metrics.set(&metric::PLANNED_OFFLINE_TIME, planned_time(&offline).seconds());
        outcome.metrics.set(&metric::ONLINE_RATIO, ratio);
        if let Some(proof) = partition.proof.filter(|proof| !proof.complete) {
            let gap = percent(gap(offline.loads().longest_ms(), proof));
            outcome.warnings.push(format!("the offline optimum is proven only to within {gap}"));
        }
    }
}

fn broken_limits(planned: Spend, limits: Spend) -> impl Iterator<Item = String> {
    let money = (planned.micro_dollars > limits.micro_dollars).then(|| {
        format!("the hybrid plan breaks the money limit: {}, against {}", planned.money(), limits.money())
    });
    let cells = (planned.cells > limits.cells).then(|| {
        format!(
            "the hybrid plan breaks the disclosure limit: {} sensitive cells, against {}",
            planned.cells, limits.cells
        )
    });
    money.into_iter().chain(cells)
}
