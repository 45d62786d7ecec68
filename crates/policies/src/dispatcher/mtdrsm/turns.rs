//! Steps 3 and 4: which of a pool's three queues is served next, in turns and in batches.

use cumulo_model::Time;
use cumulo_model::units::Bytes;
use cumulo_sim::Claim;
use cumulo_sim::tenancy::WorkerId;
use smallvec::SmallVec;

use crate::dispatcher::queues::{Backlog, Place};

#[derive(Clone, Debug, Default)]
pub(super) struct Turns {
    queues: [Backlog; 3],
    /// The queues that have had their turn.
    served: [bool; 3],
    /// The workers that this turn's queries went to at the instant `used_at`.
    used: SmallVec<[WorkerId; 3]>,
    used_at: Time,
    /// How many of each queue's first queries are in the present batch.
    batch: [usize; 3],
}

impl Turns {
    #[inline]
    pub fn waiting(&self) -> usize {
        self.queues.iter().map(Backlog::len).sum()
    }

    #[inline]
    pub fn push(&mut self, queue: usize, place: Place, claim: Claim) {
        self.queues[queue].push(place, claim);
    }

    #[inline]
    pub fn remove(&mut self, queue: usize, ticket: u64, slots: u32) {
        self.queues[queue].remove(ticket, slots);
        self.batch[queue] = self.batch[queue].min(self.queues[queue].len());
        if self.waiting() == 0 {
            self.served = [false; 3];
            self.used.clear();
        }
    }

    /// Draws a third of the waiting queries into a batch, unless one is under way or `available` workers suffice.
    #[inline]
    pub fn form_batch(&mut self, available: usize) -> bool {
        if self.batch != [0; 3] || self.waiting() <= available {
            return false;
        }
        let mut order = [0, 1, 2];
        order
            .sort_by_key(|&queue| (self.served[queue], self.queues[queue].first().map(|place| place.ticket)));
        let mut left = self.waiting().div_ceil(3);
        while left > 0 {
            // Many rounds at once, of one query from each queue that has any left.
            let open = (0..3).filter(|&queue| self.batch[queue] < self.queues[queue].len()).count();
            let rounds = (left / open).max(1);
            for queue in order {
                let drawn = rounds.min(self.queues[queue].len() - self.batch[queue]).min(left);
                self.batch[queue] += drawn;
                left -= drawn;
            }
        }
        true
    }

    /// The next query that fits in `room`: of the batch, from a queue whose turn is to come, and the oldest.
    #[inline]
    pub fn next(&self, room: impl Fn(u32) -> Option<Bytes>) -> Option<Place> {
        let heads = (0..3).filter_map(|queue| Some((queue, self.queues[queue].first_within(&room)?)));
        let first =
            heads.min_by_key(|&(queue, place)| (self.batch[queue] == 0, self.served[queue], place.ticket));
        first.map(|(_, place)| place)
    }

    /// The workers that a query from this queue should keep away from: those of the others in its turn.
    #[inline]
    pub fn avoided(&self, queue: usize, now: Time) -> &[WorkerId] {
        if self.served[queue] || self.used_at != now { &[] } else { &self.used }
    }

    /// A query from this queue is starting on `worker`. Call it before [`Turns::remove`].
    #[inline]
    pub fn serve(&mut self, queue: usize, worker: WorkerId, now: Time) {
        if self.avoided(queue, now).is_empty() {
            self.used.clear();
        }
        if self.served[queue] {
            self.served = [false; 3];
        }
        self.served[queue] = true;
        self.used.push(worker);
        self.used_at = now;
        self.batch[queue] = self.batch[queue].saturating_sub(1);
    }
}

#[cfg(test)]
mod tests {
    use cumulo_sim::tenancy::QueryId;

    use super::*;

    fn push(turns: &mut Turns, ticket: u64, queue: usize) {
        turns.push(queue, Place { ticket, query: QueryId(queue as u32) }, Claim::SLOT);
    }

    fn serve(turns: &mut Turns) -> u64 {
        let Place { ticket, query } = turns.next(|_| Some(Bytes::ZERO)).unwrap();
        turns.serve(query.0 as usize, WorkerId(0), Time::ZERO);
        turns.remove(query.0 as usize, ticket, 1);
        ticket
    }

    #[test]
    fn each_queue_has_its_turn_with_the_oldest_head_first() {
        let mut turns = Turns::default();
        for (ticket, queue) in (0..).zip([2, 2, 2, 0, 0, 1]) {
            push(&mut turns, ticket, queue);
        }
        assert_eq!([(); 6].map(|()| serve(&mut turns)), [0, 3, 5, 1, 4, 2]);
    }

    #[test]
    fn a_batch_is_a_third_drawn_in_turn_and_latecomers_wait_for_it() {
        let mut turns = Turns::default();
        for ticket in 0..13 {
            push(&mut turns, ticket, usize::from(ticket == 12));
        }
        assert!(!turns.form_batch(13));
        assert!(turns.form_batch(12));
        assert_eq!(turns.batch, [4, 1, 0]);
        push(&mut turns, 13, 2);
        assert!(!turns.form_batch(1));
        assert_eq!([(); 6].map(|()| serve(&mut turns)), [0, 12, 1, 2, 3, 13]);
    }
}
