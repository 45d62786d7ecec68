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

/// A run's summary. Each line is a label of a word or two and a text: "makespan", "17 s (lower bound 12 s)".
pub fn summary(outcome: &Outcome) -> Vec<(&'static str, String)> {
    let mut summary = Summary { outcome, lines: Vec::new() };
    cloud::write(&mut summary);
    hosts::write(&mut summary);
    workflows::write(&mut summary);
    tenants::write(&mut summary);
    hybrid::write(&mut summary);
    mapreduce::write(&mut summary);
    index::write(&mut summary);
    if !outcome.unlimited.is_empty() {
        summary.add("unlimited", outcome.unlimited.join(", "));
    }
    summary.lines
}

struct Summary<'a> {
    outcome: &'a Outcome,
    lines: Vec<(&'static str, String)>,
}

impl Summary<'_> {
    fn add(&mut self, label: &'static str, text: impl Into<Option<String>>) {
        if let Some(text) = text.into() {
            self.lines.push((label, text));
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
