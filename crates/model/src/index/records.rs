//! Records, and their generator.

use std::slice::ChunksExact;

use schemars::JsonSchema;
use serde::Deserialize;

use super::require_within as within;
use crate::{KeyPath, Problem, Stream};

/// The most attributes of a record.
pub const MAX_ATTRIBUTES: usize = 32;

/// The most records of this many attributes: 50 million, and no more than 100 million values.
pub fn most_records(attributes: usize) -> usize {
    100_000_000 / attributes.max(2)
}

/// Records with named attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct Points {
    /// The names, at least one.
    pub attributes: Vec<String>,
    /// One record after another. All are finite.
    pub values: Vec<f64>,
}

impl Points {
    /// The records, in order.
    pub fn records(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.attributes.len())
    }
}

/// How generated records are spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "RecordShape")]
pub enum Shape {
    /// Evenly, from 0 to 1 in each attribute.
    #[default]
    Uniform,
    /// Normally round centres that are uniform. One cluster's records follow each other.
    Clustered,
    /// Crowded towards 0: each attribute is a uniform value to the power `skew`.
    Skewed,
}

/// Records drawn from the seed. Their attributes are `x`, `y`, `z`, `a4`, `a5` and so on.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RecordGenerator {
    /// How many, on all workers together. The default is 100,000.
    pub count: usize,
    /// How many attributes each has. The default is 2.
    pub attributes: usize,
    /// How they are spread. The default is `uniform`.
    pub distribution: Shape,
    /// For `clustered`: how many clusters, all of one size. The default is 100.
    pub clusters: usize,
    /// For `clustered`: each attribute's standard deviation within a cluster. The default is 0.005.
    pub spread: f64,
    /// For `skewed`: the power, from 1 (uniform) up. The default is 3.
    pub skew: f64,
}

impl Default for RecordGenerator {
    fn default() -> RecordGenerator {
        RecordGenerator {
            count: 100_000,
            attributes: 2,
            distribution: Shape::Uniform,
            clusters: 100,
            spread: 0.005,
            skew: 3.0,
        }
    }
}

impl RecordGenerator {
    /// Refuses settings that are out of range. `path` is where they stand.
    pub fn validate(&self, path: &KeyPath) -> Result<(), Problem> {
        within(path, "attributes", self.attributes, 1..=MAX_ATTRIBUTES)?;
        within(path, "count", self.count, 0..=most_records(self.attributes))?;
        within(path, "clusters", self.clusters, 1..=most_records(1))?;
        within(path, "spread", self.spread, 0.0..=1.0)?;
        within(path, "skew", self.skew, 1.0..=100.0)
    }

    pub(super) fn attribute_names(&self) -> Vec<String> {
        let name =
            |at: usize| ["x", "y", "z"].get(at).map_or_else(|| format!("a{}", at + 1), |&name| name.into());
        (0..self.attributes).map(name).collect()
    }

    pub(super) fn generate(&self, seed: u64) -> Points {
        let mut random = Stream::new(seed, "index.records");
        let total = self.count * self.attributes;
        let values = match self.distribution {
            Shape::Uniform => (0..total).map(|_| random.uniform()).collect(),
            Shape::Skewed => (0..total).map(|_| libm::pow(random.uniform(), self.skew)).collect(),
            Shape::Clustered => self.clustered(seed, &mut random),
        };
        Points { attributes: self.attribute_names(), values }
    }

    fn clustered(&self, seed: u64, random: &mut Stream) -> Vec<f64> {
        // A stream of their own keeps the centres in place when `count` is varied.
        let mut centres = Stream::new(seed, "index.centres");
        let mut values = Vec::with_capacity(self.count * self.attributes);
        let clusters = self.clusters.min(self.count);
        for cluster in 0..clusters {
            let centre: Vec<f64> = (0..self.attributes).map(|_| centres.uniform()).collect();
            for _ in 0..self.count / clusters + usize::from(cluster < self.count % clusters) {
                values.extend(centre.iter().map(|middle| middle + self.spread * random.normal()));
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    fn mean(values: &[f64]) -> f64 {
        values.iter().sum::<f64>() / values.len() as f64
    }

    #[test]
    fn uniform_and_skewed_values_have_their_closed_form_means() {
        let uniform = RecordGenerator { count: 4000, attributes: 5, ..RecordGenerator::default() };
        let points = uniform.generate(1);
        assert_eq!(points.attributes, ["x", "y", "z", "a4", "a5"]);
        assert_eq!(points.records().len(), 4000);
        assert_relative_eq!(mean(&points.values), 0.5, epsilon = 0.01);
        // The mean of u^3 is 1/4.
        let skewed = RecordGenerator { distribution: Shape::Skewed, ..uniform };
        assert_relative_eq!(mean(&skewed.generate(1).values), 0.25, epsilon = 0.01);
    }

    #[test]
    fn clusters_follow_each_other_and_have_the_spread_asked_for() {
        let shape = RecordGenerator { distribution: Shape::Clustered, ..RecordGenerator::default() };
        let points = RecordGenerator { count: 5999, attributes: 1, clusters: 3, ..shape }.generate(1);
        assert_eq!(points.values.len(), 5999);
        for cluster in points.values.chunks(2000) {
            let centre = mean(cluster);
            let squares: Vec<f64> = cluster.iter().map(|value| (value - centre) * (value - centre)).collect();
            assert_relative_eq!(mean(&squares).sqrt(), 0.005, max_relative = 0.06);
        }
    }
}
