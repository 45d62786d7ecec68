//! The indexed structures that keep each dispatch logarithmic in workers, tenants and waiting queries.

mod backlog;
mod fifo;
mod free_workers;
mod priority_queue;
mod queue_ranking;
mod ranking;

pub(super) use backlog::Backlog;
pub(super) use fifo::Place;
pub(super) use free_workers::FreeWorkers;
pub(super) use priority_queue::{Key, PriorityQueue};
pub(super) use queue_ranking::QueueRanking;
pub(super) use ranking::{Rank, Ranking};
