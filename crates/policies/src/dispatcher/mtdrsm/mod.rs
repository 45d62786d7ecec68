//! MTDRSM, after Pallavi and Jayarekha, "An efficient resource sharing technique for multi-tenant
//! databases" (2020). `docs/tenancy.md` says which rules are the paper's and which are our reading.

mod classifier;
mod lists;
mod reports;
mod turns;

use cumulo_model::outcome::Metrics;
use cumulo_model::tenancy::ClassId;
use cumulo_model::units::{Bandwidth, Bytes, Duration, Quantity};
use cumulo_model::{Id, IdVec, Time};
use cumulo_sim::tenancy::{Cluster, Decision, Dispatcher, PoolId, Query, QueryId, WorkerId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::queues::{Place, QueueRanking};
use classifier::{Profile, RESOURCES, classify};
use lists::Lists;
use reports::{Load, Reports};
use turns::Turns;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The time between a worker's load reports. With 0 they are always fresh.
    report_every: Duration,
    /// Whether a backlog is admitted in batches of a third.
    batching: bool,
    /// The CPU time that weighs 1. Default: the mean over all query classes.
    reference_cpu: Option<Duration>,
    /// The bytes read for each second of CPU time that weigh 1. Default: the mean over all query classes.
    reference_io: Option<Bandwidth>,
    /// The memory that weighs 1. Default: the mean over all query classes.
    reference_memory: Option<Bytes>,
}

impl Default for Parameters {
    fn default() -> Parameters {
        let reference_cpu = None;
        let reference_io = None;
        let reference_memory = None;
        Parameters {
            report_every: Duration::ZERO,
            batching: true,
            reference_cpu,
            reference_io,
            reference_memory,
        }
    }
}

/// How well a worker suits a query's SLA, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Prospect {
    InTime,
    LateButAlone,
    Late,
}

/// What workers are compared by, in order: the SLA, whether this turn has used it, its load on the query's
/// resource, its pace, its slots in use, and its place in the list.
type Merit = (Prospect, bool, f64, f64, u32, WorkerId);

/// How far an elastic pool is behind.
#[derive(Clone, Copy, Debug, Default)]
struct Pressure {
    /// The estimated nanoseconds of work that wait.
    waiting: u128,
    /// The cores of the workers that are up, in thousandths.
    millicores: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Mtdrsm {
    parameters: Parameters,
    profiles: IdVec<ClassId, Profile>,
    turns: IdVec<PoolId, Turns>,
    reports: Reports,
    lists: Lists,
    queue_ranking: QueueRanking<QueryId>,
    up: IdVec<WorkerId, bool>,
    pressure: IdVec<PoolId, Pressure>,
    /// Pools that a worker is yet to be asked for.
    wanting: Vec<PoolId>,
    /// The order of the query that last asked for one, since each asks once.
    asked_by: Option<u64>,
    started: [u64; 3],
    batches: u64,
    requests: u64,
}

/// Whether a query that has `seconds` to go will meet its SLA.
fn in_time(query: &Query, seconds: f64, now: Time) -> bool {
    !(Duration::between(query.arrived, now) + Duration::from_seconds(seconds)).exceeds(query.sla)
}

impl Mtdrsm {
    pub fn new(parameters: Parameters) -> Mtdrsm {
        Mtdrsm { parameters, ..Mtdrsm::default() }
    }

    fn sort_again(&mut self, worker: WorkerId, cluster: &Cluster) {
        self.lists.update(worker, self.reports.believed(worker), cluster);
    }

    fn read_reports(&mut self, until: Time, cluster: &Cluster) {
        for worker in self.reports.catch_up(until) {
            self.sort_again(worker, cluster);
        }
    }

    fn load_of(&self, query: QueryId, worker: WorkerId, cluster: &Cluster) -> Load {
        let query = &cluster.queries[query];
        let mut load = self.profiles[query.class].load;
        let width = cluster.classes[query.class].mean.cores;
        if width != query.slots {
            load = load.map(|amount| (amount / u64::from(width)).saturating_mul(query.slots.into()));
        }
        Load::of(load, cluster.estimate(query), &cluster.workers[worker].capacity)
    }

    /// Step 3: the worker for a query that can start.
    fn choose(&self, query: &Query, cluster: &Cluster) -> Option<(WorkerId, Prospect)> {
        let profile = &self.profiles[query.class];
        let mean = cluster.estimate(query);
        let avoided = self.turns[query.pool].avoided(profile.queue, cluster.now);
        let merit_of = |id: WorkerId, capacity: f64| {
            let worker = &cluster.workers[id];
            let prospect = match worker.busy_slots {
                _ if in_time(query, self.reports.predict(mean, id, worker), cluster.now) => Prospect::InTime,
                0 => Prospect::LateButAlone,
                _ => Prospect::Late,
            };
            let load = self.reports.believed(id).demand[profile.queue] as f64 / capacity;
            let (reads, computes) = worker.capacity.seconds_alone(mean);
            // A light query leaves the fast workers to heavy ones, if it can afford to.
            let is_hurried = profile.heavy || prospect != Prospect::InTime;
            let pace = if is_hurried { reads + computes } else { -(reads + computes) };
            (prospect, avoided.contains(&id), load, pace, worker.busy_slots, id)
        };
        let keep_better = |best: &mut Option<Merit>, merit: Merit| {
            if best.is_none_or(|best| merit < best) {
                *best = Some(merit);
            }
        };
        let mut best = None;
        self.lists.offer(query.pool, profile.queue, query.claim(), avoided, |id, capacity| {
            keep_better(&mut best, merit_of(id, capacity));
        });
        // Its own resource is not all that a query waits for, so a worker further down may still be in time.
        if best?.0 != Prospect::InTime && in_time(query, 0.0, cluster.now) {
            self.lists.search(query.pool, profile.queue, query.claim(), |id, capacity| {
                let merit = merit_of(id, capacity);
                keep_better(&mut best, merit);
                merit.0 == Prospect::InTime
            });
        }
        best.map(|(prospect, .., worker)| (worker, prospect))
    }

    /// The estimated nanoseconds that a query keeps a worker of its pool busy, times its slots.
    fn work_of(query: &Query, cluster: &Cluster) -> u128 {
        let worker = &cluster.workers[cluster.pools[query.pool].workers[0]];
        let (reads, computes) = worker.capacity.seconds_alone(cluster.estimate(query));
        u128::from(Duration::from_seconds(reads + computes).0) * u128::from(query.slots)
    }

    /// Asks for a worker if the queue ahead of a query that finds no free slot will make it late.
    fn add_pressure(&mut self, query: &Query, cluster: &Cluster) {
        let pressure = &mut self.pressure[query.pool];
        let own = Mtdrsm::work_of(query, cluster);
        if self.turns[query.pool].waiting() > self.lists.available(query.pool) {
            // It waits for those ahead of it, and for one that is running.
            let wait = (pressure.waiting + own) as f64 * 1000.0 / pressure.millicores as f64;
            if !in_time(query, (wait + own as f64 / f64::from(query.slots)) / 1e9, cluster.now) {
                self.wanting.push(query.pool);
            }
        }
        pressure.waiting += own;
    }

    fn ask(&mut self, pool: PoolId) -> Option<Decision> {
        self.requests += 1;
        Some(Decision::Lease(pool))
    }
}

impl Dispatcher for Mtdrsm {
    fn prepare(&mut self, cluster: &Cluster, _seed: u64) {
        let Parameters { report_every, reference_cpu, reference_io, reference_memory, .. } = self.parameters;
        let references = [
            reference_cpu.map(Quantity::value),
            reference_io.map(Quantity::value),
            reference_memory.map(Quantity::value),
        ];
        self.profiles = classify(&cluster.classes, references);
        self.turns = IdVec::filled(cluster.pools.len(), Turns::default());
        self.reports = Reports::new(report_every, cluster.workers.len());
        self.lists = Lists::new(cluster, self.follows_progress());
        self.queue_ranking = QueueRanking::new(cluster.pools.len());
        self.up = IdVec::filled(cluster.workers.len(), false);
        self.pressure = IdVec::filled(cluster.pools.len(), Pressure::default());
    }

    fn worker_changed(&mut self, id: WorkerId, cluster: &Cluster) {
        let worker = &cluster.workers[id];
        if std::mem::replace(&mut self.up[id], worker.up) != worker.up {
            self.reports.report(id);
            let cores = (worker.capacity.cores.max(1.0).min(worker.capacity.slots.into()) * 1000.0) as u64;
            for seat in &worker.seats {
                let total = &mut self.pressure[seat.pool].millicores;
                *total = if worker.up { *total + cores } else { *total - cores };
            }
        }
        self.sort_again(id, cluster);
        for seat in worker.seats.iter().filter(|seat| self.turns[seat.pool].waiting() > 0) {
            self.queue_ranking.touch(seat.pool.index());
        }
    }

    fn admit(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let place = Place { ticket: query.order, query: id };
        self.turns[query.pool].push(self.profiles[query.class].queue, place, query.claim());
        self.queue_ranking.touch(query.pool.index());
        if cluster.pools[query.pool].elastic {
            self.add_pressure(query, cluster);
        }
    }

    fn withdraw(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        self.turns[query.pool].remove(self.profiles[query.class].queue, query.order, query.slots);
        self.queue_ranking.touch(query.pool.index());
        if cluster.pools[query.pool].elastic {
            self.pressure[query.pool].waiting -= Mtdrsm::work_of(query, cluster);
        }
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        self.read_reports(cluster.now, cluster);
        let next = self.queue_ranking.best(|pool| {
            let pool = PoolId::new(pool);
            if self.lists.available(pool) == 0 {
                return None;
            }
            let turns = &mut self.turns[pool];
            self.batches +=
                u64::from(self.parameters.batching && turns.form_batch(self.lists.available(pool)));
            turns.next(|slots| self.lists.room_for(pool, slots)).map(|place| ((place.ticket, 0), place.query))
        });
        let Some(id) = next else {
            let pool =
                std::iter::from_fn(|| self.wanting.pop()).find(|&pool| self.turns[pool].waiting() > 0)?;
            return self.ask(pool);
        };
        let query = &cluster.queries[id];
        let (worker, prospect) = self.choose(query, cluster)?;
        let crowded = prospect == Prospect::Late && cluster.pools[query.pool].elastic;
        if crowded && self.asked_by.replace(query.order) != Some(query.order) {
            return self.ask(query.pool);
        }
        Some(Decision::Start(id, worker))
    }

    fn started(&mut self, id: QueryId, worker: WorkerId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let queue = self.profiles[query.class].queue;
        self.started[queue] += 1;
        self.turns[query.pool].serve(queue, worker, cluster.now);
        self.withdraw(id, cluster);
        self.reports.start(worker, &self.load_of(id, worker, cluster));
    }

    fn stopped(&mut self, query: QueryId, worker: WorkerId, cluster: &Cluster) {
        self.read_reports(Time::from_nanos(cluster.now.nanos().saturating_sub(1)), cluster);
        self.reports.stop(worker, &self.load_of(query, worker, cluster));
    }

    fn follows_progress(&self) -> bool {
        self.parameters.report_every > Duration::ZERO
    }

    fn half_done(&mut self, worker: WorkerId, cluster: &Cluster) {
        self.reports.report(worker);
        self.sort_again(worker, cluster);
    }

    fn report(&self, metrics: &mut Metrics) {
        for (resource, count) in RESOURCES.iter().zip(self.started) {
            metrics.add(format!("mtdrsm.{resource}_queries"), count as f64);
        }
        metrics.add("mtdrsm.batches", self.batches as f64);
        metrics.add("mtdrsm.worker_requests", self.requests as f64);
    }
}
