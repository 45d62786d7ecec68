//! A sparse, symmetric matrix of items.

use cumulo_model::{Id, IdVec, define_id};

/// Rows are fetched ahead this many at a time.
pub(super) const BATCH: usize = 32;

define_id! {
    /// A row, and a column, of a [`Matrix`].
    pub(super) struct ItemId;
}

/// It is packed, since the time to order a large matrix follows its size in memory.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub(super) struct Entry {
    pub other: ItemId,
    pub value: u64,
}

/// It keeps only entries above 0, in no order within a row.
#[derive(Clone, Debug)]
pub(super) struct Matrix {
    /// One more than there are rows.
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

impl Matrix {
    pub fn new() -> Matrix {
        Matrix { starts: vec![0], entries: Vec::new() }
    }

    pub fn push_row(&mut self, row: impl IntoIterator<Item = (ItemId, u64)>) {
        let above_zero = row.into_iter().filter(|&(_, value)| value > 0);
        self.entries.extend(above_zero.map(|(other, value)| Entry { other, value }));
        self.starts.push(self.entries.len());
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = ItemId> + Clone + use<> {
        (0..self.starts.len() - 1).map(ItemId::new)
    }

    #[inline]
    pub fn row(&self, item: ItemId) -> &[Entry] {
        &self.entries[self.starts[item.index()]..self.starts[item.index() + 1]]
    }

    pub fn row_mut(&mut self, item: ItemId) -> &mut [Entry] {
        &mut self.entries[self.starts[item.index()]..self.starts[item.index() + 1]]
    }

    /// Reads the beginnings of rows that lie far apart. In so short a loop, the waits for memory overlap.
    #[inline]
    pub fn prefetch(&self, items: impl Iterator<Item = ItemId>) {
        let mut read = 0;
        for item in items {
            let row = self.row(item);
            let Some(last) = row.len().checked_sub(1) else { continue };
            // Five entries are nearly a cache line.
            for ahead in [0, 5, 10, 15, 20, 25] {
                read ^= row[last.min(ahead)].value;
            }
        }
        std::hint::black_box(read);
    }

    /// The matrix in which each item is numbered by its position in `order`.
    pub fn reordered(&self, order: &[ItemId]) -> Matrix {
        let mut position = IdVec::<ItemId, _>::filled(order.len(), ItemId(0));
        for (at, &item) in order.iter().enumerate() {
            position[item] = ItemId::new(at);
        }
        let mut ordered = Matrix::new();
        ordered.entries.reserve_exact(self.entries.len());
        for batch in order.chunks(BATCH) {
            self.prefetch(batch.iter().copied());
            for &item in batch {
                ordered.push_row(self.row(item).iter().map(|entry| (position[entry.other], entry.value)));
            }
        }
        ordered
    }
}
