//! How a cohort's load is shared among its tenants.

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
}
