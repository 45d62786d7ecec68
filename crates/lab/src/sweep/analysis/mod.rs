//! From a sweep's runs to the answers to its questions.

mod compare;
mod goal;
mod published;
mod sample;

use cumulo_model::Problem;

pub use compare::{Across, Comparison, Difference, Pooled, Verdict};
pub use goal::GoalAnswer;
pub use published::PublishedRow;
pub use sample::{NoVerdict, Summary};

use super::{Objective, Results, Status};

/// The metrics of an experiment that names none, as far as its runs have them.
const HEADLINES: [&str; 7] = [
    "latency_mean_s",
    "latency_p99_s",
    "index.latency_mean_s",
    "mapreduce.job_time_mean_s",
    "makespan_s",
    "cost_usd",
    "wan_bytes",
];

/// Parts of the names of the metrics of which more is better.
const GAINS: [&str; 5] = ["throughput", "utilization", "completed", "meeting_sla", "local_share"];

/// The answers. Metrics are given by their columns in the [`Results`].
#[derive(Debug)]
pub struct Analysis {
    /// The metrics that are summarised and compared.
    pub metrics: Vec<usize>,
    /// Each variant beside each baseline, by metric.
    pub comparisons: Vec<Comparison>,
    /// The same over all the cases together, if the experiment has cases.
    pub across: Vec<Across>,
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
        let goal = self.manifest.questions.goal.iter().flat_map(|goal| goal::answers(self, goal)).collect();
        let (published, unknown_metrics) = (published::rows(self), self.unknown_metrics());
        Analysis { metrics, comparisons, across, goal, published, unknown_metrics }
    }

    /// Whether more of the metric in this column is better.
    pub fn higher_is_better(&self, column: usize) -> bool {
        let name = &self.metrics()[column];
        // What stands before the last dot may be a tenant's name.
        let own_name = name.rsplit('.').next().unwrap_or(name);
        self.manifest.questions.higher_is_better.contains(name)
            || GAINS.iter().any(|gain| own_name.contains(gain))
    }

    fn goal_metrics(&self) -> impl Iterator<Item = &String> {
        self.manifest.questions.goal.iter().flat_map(|goal| {
            let objective = if let Objective::Metric(name) = &goal.objective { Some(name) } else { None };
            goal.bounds.iter().map(|bound| &bound.metric).chain(objective)
        })
    }

    fn chosen_metrics(&self) -> Vec<usize> {
        let named: Vec<&String> = self.manifest.questions.metrics.iter().chain(self.goal_metrics()).collect();
        let mut columns: Vec<usize> = Vec::new();
        for column in named.iter().filter_map(|name| self.column(name)) {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        if columns.is_empty() {
            let in_use = |&column: &usize| {
                (0..self.manifest.runs()).any(|run| self.value(run, column).is_some_and(|value| value != 0.0))
            };
            columns.extend(HEADLINES.iter().filter_map(|name| self.column(name)).filter(in_use));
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
