//! Jobs that keep declining slots, found by where they would take one.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::mapreduce::JobId;

use super::workers::Location;

/// A job's place in the order in which slots are offered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    pub rank: u64,
    pub job: JobId,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ParkedJobs {
    awaited: BTreeMap<JobId, (Turn, Vec<Location>)>,
    by_location: BTreeSet<(Location, Turn)>,
    /// Each location that has a free slot and a job, under a turn that is no later than its first job's.
    /// Entries are brought up to date when they come first.
    freed: BTreeSet<(Turn, Location)>,
}

impl ParkedJobs {
    /// None of the `awaited` locations may have a free slot.
    pub fn insert(&mut self, turn: Turn, awaited: Vec<Location>) {
        self.by_location.extend(awaited.iter().map(|&location| (location, turn)));
        self.awaited.insert(turn.job, (turn, awaited));
    }

    pub fn remove(&mut self, job: JobId) -> Option<Turn> {
        let (turn, awaited) = self.awaited.remove(&job)?;
        for location in awaited {
            self.by_location.remove(&(location, turn));
        }
        Some(turn)
    }

    /// The job whose turn comes last.
    pub fn last(&self) -> Option<JobId> {
        self.awaited.values().map(|&(turn, _)| turn).max().map(|turn| turn.job)
    }

    pub fn slot_freed(&mut self, location: Location) {
        self.freed.extend(self.first_at(location).map(|turn| (turn, location)));
    }

    /// The first of the jobs that await a location with a free slot.
    pub fn first_with_slot(&mut self, is_free: impl Fn(Location) -> bool) -> Option<Turn> {
        while let Some(&(turn, location)) = self.freed.first() {
            let first = if is_free(location) { self.first_at(location) } else { None };
            if first == Some(turn) {
                return first;
            }
            self.freed.pop_first();
            self.freed.extend(first.map(|turn| (turn, location)));
        }
        None
    }

    fn first_at(&self, location: Location) -> Option<Turn> {
        let &(at, turn) = self.by_location.range((location, Turn::default())..).next()?;
        (at == location).then_some(turn)
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;

    use super::*;
    use crate::mapreduce::workers::WorkerId;

    #[test]
    fn the_first_job_with_a_slot_is_the_one_that_a_scan_of_all_finds() {
        let mut random = Stream::new(1, "parked");
        let mut parked = ParkedJobs::default();
        let mut scanned = BTreeMap::<Turn, Vec<Location>>::new();
        let mut free = BTreeSet::new();
        for job in (0..3000).map(JobId) {
            let [location, others @ ..] =
                [(); 4].map(|()| Location::Worker(WorkerId(random.below(12) as u32)));
            if !free.remove(&location) && random.below(3) == 0 {
                free.insert(location);
                parked.slot_freed(location);
            }
            let turn = Turn { rank: random.below(4) as u64, job };
            let awaited: Vec<Location> = others.into_iter().filter(|other| !free.contains(other)).collect();
            parked.insert(turn, awaited.clone());
            scanned.insert(turn, awaited);
            for _ in 0..random.below(3) {
                let first = scanned.iter().find(|(_, awaited)| awaited.iter().any(|at| free.contains(at)));
                let first = first.map(|(&turn, _)| turn);
                assert_eq!(parked.first_with_slot(|at| free.contains(&at)), first);
                if let Some(turn) = first {
                    assert_eq!(parked.remove(turn.job), Some(turn));
                    scanned.remove(&turn);
                }
            }
        }
    }
}
