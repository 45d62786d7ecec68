//! Whether a variant keeps a bound: by its mean's whole interval, or in a share of its runs.

use crate::stats::Estimate;
use crate::sweep::{Bound, Results};

/// A sum of rounded times or prices that exactly fills a bound may pass it by this share.
const ROUNDING: f64 = 1e-9;

impl Bound {
    /// By how much these ends pass the limits, as a share of each.
    pub(super) fn miss(&self, (low, high): (f64, f64)) -> f64 {
        let share = |excess: f64, limit: f64| {
            let share = if limit == 0.0 { excess } else { excess / limit.abs() };
            if share > ROUNDING { share } else { 0.0 }
        };
        self.min.map_or(0.0, |min| share(min - low, min)) + self.max.map_or(0.0, |max| share(high - max, max))
    }

    /// How many of so many runs must keep it, if it has a share.
    pub fn runs_needed(&self, runs: usize) -> Option<usize> {
        Some(((self.share? * runs as f64 * (1.0 - ROUNDING)).ceil() as usize).clamp(1, runs))
    }

    /// The fewest runs that can tell its share from all runs, since one of them may break it.
    pub fn runs_to_show_share(&self) -> Option<usize> {
        self.share
            .filter(|&share| share < 1.0)
            .map(|share| ((1.0 - ROUNDING) / (1.0 - share)).ceil() as usize)
    }
}

impl Results {
    fn bounded_values(&self, variant: usize, bound: &Bound) -> Option<Vec<f64>> {
        self.sample(variant, self.column(&bound.metric)?).ok()
    }

    /// How many of the variant's runs keep the limits, if they all have the metric.
    pub fn runs_keeping(&self, variant: usize, bound: &Bound) -> Option<usize> {
        let values = self.bounded_values(variant, bound)?;
        Some(values.iter().filter(|&&value| bound.miss((value, value)) == 0.0).count())
    }

    /// What must be within the limits: the mean or, with a share, the worst run of the best that make it up.
    pub fn bounded(&self, variant: usize, bound: &Bound) -> Option<Estimate> {
        let mut values = self.bounded_values(variant, bound)?;
        let Some(needed) = bound.runs_needed(values.len()) else {
            return Some(super::sample::mean_of(&values));
        };
        let beyond = |value: f64| {
            let above = bound.max.map_or(f64::MIN, |max| value - max);
            above.max(bound.min.map_or(f64::MIN, |min| min - value))
        };
        values.sort_by(|&a, &b| beyond(a).total_cmp(&beyond(b)));
        Some(Estimate { value: values[needed - 1], interval: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_rounded_up_to_whole_runs_but_not_by_rounding_errors() {
        let bound = |share| Bound { metric: String::new(), min: None, max: Some(0.3), share: Some(share) };
        let needed = [(0.95, 40), (0.95, 30), (0.07, 100), (1.0, 7), (0.001, 3)];
        assert_eq!(needed.map(|(share, runs)| bound(share).runs_needed(runs).unwrap()), [38, 29, 7, 7, 1]);
        assert_eq!(
            [0.9, 0.95, 1.0].map(|share| bound(share).runs_to_show_share()),
            [Some(10), Some(20), None]
        );
        assert_eq!(bound(1.0).miss((0.1 + 0.2, 0.1 + 0.2)), 0.0);
    }
}
