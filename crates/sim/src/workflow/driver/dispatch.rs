//! The decisions of one instant, once all of its events have been applied.

use std::sync::Arc;
use std::task::{Poll, ready};

use cumulo_model::platform::VmId;
use cumulo_model::units::Bytes;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, Time};

use super::line::Queued;
use super::{Policies, ReadyTasks, Shared, WorkflowContext, WorkflowDriver};
use crate::workflow::FreeVms;
use crate::workflow::vm_sets::VmSet;
use crate::{Claim, Cloud};

impl Shared {
    #[inline(always)]
    pub(super) fn follow_vms(&mut self, cloud: &mut Cloud) {
        while let Some(vm) = cloud.next_changed_vm() {
            self.follow(vm, cloud.vm(vm).is_open() && cloud.vm(vm).free().slots > 0);
            if self.calendar.is_kept() {
                self.vms.mark_for_review(vm);
            }
        }
    }

    #[inline]
    fn follow(&mut self, vm: VmId, has_room: bool) {
        self.ready.free.set(self.sets.order.rank[vm], has_room);
        if has_room {
            self.ready.wake(vm);
            self.vms.look_at(vm);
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
                cloud.set_cause(cause);
                self.context(writer.workflow, cloud).place_outputs(writer.task);
            }
        }
        if !self.shared.to_recover.is_empty() {
            self.recover(cloud);
        }
        if !self.shared.to_begin.is_empty() {
            let mut beginning = std::mem::take(&mut self.shared.to_begin);
            beginning.sort_by_key(|&id| self.workflows[id].prepared.submission.targets.priority);
            for id in beginning {
                self.context(id, cloud).begin();
            }
        }
        if !(self.shared.steering.news.is_empty() && self.shared.steering.to_drop.is_empty()) {
            self.pass_on_news(cloud);
        }
        while let Some(id) = self.shared.ended.pop() {
            self.workflows.free(id, cloud);
        }
        if !self.shared.newly_ready.is_empty() {
            let mut ready = std::mem::take(&mut self.shared.newly_ready);
            for ready in ready.drain(..) {
                self.context(ready.workflow, cloud).enqueue(ready.task);
            }
            self.shared.newly_ready = ready;
        }
        self.shared.follow_vms(cloud);
        let planned = if self.shared.vms.to_look_at().is_empty() {
            None
        } else {
            self.start_planned_tasks(horizon, cloud)
        };
        if self.shared.ready.first().is_none() && self.shared.declined.is_empty() {
            return planned;
        }
        planned.into_iter().chain(self.assign_ready_tasks(horizon, cloud)).min()
    }

    #[inline]
    fn start_planned_tasks(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let mut held_back = None::<Time>;
        let mut kept = 0;
        // The VMs stay listed while they are looked at, so the list does not grow meanwhile.
        for position in 0..self.shared.vms.to_look_at().len() {
            let vm = self.shared.vms.to_look_at()[position];
            let later = self.start_on(vm, horizon, cloud);
            self.shared.vms.end_look(vm, later.and(Some(kept)));
            if let Some(since) = later {
                held_back = Some(held_back.map_or(since, |other| other.min(since)));
                kept += 1;
            }
        }
        self.shared.vms.end_looks(kept);
        held_back
    }

    /// Starts what fits of one VM's line. Returns the age of the first task that the horizon holds back.
    #[inline]
    fn start_on(&mut self, vm: VmId, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        while cloud.vm(vm).is_open() && cloud.vm(vm).free().slots > 0 {
            let line = self.shared.vms.line(vm);
            let next = line.first_where(|(claim, since)| since >= horizon || cloud.vm(vm).can_hold(claim))?;
            if next.since >= horizon {
                return Some(next.since);
            }
            line.remove(next);
            self.context(next.task.workflow, cloud).start_planned(next.task.task, vm, next.since);
        }
        None
    }

    #[inline]
    fn assign_ready_tasks(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let held_back = loop {
            self.shared.follow_vms(cloud);
            let Some((queued, shape)) = self.shared.ready.first() else { break None };
            if queued.ready >= horizon {
                break Some(queued.ready);
            }
            if self.context(queued.task.workflow, cloud).can_go(queued, shape)
                && self.assign_next(queued, shape, cloud).is_pending()
            {
                return None;
            }
        };
        for (shape, queued) in self.shared.declined.drain(..) {
            self.shared.ready.push_into(shape, queued);
        }
        held_back
    }

    /// Gives a VM to the task that is picked, or sets that aside until this dispatch ends. The first can go.
    #[inline]
    fn assign_next(&mut self, first: Queued, shape: usize, cloud: &mut Cloud) -> Poll<()> {
        let Shared { policies, ready, sets, unfinished_workflows, .. } = &mut self.shared;
        let unfinished_workflows = *unfinished_workflows;
        let answer = match policies {
            Policies::Outside(exchange) => ready!(exchange.choice(first.task, cloud)),
            _ => None,
        };
        let tasks = ReadyTasks {
            workflows: &self.workflows,
            queue: ready,
            order: &sets.order,
            cloud,
            unfinished_workflows,
        };
        let position = match policies {
            Policies::Asked(scheduler) => scheduler.pick(&tasks),
            _ => answer.map_or(0, |(position, _)| position),
        };
        let picked = if position == 0 {
            Some((first, shape))
        } else {
            tasks.queued(position.saturating_add(1)).get(position).copied()
        };
        let (queued, shape) = picked.unwrap_or((first, shape));
        let mut workflow = self.context(queued.task.workflow, cloud);
        if picked.is_none() {
            workflow.break_rules(format!(
                "the scheduler picked position {position}, past the last of the ready tasks"
            ));
        }
        workflow.assign(queued, shape, answer.map(|(_, vm)| vm));
        Poll::Ready(())
    }
}

impl WorkflowContext<'_> {
    /// Puts a ready task in the queue, for the VMs that fixed data and its scheduler leave it.
    #[inline]
    fn enqueue(&mut self, task: TaskId) {
        let prepared = self.prepared;
        let platform = self.cloud.platform();
        let all = &prepared.eligible[task];
        let bound = self.state.sites.site(task);
        let key = self.task_ref(task);
        let (site, priority) = match &mut self.shared.policies {
            Policies::Asked(scheduler) => {
                let ready = self.state.ready_task(key, prepared, self.cloud);
                (bound.or_else(|| scheduler.confine(&ready)), scheduler.priority(&ready))
            }
            _ => (bound, None),
        };
        if self.shared.steering.is_heard {
            self.shared.steering.queued.push(key);
        }
        let priority = priority.or_else(|| self.state.priorities.get(task.index()).copied()).unwrap_or(0.0);
        let Claim { slots, memory } = prepared.claim(task);
        let queued = Queued { memory, priority, ready: self.state.tasks[task].ready, task: key };
        let Some(site) = site else { return self.join_queue(all, slots, queued) };
        let part = self.shared.sets.within(all, &[site], platform);
        if part.vms.is_empty() {
            let name = &prepared.dag().task_names()[task];
            return self
                .break_rules(format!("the scheduler confined `{name}` to a datacenter that cannot run it"));
        }
        // A scheduler's wish gives way when the VMs there are gone for good.
        let is_alive = |&vm: &VmId| self.cloud.vm(vm).is_open() || self.cloud.vm(vm).may_open();
        let stands = bound.is_some() || part.vms.iter().any(is_alive);
        self.shared.confines = true;
        self.join_queue(if stands { &part } else { all }, slots, queued);
    }

    #[inline]
    fn join_queue(&mut self, set: &Arc<VmSet>, slots: u32, queued: Queued) {
        let shape = self.shared.ready.push(set, slots, queued);
        if self.shared.can_lose_vms {
            self.state.touched.queued.insert(queued.task.task, (queued, shape));
        }
    }

    /// Whether the queue's first task has a free VM. If not, the queue no longer has it first.
    #[inline]
    fn can_go(&mut self, queued: Queued, shape: usize) -> bool {
        let task = queued.task.task;
        let Shared { ready, sets, .. } = self.shared;
        let set = &*ready.shape(shape).set;
        if self.state.sites.site(task).is_some_and(|site| set.datacenters != [site]) {
            // Another task of its colocation set has been given a datacenter meanwhile.
            ready.remove(queued, shape);
            self.enqueue(task);
            return false;
        }
        let free = ready.free_vms(shape, self.prepared.claim(task), &sets.order, self.cloud);
        if free.iter().next().is_some() {
            return true;
        }
        let with_slots =
            FreeVms { claim: Claim { slots: ready.shape(shape).slots, memory: Bytes::ZERO }, ..free };
        let room = with_slots.iter().map(|vm| free.room(vm).memory).max();
        ready.limit(shape, room);
        false
    }

    /// Starts a task on the VM that the scheduler gives it, or else the caller's `answer`.
    #[inline]
    fn assign(&mut self, queued: Queued, shape: usize, answer: Option<VmId>) {
        let task = queued.task.task;
        let Shared { policies, ready, sets, declined, .. } = self.shared;
        let set = &*ready.shape(shape).set;
        let mut chosen = answer;
        if let Policies::Asked(scheduler) = policies {
            let free = ready.free_vms(shape, self.prepared.claim(task), &sets.order, self.cloud);
            // A stream for each workflow, so that one's draws do not depend on the others.
            let fresh =
                || Box::new(self.cloud.stream(&format!("scheduler/{}", self.prepared.submission.name)));
            let mut random = self.state.random.take().unwrap_or_else(fresh);
            chosen = scheduler.assign(
                &self.state.ready_task(queued.task, self.prepared, self.cloud),
                &free,
                &mut random,
            );
            self.state.random = Some(random);
        }
        let is_allowed = chosen.is_some_and(|vm| set.contains(vm));
        ready.remove(queued, shape);
        let Some(vm) = chosen else { return declined.push((shape, queued)) };
        if self.looks_ahead() {
            self.look_ahead_in_queue(shape);
        }
        if self.shared.can_lose_vms {
            self.state.touched.queued.remove(&task);
            self.touch(task);
        }
        if is_allowed && self.take_slots(task, vm) {
            self.fetch_inputs(task, vm);
        } else {
            let name = &self.prepared.dag().task_names()[task];
            self.break_rules(format!("the scheduler gave `{name}` a VM that is not among the free ones"));
        }
    }
}
