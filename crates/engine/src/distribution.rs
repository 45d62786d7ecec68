//! Distributions of non-negative amounts.
//!
//! `rand_distr`'s own lognormal, Pareto and Weibull follow the platform's maths library once any crate
//! turns on `num-traits/std`, so they are built here from its normal and exponential with `libm`.

use std::f64::consts::{SQRT_2, TAU};
use std::sync::Arc;

use crate::Stream;

/// How an amount varies. The caller keeps the parameters within the ranges given here.
#[derive(Clone, Debug, PartialEq)]
pub enum Distribution {
    /// Always this value.
    Constant(f64),
    /// Evenly spread over a range.
    Uniform {
        /// The least value.
        low: f64,
        /// The greatest value, at least `low`.
        high: f64,
    },
    /// Memoryless.
    Exponential {
        /// The mean.
        mean: f64,
    },
    /// A normal distribution cut at 0: a negative draw is drawn again.
    Normal {
        /// The mean before the cut, at least 0.
        mean: f64,
        /// The standard deviation before the cut.
        sd: f64,
    },
    /// Its logarithm is normal.
    LogNormal {
        /// The mean of the amount itself.
        mean: f64,
        /// The amount's standard deviation over its mean.
        cv: f64,
    },
    /// A power-law tail.
    Pareto {
        /// The least value.
        min: f64,
        /// The tail's exponent, above 1 so that there is a mean.
        shape: f64,
    },
    /// Wearing out (`shape` above 1) or settling in (below 1).
    Weibull {
        /// The value that 63.2% of draws stay under.
        scale: f64,
        /// Above 0.
        shape: f64,
    },
    /// One of these values, each equally likely.
    Empirical(Arc<[f64]>),
}

impl Distribution {
    /// One draw. A constant takes nothing from the stream.
    pub fn sample(&self, stream: &mut Stream) -> f64 {
        match *self {
            Distribution::Constant(value) => value,
            Distribution::Uniform { low, high } => low + (high - low) * stream.uniform(),
            Distribution::Exponential { mean } => mean * stream.exponential(),
            Distribution::Normal { mean, sd } => loop {
                let value = mean.max(0.0) + sd * stream.normal();
                if value >= 0.0 || value.is_nan() {
                    break value;
                }
            },
            Distribution::LogNormal { mean, cv } => {
                let variance = libm::log1p(cv * cv);
                mean * libm::exp(variance.sqrt() * stream.normal() - variance / 2.0)
            }
            Distribution::Pareto { min, shape } => min * libm::exp(stream.exponential() / shape),
            Distribution::Weibull { scale, shape } => scale * libm::pow(stream.exponential(), 1.0 / shape),
            Distribution::Empirical(ref values) => {
                values.get(stream.below(values.len())).copied().unwrap_or(0.0)
            }
        }
    }

    /// The mean of the draws.
    pub fn mean(&self) -> f64 {
        match *self {
            Distribution::Constant(mean)
            | Distribution::Exponential { mean }
            | Distribution::LogNormal { mean, .. }
            | Distribution::Normal { mean, sd: 0.0 } => mean,
            Distribution::Uniform { low, high } => (low + high) / 2.0,
            Distribution::Normal { mean, sd } => {
                let z = mean / sd;
                let density = libm::exp(-z * z / 2.0) / TAU.sqrt();
                mean + sd * density / (libm::erfc(-z / SQRT_2) / 2.0)
            }
            Distribution::Pareto { min, shape } => min * shape / (shape - 1.0),
            Distribution::Weibull { scale, shape } => scale * libm::tgamma(1.0 + 1.0 / shape),
            Distribution::Empirical(ref values) => values.iter().sum::<f64>() / values.len().max(1) as f64,
        }
    }

    /// The least value that a draw can come near.
    pub fn least(&self) -> f64 {
        match *self {
            Distribution::Constant(least)
            | Distribution::Uniform { low: least, .. }
            | Distribution::Pareto { min: least, .. }
            | Distribution::Normal { mean: least, sd: 0.0 }
            | Distribution::LogNormal { mean: least, cv: 0.0 } => least,
            Distribution::Empirical(ref values) => values.iter().copied().reduce(f64::min).unwrap_or(0.0),
            _ => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    /// Each with its mean and its median, from the closed forms.
    fn known() -> [(Distribution, f64, f64); 8] {
        [
            (Distribution::Constant(3.0), 3.0, 3.0),
            (Distribution::Uniform { low: 1.0, high: 3.0 }, 2.0, 2.0),
            (Distribution::Exponential { mean: 2.0 }, 2.0, 1.386_294),
            // The half-normal.
            (Distribution::Normal { mean: 0.0, sd: 1.0 }, 0.797_885, 0.674_490),
            (Distribution::LogNormal { mean: 1.0, cv: 0.75 }, 1.0, 0.8),
            (Distribution::Pareto { min: 2.0, shape: 3.0 }, 3.0, 2.519_842),
            (Distribution::Weibull { scale: 1.0, shape: 2.0 }, 0.886_227, 0.832_555),
            (Distribution::Empirical([1.0, 2.0, 6.0].into()), 3.0, 2.0),
        ]
    }

    #[test]
    fn draws_have_the_mean_and_median_of_the_closed_forms() {
        const DRAWS: usize = 40_000;
        for (distribution, mean, median) in known() {
            let mut stream = Stream::new(1, "test");
            let mut draws: Vec<f64> = (0..DRAWS).map(|_| distribution.sample(&mut stream)).collect();
            draws.sort_by(f64::total_cmp);
            assert_relative_eq!(distribution.mean(), mean, max_relative = 1e-6);
            assert_relative_eq!(draws.iter().sum::<f64>() / DRAWS as f64, mean, max_relative = 0.02);
            assert_relative_eq!(draws[DRAWS / 2], median, max_relative = 0.02);
            assert!(draws[0] >= distribution.least());
        }
    }

    /// Published results depend on these bits, so a new version of a dependency must not move them unnoticed.
    #[test]
    fn the_streams_are_pinned() {
        let mut stream = Stream::new(1, "pinned");
        let mut bytes = Vec::new();
        for (distribution, ..) in known().iter().cycle().take(8000) {
            bytes.extend(distribution.sample(&mut stream).to_le_bytes());
        }
        assert_eq!(crate::stable_hash(&bytes), 7_140_611_985_311_204_470);
    }

    #[test]
    fn a_stream_depends_on_its_seed_name_and_number() {
        let mut first = [(1, "a", 0), (2, "a", 0), (1, "b", 0), (1, "a", 1)]
            .map(|(seed, name, number)| Stream::numbered(seed, name, number).bits());
        assert_eq!(first[0], Stream::new(1, "a").bits());
        first.sort_unstable();
        assert!(first.is_sorted_by(|a, b| a < b));
    }
}
