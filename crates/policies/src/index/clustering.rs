//! Cutting between clusters.

use std::ops::Range;

use cumulo_model::Stream;
use cumulo_sim::index::{Cuts, Cutting};

/// Bisecting k-means, which is exact for each split in one dimension: it keeps making the one split that
/// most lowers the squared distances of the values from their clusters' means. Cutting at the widest gaps
/// would be simpler, but spends its cuts on outliers.
#[derive(Clone)]
pub(super) struct Clustering;

impl Cutting for Clustering {
    fn cut(&mut self, values: &mut [f64], intervals: usize, _: &mut Stream) -> Cuts {
        values.sort_unstable_by(f64::total_cmp);
        let sorting = values.len() as u64 * u64::from(values.len().next_power_of_two().ilog2());
        let mut cuts = Cuts { at: Vec::new(), visited: sorting };
        let mut candidates = Vec::new();
        let mut unexamined = Vec::new();
        unexamined.push(0..values.len());
        for _ in 1..intervals {
            for cluster in unexamined.drain(..) {
                cuts.visited += cluster.len() as u64;
                candidates.extend(Split::best(values, cluster));
            }
            let best =
                (0..candidates.len()).max_by(|&a, &b| candidates[a].gain.total_cmp(&candidates[b].gain));
            let Some(Split { cluster, at, .. }) = best.map(|best| candidates.swap_remove(best)) else {
                break;
            };
            cuts.at.push(values[at]);
            unexamined.extend([cluster.start..at, at..cluster.end]);
        }
        cuts.at.sort_by(f64::total_cmp);
        cuts
    }
}

struct Split {
    cluster: Range<usize>,
    /// The position of the first value above the split.
    at: usize,
    /// The fall in squared distances.
    gain: f64,
}

impl Split {
    /// The best split of a run of sorted values, unless they are all equal.
    fn best(values: &[f64], cluster: Range<usize>) -> Option<Split> {
        // Sums are taken from the least value, so that a large offset costs no precision.
        let least = *values.get(cluster.start)?;
        let total: f64 = values[cluster.clone()].iter().map(|value| value - least).sum();
        let mut below = 0.0;
        let mut best = None;
        for at in cluster.start + 1..cluster.end {
            below += values[at - 1] - least;
            let low = (at - cluster.start) as f64;
            let high = (cluster.end - at) as f64;
            let distance = (total - below) / high - below / low;
            let gain = low * high / (low + high) * distance * distance;
            if values[at - 1] < values[at] && best.is_none_or(|(_, most)| gain > most) {
                best = Some((at, gain));
            }
        }
        best.map(|(at, gain)| Split { cluster, at, gain })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(mut values: Vec<f64>, intervals: usize) -> Vec<f64> {
        Clustering.cut(&mut values, intervals, &mut Stream::new(1, "test")).at
    }

    #[test]
    fn it_cuts_between_clusters_of_any_size_and_offset() {
        let values = [100.0, 1.0, 31.0, 2.0, 0.0, 30.0, 3.0, 101.0];
        assert_eq!(cut(values.into(), 2), [100.0]);
        assert_eq!(cut(values.into(), 3), [30.0, 100.0]);
        assert_eq!(cut(values.map(|value| value - 1e15).into(), 3), [30.0 - 1e15, 100.0 - 1e15]);
    }

    #[test]
    fn an_outlier_does_not_take_the_only_cut() {
        assert_eq!(cut([vec![0.0; 50], vec![10.0; 50], vec![25.0]].concat(), 2), [10.0]);
    }

    #[test]
    fn equal_values_stay_together() {
        assert_eq!(cut(vec![5.0, 7.0, 5.0, 7.0, 5.0], 4), [7.0]);
    }
}
