//! The cuttings that look only at the least and the greatest value.

use cumulo_model::Stream;
use cumulo_sim::index::{Cuts, Cutting};
use cumulo_spatial::Interval;

#[derive(Clone)]
pub(super) struct Uncut;

impl Cutting for Uncut {
    fn cut(&mut self, _: &mut [f64], _: usize, _: &mut Stream) -> Cuts {
        Cuts::default()
    }
}

#[derive(Clone)]
pub(super) struct Equal;

impl Cutting for Equal {
    fn cut(&mut self, values: &mut [f64], intervals: usize, _: &mut Stream) -> Cuts {
        at_shares(values, (1..intervals).map(|cut| cut as f64 / intervals as f64))
    }
}

#[derive(Clone)]
pub(super) struct Random;

impl Cutting for Random {
    fn cut(&mut self, values: &mut [f64], intervals: usize, random: &mut Stream) -> Cuts {
        at_shares(values, (1..intervals).map(|_| random.uniform()))
    }
}

/// Cuts at these shares of the way from the least value to the greatest.
fn at_shares(values: &[f64], shares: impl Iterator<Item = f64>) -> Cuts {
    let Some(whole) = Interval::around(values.iter().copied()) else { return Cuts::default() };
    let mut at: Vec<f64> = shares.map(|share| whole.min + share * whole.length()).collect();
    at.sort_by(f64::total_cmp);
    Cuts { at, visited: values.len() as u64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_lengths_ignore_where_the_values_crowd() {
        let cuts = Equal.cut(&mut [-4.0, 12.0, -3.0, -3.5], 4, &mut Stream::new(1, "test"));
        assert_eq!(cuts.at, [0.0, 4.0, 8.0]);
    }

    #[test]
    fn random_cuts_ascend_within_the_values_and_follow_the_stream() {
        let cut = |seed| Random.cut(&mut [12.0, -4.0], 9, &mut Stream::new(seed, "test")).at;
        assert_eq!(cut(1).len(), 8);
        assert!(cut(1).is_sorted() && cut(1).iter().all(|at| (-4.0..=12.0).contains(at)));
        assert_eq!(cut(1), cut(1));
        assert_ne!(cut(1), cut(2));
    }
}
