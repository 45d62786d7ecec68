//! The jobs that have tasks to start, by rank and by age.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;

#[derive(Clone, Copy, Debug)]
pub(super) struct QueueEntry {
    pub rank: u64,
    /// Since when the job has had tasks to start, and how many it has.
    pub since: Time,
    pub tasks: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct JobQueue {
    entries: BTreeMap<JobId, QueueEntry>,
    by_rank: BTreeSet<(u64, JobId)>,
    by_age: BTreeSet<(Time, JobId)>,
    tasks: u64,
}

impl JobQueue {
    /// Adds a job that is not in the queue.
    pub fn insert(&mut self, job: JobId, entry: QueueEntry) {
        self.entries.insert(job, entry);
        self.by_rank.insert((entry.rank, job));
        self.by_age.insert((entry.since, job));
        self.tasks += entry.tasks;
    }

    pub fn remove(&mut self, job: JobId) -> Option<QueueEntry> {
        let entry = self.entries.remove(&job)?;
        self.by_rank.remove(&(entry.rank, job));
        self.by_age.remove(&(entry.since, job));
        self.tasks -= entry.tasks;
        Some(entry)
    }

    /// The job whose turn it is, and since when any job has been waiting.
    pub fn front(&self) -> Option<(JobId, Time)> {
        Some((self.by_rank.first()?.1, self.by_age.first()?.0))
    }

    pub fn tasks(&self) -> u64 {
        self.tasks
    }
}
