//! The indexed structures that keep each dispatch logarithmic in workers, tenants and waiting queries.

mod agenda;
mod backlog;
mod fifo;
mod ranking;
mod vacancies;

pub(super) use agenda::Agenda;
pub(super) use backlog::Backlog;
pub(super) use fifo::Place;
pub(super) use ranking::{Rank, Ranking};
pub(super) use vacancies::Vacancies;
