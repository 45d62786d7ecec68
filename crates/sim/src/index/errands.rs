//! The index's steps on the cloud: a message, then work where it lands, both repeated after a crash.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use cumulo_model::faults::Retries;
use cumulo_model::platform::{Node, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, IdVec, Time};

use super::WorkerId;
use crate::record::Cause;
use crate::{Claim, Cloud, Demand, HoldId, Notice, Tag, TransferId, Work};

/// A step that carries a `J`.
#[derive(Clone)]
pub(super) struct Errand<J> {
    pub job: J,
    /// Tells it from every other errand under way.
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

impl<J> Errand<J> {
    pub fn new(job: J, tag: Tag, at: WorkerId, message: Option<(WorkerId, Bytes)>) -> Errand<J> {
        Errand { job, tag, at, message, work: None, setbacks: 0, ready: (Time::ZERO, Cause::START) }
    }
}

/// What the errands' owner decides as work starts.
pub(super) trait Performer<J> {
    /// Does the job and returns its work. It is called once, however often the work is repeated.
    fn perform(&mut self, job: &mut J, at: WorkerId, cloud: &mut Cloud) -> Work;
    /// The work that a VM must do after a crash and before anything else.
    fn recovery(&mut self, at: WorkerId, cloud: &Cloud) -> Work;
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
struct Station<J> {
    /// Errands that wait for a slot, oldest first.
    queue: VecDeque<Errand<J>>,
    /// Errands whose message waits for this VM to be up.
    unsent: Vec<Errand<J>>,
    /// Its key in `Errands::startable`.
    listed: Option<Time>,
    trees: Trees,
    rebuilds_lost: u32,
}

#[derive(Clone)]
pub(super) struct Errands<J> {
    vms: Arc<[VmId]>,
    /// The tag kind of rebuilding, which no errand has.
    retries: Retries,
    rebuild_kind: u8,
    stations: IdVec<WorkerId, Station<J>>,
    active: BTreeMap<Tag, (Errand<J>, Activity)>,
    /// The stations whose first errand may find a slot, by its age.
    startable: BTreeSet<(Time, WorkerId)>,
    /// The stations that are not open and that an errand waits for.
    awaited: BTreeSet<WorkerId>,
    failed: VecDeque<Errand<J>>,
}

impl<J> Errands<J> {
    /// `vms` ascend.
    pub fn new(vms: &[VmId], retries: Retries, rebuild_kind: u8) -> Errands<J> {
        let station = |_| Station {
            queue: VecDeque::new(),
            unsent: Vec::new(),
            listed: None,
            trees: Trees::InMemory,
            rebuilds_lost: 0,
        };
        Errands {
            vms: vms.into(),
            retries,
            rebuild_kind,
            stations: vms.iter().map(station).collect(),
            active: BTreeMap::new(),
            startable: BTreeSet::new(),
            awaited: BTreeSet::new(),
            failed: VecDeque::new(),
        }
    }

    fn vm(&self, worker: WorkerId) -> VmId {
        self.vms[worker.index()]
    }

    fn worker_on(&self, vm: VmId) -> Option<WorkerId> {
        self.vms.binary_search(&vm).ok().map(WorkerId::new)
    }

    /// Sends the errand's message or, if it has none, queues its work.
    pub fn submit(&mut self, mut errand: Errand<J>, cloud: &mut Cloud) {
        errand.ready = (cloud.now(), cloud.cause());
        let Some((from, bytes)) = errand.message else { return self.enqueue(errand, cloud) };
        if let Some(down) = [from, errand.at].into_iter().find(|&end| !cloud.vm(self.vm(end)).is_up()) {
            self.awaited.insert(down);
            return self.stations[down].unsent.push(errand);
        }
        let transfer =
            cloud.transfer(Node::Vm(self.vm(from)), Node::Vm(self.vm(errand.at)), bytes, errand.tag);
        self.active.insert(errand.tag, (errand, Activity::Moving(transfer)));
    }

    fn enqueue(&mut self, errand: Errand<J>, cloud: &Cloud) {
        let (worker, queue) = (errand.at, &mut self.stations[errand.at].queue);
        queue.insert(queue.partition_point(|other| other.ready.0 <= errand.ready.0), errand);
        self.relist(worker, cloud);
    }

    fn relist(&mut self, worker: WorkerId, cloud: &Cloud) {
        let (vm, station) = (cloud.vm(self.vm(worker)), &mut self.stations[worker]);
        let oldest = station.queue.front().map(|errand| errand.ready.0);
        if oldest.is_some() && (!vm.is_open() || !self.retries.allow(station.rebuilds_lost)) {
            self.awaited.insert(worker);
        }
        let is_free = vm.can_hold(Claim::SLOT) && !matches!(station.trees, Trees::Rebuilding(_));
        let listed = oldest.filter(|_| is_free);
        if listed != station.listed {
            station.listed.map(|made| self.startable.remove(&(made, worker)));
            self.startable.extend(listed.map(|made| (made, worker)));
            station.listed = listed;
        }
    }

    /// Follows a notice. If that ends an errand, returns it with the time that its work took.
    pub fn notice(&mut self, notice: Notice, cloud: &mut Cloud) -> Option<(Errand<J>, Duration)> {
        match notice {
            Notice::WorkDone { tag, hold, .. } => {
                cloud.release(hold);
                if let Some((errand, Activity::Working(_, began))) = self.active.remove(&tag) {
                    return Some((errand, Duration::between(began, cloud.now())));
                }
                let station = &mut self.stations[WorkerId(tag.part)];
                (station.trees, station.rebuilds_lost) = (Trees::InMemory, 0);
                station.queue.iter_mut().for_each(|errand| errand.ready.1 = cloud.cause());
            }
            Notice::TransferDone(tag, _) => {
                let (errand, _) = self.active.remove(&tag)?;
                self.submit(Errand { message: None, ..errand }, cloud);
            }
            Notice::HoldLost { tag, .. } if tag.kind == self.rebuild_kind => {
                self.stations[WorkerId(tag.part)].rebuilds_lost += 1;
            }
            Notice::HoldLost { tag, .. } | Notice::TransferFailed(tag, _) => {
                let (mut errand, _) = self.active.remove(&tag)?;
                errand.setbacks += 1;
                errand.ready.1 = cloud.setback(errand.ready.1);
                match errand.message {
                    _ if !self.retries.allow(errand.setbacks) => self.failed.push_back(errand),
                    Some(_) => self.submit(errand, cloud),
                    None => self.enqueue(errand, cloud),
                }
            }
            Notice::VmCrashed(vm) | Notice::VmReleased(vm) => {
                let worker = self.worker_on(vm)?;
                self.stations[worker].trees = Trees::Lost;
            }
            Notice::VmOpened(vm) => {
                let worker = self.worker_on(vm)?;
                std::mem::take(&mut self.stations[worker].unsent)
                    .into_iter()
                    .for_each(|errand| self.submit(errand, cloud));
            }
            Notice::Timer(_) | Notice::VmClosing(_) => {}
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
            let (vm, station) = (self.vm(worker), &mut self.stations[worker]);
            let is_closed = !cloud.vm(vm).is_open();
            if !self.retries.allow(station.rebuilds_lost) || (is_closed && !cloud.vm(vm).may_open()) {
                self.failed.extend(station.queue.drain(..).chain(station.unsent.drain(..)));
                self.relist(worker, cloud);
                return false;
            }
            if is_closed {
                cloud.require_vm(vm);
            }
            is_closed
        });
        self.awaited = awaited;
    }

    /// An errand that will never be done.
    pub fn next_failed(&mut self) -> Option<Errand<J>> {
        self.failed.pop_front()
    }

    /// As [`Driver::dispatch`](crate::Driver::dispatch). It follows [`Self::review`].
    pub fn start(&mut self, horizon: Time, owner: &mut impl Performer<J>, cloud: &mut Cloud) -> Option<Time> {
        while let Some(&(made, worker)) = self.startable.first() {
            if made >= horizon {
                return Some(made);
            }
            self.start_on(worker, owner, cloud);
            self.relist(worker, cloud);
        }
        None
    }

    fn start_on(&mut self, worker: WorkerId, owner: &mut impl Performer<J>, cloud: &mut Cloud) -> Option<()> {
        let (vm, station) = (self.vm(worker), &mut self.stations[worker]);
        let &Errand { tag, ready: (_, since), .. } = station.queue.front()?;
        if station.trees == Trees::Lost {
            let hold =
                cloud.hold(vm, Claim::SLOT, Tag { kind: self.rebuild_kind, id: 0, part: worker.0 }, since)?;
            station.trees = Trees::Rebuilding(hold);
            cloud.run(hold, owner.recovery(worker, cloud));
        } else {
            let hold = cloud.hold(vm, Claim::SLOT, tag, since)?;
            let mut errand = station.queue.pop_front()?;
            let work = *errand.work.get_or_insert_with(|| owner.perform(&mut errand.job, worker, cloud));
            cloud.run(hold, work);
            self.active.insert(tag, (errand, Activity::Working(hold, cloud.now())));
        }
        Some(())
    }

    /// As [`Driver::waiting`](crate::Driver::waiting).
    pub fn waiting(&self, demand: &mut dyn FnMut(Demand)) {
        // Work can run only on its own VM, so a queue for an open one is no reason to lease another.
        for &worker in &self.awaited {
            demand(Demand::planned(&[self.vm(worker)], 1));
        }
    }

    /// Stops everything.
    pub fn abandon(&mut self, cloud: &mut Cloud) {
        let abandoned = std::mem::replace(self, Errands::new(&self.vms, self.retries, self.rebuild_kind));
        for (_, activity) in abandoned.active.into_values() {
            match activity {
                Activity::Moving(transfer) => cloud.cancel_transfer(transfer),
                Activity::Working(hold, _) => cloud.release(hold),
            }
        }
        for station in abandoned.stations.iter() {
            if let Trees::Rebuilding(hold) = station.trees {
                cloud.release(hold);
            }
        }
    }
}
