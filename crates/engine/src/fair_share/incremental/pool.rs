//! Storage that hands out the lowest free id.

use std::ops::{Index, IndexMut};

const WORD: usize = u64::BITS as usize;

/// Values that are taken together lie together, in whatever order earlier ones were released. A shuffle's
/// classes far outgrow the cache, and a free list would soon scatter them.
#[derive(Clone, Debug, Default)]
pub(super) struct Pool<T> {
    values: Vec<T>,
    /// A bit for each id, set if it is free.
    free: Vec<u64>,
    /// A bit for each word of `free`, set unless that is 0.
    free_words: Vec<u64>,
    /// The words of `free_words` before this one are 0.
    first: usize,
}

impl<T: Default> Pool<T> {
    /// An unused id. Its value is as its last user left it, so whatever that has allocated is reused.
    pub fn take(&mut self) -> u32 {
        while self.free_words.get(self.first) == Some(&0) {
            self.first += 1;
        }
        let Some(words) = self.free_words.get_mut(self.first) else { return self.grow() };
        let word = self.first * WORD + words.trailing_zeros() as usize;
        let bits = &mut self.free[word];
        let id = word * WORD + bits.trailing_zeros() as usize;
        *bits &= *bits - 1;
        if *bits == 0 {
            *words &= *words - 1;
        }
        id as u32
    }

    fn grow(&mut self) -> u32 {
        let id = u32::try_from(self.values.len()).expect("memory runs out before 2^32 values");
        self.values.push(T::default());
        self.free.resize(self.values.len().div_ceil(WORD), 0);
        self.free_words.resize(self.free.len().div_ceil(WORD), 0);
        id
    }

    pub fn release(&mut self, id: u32) {
        let word = id as usize / WORD;
        self.free[word] |= 1 << (id as usize % WORD);
        self.free_words[word / WORD] |= 1 << (word % WORD);
        self.first = self.first.min(word / WORD);
    }

    /// The ids in use, from the lowest.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        (0..self.values.len()).filter(|id| (self.free[id / WORD] >> (id % WORD)) & 1 == 0).map(|id| id as u32)
    }
}

impl<T> Index<u32> for Pool<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        &self.values[id as usize]
    }
}

impl<T> IndexMut<u32> for Pool<T> {
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.values[id as usize]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Stream;

    #[test]
    fn the_lowest_free_id_comes_first() {
        let mut random = Stream::new(1, "pool");
        let mut pool = Pool::<()>::default();
        let mut free = BTreeSet::from_iter(0..20_000);
        let mut used = Vec::new();
        for _ in 0..4 {
            for _ in 0..9000 {
                used.push(pool.take());
                assert_eq!(used.last().copied(), free.pop_first());
            }
            random.shuffle(&mut used);
            for id in used.split_off(random.below(5000)) {
                pool.release(id);
                free.insert(id);
            }
            used.sort_unstable();
            assert_eq!(Vec::from_iter(pool.ids()), used);
        }
    }
}
