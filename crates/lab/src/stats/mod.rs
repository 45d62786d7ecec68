//! Means, paired tests and ratios, each with its 95% interval. Nothing here returns NaN.

mod student;
#[cfg(test)]
mod tests;

use student::{critical_t, two_sided_p};

/// The level of every test, and the share that an interval may miss.
pub const SIGNIFICANCE: f64 = 0.05;

/// A change by less than this share is not worth a sentence.
pub const NEGLIGIBLE: f64 = 5e-4;

/// Values that differ by less than this share of their size differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// A value and what is known of its error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The best estimate.
    pub value: f64,
    /// The ends of the 95% interval, if the sample bounds it. Without variance, both are the value.
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// The estimate of `rising(value)`, for a function that keeps order.
    pub fn map(self, rising: impl Fn(f64) -> f64) -> Estimate {
        Estimate {
            value: rising(self.value),
            interval: self.interval.map(|(low, high)| (rising(low), rising(high))),
        }
    }

    /// The interval, or the value twice if there is none.
    pub fn span(self) -> (f64, f64) {
        self.interval.unwrap_or((self.value, self.value))
    }

    /// A ratio as a percent change.
    pub fn percent_change(self) -> Estimate {
        self.map(|ratio| (ratio - 1.0) * 100.0)
    }
}

/// A mean, tested against no change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    /// The mean and its interval.
    pub estimate: Estimate,
    /// The two-sided p-value. The t-test gives none for one value, or for values without variance.
    pub p_value: Option<f64>,
}

impl Test {
    /// The test of `count` values that were drawn, and so may be equal by chance. If they are, and differ from
    /// `no_change`, the t-test has no variance to go by and the sign test stands in. Its interval is the
    /// value itself once it is significant, which takes six values.
    pub fn of_drawn(self, count: usize, no_change: f64) -> Test {
        if self.p_value.is_some() || count < 2 || self.estimate.value == no_change {
            return self;
        }
        let p = libm::exp2(1.0 - count as f64);
        let interval = if p < SIGNIFICANCE { self.estimate.interval } else { None };
        Test { estimate: Estimate { interval, ..self.estimate }, p_value: Some(p) }
    }
}

fn average(values: &[f64]) -> f64 {
    // Summed as offsets, so that equal values give exactly that value.
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// The covariance of the two samples' means.
fn covariance_of_means(xs: &[f64], ys: &[f64]) -> f64 {
    let x_mean = average(xs);
    let y_mean = average(ys);
    let count = xs.len() as f64;
    xs.iter().zip(ys).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum::<f64>() / (count - 1.0) / count
}

/// The one-sample t-test against 0, of values that were worked out from numbers as large as `size`.
fn t_test(values: &[f64], size: f64) -> Option<Test> {
    let degrees = values.len().checked_sub(1)? as f64;
    let value = Some(average(values)).filter(|mean| mean.abs() > ROUNDING * size).unwrap_or(0.0);
    let (interval, p_value) = if values.len() == 1 {
        (None, None)
    } else if values.iter().all(|other| (other - value).abs() <= ROUNDING * size) {
        (Some((value, value)), None)
    } else {
        let error = libm::sqrt(covariance_of_means(values, values));
        let half = critical_t(degrees) * error;
        (Some((value - half, value + half)), Some(two_sided_p(value / error, degrees)))
    };
    Some(Test { estimate: Estimate { value, interval }, p_value })
}

/// The mean with Student's interval, unless there are no values.
pub fn mean(values: &[f64]) -> Option<Estimate> {
    t_test(values, largest(values)).map(|test| test.estimate)
}

/// The paired t-test of `variant` minus `baseline`, which are equally long.
pub fn paired_difference(variant: &[f64], baseline: &[f64]) -> Option<Test> {
    let differences: Vec<f64> = variant.iter().zip(baseline).map(|(ours, theirs)| ours - theirs).collect();
    t_test(&differences, largest(variant).max(largest(baseline)))
}

/// The sum of `variant` over the sum of `baseline`, if that is positive, with Fieller's interval for paired
/// values. The interval leaves out 1 just when the paired test is significant. There is none if the
/// baseline's own interval reaches 0.
pub fn paired_ratio(variant: &[f64], baseline: &[f64]) -> Option<Estimate> {
    let below = mean(baseline).filter(|below| below.value > 0.0)?;
    let same = paired_difference(variant, baseline)?.estimate.value == 0.0;
    let value = if same { 1.0 } else { average(variant) / below.value };
    if below.interval.is_none_or(|(low, _)| low <= 0.0) {
        return Some(Estimate { value, interval: None });
    }
    // The ends are value + d for each d at which the t-test of (residual - d × baseline) is just significant.
    let residuals: Vec<f64> =
        variant.iter().zip(baseline).map(|(ours, theirs)| ours - value * theirs).collect();
    if largest(&residuals) <= ROUNDING * largest(variant) {
        return Some(Estimate { value, interval: Some((value, value)) });
    }
    let t = critical_t((variant.len() - 1) as f64);
    let square = below.value * below.value - t * t * covariance_of_means(baseline, baseline);
    let shift = -t * t * covariance_of_means(&residuals, baseline) / square;
    let half = libm::sqrt(shift * shift + t * t * covariance_of_means(&residuals, &residuals) / square);
    let least = if variant.iter().all(|&amount| amount >= 0.0) { 0.0 } else { f64::NEG_INFINITY };
    Some(Estimate { value, interval: Some((least.max(value + shift - half), value + shift + half)) })
}

/// The geometric mean of `ratios`, tested against 1 on their logarithms. They must all be positive.
pub fn geometric_mean(ratios: &[f64]) -> Option<Test> {
    let logarithms: Option<Vec<f64>> =
        ratios.iter().map(|&ratio| (ratio > 0.0).then(|| libm::log(ratio))).collect();
    t_test(&logarithms?, 1.0).map(|test| Test { estimate: test.estimate.map(libm::exp), ..test })
}

/// Holm's step-down adjustment, which holds the chance of any false finding in the family to the level.
/// An entry without a p-value is no test, and stays without one.
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut tests: Vec<(usize, f64)> =
        p_values.iter().enumerate().filter_map(|(at, p)| Some((at, (*p)?))).collect();
    tests.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut adjusted = vec![None; p_values.len()];
    let mut floor = 0.0_f64;
    for (rank, &(at, p)) in tests.iter().enumerate() {
        floor = floor.max(p * (tests.len() - rank) as f64).min(1.0);
        adjusted[at] = Some(floor);
    }
    adjusted
}
