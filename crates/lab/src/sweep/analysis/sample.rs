//! One variant's values of one metric. No statistic is drawn from a sample that lacks a run.

use cumulo_model::metric::{Loss, Queries};

use crate::stats::{self, Estimate};
use crate::sweep::{Results, Status};

/// Why a variant cannot be judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoVerdict {
    /// The variant.
    pub variant: usize,
    /// How many of its runs give no value.
    pub runs: usize,
    /// How the first of those ended. [`Status::Ok`] means that it does not have the metric.
    pub status: Status,
}

/// A variant's mean.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    /// The mean over all of its runs.
    pub mean: Result<Estimate, NoVerdict>,
    /// For a time or the cost, the share of the queries that it does not count because they were never completed.
    pub lost_share: Option<f64>,
}

impl Results {
    /// The variant's values, by seed.
    pub(super) fn sample(&self, variant: usize, column: usize) -> Result<Vec<f64>, NoVerdict> {
        let value = |run: usize| if self.status(run) == Status::Ok { self.value(run, column) } else { None };
        let mut values = Vec::with_capacity(self.manifest.replications);
        values.extend(self.runs_of(variant).filter_map(value));
        let runs = self.manifest.replications - values.len();
        let lacking = self.runs_of(variant).find(|&run| runs > 0 && value(run).is_none());
        lacking.map_or(Ok(values), |first| Err(NoVerdict { variant, runs, status: self.status(first) }))
    }

    /// The sum of several variants' values, by seed.
    pub(super) fn total(&self, variants: &[usize], column: usize) -> Result<Vec<f64>, NoVerdict> {
        let mut sums = vec![0.0; self.manifest.replications];
        for &variant in variants {
            for (sum, value) in sums.iter_mut().zip(self.sample(variant, column)?) {
                *sum += value;
            }
        }
        Ok(sums)
    }

    /// The variant's mean of the metric in this column.
    pub fn summary(&self, variant: usize, column: usize) -> Summary {
        let mean = self.sample(variant, column).map(|values| mean_of(&values));
        Summary { mean, lost_share: self.omitted_share(&[variant], column) }
    }

    /// The mean of the metric over several variants, with its interval over seeds.
    pub fn pooled_summary(&self, variants: &[usize], column: usize) -> Summary {
        let mean =
            self.total(variants, column).map(|sums| mean_of(&sums).map(|sum| sum / variants.len() as f64));
        Summary { mean, lost_share: self.omitted_share(variants, column) }
    }

    /// The share of these variants' queries that the metric leaves out as never completed, unless it is 0.
    pub(super) fn omitted_share(&self, variants: &[usize], column: usize) -> Option<f64> {
        let meaning = self.meaning(column);
        let Loss::Omitted { .. } = meaning.loss else { return None };
        let mut share = self.lost_by(variants, meaning.queries);
        // The makespan and the cost are also those of a run whose only queries are the index's.
        if share.is_none() && meaning.queries == Queries::TENANTS {
            share = self.lost_by(variants, Queries::INDEX);
        }
        share.filter(|&share| share > 0.0)
    }

    /// The share of these queries that were never completed.
    pub(super) fn lost_by(&self, variants: &[usize], queries: Queries) -> Option<f64> {
        let sum =
            |name: &str| -> Option<f64> { Some(self.total(variants, self.column(name)?).ok()?.iter().sum()) };
        let [submitted, completed] = queries.counts();
        let submitted = sum(&submitted).filter(|&count| count > 0.0)?;
        Some(1.0 - sum(&completed)? / submitted)
    }
}

/// The mean of a sample, which has a value for each of at least one replication.
pub(super) fn mean_of(sample: &[f64]) -> Estimate {
    stats::mean(sample).expect("a sweep has at least one replication")
}
