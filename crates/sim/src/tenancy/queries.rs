//! A query's life: it arrives, waits, runs, and is completed, rejected, aborted or failed.

use cumulo_model::outcome::Outcome;
use cumulo_model::tenancy::{Demand, Tenancy};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, IdVec, Time};

use super::sources::{SourceId, Sources, Submission};
use super::statistics::{Loss, Split, Statistics};
use super::waiting::Waiting;
use super::workers::Hosts;
use super::{Capacity, Cluster, Decision, Dispatcher, Query, QueryId, WorkerId};
use crate::record::Cause;
use crate::{Cloud, HoldId, SliceId, Tag, TimerId, Work};

// The kinds of tag. An arrival's `id` is its source; a query's and a timeout's are the tenant, with the
// query as `part`.
pub(super) const ARRIVAL: u8 = 0;
const QUERY: u8 = 1;
pub(super) const TIMEOUT: u8 = 2;
pub(super) const DATABASES: u8 = 3;

/// With this many queries under way, open arrivals are rejected. That bounds the memory of an overloaded run.
pub(super) const MOST_UNDER_WAY: usize = 3_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Ended,
    Waiting,
    /// `half_to_go` if the work on the hold is only the first half.
    Running {
        worker: WorkerId,
        hold: HoldId,
        slice: SliceId,
        half_to_go: bool,
    },
}

/// What the dispatcher does not see of a query.
#[derive(Clone, Debug)]
struct Progress {
    state: State,
    demand: Demand,
    /// When it entered its state, and the entry that made it.
    since: (Time, Cause),
    split: Split,
    retries_left: u32,
    timeout: Option<TimerId>,
    client: Option<SourceId>,
}

pub(super) struct Queries<'a> {
    pub tenancy: &'a Tenancy,
    pub cluster: Cluster,
    pub dispatcher: Box<dyn Dispatcher>,
    pub waiting: Waiting,
    pub hosts: Hosts,
    sources: Sources<'a>,
    statistics: Statistics<'a>,
    /// What isolation adds to each query.
    extra_cpu: Duration,
    runs_in_halves: bool,

    progress: IdVec<QueryId, Progress>,
    vacant: Vec<QueryId>,
    arrivals: u64,
    /// Sources whose timer is set or has gone off in this instant.
    pending_sources: usize,
    /// This instant's submissions of one source.
    drawn: Vec<Submission>,
    /// Those that lost their worker in this instant.
    displaced: Vec<QueryId>,
    /// This instant's arrivals that are rejected unless enough of their tenants' queries start.
    over_limit: Vec<QueryId>,
    too_large: u64,
    overflowed: bool,
}

#[inline]
fn work_of(demand: Demand, capacity: &Capacity) -> Work {
    Work { read: demand.io, ..Work::computing(demand.cpu / capacity.speed) }
}

/// The work of a query in two parts that take equally long on an idle worker.
fn halves(demand: Demand, capacity: &Capacity) -> [Work; 2] {
    let (whole, (reads, computes)) = (work_of(demand, capacity), capacity.seconds_alone(demand));
    let half = (reads + computes) / 2.0;
    let (read, compute) = match reads {
        _ if half == 0.0 => (whole.read, whole.compute),
        _ if reads >= half => (whole.read * (half / reads), Duration::ZERO),
        _ => (whole.read, whole.compute * ((half - reads) / computes)),
    };
    [
        Work { read, compute, ..whole },
        Work { read: whole.read - read, compute: whole.compute - compute, ..whole },
    ]
}

impl<'a> Queries<'a> {
    pub fn new(
        tenancy: &'a Tenancy,
        extra_cpu: Duration,
        cluster: Cluster,
        hosts: Hosts,
        dispatcher: Box<dyn Dispatcher>,
        seed: u64,
    ) -> Queries<'a> {
        Queries {
            tenancy,
            waiting: Waiting::new(&cluster),
            cluster,
            runs_in_halves: dispatcher.follows_progress(),
            dispatcher,
            hosts,
            sources: Sources::new(tenancy, seed),
            statistics: Statistics::new(tenancy),
            extra_cpu,
            progress: IdVec::default(),
            vacant: Vec::new(),
            arrivals: 0,
            pending_sources: 0,
            drawn: Vec::new(),
            displaced: Vec::new(),
            over_limit: Vec::new(),
            too_large: 0,
            overflowed: false,
        }
    }

    pub fn begin(&mut self, cloud: &mut Cloud) {
        self.dispatcher.prepare(&self.cluster, cloud.seed());
        self.hosts.move_in(&self.cluster, Tag { kind: DATABASES, ..Tag::default() }, cloud);
        if cloud.wants_details() {
            self.statistics.keep_details();
        }
        for source in self.sources.ids() {
            let time = self.sources.first_time(source);
            self.expect(source, time, cloud);
        }
    }

    #[inline]
    fn expect(&mut self, source: SourceId, time: Option<Time>, cloud: &mut Cloud) {
        if let Some(time) = time {
            self.pending_sources += 1;
            cloud.set_timer(time, Tag { kind: ARRIVAL, id: source.0, part: 0 });
        }
    }

    #[inline]
    fn under_way(&self) -> usize {
        self.progress.len() - self.vacant.len()
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.pending_sources == 0 && self.under_way() == 0
    }

    #[inline]
    pub fn refresh(&mut self, cloud: &mut Cloud) {
        self.hosts.refresh(&mut self.cluster, &mut *self.dispatcher, cloud);
    }

    /// Takes in all that a source submits at this instant.
    #[inline]
    pub fn submit_from(&mut self, source: SourceId, cause: Cause, cloud: &mut Cloud) {
        self.pending_sources -= 1;
        let now = cloud.now();
        let mut next = Some(now);
        while next == Some(now) {
            next = self.sources.submit(source, now, |submission| self.drawn.push(submission));
            cloud.because(cause);
            for position in 0..self.drawn.len() {
                self.arrive(self.drawn[position], cause, cloud);
            }
            self.drawn.clear();
        }
        // An open arrival comes whatever has happened before it.
        cloud.because(Cause::START);
        self.expect(source, next, cloud);
    }

    #[inline]
    fn arrive(
        &mut self,
        Submission { tenant, class, mut demand, client }: Submission,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        let (now, cohort, pool) =
            (cloud.now(), self.tenancy.cohort_of(tenant), self.cluster.tenants[tenant].pool);
        let sla = cohort.sla.at(now).map_or(Duration::FOREVER, |sla| sla.latency);
        let query =
            Query { order: self.arrivals, arrived: now, memory: demand.memory, sla, tenant, class, pool };
        self.arrivals += 1;
        self.statistics.arrive(&query);
        let too_large = demand.memory > self.cluster.pools[pool].most_memory;
        if too_large || (self.under_way() >= MOST_UNDER_WAY && client.is_none()) {
            self.too_large += u64::from(too_large);
            self.overflowed |= !too_large;
            self.statistics.lose(&query, now, Loss::Rejected);
            return self.answer(client, cloud);
        }
        demand.cpu += self.extra_cpu;
        let id = self.vacant.pop().unwrap_or(QueryId::new(self.progress.len()));
        let timeout = cohort
            .timeout
            .map(|timeout| cloud.set_timer(now + timeout, Tag { kind: TIMEOUT, id: tenant.0, part: id.0 }));
        let (state, since, split) = (State::Waiting, (now, cause), Split::default());
        let progress =
            Progress { state, demand, since, split, retries_left: cohort.retries, timeout, client };
        if id.index() < self.progress.len() {
            (self.progress[id], self.cluster.queries[id]) = (progress, query);
        } else {
            self.progress.push(progress);
            self.cluster.queries.push(query);
        }
        self.admit(id);
        if cohort.queue_limit.is_some_and(|limit| self.waiting.of_tenant(tenant) > limit) {
            self.over_limit.push(id);
        }
    }

    #[inline]
    fn admit(&mut self, id: QueryId) {
        self.waiting.add(&self.cluster.queries[id]);
        self.dispatcher.admit(id, &self.cluster);
    }

    /// Gives the dispatcher the queries that lost their worker, now that it knows that the worker is down.
    #[inline]
    pub fn readmit(&mut self) {
        if !self.displaced.is_empty() {
            let mut displaced = std::mem::take(&mut self.displaced);
            displaced.sort_unstable_by_key(|&id| self.cluster.queries[id].order);
            displaced.into_iter().for_each(|id| self.admit(id));
        }
    }

    /// Rejects the latest arrivals of tenants that have too many waiting, now that all that can start has.
    #[inline]
    pub fn enforce_limits(&mut self, cloud: &mut Cloud) {
        while let Some(id) = self.over_limit.pop() {
            let Query { tenant, .. } = self.cluster.queries[id];
            let is_over = |limit| self.waiting.of_tenant(tenant) > limit;
            if self.progress[id].state == State::Waiting
                && self.tenancy.cohort_of(tenant).queue_limit.is_some_and(is_over)
            {
                self.withdraw(id);
                self.lose(id, Loss::Rejected, cloud);
            }
        }
    }

    fn withdraw(&mut self, id: QueryId) {
        self.waiting.remove(&self.cluster.queries[id]);
        self.dispatcher.withdraw(id, &self.cluster);
    }

    /// Whether a decision keeps to the rules.
    #[inline]
    pub fn allows(&self, decision: Decision) -> bool {
        let (id, worker) = match decision {
            Decision::Lease(pool) => return pool.index() < self.cluster.pools.len(),
            Decision::Start(id, worker) => (id, self.cluster.workers.get(worker.index())),
        };
        self.progress.get(id.index()).is_some_and(|progress| progress.state == State::Waiting)
            && worker.is_some_and(|worker| {
                let query = &self.cluster.queries[id];
                worker.room() >= Some(query.memory)
                    && worker.seats.binary_search_by_key(&query.pool, |seat| seat.pool).is_ok()
            })
    }

    #[inline]
    pub fn start(&mut self, id: QueryId, worker: WorkerId, cloud: &mut Cloud) {
        let (query, progress) = (&self.cluster.queries[id], &mut self.progress[id]);
        let (vm, capacity) = (self.cluster.workers[worker].vm, &self.cluster.workers[worker].capacity);
        let (now, (queued, cause), memory) = (cloud.now(), progress.since, query.memory);
        let (claim, slice) = self.hosts.claim(worker, vm, memory, cloud);
        let tag = Tag { kind: QUERY, id: query.tenant.0, part: id.0 };
        let hold = cloud.hold(vm, claim, tag, cause).expect("the worker has room");
        if queued < now {
            let leased = cloud.vm(vm).leased_at();
            let boot = Duration::between(queued.max(leased), now.min(leased + cloud.platform().vm(vm).boot));
            progress.split.boot += boot;
            progress.split.waiting += Duration::between(queued, now) - boot;
        }
        progress.since = (now, cloud.cause());
        progress.state = State::Running { worker, hold, slice, half_to_go: self.runs_in_halves };
        let work = if self.runs_in_halves {
            halves(progress.demand, capacity)[0]
        } else {
            work_of(progress.demand, capacity)
        };
        cloud.run_in_slice(hold, work, slice);
        self.waiting.remove(query);
        self.dispatcher.started(id, worker, &self.cluster);
        if self.hosts.count_in_slice(worker, memory, true, &mut self.cluster) {
            self.dispatcher.worker_changed(worker, &self.cluster);
        }
    }

    #[inline]
    pub fn work_done(&mut self, id: QueryId, on_disk: Duration, cloud: &mut Cloud) {
        let progress = &mut self.progress[id];
        let State::Running { worker, hold, slice, ref mut half_to_go } = progress.state else { return };
        let capacity = &self.cluster.workers[worker].capacity;
        progress.split.disk += on_disk;
        if std::mem::take(half_to_go) {
            cloud.run_in_slice(hold, halves(progress.demand, capacity)[1], slice);
            return self.dispatcher.half_done(worker, &self.cluster);
        }
        // Against the whole VM, so that a slice's limits show as slowdown.
        let vm = cloud.platform().vm(self.cluster.workers[worker].vm);
        let whole =
            Capacity { cores: vm.cores.cores(), speed: vm.speed, disk: vm.disk_bandwidth, ..*capacity };
        let (reads, computes) = whole.seconds_alone(progress.demand);
        let ran = self.stop(id, cloud);
        let split = self.progress[id].split;
        let split = Split { compute: ran - split.disk, ..split };
        self.statistics.complete(&self.cluster.queries[id], cloud.now(), split, reads + computes);
        self.end(id, cloud);
    }

    /// Takes a running query off its worker, and returns how long it ran.
    #[inline]
    fn stop(&mut self, id: QueryId, cloud: &mut Cloud) -> Duration {
        let Progress { state: State::Running { worker, hold, .. }, since, .. } = self.progress[id] else {
            return Duration::ZERO;
        };
        cloud.release(hold);
        let (query, host) = (&self.cluster.queries[id], &self.cluster.workers[worker]);
        let (ran, group) = (Duration::between(since.0, cloud.now()), cloud.platform().vm(host.vm));
        let part = host.capacity.cores / group.cores.cores() / f64::from(host.capacity.slots);
        self.statistics.charge(query, ran.0 as f64 * part, group.price);
        self.dispatcher.stopped(id, worker, &self.cluster);
        if self.hosts.count_in_slice(worker, query.memory, false, &mut self.cluster) {
            self.dispatcher.worker_changed(worker, &self.cluster);
        }
        ran
    }

    /// The query's worker has crashed. It starts again from nothing, in its old place in the queue, or fails.
    pub fn lose_worker(&mut self, id: QueryId, cloud: &mut Cloud) {
        let ran = self.stop(id, cloud);
        let progress = &mut self.progress[id];
        self.statistics.waste(&self.cluster.queries[id], ran, progress.retries_left > 0);
        if progress.retries_left == 0 {
            return self.lose(id, Loss::Failed, cloud);
        }
        progress.retries_left -= 1;
        progress.split =
            Split { disk: Duration::ZERO, repeated: progress.split.repeated + ran, ..progress.split };
        (progress.state, progress.since) = (State::Waiting, (cloud.now(), cloud.setback(progress.since.1)));
        self.displaced.push(id);
    }

    /// The query's time is up, unless it has ended in this very instant.
    pub fn abort(&mut self, id: QueryId, cloud: &mut Cloud) {
        match self.progress[id].state {
            State::Ended => return,
            State::Waiting => self.withdraw(id),
            State::Running { .. } => drop(self.stop(id, cloud)),
        }
        self.lose(id, Loss::Aborted, cloud);
    }

    fn lose(&mut self, id: QueryId, loss: Loss, cloud: &mut Cloud) {
        self.statistics.lose(&self.cluster.queries[id], cloud.now(), loss);
        self.end(id, cloud);
    }

    #[inline]
    fn end(&mut self, id: QueryId, cloud: &mut Cloud) {
        let progress = &mut self.progress[id];
        progress.state = State::Ended;
        self.vacant.push(id);
        if let Some(timer) = progress.timeout {
            cloud.cancel_timer(timer);
        }
        let client = progress.client;
        self.answer(client, cloud);
    }

    /// Lets a closed client think and submit again.
    #[inline]
    fn answer(&mut self, client: Option<SourceId>, cloud: &mut Cloud) {
        if let Some(client) = client {
            let time = self.sources.next_time(client, cloud.now());
            self.expect(client, time, cloud);
        }
    }

    pub fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let left = || self.progress.entries().filter(|(_, progress)| progress.state != State::Ended);
        if let Some(oldest) = left().map(|(id, _)| &self.cluster.queries[id]).min_by_key(|query| query.order)
        {
            let (name, memory) = (&self.tenancy.tenants[oldest.tenant].name, oldest.memory);
            let needing =
                if memory > Bytes::ZERO { format!(" with {memory} of memory") } else { String::new() };
            let count = self.under_way();
            outcome.unfinished.push(format!(
                "{count} of the queries never ran, the oldest being one of `{name}`: no worker{needing} is left to take it"
            ));
        }
        left().for_each(|(id, _)| {
            self.statistics.lose(&self.cluster.queries[id], cloud.now(), Loss::Unfinished)
        });
        let (cost, workers) = self.hosts.totals(cloud);
        self.statistics.report(cost, workers, outcome);
        if self.hosts.disk() > Bytes::ZERO {
            outcome.metrics.add("isolation_disk_bytes", self.hosts.disk().0 as f64);
        }
        self.dispatcher.report(&mut outcome.metrics);
        if self.too_large > 0 {
            let count = self.too_large;
            outcome.warnings.push(format!(
                "{count} queries drew more memory than any of their workers has, and were rejected"
            ));
        }
        if self.overflowed {
            outcome.warnings.push(format!(
                "the workers are overloaded: queries were rejected while the limit of {MOST_UNDER_WAY} were under way"
            ));
        }
    }
}
