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
///
/// Names are mostly numbered, and used near their neighbours. Those that differ only in a last digit share one entry
/// of the table, which keeps it small enough for the cache.
#[derive(Clone, Debug)]
pub struct Interner<I> {
    names: Names<I>,
    /// For each stem, its family's position or, without a digit, the name's id.
    table: HashTable<(Key, u32)>,
    families: Vec<Family>,
}

impl<I> Default for Interner<I> {
    fn default() -> Self {
        Interner { names: Names::default(), table: HashTable::new(), families: Vec::new() }
    }
}

/// The ids of the names that have one stem.
#[derive(Clone, Debug)]
struct Family {
    first: u32,
    by_digit: [u32; 10],
}

const NO_ID: u32 = u32::MAX;

/// A name without its last byte, if that is a digit.
#[derive(Clone, Copy)]
struct Stem<'a> {
    bytes: &'a [u8],
    digit: Option<usize>,
    key: Key,
}

/// A short stem or a long one's hash, and then its length and whether a digit follows. So finding a short name, and
/// growing the table, read no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key([u8; 8]);

impl Key {
    const LONGEST_SHORT: usize = 7;

    #[inline]
    fn hash(self) -> u64 {
        let product = u128::from(u64::from_le_bytes(self.0)) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    }
}

impl Stem<'_> {
    #[inline(always)]
    fn of(name: &str) -> Stem<'_> {
        let (bytes, digit) = match name.as_bytes() {
            [bytes @ .., last @ b'0'..=b'9'] => (bytes, Some(usize::from(last - b'0'))),
            bytes => (bytes, None),
        };
        let length = bytes.len();
        // Two loads that overlap take a stem of 4 to 7 bytes without a loop.
        let word = match (bytes.first_chunk(), bytes.last_chunk()) {
            _ if length > Key::LONGEST_SHORT => FxBuildHasher.hash_one(bytes) >> 8,
            (Some(&head), Some(&tail)) => {
                u64::from(u32::from_le_bytes(head))
                    | u64::from(u32::from_le_bytes(tail)) << (8 * (length - 4))
            }
            _ => bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let kind = 2 * length.min(Key::LONGEST_SHORT + 1) + usize::from(digit.is_some());
        Stem { bytes, digit, key: Key((word | (kind as u64) << 56).to_le_bytes()) }
    }
}

impl<I: Id> Interner<I> {
    /// The id of `name`, and whether this call made it.
    #[inline(always)]
    pub fn intern(&mut self, name: &str) -> (I, bool) {
        let stem = Stem::of(name);
        let entry = self.entry(stem);
        match entry.and_then(|entry| self.id_in(entry, stem)) {
            Some(id) => (id, false),
            None => (self.add(name, entry, stem.key, stem.digit), true),
        }
    }

    /// The id of `name`, if it has one.
    pub fn find(&self, name: &str) -> Option<I> {
        let stem = Stem::of(name);
        self.id_in(self.entry(stem)?, stem)
    }

    #[inline(always)]
    fn entry(&self, stem: Stem) -> Option<u32> {
        let has_stem = |entry: u32| {
            let example = stem.digit.map_or(entry, |_| self.families[entry as usize].first);
            let Range { start, end } = self.names.span(I::new(example as usize));
            self.names.text.as_bytes()[start..end - usize::from(stem.digit.is_some())] == *stem.bytes
        };
        let is_short = stem.bytes.len() <= Key::LONGEST_SHORT;
        let same = |&(key, entry): &(Key, u32)| key == stem.key && (is_short || has_stem(entry));
        self.table.find(stem.key.hash(), same).map(|&(_, entry)| entry)
    }

    #[inline(always)]
    fn id_in(&self, entry: u32, stem: Stem) -> Option<I> {
        let id = stem.digit.map_or(entry, |digit| self.families[entry as usize].by_digit[digit]);
        (id != NO_ID).then(|| I::new(id as usize))
    }

    #[inline(never)]
    fn add(&mut self, name: &str, entry: Option<u32>, key: Key, digit: Option<usize>) -> I {
        let id = self.names.push(name);
        let number = id.index() as u32;
        let entry = entry.unwrap_or_else(|| {
            let entry = if digit.is_some() { self.families.len() as u32 } else { number };
            self.families.extend(digit.map(|_| Family { first: number, by_digit: [NO_ID; 10] }));
            self.table.insert_unique(key.hash(), (key, entry), |(key, _)| key.hash());
            entry
        });
        if let Some(digit) = digit {
            self.families[entry as usize].by_digit[digit] = number;
        }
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
        // Every string of up to ten letters, of which one is the zero that pads a short name, and some digits.
        let spell = |length, bits: u32| (0..length).map(move |at| ['\0', 'a'][(bits >> at) as usize & 1]);
        let names = (0..=10)
            .flat_map(|length| (0..1 << length).map(move |bits| String::from_iter(spell(length, bits))))
            .flat_map(|stem| ["9", "", "0", "09"].map(|digits| stem.clone() + digits));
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
