//! Where to cut a stretch of the ordered matrix in two.

use std::cmp::Reverse;
use std::ops::Range;

use cumulo_model::Id;

use super::Method;
use super::matrix::{Entry, ItemId, Matrix};

/// Items that may be scanned before cuts have to be balanced: this many, and [`SCANS`] for each item.
const FREE_SCANNING: usize = 2_000_000;
const SCANS: usize = 24;
/// A balanced cut leaves one part in this many on either side.
const MIN_PART: usize = 8;

/// Cuts the segments of one ordered matrix.
///
/// Around a dataset that all tasks read, the best cut peels off one item at a time, in quadratic time.
/// So once a budget is spent, which no matrix of under 2,000 items can do, only balanced cuts count.
pub(super) struct Cutter<'a> {
    ordered: &'a Matrix,
    method: Method,
    budget: usize,
}

impl<'a> Cutter<'a> {
    pub fn new(ordered: &'a Matrix, method: Method) -> Cutter<'a> {
        Cutter { ordered, method, budget: FREE_SCANNING + SCANS * ordered.items().len() }
    }

    /// The first position of the right part of `segment`, which has at least two items.
    pub fn cut(&mut self, segment: Range<usize>) -> usize {
        self.budget = self.budget.saturating_sub(segment.len());
        let fewest = if self.budget == 0 { segment.len() / MIN_PART } else { 0 };
        best(self.ordered, segment, self.method, fewest)
    }
}

fn best(ordered: &Matrix, segment: Range<usize>, method: Method, fewest: usize) -> usize {
    // For each item, its correlation with those on its left, with itself, and with those on its right.
    let sides = segment.clone().map(|position| {
        let mut sums = [0_u128; 3];
        for &Entry { other, value } in ordered.row(ItemId::new(position)) {
            if segment.contains(&other.index()) {
                sums[(other.index().cmp(&position) as isize + 1) as usize] += u128::from(value);
            }
        }
        sums
    });
    let sides: Vec<[u128; 3]> = sides.collect();
    let mut left = 0;
    let mut right = sides.iter().flatten().sum::<u128>();
    let mut across = 0;
    let mut best = (f64::NEG_INFINITY, Reverse(0), Reverse(0));
    for (count, &[before, own, after]) in (1..sides.len()).zip(&sides) {
        left += 2 * before + own;
        right -= 2 * after + own;
        across = across + after - before;
        let off_middle = (2 * count).abs_diff(sides.len());
        let candidate = (
            measure(method, [left, right, across].map(|sum| sum as f64)),
            Reverse(off_middle),
            Reverse(count),
        );
        if count.min(sides.len() - count) >= fewest && candidate > best {
            best = candidate;
        }
    }
    segment.start + best.2.0
}

/// How good a cut is, from the sums of the two blocks on the diagonal and of one off it.
fn measure(method: Method, [left, right, across]: [f64; 3]) -> f64 {
    let kept = |within: f64| if across == 0.0 { 1.0 } else { within / (within + across) };
    match method {
        Method::Zhao => kept(left) * kept(right),
        Method::Yuan => left * right - across * across,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_peeled_until_the_budget_is_spent_and_then_cut_in_proportion() {
        let spokes = (1..80).map(|item| vec![(ItemId(0), 1), (ItemId(item), 1)]);
        let hub = (0..80).map(|item| (ItemId(item), if item == 0 { 79 } else { 1 })).collect();
        let mut star = Matrix::new();
        for row in std::iter::once(hub).chain(spokes) {
            star.push_row(row);
        }
        let mut cutter = Cutter { budget: 100, ..Cutter::new(&star, Method::Zhao) };
        assert_eq!([cutter.cut(0..80), cutter.cut(0..80)], [79, 70]);
    }
}
