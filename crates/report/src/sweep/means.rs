//! The variants' means of each reported metric, in one unit for all tables and charts.

use std::collections::BTreeSet;

use cumulo_lab::stats::Estimate;
use cumulo_lab::sweep::{Analysis, Bound, GoalAnswer, Grid, Results, Summary};

use super::words;
use crate::units::{Scaled, Show};

/// A bound's unit is kept unless the usual mean is this many of it.
const MAX_IN_UNIT: f64 = 1e5;

/// One metric's means.
#[derive(Clone, Debug)]
pub(super) struct Means<'a> {
    pub results: &'a Results,
    pub grid: &'a Grid,
    pub metric: usize,
    pub name: String,
    pub unit: Scaled,
    /// The goal's bound on it.
    pub bound: Option<&'a Bound>,
    /// The axes that each mean is also taken over.
    pub pooled: &'a [usize],
}

/// The reported metrics.
#[derive(Debug)]
pub(super) struct Columns<'a> {
    pub results: &'a Results,
    pub all: Vec<Means<'a>>,
    /// The variants that answer the goal.
    pub answers: BTreeSet<usize>,
}

impl<'a> Columns<'a> {
    pub fn new(results: &'a Results, analysis: &Analysis) -> Columns<'a> {
        Columns {
            results,
            all: analysis.metrics.iter().map(|&metric| Means::new(results, metric)).collect(),
            answers: analysis.goal.iter().filter_map(GoalAnswer::best).collect(),
        }
    }

    /// Those of a reported metric.
    pub fn of(&self, metric: usize) -> &Means<'a> {
        self.all.iter().find(|means| means.metric == metric).expect("the analysis speaks only of its metrics")
    }

    pub fn named(&self, name: &str) -> Option<&Means<'a>> {
        self.all.iter().find(|means| self.results.metrics()[means.metric] == name)
    }
}

impl<'a> Means<'a> {
    pub fn new(results: &'a Results, metric: usize) -> Means<'a> {
        let grid = &results.manifest.grid;
        let mut bounds = results.manifest.questions.goal.iter().flat_map(|goal| &goal.bounds);
        let bound = bounds.find(|bound| bound.metric == results.metrics()[metric]);
        let means = (0..grid.size()).filter_map(|variant| results.summary(variant, metric).mean.ok());
        let mut sizes: Vec<f64> = means.map(|mean| mean.value.abs()).filter(|&size| size > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        let median = sizes.get(sizes.len() / 2).copied().unwrap_or(0.0);
        let (name, unit) = words::metric(results, metric);
        let limit = bound.and_then(|bound| bound.max.or(bound.min)).filter(|&limit| limit != 0.0);
        let of_bound =
            limit.map(|limit| unit.scaled_like(limit)).filter(|unit| median < MAX_IN_UNIT * unit.size);
        let unit = of_bound.unwrap_or(unit.scaled(median));
        Means { results, grid, metric, name, unit, bound, pooled: &[] }
    }

    fn summary(&self, variant: usize) -> Summary {
        match self.pooled {
            [] => self.results.summary(variant, self.metric),
            axes => self.results.pooled_summary(&self.grid.spread(variant, axes), self.metric),
        }
    }

    pub fn mean(&self, variant: usize) -> Option<Estimate> {
        self.summary(variant).mean.ok()
    }

    pub fn lost_share(&self, variant: usize) -> Option<f64> {
        self.summary(variant).lost_share
    }

    /// "12.3 ± 0.4 s", with what it leaves out.
    pub fn text(&self, variant: usize) -> String {
        self.text_beside(variant, None)
    }

    /// The same, where the share of lost queries is `said` already.
    pub fn text_beside(&self, variant: usize, said: Option<f64>) -> String {
        let summary = self.summary(variant);
        let Ok(mean) = summary.mean else { return "no verdict".to_owned() };
        let text = self.unit.show_estimate(mean);
        match summary.lost_share {
            Some(share) if Some(share) != said => format!("{text} ({})", words::lost(share)),
            _ => text,
        }
    }
}
