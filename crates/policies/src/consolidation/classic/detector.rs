//! Whether a host is hot, by its history of use.

use cumulo_sim::hosts::{HISTORY, TOLERANCE};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The limit while a detector has too short a history.
const FALLBACK: f64 = 0.7;
/// How many values a regression is fitted to.
const FITTED: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Detector {
    /// A fixed threshold.
    Thr,
    /// A threshold that falls with the interquartile range.
    Iqr,
    /// A threshold that falls with the median absolute deviation.
    Mad,
    /// The next value of a least-squares line.
    Lr,
    /// The same, fitted again with less weight on outliers.
    Lrr,
}

impl Detector {
    pub fn default_parameter(self) -> f64 {
        match self {
            Detector::Thr => 0.8,
            Detector::Iqr => 1.5,
            Detector::Mad => 2.5,
            Detector::Lr | Detector::Lrr => 1.2,
        }
    }

    /// For a host whose share in use is `now`, and was `past(k)` that many checks ago, for k below `checks`.
    #[inline]
    pub fn is_hot(self, parameter: f64, now: f64, checks: usize, past: impl Fn(usize) -> f64) -> bool {
        let (level, limit) = match self {
            Detector::Thr => (now, parameter),
            Detector::Iqr | Detector::Mad if checks >= 12 => {
                let mut history: [f64; HISTORY] = std::array::from_fn(past);
                (now, 1.0 - parameter * self.dispersion(&mut history[..checks.min(HISTORY)]))
            }
            Detector::Lr | Detector::Lrr if checks >= FITTED => {
                (parameter * self.forecast(&std::array::from_fn(past)), 1.0)
            }
            _ => (now, FALLBACK),
        };
        level > limit + TOLERANCE
    }

    fn dispersion(self, values: &mut [f64]) -> f64 {
        values.sort_unstable_by(f64::total_cmp);
        if self == Detector::Iqr {
            return quantile(values, 0.75) - quantile(values, 0.25);
        }
        let middle = quantile(values, 0.5);
        for value in values.iter_mut() {
            *value = (*value - middle).abs();
        }
        median(values)
    }

    /// The next value after these, of which the newest is first.
    fn forecast(self, values: &[f64; FITTED]) -> f64 {
        let mut fitted = Line::through(values, &[1.0; FITTED]);
        if self == Detector::Lrr {
            let misses: [f64; FITTED] =
                std::array::from_fn(|age| (values[age] - fitted.at(-(age as f64))).abs());
            let scale = 6.0 * median(&mut { misses });
            if scale > TOLERANCE {
                let square = |value: f64| value * value;
                fitted =
                    Line::through(values, &misses.map(|miss| square((1.0 - square(miss / scale)).max(0.0))));
            }
        }
        fitted.at(1.0)
    }
}

/// Of two or more values, ascending.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let below = (place as usize).min(sorted.len() - 2);
    sorted[below] + (place - below as f64) * (sorted[below + 1] - sorted[below])
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    quantile(values, 0.5)
}

/// Over checks, with the latest at 0.
struct Line {
    level: f64,
    slope: f64,
}

impl Line {
    fn through(values: &[f64; FITTED], weights: &[f64; FITTED]) -> Line {
        let [mut total, mut x, mut y, mut xx, mut xy] = [0.0; 5];
        for (age, (value, weight)) in values.iter().zip(weights).enumerate() {
            let check = -(age as f64);
            total += weight;
            x += weight * check;
            y += weight * value;
            xx += weight * check * check;
            xy += weight * check * value;
        }
        let slope = (total * xy - x * y) / (total * xx - x * x);
        Line { level: (y - slope * x) / total, slope }
    }

    fn at(&self, check: f64) -> f64 {
        self.level + self.slope * check
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_dispersions_are_those_worked_by_hand() {
        // The quartiles are 1.75 and 5.5, and the deviations from 3 are 1, 1, 2 and 7.
        assert_eq!(Detector::Iqr.dispersion(&mut [10.0, 1.0, 4.0, 2.0]), 3.75);
        assert_eq!(Detector::Mad.dispersion(&mut [10.0, 1.0, 4.0, 2.0]), 1.5);
    }

    #[test]
    fn a_line_goes_on_and_the_robust_one_sees_past_a_spike() {
        let mut values: [f64; FITTED] = std::array::from_fn(|age| 0.5 - 0.02 * age as f64);
        assert_relative_eq!(Detector::Lr.forecast(&values), 0.52, epsilon = 1e-12);
        values[4] += 0.5;
        // The spike adds 0.5 * (1/10 + 0.5 * 5.5 / 82.5).
        assert_relative_eq!(Detector::Lr.forecast(&values), 0.52 + 0.5 * (0.1 + 1.0 / 30.0), epsilon = 1e-12);
        assert_relative_eq!(Detector::Lrr.forecast(&values), 0.52, epsilon = 1e-12);
    }

    #[test]
    fn a_short_history_falls_back_to_a_threshold() {
        for (detector, needed) in
            [(Detector::Iqr, 12), (Detector::Mad, 12), (Detector::Lr, 10), (Detector::Lrr, 10)]
        {
            let is_hot = |checks| detector.is_hot(detector.default_parameter(), 0.75, checks, |_| 0.75);
            assert!(is_hot(needed - 1) && !is_hot(needed), "{detector:?}");
        }
    }
}
