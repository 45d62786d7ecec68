//! One variant's values of one metric. No statistic is drawn from a sample that lacks a run.

use crate::stats::{self, Estimate};
use crate::sweep::{Results, Status};

/// What the names of the index's metrics start with.
pub(super) const INDEX: &str = "index.";

/// A metric's name up to its last dot, such as `tenant.acme.`, and the rest.
pub(super) fn split_owner(metric: &str) -> (&str, &str) {
    metric.split_at(metric.rfind('.').map_or(0, |dot| dot + 1))
}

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
        Summary { mean, lost_share: self.lost_share(&[variant], column) }
    }

    /// For a time or the cost, the share of these variants' queries that were never completed, unless it is 0.
    pub(super) fn lost_share(&self, variants: &[usize], column: usize) -> Option<f64> {
        let name = &self.metrics()[column];
        let (whose, own_name) = split_owner(name);
        ["latency_", "wait_", "worst_tenant_", "makespan_", "cost_usd"]
            .iter()
            .find(|start| own_name.starts_with(*start))?;
        let share = match whose {
            "" => self.lost_by(variants, "").or_else(|| self.lost_by(variants, INDEX)),
            _ => self.lost_by(variants, whose),
        };
        share.filter(|&share| share > 0.0)
    }

    /// The share of queries that were never completed, of those whose metrics start with `whose`: all tenants'
    /// (nothing), one tenant's (`tenant.NAME.`) or the index's.
    pub(super) fn lost_by(&self, variants: &[usize], whose: &str) -> Option<f64> {
        let things = if whose == INDEX { "operations" } else { "queries" };
        let sum = |fate: &str| -> Option<f64> {
            Some(self.total(variants, self.column(&format!("{whose}{things}_{fate}"))?).ok()?.iter().sum())
        };
        let submitted = sum("submitted").filter(|&count| count > 0.0)?;
        Some(1.0 - sum("completed")? / submitted)
    }
}

/// The mean of a sample, which has a value for each of at least one replication.
pub(super) fn mean_of(sample: &[f64]) -> Estimate {
    stats::mean(sample).expect("a sweep has at least one replication")
}
