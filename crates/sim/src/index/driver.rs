//! The protocol: which step follows which.

use std::sync::Arc;

use cumulo_model::index::{Index, OperationKind};
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, Time};

use super::cluster::{Cluster, Job};
use super::failover::Failover;
use super::figure::records_and_cubes;
use super::operations::Visit;
use super::requests::{Request, Requests};
use super::schedule::{Schedule, space_of};
use super::tally::IndexTally;
use super::{IndexPolicies, WorkerId};
use crate::record::Cause;
use crate::{Cloud, Driver, Notification, RunError, Tag, TimerId, WaitingRequests, Workload};

/// What a tag stands for.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Route,
    Serve,
    Merge,
    Recut,
    Report,
    Rebuild,
    Check,
    Arrival,
    CatchUp,
    Rejoin,
}

impl Kind {
    /// `number` is that of an operation, or of a shard's re-cut. `part` is a worker, a shard or a copy of one.
    pub fn tag(self, number: u32, part: u32) -> Tag {
        Tag { kind: self as u8, id: number, part }
    }
}

/// Runs an index and the operations on it.
#[derive(Clone)]
pub struct IndexDriver {
    pub(super) index: Arc<Index>,
    pub(super) cluster: Cluster,
    pub(super) requests: Requests<Job>,
    pub(super) failover: Failover,
    /// The operations that the master has yet to take up.
    schedule: Schedule,
    arrival_timer: Option<TimerId>,
    pub(super) done: bool,
    pub(super) tally: IndexTally,
}

impl IndexDriver {
    /// Builds the index as it stands at time 0.
    pub fn new(
        index: &Arc<Index>,
        platform: &Platform,
        policies: IndexPolicies,
        seed: u64,
    ) -> Result<IndexDriver, RunError> {
        let records = index.records.points(seed);
        let cluster =
            Cluster::new(index, &records, space_of(&records, &index.operations), platform, policies, seed)?;
        Ok(IndexDriver {
            schedule: Schedule::new(index, records, &cluster.space, seed),
            requests: Requests::new(&index.vms, index.retries, Kind::Rebuild as u8),
            arrival_timer: None,
            done: false,
            tally: IndexTally::new(index.vms.len()),
            failover: Failover::new(index.vms.len()),
            index: Arc::clone(index),
            cluster,
        })
    }

    /// Takes up the operations that have arrived, while there is room for them.
    fn admit(&mut self, cloud: &mut Cloud) {
        while self.cluster.operations.len() < self.index.max_in_flight && self.arrival_timer.is_none() {
            if self.schedule.next_arrival().is_none_or(|next| next > cloud.now()) {
                return self.await_arrival(cloud);
            }
            let Some(operation) = self.schedule.take(cloud.now()) else { return };
            let home =
                (operation.kind == OperationKind::Insert).then(|| self.cluster.place(&operation.record()));
            let number = operation.number;
            self.tally.was_full |= operation.arrival < cloud.now();
            match home.transpose().map(|home| self.cluster.operations.admit(operation, home)) {
                Ok(true) => self.route(number, cloud),
                Ok(false) => {}
                Err(error) => return cloud.abort(error),
            }
        }
    }

    fn await_arrival(&mut self, cloud: &mut Cloud) {
        if let Some(next) = self.schedule.next_arrival() {
            let cause = cloud.cause();
            // An open arrival follows from nothing that happened in the run.
            let because = if self.index.arrivals.is_closed() { cause } else { Cause::START };
            self.arrival_timer = Some(cloud.set_timer(next, Kind::Arrival.tag(0, 0), because));
            cloud.set_cause(cause);
        } else if self.cluster.operations.len() == 0 {
            self.done = true;
            self.index.vms.iter().for_each(|&vm| cloud.note_use(vm));
            self.requests.abandon(cloud);
        }
    }

    pub(super) fn route(&mut self, number: u32, cloud: &mut Cloud) {
        let master = self.cluster.master;
        let job = Job::Route { number, shards: Vec::new() };
        self.requests.submit(Request::new(job, Kind::Route.tag(number, master.0), master, None), cloud);
    }

    /// Sends a message with a body of `bytes`, which leads to `job` where it lands.
    pub(super) fn send(
        &mut self,
        job: Job,
        tag: Tag,
        (from, to): (WorkerId, WorkerId),
        bytes: Bytes,
        cloud: &mut Cloud,
    ) {
        let message = Some((from, self.index.costs.message_size + bytes));
        self.requests.submit(Request::new(job, tag, to, message), cloud);
    }

    fn follow(&mut self, request: Request<Job>, took: Duration, cloud: &mut Cloud) {
        match request.job {
            Job::Route { number, shards } => self.forward(number, shards, cloud),
            Job::Serve { number, shard } => self.reply(number, shard, request.at, took, cloud),
            Job::Merge { number, shard, from, .. } => {
                self.cluster.operations.get(number).visit(shard).answered_by.push(from);
                self.end_request(number, shard, cloud);
            }
            Job::Recut { shard } => self.report(shard, request.at, took, cloud),
            Job::Report { .. } => self.tally.maintenance += took,
            Job::CatchUp(_) => self.caught_up(request.at),
            Job::Rejoin => self.rejoined(request.at, cloud),
        }
    }

    fn forward(&mut self, number: u32, mut shards: Vec<WorkerId>, cloud: &mut Cloud) {
        let pending = self.cluster.operations.get(number);
        if pending.visits.is_empty() {
            pending.visits = shards.iter().map(|&shard| Visit { shard, ..Visit::default() }).collect();
        } else {
            // An update that has lost its master goes on where it was.
            shards =
                pending.visits.iter().filter(|visit| !visit.is_closed).map(|visit| visit.shard).collect();
        }
        pending.open_steps += shards.len();
        for shard in shards {
            if self.is_replicated() {
                self.ask_holders(number, shard, cloud);
            } else {
                self.ask(number, shard, shard, cloud);
            }
        }
        self.close_step(number, cloud);
    }

    /// The size of an operation's record or range.
    fn request_bytes(&mut self, number: u32) -> Bytes {
        match self.cluster.operations.get(number).home {
            Some(_) => self.cluster.record_bytes(1),
            None => self.cluster.cube_bytes(1),
        }
    }

    pub(super) fn ask(&mut self, number: u32, shard: WorkerId, holder: WorkerId, cloud: &mut Cloud) {
        self.cluster.operations.get(number).visit(shard).awaited += 1;
        let tag = Kind::Serve.tag(number, self.cluster.replicas.copy(shard, holder));
        let bytes = self.request_bytes(number);
        self.send(Job::Serve { number, shard }, tag, (self.cluster.master, holder), bytes, cloud);
    }

    fn reply(&mut self, number: u32, shard: WorkerId, from: WorkerId, took: Duration, cloud: &mut Cloud) {
        let pending = self.cluster.operations.get(number);
        let returned = pending.visit(shard).served.map_or(0, |served| served.returned);
        let (news, bytes) = match pending.operation.kind {
            OperationKind::Query => {
                self.cluster.shards[shard].note_query(took);
                self.tally.searches[from] += 1;
                (None, self.cluster.record_bytes(returned))
            }
            // Even if it widened nothing: word of the cube that holds it may still be on its way.
            OperationKind::Insert => {
                let (news, bytes) = self.cluster.news(shard);
                (Some(news), bytes)
            }
            OperationKind::Delete => (None, Bytes::ZERO),
        };
        let job = Job::Merge { number, shard, from, returned, news };
        let tag = Kind::Merge.tag(number, self.cluster.replicas.copy(shard, from));
        self.send(job, tag, (from, self.cluster.master), bytes, cloud);
    }

    pub(super) fn recut(&mut self, shard: WorkerId, cloud: &mut Cloud) {
        let at = if self.is_replicated() { self.maintainer(shard, cloud) } else { shard };
        self.requests
            .submit(Request::new(Job::Recut { shard }, Kind::Recut.tag(0, shard.0), at, None), cloud);
    }

    fn report(&mut self, id: WorkerId, from: WorkerId, took: Duration, cloud: &mut Cloud) {
        let shard = &mut self.cluster.shards[id];
        if let Some(check) = shard.end_recut(took, cloud.now(), &mut *self.cluster.maintenance) {
            cloud.set_monitor(check, Kind::Check.tag(0, id.0), cloud.cause());
        }
        let tag = Kind::Report.tag(shard.recuts as u32, id.0);
        self.tally.maintenance += took;
        let bytes = self.send_cubes(id, from, tag, cloud);
        if from != self.cluster.master {
            self.tally.maintenance_bytes += self.index.costs.message_size + bytes;
        }
    }

    /// Returns the size of the message's body.
    pub(super) fn send_cubes(
        &mut self,
        shard: WorkerId,
        from: WorkerId,
        tag: Tag,
        cloud: &mut Cloud,
    ) -> Bytes {
        let (news, bytes) = self.cluster.news(shard);
        self.send(Job::Report { shard, news }, tag, (from, self.cluster.master), bytes, cloud);
        bytes
    }

    /// A holder has answered, or will not. After the last of them the shard is done with, or is asked again.
    pub(super) fn end_request(&mut self, number: u32, shard: WorkerId, cloud: &mut Cloud) {
        let pending = self.cluster.operations.get(number);
        let has_failed = pending.failed_at.is_some();
        let visit = pending.visit(shard);
        visit.awaited -= 1;
        if visit.awaited > 0 {
            return;
        }
        if visit.answered_by.is_empty() && !has_failed {
            visit.setbacks += 1;
            if self.index.retries.allow(visit.setbacks) {
                return self.ask_holders(number, shard, cloud);
            }
            pending.failed_at = Some(shard);
        }
        self.close_visit(number, shard, cloud);
    }

    pub(super) fn close_visit(&mut self, number: u32, shard: WorkerId, cloud: &mut Cloud) {
        let pending = self.cluster.operations.get(number);
        pending.visit(shard).is_closed = true;
        if pending.operation.kind != OperationKind::Query && self.is_replicated() {
            let bytes = self.request_bytes(number);
            self.keep_for_absent(number, shard, bytes, cloud);
        }
        self.close_step(number, cloud);
    }

    pub(super) fn close_step(&mut self, number: u32, cloud: &mut Cloud) {
        let Some((pending, freed)) = self.cluster.operations.close_step(number) else { return };
        self.tally.count(&pending, cloud);
        for number in freed {
            self.route(number, cloud);
        }
        // This client may be back before the one that is awaited.
        if self.schedule.answer(cloud.now())
            && let Some(timer) = self.arrival_timer.take()
        {
            cloud.cancel_timer(timer);
        }
        self.admit(cloud);
    }

    /// An operation that loses a step fails whole: no answer is ever partial.
    fn give_up(&mut self, request: Request<Job>, cloud: &mut Cloud) {
        let is_up = |worker: &WorkerId| cloud.vm(self.index.vms[worker.index()]).is_up();
        let sender = request.message.map(|(from, _)| from).filter(|from| !is_up(from));
        let failed_at = Some(sender.unwrap_or(request.at));
        match request.job {
            Job::Route { number, .. } => {
                self.cluster.operations.get(number).failed_at = failed_at;
                self.close_step(number, cloud);
            }
            Job::Serve { number, shard } | Job::Merge { number, shard, .. } => {
                self.cluster.operations.get(number).failed_at = failed_at;
                self.end_request(number, shard, cloud);
            }
            Job::CatchUp(_) => self.redirect(request, cloud),
            Job::Rejoin => self.rejoined(request.at, cloud),
            Job::Recut { .. } | Job::Report { .. } => {}
        }
    }

    fn review_workers(&mut self, cloud: &mut Cloud) {
        if self.is_replicated() && !self.done {
            self.fail_over(cloud);
        }
        self.requests.review(cloud);
    }
}

impl Driver for IndexDriver {
    fn workload(&self) -> Workload {
        Workload::Index
    }

    fn start(&mut self, cloud: &mut Cloud) {
        // The records lie on these VMs, so an autoscaler has no say over them.
        for &vm in &self.index.vms {
            cloud.require_vm(vm, cloud.cause());
        }
        self.await_arrival(cloud);
    }

    fn notify(&mut self, notification: Notification, cloud: &mut Cloud) {
        match notification {
            _ if self.done => {}
            Notification::Timer(tag) if tag.kind == Kind::Arrival as u8 => {
                self.arrival_timer = None;
                self.admit(cloud);
            }
            Notification::Timer(Tag { part, .. }) => self.recut(WorkerId(part), cloud),
            _ => {
                if let Some((request, took)) = self.requests.notify(notification, cloud) {
                    self.follow(request, took, cloud);
                }
                if let Notification::VmOpened(vm)
                | Notification::VmClosing(vm)
                | Notification::VmCrashed(vm)
                | Notification::VmReleased(vm) = notification
                    && self.is_replicated()
                    && let Some(worker) = self.requests.worker_on(vm)
                {
                    self.worker_changed(worker, notification != Notification::VmOpened(vm), cloud);
                }
            }
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.review_workers(cloud);
        while let Some(request) = self.requests.next_failed() {
            self.give_up(request, cloud);
            self.review_workers(cloud);
        }
        self.requests.start(horizon, &mut self.cluster, cloud)
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        self.requests.waiting(demand);
    }

    fn keeps(&self, vm: VmId) -> bool {
        self.stands_on(vm)
    }

    fn stands_on(&self, vm: VmId) -> bool {
        !self.done && self.index.vms.binary_search(&vm).is_ok()
    }

    fn failure(&self) -> Option<String> {
        self.cluster.failure()
    }

    fn describe(&self, Tag { kind, id, part }: Tag) -> String {
        let holder = || self.cluster.replicas.holder_of(part).0;
        match kind {
            _ if kind == Kind::Route as u8 => format!("routing of operation {id}"),
            _ if kind == Kind::Serve as u8 => format!("operation {id} on worker {}", holder()),
            _ if kind == Kind::Merge as u8 => format!("reply of worker {} to operation {id}", holder()),
            _ if kind == Kind::CatchUp as u8 => format!("missed operation {id} on worker {}", holder()),
            _ if kind == Kind::Recut as u8 => format!("re-cut of worker {part}"),
            _ if kind == Kind::Report as u8 => format!("new cubes of worker {part}"),
            _ => format!("rebuilding of worker {part}"),
        }
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let to_come = std::iter::from_fn(|| self.schedule.take(cloud.now()));
        for operation in self.cluster.operations.operations().cloned().chain(to_come) {
            self.tally.count_unfinished(&operation, cloud);
        }
        self.tally.report(&self.cluster, cloud, outcome);
        if cloud.wants_details() {
            outcome.figures.push(records_and_cubes(&self.cluster, cloud.platform()));
        }
    }
}
