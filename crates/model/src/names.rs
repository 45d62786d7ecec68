//! Many names in one buffer: a million tasks should not cost a million allocations.

use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::ops::Index;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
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
        let start = id.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[id.index()]]
    }
}

/// Gives each distinct name the next id.
#[derive(Clone, Debug)]
pub struct Interner<I> {
    names: Names<I>,
    table: HashTable<I>,
}

impl<I> Default for Interner<I> {
    fn default() -> Self {
        Interner { names: Names::default(), table: HashTable::new() }
    }
}

fn hash(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl<I: Id> Interner<I> {
    /// The id of `name`, and whether this call made it.
    pub fn intern(&mut self, name: &str) -> (I, bool) {
        let names = &mut self.names;
        match self.table.entry(hash(name), |&id| &names[id] == name, |&id| hash(&names[id])) {
            Entry::Occupied(entry) => (*entry.get(), false),
            Entry::Vacant(entry) => (*entry.insert(names.push(name)).get(), true),
        }
    }

    /// The id of `name`, if it has one.
    pub fn find(&self, name: &str) -> Option<I> {
        self.table.find(hash(name), |&id| &self.names[id] == name).copied()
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
