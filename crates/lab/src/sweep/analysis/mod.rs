//! From a sweep's runs to the answers to its questions.

mod bound;
mod compare;
mod goal;
mod leaders;
mod published;
mod sample;

use cumulo_model::Problem;
use cumulo_model::metric::{Metric, cloud, hosts, index, mapreduce, tenants};

pub use compare::{Across, Comparison, Difference, Pooled, Verdict};
pub use goal::{Fit, GoalAnswer};
pub use leaders::{Field, Lead, Leaders};
pub use published::PublishedRow;
pub use sample::{NoVerdict, Summary};

use super::{Objective, Results, Status};

/// The metrics of an experiment that names none, as far as its runs have them.
static HEADLINES: [&Metric; 12] = [
    &tenants::LATENCY_MEAN,
    &tenants::LATENCY_P99,
    &index::LATENCY_MEAN,
    &mapreduce::JOB_TIME_MEAN,
    &cloud::MAKESPAN,
    &cloud::COST,
    &cloud::ENERGY,
    &hosts::CARBON,
    &hosts::ELECTRICITY,
    &hosts::OVERLOAD,
    &hosts::MIGRATIONS,
    &cloud::WAN_BYTES,
];

/// What it also has if a tenant has an SLA.
static SLA_HEADLINES: [&Metric; 2] = [&tenants::SLA_BREACHES, &tenants::TENANTS_MEETING_SLA];

/// The answers. Metrics are given by their columns in the [`Results`].
#[derive(Debug)]
pub struct Analysis {
    /// The metrics that are summarised and compared.
    pub metrics: Vec<usize>,
    /// Each variant beside each baseline, by metric.
    pub comparisons: Vec<Comparison>,
    /// The same over all the cases together, if the experiment has cases.
    pub across: Vec<Across>,
    /// The best and the cheapest rivals, unless a goal says what is best.
    pub leaders: Vec<Leaders>,
    /// The axes whose values all give the same metrics.
    pub idle_axes: Vec<usize>,
    /// The best variants, if the experiment has a goal.
    pub goal: Vec<GoalAnswer>,
    /// Our figures beside the published ones.
    pub published: Vec<PublishedRow>,
}

impl Results {
    /// Answers the experiment's questions, unless one names a metric that no run has.
    pub fn analyse(&self) -> Result<Analysis, Problem> {
        self.check_metrics()?;
        let metrics = self.chosen_metrics();
        let (comparisons, across) = match &self.manifest.questions.contrast {
            Some(contrast) => {
                (compare::each(self, contrast, &metrics), compare::across(self, contrast, &metrics))
            }
            None => Default::default(),
        };
        let questions = &self.manifest.questions;
        let goal = questions.goal.as_ref().map(|goal| goal::answers(self, goal)).unwrap_or_default();
        let leaders = match &questions.contrast {
            Some(contrast) if questions.goal.is_none() => {
                leaders::find(self, contrast, &metrics, &comparisons)
            }
            _ => Vec::new(),
        };
        let idle_axes = (0..self.manifest.grid.axes.len()).filter(|&axis| self.is_idle(axis)).collect();
        let published = published::rows(self);
        Ok(Analysis { metrics, comparisons, across, leaders, idle_axes, goal, published })
    }

    /// Whether the axis has several values, and every run finished with all the metrics of its twin on the first.
    fn is_idle(&self, axis: usize) -> bool {
        let grid = &self.manifest.grid;
        let is_alike = |(run, twin): (usize, usize)| {
            self.status(run) == Status::Ok
                && (0..self.metrics().len()).all(|column| self.value(run, column) == self.value(twin, column))
        };
        let twins = |variant| self.runs_of(variant).zip(self.runs_of(grid.moved(variant, axis, 0)));
        grid.axes[axis].levels.len() > 1 && (0..grid.size()).flat_map(twins).all(is_alike)
    }

    fn goal_metrics(&self) -> impl Iterator<Item = &String> {
        self.manifest.questions.goal.iter().flat_map(|goal| {
            let objective = if let Objective::Metric(name) = &goal.objective { Some(name) } else { None };
            goal.bounds.iter().map(|bound| &bound.metric).chain(objective)
        })
    }

    fn chosen_metrics(&self) -> Vec<usize> {
        let in_use = |name: &&str| {
            let value = |column| (0..self.manifest.runs()).filter_map(move |run| self.value(run, column));
            self.column(name).is_some_and(|column| value(column).any(|value| value != 0.0))
        };
        let asked = &self.manifest.questions.metrics;
        let mut names: Vec<&str> = asked.iter().chain(self.goal_metrics()).map(String::as_str).collect();
        if names.iter().all(|name| self.column(name).is_none()) {
            names.extend(HEADLINES.iter().map(|metric| metric.name).filter(in_use));
        }
        if asked.is_empty() && in_use(&tenants::TENANTS_WITH_SLA.name) {
            names.extend(SLA_HEADLINES.map(|metric| metric.name));
        }
        let mut columns: Vec<usize> = Vec::new();
        for column in names.into_iter().filter_map(|name| self.column(name)) {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        columns
    }

    fn check_metrics(&self) -> Result<(), Problem> {
        // Until the runs are in, a metric may yet turn up.
        if self.count(Status::Ok) == 0 || self.count(Status::Missing) > 0 {
            return Ok(());
        }
        let questions = &self.manifest.questions;
        let published = questions.published.iter().map(|figure| &figure.metric);
        let named = questions.metrics.iter().chain(&questions.higher_is_better).chain(self.goal_metrics());
        let named: std::collections::BTreeSet<&String> = named.chain(published).collect();
        match named.into_iter().find(|name| self.column(name).is_none()) {
            Some(name) => Err(Problem::unknown("metric", name, self.metrics().iter().map(String::as_str))),
            None => Ok(()),
        }
    }
}
