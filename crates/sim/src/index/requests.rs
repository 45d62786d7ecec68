//! The index's steps on the cloud: a message, then work where it lands, both repeated after a crash.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use cumulo_model::faults::Retries;
use cumulo_model::platform::{Node, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, IdVec, Time};

use super::WorkerId;
use crate::record::Cause;
use crate::{Claim, Cloud, HoldId, Notification, Tag, TransferId, WaitingRequests, Work};

/// A step that carries a `J`.
#[derive(Clone)]
pub(super) struct Request<J> {
    pub job: J,
    /// Tells it from every other request under way.
    pub tag: Tag,
    /// Where it works.
    pub at: WorkerId,
    /// The sender and size of the message that must get there first.
    pub message: Option<(WorkerId, Bytes)>,
    /// Its work, known from the first time that it starts.
    work: Option<Work>,
    setbacks: u32,
    ready: (Time, Cause),
}

impl<J> Request<J> {
    pub fn new(job: J, tag: Tag, at: WorkerId, message: Option<(WorkerId, Bytes)>) -> Request<J> {
        Request { job, tag, at, message, work: None, setbacks: 0, ready: (Time::ZERO, Cause::START) }
    }
}

/// What the requests' owner decides as work starts.
pub(super) trait Handler<J> {
    /// Does the job and returns its work. It is called once, however often the work is repeated.
    fn handle(&mut self, job: &mut J, at: WorkerId, cloud: &mut Cloud) -> Work;
    /// The work that a VM must do before anything else, after a crash or as a new master.
    fn recovery(&mut self, at: WorkerId, has_crashed: bool, cloud: &Cloud) -> Work;
}

#[derive(Clone)]
enum Activity {
    Moving(TransferId),
    Working(HoldId, Time),
}

#[derive(Clone, Copy, PartialEq)]
enum Trees {
    InMemory,
    Lost,
    Rebuilding(HoldId),
}

/// One VM.
#[derive(Clone)]
struct Server<J> {
    /// Requests that wait for a slot, oldest first.
    queue: VecDeque<Request<J>>,
    /// Requests whose message waits for this VM to be up.
    unsent: VecDeque<Request<J>>,
    /// Its key in `Requests::startable`.
    listed: Option<Time>,
    trees: Trees,
    rebuilds_lost: u32,
    /// Whether it has become the master, and has yet to build the R-tree.
    is_new_master: bool,
    /// The messages on their way to it.
    inbound: usize,
}

#[derive(Clone)]
pub(super) struct Requests<J> {
    vms: Arc<[VmId]>,
    retries: Retries,
    /// The tag kind of rebuilding, which no request has.
    rebuild_kind: u8,
    servers: IdVec<WorkerId, Server<J>>,
    active: BTreeMap<Tag, (Request<J>, Activity)>,
    /// The servers whose first request may find a slot, by its age.
    startable: BTreeSet<(Time, WorkerId)>,
    /// The servers that are not open and that a request waits for.
    awaited: BTreeSet<WorkerId>,
    failed: VecDeque<Request<J>>,
}

impl<J> Requests<J> {
    /// `vms` ascend.
    pub fn new(vms: &[VmId], retries: Retries, rebuild_kind: u8) -> Requests<J> {
        let server = |_| Server {
            queue: VecDeque::new(),
            unsent: VecDeque::new(),
            listed: None,
            trees: Trees::InMemory,
            rebuilds_lost: 0,
            is_new_master: false,
            inbound: 0,
        };
        Requests {
            vms: vms.into(),
            retries,
            rebuild_kind,
            servers: vms.iter().map(server).collect(),
            active: BTreeMap::new(),
            startable: BTreeSet::new(),
            awaited: BTreeSet::new(),
            failed: VecDeque::new(),
        }
    }

    fn vm(&self, worker: WorkerId) -> VmId {
        self.vms[worker.index()]
    }

    pub fn worker_on(&self, vm: VmId) -> Option<WorkerId> {
        self.vms.binary_search(&vm).ok().map(WorkerId::new)
    }

    /// Whether a worker will never work again.
    pub fn is_gone(&self, worker: WorkerId, cloud: &Cloud) -> bool {
        let vm = cloud.vm(self.vm(worker));
        !self.retries.allow(self.servers[worker].rebuilds_lost) || !(vm.is_open() || vm.may_open())
    }

    /// The requests that are sent to a worker or wait there, and the slots that any workload holds on it.
    pub fn load(&self, worker: WorkerId, cloud: &Cloud) -> usize {
        let server = &self.servers[worker];
        let vm = cloud.vm(self.vm(worker));
        server.inbound + server.queue.len() + (vm.capacity().slots - vm.free().slots) as usize
    }

    pub fn make_master(&mut self, worker: WorkerId) {
        self.servers[worker].is_new_master = true;
    }

    /// Sends the request's message or, if it has none, queues its work.
    pub fn submit(&mut self, mut request: Request<J>, cloud: &mut Cloud) {
        request.ready = (cloud.now(), cloud.cause());
        let Some((from, bytes)) = request.message else { return self.enqueue(request, cloud) };
        if let Some(down) = [from, request.at].into_iter().find(|&end| !cloud.vm(self.vm(end)).is_up()) {
            self.awaited.insert(down);
            return self.servers[down].unsent.push_back(request);
        }
        let transfer = cloud.transfer(
            Node::Vm(self.vm(from)),
            Node::Vm(self.vm(request.at)),
            bytes,
            request.tag,
            cloud.cause(),
        );
        self.servers[request.at].inbound += 1;
        self.active.insert(request.tag, (request, Activity::Moving(transfer)));
    }

    fn enqueue(&mut self, request: Request<J>, cloud: &Cloud) {
        let worker = request.at;
        let queue = &mut self.servers[request.at].queue;
        queue.insert(queue.partition_point(|other| other.ready.0 <= request.ready.0), request);
        self.relist(worker, cloud);
    }

    fn relist(&mut self, worker: WorkerId, cloud: &Cloud) {
        let vm = cloud.vm(self.vm(worker));
        let server = &mut self.servers[worker];
        let oldest = server.queue.front().map(|request| request.ready.0);
        if oldest.is_some() && (!vm.is_open() || !self.retries.allow(server.rebuilds_lost)) {
            self.awaited.insert(worker);
        }
        let is_free = vm.can_hold(Claim::SLOT) && !matches!(server.trees, Trees::Rebuilding(_));
        let listed = oldest.filter(|_| is_free);
        if listed != server.listed {
            server.listed.map(|made| self.startable.remove(&(made, worker)));
            self.startable.extend(listed.map(|made| (made, worker)));
            server.listed = listed;
        }
    }

    fn deactivate(&mut self, tag: Tag) -> Option<Request<J>> {
        let (request, activity) = self.active.remove(&tag)?;
        self.servers[request.at].inbound -= usize::from(matches!(activity, Activity::Moving(_)));
        Some(request)
    }

    /// Follows a notice. If that ends a request, returns it with the time that its work took.
    pub fn notify(
        &mut self,
        notification: Notification,
        cloud: &mut Cloud,
    ) -> Option<(Request<J>, Duration)> {
        match notification {
            Notification::WorkDone { tag, hold, .. } => {
                cloud.release(hold);
                if let Some((request, Activity::Working(_, began))) = self.active.remove(&tag) {
                    return Some((request, Duration::between(began, cloud.now())));
                }
                let server = &mut self.servers[WorkerId(tag.part)];
                server.trees = Trees::InMemory;
                server.rebuilds_lost = 0;
                for request in server.queue.iter_mut() {
                    request.ready.1 = cloud.cause();
                }
            }
            Notification::TransferDone(tag, _) => {
                let request = self.deactivate(tag)?;
                self.submit(Request { message: None, ..request }, cloud);
            }
            Notification::HoldLost { tag, .. } if tag.kind == self.rebuild_kind => {
                self.servers[WorkerId(tag.part)].rebuilds_lost += 1;
            }
            Notification::HoldLost { tag, .. } | Notification::TransferFailed(tag, _) => {
                let mut request = self.deactivate(tag)?;
                request.setbacks += 1;
                request.ready.1 = cloud.record_lost_work(request.ready.1);
                match request.message {
                    _ if !self.retries.allow(request.setbacks) => self.failed.push_back(request),
                    Some(_) => self.submit(request, cloud),
                    None => self.enqueue(request, cloud),
                }
            }
            Notification::VmCrashed(vm) | Notification::VmReleased(vm) => {
                let worker = self.worker_on(vm)?;
                self.servers[worker].trees = Trees::Lost;
            }
            Notification::VmOpened(vm) => {
                let worker = self.worker_on(vm)?;
                for request in std::mem::take(&mut self.servers[worker].unsent) {
                    self.submit(request, cloud);
                }
            }
            Notification::Timer(_) | Notification::VmClosing(_) => {}
        }
        None
    }

    /// Catches up with the VMs: asks for those that are awaited, and gives up on those that will not come.
    pub fn review(&mut self, cloud: &mut Cloud) {
        while let Some(vm) = cloud.next_changed_vm() {
            if let Some(worker) = self.worker_on(vm) {
                self.relist(worker, cloud);
            }
        }
        let mut awaited = std::mem::take(&mut self.awaited);
        awaited.retain(|&worker| {
            let vm = self.vm(worker);
            let is_closed = !cloud.vm(vm).is_open();
            if self.is_gone(worker, cloud) {
                let server = &mut self.servers[worker];
                self.failed.extend(server.queue.drain(..).chain(server.unsent.drain(..)));
                self.relist(worker, cloud);
                return false;
            }
            if is_closed {
                cloud.require_vm(vm, cloud.cause());
            }
            is_closed
        });
        self.awaited = awaited;
    }

    /// A request that will never be done.
    pub fn next_failed(&mut self) -> Option<Request<J>> {
        self.failed.pop_front()
    }

    /// As [`Driver::dispatch`](crate::Driver::dispatch). It follows [`Self::review`].
    pub fn start(&mut self, horizon: Time, owner: &mut impl Handler<J>, cloud: &mut Cloud) -> Option<Time> {
        while let Some(&(made, worker)) = self.startable.first() {
            if made >= horizon {
                return Some(made);
            }
            self.start_on(worker, owner, cloud);
            self.relist(worker, cloud);
        }
        None
    }

    fn start_on(&mut self, worker: WorkerId, owner: &mut impl Handler<J>, cloud: &mut Cloud) -> Option<()> {
        let vm = self.vm(worker);
        let server = &mut self.servers[worker];
        let &Request { tag, ready: (_, since), .. } = server.queue.front()?;
        let has_crashed = server.trees == Trees::Lost;
        if has_crashed || server.is_new_master {
            let hold =
                cloud.hold(vm, Claim::SLOT, Tag { kind: self.rebuild_kind, id: 0, part: worker.0 }, since)?;
            server.trees = Trees::Rebuilding(hold);
            server.is_new_master = false;
            cloud.run(hold, owner.recovery(worker, has_crashed, cloud), cloud.cause());
        } else {
            let hold = cloud.hold(vm, Claim::SLOT, tag, since)?;
            let mut request = server.queue.pop_front()?;
            let work = *request.work.get_or_insert_with(|| owner.handle(&mut request.job, worker, cloud));
            cloud.run(hold, work, cloud.cause());
            self.active.insert(tag, (request, Activity::Working(hold, cloud.now())));
        }
        Some(())
    }

    /// As [`Driver::waiting`](crate::Driver::waiting).
    pub fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        // Work can run only on its own VM, so a queue for an open one is no reason to lease another.
        for &worker in &self.awaited {
            demand(WaitingRequests::planned(&[self.vm(worker)], 1));
        }
    }

    /// Takes back the requests that are `wanted`, however far they have come.
    pub fn recall(&mut self, wanted: impl Fn(&Request<J>) -> bool, cloud: &mut Cloud) -> Vec<Request<J>> {
        let mut recalled = Vec::new();
        let mut sift = |requests: &mut VecDeque<Request<J>>| {
            let (taken, kept): (VecDeque<_>, _) = std::mem::take(requests).into_iter().partition(&wanted);
            *requests = kept;
            recalled.extend(taken);
        };
        sift(&mut self.failed);
        for worker in self.servers.ids() {
            sift(&mut self.servers[worker].queue);
            sift(&mut self.servers[worker].unsent);
            self.relist(worker, cloud);
        }
        for (_, (request, activity)) in self.active.extract_if(.., |_, (request, _)| wanted(request)) {
            match activity {
                Activity::Moving(transfer) => {
                    self.servers[request.at].inbound -= 1;
                    cloud.cancel_transfer(transfer);
                }
                Activity::Working(hold, _) => cloud.release(hold),
            }
            recalled.push(request);
        }
        recalled
    }

    /// Stops everything.
    pub fn abandon(&mut self, cloud: &mut Cloud) {
        self.recall(|_| true, cloud);
        let abandoned = std::mem::replace(self, Requests::new(&self.vms, self.retries, self.rebuild_kind));
        for server in abandoned.servers.iter() {
            if let Trees::Rebuilding(hold) = server.trees {
                cloud.release(hold);
            }
        }
    }
}
