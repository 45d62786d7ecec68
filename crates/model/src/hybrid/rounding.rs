//! Estimates to whole numbers.

/// `value`, or the whole number that it misses only through floating-point error.
fn snapped(value: f64) -> f64 {
    let nearest = libm::round(value);
    if (value - nearest).abs() <= nearest * 4.0 * f64::EPSILON { nearest } else { value }
}

/// The least whole number that is not below `value`, saturating. For costs.
pub fn round_up(value: f64) -> u64 {
    libm::ceil(snapped(value)) as u64
}

/// The greatest whole number that is not above `value`, saturating. For limits.
pub fn round_down(value: f64) -> u64 {
    libm::floor(snapped(value)) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_price_in_cents_is_a_whole_number_of_micro_dollars() {
        for cents in 0..100_000_u64 {
            let micro_dollars = cents as f64 / 100.0 * 1e6;
            assert_eq!(
                (round_down(micro_dollars), round_up(micro_dollars)),
                (cents * 10_000, cents * 10_000)
            );
        }
    }

    #[test]
    fn real_fractions_go_the_safe_way() {
        assert_eq!((round_down(7.001), round_up(7.001)), (7, 8));
        assert_eq!((round_up(1e-30), round_up(f64::INFINITY)), (1, u64::MAX));
    }
}
