//! How whole workflows fared against their deadlines, budgets and yardsticks: overall, and for each entry.

use cumulo_model::Time;
use cumulo_model::metric::workflows as metric;
use cumulo_model::outcome::{Metrics, Outcome, Table};
use cumulo_model::units::{Duration, Money};

use super::WorkflowDriver;
use super::state::WorkflowState;
use crate::cloud::SplitId;
use crate::percentile::nearest_rank;
use crate::workflow::Terms;
use crate::{Cloud, Workload};

/// One entry of a scenario's `workflows`.
#[derive(Clone, Debug)]
pub struct EntryInfo {
    /// Its name.
    pub name: String,
    /// The position of its first workflow.
    pub first: u32,
    /// Whether its workflows have a budget.
    pub has_budget: bool,
}

/// How a workflow ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Completed,
    Rejected,
    Aborted,
    Unfinished,
}

/// A time over the fastest, unless that is 0 and the time is not.
fn slowdown(terms: Terms, finish: Time) -> Option<f64> {
    let taken = Duration::between(terms.start, finish);
    match terms.fastest {
        Duration::ZERO => (taken == Duration::ZERO).then_some(1.0),
        fastest => Some(taken.0 as f64 / fastest.0 as f64),
    }
}

/// A sum, and how many terms it has.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.count += 1;
    }

    /// It is not a number without terms, and is then left out of the metrics.
    fn value(self) -> f64 {
        self.sum / self.count as f64
    }
}

#[derive(Clone, Debug, Default)]
struct Score {
    /// By [`Fate`].
    counts: [u64; 4],
    times: Vec<Duration>,
    slowdown: Mean,
    worst_slowdown: Option<f64>,
    /// Of 1 / slowdown, and of its square.
    pace: Mean,
    pace_squares: f64,
    deadlines_met: Mean,
    tardiness: Mean,
    budgets_met: Mean,
    points: f64,
    cheapest: Money,
    planned_cost: Mean,
}

impl Score {
    fn add(&mut self, state: &WorkflowState, fate: Fate, finish: Time) {
        let terms = state.terms;
        self.counts[fate as usize] += 1;
        self.cheapest += terms.cheapest;
        if let Some(cost) = state.planned_cost.or((!state.is_admitted).then_some(Money::default())) {
            self.planned_cost.add(cost.0);
        }
        let is_completed = fate == Fate::Completed;
        let lateness = terms.lateness(finish);
        let is_in_time = is_completed && lateness == Duration::ZERO;
        let slowdown = slowdown(terms, finish).filter(|_| is_completed);
        if slowdown.is_some() || !is_completed {
            let pace = slowdown.map_or(0.0, |slowdown| 1.0 / slowdown);
            self.pace.add(pace);
            self.pace_squares += pace * pace;
        }
        if let Some(slowdown) = slowdown {
            self.slowdown.add(slowdown);
            self.worst_slowdown = Some(self.worst_slowdown.map_or(slowdown, |worst| worst.max(slowdown)));
        }
        if is_completed {
            self.times.push(Duration::between(terms.start, finish));
        }
        if is_in_time {
            self.points += libm::exp2(-f64::from(terms.priority));
        }
        if terms.deadline.is_some() {
            self.deadlines_met.add(f64::from(u8::from(is_in_time)));
            if is_completed {
                self.tardiness.add(lateness.seconds());
            }
        }
    }

    fn report(&mut self, owner: Option<&str>, cost: Money, metrics: &mut Metrics) {
        let mut set = |metric, value| metrics.set_for(metric, owner, value);
        let [completed, rejected, aborted, unfinished] = self.counts;
        set(&metric::WORKFLOWS_COMPLETED, completed as f64);
        set(&metric::WORKFLOWS_REJECTED, rejected as f64);
        set(&metric::WORKFLOWS_ABORTED, aborted as f64);
        if unfinished == 0 {
            let total: f64 = self.times.iter().map(|time| time.seconds()).sum();
            set(&metric::WORKFLOW_TIME_MEAN, total / completed as f64);
            self.times.sort_unstable();
            for (metric, percent) in [(&metric::WORKFLOW_TIME_P95, 95), (&metric::WORKFLOW_TIME_MAX, 100)] {
                set(metric, nearest_rank(&self.times, percent).map_or(f64::NAN, Duration::seconds));
            }
        }
        set(&metric::SLOWDOWN_MEAN, self.slowdown.value());
        set(&metric::SLOWDOWN_MAX, self.worst_slowdown.unwrap_or(f64::NAN));
        set(&metric::FAIRNESS, self.pace.sum * self.pace.value() / self.pace_squares);
        set(&metric::DEADLINES_MET, self.deadlines_met.value());
        set(&metric::TARDINESS_MEAN, self.tardiness.value());
        set(&metric::BUDGETS_MET, self.budgets_met.value());
        set(&metric::ENSEMBLE_SCORE, self.points);
        set(&metric::NORMALIZED_COST, cost.0 / self.cheapest.0);
        let count: u64 = self.counts.iter().sum();
        if count > 0 && self.planned_cost.count == count {
            set(&metric::PLANNED_COST, self.planned_cost.sum);
        }
    }
}

/// It is empty in a rehearsal.
#[derive(Clone, Debug, Default)]
pub(super) struct Scores {
    entries: Vec<(EntryInfo, Score)>,
    all: Score,
    /// The workflows with a budget, and that budget if they completed. Their costs are known only at the end.
    budgets: Vec<(u32, Option<Money>)>,
    by_entry: Option<SplitId>,
    by_workflow: Option<SplitId>,
}

impl Scores {
    pub fn new(entries: Vec<EntryInfo>) -> Scores {
        let entries = entries.into_iter().map(|entry| (entry, Score::default())).collect();
        Scores { entries, ..Scores::default() }
    }

    /// Has the cloud keep the costs that will be needed, of so many workflows.
    pub fn open_tabs(&mut self, workflows: u32, cloud: &mut Cloud) {
        let platform = cloud.platform();
        let has_prices = platform.groups().iter().any(|group| group.price.0 > 0.0)
            || platform.datacenters().iter().any(|site| site.egress_price.0 > 0.0)
            || platform.links().iter().any(|link| link.egress_price.is_some());
        if self.entries.is_empty() || !has_prices {
            return;
        }
        self.by_entry = Some(cloud.split_bill(self.entries.iter().map(|(entry, _)| entry.first).collect()));
        if cloud.wants_details() || self.entries.iter().any(|(entry, _)| entry.has_budget) {
            self.by_workflow = Some(cloud.split_bill((0..workflows).collect()));
        }
    }

    fn scores_of(&mut self, workflow: u32) -> impl Iterator<Item = &mut Score> {
        let after = self.entries.partition_point(|(entry, _)| entry.first <= workflow);
        let entry = self.entries[..after].last_mut();
        entry.map(|(_, score)| [score, &mut self.all]).into_iter().flatten()
    }

    pub fn add(&mut self, workflow: u32, state: &WorkflowState, fate: Fate, finish: Time) {
        self.scores_of(workflow).for_each(|score| score.add(state, fate, finish));
        if let Some(budget) = state.terms.budget {
            self.budgets.push((workflow, (fate == Fate::Completed).then_some(budget)));
        }
    }
}

fn paid(split: Option<SplitId>, payer: usize, cloud: &Cloud) -> Money {
    split.map_or(Money::default(), |split| cloud.paid(split)[payer])
}

impl WorkflowDriver {
    pub(super) fn report_scores(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let scores = &mut self.shared.scores;
        for &id in &self.shared.under_way {
            scores.add(id, &self.workflows[id].state, Fate::Unfinished, cloud.now());
        }
        for (workflow, budget) in std::mem::take(&mut scores.budgets) {
            let cost = paid(scores.by_workflow, workflow as usize, cloud);
            let is_kept = budget.is_some_and(|budget| !cost.exceeds(budget));
            scores.scores_of(workflow).for_each(|score| score.budgets_met.add(f64::from(u8::from(is_kept))));
        }
        let bill = cloud.bill();
        let others = Workload::ALL.into_iter().filter(|&workload| workload != Workload::Workflows);
        let cost = bill.total() - others.map(|workload| bill.share(workload)).sum();
        scores.all.report(None, Money(cost.0.max(0.0)), &mut outcome.metrics);
        for (position, (entry, score)) in scores.entries.iter_mut().enumerate() {
            score.report(Some(&entry.name), paid(scores.by_entry, position, cloud), &mut outcome.metrics);
        }
    }

    pub(super) fn workflow_table(&self, cloud: &Cloud) -> Table {
        const COLUMNS: &[&str] = &[
            "workflow",
            "start_s",
            "finish_s",
            "deadline_s",
            "fastest_s",
            "slowdown",
            "cost_usd",
            "status",
            "budget_usd",
            "cheapest_usd",
            "priority",
        ];
        let mut table = Table::new("workflows", COLUMNS);
        for id in self.submitted().filter(|&id| self.workflows.is_alive(id)) {
            let state = &self.workflows[id].state;
            let terms = state.terms;
            let (fate, finish) = match state.end {
                Some((fate, time)) => (fate, Some(time).filter(|_| fate == Fate::Completed)),
                None if state.is_under_way => (Fate::Unfinished, None),
                None => continue,
            };
            table.push([
                self.workflows[id].prepared.submission.name.as_str().into(),
                terms.start.into(),
                finish.into(),
                terms.deadline.into(),
                terms.fastest.into(),
                finish.and_then(|finish| slowdown(terms, finish)).into(),
                paid(self.shared.scores.by_workflow, id as usize, cloud).0.into(),
                ["completed", "rejected", "aborted", "unfinished"][fate as usize].into(),
                terms.budget.map(|budget| budget.0).into(),
                terms.cheapest.0.into(),
                u64::from(terms.priority).into(),
            ]);
        }
        table
    }
}
