//! The best variant that keeps the bounds, among those that do not lose more work than they must.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use cumulo_model::metric::{Loss, Meaning, Queries, cloud};

use crate::stats::NEGLIGIBLE;
use crate::sweep::{Goal, Objective, Results, Status};

/// How a variant stands to a goal's bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// It keeps them all.
    Meets,
    /// Its means keep them, and one of their intervals does not.
    Uncertain,
    /// It keeps them, but was passed over for losing more work than a rival.
    LosesWork,
    /// It breaks one.
    Misses,
    /// It cannot run, which is a miss too.
    Infeasible,
    /// Some of its runs failed, left work unfinished or are missing.
    Unjudged,
}

/// The answer to a goal, for one combination of its `for_each` axes.
#[derive(Clone, Debug)]
pub struct GoalAnswer {
    /// Every variant with that combination: those that meet the bounds, best first, and then the others by how
    /// little they miss them. Of equals, the first comes first.
    pub ranking: Vec<(usize, Fit)>,
    /// The best of the [`Fit::Uncertain`] variants, if it would beat the answer.
    pub contender: Option<usize>,
}

impl GoalAnswer {
    /// The first of the ranking.
    pub fn first(&self) -> (usize, Fit) {
        self.ranking[0]
    }

    /// The best variant, if any meets the bounds.
    pub fn best(&self) -> Option<usize> {
        let (variant, fit) = self.first();
        (fit == Fit::Meets).then_some(variant)
    }

    /// How many variants stand so.
    pub fn count(&self, fit: Fit) -> usize {
        self.ranking.iter().filter(|ranked| ranked.1 == fit).count()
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
    /// The same, if its means had no intervals.
    miss_of_means: f64,
    score: f64,
}

impl Standing {
    fn fit(&self) -> Fit {
        match (self.lost > 0.0 || self.miss_of_means > 0.0, self.miss > 0.0, self.shed > 0.0) {
            (false, false, false) => Fit::Meets,
            (false, false, true) => Fit::LosesWork,
            (false, true, false) => Fit::Uncertain,
            _ => Fit::Misses,
        }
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
        miss_of_means: 0.0,
        score: if goal.maximize { -score } else { score },
    };
    for bound in &goal.bounds {
        let column = results.column(&bound.metric)?;
        let summary = results.summary(variant, column);
        let bounded = results.bounded(variant, bound)?;
        standing.miss += bound.miss(bounded.span());
        standing.miss_of_means += bound.miss((bounded.value, bounded.value));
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

fn answer(results: &Results, goal: &Goal, variants: &[usize]) -> GoalAnswer {
    let mut judged = Vec::new();
    let mut others = Vec::new();
    for &variant in variants {
        let is_infeasible = results.runs_of(variant).any(|run| results.status(run) == Status::Infeasible);
        match judge(results, goal, variant) {
            Some(standing) => judged.push(standing),
            None => others.push((variant, if is_infeasible { Fit::Infeasible } else { Fit::Unjudged })),
        }
    }
    charge_for_losses(results, goal, &mut judged);
    judged.sort_by(Standing::order);
    let best = judged.first().filter(|first| first.fit() == Fit::Meets);
    let contenders = judged.iter().filter(|standing| {
        standing.fit() == Fit::Uncertain && best.is_none_or(|best| standing.score < best.score)
    });
    GoalAnswer {
        contender: contenders.min_by(|a, b| a.score.total_cmp(&b.score)).map(|standing| standing.variant),
        ranking: judged.iter().map(|standing| (standing.variant, standing.fit())).chain(others).collect(),
    }
}

pub(super) fn answers(results: &Results, goal: &Goal) -> Vec<GoalAnswer> {
    let grid = &results.manifest.grid;
    let chosen = grid.other_axes(&goal.for_each);
    let groups = grid.spread(0, &goal.for_each);
    groups.into_iter().map(|group| answer(results, goal, &grid.spread(group, &chosen))).collect()
}
