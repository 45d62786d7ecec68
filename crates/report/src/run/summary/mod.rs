//! The few lines that a person should see first, written from a run's metrics.
//!
//! Each function here returns `None` at the first metric that the run lacks, and so leaves out what needs it.

mod cloud;
mod hosts;
mod hybrid;
mod index;
mod mapreduce;
mod tenants;
mod workflows;

use cumulo_model::metric::Metric;
use cumulo_model::outcome::Outcome;
use cumulo_model::units::{Bytes, Duration, Money};

/// Lines of a run's summary that belong together.
#[derive(Debug)]
pub struct SummaryGroup {
    /// Their workload. The first group, on the whole run, has no title.
    pub title: Option<&'static str>,
    /// Each is a label of a word or two and a text: "makespan", "17 s (lower bound 12 s)".
    pub lines: Vec<(&'static str, String)>,
}

/// A run's summary, by workload.
pub fn summary_groups(outcome: &Outcome) -> Vec<SummaryGroup> {
    let mut summary = Summary { outcome, lines: Vec::new(), titled: Vec::new() };
    cloud::write(&mut summary);
    hosts::write(summary.under("Hosts and electricity"));
    workflows::write(summary.under("Workflows"));
    tenants::write(summary.under("Tenants"));
    hybrid::write(summary.under("Hybrid queries"));
    mapreduce::write(summary.under("MapReduce"));
    index::write(summary.under("Index"));
    if !outcome.unlimited.is_empty() {
        summary.under(ASSUMPTIONS).add("unlimited", outcome.unlimited.join(", "));
    }
    // Counted from the end, since a workload may put a line before all others.
    let Summary { mut lines, titled, .. } = summary;
    let mut groups = Vec::new();
    for (title, count) in titled.into_iter().rev().filter(|&(_, count)| count > 0) {
        groups.push(SummaryGroup { title: Some(title), lines: lines.split_off(lines.len() - count) });
    }
    groups.push(SummaryGroup { title: None, lines });
    groups.reverse();
    groups
}

/// The lines of all the groups.
pub fn summary(outcome: &Outcome) -> Vec<(&'static str, String)> {
    summary_groups(outcome).into_iter().flat_map(|group| group.lines).collect()
}

/// The title of the last group, which a page has a whole section for.
pub(super) const ASSUMPTIONS: &str = "Assumptions";

struct Summary<'a> {
    outcome: &'a Outcome,
    lines: Vec<(&'static str, String)>,
    /// Each group's title, and how many lines have been added to it.
    titled: Vec<(&'static str, usize)>,
}

impl Summary<'_> {
    /// Starts a group.
    fn under(&mut self, title: &'static str) -> &mut Self {
        self.titled.push((title, 0));
        self
    }

    fn add(&mut self, label: &'static str, text: impl Into<Option<String>>) {
        let Some(text) = text.into() else { return };
        self.lines.push((label, text));
        if let Some((_, count)) = self.titled.last_mut() {
            *count += 1;
        }
    }

    fn value(&self, metric: &Metric) -> Option<f64> {
        self.outcome.metrics.value(metric)
    }

    /// A value that is only worth a word when it is above 0.
    fn positive(&self, metric: &Metric) -> Option<f64> {
        self.value(metric).filter(|&value| value > 0.0)
    }

    fn time(&self, metric: &Metric) -> Option<Duration> {
        self.value(metric).map(Duration::from_seconds)
    }

    fn bytes(&self, metric: &Metric) -> Option<Bytes> {
        self.value(metric).map(|bytes| Bytes(bytes as u64))
    }

    fn money(&self, metric: &Metric) -> Option<Money> {
        self.value(metric).map(Money)
    }
}
