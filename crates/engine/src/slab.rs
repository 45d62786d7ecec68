//! Storage with small, reusable ids.

use std::ops::{Index, IndexMut};

/// Values addressed by dense ids. A released value stays in place until its id is taken again, so
/// whatever it has allocated is reused.
#[derive(Clone, Debug)]
pub(crate) struct Slab<T> {
    values: Vec<T>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Slab { values: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    /// An unused id. Its value is as its last user left it, or `fresh()`.
    pub fn take(&mut self, fresh: impl FnOnce() -> T) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.values.push(fresh());
            u32::try_from(self.values.len() - 1).expect("memory runs out before 2^32 values")
        })
    }

    pub fn release(&mut self, id: u32) {
        self.free.push(id);
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        &self.values[id as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.values[id as usize]
    }
}
