//! Waiting queries of any width, among which one that does not fit holds up no other.

use std::collections::BTreeMap;

use cumulo_model::units::Bytes;
use cumulo_sim::Claim;

use super::fifo::{Fifo, Place};

/// Waiting queries in the order of their tickets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Backlog {
    /// Those of one slot, which are nearly all.
    narrow: Fifo,
    /// The others by their slots. None of these is empty.
    wide: BTreeMap<u32, Fifo>,
    len: usize,
}

impl Backlog {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds a query. A ticket that was here before gets its old place back.
    #[inline]
    pub fn push(&mut self, place: Place, claim: Claim) {
        self.len += 1;
        let queue =
            if claim.slots == 1 { &mut self.narrow } else { self.wide.entry(claim.slots).or_default() };
        queue.push(place, claim.memory);
    }

    /// Takes out the query with this ticket and so many slots, which must be here.
    #[inline]
    pub fn remove(&mut self, ticket: u64, slots: u32) {
        self.len -= 1;
        if slots == 1 {
            return self.narrow.remove(ticket);
        }
        let queue = self.wide.get_mut(&slots).expect("the query waits here");
        queue.remove(ticket);
        if queue.len() == 0 {
            self.wide.remove(&slots);
        }
    }

    /// The fewest slots and the least memory that any of the queries needs.
    #[inline]
    pub fn least(&self) -> Option<Claim> {
        let mut least = self.narrow.least_memory().map(|memory| Claim { slots: 1, memory });
        if self.wide.is_empty() {
            return least;
        }
        for (&slots, queue) in &self.wide {
            let memory = queue.least_memory()?;
            let least = least.get_or_insert(Claim { slots, memory });
            least.memory = least.memory.min(memory);
        }
        least
    }

    /// The first query.
    pub fn first(&self) -> Option<Place> {
        self.first_within(|_| Some(Bytes::UNLIMITED))
    }

    /// The first query that fits. `room` gives the most memory that is free beside so many free slots.
    #[inline]
    pub fn first_within(&self, room: impl Fn(u32) -> Option<Bytes>) -> Option<Place> {
        let mut first = self.narrow.first_within(room(1)?);
        if self.wide.is_empty() {
            return first;
        }
        for (&slots, queue) in &self.wide {
            let Some(memory) = room(slots) else { break };
            first = first.into_iter().chain(queue.first_within(memory)).min_by_key(|place| place.ticket);
        }
        first
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;
    use cumulo_sim::tenancy::QueryId;

    use super::*;

    #[test]
    fn it_agrees_with_a_scan() {
        let mut stream = Stream::new(1, "backlog");
        let mut backlog = Backlog::default();
        let mut twin: Vec<(u64, Claim)> = Vec::new();
        for ticket in 0..5000 {
            let claim = Claim { slots: 1 + stream.below(4) as u32, memory: Bytes(stream.below(5) as u64) };
            if stream.below(5) < 2 {
                backlog.push(Place { ticket, query: QueryId(0) }, claim);
                twin.push((ticket, claim));
                continue;
            }
            let expected =
                twin.iter().position(|(_, needs)| needs.slots <= claim.slots && needs.memory <= claim.memory);
            let found = backlog.first_within(|slots| (slots <= claim.slots).then_some(claim.memory));
            assert_eq!(found.map(|place| place.ticket), expected.map(|at| twin[at].0));
            assert_eq!(
                backlog.least().map(|least| least.slots),
                twin.iter().map(|entry| entry.1.slots).min()
            );
            assert_eq!(
                backlog.least().map(|least| least.memory),
                twin.iter().map(|entry| entry.1.memory).min()
            );
            if let Some(at) = expected {
                let (ticket, needs) = twin.remove(at);
                backlog.remove(ticket, needs.slots);
            }
        }
    }
}
