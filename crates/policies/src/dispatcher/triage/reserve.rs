//! Rule 5: long queries leave enough places for the short ones that are to be expected.

use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};
use cumulo_sim::tenancy::{Cluster, Pool, Query, Worker, WorkerId};

use super::ticket::Ticket;
use super::workers::{Load, WHOLE, parts};

/// The short load is a mean over this many times the tightest SLA.
const WINDOW: f64 = 20.0;

/// Places are counted in parts of [`WHOLE`], so that their sum is exact.
#[derive(Clone, Debug)]
pub(super) struct Reserve {
    pub long_running: u32,
    /// In seconds.
    window: f64,
    /// The slots that short queries keep busy, as of the last one's arrival.
    short_load: f64,
    last_arrival: Time,
    /// The largest mean memory of a short class so far.
    memory_of_place: Bytes,
    /// Of each of the pool's workers, and of all.
    places: Vec<u64>,
    all_places: u64,
}

impl Reserve {
    pub fn new(pool: &Pool) -> Reserve {
        Reserve {
            long_running: 0,
            window: WINDOW * pool.tightest_sla.max(Duration(1)).seconds(),
            short_load: 0.0,
            last_arrival: Time::ZERO,
            memory_of_place: Bytes::ZERO,
            places: vec![0; pool.workers.len()],
            all_places: 0,
        }
    }

    fn short_load_at(&self, now: Time) -> f64 {
        self.short_load * libm::exp(-Duration::between(self.last_arrival, now).seconds() / self.window)
    }

    /// A short query has arrived.
    pub fn count_short(
        &mut self,
        query: &Query,
        ticket: &Ticket,
        loads: &IdVec<WorkerId, Load>,
        cluster: &Cluster,
    ) {
        self.short_load = self.short_load_at(cluster.now) + ticket.slot_seconds / self.window;
        self.last_arrival = cluster.now;
        let memory = cluster.estimate(query).memory;
        if memory > self.memory_of_place {
            self.memory_of_place = memory;
            for (position, &worker) in cluster.pools[query.pool].workers.iter().enumerate() {
                self.update(position, &cluster.workers[worker], &loads[worker]);
            }
        }
    }

    /// What a worker has for short queries beside long ones that block so many slots and hold this memory.
    fn places_beside(&self, blocked: u64, memory: Bytes, worker: &Worker) -> u64 {
        let by_slots = (u64::from(worker.capacity.slots) * WHOLE).saturating_sub(blocked);
        let by_memory = (worker.capacity.memory - memory).0.checked_div(self.memory_of_place.0);
        by_memory.map_or(by_slots, |places| by_slots.min(places.saturating_mul(WHOLE)))
    }

    pub fn update(&mut self, position: usize, worker: &Worker, load: &Load) {
        let places = if worker.up { self.places_beside(load.blocked, load.long_memory, worker) } else { 0 };
        self.all_places -= std::mem::replace(&mut self.places[position], places);
        self.all_places += places;
    }

    /// The places that a long query would take from a worker.
    pub fn taken_by(&self, query: &Query, ticket: &Ticket, worker: &Worker, load: &Load) -> u64 {
        let blocked = load.blocked + parts(ticket.blocking, query.slots);
        let after = self.places_beside(blocked, load.long_memory + query.memory, worker);
        self.places_beside(load.blocked, load.long_memory, worker) - after
    }

    /// The places that a long query of this age may take.
    pub fn spare_places(&self, age: f64, now: Time) -> u64 {
        if self.long_running == 0 {
            return u64::MAX;
        }
        let load = self.short_load_at(now);
        self.all_places.saturating_sub(parts((1.0 - age) * (load + load.sqrt()), 1))
    }
}
