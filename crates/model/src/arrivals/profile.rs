//! Rates that repeat.

use std::f64::consts::TAU;

use crate::Time;
use crate::units::Duration;

/// How a Poisson rate rises and falls around its mean, again and again.
#[derive(Clone, Debug, PartialEq)]
pub enum RateProfile {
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
        /// The highest of them.
        peak: f64,
        /// How long each holds, above 0.
        step: Duration,
    },
}

impl RateProfile {
    /// A [`RateProfile::Cycle`] of these levels.
    pub fn cycle(levels: Vec<f64>, step: Duration) -> RateProfile {
        RateProfile::Cycle { peak: levels.iter().copied().fold(0.0, f64::max), levels, step }
    }

    /// The rate at `time` over the mean rate.
    pub fn level(&self, time: Time) -> f64 {
        match self {
            RateProfile::Flat => 1.0,
            RateProfile::Wave { swing, peak_at, period } => {
                let offset = (time.nanos() % period.0) as f64 - (peak_at.0 % period.0) as f64;
                1.0 + swing * libm::cos(TAU * offset / period.0 as f64)
            }
            RateProfile::Cycle { levels, step, .. } => {
                levels[(time.nanos() / step.0 % levels.len() as u64) as usize]
            }
        }
    }

    /// The highest level.
    pub fn peak(&self) -> f64 {
        match self {
            RateProfile::Flat => 1.0,
            RateProfile::Wave { swing, .. } => 1.0 + swing,
            RateProfile::Cycle { peak, .. } => *peak,
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn a_wave_peaks_when_told_and_dips_half_a_period_on() {
        let wave = RateProfile::Wave { swing: 0.5, peak_at: Duration(14), period: Duration(24) };
        let levels = [14, 38, 2, 8].map(|nanos| wave.level(Time::from_nanos(nanos)));
        assert_relative_eq!(levels[..], [1.5, 1.5, 0.5, 1.0], epsilon = 1e-12);
    }
}
