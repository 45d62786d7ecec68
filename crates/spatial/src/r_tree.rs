//! The master's cubes.

use crate::{Cube, Interval, Space};

/// The most entries in a node.
const FANOUT: usize = 8;
/// A node that a removal leaves with fewer is dissolved, and its cubes are inserted again.
const FEWEST: usize = 3;

/// An R-tree of cubes, each with a value. An *entry* is one of those cubes, or the cube around a node.
#[derive(Clone, Debug)]
pub struct RTree<T> {
    space: Space,
    root: Vec<Entry<T>>,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    cube: Cube,
    content: Content<T>,
}

#[derive(Clone, Debug)]
enum Content<T> {
    Value(T),
    /// Never empty. All values lie at the same depth.
    Node(Vec<Entry<T>>),
}

impl<T: PartialEq> RTree<T> {
    /// A tree packed with these cubes.
    pub fn new(space: Space, items: impl IntoIterator<Item = (Cube, T)>) -> RTree<T> {
        let mut level: Vec<_> =
            items.into_iter().map(|(cube, value)| Entry { cube, content: Content::Value(value) }).collect();
        while level.len() > FANOUT {
            let mut parents = Vec::new();
            pack(level, &space, &mut parents);
            level = parents;
        }
        RTree { space, root: level }
    }

    /// How many entries there are, on all levels.
    pub fn entries(&self) -> usize {
        count(&self.root)
    }

    /// Calls `found` with the value of each cube that meets `range`. Returns the entries visited.
    pub fn search(&self, range: &Cube, mut found: impl FnMut(&T)) -> u64 {
        search(&self.root, range, &mut found)
    }

    /// Adds a cube. Returns the entries visited.
    pub fn insert(&mut self, cube: Cube, value: T) -> u64 {
        let visited = insert(&mut self.root, Entry { cube, content: Content::Value(value) }, &self.space);
        if self.root.len() > FANOUT {
            self.root = split(std::mem::take(&mut self.root), &self.space).into();
        }
        visited
    }

    /// Removes one cube equal to `cube` that has this value, if there is one. Returns the entries visited.
    pub fn remove(&mut self, cube: &Cube, value: &T) -> u64 {
        let mut removal = Removal { cube, value, visited: 0, orphans: Vec::new() };
        removal.take_from(&mut self.root);
        while let [Entry { content: Content::Node(only), .. }] = &mut self.root[..] {
            self.root = std::mem::take(only);
        }
        while let Some(orphan) = removal.orphans.pop() {
            match orphan.content {
                Content::Value(value) => removal.visited += self.insert(orphan.cube, value),
                Content::Node(entries) => removal.orphans.extend(entries),
            }
        }
        removal.visited
    }
}

impl<T> Entry<T> {
    fn around(entries: Vec<Entry<T>>) -> Entry<T> {
        Entry { cube: bounds(&entries), content: Content::Node(entries) }
    }

    fn middle(&self, attribute: usize) -> f64 {
        self.cube[attribute].min.midpoint(self.cube[attribute].max)
    }
}

fn bounds<T>(entries: &[Entry<T>]) -> Cube {
    let mut cube = entries[0].cube.clone();
    for entry in entries[1..].iter() {
        cube.absorb(&entry.cube);
    }
    cube
}

fn count<T>(node: &[Entry<T>]) -> usize {
    let below = |entry: &Entry<T>| match &entry.content {
        Content::Value(_) => 0,
        Content::Node(entries) => count(entries),
    };
    node.len() + node.iter().map(below).sum::<usize>()
}

fn search<T>(node: &[Entry<T>], range: &Cube, found: &mut impl FnMut(&T)) -> u64 {
    let mut visited = node.len() as u64;
    for entry in node.iter().filter(|entry| entry.cube.meets(range)) {
        match &entry.content {
            Content::Value(value) => found(value),
            Content::Node(entries) => visited += search(entries, range, found),
        }
    }
    visited
}

/// Sorts entries along the attribute in which their middles spread most.
fn line_up<T>(entries: &mut [Entry<T>], space: &Space) {
    let spread = |attribute: usize| {
        let middles = Interval::around(entries.iter().map(|entry| entry.middle(attribute)));
        space.share(attribute, middles.map_or(0.0, Interval::length))
    };
    let widest = (0..space.attributes()).max_by(|&a, &b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
    entries.sort_by(|a, b| a.middle(widest).total_cmp(&b.middle(widest)));
}

/// Groups neighbouring entries into full nodes.
fn pack<T>(mut entries: Vec<Entry<T>>, space: &Space, nodes: &mut Vec<Entry<T>>) {
    if entries.len() <= FANOUT {
        entries.shrink_to_fit();
        return nodes.push(Entry::around(entries));
    }
    line_up(&mut entries, space);
    let upper = entries.split_off((entries.len() / 2).next_multiple_of(FANOUT));
    pack(entries, space, nodes);
    pack(upper, space, nodes);
}

fn split<T>(mut entries: Vec<Entry<T>>, space: &Space) -> [Entry<T>; 2] {
    line_up(&mut entries, space);
    let upper = entries.split_off(entries.len() / 2);
    [Entry::around(entries), Entry::around(upper)]
}

/// May leave `node` with one entry too many, for the caller to split.
fn insert<T>(node: &mut Vec<Entry<T>>, new: Entry<T>, space: &Space) -> u64 {
    let mut visited = node.len() as u64;
    let best = space.least_growth(node.iter().map(|entry| &entry.cube), &new.cube).unwrap_or(0);
    let Some(Entry { cube, content: Content::Node(child) }) = node.get_mut(best) else {
        node.push(new);
        return visited + 1;
    };
    cube.absorb(&new.cube);
    visited += insert(child, new, space);
    if child.len() > FANOUT {
        let halves = split(std::mem::take(child), space);
        node.splice(best..=best, halves);
    }
    visited
}

struct Removal<'a, T> {
    cube: &'a Cube,
    value: &'a T,
    visited: u64,
    orphans: Vec<Entry<T>>,
}

impl<T: PartialEq> Removal<'_, T> {
    /// Whether the cube was under `node`.
    fn take_from(&mut self, node: &mut Vec<Entry<T>>) -> bool {
        for position in 0..node.len() {
            self.visited += 1;
            let Entry { cube, content } = &mut node[position];
            match content {
                Content::Value(value) if value == self.value && cube == self.cube => {
                    node.remove(position);
                }
                Content::Node(child) if cube.encloses(self.cube) => {
                    if !self.take_from(child) {
                        continue;
                    } else if child.len() < FEWEST {
                        self.orphans.push(node.remove(position));
                    } else {
                        *cube = bounds(child);
                    }
                }
                _ => continue,
            }
            return true;
        }
        false
    }
}
