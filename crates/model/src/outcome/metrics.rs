//! The numbers of one run.

use std::borrow::Cow;

use crate::metric::Metric;

/// Named numbers, in the order in which they were added. Each is added once, and a value that is not finite,
/// such as the mean of nothing, is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metrics(Vec<(Cow<'static, str>, f64)>);

impl Metrics {
    /// Adds a metric of the [table](crate::metric).
    pub fn set(&mut self, metric: &Metric, value: f64) {
        self.push(metric.name.into(), value);
    }

    /// As [`Metrics::set`], for one workflow entry, tenant or size of job if there is an `owner`.
    pub fn set_for(&mut self, metric: &Metric, owner: Option<&str>, value: f64) {
        self.push(metric.name_for(owner), value);
    }

    /// As [`Metrics::set`], but right after `earlier`, if that is there.
    pub fn set_after(&mut self, earlier: &Metric, metric: &Metric, value: f64) {
        let after = self.iter().position(|(name, _)| name == earlier.name);
        let later = self.0.split_off(after.map_or(self.0.len(), |position| position + 1));
        self.set(metric, value);
        self.0.extend(later);
    }

    /// Adds a metric that the table lacks, such as a policy's own. End its name in its unit: `planning_s`.
    pub fn add(&mut self, name: impl Into<String>, value: f64) {
        self.push(name.into().into(), value);
    }

    fn push(&mut self, name: Cow<'static, str>, value: f64) {
        if value.is_finite() {
            // Adding 0 turns -0 into 0.
            self.0.push((name, value + 0.0));
        }
    }

    /// The value of a metric of the table.
    pub fn value(&self, metric: &Metric) -> Option<f64> {
        self.get(metric.name)
    }

    /// The value under this name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find(|&(candidate, _)| candidate == name).map(|(_, value)| value)
    }

    /// Every name with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, f64)> + Clone {
        self.0.iter().map(|(name, value)| (name.as_ref(), *value))
    }
}
