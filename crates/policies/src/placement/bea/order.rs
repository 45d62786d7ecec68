//! The bond energy ordering, which puts items with similar correlations side by side.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::IdVec;
use cumulo_model::workflow::Adjacency;

use super::correlation::{EXACT_UP_TO, ItemId, Matrix};

/// In a large matrix, bonds see only the diagonal and this many of the largest other entries of a row.
const KEPT: usize = 31;

/// Every item, in order.
pub(super) fn by_bond_energy(matrix: &Matrix) -> Vec<ItemId> {
    let count = matrix.items().len();
    let thinned = (count > EXACT_UP_TO).then(|| thinned(matrix));
    let mut bonds = Bonds::new(thinned.as_ref().unwrap_or(matrix));
    let mut chain = Chain { links: IdVec::filled(count, None), head: None, tail: None };
    // The bits of floats that are not negative sort as the floats do.
    let mut strongest = IdVec::<ItemId, u64>::filled(count, 0);
    let mut bonded = BinaryHeap::<(u64, Reverse<ItemId>)>::new();
    let mut by_id = matrix.items();
    loop {
        let popped = std::iter::from_fn(|| bonded.pop()).map(|(_, Reverse(item))| item);
        let Some(item) = popped.chain(&mut by_id).find(|&item| chain.links[item].is_none()) else { break };
        bonds.look_from(item);
        chain.insert(item, &bonds);
        for &other in bonds.bonded.iter().filter(|&&other| chain.links[other].is_none()) {
            let bond = bonds.to[other].to_bits();
            if bond > strongest[other] {
                strongest[other] = bond;
                bonded.push((bond, Reverse(other)));
            }
        }
    }
    std::iter::successors(chain.head, |&item| chain.links[item]?.right).collect()
}

/// The strongest entries of each row. The result is no longer symmetric.
fn thinned(matrix: &Matrix) -> Matrix {
    Matrix::from_rows(matrix.items().map(|item| {
        let mut row = matrix.row(item).to_vec();
        if row.len() > KEPT + 1 {
            row.select_nth_unstable_by_key(KEPT, |&(other, value)| (other != item, Reverse(value), other));
            row.truncate(KEPT + 1);
        }
        row
    }))
}

/// The bonds of one item at a time. Each item's are needed once, so none are kept.
struct Bonds<'a> {
    matrix: &'a Matrix,
    /// The rows that have an entry in each column.
    rows_with: Adjacency<ItemId, ItemId>,
    to: IdVec<ItemId, f64>,
    /// The items whose bond is above 0.
    bonded: Vec<ItemId>,
}

impl<'a> Bonds<'a> {
    fn new(matrix: &'a Matrix) -> Bonds<'a> {
        let count = matrix.items().len();
        let entries =
            matrix.items().flat_map(|row| matrix.row(row).iter().map(move |&(column, _)| (column, row)));
        let rows_with = Adjacency::from_pairs(count, entries);
        Bonds { matrix, rows_with, to: IdVec::filled(count, 0.0), bonded: Vec::new() }
    }

    fn look_from(&mut self, item: ItemId) {
        for other in self.bonded.drain(..) {
            self.to[other] = 0.0;
        }
        for &row in &self.rows_with[item] {
            let row = self.matrix.row(row);
            let own = row.iter().find(|&&(column, _)| column == item).map_or(0, |&(_, value)| value) as f64;
            for &(other, value) in row {
                if self.to[other] == 0.0 {
                    self.bonded.push(other);
                }
                self.to[other] += own * value as f64;
            }
        }
    }

    fn with(&self, other: Option<ItemId>) -> f64 {
        other.map_or(0.0, |other| self.to[other])
    }
}

#[derive(Clone, Copy)]
struct Link {
    left: Option<ItemId>,
    right: Option<ItemId>,
    /// The bond with `left`.
    bond: f64,
}

/// The order so far, as a linked list.
struct Chain {
    /// `None` until the item is placed.
    links: IdVec<ItemId, Option<Link>>,
    head: Option<ItemId>,
    tail: Option<ItemId>,
}

impl Chain {
    /// Puts `item` into the gap where it adds the most energy. Ties go to the tail, then to the lowest id
    /// on the right. A gap between two items that have no bond with it gains nothing, so it cannot win.
    fn insert(&mut self, item: ItemId, bonds: &Bonds) {
        let (mut gain, mut left, mut right) = (bonds.with(self.tail), self.tail, None);
        let beside = bonds.bonded.iter().filter_map(|&other| Some([Some(other), self.links[other]?.right]));
        for (after, link) in beside.flatten().filter_map(|after| Some((after, self.links[after?]?))) {
            let candidate = bonds.with(link.left) + bonds.with(after) - link.bond;
            if candidate > gain || (candidate == gain && after < right) {
                (gain, left, right) = (candidate, link.left, after);
            }
        }
        self.links[item] = Some(Link { left, right, bond: bonds.with(left) });
        match left.and_then(|left| self.links[left].as_mut()) {
            Some(link) => link.right = Some(item),
            None => self.head = Some(item),
        }
        match right.and_then(|right| self.links[right].as_mut()) {
            Some(link) => (link.left, link.bond) = (Some(item), bonds.with(right)),
            None => self.tail = Some(item),
        }
    }
}
