//! Variants against their baselines, paired by seed.

use cumulo_model::metric::Better;

use super::sample::{NoVerdict, mean_of};
use crate::stats::{self, Estimate, SIGNIFICANCE, Test};
use crate::sweep::{Contrast, Results};

/// Where a variant stands against its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Below it: significantly after Holm's adjustment, or because nothing is drawn.
    Lower,
    /// Above it, likewise.
    Higher,
    /// Equal every time.
    Same,
    /// The difference may be noise.
    Unclear,
    /// There is one pair, so nothing is known of the noise.
    Untested,
}

impl Verdict {
    fn of(test: Test, no_change: f64, holm_p: Option<f64>) -> Verdict {
        match test.estimate {
            _ if holm_p.is_some_and(|p| p >= SIGNIFICANCE) => Verdict::Unclear,
            Estimate { interval: None, .. } => Verdict::Untested,
            Estimate { value, .. } if value < no_change => Verdict::Lower,
            Estimate { value, .. } if value > no_change => Verdict::Higher,
            _ => Verdict::Same,
        }
    }

    /// Its word in tables.
    pub fn word(self) -> &'static str {
        match self {
            Verdict::Lower => "lower",
            Verdict::Higher => "higher",
            Verdict::Same => "same",
            Verdict::Unclear => "unclear",
            Verdict::Untested => "untested",
        }
    }
}

/// How a variant differs from its baseline.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// The variant's mean.
    pub mean: f64,
    /// The baseline's mean.
    pub baseline_mean: f64,
    /// Variant minus baseline.
    pub test: Test,
    /// Variant over baseline, from summed values.
    pub ratio: Option<Estimate>,
    /// The p-value, adjusted for all the comparisons of the sweep.
    pub holm_p: Option<f64>,
}

impl Difference {
    /// Where the variant stands.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.test, 0.0, self.holm_p)
    }
}

/// How a variant differs from its baseline over several cases.
#[derive(Clone, Copy, Debug)]
pub struct Pooled {
    /// The geometric mean of the cases' ratios of means. There is none if a case has 0 on one side only.
    pub geometric: Option<Test>,
    /// Its p-value, adjusted for all the pooled comparisons of the sweep.
    pub holm_p: Option<f64>,
    /// Variant over baseline, from values summed over the cases. The interval is over seeds.
    pub total: Option<Estimate>,
    /// The cases in which the variant's mean is lower.
    pub lower: usize,
    /// The cases in which it is the same.
    pub same: usize,
    /// The cases in which it is higher.
    pub higher: usize,
    /// The metric's direction.
    pub better: Better,
}

impl Pooled {
    /// How many cases there are.
    pub fn cases(&self) -> usize {
        self.lower + self.same + self.higher
    }

    /// The variant's wins, ties and losses, if the metric has a direction.
    pub fn score(&self) -> Option<[usize; 3]> {
        match self.better {
            Better::Lower => Some([self.lower, self.same, self.higher]),
            Better::Higher => Some([self.higher, self.same, self.lower]),
            Better::Neither => None,
        }
    }

    /// Where the variant stands by the geometric mean.
    pub fn verdict(&self) -> Verdict {
        self.geometric.map_or(Verdict::Untested, |test| Verdict::of(test, 1.0, self.holm_p))
    }
}

/// A variant beside a baseline, in one metric.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<T = Difference> {
    /// The variant.
    pub variant: usize,
    /// The variant that it is measured against.
    pub baseline: usize,
    /// The metric's column.
    pub metric: usize,
    /// For a latency, the shares of the variant's and of the baseline's queries that were never completed.
    pub lost_shares: [Option<f64>; 2],
    /// What was found.
    pub result: Result<T, NoVerdict>,
}

/// A comparison over all cases. Its variant and baseline are those of the first case.
pub type Across = Comparison<Pooled>;

/// Compares each rival with each baseline, over the `pooled` axes together and on the others apart.
fn compare<T>(
    results: &Results,
    contrast: &Contrast,
    metrics: &[usize],
    pooled: &[usize],
    judge: impl Fn(&[usize], &[usize], usize) -> Result<T, NoVerdict>,
) -> Vec<Comparison<T>> {
    let grid = &results.manifest.grid;
    let mut comparisons = Vec::new();
    for variant in grid.spread(0, &grid.other_axes(pooled)) {
        // A baseline meets only those listed before it, so that no pair is tested twice.
        let own = grid.position(variant, contrast.by);
        for &level in contrast.baselines.iter().take_while(|&&level| level != own) {
            let baseline = grid.moved(variant, contrast.by, level);
            let sides = [variant, baseline].map(|side| grid.spread(side, pooled));
            comparisons.extend(metrics.iter().map(|&metric| Comparison {
                variant,
                baseline,
                metric,
                lost_shares: sides.each_ref().map(|side| results.omitted_share(side, metric)),
                result: judge(&sides[0], &sides[1], metric),
            }));
        }
    }
    comparisons
}

fn adjust<T>(
    comparisons: &mut [Comparison<T>],
    p_values: impl Fn(&mut T) -> (Option<f64>, &mut Option<f64>),
) {
    let judged = comparisons.iter_mut().filter_map(|comparison| comparison.result.as_mut().ok());
    let (raw, places): (Vec<_>, Vec<_>) = judged.map(p_values).unzip();
    for (place, adjusted) in places.into_iter().zip(stats::holm(&raw)) {
        *place = adjusted;
    }
}

/// How one variant differs from another in a metric.
pub(super) fn difference(
    results: &Results,
    variant: usize,
    baseline: usize,
    metric: usize,
) -> Result<Difference, NoVerdict> {
    let ours = results.sample(variant, metric)?;
    let theirs = results.sample(baseline, metric)?;
    let mut test = stats::paired_difference(&ours, &theirs).expect("a sweep has at least one replication");
    let mut ratio = stats::paired_ratio(&ours, &theirs);
    if test.p_value.is_none() && (results.is_random(variant) || results.is_random(baseline)) {
        test = test.of_drawn(ours.len(), 0.0);
        if test.estimate.interval.is_none() {
            ratio = ratio.map(|ratio| Estimate { interval: None, ..ratio });
        }
    }
    Ok(Difference {
        mean: mean_of(&ours).value,
        baseline_mean: mean_of(&theirs).value,
        test,
        ratio,
        holm_p: None,
    })
}

pub(super) fn each(results: &Results, contrast: &Contrast, metrics: &[usize]) -> Vec<Comparison> {
    let mut comparisons = compare(results, contrast, metrics, &[], |ours, theirs, metric| {
        difference(results, ours[0], theirs[0], metric)
    });
    adjust(&mut comparisons, |found| (found.test.p_value, &mut found.holm_p));
    comparisons
}

pub(super) fn across(results: &Results, contrast: &Contrast, metrics: &[usize]) -> Vec<Across> {
    // One case is no sample of cases, and its own comparison says all that is known.
    if results.manifest.grid.spread(0, &contrast.across).len() == 1 {
        return Vec::new();
    }
    let mut comparisons = compare(results, contrast, metrics, &contrast.across, |ours, theirs, metric| {
        let total = stats::paired_ratio(&results.total(ours, metric)?, &results.total(theirs, metric)?);
        let better = results.meaning(metric).better;
        let mut pooled =
            Pooled { geometric: None, holm_p: None, total, lower: 0, same: 0, higher: 0, better };
        let mut ratios = Vec::new();
        for (&ours, &theirs) in ours.iter().zip(theirs) {
            let case = difference(results, ours, theirs, metric)?;
            let change = case.test.estimate.value;
            ratios.push(if change == 0.0 { 1.0 } else { case.ratio.map_or(0.0, |ratio| ratio.value) });
            match change {
                0.0 => pooled.same += 1,
                ..0.0 => pooled.lower += 1,
                _ => pooled.higher += 1,
            }
        }
        pooled.geometric = stats::geometric_mean(&ratios);
        if ours.iter().chain(theirs).any(|&variant| results.is_random(variant)) {
            pooled.geometric = pooled.geometric.map(|test| test.of_drawn(ratios.len(), 1.0));
        }
        Ok(pooled)
    });
    adjust(&mut comparisons, |found| (found.geometric.and_then(|test| test.p_value), &mut found.holm_p));
    comparisons
}
