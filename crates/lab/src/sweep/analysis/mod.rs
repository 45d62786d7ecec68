//! From a sweep's runs to the answers to its questions.

mod compare;
mod goal;
mod leaders;
mod published;
mod sample;

use cumulo_model::Problem;
use cumulo_model::metric::{Metric, cloud, index, mapreduce, tenants};

pub use compare::{Across, Comparison, Difference, Pooled, Verdict};
pub use goal::GoalAnswer;
pub use leaders::{Field, Lead, Leaders};
pub use published::PublishedRow;
pub use sample::{NoVerdict, Summary};

use super::{Objective, Results, Status};

/// The metrics of an experiment that names none, as far as its runs have them.
static HEADLINES: [&Metric; 7] = [
    &tenants::LATENCY_MEAN,
    &tenants::LATENCY_P99,
    &index::LATENCY_MEAN,
    &mapreduce::JOB_TIME_MEAN,
    &cloud::MAKESPAN,
    &cloud::COST,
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
    /// A problem for each metric that is asked for and that no run has.
    pub unknown_metrics: Vec<Problem>,
}

impl Results {
    /// Answers the experiment's questions.
    pub fn analyse(&self) -> Analysis {
        let metrics = self.chosen_metrics();
        let (comparisons, across) = match &self.manifest.questions.contrast {
            Some(contrast) => {
                (compare::each(self, contrast, &metrics), compare::across(self, contrast, &metrics))
            }
            None => Default::default(),
        };
        let questions = &self.manifest.questions;
        let unknown_metrics = self.unknown_metrics();
        // A goal on a metric that does not exist has no answer, not even that nothing meets it.
        let is_sound =
            unknown_metrics.is_empty() || self.goal_metrics().all(|name| self.column(name).is_some());
        let goal = match &questions.goal {
            Some(goal) if is_sound => goal::answers(self, goal),
            _ => Vec::new(),
        };
        let leaders = match &questions.contrast {
            Some(contrast) if questions.goal.is_none() => {
                leaders::find(self, contrast, &metrics, &comparisons)
            }
            _ => Vec::new(),
        };
        let idle_axes = (0..self.manifest.grid.axes.len()).filter(|&axis| self.is_idle(axis)).collect();
        let published = published::rows(self);
        Analysis { metrics, comparisons, across, leaders, idle_axes, goal, published, unknown_metrics }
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

    fn unknown_metrics(&self) -> Vec<Problem> {
        // Until the runs are in, a metric may yet turn up.
        if self.count(Status::Ok) == 0 || self.count(Status::Missing) > 0 {
            return Vec::new();
        }
        let questions = &self.manifest.questions;
        let published = questions.published.iter().map(|figure| &figure.metric);
        let named = questions.metrics.iter().chain(&questions.higher_is_better).chain(self.goal_metrics());
        let named: std::collections::BTreeSet<&String> = named.chain(published).collect();
        let unknown = named.into_iter().filter(|name| self.column(name).is_none());
        unknown
            .map(|name| Problem::unknown("metric", name, self.metrics().iter().map(String::as_str)))
            .collect()
    }
}
