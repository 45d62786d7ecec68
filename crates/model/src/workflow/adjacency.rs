//! A list for each id, all in one flat array.

use std::marker::PhantomData;
use std::ops::{Index, Range};

use prefetch_index::prefetch_index;

use crate::Id;

/// For each `Row`, a list of `Item`s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adjacency<Row, Item> {
    /// One more than there are rows.
    starts: Vec<u32>,
    items: Vec<Item>,
    row: PhantomData<fn(Row)>,
}

impl<Row, Item> Default for Adjacency<Row, Item> {
    fn default() -> Self {
        Adjacency { starts: vec![0], items: Vec::new(), row: PhantomData }
    }
}

impl<Row: Id, Item: Id> Adjacency<Row, Item> {
    /// Groups `pairs` by row, keeping their order within each.
    pub fn from_pairs(rows: usize, pairs: impl Iterator<Item = (Row, Item)> + Clone) -> Self {
        let mut starts = vec![0_u32; rows + 1];
        for (row, _) in pairs.clone() {
            starts[row.index() + 1] += 1;
        }
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        let mut next = starts.clone();
        let mut items = vec![Item::new(0); starts[rows] as usize];
        for (row, item) in pairs {
            items[next[row.index()] as usize] = item;
            next[row.index()] += 1;
        }
        Adjacency { starts, items, row: PhantomData }
    }

    /// Appends the next row.
    pub fn push_row(&mut self, items: impl IntoIterator<Item = Item>) {
        self.items.extend(items);
        self.starts.push(self.items.len() as u32);
    }

    /// Every row with each of its items.
    pub fn pairs(&self) -> impl Iterator<Item = (Row, Item)> + Clone {
        (0..self.starts.len() - 1)
            .map(Row::new)
            .flat_map(|row| self[row].iter().map(move |&item| (row, item)))
    }

    /// For each of `count` items, the rows that list it, ascending.
    pub fn inverted(&self, count: usize) -> Adjacency<Item, Row> {
        Adjacency::from_pairs(count, self.pairs().map(|(row, item)| (item, row)))
    }

    /// The same lists with only the first mention of an item in each. Items are below `count`.
    pub fn without_repeats(mut self, count: usize) -> Self {
        let mut last_row = vec![u32::MAX; count];
        let mut kept = 0;
        let mut start = 0;
        for row in 0..self.starts.len() - 1 {
            let end = self.starts[row + 1] as usize;
            for at in start..end {
                let item = self.items[at];
                if std::mem::replace(&mut last_row[item.index()], row as u32) != row as u32 {
                    self.items[kept] = item;
                    kept += 1;
                }
            }
            self.starts[row + 1] = kept as u32;
            start = end;
        }
        self.items.truncate(kept);
        self.items.shrink_to_fit();
        self
    }

    /// Where a row's items stand among all items, for arrays that hold a value for each pair.
    #[inline]
    pub fn positions(&self, row: Row) -> Range<usize> {
        self.starts[row.index()] as usize..self.starts[row.index() + 1] as usize
    }

    #[inline]
    pub(super) fn prefetch_place(&self, row: Row) {
        prefetch_index(&self.starts, row.index());
    }

    #[inline]
    pub(super) fn prefetch_items(&self, row: Row) {
        let Range { start, end } = self.positions(row);
        prefetch_index(&self.items, start);
        prefetch_index(&self.items, end);
    }

    /// The items of all rows together.
    pub fn total(&self) -> usize {
        self.items.len()
    }
}

impl<Row: Id, Item: Id> Index<Row> for Adjacency<Row, Item> {
    type Output = [Item];

    #[inline]
    fn index(&self, row: Row) -> &[Item] {
        &self.items[self.positions(row)]
    }
}
