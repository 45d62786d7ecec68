//! Waiting queries in any order of keys, among which one that does not fit holds up no other.
//!
//! A [`Backlog`](super::Backlog) is faster, but only while keys ascend as they come.

use cumulo_model::units::Bytes;
use cumulo_sim::Claim;
use cumulo_sim::tenancy::QueryId;
use smallvec::SmallVec;

/// Lower goes first. It is unique in a queue, and its second number counts up from query to query.
pub(crate) type Key = (u64, u64);

const NONE: u32 = u32::MAX;

/// A node of a treap: a search tree by key, and a heap by [`Node::height`].
#[derive(Clone, Debug)]
struct Node {
    key: Key,
    query: QueryId,
    memory: Bytes,
    /// Of this node and all below it.
    least_memory: Bytes,
    children: [u32; 2],
}

impl Node {
    /// As good as random, which keeps the tree's depth logarithmic.
    fn height(&self) -> u64 {
        let mixed = self.key.1.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PriorityQueue {
    nodes: Vec<Node>,
    vacant: Vec<u32>,
    /// The slots and the root of the tree for each width that waits, ascending.
    roots: SmallVec<[(u32, u32); 1]>,
}

impl PriorityQueue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    pub fn push(&mut self, key: Key, query: QueryId, Claim { slots, memory }: Claim) {
        let node = Node { key, query, memory, least_memory: memory, children: [NONE; 2] };
        let new = self.vacant.pop().unwrap_or(self.nodes.len() as u32);
        match self.nodes.get_mut(new as usize) {
            Some(vacant) => *vacant = node,
            None => self.nodes.push(node),
        }
        match self.roots.binary_search_by_key(&slots, |root| root.0) {
            Ok(at) => self.roots[at].1 = self.insert(self.roots[at].1, new),
            Err(at) => self.roots.insert(at, (slots, new)),
        }
    }

    /// Takes out the query with this key and so many slots, which must be here.
    pub fn remove(&mut self, key: Key, slots: u32) {
        let at = self.roots.partition_point(|root| root.0 < slots);
        self.roots[at].1 = self.delete(self.roots[at].1, key);
        if self.roots[at].1 == NONE {
            self.roots.remove(at);
        }
    }

    /// The first query that fits. `room` gives the most memory that is free beside so many free slots.
    #[inline]
    pub fn first_within(&self, room: impl Fn(u32) -> Option<Bytes>) -> Option<(Key, QueryId)> {
        self.roots.iter().filter_map(|&(slots, root)| self.first_under(root, room(slots)?)).min()
    }

    fn first_under(&self, root: u32, room: Bytes) -> Option<(Key, QueryId)> {
        let with_room = |at: u32| self.nodes.get(at as usize).filter(|node| node.least_memory <= room);
        let mut node = with_room(root)?;
        loop {
            node = match with_room(node.children[0]) {
                Some(earlier) => earlier,
                None if node.memory <= room => return Some((node.key, node.query)),
                None => with_room(node.children[1])?,
            };
        }
    }

    /// Gives a node a new child on one side, and returns the node.
    fn link(&mut self, parent: u32, side: usize, child: u32) -> u32 {
        self.nodes[parent as usize].children[side] = child;
        let node = &self.nodes[parent as usize];
        let below = node.children.iter().filter_map(|&at| self.nodes.get(at as usize));
        let least = below.map(|child| child.least_memory).fold(node.memory, Bytes::min);
        self.nodes[parent as usize].least_memory = least;
        parent
    }

    /// This and the next two return the root of the tree that results.
    fn insert(&mut self, root: u32, new: u32) -> u32 {
        let Some(node) = self.nodes.get(root as usize) else { return new };
        let side = usize::from(self.nodes[new as usize].key > node.key);
        let height = node.height();
        let child = self.insert(node.children[side], new);
        if self.nodes[child as usize].height() <= height {
            return self.link(root, side, child);
        }
        self.link(root, side, self.nodes[child as usize].children[1 - side]);
        self.link(child, 1 - side, root)
    }

    fn delete(&mut self, root: u32, key: Key) -> u32 {
        let node = &self.nodes[root as usize];
        let children = node.children;
        if node.key == key {
            self.vacant.push(root);
            return self.join(children);
        }
        let side = usize::from(key > node.key);
        let child = self.delete(children[side], key);
        self.link(root, side, child)
    }

    /// All keys of the first tree are below those of the second.
    fn join(&mut self, mut trees: [u32; 2]) -> u32 {
        let [Some(first), Some(second)] = trees.map(|at| self.nodes.get(at as usize)) else {
            return trees[0].min(trees[1]);
        };
        let side = usize::from(second.height() > first.height());
        let top = trees[side];
        trees[side] = self.nodes[top as usize].children[1 - side];
        let child = self.join(trees);
        self.link(top, 1 - side, child)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use cumulo_model::Stream;

    use super::*;

    #[test]
    fn it_agrees_with_a_scan_as_it_fills_and_drains() {
        let mut stream = Stream::new(1, "priority queue");
        let mut queue = PriorityQueue::default();
        let mut twin = BTreeMap::new();
        for step in 0..20_000 {
            let claim = Claim { slots: 1 + stream.below(3) as u32, memory: Bytes(stream.below(8) as u64) };
            if stream.below(10) < [7, 2][step as usize / 250 % 2] {
                let key = (stream.below(50) as u64, u64::from(step));
                queue.push(key, QueryId(step), claim);
                twin.insert(key, claim);
                continue;
            }
            let expected = twin.iter().find(|(_, needs)| needs.is_within(claim)).map(|(&key, _)| key);
            let found = queue.first_within(|slots| (slots <= claim.slots).then_some(claim.memory));
            assert_eq!(found, expected.map(|key| (key, QueryId(key.1 as u32))));
            if let Some(key) = expected.or(twin.keys().nth(twin.len() / 2).copied()) {
                queue.remove(key, twin.remove(&key).unwrap().slots);
            }
            assert_eq!(queue.is_empty(), twin.is_empty());
        }
        assert!(queue.nodes.len() <= 512, "it holds no more than its longest queue needs");
    }

    #[test]
    fn keys_that_ascend_leave_it_shallow() {
        fn depth(queue: &PriorityQueue, at: u32) -> u32 {
            let Some(node) = queue.nodes.get(at as usize) else { return 0 };
            1 + depth(queue, node.children[0]).max(depth(queue, node.children[1]))
        }
        let mut queue = PriorityQueue::default();
        for order in 0..1 << 15 {
            queue.push((order, order), QueryId(0), Claim::SLOT);
        }
        assert!(depth(&queue, queue.roots[0].1) <= 3 * 15);
    }
}
