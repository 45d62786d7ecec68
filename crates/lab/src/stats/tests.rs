use approx::assert_relative_eq;
use cumulo_engine::Stream;

use super::*;

/// Extra hours of sleep under two drugs: Student (1908), and `sleep` in R.
const FIRST_DRUG: [f64; 10] = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
const SECOND_DRUG: [f64; 10] = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];

#[test]
fn the_paired_test_gives_the_published_values_for_students_data() {
    let Test { estimate, p_value } = paired_difference(&FIRST_DRUG, &SECOND_DRUG).unwrap();
    assert_relative_eq!(estimate.value, -1.58, epsilon = 1e-12);
    assert_relative_eq!(estimate.span().0, -2.459_885_8, epsilon = 1e-7);
    assert_relative_eq!(estimate.span().1, -0.700_114_2, epsilon = 1e-7);
    assert_relative_eq!(p_value.unwrap(), 0.002_833, epsilon = 5e-7);
}

#[test]
fn a_ratios_interval_ends_where_the_paired_test_turns_significant() {
    let (low, high) = paired_ratio(&FIRST_DRUG, &SECOND_DRUG).unwrap().interval.unwrap();
    assert!(low < 0.75 / 2.33 && 0.75 / 2.33 < high);
    for end in [low, high] {
        let scaled = SECOND_DRUG.map(|hours| hours * end);
        assert_relative_eq!(
            paired_difference(&FIRST_DRUG, &scaled).unwrap().p_value.unwrap(),
            0.05,
            epsilon = 1e-9
        );
    }
    // The first drug's mean cannot be told from 0, so a ratio to it has no bounds.
    assert_eq!(paired_ratio(&SECOND_DRUG, &FIRST_DRUG).unwrap().interval, None);
}

#[test]
fn holm_multiplies_by_the_tests_that_remain_and_never_falls() {
    let adjusted = holm(&[Some(0.01), None, Some(0.04), Some(0.03), Some(0.005)]);
    assert_eq!(adjusted, [Some(0.03), None, Some(0.06), Some(0.06), Some(0.02)]);
    assert_eq!(holm(&[Some(0.7), Some(0.6)]), [Some(1.0), Some(1.0)]);
}

#[test]
fn the_geometric_mean_treats_halving_and_doubling_alike() {
    let even = geometric_mean(&[0.5, 2.0]).unwrap();
    assert_eq!((even.estimate.value, even.p_value), (1.0, Some(1.0)));
    // In powers of two the values are 1, 2 and 3: a mean of 2, and a half-width of 4.3027 / sqrt 3.
    let powers = geometric_mean(&[2.0, 4.0, 8.0]).unwrap().estimate.map(libm::log2);
    assert_relative_eq!(powers.value, 2.0, epsilon = 1e-12);
    assert_relative_eq!(powers.span().1, 4.4841, epsilon = 1e-4);
    assert_eq!(geometric_mean(&[0.0, 2.0]), None);
}

#[test]
fn samples_without_a_spread_have_no_p_value() {
    assert_eq!(mean(&[]), None);
    assert_eq!(mean(&[3.0]), Some(Estimate { value: 3.0, interval: None }));
    assert_eq!(mean(&[0.1; 7]), Some(Estimate { value: 0.1, interval: Some((0.1, 0.1)) }));
    let rounded = paired_difference(&[0.1 + 0.2, 0.7], &[0.3, 0.7]).unwrap();
    assert_eq!(
        rounded,
        Test { estimate: Estimate { value: 0.0, interval: Some((0.0, 0.0)) }, p_value: None }
    );
    assert_eq!(paired_difference(&[1.3, 2.3, 7.3], &[1.0, 2.0, 7.0]).unwrap().p_value, None);
    assert_eq!(paired_ratio(&[5.0, 5.5], &[10.0, 11.0]).unwrap().interval, Some((0.5, 0.5)));
    assert_eq!(paired_ratio(&[1.0, 2.0], &[0.0, 0.0]), None);
}

/// Under no change, all of n differences have one sign twice in 2^n times.
#[test]
fn equal_differences_that_were_drawn_get_the_sign_test() {
    let test = |count| paired_difference(&vec![3.0; count], &vec![2.0; count]).unwrap().of_drawn(count, 0.0);
    assert_eq!(test(1).p_value, None);
    assert_eq!((test(2).p_value, test(2).estimate.interval), (Some(0.5), None));
    assert_eq!((test(5).p_value, test(5).estimate.interval), (Some(1.0 / 16.0), None));
    assert_eq!((test(6).p_value, test(6).estimate.interval), (Some(1.0 / 32.0), Some((1.0, 1.0))));
}

/// Each trial is 20 pairs of skewed makespans that share most of their noise, as runs with one seed do.
#[test]
fn intervals_cover_the_truth_95_times_in_100() {
    const TRIALS: usize = 4000;
    let mut stream = Stream::new(1, "coverage");
    let mut covered = [0; 4];
    for _ in 0..TRIALS {
        let mut noise = || (0..10).map(|_| stream.exponential()).sum::<f64>() / 10.0;
        let baseline: Vec<f64> = (0..20).map(|_| 100.0 * noise()).collect();
        let variant: Vec<f64> = baseline.iter().map(|time| 0.6 * time + 20.0 * noise()).collect();
        let ratios: Vec<f64> = (0..8).map(|_| 0.8 * libm::exp(0.3 * stream.normal())).collect();
        let estimates = [
            (mean(&baseline), 100.0),
            (paired_difference(&variant, &baseline).map(|test| test.estimate), -20.0),
            (paired_ratio(&variant, &baseline), 0.8),
            (geometric_mean(&ratios).map(|test| test.estimate), 0.8),
        ];
        for (count, (estimate, truth)) in covered.iter_mut().zip(estimates) {
            let (low, high) = estimate.unwrap().span();
            *count += usize::from(low <= truth && truth <= high);
        }
    }
    // The standard error of each share is 0.0035.
    for count in covered {
        assert_relative_eq!(count as f64 / TRIALS as f64, 0.95, epsilon = 0.012);
    }
}
