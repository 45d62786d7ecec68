//! The best of many queues, looking again only at those that have changed.

use cumulo_sim::Claim;

use super::{Rank, Ranking};

/// Numbered queues, ranked by what each could start now.
#[derive(Clone, Debug)]
pub(crate) struct QueueRanking<T> {
    ranking: Ranking,
    offers: Vec<Option<T>>,
    stale: Vec<usize>,
    is_stale: Vec<bool>,
}

impl<T: Copy> Default for QueueRanking<T> {
    fn default() -> Self {
        QueueRanking::new(0)
    }
}

impl<T: Copy> QueueRanking<T> {
    /// `count` queues with nothing to start.
    pub fn new(count: usize) -> QueueRanking<T> {
        QueueRanking {
            ranking: Ranking::new(count),
            offers: vec![None; count],
            stale: Vec::new(),
            is_stale: vec![false; count],
        }
    }

    /// Notes that what a queue could start may have changed.
    #[inline]
    pub fn touch(&mut self, queue: usize) {
        if !std::mem::replace(&mut self.is_stale[queue], true) {
            self.stale.push(queue);
        }
    }

    /// The best offer. `offer_of` is asked for the queues that were touched since the last call.
    #[inline]
    pub fn best(&mut self, mut offer_of: impl FnMut(usize) -> Option<(Rank, T)>) -> Option<T> {
        while let Some(queue) = self.stale.pop() {
            self.is_stale[queue] = false;
            let offer = offer_of(queue);
            self.offers[queue] = offer.map(|(_, offer)| offer);
            if self.offers.len() > 1 {
                self.ranking.set(queue, offer.map(|(rank, _)| (rank, Claim::default())));
            }
        }
        match self.offers[..] {
            [only] => only,
            _ => self.offers[self.ranking.best(Claim::default())?.0],
        }
    }
}
