//! Work on a VM: take slots and memory, read, compute, write.

use cumulo_model::Time;
use cumulo_model::platform::VmId;
use cumulo_model::units::{Bytes, Duration, Millicores};

use super::resource::{WHOLE, billionths};
use super::{Claim, Cloud, Pending, QueuedEvent, SliceId};
use crate::record::{Cause, Ending, Event, Owner, Step};
use crate::slab::Key;
use crate::{Notification, Tag, Workload};

/// Slots and memory that a driver has taken on a VM. Once released, the id is harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HoldId(pub(super) Key);

impl HoldId {
    /// A small number that no other current hold has.
    pub fn index(self) -> usize {
        self.0.index()
    }
}

/// What to do on a hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    /// Read from the VM's disk first.
    pub read: Bytes,
    /// How long it computes on this VM with its cores to itself: its run time over the VM's speed.
    pub compute: Duration,
    /// The cores that it wants while it computes, usually one for each slot.
    pub cores: Millicores,
    /// Written to the VM's disk last.
    pub write: Bytes,
}

impl Work {
    /// Computing on one core, without the disk.
    pub fn computing(compute: Duration) -> Work {
        Work { read: Bytes::ZERO, compute, cores: Millicores::whole(1), write: Bytes::ZERO }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum HoldStage {
    Idle,
    In(Step),
    /// The driver has yet to be told of these two.
    Done,
    Lost {
        held: Duration,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Hold {
    pub owner: Owner,
    pub vm: VmId,
    /// Its place among its VM's holds.
    position: u32,
    pub claim: Claim,
    pub held_at: Time,
    /// When its driver expects to give it back, if that is not when its work should end.
    pub expected_end: Option<Time>,
    pub work: Work,
    pub work_began: Time,
    slice: SliceId,
    progress: HoldStage,
    step_began: Time,
    on_disk: Duration,
    taken: Cause,
    latest: Cause,
}

impl Cloud {
    /// Takes slots and memory for a request that has been ready `since` that entry.
    /// Returns `None`, and does nothing, unless the VM [can hold](super::Vm::can_hold) the claim.
    #[inline]
    #[must_use]
    pub fn hold(&mut self, vm: VmId, claim: Claim, tag: Tag, since: Cause) -> Option<HoldId> {
        let state = &mut self.vms[vm];
        if !state.can_hold(claim) {
            return None;
        }
        let position = state.holds.len() as u32;
        state.free.slots -= claim.slots;
        if state.free.memory != Bytes::UNLIMITED {
            state.free.memory -= claim.memory;
        }
        self.mark_changed(vm);
        let owner = self.owner(tag);
        let taken = Cause(self.entries + 1);
        let hold = HoldId(self.holds.insert(Hold {
            owner,
            vm,
            position,
            claim,
            held_at: self.now,
            expected_end: None,
            work: Work::computing(Duration::ZERO),
            work_began: self.now,
            slice: SliceId::WHOLE_VM,
            progress: HoldStage::Idle,
            step_began: self.now,
            on_disk: Duration::ZERO,
            taken,
            latest: taken,
        }));
        self.vms[vm].holds.push(hold);
        self.cause = self.note(since, || Event::Held { hold, owner, vm, claim });
        Some(hold)
    }

    /// Starts work on a hold that has none. [`Notification::WorkDone`] follows, even if it takes no time.
    #[inline]
    pub fn run(&mut self, hold: HoldId, work: Work, cause: Cause) {
        self.run_in_slice(hold, work, SliceId::WHOLE_VM, cause);
    }

    /// Reserves a share of a VM's cores and of its disk bandwidth. Work in the slice shares that and never
    /// gets more. It gets less only while work outside all slices overloads the VM.
    pub fn add_slice(&mut self, vm: VmId, share: f64) -> SliceId {
        self.vms[vm].disk.add_slice(share);
        self.vms[vm].processor.add_slice(share)
    }

    /// Sets memory aside for the whole run. Returns false, and does nothing, if the VM has too little.
    #[must_use]
    pub(crate) fn reserve_memory(&mut self, vm: VmId, bytes: Bytes) -> bool {
        let free = &mut self.vms[vm].free.memory;
        let fits = bytes <= *free;
        if fits && *free != Bytes::UNLIMITED {
            *free -= bytes;
            self.vms[vm].capacity.memory -= bytes;
            self.mark_changed(vm);
        }
        fits
    }

    /// As [`run`](Self::run), within a slice of the hold's VM.
    #[inline]
    pub fn run_in_slice(&mut self, hold: HoldId, work: Work, slice: SliceId, cause: Cause) {
        self.cause = cause;
        // A hold that was lost in this instant stays until its driver has been told.
        if self.holds.get(hold.0).is_none_or(|state| state.progress != HoldStage::Idle) {
            return;
        }
        let latest = self.note(self.cause, || Event::WorkBegan { hold, work, slice });
        let state = &mut self.holds[hold.0];
        state.work = work;
        state.slice = slice;
        state.on_disk = Duration::ZERO;
        state.latest = latest;
        state.work_began = self.now;
        let vm = state.vm;
        if state.held_at < self.now {
            // Only now do planned tasks learn how long they would wait for it.
            self.mark_changed_for(vm, 1 << Workload::Workflows as u8);
        }
        self.under_way += 1;
        if !self.begin_disk_step(hold, vm, Step::Read, work.read) {
            self.begin_computing(hold, vm);
        }
    }

    /// When the work on a hold will have computed, if its present step keeps its pace and nothing slows the next.
    pub(crate) fn computing_ends(&mut self, hold: HoldId) -> Option<Time> {
        let &Hold { vm, work, slice, progress, .. } = self.holds.get(hold.0)?;
        match progress {
            HoldStage::In(Step::Read) => Some(self.vms[vm].disk.end_of(slice, hold)? + work.compute),
            _ => self.vms[vm].processor.end_of(slice, hold),
        }
    }

    /// How long ago the work that is on a hold began, which is no time if it has none.
    pub(crate) fn time_at_work(&self, hold: HoldId) -> Duration {
        let working = self.holds.get(hold.0).filter(|state| state.progress != HoldStage::Idle);
        working.map_or(Duration::ZERO, |state| Duration::between(state.work_began, self.now))
    }

    /// Notes that the work done on a hold so far would survive its loss, so that it is not explained as repeated.
    pub fn keep_progress(&mut self, hold: HoldId) {
        if let Some(state) = self.holds.get_mut(hold.0) {
            state.taken = state.latest;
        }
    }

    /// Gives a hold back, and stops any work on it.
    #[inline]
    pub fn release(&mut self, hold: HoldId) {
        let Some(state) = self.holds.get(hold.0) else { return };
        match state.progress {
            HoldStage::Lost { .. } => {}
            HoldStage::In(_) => {
                self.stop_work(hold);
                self.vacate(hold, Ending::Cancelled);
            }
            HoldStage::Idle | HoldStage::Done => self.vacate(hold, Ending::Done),
        }
        self.holds.remove(hold.0);
    }

    /// Ends every hold on VMs that have just gone down, and queues the notifications.
    pub(super) fn lose_holds(&mut self) {
        let is_live = |hold: &Hold| !matches!(hold.progress, HoldStage::Lost { .. });
        for key in self.holds.keys_where(|hold| is_live(hold) && !self.vms[hold.vm].is_up()) {
            let held = Duration::between(self.holds[key].held_at, self.now);
            self.stop_work(HoldId(key));
            self.vacate(HoldId(key), Ending::Lost);
            self.holds[key].progress = HoldStage::Lost { held };
            self.pending.push_back(Pending::Hold(HoldId(key)));
        }
    }

    pub(super) fn release_all_holds(&mut self) {
        for key in self.holds.keys_where(|_| true) {
            self.release(HoldId(key));
        }
    }

    #[inline]
    pub(super) fn hold_notification(&mut self, hold: HoldId) -> Option<(Workload, Notification)> {
        let state = self.holds.get_mut(hold.0)?;
        let Owner { workload, tag } = state.owner;
        self.cause = state.latest;
        match state.progress {
            HoldStage::Done => {
                state.progress = HoldStage::Idle;
                Some((workload, Notification::WorkDone { tag, hold, on_disk: state.on_disk }))
            }
            HoldStage::Lost { held } => {
                self.holds.remove(hold.0);
                Some((workload, Notification::HoldLost { tag, held }))
            }
            HoldStage::Idle | HoldStage::In(_) => None,
        }
    }

    #[inline]
    pub(super) fn processor_due(&mut self, vm: VmId, slice: SliceId) {
        self.vms[vm].processor.event_came(slice);
        while let Some(hold) = self.vms[vm].processor.pop_ended(self.now, slice) {
            let work = self.end_step(hold, Step::Compute);
            self.vms[vm].processor.give_back(self.now, slice, billionths(work.cores));
            if !self.begin_disk_step(hold, vm, Step::Write, work.write) {
                self.end_work(hold);
            }
        }
        self.reshare_processor(vm, slice);
    }

    pub(super) fn disk_due(&mut self, vm: VmId, slice: SliceId) {
        self.vms[vm].disk.event_came(slice);
        while let Some(hold) = self.vms[vm].disk.pop_ended(self.now, slice) {
            self.vms[vm].disk.give_back(self.now, slice, WHOLE);
            let state = &mut self.holds[hold.0];
            state.on_disk += Duration::between(state.step_began, self.now);
            if state.progress == HoldStage::In(Step::Read) {
                self.end_step(hold, Step::Read);
                self.begin_computing(hold, vm);
            } else {
                self.end_step(hold, Step::Write);
                self.end_work(hold);
            }
        }
        self.reshare_disk(vm, slice);
    }

    /// Returns false if the step takes no time.
    #[inline]
    fn begin_disk_step(&mut self, hold: HoldId, vm: VmId, step: Step, bytes: Bytes) -> bool {
        if bytes == Bytes::ZERO {
            return false;
        }
        let bandwidth = self.platform.vm(vm).disk_bandwidth;
        if bandwidth.is_limited() {
            let (_, slice) = self.begin_step(hold, step);
            self.vms[vm].disk.add(self.now, slice, hold, bytes / bandwidth, WHOLE);
            self.reshare_disk(vm, slice);
        }
        bandwidth.is_limited()
    }

    #[inline]
    fn begin_computing(&mut self, hold: HoldId, vm: VmId) {
        let (work, slice) = self.begin_step(hold, Step::Compute);
        self.vms[vm].processor.add(self.now, slice, hold, work.compute, billionths(work.cores));
        self.reshare_processor(vm, slice);
    }

    #[inline]
    fn begin_step(&mut self, hold: HoldId, step: Step) -> (Work, SliceId) {
        let latest = self.note(self.holds[hold.0].latest, || Event::StepBegan { hold, step });
        let state = &mut self.holds[hold.0];
        state.progress = HoldStage::In(step);
        state.step_began = self.now;
        state.latest = latest;
        (state.work, state.slice)
    }

    #[inline]
    fn end_step(&mut self, hold: HoldId, step: Step) -> Work {
        let latest = self.note(self.holds[hold.0].latest, || Event::StepEnded { hold, step });
        let state = &mut self.holds[hold.0];
        state.latest = latest;
        state.work
    }

    #[inline]
    fn end_work(&mut self, hold: HoldId) {
        let latest = self.note(self.holds[hold.0].latest, || Event::WorkEnded { hold });
        let state = &mut self.holds[hold.0];
        state.progress = HoldStage::Done;
        state.latest = latest;
        self.under_way -= 1;
        self.last_completion = (self.now, latest);
        self.pending.push_back(Pending::Hold(hold));
    }

    /// Takes any work off its processor or disk.
    fn stop_work(&mut self, hold: HoldId) {
        let Hold { vm, work, slice, progress: HoldStage::In(step), .. } = self.holds[hold.0] else {
            return;
        };
        self.under_way -= 1;
        if step == Step::Compute {
            self.vms[vm].processor.remove(self.now, slice, hold);
            self.vms[vm].processor.give_back(self.now, slice, billionths(work.cores));
            self.reshare_processor(vm, slice);
        } else {
            self.vms[vm].disk.remove(self.now, slice, hold);
            self.vms[vm].disk.give_back(self.now, slice, WHOLE);
            self.reshare_disk(vm, slice);
        }
    }

    #[inline]
    fn vacate(&mut self, hold: HoldId, ending: Ending) {
        let Hold { owner, vm, position, claim, held_at, taken, .. } = self.holds[hold.0];
        self.ledger.add_hold(vm, owner.workload, claim.slots, Duration::between(held_at, self.now));
        self.tabs.add_hold(vm, owner, claim.slots, Duration::between(held_at, self.now));
        self.holds[hold.0].latest = self.note(taken, || Event::Released { hold, ending });
        let state = &mut self.vms[vm];
        state.holds.swap_remove(position as usize);
        if let Some(moved) = state.holds.get(position as usize) {
            self.holds[moved.0].position = position;
        }
        state.free.slots += claim.slots;
        state.free.memory += claim.memory;
        self.releases += 1;
        self.mark_changed(vm);
    }

    #[inline]
    pub(super) fn reshare_processor(&mut self, vm: VmId, slice: SliceId) {
        self.reschedule_processor(vm, slice);
        self.hosts.touch(vm);
    }

    #[inline]
    pub(super) fn reschedule_processor(&mut self, vm: VmId, slice: SliceId) {
        self.vms[vm]
            .processor
            .reshare(self.now, slice, &mut self.queue, |slice| QueuedEvent::Processor(vm, slice));
    }

    fn reshare_disk(&mut self, vm: VmId, slice: SliceId) {
        self.vms[vm].disk.reshare(self.now, slice, &mut self.queue, |slice| QueuedEvent::Disk(vm, slice));
    }
}
