//! The best variant whose whole interval meets the bounds.

use crate::stats::Estimate;
use crate::sweep::{Bound, Goal, Objective, Results};

/// The answer to a goal, for one combination of its `for_each` axes.
#[derive(Clone, Copy, Debug)]
pub struct GoalAnswer {
    /// A variant with that combination.
    pub group: usize,
    /// The best variant, if any meets the bounds. Of equals, the first.
    pub best: Option<usize>,
    /// How many variants meet the bounds.
    pub meeting: usize,
    /// How many could not be judged, for want of runs.
    pub unjudged: usize,
    /// How many there are.
    pub variants: usize,
}

impl Bound {
    fn holds(&self, mean: Estimate) -> bool {
        let (low, high) = mean.span();
        self.min.is_none_or(|min| low >= min) && self.max.is_none_or(|max| high <= max)
    }
}

/// A query that is lost takes for ever, so a time stays within a bound only if its percentile leaves those out.
fn may_be_lost(metric: &str) -> f64 {
    let shares = [("_p50_s", 0.5), ("_p95_s", 0.05), ("_p99_s", 0.01), ("_usd", 1.0)];
    shares.iter().find(|(ending, _)| metric.ends_with(ending)).map_or(0.0, |&(_, share)| share)
}

/// The variant's score, of which less is better, and whether it meets the bounds.
fn judge(results: &Results, goal: &Goal, variant: usize) -> Option<(f64, bool)> {
    let grid = &results.manifest.grid;
    let mean = |metric: &str| results.summary(variant, results.column(metric)?).mean.ok();
    // Whatever the goal reads, every run must have finished its work.
    mean("makespan_s")?;
    let score = match &goal.objective {
        Objective::Metric(metric) => mean(metric)?.value,
        Objective::Axis(axis) => grid.axes[*axis].numbers.as_ref()?[grid.position(variant, *axis)],
    };
    let holds = |bound: &Bound| {
        let lost = results.summary(variant, results.column(&bound.metric)?).lost_share.unwrap_or(0.0);
        Some(bound.holds(mean(&bound.metric)?) && (bound.max.is_none() || lost <= may_be_lost(&bound.metric)))
    };
    let held: Option<Vec<bool>> = goal.bounds.iter().map(holds).collect();
    Some((if goal.maximize { -score } else { score }, !held?.contains(&false)))
}

pub(super) fn answers(results: &Results, goal: &Goal) -> Vec<GoalAnswer> {
    let grid = &results.manifest.grid;
    let answer = |group: usize| {
        let variants = grid.spread(group, &grid.other_axes(&goal.for_each));
        let judged: Vec<_> =
            variants.iter().filter_map(|&at| Some((at, judge(results, goal, at)?))).collect();
        let meeting = judged.iter().filter(|(_, (_, meets))| *meets);
        GoalAnswer {
            group,
            best: meeting.clone().min_by(|(_, a), (_, b)| a.0.total_cmp(&b.0)).map(|&(variant, _)| variant),
            meeting: meeting.count(),
            unjudged: variants.len() - judged.len(),
            variants: variants.len(),
        }
    };
    grid.spread(0, &goal.for_each).into_iter().map(answer).collect()
}
