//! The best variant whose whole interval meets the bounds, among those that do not lose more work than they must.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use cumulo_model::metric::{Loss, Meaning, Queries, cloud};

use crate::stats::{Estimate, NEGLIGIBLE};
use crate::sweep::{Bound, Goal, Objective, Results};

/// The answer to a goal, for one combination of its `for_each` axes.
#[derive(Clone, Copy, Debug)]
pub struct GoalAnswer {
    /// A variant with that combination.
    pub group: usize,
    /// The best variant, if any meets the bounds. Of equals, the first.
    pub best: Option<usize>,
    /// If none does, the one that misses them by least.
    pub closest: Option<usize>,
    /// How many variants meet the bounds.
    pub meeting: usize,
    /// How many more meet them, but were passed over for losing work.
    pub losing: usize,
    /// How many could not be judged, for want of runs.
    pub unjudged: usize,
    /// How many there are.
    pub variants: usize,
}

impl Bound {
    /// By how much the interval passes the limits, as a share of each.
    fn miss(&self, mean: Estimate) -> f64 {
        let (low, high) = mean.span();
        let share = |excess: f64, limit: f64| excess.max(0.0) / if limit == 0.0 { 1.0 } else { limit.abs() };
        self.min.map_or(0.0, |min| share(min - low, min)) + self.max.map_or(0.0, |max| share(high - max, max))
    }
}

/// A variant beside a goal. Less is better in each.
struct Standing {
    variant: usize,
    /// The share of queries lost beyond what a rival loses, and what the goal counts against it.
    shed: f64,
    /// The share of queries lost beyond what the bounds leave out.
    lost: f64,
    /// The sum of its misses.
    miss: f64,
    score: f64,
}

impl Standing {
    fn keeps_bounds(&self) -> bool {
        self.lost == 0.0 && self.miss == 0.0
    }

    fn meets(&self) -> bool {
        self.shed == 0.0 && self.keeps_bounds()
    }

    fn order(&self, other: &Standing) -> Ordering {
        self.shed
            .total_cmp(&other.shed)
            .then(self.lost.total_cmp(&other.lost))
            .then(self.miss.total_cmp(&other.miss))
            .then(self.score.total_cmp(&other.score))
    }
}

fn judge(results: &Results, goal: &Goal, variant: usize) -> Option<Standing> {
    let grid = &results.manifest.grid;
    let mean = |metric: &str| results.summary(variant, results.column(metric)?).mean.ok();
    // Whatever the goal reads, every run must have finished its work.
    mean(cloud::MAKESPAN.name)?;
    let score = match &goal.objective {
        Objective::Metric(metric) => mean(metric)?.value,
        Objective::Axis(axis) => grid.axes[*axis].numbers.as_ref()?[grid.position(variant, *axis)],
    };
    let mut standing = Standing {
        variant,
        shed: 0.0,
        lost: 0.0,
        miss: 0.0,
        score: if goal.maximize { -score } else { score },
    };
    for bound in &goal.bounds {
        let column = results.column(&bound.metric)?;
        let summary = results.summary(variant, column);
        standing.miss += bound.miss(summary.mean.ok()?);
        if bound.max.is_some()
            && let Some(lost) = summary.lost_share
            && let Loss::Omitted { allowed } = results.meaning(column).loss
        {
            standing.lost = standing.lost.max(lost - allowed);
        }
    }
    Some(standing)
}

/// The metrics that a goal holds down: those with a `max`, and the one that it minimises.
fn held_down(goal: &Goal) -> Vec<&str> {
    let mut metrics: Vec<&str> =
        goal.bounds.iter().filter(|bound| bound.max.is_some()).map(|bound| bound.metric.as_str()).collect();
    if let (Objective::Metric(metric), false) = (&goal.objective, goal.maximize) {
        metrics.push(metric);
    }
    metrics
}

/// Whether the goal holds down a metric that counts each lost query of `whose`.
fn counts_losses(goal: &Goal, whose: Queries) -> bool {
    held_down(goal)
        .into_iter()
        .map(Meaning::of)
        .any(|meaning| meaning.queries == whose && meaning.loss == Loss::Counted)
}

/// Lost queries take no time and cost little, so a variant that loses more than a rival must not win by it.
/// The queries of all tenants count, and of the index, and of each tenant that the goal names.
fn charge_for_losses(results: &Results, goal: &Goal, standings: &mut [Standing]) {
    let mut owners = BTreeSet::from([Queries::TENANTS, Queries::INDEX]);
    owners.extend(results.goal_metrics().map(|metric| Meaning::of(metric).queries));
    // What the goal allows all tenants together, it allows each.
    owners.retain(|&whose| {
        !counts_losses(goal, whose) && (whose == Queries::INDEX || !counts_losses(goal, Queries::TENANTS))
    });
    for whose in owners {
        let lost = |standing: &Standing| results.lost_by(&[standing.variant], whose);
        let Some(least) = standings.iter().filter_map(lost).reduce(f64::min) else { continue };
        for standing in standings.iter_mut() {
            let excess = lost(standing).unwrap_or(least) - least;
            if excess > NEGLIGIBLE {
                standing.shed = standing.shed.max(excess);
            }
        }
    }
}

pub(super) fn answers(results: &Results, goal: &Goal) -> Vec<GoalAnswer> {
    let grid = &results.manifest.grid;
    let answer = |group: usize| {
        let variants = grid.spread(group, &grid.other_axes(&goal.for_each));
        let mut judged: Vec<Standing> = variants.iter().filter_map(|&at| judge(results, goal, at)).collect();
        charge_for_losses(results, goal, &mut judged);
        let first = judged.iter().min_by(|a, b| a.order(b));
        GoalAnswer {
            group,
            best: first.filter(|first| first.meets()).map(|first| first.variant),
            closest: first.filter(|first| !first.meets()).map(|first| first.variant),
            meeting: judged.iter().filter(|standing| standing.meets()).count(),
            losing: judged.iter().filter(|standing| standing.keeps_bounds() && !standing.meets()).count(),
            unjudged: variants.len() - judged.len(),
            variants: variants.len(),
        }
    };
    grid.spread(0, &goal.for_each).into_iter().map(answer).collect()
}
