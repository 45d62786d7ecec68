//! A query starts on a worker, and stops.

use cumulo_model::Id;
use cumulo_model::tenancy::Demand;
use cumulo_model::units::{Duration, Millicores};

use super::{Attempt, QUERY, Queries, QueryState, Stage};
use crate::tenancy::statistics::{Completion, Split};
use crate::tenancy::{Capacity, Decision, QueryId, WorkerId};
use crate::{Cloud, Tag, Work};

#[inline]
fn work_of(demand: Demand, compute: Duration) -> Work {
    Work { read: demand.io, cores: Millicores::whole(demand.cores), ..Work::computing(compute) }
}

/// The work of a query in two parts that take equally long on an idle worker.
fn halves(demand: Demand, compute: Duration, capacity: &Capacity) -> [Work; 2] {
    let whole = work_of(demand, compute);
    let (reads, computes) = capacity.seconds_alone(demand);
    let half = (reads + computes) / 2.0;
    let first = if half == 0.0 {
        whole
    } else if reads >= half {
        Work { read: whole.read * (half / reads), compute: Duration::ZERO, ..whole }
    } else {
        Work { compute: compute * ((half - reads) / computes), ..whole }
    };
    [first, Work { read: whole.read - first.read, compute: compute - first.compute, ..whole }]
}

impl Queries {
    /// Whether a decision keeps to the rules.
    #[inline]
    pub fn allows(&self, decision: Decision) -> bool {
        let (id, worker) = match decision {
            Decision::Lease(pool) => return pool.index() < self.cluster.pools.len(),
            Decision::Start(id, worker) => (id, self.cluster.workers.get(worker.index())),
        };
        self.states.get(id.index()).is_some_and(|state| matches!(state.stage, Stage::Waiting { .. }))
            && worker.is_some_and(|worker| {
                let query = &self.cluster.queries[id];
                worker.fits(query) && worker.seats.binary_search_by_key(&query.pool, |seat| seat.pool).is_ok()
            })
    }

    #[inline]
    pub fn start(&mut self, id: QueryId, worker: WorkerId, cloud: &mut Cloud) {
        self.dequeue(id);
        let query = &self.cluster.queries[id];
        let state = &mut self.states[id];
        let vm = self.cluster.workers[worker].vm;
        let now = cloud.now();
        let (queued, cause) = state.since;
        let (claim, slice) = self.worker_vms.claim(worker, vm, query.claim(), cloud);
        let tag = Tag { kind: QUERY, id: query.tenant.0, part: id.0 };
        let hold = cloud.hold(vm, claim, tag, cause).expect("the worker has room");
        if queued < now {
            let leased = cloud.vm(vm).leased_at();
            let boot = Duration::between(queued.max(leased), now.min(leased + cloud.platform().vm(vm).boot));
            state.split.boot += boot;
            state.split.waiting += Duration::between(queued, now) - boot;
        }
        let (compute, remainder) = self.rounding.start(worker, state.demand.cpu, now);
        state.since = (now, cloud.cause());
        state.stage = Stage::Running(Attempt {
            worker,
            hold,
            slice,
            compute,
            remainder,
            half_to_go: self.runs_in_halves,
        });
        let work = if self.runs_in_halves {
            halves(state.demand, compute, &self.cluster.workers[worker].capacity)[0]
        } else {
            work_of(state.demand, compute)
        };
        cloud.run_in_slice(hold, work, slice, cloud.cause());
        if self.runs_in_halves {
            let (reads, computes) = self.cluster.workers[worker].capacity.seconds_alone(state.demand);
            cloud.expect_end(hold, now + Duration::from_seconds(reads + computes));
        }
        self.dispatcher.started(id, worker, &self.cluster);
        if self.worker_vms.count_in_slice(worker, query.claim(), true, &mut self.cluster) {
            self.dispatcher.worker_changed(worker, &self.cluster);
        }
    }

    #[inline]
    pub fn work_done(&mut self, id: QueryId, on_disk: Duration, cloud: &mut Cloud) {
        let state = &mut self.states[id];
        let Stage::Running(Attempt { worker, hold, slice, compute, ref mut half_to_go, .. }) = state.stage
        else {
            return;
        };
        let capacity = &self.cluster.workers[worker].capacity;
        state.split.disk += on_disk;
        if std::mem::take(half_to_go) {
            cloud.run_in_slice(hold, halves(state.demand, compute, capacity)[1], slice, cloud.cause());
            return self.dispatcher.half_done(worker, &self.cluster);
        }
        // Against the whole VM, so that a slice's limits show as slowdown.
        let vm = cloud.platform().vm(self.cluster.workers[worker].vm);
        let whole =
            Capacity { cores: vm.cores.cores(), speed: vm.speed, disk: vm.disk_bandwidth, ..*capacity };
        let (reads, computes) = whole.seconds_alone(state.demand);
        let ran = self.stop(id, cloud);
        let QueryState { split, client, part_of, .. } = self.states[id];
        let is_complete = part_of.is_none_or(|whole| self.cut.lacks_one_part(whole));
        self.end(id, cloud);
        if is_complete {
            let query = &self.cluster.queries[id];
            let completion = Completion {
                split: Split { compute: ran - split.disk, ..split },
                seconds_alone: reads + computes,
                excused: self.rounding.excused(worker, query.sla),
            };
            self.statistics.complete(query, cloud.now(), &completion);
            self.answer(client, cloud);
        }
    }

    /// Takes a running query off its worker, and returns how long it ran.
    #[inline]
    pub(super) fn stop(&mut self, id: QueryId, cloud: &mut Cloud) -> Duration {
        let QueryState { stage: Stage::Running(Attempt { worker, hold, remainder, .. }), since, .. } =
            self.states[id]
        else {
            return Duration::ZERO;
        };
        cloud.release(hold);
        self.rounding.stop(worker, remainder, cloud.now());
        let query = &self.cluster.queries[id];
        let host = &self.cluster.workers[worker];
        let ran = Duration::between(since.0, cloud.now());
        let group = cloud.platform().vm(host.vm);
        let slot = host.capacity.cores / group.cores.cores() / f64::from(host.capacity.slots);
        self.statistics.charge(query, ran.0 as f64 * slot * f64::from(query.slots), group.price);
        self.dispatcher.stopped(id, worker, &self.cluster);
        if self.worker_vms.count_in_slice(worker, query.claim(), false, &mut self.cluster) {
            self.dispatcher.worker_changed(worker, &self.cluster);
        }
        ran
    }
}
