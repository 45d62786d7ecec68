//! The jobs that have tasks to start, by rank and by age.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;

use super::parked_jobs::{ParkedJobs, Turn};
use super::workers::Location;

#[derive(Clone, Copy, Debug)]
pub(super) struct QueueEntry {
    pub rank: u64,
    /// Since when the job has had tasks to start, and how many it has.
    pub since: Time,
    pub tasks: u64,
    /// The slots that it has declined since it last changed.
    pub declined: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct JobQueue {
    entries: BTreeMap<JobId, QueueEntry>,
    /// The jobs that are not parked.
    by_rank: BTreeSet<Turn>,
    parked: ParkedJobs,
    by_age: BTreeSet<(Time, Turn)>,
    tasks: u64,
}

impl JobQueue {
    /// Adds a job that is not in the queue.
    pub fn insert(&mut self, job: JobId, entry: QueueEntry) {
        let turn = Turn { rank: entry.rank, job };
        self.entries.insert(job, entry);
        self.by_rank.insert(turn);
        self.by_age.insert((entry.since, turn));
        self.tasks += entry.tasks;
    }

    pub fn remove(&mut self, job: JobId) -> Option<QueueEntry> {
        let entry = self.entries.remove(&job)?;
        let turn = Turn { rank: entry.rank, job };
        if !self.by_rank.remove(&turn) {
            self.parked.remove(job);
        }
        self.by_age.remove(&(entry.since, turn));
        self.tasks -= entry.tasks;
        Some(entry)
    }

    /// Adds a job that has no turn until it is woken, or a slot is free at one of the `awaited` locations.
    pub fn insert_parked(&mut self, job: JobId, entry: QueueEntry, awaited: Vec<Location>) {
        let turn = Turn { rank: entry.rank, job };
        self.insert(job, entry);
        self.by_rank.remove(&turn);
        self.parked.insert(turn, awaited);
    }

    /// Gives a job its turn again, if it is parked.
    pub fn wake(&mut self, job: JobId) {
        self.by_rank.extend(self.parked.remove(job));
    }

    pub fn wake_last(&mut self) {
        if let Some(job) = self.parked.last() {
            self.wake(job);
        }
    }

    pub fn slot_freed(&mut self, location: Location) {
        self.parked.slot_freed(location);
    }

    /// The job whose turn it is.
    pub fn front(&mut self, is_free: impl Fn(Location) -> bool) -> Option<Turn> {
        if let Some(called) = self.parked.first_with_slot(is_free)
            && self.by_rank.first().is_none_or(|&first| called < first)
        {
            self.wake(called.job);
        }
        self.by_rank.first().copied()
    }

    /// If no job from `front` on has waited since before `horizon`, a time before which none has.
    pub fn held_back(&self, front: Turn, horizon: Time) -> Option<Time> {
        if self.entries[&front.job].since < horizon {
            return None;
        }
        let &(oldest, _) = self.by_age.iter().find(|&&(since, turn)| since >= horizon || turn >= front)?;
        (oldest >= horizon).then_some(oldest)
    }

    pub fn tasks(&self) -> u64 {
        self.tasks
    }
}
