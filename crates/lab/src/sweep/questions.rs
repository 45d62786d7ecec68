//! What an experiment asks of its runs. Axes and levels are given by their positions in the grid.

use serde::{Deserialize, Serialize};

use super::{Grid, Status};

/// Everything that the report is to answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Questions {
    /// The metrics to summarise and compare. Without any, the headline metrics are taken.
    pub metrics: Vec<String>,
    /// Metrics of which more is better, beside those known to be.
    pub higher_is_better: Vec<String>,
    /// What is compared, unless nothing is varied.
    pub contrast: Option<Contrast>,
    /// The best variant to look for.
    pub goal: Option<Goal>,
    /// Other people's results.
    pub published: Vec<PublishedFigure>,
}

/// The rivals in a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contrast {
    /// The axis whose levels are the rivals.
    pub by: usize,
    /// The levels that the others are measured against.
    pub baselines: Vec<usize>,
    /// The axes whose levels are cases to generalise over.
    pub across: Vec<usize>,
}

/// What a goal makes least or greatest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// A metric's mean.
    Metric(String),
    /// The level of a numeric axis.
    Axis(usize),
}

/// Limits on a metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// The metric.
    pub metric: String,
    /// The least allowed.
    pub min: Option<f64>,
    /// The most allowed.
    pub max: Option<f64>,
    /// The share of the runs that must keep them. Without one, the whole interval of the mean must.
    #[serde(default)]
    pub share: Option<f64>,
}

/// A search for the best variant within bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// What is best.
    pub objective: Objective,
    /// Whether the best is the greatest.
    pub maximize: bool,
    /// What must hold.
    pub bounds: Vec<Bound>,
    /// Each combination of these axes' levels gets an answer of its own.
    pub for_each: Vec<usize>,
}

/// What a published number measures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The metric itself.
    Value,
    /// The metric over that of this level of the compared axis.
    Ratio(usize),
    /// The percent change from this level of the compared axis.
    ChangePercent(usize),
}

impl Measure {
    /// The level that it is measured against.
    pub fn baseline(self) -> Option<usize> {
        match self {
            Measure::Value => None,
            Measure::Ratio(baseline) | Measure::ChangePercent(baseline) => Some(baseline),
        }
    }
}

/// A number from the literature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublishedFigure {
    /// Where it was published.
    pub source: String,
    /// The metric that corresponds to it.
    pub metric: String,
    /// The variants that correspond to it, as pairs of an axis and a level.
    pub levels: Vec<(usize, usize)>,
    /// What it measures.
    pub measure: Measure,
    /// The number.
    pub figure: f64,
    /// A remark, perhaps empty.
    pub note: String,
}

impl Questions {
    /// Whether a run that ends so has gone wrong. To a goal, a variant that cannot run is only a miss.
    pub fn is_trouble(&self, status: Status) -> bool {
        status != Status::Ok && (status != Status::Infeasible || self.goal.is_none())
    }

    /// Whether every axis and level that is named is in the grid. Only an edited manifest fails this.
    pub(super) fn fit(&self, grid: &Grid) -> bool {
        let has =
            |axis: usize, level: usize| grid.axes.get(axis).is_some_and(|axis| level < axis.levels.len());
        let has_all = |axes: &[usize]| axes.iter().all(|&axis| has(axis, 0));
        let is_rival = |level: usize| self.contrast.as_ref().is_some_and(|contrast| has(contrast.by, level));
        let contrast = |contrast: &Contrast| {
            is_rival(0) && has_all(&contrast.across) && contrast.baselines.iter().copied().all(is_rival)
        };
        let goal = |goal: &Goal| match goal.objective {
            Objective::Axis(axis) if !has(axis, 0) => false,
            _ => has_all(&goal.for_each),
        };
        let figure = |figure: &PublishedFigure| {
            figure.levels.iter().all(|&(axis, level)| has(axis, level))
                && figure.measure.baseline().is_none_or(is_rival)
        };
        self.contrast.iter().all(contrast) && self.goal.iter().all(goal) && self.published.iter().all(figure)
    }
}
