//! The protocol: which step follows which.

use std::sync::Arc;

use cumulo_model::index::{Index, OperationKind};
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::VmId;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, Time};

use super::cluster::{Cluster, Job};
use super::figure::records_and_cubes;
use super::requests::{Request, Requests};
use super::schedule::{Schedule, space_of};
use super::tally::IndexTally;
use super::{IndexPolicies, MASTER, WorkerId};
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
}

impl Kind {
    /// `number` is that of an operation, or of a worker's re-cut.
    pub fn tag(self, number: u32, worker: WorkerId) -> Tag {
        Tag { kind: self as u8, id: number, part: worker.0 }
    }
}

/// Runs an index and the operations on it.
#[derive(Clone)]
pub struct IndexDriver {
    index: Arc<Index>,
    cluster: Cluster,
    requests: Requests<Job>,
    /// The operations that the master has yet to take up.
    schedule: Schedule,
    arrival_timer: Option<TimerId>,
    done: bool,
    tally: IndexTally,
}

impl IndexDriver {
    /// Builds the index as it stands at time 0.
    pub fn new(index: &Arc<Index>, policies: IndexPolicies, seed: u64) -> Result<IndexDriver, RunError> {
        let records = index.records.points(seed);
        let cluster = Cluster::new(index, &records, space_of(&records, &index.operations), policies, seed)?;
        Ok(IndexDriver {
            schedule: Schedule::new(index, records, &cluster.space, seed),
            requests: Requests::new(&index.vms, index.retries, Kind::Rebuild as u8),
            arrival_timer: None,
            done: false,
            tally: IndexTally::default(),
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
            self.arrival_timer = Some(cloud.set_timer(next, Kind::Arrival.tag(0, MASTER), because));
            cloud.set_cause(cause);
        } else if self.cluster.operations.len() == 0 {
            self.done = true;
            self.requests.abandon(cloud);
        }
    }

    fn route(&mut self, number: u32, cloud: &mut Cloud) {
        let job = Job::Route { number, workers: Vec::new() };
        self.requests.submit(Request::new(job, Kind::Route.tag(number, MASTER), MASTER, None), cloud);
    }

    /// Sends a message with a body of `bytes`, which leads to `job` where it lands.
    fn send(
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
            Job::Route { number, workers } => self.forward(number, &workers, cloud),
            Job::Serve { number, records } => self.reply(number, request.at, records, took, cloud),
            Job::Merge { number, .. } => self.close_step(number, cloud),
            Job::Recut => self.report(request.at, took, cloud),
            Job::Report { .. } => self.tally.maintenance += took,
        }
    }

    fn forward(&mut self, number: u32, workers: &[WorkerId], cloud: &mut Cloud) {
        let pending = self.cluster.operations.get(number);
        pending.open_steps += workers.len();
        let bytes =
            if pending.home.is_some() { self.cluster.record_bytes(1) } else { self.cluster.cube_bytes(1) };
        for &worker in workers {
            let tag = Kind::Serve.tag(number, worker);
            self.send(Job::Serve { number, records: 0 }, tag, (MASTER, worker), bytes, cloud);
        }
        self.close_step(number, cloud);
    }

    fn reply(&mut self, number: u32, from: WorkerId, records: u64, took: Duration, cloud: &mut Cloud) {
        let (returned, news, bytes) = match self.cluster.operations.get(number).operation.kind {
            OperationKind::Query => {
                self.cluster.workers[from].note_query(took);
                (records, None, self.cluster.record_bytes(records))
            }
            // Even if it widened nothing: word of the cube that holds it may still be on its way.
            OperationKind::Insert => {
                let (news, bytes) = self.cluster.news(from);
                (0, Some(news), bytes)
            }
            OperationKind::Delete => (0, None, Bytes::ZERO),
        };
        let job = Job::Merge { number, from, returned, news };
        self.send(job, Kind::Merge.tag(number, from), (from, MASTER), bytes, cloud);
    }

    fn report(&mut self, from: WorkerId, took: Duration, cloud: &mut Cloud) {
        let worker = &mut self.cluster.workers[from];
        if let Some(check) = worker.end_recut(took, cloud.now(), &mut *self.cluster.maintenance) {
            cloud.set_monitor(check, Kind::Check.tag(0, from), cloud.cause());
        }
        let tag = Kind::Report.tag(worker.recuts as u32, from);
        let (news, bytes) = self.cluster.news(from);
        self.tally.maintenance += took;
        if from != MASTER {
            self.tally.maintenance_bytes += self.index.costs.message_size + bytes;
        }
        self.send(Job::Report { from, news }, tag, (from, MASTER), bytes, cloud);
    }

    fn close_step(&mut self, number: u32, cloud: &mut Cloud) {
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
        if let Job::Route { number, .. } | Job::Serve { number, .. } | Job::Merge { number, .. } = request.job
        {
            let is_up = |worker: &WorkerId| cloud.vm(self.index.vms[worker.index()]).is_up();
            let sender = request.message.map(|(from, _)| from).filter(|from| !is_up(from));
            self.cluster.operations.get(number).failed_at = Some(sender.unwrap_or(request.at));
            self.close_step(number, cloud);
        }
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
            Notification::Timer(Tag { part, .. }) => {
                let worker = WorkerId(part);
                self.requests
                    .submit(Request::new(Job::Recut, Kind::Recut.tag(0, worker), worker, None), cloud);
            }
            _ => {
                if let Some((request, took)) = self.requests.notify(notification, cloud) {
                    self.follow(request, took, cloud);
                }
            }
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.requests.review(cloud);
        while let Some(request) = self.requests.next_failed() {
            self.give_up(request, cloud);
            self.requests.review(cloud);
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
        match kind {
            _ if kind == Kind::Route as u8 => format!("routing of operation {id}"),
            _ if kind == Kind::Serve as u8 => format!("operation {id} on worker {part}"),
            _ if kind == Kind::Merge as u8 => format!("reply of worker {part} to operation {id}"),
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
