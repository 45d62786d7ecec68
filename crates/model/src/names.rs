//! Many names in one buffer: a million tasks should not cost a million allocations.

use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::ops::{Index, Range};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Id;

/// The name of each id of type `I`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Names<I> {
    text: String,
    ends: Vec<usize>,
    id: PhantomData<fn(I)>,
}

impl<I> Default for Names<I> {
    fn default() -> Self {
        Names { text: String::new(), ends: Vec::new(), id: PhantomData }
    }
}

impl<I: Id> Names<I> {
    /// Appends a name, whether or not it is new.
    pub fn push(&mut self, name: &str) -> I {
        self.text.push_str(name);
        self.ends.push(self.text.len());
        I::new(self.ends.len() - 1)
    }

    /// Whether there is an `id` and it has this name.
    #[inline]
    pub fn is(&self, id: I, name: &str) -> bool {
        id.index() < self.len() && self.text.as_bytes()[self.span(id)] == *name.as_bytes()
    }

    #[inline]
    fn span(&self, id: I) -> Range<usize> {
        id.index().checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[id.index()]
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The names in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| &self[I::new(index)])
    }
}

impl<I: Id> Index<I> for Names<I> {
    type Output = str;

    #[inline]
    fn index(&self, id: I) -> &str {
        &self.text[self.span(id)]
    }
}

/// Gives each distinct name the next id.
#[derive(Clone, Debug)]
pub struct Interner<I> {
    names: Names<I>,
    table: HashTable<(Key, I)>,
}

impl<I> Default for Interner<I> {
    fn default() -> Self {
        Interner { names: Names::default(), table: HashTable::new() }
    }
}

/// A name's last byte, its stem or a long stem's hash, and its length. So finding a short name, and
/// growing the table, read no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key([u8; 8]);

impl Key {
    /// In the last byte, where a short name has its length.
    const LONG: u8 = u8::MAX;

    #[inline]
    fn of(name: &str) -> Key {
        let Some((&last, stem)) = name.as_bytes().split_last() else { return Key([0; 8]) };
        let length = stem.len();
        // Two loads that overlap take a stem of 4 to 6 bytes without a loop.
        let word = match (stem.first_chunk(), stem.last_chunk()) {
            _ if length > 6 => FxBuildHasher.hash_one(stem) | u64::from(Key::LONG) << 48,
            (Some(&head), Some(&tail)) => {
                u64::from(u32::from_le_bytes(head))
                    | u64::from(u32::from_le_bytes(tail)) << (8 * (length - 4))
            }
            _ => stem.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        Key((u64::from(last) | word << 8 | (name.len() as u64) << 56).to_le_bytes())
    }

    /// Names are mostly numbered, and used near their neighbours. The table takes a place from the low bits, so
    /// those that differ only in the last byte share cache lines; the high bits still tell them apart.
    #[inline]
    fn hash(self) -> u64 {
        let last = u64::from(self.0[0]);
        let stem = u64::from_le_bytes(self.0) >> 8;
        let product = u128::from(stem) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_add(last | last << 57)
    }
}

impl<I: Id> Interner<I> {
    /// The id of `name`, and whether this call made it.
    #[inline]
    pub fn intern(&mut self, name: &str) -> (I, bool) {
        let key = Key::of(name);
        match self.find_key(name, key) {
            Some(id) => (id, false),
            None => (self.add(name, key), true),
        }
    }

    /// The id of `name`, if it has one.
    pub fn find(&self, name: &str) -> Option<I> {
        self.find_key(name, Key::of(name))
    }

    #[inline(always)]
    fn find_key(&self, name: &str, key: Key) -> Option<I> {
        let same =
            |&(other, id): &(Key, I)| other == key && (key.0[7] != Key::LONG || self.names.is(id, name));
        self.table.find(key.hash(), same).map(|&(_, id)| id)
    }

    #[inline(never)]
    fn add(&mut self, name: &str, key: Key) -> I {
        let id = self.names.push(name);
        self.table.insert_unique(key.hash(), (key, id), |(key, _)| key.hash());
        id
    }

    /// The names so far.
    pub fn names(&self) -> &Names<I> {
        &self.names
    }

    /// The names, without the means to look them up.
    pub fn into_names(self) -> Names<I> {
        self.names
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::workflow::TaskId;

    #[test]
    fn names_of_every_length_get_the_ids_that_a_map_gives() {
        // Every string of up to ten letters, of which one is the zero that pads a short name.
        let spell = |length, bits: u32| (0..length).map(move |at| ['\0', 'a'][(bits >> at) as usize & 1]);
        let names = (0..=10)
            .flat_map(|length| (0..1 << length).map(move |bits| String::from_iter(spell(length, bits))));
        let mut interner = Interner::default();
        let mut twin = BTreeMap::new();
        for name in names.clone().chain(names) {
            let known = twin.get(&name).copied();
            let next = TaskId::new(twin.len());
            assert_eq!(interner.find(&name), known);
            assert_eq!(interner.intern(&name), (known.unwrap_or(next), known.is_none()));
            assert_eq!(&interner.names()[*twin.entry(name.clone()).or_insert(next)], name);
        }
    }
}
