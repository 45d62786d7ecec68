//! With replicas: which holders are asked, and what happens when one of them or the master is lost.
//!
//! A shard's copies are one tree here. They may differ only by updates that a holder has missed, and it is sent no
//! query until it has caught up on those.

use cumulo_model::index::OperationKind;
use cumulo_model::platform::Node;
use cumulo_model::units::Bytes;
use cumulo_model::{Id, IdVec};

use super::WorkerId;
use super::cluster::{Job, MissedUpdate};
use super::driver::{IndexDriver, Kind};
use super::requests::Request;
use crate::Cloud;

#[derive(Clone, Default)]
struct Holder {
    /// Whether it has closed, and has yet to open again and rebuild its trees.
    is_rejoining: bool,
    /// The updates that the master keeps for it, and how many more it has been sent and has yet to apply.
    missed: Vec<MissedUpdate>,
    catching_up: u32,
}

#[derive(Clone)]
pub(super) struct Failover {
    holders: IdVec<WorkerId, Holder>,
    /// Operations, each with a shard that has no holder to ask for now.
    parked: Vec<(u32, WorkerId)>,
    /// Whether a worker has come or gone since the last [`IndexDriver::fail_over`].
    is_due: bool,
}

impl Failover {
    pub fn new(workers: usize) -> Failover {
        Failover { holders: IdVec::filled(workers, Holder::default()), parked: Vec::new(), is_due: false }
    }
}

/// The holder whose copy a request needs. A reply that has arrived needs it no more.
fn holder_of(request: &Request<Job>) -> Option<WorkerId> {
    match request.job {
        Job::Serve { .. } | Job::CatchUp(_) | Job::Recut { .. } => Some(request.at),
        Job::Merge { .. } | Job::Report { .. } => request.message.map(|(from, _)| from),
        Job::Route { .. } | Job::Rejoin => None,
    }
}

impl IndexDriver {
    pub(super) fn is_replicated(&self) -> bool {
        self.index.replicas > 1
    }

    fn is_open(&self, worker: WorkerId, cloud: &Cloud) -> bool {
        cloud.vm(self.index.vms[worker.index()]).is_open()
    }

    fn takes_updates(&self, worker: WorkerId, cloud: &Cloud) -> bool {
        self.is_open(worker, cloud)
            && !self.failover.holders[worker].is_rejoining
            && !self.requests.is_gone(worker, cloud)
    }

    fn takes_queries(&self, worker: WorkerId, cloud: &Cloud) -> bool {
        let holder = &self.failover.holders[worker];
        self.takes_updates(worker, cloud) && holder.missed.is_empty() && holder.catching_up == 0
    }

    /// Of the holders that are up to date, the least loaded, and then the nearest to the master.
    fn best_holder(&self, shard: WorkerId, cloud: &Cloud) -> Option<WorkerId> {
        let platform = cloud.platform();
        let site = |worker: WorkerId| platform.datacenter_of(Node::Vm(self.index.vms[worker.index()]));
        let holders = self.cluster.replicas.holders(shard).iter().copied();
        holders.filter(|&holder| self.takes_queries(holder, cloud)).min_by_key(|&holder| {
            let vm = platform.vm(self.index.vms[holder.index()]);
            let load = self.requests.load(holder, cloud) as f64 / (vm.cores.cores() * vm.speed);
            let latency = platform.route(site(self.cluster.master), site(holder)).map(|route| route.latency);
            // Floats from 0 up order as their bits do.
            (load.to_bits(), latency)
        })
    }

    /// Who re-cuts a shard and reports its cubes. It may have to be waited for.
    pub(super) fn maintainer(&self, shard: WorkerId, cloud: &Cloud) -> WorkerId {
        let mut holders = self.cluster.replicas.holders(shard).iter().copied();
        let waited_for = || holders.find(|&holder| !self.requests.is_gone(holder, cloud));
        self.best_holder(shard, cloud).or_else(waited_for).unwrap_or(shard)
    }

    /// Sends a query to one holder of a shard or an update to all that take it, or waits until there is one.
    pub(super) fn ask_holders(&mut self, number: u32, shard: WorkerId, cloud: &mut Cloud) {
        let holders = self.cluster.replicas.holders(shard).to_vec();
        for &holder in &holders {
            self.await_if_closed(holder, cloud);
        }
        let asked: Vec<WorkerId> =
            if self.cluster.operations.get(number).operation.kind == OperationKind::Query {
                self.best_holder(shard, cloud).into_iter().collect()
            } else {
                holders.iter().copied().filter(|&holder| self.takes_updates(holder, cloud)).collect()
            };
        for &holder in &asked {
            self.ask(number, shard, holder, cloud);
        }
        if !asked.is_empty() {
            return;
        }
        if holders.iter().all(|&holder| self.requests.is_gone(holder, cloud)) {
            self.cluster.operations.get(number).failed_at = Some(shard);
            self.close_visit(number, shard, cloud);
        } else {
            self.failover.parked.push((number, shard));
        }
    }

    /// Leaves an update that is done with a shard for the holders that have not acknowledged it.
    pub(super) fn keep_for_absent(&mut self, number: u32, shard: WorkerId, bytes: Bytes, cloud: &mut Cloud) {
        let visit = self.cluster.operations.get(number).visit(shard).clone();
        let Some(served) = visit.served else { return };
        for holder in self.cluster.replicas.holders(shard).to_vec() {
            if !visit.answered_by.contains(&holder) && !self.requests.is_gone(holder, cloud) {
                let update = MissedUpdate { number, shard, bytes, entries: served.entries };
                self.failover.holders[holder].missed.push(update);
                self.send_missed(holder, cloud);
            }
        }
    }

    fn send_missed(&mut self, holder: WorkerId, cloud: &mut Cloud) {
        let master = self.cluster.master;
        if !(self.takes_updates(holder, cloud) && self.is_open(master, cloud)) {
            return;
        }
        for update in std::mem::take(&mut self.failover.holders[holder].missed) {
            self.failover.holders[holder].catching_up += 1;
            let tag = Kind::CatchUp.tag(update.number, self.cluster.replicas.copy(update.shard, holder));
            self.send(Job::CatchUp(update), tag, (master, holder), update.bytes, cloud);
        }
    }

    pub(super) fn caught_up(&mut self, holder: WorkerId) {
        self.tally.late_updates += 1;
        let holder = &mut self.failover.holders[holder];
        holder.catching_up -= 1;
        self.failover.is_due |= holder.catching_up == 0 && !self.failover.parked.is_empty();
    }

    /// A worker has opened or closed.
    pub(super) fn worker_changed(&mut self, worker: WorkerId, has_closed: bool, cloud: &mut Cloud) {
        self.failover.is_due = true;
        if has_closed {
            self.rejoin(worker, cloud);
        }
    }

    fn await_if_closed(&mut self, worker: WorkerId, cloud: &mut Cloud) {
        if !self.is_open(worker, cloud) {
            self.rejoin(worker, cloud);
        }
    }

    /// Queues a step of no work. It has the worker leased, waited for and rebuilt, and says when that is done.
    fn rejoin(&mut self, worker: WorkerId, cloud: &mut Cloud) {
        if !self.failover.holders[worker].is_rejoining && !self.requests.is_gone(worker, cloud) {
            self.failover.holders[worker].is_rejoining = true;
            self.requests
                .submit(Request::new(Job::Rejoin, Kind::Rejoin.tag(0, worker.0), worker, None), cloud);
        }
    }

    /// That step has ended, or has been given up.
    pub(super) fn rejoined(&mut self, worker: WorkerId, cloud: &mut Cloud) {
        self.failover.holders[worker].is_rejoining = false;
        self.failover.is_due = true;
        self.await_if_closed(worker, cloud);
    }

    /// Replaces a lost master, and turns from the holders that have closed to those that are there.
    pub(super) fn fail_over(&mut self, cloud: &mut Cloud) {
        if let Some(successor) = self.successor(cloud) {
            self.take_over(successor, cloud);
        }
        if !std::mem::take(&mut self.failover.is_due) {
            return;
        }
        let is_closed: IdVec<WorkerId, bool> =
            self.failover.holders.ids().map(|worker| !self.is_open(worker, cloud)).collect();
        for request in
            self.requests.recall(|request| holder_of(request).is_some_and(|at| is_closed[at]), cloud)
        {
            self.redirect(request, cloud);
        }
        for holder in self.failover.holders.ids() {
            self.send_missed(holder, cloud);
        }
        for (number, shard) in std::mem::take(&mut self.failover.parked) {
            self.ask_holders(number, shard, cloud);
        }
    }

    /// The next open worker after a master that is lost. If none is open, only a master that is gone gives way.
    fn successor(&self, cloud: &Cloud) -> Option<WorkerId> {
        let master = self.cluster.master;
        let vm = cloud.vm(self.index.vms[master.index()]);
        let is_gone = self.requests.is_gone(master, cloud);
        let is_first_boot = vm.booting_until().is_some() && vm.incarnation() == 0 && !vm.is_faulty();
        if !is_gone && (vm.is_open() || is_first_boot) {
            return None;
        }
        let count = self.index.vms.len();
        let others = (1..count).map(|step| WorkerId::new((master.index() + step) % count));
        let mut others = others.filter(|&worker| !self.requests.is_gone(worker, cloud));
        let open = others.clone().find(|&worker| self.is_open(worker, cloud));
        if is_gone { open.or(others.next()) } else { open }
    }

    /// What the old master had under way is lost with it, so each operation that had begun is routed again.
    fn take_over(&mut self, successor: WorkerId, cloud: &mut Cloud) {
        self.cluster.master = successor;
        self.tally.takeovers += 1;
        self.requests.make_master(successor);
        self.failover.parked.clear();
        self.failover.is_due = true;
        let needs_master = |request: &Request<Job>| !matches!(request.job, Job::Recut { .. } | Job::Rejoin);
        for request in self.requests.recall(needs_master, cloud) {
            if matches!(request.job, Job::CatchUp(_) | Job::Report { .. }) {
                self.redirect(request, cloud);
            }
        }
        for number in self.cluster.operations.restart() {
            let pending = self.cluster.operations.get(number);
            if !self.index.retries.allow(pending.restarts) {
                pending.failed_at.get_or_insert(successor);
            }
            if pending.failed_at.is_some() {
                self.close_step(number, cloud);
            } else {
                self.route(number, cloud);
            }
        }
    }

    /// Finds another way for a request that has been taken back.
    pub(super) fn redirect(&mut self, request: Request<Job>, cloud: &mut Cloud) {
        match request.job {
            _ if self.done => {}
            Job::Serve { number, shard } | Job::Merge { number, shard, .. } => {
                self.end_request(number, shard, cloud)
            }
            Job::CatchUp(update) => {
                let holder = &mut self.failover.holders[request.at];
                holder.catching_up -= 1;
                holder.missed.push(update);
            }
            Job::Recut { shard } => self.recut(shard, cloud),
            Job::Report { shard, .. } => {
                self.send_cubes(shard, self.maintainer(shard, cloud), request.tag, cloud);
            }
            Job::Route { .. } | Job::Rejoin => {}
        }
    }
}
