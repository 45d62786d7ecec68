//! Identical VMs that the waiting queues fill, one queue after another.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::bins::{Bins, fitting};
use crate::{Claim, Workload};

/// A driver's queue of waiting requests. Earlier ones have the first pick.
pub(super) type QueueId = (Workload, u32);

/// The queues that must be offered again. Taken in order, they leave all as if every queue had been offered afresh.
#[derive(Clone, Debug, Default)]
pub(super) struct Stale(BTreeMap<QueueId, Change>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// Only the queue's own requests have changed.
    Requests,
    /// The room that it finds may have.
    Room,
}

impl Stale {
    pub fn requests_changed(&mut self, queue: QueueId) {
        self.0.entry(queue).or_insert(Change::Requests);
    }

    pub fn room_changed(&mut self, queue: QueueId) {
        self.0.insert(queue, Change::Room);
    }

    #[inline]
    pub fn pop_first(&mut self) -> Option<(QueueId, Change)> {
        self.0.pop_first()
    }
}

/// Remembers what each queue has taken, so that a change to one disturbs only those that lose or gain by it.
#[derive(Clone, Debug, Default)]
pub(super) struct Vacancies {
    whole: Claim,
    vms: u32,
    served: BTreeMap<QueueId, SmallVec<[(Claim, u64); 1]>>,
    /// The queues of which some request has found no room.
    refused: BTreeSet<QueueId>,
    taken_slots: u64,
    /// Without these, every request is for one slot and memory cannot run out, so counting slots is enough.
    bins: Option<Bins>,
}

impl Vacancies {
    pub fn new(whole: Claim) -> Vacancies {
        Vacancies { whole, ..Vacancies::default() }
    }

    /// The VMs that have taken a request.
    pub fn used(&self) -> u32 {
        let by_slots = || self.taken_slots.div_ceil(self.whole.slots.into()) as u32;
        self.bins.as_ref().map_or_else(by_slots, |bins| bins.used)
    }

    fn slots(&self) -> u64 {
        u64::from(self.vms) * u64::from(self.whole.slots)
    }

    #[inline]
    pub fn resize(&mut self, vms: u32, stale: &mut Stale) {
        if std::mem::replace(&mut self.vms, vms) == vms {
            return;
        }
        if self.bins.is_some() {
            self.displace_all(None, stale);
            self.repack();
        }
        while self.taken_slots > self.slots() && self.displace_last(None, stale) {}
        self.pass_on(stale);
    }

    /// Gives back all that a queue has taken. Call [`Self::pass_on`] once it has been offered again.
    #[inline]
    pub fn withdraw(&mut self, queue: QueueId, stale: &mut Stale) {
        self.refused.remove(&queue);
        if self.remove(queue) && self.bins.is_some() {
            self.displace_all(Some(queue), stale);
            self.repack();
        }
    }

    /// Returns how many of the requests find room beside those of earlier queues.
    pub fn pack(&mut self, queue: QueueId, claim: Claim, count: u64, stale: &mut Stale) -> u64 {
        if count == 0 {
            return 0;
        }
        let is_plain = claim.slots == 1 && fitting(claim, self.whole) == u64::from(self.whole.slots);
        if (self.bins.is_some() || !is_plain)
            && (self.displace_all(Some(queue), stale) || self.bins.is_none())
        {
            self.repack();
        }
        let taken = if let Some(bins) = &mut self.bins {
            bins.pack(claim, count)
        } else {
            while self.taken_slots + count > self.slots() && self.displace_last(Some(queue), stale) {}
            count.min(self.slots() - self.taken_slots)
        };
        if taken > 0 {
            self.taken_slots += taken * u64::from(claim.slots);
            self.served.entry(queue).or_default().push((claim, taken));
        }
        if taken < count {
            self.refused.insert(queue);
        }
        taken
    }

    /// Has the first queue that was refused look at the slots that have come free.
    #[inline]
    pub fn pass_on(&mut self, stale: &mut Stale) {
        match self.refused.first() {
            Some(&first) if self.bins.is_none() && self.taken_slots < self.slots() => {
                stale.room_changed(first);
            }
            None if self.served.is_empty() => self.bins = None,
            _ => {}
        }
    }

    fn remove(&mut self, queue: QueueId) -> bool {
        let Some(taken) = self.served.remove(&queue) else { return false };
        self.taken_slots -= taken.iter().map(|&(claim, count)| count * u64::from(claim.slots)).sum::<u64>();
        true
    }

    /// Takes its room from the last queue that has any, if that comes `after` this one.
    fn displace_last(&mut self, after: Option<QueueId>, stale: &mut Stale) -> bool {
        match self.served.last_key_value() {
            Some((&last, _)) if Some(last) > after => {
                stale.room_changed(last);
                self.remove(last)
            }
            _ => false,
        }
    }

    /// Has all queues `after` this one offered again. Returns whether any had room.
    fn displace_all(&mut self, after: Option<QueueId>, stale: &mut Stale) -> bool {
        while let Some(&last) = self.refused.last()
            && Some(last) > after
        {
            self.refused.remove(&last);
            stale.room_changed(last);
        }
        let served = self.served.len();
        while self.displace_last(after, stale) {}
        self.served.len() < served
    }

    fn repack(&mut self) {
        let bins = self.bins.insert(Bins::new(self.whole, self.vms));
        for &(claim, count) in self.served.values().flatten() {
            bins.pack(claim, count);
        }
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;
    use cumulo_model::units::Bytes;

    use super::*;

    const WHOLE: Claim = Claim { slots: 3, memory: Bytes(12) };

    fn requests(random: &mut Stream, awkward_in_100: usize) -> Vec<(Claim, u64)> {
        let length = random.below(3);
        let draw = |_| {
            let (slots, memory) = if random.below(100) < awkward_in_100 { (3, 14) } else { (1, 5) };
            let claim =
                Claim { slots: 1 + random.below(slots) as u32, memory: Bytes(random.below(memory) as u64) };
            (claim, random.below(5) as u64)
        };
        (0..length).map(draw).collect()
    }

    #[test]
    fn it_agrees_with_packing_every_queue_afresh() {
        for seed in 0..150 {
            let mut random = Stream::new(seed, "vacancies");
            let mut vacancies = Vacancies::new(WHOLE);
            let mut queues = vec![Vec::new(); 6];
            let mut taken = vec![Vec::new(); 6];
            let mut stale = Stale::default();
            for _ in 0..60 {
                for _ in 0..random.below(3) {
                    let number = random.below(queues.len());
                    queues[number] = requests(&mut random, [0, 5, 60][seed as usize % 3]);
                    stale.requests_changed((Workload::Tenants, number as u32));
                }
                if random.below(3) == 0 {
                    vacancies.resize(random.below(8) as u32, &mut stale);
                }
                while let Some((queue, _)) = stale.pop_first() {
                    vacancies.withdraw(queue, &mut stale);
                    let pack = |&(claim, count): &_| vacancies.pack(queue, claim, count, &mut stale);
                    taken[queue.1 as usize] = queues[queue.1 as usize].iter().map(pack).collect();
                    vacancies.pass_on(&mut stale);
                }
                let mut twin = Bins::new(WHOLE, vacancies.vms);
                let expected: Vec<u64> =
                    queues.iter().flatten().map(|&(claim, count)| twin.pack(claim, count)).collect();
                assert_eq!((taken.concat(), vacancies.used()), (expected, twin.used), "seed {seed}");
            }
        }
    }

    #[test]
    fn a_queue_disturbs_only_the_one_that_loses_its_slot() {
        let mut vacancies = Vacancies::new(Claim::SLOT);
        let mut stale = Stale::default();
        vacancies.resize(100, &mut stale);
        for number in 1..=200 {
            vacancies.pack((Workload::Tenants, number), Claim::SLOT, 1, &mut stale);
        }
        assert_eq!(vacancies.pack((Workload::Tenants, 0), Claim::SLOT, 1, &mut stale), 1);
        assert_eq!(Vec::from_iter(stale.0.into_keys()), [(Workload::Tenants, 100)]);
    }
}
