//! A tournament tree: the best of many entries that has enough room.

use cumulo_model::units::Bytes;
use cumulo_sim::Claim;

/// Lower is better. The second number breaks ties, and the entry's position breaks those.
pub(crate) type Rank = (u64, u32);

/// The best entry under a node, and the most slots and the most memory that any of them has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Node {
    /// Rank and position as one number, so that a match is one comparison.
    key: u128,
    slots: u32,
    memory: u64,
}

impl Node {
    #[inline]
    fn has(&self, needed: Claim) -> bool {
        self.slots >= needed.slots && self.memory >= needed.memory.0
    }
}

const ABSENT: Node = Node { key: u128::MAX, slots: 0, memory: 0 };

/// Entries at fixed positions, each absent or with a rank and some room.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranking {
    /// The root is at 1, and the second half holds the entries.
    nodes: Vec<Node>,
}

impl Ranking {
    /// `count` absent entries.
    pub fn new(count: usize) -> Ranking {
        Ranking { nodes: vec![ABSENT; 2 * count.max(1)] }
    }

    #[inline]
    pub fn set(&mut self, position: usize, entry: Option<(Rank, Claim)>) {
        let mut node = entry.map_or(ABSENT, |((major, minor), room)| Node {
            key: u128::from(major) << 64 | u128::from(minor) << 32 | position as u128,
            slots: room.slots,
            memory: room.memory.0,
        });
        let mut at = self.nodes.len() / 2 + position;
        while self.nodes[at] != node {
            self.nodes[at] = node;
            if at == 1 {
                break;
            }
            let sibling = self.nodes[at ^ 1];
            node = Node {
                key: node.key.min(sibling.key),
                slots: node.slots.max(sibling.slots),
                memory: node.memory.max(sibling.memory),
            };
            at /= 2;
        }
    }

    /// The most slots and the most memory that any entries have, or `None` if all are absent.
    #[inline]
    pub fn most_room(&self) -> Option<Claim> {
        let root = &self.nodes[1];
        (root.key != ABSENT.key).then_some(Claim { slots: root.slots, memory: Bytes(root.memory) })
    }

    /// The most memory of any entry with at least so many slots. Each entry must have one.
    #[inline]
    pub fn room_for(&self, slots: u32) -> Option<Bytes> {
        if slots == 1 {
            return self.most_room().map(|room| room.memory);
        }
        let mut most = None;
        self.search_memory(1, slots, &mut most);
        most.map(Bytes)
    }

    fn search_memory(&self, at: usize, slots: u32, most: &mut Option<u64>) {
        let node = &self.nodes[at];
        if node.slots < slots || Some(node.memory) <= *most {
            return;
        }
        if at >= self.nodes.len() / 2 {
            *most = Some(node.memory);
        } else {
            let roomier = 2 * at + usize::from(self.nodes[2 * at].memory != node.memory);
            self.search_memory(roomier, slots, most);
            self.search_memory(roomier ^ 1, slots, most);
        }
    }

    /// The position and rank of the best entry with at least this much room.
    #[inline]
    pub fn best(&self, needed: Claim) -> Option<(usize, Rank)> {
        self.best_where(needed, &mut |_| true)
    }

    /// The same among the positions that are `allowed`, which should be all but a few. It may be asked
    /// about one position several times in a row.
    #[inline]
    pub fn best_where(
        &self,
        needed: Claim,
        allowed: &mut impl FnMut(usize) -> bool,
    ) -> Option<(usize, Rank)> {
        let mut best = self.nodes[1].key;
        if best != ABSENT.key && !self.suits(best, needed, allowed) {
            best = ABSENT.key;
            self.search(1, needed, allowed, &mut best);
        }
        (best != ABSENT.key).then_some((best as u32 as usize, ((best >> 64) as u64, (best >> 32) as u32)))
    }

    #[inline]
    fn suits(&self, key: u128, needed: Claim, allowed: &mut impl FnMut(usize) -> bool) -> bool {
        let position = key as u32 as usize;
        self.nodes[self.nodes.len() / 2 + position].has(needed) && allowed(position)
    }

    /// Branch and bound: a subtree is passed over if it lacks the room or cannot beat `best`.
    fn search(&self, at: usize, needed: Claim, allowed: &mut impl FnMut(usize) -> bool, best: &mut u128) {
        let node = self.nodes[at];
        if node.key >= *best || !node.has(needed) {
            return;
        }
        if self.suits(node.key, needed, allowed) {
            *best = node.key;
        } else if at < self.nodes.len() / 2 {
            let better = 2 * at + usize::from(self.nodes[2 * at].key != node.key);
            self.search(better, needed, allowed, best);
            self.search(better ^ 1, needed, allowed, best);
        }
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;

    use super::*;

    #[test]
    fn it_agrees_with_a_scan() {
        let mut stream = Stream::new(1, "ranking");
        for count in [1, 2, 3, 7, 8, 37] {
            let mut ranking = Ranking::new(count);
            let mut entries = vec![None; count];
            for _ in 0..1000 {
                let [position, banned] = [(); 2].map(|()| stream.below(count));
                let [major, minor] = [(); 2].map(|()| stream.below(5) as u64);
                let [room, needed] = [(); 2].map(|()| Claim {
                    slots: 1 + stream.below(3) as u32,
                    memory: Bytes(stream.below(5) as u64),
                });
                entries[position] = (stream.below(4) > 0).then_some(((major, minor as u32), room));
                ranking.set(position, entries[position]);
                let present = entries.iter().enumerate().filter_map(|(at, entry)| Some((at, (*entry)?)));
                let wide = present.filter(|(_, (_, room))| room.slots >= needed.slots);
                let suitable =
                    wide.clone().filter(|&(at, (_, room))| room.memory >= needed.memory && at != banned);
                let best = suitable.map(|(at, (rank, _))| (at, rank)).min_by_key(|&(_, rank)| rank);
                assert_eq!(ranking.best_where(needed, &mut |at| at != banned), best);
                assert_eq!(ranking.room_for(needed.slots), wide.map(|(_, (_, room))| room.memory).max());
            }
        }
    }
}
