//! When queries arrive.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::{Demand, Steps};
use crate::Time;
use crate::units::{Duration, Rate, Varying};

/// How a Poisson rate rises and falls around its mean, again and again.
#[derive(Clone, Debug, PartialEq)]
pub enum Rhythm {
    /// It does not.
    Flat,
    /// A cosine.
    Wave {
        /// The peak's height above the mean, as a part of the mean from 0 to 1.
        swing: f64,
        /// When the first peak is.
        peak_at: Duration,
        /// Above 0.
        period: Duration,
    },
    /// These multiples of the mean, one after another.
    Cycle {
        /// At least one.
        levels: Vec<f64>,
        /// How long each holds, above 0.
        step: Duration,
    },
}

impl Rhythm {
    /// The rate at `time` over the mean rate.
    pub fn level(&self, time: Time) -> f64 {
        match self {
            Rhythm::Flat => 1.0,
            Rhythm::Wave { swing, peak_at, period } => {
                let offset = (time.nanos() % period.0) as f64 - (peak_at.0 % period.0) as f64;
                1.0 + swing * libm::cos(TAU * offset / period.0 as f64)
            }
            Rhythm::Cycle { levels, step } => levels[(time.nanos() / step.0 % levels.len() as u64) as usize],
        }
    }

    /// The highest level.
    pub fn peak(&self) -> f64 {
        match self {
            Rhythm::Flat => 1.0,
            Rhythm::Wave { swing, .. } => 1.0 + swing,
            Rhythm::Cycle { levels, .. } => levels.iter().copied().fold(0.0, f64::max),
        }
    }
}

/// One row of a replayed log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Logged {
    /// When it arrives.
    pub time: Time,
    /// Its tenant's position in the cohort.
    pub tenant: u32,
    /// Its class's position in the cohort. Without one the class is drawn.
    pub class: Option<u32>,
    /// Without it the demand is drawn from the class.
    pub demand: Option<Demand>,
    /// How many queries the row stands for.
    pub copies: u32,
}

/// When a cohort's queries arrive. Rates and counts are the mean for each of its tenants.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrivals {
    /// Independently of each other.
    Poisson {
        /// The mean rate at pace 1, above 0.
        rate: Rate,
        /// How it varies.
        rhythm: Rhythm,
        /// What it is multiplied by.
        pace: Steps<f64>,
    },
    /// `size` at once, from time 0 and then after each `gap`.
    Bursts {
        /// At least 1.
        size: u32,
        /// At pace 1. Its mean is above 0.
        gap: Varying<Duration>,
        /// What the rate is multiplied by.
        pace: Steps<f64>,
    },
    /// One for each tenant at each of these times, which ascend.
    Listed(Arc<[Time]>),
    /// Each client submits at time 0, and again whenever its query has ended and it has thought.
    Clients {
        /// How many are active.
        count: Steps<u32>,
        /// From the end of a query to the next.
        think: Varying<Duration>,
    },
    /// As a log has them, in order of time.
    Replay(Arc<[Logged]>),
}

/// The loads of `count` tenants, with a mean of 1, where the k-th is in proportion to `1 / k^skew`.
pub fn zipf_shares(count: u32, skew: f64) -> Vec<f64> {
    let weights: Vec<f64> = (1..=count).map(|rank| libm::pow(f64::from(rank), -skew)).collect();
    let mean = weights.iter().sum::<f64>() / f64::from(count);
    weights.into_iter().map(|weight| weight / mean).collect()
}

/// Whole numbers near `each` times these loads, whose mean is 1, that add up to `each` for every load.
pub fn apportion(each: u32, loads: &[f64]) -> Vec<u32> {
    let exact = |at: usize| f64::from(each) * loads[at];
    let mut counts: Vec<u32> = (0..loads.len()).map(|at| exact(at) as u32).collect();
    let given: usize = counts.iter().map(|&count| count as usize).sum();
    let mut by_remainder: Vec<usize> = (0..loads.len()).collect();
    by_remainder.sort_by(|&one, &other| exact(other).fract().total_cmp(&exact(one).fract()));
    for at in by_remainder.into_iter().take((each as usize * loads.len()).saturating_sub(given)) {
        counts[at] += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn zipf_loads_fall_by_rank_and_keep_their_mean() {
        // 1, 1/2 and 1/3 have the mean 11/18.
        assert_relative_eq!(zipf_shares(3, 1.0)[..], [18.0 / 11.0, 9.0 / 11.0, 6.0 / 11.0], epsilon = 1e-12);
        assert_eq!(zipf_shares(3, 0.0), [1.0; 3]);
    }

    #[test]
    fn clients_go_by_the_largest_remainder() {
        // 3.27, 1.64 and 1.09.
        assert_eq!(apportion(2, &zipf_shares(3, 1.0)), [3, 2, 1]);
        assert_eq!(apportion(1, &zipf_shares(1000, 1.3)).iter().sum::<u32>(), 1000);
    }

    #[test]
    fn a_wave_peaks_when_told_and_dips_half_a_period_on() {
        let wave = Rhythm::Wave { swing: 0.5, peak_at: Duration(14), period: Duration(24) };
        let levels = [14, 38, 2, 8].map(|nanos| wave.level(Time::from_nanos(nanos)));
        assert_relative_eq!(levels[..], [1.5, 1.5, 0.5, 1.0], epsilon = 1e-12);
    }
}
