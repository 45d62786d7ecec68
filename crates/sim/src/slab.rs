//! Short-lived things in a flat array whose places are used again.

use std::ops::{Index, IndexMut};

/// A place in a [`Slab`], and which of its occupants is meant. A spent key finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    index: u32,
    generation: u32,
}

impl Key {
    pub fn index(self) -> usize {
        self.index as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Slab<T> {
    places: Vec<(u32, Option<T>)>,
    vacant: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Slab { places: Vec::new(), vacant: Vec::new() }
    }
}

impl<T> Slab<T> {
    #[inline]
    pub fn insert(&mut self, value: T) -> Key {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.places.push((0, None));
            self.places.len() as u32 - 1
        });
        let place = &mut self.places[index as usize];
        place.1 = Some(value);
        Key { index, generation: place.0 }
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&T> {
        let (generation, value) = &self.places[key.index()];
        value.as_ref().filter(|_| *generation == key.generation)
    }

    #[inline]
    pub fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        let (generation, value) = &mut self.places[key.index()];
        value.as_mut().filter(|_| *generation == key.generation)
    }

    #[inline]
    pub fn remove(&mut self, key: Key) -> Option<T> {
        let (generation, value) = &mut self.places[key.index()];
        if *generation != key.generation {
            return None;
        }
        *generation = generation.wrapping_add(1);
        self.vacant.push(key.index);
        value.take()
    }

    /// The keys of the occupants that `wanted` picks, in the order of their places.
    pub fn keys_where(&self, wanted: impl Fn(&T) -> bool) -> Vec<Key> {
        let places = (0..).zip(&self.places).filter(|(_, (_, value))| value.as_ref().is_some_and(&wanted));
        places.map(|(index, &(generation, _))| Key { index, generation }).collect()
    }
}

impl<T> Index<Key> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: Key) -> &T {
        self.get(key).expect("the key is not spent")
    }
}

impl<T> IndexMut<Key> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, key: Key) -> &mut T {
        self.get_mut(key).expect("the key is not spent")
    }
}
