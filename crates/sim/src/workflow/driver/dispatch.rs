//! The decisions of one instant, once all of its events have been applied.

use cumulo_model::platform::VmId;
use cumulo_model::units::Bytes;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, Time};

use super::line::Queued;
use super::state::Seen;
use super::vm_tasks::Startable;
use super::{Active, Policies, Shared, WorkflowDriver};
use crate::workflow::{FreeVms, ReadyTask};
use crate::{Claim, Cloud};

impl Shared {
    #[inline]
    pub(super) fn look_at(&mut self, vm: VmId) {
        if !std::mem::replace(&mut self.vms[vm].listed, true) {
            self.to_look_at.push(vm);
        }
    }

    #[inline]
    pub(super) fn mark_for_review(&mut self, vm: VmId) {
        if !std::mem::replace(&mut self.vms[vm].in_review, true) {
            self.to_review.push(vm);
        }
    }

    #[inline(always)]
    pub(super) fn follow_vms(&mut self, cloud: &mut Cloud) {
        while let Some(vm) = cloud.next_changed_vm() {
            self.follow(vm, cloud.vm(vm).is_open() && cloud.vm(vm).free().slots > 0);
            if self.calendar.is_kept() {
                self.mark_for_review(vm);
            }
        }
    }

    #[inline]
    fn follow(&mut self, vm: VmId, has_room: bool) {
        self.ready.free.set(self.sets.order.rank[vm], has_room);
        if has_room {
            self.ready.wake(vm);
            if !self.vms[vm].startable.is_empty() {
                self.look_at(vm);
            }
        }
    }
}

impl WorkflowDriver {
    #[inline]
    pub(super) fn decide(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        if !self.shared.to_place.is_empty() {
            let mut finished = std::mem::take(&mut self.shared.to_place);
            finished.sort_unstable();
            for (writer, cause) in finished {
                cloud.because(cause);
                self.active(writer.workflow, cloud).place_outputs(writer.task);
            }
        }
        if !self.shared.to_recover.is_empty() {
            self.recover(cloud);
        }
        if !self.shared.to_begin.is_empty() {
            std::mem::take(&mut self.shared.to_begin)
                .into_iter()
                .for_each(|id| self.active(id, cloud).begin());
        }
        if !self.shared.newly_ready.is_empty() {
            let mut ready = std::mem::take(&mut self.shared.newly_ready);
            ready.drain(..).for_each(|ready| self.active(ready.workflow, cloud).enqueue(ready.task));
            self.shared.newly_ready = ready;
        }
        self.shared.follow_vms(cloud);
        let planned =
            if self.shared.to_look_at.is_empty() { None } else { self.start_planned_tasks(horizon, cloud) };
        if self.shared.ready.first().is_none() {
            return planned;
        }
        planned.into_iter().chain(self.assign_ready_tasks(horizon, cloud)).min()
    }

    #[inline]
    fn start_planned_tasks(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let (mut held_back, mut kept) = (None::<Time>, 0);
        // The VMs stay listed while they are looked at, so the list does not grow meanwhile.
        for position in 0..self.shared.to_look_at.len() {
            let vm = self.shared.to_look_at[position];
            let later = self.start_on(vm, horizon, cloud);
            self.shared.vms[vm].listed = later.is_some();
            if let Some(since) = later {
                held_back = Some(held_back.map_or(since, |other| other.min(since)));
                self.shared.to_look_at[kept] = vm;
                kept += 1;
            }
        }
        self.shared.to_look_at.truncate(kept);
        held_back
    }

    /// Starts what fits of one VM's line. Returns the age of the first task that the horizon holds back.
    #[inline]
    fn start_on(&mut self, vm: VmId, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let mut position = 0;
        while cloud.vm(vm).is_open() && cloud.vm(vm).free().slots > 0 {
            let Startable { since, task: next, .. } = *self.shared.vms[vm].startable.get(position)?;
            if since >= horizon {
                return Some(since);
            }
            if cloud.vm(vm).can_hold(self.jobs[next.workflow as usize].claim(next.task)) {
                self.shared.vms[vm].startable.remove(position);
                self.active(next.workflow, cloud).start_planned(next.task, vm, since);
            } else {
                position += 1;
            }
        }
        None
    }

    #[inline]
    fn assign_ready_tasks(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let mut declined = Vec::new();
        let held_back = loop {
            self.shared.follow_vms(cloud);
            let Some((queued, shape)) = self.shared.ready.first() else { break None };
            if queued.ready >= horizon {
                break Some(queued.ready);
            }
            if !self.active(queued.task.workflow, cloud).assign_first(queued.task.task, shape) {
                declined.push((shape, queued));
            }
        };
        declined.into_iter().for_each(|(shape, queued)| self.shared.ready.push_into(shape, queued));
        held_back
    }
}

impl Active<'_> {
    /// Puts a ready task in the queue, for the VMs that fixed data and its scheduler leave it.
    #[inline]
    fn enqueue(&mut self, task: TaskId) {
        let Policies::Asked(scheduler) = &mut self.shared.policies else { return };
        let (job, platform) = (self.job, self.cloud.platform());
        let (homes, all) =
            (&Seen { state: self.state, platform, cache: self.shared.cache }, &job.eligible[task]);
        let bound = self.state.sites.site(task);
        let site =
            bound.or_else(|| scheduler.confine(&ReadyTask { job, homes, cloud: self.cloud, id: task }));
        let priority = self.state.priorities.get(task.index()).copied().unwrap_or(0.0);
        let Claim { slots, memory } = job.claim(task);
        let queued =
            Queued { memory, priority, ready: self.state.tasks[task].ready, task: self.task_ref(task) };
        let Some(site) = site else { return self.shared.ready.push(all, slots, queued) };
        let part = self.shared.sets.within(all, &[site], platform);
        if part.vms.is_empty() {
            let name = &job.dag().task_names()[task];
            return self
                .break_rules(format!("the scheduler confined `{name}` to a datacenter that cannot run it"));
        }
        // A scheduler's wish gives way when the VMs there are gone for good.
        let is_alive = |&vm: &VmId| self.cloud.vm(vm).is_open() || self.cloud.vm(vm).may_open();
        let stands = bound.is_some() || part.vms.iter().any(is_alive);
        self.shared.confines = true;
        self.shared.ready.push(if stands { &part } else { all }, slots, queued);
    }

    /// Deals with the queue's first task. Returns false if its scheduler wants it to wait.
    #[inline]
    fn assign_first(&mut self, task: TaskId, shape: usize) -> bool {
        let Shared { policies: Policies::Asked(scheduler), ready, sets, cache, .. } = self.shared else {
            return true;
        };
        let (set, claim) = (&*ready.shape(shape).set, self.job.claim(task));
        if self.state.sites.site(task).is_some_and(|site| set.datacenters != [site]) {
            // Another task of its circle has been given a datacenter meanwhile.
            ready.pop_first();
            self.enqueue(task);
            return true;
        }
        let free = FreeVms { set, claim, ranks: &ready.free, order: &sets.order, cloud: self.cloud };
        if free.iter().next().is_none() {
            let with_slots =
                FreeVms { claim: Claim { slots: ready.shape(shape).slots, memory: Bytes::ZERO }, ..free };
            let room = with_slots.iter().map(|vm| free.room(vm).memory).max();
            ready.limit(shape, room);
            return true;
        }
        // A stream for each workflow, so that one's draws do not depend on the others.
        let fresh = || Box::new(self.cloud.stream(&format!("scheduler/{}", self.job.submission.name)));
        let mut random = self.state.random.take().unwrap_or_else(fresh);
        let homes = &Seen { state: self.state, platform: self.cloud.platform(), cache: *cache };
        let chosen = scheduler.assign(
            &ReadyTask { job: self.job, homes, cloud: self.cloud, id: task },
            &free,
            &mut random,
        );
        self.state.random = Some(random);
        let is_allowed = chosen.is_some_and(|vm| free.contains(vm));
        ready.pop_first();
        match chosen {
            None => return false,
            Some(vm) if is_allowed && self.take_slots(task, vm) => self.fetch_inputs(task, vm),
            Some(_) => {
                let name = &self.job.dag().task_names()[task];
                self.break_rules(format!("the scheduler gave `{name}` a VM that is not among the free ones"));
            }
        }
        true
    }
}
