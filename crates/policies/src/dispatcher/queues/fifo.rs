//! A first-in-first-out queue in which a query that lacks memory holds up no other.

use cumulo_model::units::Bytes;
use cumulo_sim::tenancy::QueryId;

/// The memory of an entry that has left. No real query needs as much.
const GONE: u64 = u64::MAX;

/// A query and its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Lower goes first. Unique in a backlog.
    pub ticket: u64,
    pub query: QueryId,
}

/// Waiting queries in the order of their tickets.
#[derive(Clone, Debug, Default)]
pub(super) struct Fifo {
    /// With those that have left, until the next rebuild.
    places: Vec<Place>,
    /// A tree of the least memory under each node, rooted at 1, with a leaf for each place from `width` on.
    least: Vec<u64>,
    /// A power of two, or 0.
    width: usize,
    /// The first place that has not left.
    head: usize,
    len: usize,
}

impl Fifo {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds a query that needs `memory`. A ticket that was here before gets its old place back.
    #[inline]
    pub fn push(&mut self, place: Place, memory: Bytes) {
        if self.places.len() == self.width {
            self.rebuild(None);
        }
        let memory = memory.0.min(GONE - 1);
        self.len += 1;
        let at = if self.places.last().is_none_or(|last| last.ticket < place.ticket) {
            self.places.push(place);
            self.places.len() - 1
        } else if let Ok(at) = self.find(place.ticket) {
            at
        } else {
            return self.rebuild(Some((place, memory)));
        };
        self.head = self.head.min(at);
        self.set(at, memory);
    }

    /// Takes out the query with this ticket, which must be here.
    #[inline]
    pub fn remove(&mut self, ticket: u64) {
        let at = if self.places[self.head].ticket == ticket { Ok(self.head) } else { self.find(ticket) };
        self.set(at.expect("the query waits here"), GONE);
        self.len -= 1;
        if self.len == 0 {
            // Every node is `GONE`, so the top of the tree serves as a small one.
            self.places.clear();
            self.head = 0;
            self.width = 1;
            return;
        }
        while self.least[self.width + self.head] == GONE {
            self.head += 1;
        }
    }

    /// The least memory that any of the queries needs.
    #[inline]
    pub fn least_memory(&self) -> Option<Bytes> {
        (self.len > 0).then(|| Bytes(self.least[1]))
    }

    /// The first query that needs no more than `room`.
    #[inline]
    pub fn first_within(&self, room: Bytes) -> Option<Place> {
        let room = room.0.min(GONE - 1);
        if self.least_memory()?.0 > room {
            return None;
        }
        if self.least[self.width + self.head] <= room {
            return Some(self.places[self.head]);
        }
        let mut at = 1;
        while at < self.width {
            at = 2 * at + usize::from(self.least[2 * at] > room);
        }
        Some(self.places[at - self.width])
    }

    fn find(&self, ticket: u64) -> Result<usize, usize> {
        self.places.binary_search_by_key(&ticket, |place| place.ticket)
    }

    #[inline]
    fn set(&mut self, position: usize, mut memory: u64) {
        let mut at = self.width + position;
        while at > 0 && self.least[at] != memory {
            self.least[at] = memory;
            memory = memory.min(self.least[at ^ 1]);
            at /= 2;
        }
    }

    /// Drops the places that have left, adds `extra` in its turn, and leaves as much room again.
    fn rebuild(&mut self, extra: Option<(Place, u64)>) {
        let width = (2 * self.len).next_power_of_two().max(8);
        // The new leaves are gathered past the end of both trees, and then moved into place.
        let gathered = 2 * width.max(self.width);
        self.least.resize(gathered, GONE);
        let mut leaf = self.width;
        self.places.retain(|_| {
            let memory = self.least[leaf];
            leaf += 1;
            self.least.extend((memory != GONE).then_some(memory));
            memory != GONE
        });
        if let Some((place, memory)) = extra {
            let at = self.places.partition_point(|other| other.ticket < place.ticket);
            self.places.insert(at, place);
            self.least.insert(gathered + at, memory);
        }
        self.least.copy_within(gathered.., width);
        self.least.truncate(2 * width);
        self.least[width + self.places.len()..].fill(GONE);
        for at in (1..width).rev() {
            self.least[at] = self.least[2 * at].min(self.least[2 * at + 1]);
        }
        self.head = 0;
        self.width = width;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use cumulo_model::Stream;

    use super::*;

    #[test]
    fn it_agrees_with_a_sorted_map_as_it_fills_and_drains() {
        let mut stream = Stream::new(1, "backlog");
        let mut backlog = Fifo::default();
        let mut twin = BTreeMap::new();
        let mut left = Vec::new();
        for step in 0..20_000_u64 {
            let memory = Bytes(stream.below(8) as u64);
            if stream.below(10) < [7, 2][step as usize / 250 % 2] {
                let ticket = if stream.below(8) == 0 { left.pop().unwrap_or(step) } else { step };
                backlog.push(Place { ticket, query: QueryId(ticket as u32) }, memory);
                twin.insert(ticket, memory);
            } else {
                let expected = twin.iter().find(|(_, needed)| **needed <= memory).map(|(&ticket, _)| ticket);
                assert_eq!(backlog.first_within(memory).map(|place| u64::from(place.query.0)), expected);
                if let Some(ticket) = expected.or(twin.keys().next_back().copied()) {
                    backlog.remove(ticket);
                    twin.remove(&ticket);
                    left.push(ticket);
                }
            }
            assert_eq!((backlog.len(), backlog.least_memory()), (twin.len(), twin.values().copied().min()));
        }
        assert!(backlog.least.len() <= 1024, "it holds no more than its longest queue needs");
    }
}
