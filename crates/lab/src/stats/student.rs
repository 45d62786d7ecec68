//! Student's t distribution. It is built on `libm`, so that a p-value has the same digits on every machine.

use libm::{exp, lgamma, log, log1p, sqrt};

/// The chance that |T| exceeds |t|.
pub(super) fn two_sided_p(t: f64, degrees: f64) -> f64 {
    let a = degrees / 2.0;
    let b = 0.5;
    let square = t * t;
    // Both are worked out directly: subtracting either from 1 would lose the tail's digits.
    let x = degrees / (degrees + square);
    let rest = square / (degrees + square);
    if x == 0.0 {
        return 0.0;
    }
    let front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) - a * log1p(square / degrees) + b * log(rest));
    if x < (a + 1.0) / (a + b + 2.0) {
        front * beta_fraction(a, b, x) / a
    } else {
        1.0 - front * beta_fraction(b, a, rest) / b
    }
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let mut value = 1.0;
    let mut upper = 1.0;
    let mut lower = 0.0;
    for term in 1..100_000_u32 {
        let k = f64::from(term);
        let m = f64::from(term / 2);
        let above = if term % 2 == 0 { m * (b - m) } else { -(a + m) * (a + b + m) };
        let coefficient = above * x / ((a + k - 1.0) * (a + k));
        lower = 1.0 / (1.0 + coefficient * lower);
        upper = 1.0 + coefficient / upper;
        value *= upper * lower;
        if term % 2 == 1 && (upper * lower - 1.0).abs() < 1e-15 {
            break;
        }
    }
    1.0 / value
}

/// The t that |T| exceeds with a chance of 5%.
pub(super) fn critical_t(degrees: f64) -> f64 {
    let peak =
        exp(lgamma((degrees + 1.0) / 2.0) - lgamma(degrees / 2.0)) / sqrt(degrees * std::f64::consts::PI);
    // The tail is convex, so Newton's method climbs to the answer from anywhere below it.
    let mut t = 1.95;
    for _ in 0..50 {
        let density = peak * exp(-(degrees + 1.0) / 2.0 * log1p(t * t / degrees));
        let step = (two_sided_p(t, degrees) - super::SIGNIFICANCE) / (2.0 * density);
        t += step;
        if step < 1e-9 {
            break;
        }
    }
    t
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use statrs::distribution::{ContinuousCDF, StudentsT};

    use super::*;

    #[test]
    fn critical_values_match_the_printed_table() {
        let table =
            [(1, 12.706), (2, 4.303), (5, 2.571), (10, 2.228), (30, 2.042), (100, 1.984), (9_999_999, 1.960)];
        for (degrees, printed) in table {
            assert_relative_eq!(critical_t(f64::from(degrees)), printed, epsilon = 5e-4);
        }
    }

    #[test]
    fn tails_match_the_closed_forms_and_another_library() {
        assert_eq!(two_sided_p(0.0, 4.0), 1.0);
        assert_eq!(two_sided_p(1e200, 4.0), 0.0);
        for t in [0.01, 0.5, 1.0, 1.7, 2.0, 6.0, 25.0] {
            let cauchy = 1.0 - 2.0 * libm::atan(t) / std::f64::consts::PI;
            assert_relative_eq!(two_sided_p(t, 1.0), cauchy, max_relative = 1e-12);
            assert_relative_eq!(two_sided_p(-t, 2.0), 1.0 - t / sqrt(2.0 + t * t), max_relative = 1e-11);
            for degrees in [3.0, 19.0, 124.0, 5000.0] {
                let twin = 2.0 * StudentsT::new(0.0, 1.0, degrees).unwrap().sf(t);
                assert_relative_eq!(two_sided_p(t, degrees), twin, max_relative = 1e-8, epsilon = 0.0);
            }
        }
    }
}
