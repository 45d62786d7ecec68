//! A min-heap whose items can be removed or given a new key.

use std::hint::select_unpredictable;

/// Four children a node halve the depth, and the least of them is found without a branch.
const ARITY: usize = 4;

/// Where each item sits in its heap. Many heaps may share one, if an item is in one heap at a time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Places(Vec<u32>);

/// Items, named by dense ids, with the least key first.
#[derive(Clone, Debug)]
pub(crate) struct Heap<K> {
    entries: Vec<(K, u32)>,
}

impl<K> Default for Heap<K> {
    fn default() -> Self {
        Heap { entries: Vec::new() }
    }
}

impl<K: Ord + Copy> Heap<K> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The least key and its item.
    pub fn peek(&self) -> Option<(K, u32)> {
        self.entries.first().copied()
    }

    #[inline]
    pub fn push(&mut self, item: u32, key: K, places: &mut Places) {
        if places.0.len() <= item as usize {
            places.0.resize(item as usize + 1, 0);
        }
        self.entries.push((key, item));
        self.sift_up(self.entries.len() - 1, (key, item), places);
    }

    /// Removes `item`, which must be in this heap, and returns its key.
    #[inline]
    pub fn remove(&mut self, item: u32, places: &mut Places) -> K {
        self.remove_at(places.0[item as usize] as usize, places)
    }

    /// Removes the least key and its item.
    #[inline]
    pub fn pop(&mut self, places: &mut Places) -> Option<(K, u32)> {
        let (_, item) = self.peek()?;
        Some((self.remove_at(0, places), item))
    }

    #[inline]
    fn remove_at(&mut self, mut place: usize, places: &mut Places) -> K {
        let key = self.entries[place].0;
        if let Some(last) = self.entries.pop()
            && place < self.entries.len()
        {
            // The last entry nearly always belongs at the bottom, so it is not compared on the way down.
            while let Some(child) = self.least_child(place) {
                self.put(place, self.entries[child], places);
                place = child;
            }
            self.sift_up(place, last, places);
        }
        key
    }

    /// Gives `item`, which must be in this heap, a new key.
    pub fn update(&mut self, item: u32, key: K, places: &mut Places) {
        let mut place = places.0[item as usize] as usize;
        let entry = (key, item);
        if entry.0 < self.entries[place].0 {
            return self.sift_up(place, entry, places);
        }
        while let Some(child) = self.least_child(place)
            && self.entries[child].0 < entry.0
        {
            self.put(place, self.entries[child], places);
            place = child;
        }
        self.put(place, entry, places);
    }

    #[inline]
    fn least_child(&self, place: usize) -> Option<usize> {
        let first = place * ARITY + 1;
        let children = self.entries.get(first..)?;
        let Some(four) = children.first_chunk::<ARITY>() else {
            return (0..children.len()).min_by_key(|&child| children[child].0).map(|child| first + child);
        };
        let lesser = |a: (K, usize), b: (K, usize)| select_unpredictable(b.0 < a.0, b, a);
        let child = |number: usize| (four[number].0, first + number);
        Some(lesser(lesser(child(0), child(1)), lesser(child(2), child(3))).1)
    }

    #[inline]
    fn sift_up(&mut self, mut place: usize, entry: (K, u32), places: &mut Places) {
        while place > 0 {
            let parent = (place - 1) / ARITY;
            if self.entries[parent].0 <= entry.0 {
                break;
            }
            self.put(place, self.entries[parent], places);
            place = parent;
        }
        self.put(place, entry, places);
    }

    fn put(&mut self, place: usize, entry: (K, u32), places: &mut Places) {
        self.entries[place] = entry;
        places.0[entry.1 as usize] = place as u32;
    }
}
