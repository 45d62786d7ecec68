//! The bond energy ordering, which puts items with similar correlations side by side.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::IdVec;

use super::correlation::EXACT_UP_TO;
use super::matrix::{Entry, ItemId, Matrix};

/// In a large matrix, bonds see only the diagonal and this many of the largest other entries of a row.
const KEPT: usize = 31;
/// How often the heap of waiting items is made anew.
const SWEEPS: usize = 32;

/// The bits of an item's largest bond with one that is placed. Floats that are not negative sort as their bits do.
type Priority = (u64, Reverse<ItemId>);

/// Every item, in order. The entries within rows may be moved.
pub(super) fn by_bond_energy(matrix: &mut Matrix) -> Vec<ItemId> {
    let count = matrix.items().len();
    let width = thin(matrix);
    let mut chain = Chain::new(matrix, width);
    let mut waiting = BinaryHeap::new();
    let mut least = None;
    let mut by_id = matrix.items();
    let stretch = count / SWEEPS + 1;
    for placed in 0..count {
        cumulo_model::interrupt::poll();
        // The heap stays small, since an item with a stretch of others before it cannot come up until the next sweep.
        if placed % stretch == 0 {
            (waiting, least) = chain.most_bonded(stretch);
        }
        let popped = std::iter::from_fn(|| waiting.pop()).map(|(_, Reverse(item))| item);
        let Some(item) = popped.chain(&mut by_id).find(|&item| !chain.is_placed[item]) else { break };
        chain.find_bonds(item);
        chain.find_candidates();
        chain.insert(item);
        for other in chain.bonded.drain(..) {
            let slot = &mut chain.slots[other];
            let bond = std::mem::take(&mut slot.bond);
            if !chain.is_placed[other] & (bond > slot.bar) {
                slot.bar = bond;
                let priority = (bond.to_bits(), Reverse(other));
                if Some(priority) > least {
                    waiting.push(priority);
                }
            }
        }
    }
    std::iter::successors(chain.head, |&item| chain.links[item].beside[RIGHT]).collect()
}

/// The lower this is, the sooner an entry of `row` is kept.
fn precedence(row: ItemId, entry: Entry) -> (bool, Reverse<u64>, ItemId) {
    (entry.other != row, Reverse(entry.value), entry.other)
}

/// Moves the entries that bonds see to the front of each row, with the weakest of them last. Returns how many they may be.
fn thin(matrix: &mut Matrix) -> usize {
    if matrix.items().len() <= EXACT_UP_TO {
        return usize::MAX;
    }
    for item in matrix.items() {
        let row = matrix.row_mut(item);
        if row.len() > KEPT + 1 {
            row.select_nth_unstable_by_key(KEPT, |&entry| precedence(item, entry));
        }
    }
    KEPT + 1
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

/// An item's neighbours, and its bonds with them. None straddles two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Link {
    beside: [Option<ItemId>; 2],
    bonds: [f64; 2],
}

/// The order so far, as a linked list. An item's bonds are needed only as it is placed, so none are kept.
struct Chain<'a> {
    matrix: &'a Matrix,
    /// How many entries of a row count.
    width: usize,
    slots: IdVec<ItemId, Slot>,
    is_placed: IdVec<ItemId, bool>,
    links: IdVec<ItemId, Link>,
    /// The items whose `bond` is above 0.
    bonded: Vec<ItemId>,
    /// Both are worked out for each item, and are kept for their memory.
    column: Vec<(ItemId, u64, &'a [Entry])>,
    candidates: Vec<ItemId>,
    head: Option<ItemId>,
    tail: Option<ItemId>,
}

impl<'a> Chain<'a> {
    fn new(matrix: &'a Matrix, width: usize) -> Chain<'a> {
        let count = matrix.items().len();
        Chain {
            matrix,
            width,
            slots: IdVec::filled(count, Slot::default()),
            is_placed: IdVec::filled(count, false),
            links: IdVec::filled(count, Link::default()),
            bonded: Vec::new(),
            column: Vec::new(),
            candidates: Vec::new(),
            head: None,
            tail: None,
        }
    }

    /// The `count` waiting items that come first, and the priority of the next if there is one.
    fn most_bonded(&self, count: usize) -> (BinaryHeap<Priority>, Option<Priority>) {
        let waiting = self.slots.entries().filter(|&(item, slot)| !self.is_placed[item] && slot.bar > 0.0);
        let mut waiting: Vec<Priority> =
            waiting.map(|(item, slot)| (slot.bar.to_bits(), Reverse(item))).collect();
        let next = (waiting.len() > count).then(|| *waiting.select_nth_unstable_by(count, |a, b| b.cmp(a)).1);
        waiting.truncate(count);
        (waiting.into(), next)
    }

    /// Lists the rows in which bonds see `item`, each with its value there. The matrix is symmetric, so the item's
    /// own row names them.
    fn find_column(&mut self, item: ItemId) {
        let matrix = self.matrix;
        matrix.prefetch(matrix.row(item).iter().map(|entry| entry.other));
        self.column.clear();
        for &Entry { other: through, value } in matrix.row(item) {
            let row = matrix.row(through);
            if row.len() <= self.width
                || precedence(through, Entry { other: item, value }) <= precedence(through, row[KEPT])
            {
                self.column.push((through, value, &row[..row.len().min(self.width)]));
            }
        }
        // Floats are added in the order of the rows, which thinning does not change.
        self.column.sort_unstable_by_key(|&(through, ..)| through);
    }

    fn find_bonds(&mut self, item: ItemId) {
        self.find_column(item);
        let mut entries = 0;
        let mut read = 0;
        for &(_, _, row) in &self.column {
            // The slots lie far apart. In a loop that only reads them, the waits for memory overlap.
            for &Entry { other, .. } in row {
                read ^= self.slots[other].bar.to_bits() ^ u64::from(self.is_placed[other]);
            }
            entries += row.len();
        }
        std::hint::black_box(read);
        self.bonded.resize(entries, item);
        let mut found = 0;
        for &(_, own, row) in &self.column {
            for &Entry { other, value } in row {
                // A branch here could not be predicted.
                self.bonded[found] = other;
                found += usize::from(self.slots[other].bond == 0.0);
                self.slots[other].bond += own as f64 * value as f64;
            }
        }
        self.bonded.truncate(found);
    }

    /// Lists the placed items beside which the best gap may be, and reads their links together. Each gap is
    /// seen from its end with the larger bond, and gains at most twice that less the bond that it breaks.
    fn find_candidates(&mut self) {
        let mut assured = self.bond_with(self.tail);
        self.candidates.clone_from(&self.bonded);
        let mut found = 0;
        for &other in &self.bonded {
            let Slot { bond, bar } = self.slots[other];
            let is_placed = self.is_placed[other];
            assured = assured.max(if is_placed { bond - bar } else { 0.0 });
            self.candidates[found] = other;
            found += usize::from(is_placed & (2.0 * bond - bar >= assured));
        }
        self.candidates.truncate(found);
        self.candidates.retain(|&other| 2.0 * self.slots[other].bond - self.slots[other].bar >= assured);
        for &other in &self.candidates {
            std::hint::black_box(self.links[other]);
        }
    }

    fn bond_with(&self, other: Option<ItemId>) -> f64 {
        other.map_or(0.0, |other| self.slots[other].bond)
    }

    /// Puts `item` into the gap where it adds the most energy. Ties go to the tail, then to the lowest id
    /// on the right. A gap between two items that have no bond with it gains nothing, so it cannot win.
    fn insert(&mut self, item: ItemId) {
        let mut gain = self.bond_with(self.tail);
        let mut beside = [self.tail, None];
        for &other in &self.candidates {
            let bond = self.slots[other].bond;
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

#[cfg(test)]
mod tests {
    use cumulo_model::{Id, Stream};

    use super::*;

    /// Works out every bond of the thinned rows, and then tries every item and every gap.
    fn naive_order(rows: &[Vec<u64>]) -> Vec<usize> {
        let count = rows.len();
        let mut bonds = vec![vec![0; count]; count];
        for (item, row) in rows.iter().enumerate() {
            let mut kept: Vec<usize> = (0..count).filter(|&other| row[other] > 0).collect();
            kept.sort_by_key(|&other| (other != item, Reverse(row[other])));
            kept.truncate(KEPT + 1);
            for &a in &kept {
                for &b in &kept {
                    bonds[a][b] += (row[a] * row[b]) as i64;
                }
            }
        }
        let bond = |a: Option<usize>, b: Option<usize>| a.zip(b).map_or(0, |(a, b)| bonds[a][b]);
        let mut order: Vec<usize> = Vec::new();
        let mut waiting: Vec<(i64, Reverse<usize>)> = (0..count).map(|item| (0, Reverse(item))).collect();
        while let Some(&(_, Reverse(item))) = waiting.iter().max() {
            let merit = |&gap: &usize| {
                let left = order[..gap].last().copied();
                let right = order.get(gap).copied();
                (bond(left, Some(item)) + bond(Some(item), right) - bond(left, right), Reverse(right))
            };
            order.insert((0..=order.len()).max_by_key(merit).unwrap(), item);
            waiting.retain(|&(_, Reverse(other))| other != item);
            for (largest, Reverse(other)) in &mut waiting {
                *largest = bonds[item][*other].max(*largest);
            }
        }
        order
    }

    #[test]
    fn a_matrix_whose_rows_are_thinned_is_ordered_as_by_its_naive_twin() {
        let count = EXACT_UP_TO + 20;
        let mut random = Stream::new(1, "order");
        let mut rows = vec![vec![0; count]; count];
        let pairs = (0..18 * count).map(|_| (random.below(count), random.below(count)));
        for (item, other) in (0..count).zip(0..count).chain(pairs) {
            rows[item][other] = 1 + ((item + other) % 4) as u64;
            rows[other][item] = rows[item][other];
        }
        let mut matrix = Matrix::new();
        for row in &rows {
            matrix.push_row((0..).map(ItemId).zip(row.iter().copied()));
        }
        let order: Vec<usize> = by_bond_energy(&mut matrix).into_iter().map(Id::index).collect();
        assert_eq!(order, naive_order(&rows));
    }
}
