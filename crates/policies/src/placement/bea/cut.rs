//! Where to cut a stretch of the ordered matrix in two.

use std::cmp::Reverse;
use std::ops::Range;

use cumulo_model::Id;

use super::Method;
use super::correlation::{ItemId, Matrix};

/// The first position of the right part of `segment`, which has at least two items.
pub(super) fn best(ordered: &Matrix, segment: Range<usize>, method: Method) -> usize {
    // For each item, its correlation with those on its left, with itself, and with those on its right.
    let sides = segment.clone().map(|position| {
        let mut sums = [0_u128; 3];
        for &(other, value) in ordered.row(ItemId::new(position)) {
            if segment.contains(&other.index()) {
                sums[(other.index().cmp(&position) as isize + 1) as usize] += u128::from(value);
            }
        }
        sums
    });
    let sides: Vec<[u128; 3]> = sides.collect();
    let (mut left, mut right, mut across) = (0, sides.iter().flatten().sum::<u128>(), 0);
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
        if candidate > best {
            best = candidate;
        }
    }
    segment.start + best.2.0
}

/// How good a cut is, from the sums of the two blocks on the diagonal and of one off it.
pub(super) fn measure(method: Method, [left, right, across]: [f64; 3]) -> f64 {
    let kept = |within: f64| if across == 0.0 { 1.0 } else { within / (within + across) };
    match method {
        Method::Zhao => kept(left) * kept(right),
        Method::Yuan => left * right - across * across,
    }
}
