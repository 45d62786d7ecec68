//! The jobs that have tasks to start, by rank and by age.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    pub rank: u64,
    /// Since when the job has had tasks to start, and how many it has.
    pub since: Time,
    pub tasks: u64,
}

#[derive(Debug, Default)]
pub(super) struct JobQueue {
    tickets: BTreeMap<JobId, Ticket>,
    by_rank: BTreeSet<(u64, JobId)>,
    by_age: BTreeSet<(Time, JobId)>,
    tasks: u64,
}

impl JobQueue {
    /// Adds a job that is not in the queue.
    pub fn insert(&mut self, job: JobId, ticket: Ticket) {
        self.tickets.insert(job, ticket);
        self.by_rank.insert((ticket.rank, job));
        self.by_age.insert((ticket.since, job));
        self.tasks += ticket.tasks;
    }

    pub fn remove(&mut self, job: JobId) -> Option<Ticket> {
        let ticket = self.tickets.remove(&job)?;
        self.by_rank.remove(&(ticket.rank, job));
        self.by_age.remove(&(ticket.since, job));
        self.tasks -= ticket.tasks;
        Some(ticket)
    }

    /// The job whose turn it is, and since when any job has been waiting.
    pub fn front(&self) -> Option<(JobId, Time)> {
        Some((self.by_rank.first()?.1, self.by_age.first()?.0))
    }

    pub fn tasks(&self) -> u64 {
        self.tasks
    }
}
