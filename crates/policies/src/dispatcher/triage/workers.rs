//! Rules 3 and 4: what runs on each worker, and where a query should end soonest.

use std::collections::BTreeMap;
use std::ops::{AddAssign, SubAssign};

use cumulo_model::IdVec;
use cumulo_model::tenancy::Demand;
use cumulo_model::units::{Bytes, Duration};
use cumulo_sim::Claim;
use cumulo_sim::tenancy::{Capacity, Cluster, Pool, Query, Worker, WorkerId};

use super::ticket::Ticket;
use crate::dispatcher::queues::Ranking;

/// Fractions and seconds are counted in millionths, so that what a query adds to a sum can be taken off exactly.
pub(super) const WHOLE: u64 = 1_000_000;
/// One query counts for no more than this in a sum, so that none overflows. As a time it is 12 days.
const MAX_PARTS: u64 = 1 << 40;

/// An amount for each of so many slots, in millionths.
pub(super) fn parts(amount: f64, slots: u32) -> u64 {
    ((amount * f64::from(slots) * WHOLE as f64 + 0.5) as u64).min(MAX_PARTS)
}

fn amount(parts: u64) -> f64 {
    parts as f64 / WHOLE as f64
}

/// Sums over the queries on one worker. Each counts as reading for the part of its time alone that it reads.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    slots: u32,
    /// The reading parts, and the reading times weighted by them.
    readers: u64,
    reading_time: u64,
    /// The computing parts and the computing times, for each slot.
    computers: u64,
    computing_time: u64,
    /// The slots that long queries block, and their memory.
    pub blocked: u64,
    pub long_memory: Bytes,
    /// The pools that have set the worker aside. No query adds to it.
    pub keepers: i32,
}

macro_rules! for_each_sum {
    ($operator:ident, $method:ident) => {
        impl $operator for Load {
            fn $method(&mut self, other: Load) {
                self.slots.$method(other.slots);
                self.readers.$method(other.readers);
                self.reading_time.$method(other.reading_time);
                self.computers.$method(other.computers);
                self.computing_time.$method(other.computing_time);
                self.blocked.$method(other.blocked);
                self.long_memory.$method(other.long_memory);
            }
        }
    };
}

for_each_sum!(AddAssign, add_assign);
for_each_sum!(SubAssign, sub_assign);

impl Load {
    pub fn of(query: &Query, ticket: &Ticket, worker: &Worker, cluster: &Cluster) -> Load {
        let (reading, computing) = worker.capacity.seconds_alone(cluster.estimate(query));
        let reading_part = if reading > 0.0 { reading / (reading + computing) } else { 0.0 };
        Load {
            slots: query.slots,
            readers: parts(reading_part, 1),
            reading_time: parts(reading * reading_part, 1),
            computers: parts(1.0 - reading_part, query.slots),
            computing_time: parts(computing, query.slots),
            blocked: parts(ticket.blocking, query.slots),
            long_memory: if ticket.is_long() { query.memory } else { Bytes::ZERO },
            keepers: 0,
        }
    }

    /// The slots that other workloads hold. They are taken to compute, and for longer than any query.
    fn others(&self, worker: &Worker) -> u32 {
        worker.busy_slots.saturating_sub(self.slots)
    }

    fn all_computers(&self, worker: &Worker) -> u64 {
        self.computers + u64::from(self.others(worker)) * WHOLE
    }

    /// Whether a long query of this age must not join. It may if no query is here whose end would ask again.
    pub fn is_crowded(&self, worker: &Worker, age: f64) -> bool {
        let Capacity { cores, slots, .. } = worker.capacity;
        self.slots > 0
            && self.all_computers(worker) >= parts(cores + (f64::from(slots) - cores).max(0.0) * age, 1)
    }

    /// The seconds that a query should take here. It shares with another for no longer than either lasts.
    fn forecast(&self, demand: Demand, worker: &Worker) -> f64 {
        let cores = worker.capacity.cores;
        let (reading, computing) = worker.capacity.seconds_alone(demand);
        let on_disk = reading + (reading * amount(self.readers)).min(amount(self.reading_time));
        if self.all_computers(worker) + parts(1.0, demand.cores) <= parts(cores, 1) {
            return on_disk + computing;
        }
        let beside_queries = (computing * f64::from(self.slots)).min(amount(self.computing_time));
        let beside_others = computing * f64::from(self.others(worker));
        on_disk + computing + (beside_queries + beside_others) / cores.max(1.0)
    }
}

/// The workers of one pool that are made alike, so that the less loaded is the better.
#[derive(Clone, Debug)]
struct Kind {
    capacity: Capacity,
    workers: Vec<WorkerId>,
    /// Those with a free slot by their computing parts and, if the disk is limited, by their reading parts.
    by_computing: Ranking,
    by_reading: Option<Ranking>,
}

/// One pool's workers.
#[derive(Clone, Debug)]
pub(super) struct Workers {
    kinds: Vec<Kind>,
    /// The kind of each, and its position there.
    seats: Vec<(usize, usize)>,
    /// Those that run queries, with the most free memory and then slots first. Their room is their capacity.
    by_room: Ranking,
    /// The position of the worker that is kept for an owed query, and the worker.
    set_aside: Option<(usize, WorkerId)>,
}

impl Workers {
    pub fn new(pool: &Pool, cluster: &Cluster) -> Workers {
        let mut members = Vec::<Vec<WorkerId>>::new();
        let mut known = BTreeMap::new();
        let mut seats = Vec::new();
        for &worker in &pool.workers {
            let Capacity { cores, speed, slots, disk, .. } = cluster.workers[worker].capacity;
            let kind =
                *known.entry(([cores, speed, disk.0].map(f64::to_bits), slots)).or_insert(members.len());
            members.resize(members.len().max(kind + 1), Vec::new());
            seats.push((kind, members[kind].len()));
            members[kind].push(worker);
        }
        let kind = |workers: Vec<WorkerId>| {
            let capacity = cluster.workers[workers[0]].capacity;
            let by_reading = capacity.disk.is_limited().then(|| Ranking::new(workers.len()));
            Kind { capacity, by_computing: Ranking::new(workers.len()), by_reading, workers }
        };
        let kinds = members.into_iter().map(kind).collect();
        Workers { kinds, seats, by_room: Ranking::new(pool.workers.len()), set_aside: None }
    }

    fn at(&self, position: usize) -> WorkerId {
        let (kind, place) = self.seats[position];
        self.kinds[kind].workers[place]
    }

    pub fn update(&mut self, position: usize, loads: &IdVec<WorkerId, Load>, cluster: &Cluster) {
        let id = self.at(position);
        let worker = &cluster.workers[id];
        let load = &loads[id];
        let (kind, place) = self.seats[position];
        let kind = &mut self.kinds[kind];
        let vacancy =
            worker.vacancy().filter(|_| load.keepers == 0 && self.set_aside != Some((position, id)));
        let entry = |parts: u64| vacancy.map(|room| ((parts, worker.busy_slots), room));
        kind.by_computing.set(place, entry(load.all_computers(worker)));
        if let Some(by_reading) = &mut kind.by_reading {
            by_reading.set(place, entry(load.readers));
        }
        let Capacity { slots, memory, .. } = worker.capacity;
        let rank = (u64::MAX - worker.free_memory.0, u32::MAX - slots.saturating_sub(worker.busy_slots));
        self.by_room.set(position, (worker.up && load.slots > 0).then_some((rank, Claim { slots, memory })));
    }

    /// A class's time alone, averaged over the workers.
    pub fn mean_time(&self, demand: Demand) -> Duration {
        let on_kind = |kind: &Kind| {
            let (reading, computing) = kind.capacity.seconds_alone(demand);
            (reading + computing) * kind.workers.len() as f64
        };
        Duration::from_seconds(self.kinds.iter().map(on_kind).sum::<f64>() / self.seats.len() as f64)
    }

    /// The most memory that a query of so many slots starting now may need.
    pub fn room_for(&self, slots: u32) -> Option<Bytes> {
        self.kinds.iter().filter_map(|kind| kind.by_computing.room_for(slots)).max()
    }

    /// Of each kind's least loaded workers that fit the query, the `allowed` one with the least forecast.
    pub fn best(
        &self,
        query: &Query,
        loads: &IdVec<WorkerId, Load>,
        cluster: &Cluster,
        allowed: impl Fn(WorkerId) -> bool,
    ) -> Option<WorkerId> {
        let demand = cluster.estimate(query);
        let candidates = self.kinds.iter().flat_map(|kind| {
            let rankings = std::iter::once(&kind.by_computing).chain(&kind.by_reading);
            rankings.filter_map(|ranking| Some(kind.workers[ranking.best(query.claim())?.0]))
        });
        candidates.filter(|&id| allowed(id)).min_by_key(|&id| {
            let worker = &cluster.workers[id];
            let share = f64::from(worker.busy_slots) / f64::from(worker.capacity.slots);
            // Floats from 0 up order as their bits do.
            (loads[id].forecast(demand, worker).to_bits(), share.to_bits(), id)
        })
    }

    pub fn set_aside(&self) -> Option<WorkerId> {
        self.set_aside.map(|(_, worker)| worker)
    }

    /// Keeps one worker from all but an owed query that fits nowhere, or none if there is no such query.
    /// That worker runs queries, since what other workloads hold may never come free.
    pub fn make_room_for(&mut self, owed: Option<&Query>, loads: &IdVec<WorkerId, Load>, cluster: &Cluster) {
        let wanted = owed.and_then(|query| {
            let still_suits = |&(_, id): &(usize, WorkerId)| {
                cluster.workers[id].up
                    && loads[id].slots > 0
                    && cluster.workers[id].capacity.holds(query.claim())
            };
            let roomiest =
                || self.by_room.best(query.claim()).map(|(position, _)| (position, self.at(position)));
            self.set_aside.filter(still_suits).or_else(roomiest)
        });
        let before = std::mem::replace(&mut self.set_aside, wanted);
        if before != wanted {
            for (position, _) in before.into_iter().chain(wanted) {
                self.update(position, loads, cluster);
            }
        }
    }
}
