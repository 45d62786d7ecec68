//! The bond energy ordering, which puts items with similar correlations side by side.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::IdVec;

use super::correlation::{EXACT_UP_TO, ItemId, Matrix};

/// In a large matrix, bonds see only the diagonal and this many of the largest other entries of a row.
const KEPT: usize = 31;
/// How often the heap of waiting items is cleared of outdated entries.
const SWEEPS: usize = 32;

/// Every item, in order.
pub(super) fn by_bond_energy(matrix: &Matrix) -> Vec<ItemId> {
    let count = matrix.items().len();
    let thinned = (count > EXACT_UP_TO).then(|| thinned(matrix));
    let mut chain = Chain::new(thinned.as_ref().unwrap_or(matrix));
    // The bits of floats that are not negative sort as the floats do.
    let mut waiting = BinaryHeap::<(u64, Reverse<ItemId>)>::new();
    let mut by_id = matrix.items();
    for placed in 0..count {
        cumulo_model::interrupt::poll();
        let popped = std::iter::from_fn(|| waiting.pop()).map(|(_, Reverse(item))| item);
        let Some(item) = popped.chain(&mut by_id).find(|&item| !chain.is_placed[item]) else { break };
        // Pops are what costs, and most entries are outdated by the time they come up.
        if placed % (count / SWEEPS + 1) == 0 {
            waiting.retain(|&(bond, Reverse(other))| {
                !chain.is_placed[other] && bond == chain.slots[other].bar.to_bits()
            });
        }
        chain.find_bonds(item);
        chain.insert(item);
        for other in chain.bonded.drain(..) {
            let slot = &mut chain.slots[other];
            let bond = std::mem::take(&mut slot.bond);
            if !chain.is_placed[other] & (bond > slot.bar) {
                slot.bar = bond;
                waiting.push((bond.to_bits(), Reverse(other)));
            }
        }
    }
    std::iter::successors(chain.head, |&item| chain.links[item].beside[RIGHT]).collect()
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

const LEFT: usize = 0;
const RIGHT: usize = 1;

/// What is looked at for every bond. Items are visited in no order, so it is kept small for the cache.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// With the item that is being placed.
    bond: f64,
    /// Until it is placed, its largest bond with an item that is. Then the weaker of the bonds beside it.
    bar: f64,
}

/// An item's neighbours, and its bonds with them.
#[derive(Clone, Copy, Default)]
struct Link {
    beside: [Option<ItemId>; 2],
    bonds: [f64; 2],
}

/// The order so far, as a linked list. An item's bonds are needed only as it is placed, so none are kept.
struct Chain<'a> {
    matrix: &'a Matrix,
    /// For each column, the rows that have an entry in it, and those entries.
    columns: Matrix,
    slots: IdVec<ItemId, Slot>,
    is_placed: IdVec<ItemId, bool>,
    links: IdVec<ItemId, Link>,
    /// The items whose `bond` is above 0.
    bonded: Vec<ItemId>,
    head: Option<ItemId>,
    tail: Option<ItemId>,
}

impl<'a> Chain<'a> {
    fn new(matrix: &'a Matrix) -> Chain<'a> {
        let count = matrix.items().len();
        Chain {
            matrix,
            columns: matrix.transposed(),
            slots: IdVec::filled(count, Slot::default()),
            is_placed: IdVec::filled(count, false),
            links: IdVec::filled(count, Link::default()),
            bonded: Vec::new(),
            head: None,
            tail: None,
        }
    }

    fn find_bonds(&mut self, item: ItemId) {
        let column = self.columns.row(item);
        let mut entries = 0;
        let mut touched = 0;
        for row in column.iter().map(|&(row, _)| self.matrix.row(row)) {
            // The rows lie far apart. Touching them all first lets the waits for memory overlap.
            let last = row.len() - 1;
            touched ^= row[0].1 ^ row[last / 3].1 ^ row[2 * last / 3].1 ^ row[last].1;
            entries += row.len();
        }
        std::hint::black_box(touched);
        self.bonded.resize(entries, item);
        let mut found = 0;
        for &(row, own) in column {
            for &(other, value) in self.matrix.row(row) {
                // Without a branch, so that the processor fetches many slots at once.
                self.bonded[found] = other;
                found += usize::from(self.slots[other].bond == 0.0);
                self.slots[other].bond += own as f64 * value as f64;
            }
        }
        self.bonded.truncate(found);
    }

    fn bond_with(&self, other: Option<ItemId>) -> f64 {
        other.map_or(0.0, |other| self.slots[other].bond)
    }

    /// Puts `item` into the gap where it adds the most energy. Ties go to the tail, then to the lowest id
    /// on the right. A gap between two items that have no bond with it gains nothing, so it cannot win.
    fn insert(&mut self, item: ItemId) {
        let mut gain = self.bond_with(self.tail);
        let mut beside = [self.tail, None];
        for &other in &self.bonded {
            let Slot { bond, bar } = self.slots[other];
            // Each gap is also seen from its end with the larger bond, where this bound holds.
            if !self.is_placed[other] | (2.0 * bond - bar < gain) {
                continue;
            }
            let link = self.links[other];
            for side in [LEFT, RIGHT] {
                let mut gap = [Some(other); 2];
                gap[side] = link.beside[side];
                let candidate = bond + self.bond_with(gap[side]) - link.bonds[side];
                if candidate > gain || (candidate == gain && gap[RIGHT] < beside[RIGHT]) {
                    gain = candidate;
                    beside = gap;
                }
            }
        }
        self.is_placed[item] = true;
        let bonds = beside.map(|other| self.bond_with(other));
        for (side, facing) in [(LEFT, RIGHT), (RIGHT, LEFT)] {
            self.attach(item, side, beside[side], bonds[side]);
            match beside[side] {
                Some(other) => self.attach(other, facing, Some(item), bonds[side]),
                None if side == LEFT => self.head = Some(item),
                None => self.tail = Some(item),
            }
        }
    }

    fn attach(&mut self, item: ItemId, side: usize, neighbour: Option<ItemId>, bond: f64) {
        let link = &mut self.links[item];
        link.beside[side] = neighbour;
        link.bonds[side] = bond;
        self.slots[item].bar = link.bonds[LEFT].min(link.bonds[RIGHT]);
    }
}
