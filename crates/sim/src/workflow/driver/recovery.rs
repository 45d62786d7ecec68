//! After VMs have come or gone: work out afresh what exists, what must run again and what each task waits for.

use cumulo_model::platform::{Node, VmId};
use cumulo_model::workflow::{DatasetId, TaskId};

use super::state::{Arrival, Phase, Status};
use super::{Active, WorkflowDriver};
use crate::workflow::SiteBindings;
use crate::{Cloud, Leasing};

impl WorkflowDriver {
    pub(super) fn vm_opened(&mut self, vm: VmId, cloud: &mut Cloud) {
        for waiter in std::mem::take(&mut self.shared.vms[vm].awaiting_boot) {
            self.active(waiter.workflow, cloud).fetch_inputs(waiter.task, vm);
        }
        if self.shared.fragile {
            for id in self.shared.under_way.clone() {
                if self.instances[id as usize].unknown_to_plan.contains(&vm) {
                    self.active(id, cloud).call_for_recovery();
                }
            }
        }
    }

    /// A VM has crashed, has been released, or takes no more work.
    pub(super) fn vm_left(&mut self, vm: VmId, cloud: &mut Cloud) {
        let is_faulty = cloud.vm(vm).is_faulty();
        let matters = self.shared.vms[vm].pins > 0 || (is_faulty && self.shared.confines);
        let stays_on_offer = cloud.leasing(cloud.platform().group_of(vm)) == Leasing::OnDemand && !is_faulty;
        for id in self.shared.under_way.clone() {
            let mut workflow = self.active(id, cloud);
            if matters {
                workflow.call_for_recovery();
            }
            if workflow.state.is_planned && !stays_on_offer {
                workflow.state.unknown_to_plan.insert(vm);
            }
        }
    }

    pub(super) fn recover(&mut self, cloud: &mut Cloud) {
        let is_hit = |workflow: u32| self.instances[workflow as usize].needs_recovery;
        self.shared.ready.withdraw(is_hit);
        self.shared.newly_ready.retain(|task| !is_hit(task.workflow));
        for vm in self.shared.vms.iter_mut() {
            vm.startable.retain(|(_, task)| !is_hit(task.workflow));
            vm.awaiting_boot.retain(|task| !is_hit(task.workflow));
        }
        let mut hit = std::mem::take(&mut self.shared.to_recover);
        hit.sort_unstable();
        hit.into_iter().for_each(|id| self.active(id, cloud).recover());
    }
}

impl Active<'_> {
    pub(super) fn call_for_recovery(&mut self) {
        if self.state.is_under_way && !std::mem::replace(&mut self.state.needs_recovery, true) {
            self.shared.to_recover.push(self.id);
        }
    }

    fn recover(&mut self) {
        self.take_back_counts();
        self.forget_lost_data();
        self.revoke_assignments();
        self.trace_lineage();
        self.count_again();
        self.state.needs_recovery = false;
        if self.state.is_planned {
            self.plan_again();
        }
        for task in self.state.tasks.ids() {
            if let (Phase::Holding, Some(vm)) = (self.state.tasks[task].phase, self.state.tasks[task].vm) {
                self.cloud.because(self.state.tasks[task].cause);
                self.fetch_inputs(task, vm);
            }
        }
        self.set_ready_all();
        self.drop_unwanted_fetches();
        self.settle(0);
    }

    /// Takes this workflow out of the counts that all workflows share.
    fn take_back_counts(&mut self) {
        for task in self.state.tasks.ids() {
            let state = &self.state.tasks[task];
            if let Some(vm) = state.vm.filter(|_| state.is_waiting()) {
                self.shared.vms[vm].pins -= 1;
            }
            if state.phase == Phase::Ready && self.state.is_planned {
                self.count_waiting(task, -1);
            }
        }
        self.state
            .data
            .iter()
            .filter_map(|data| data.pinned_vm())
            .for_each(|vm| self.shared.vms[vm].pins -= 1);
    }

    fn forget_lost_data(&mut self) {
        for data in self.state.data.iter_mut() {
            if matches!(data.home, Node::Vm(vm) if data.status == Status::Present && self.cloud.vm(vm).life() != data.life)
            {
                data.status = Status::Absent;
            }
        }
        // Fetches go on, and tasks sign up for them again. A fetch of what is lost is not signed up for.
        self.state.copies.retain(|_, copy| {
            copy.waiters.clear();
            copy.arrival != Arrival::Relayed && self.cloud.vm(copy.vm).life() == copy.life
        });
        self.state.relays.retain(|_, relay| {
            relay.followers.clear();
            true
        });
    }

    /// Whether an input has been written and is gone.
    pub(super) fn is_lost(&self, dataset: DatasetId) -> bool {
        let was_written =
            self.job.dag().writer(dataset).is_some_and(|writer| self.state.tasks[writer].has_finished);
        was_written && self.state.data[dataset].status == Status::Absent
    }

    fn lacks(&self, task: TaskId, input: DatasetId) -> bool {
        self.is_lost(input) && !self.state.has_fetched(task, input, self.shared.cache, self.cloud)
    }

    /// Work whose input is lost gives up its slots. A planned task keeps its VM only if that has the last
    /// copy of one of its inputs.
    fn revoke_assignments(&mut self) {
        for task in self.state.tasks.ids() {
            let (state, inputs) = (&self.state.tasks[task], self.job.dag().inputs(task));
            if !state.is_yet_to_start() {
                continue;
            }
            let keeps_vm = match state.phase {
                Phase::Holding => !inputs.iter().any(|&input| self.lacks(task, input)),
                _ => {
                    state.vm.is_some_and(|vm| self.cloud.vm(vm).is_open())
                        && inputs.iter().any(|&input| self.is_lost(input) && !self.lacks(task, input))
                }
            };
            let state = &mut self.state.tasks[task];
            (state.fetching, state.has_turn, state.next_on_vm) = (false, false, None);
            if !keeps_vm {
                state.vm = None;
                state.hold.take().into_iter().for_each(|hold| self.cloud.release(hold));
            }
            if state.hold.is_none() {
                state.phase = Phase::Blocked;
            }
            // Otherwise a fetch that outlasts every VM would start again for ever.
            if std::mem::take(&mut state.lost_fetch) {
                self.retry(task);
            }
        }
    }

    /// Sends back the writers of lost data that is still needed, and the writers of what those have lost.
    fn trace_lineage(&mut self) {
        let job = self.job;
        self.state.redo_waiters.clear();
        let is_undelivered = |this: &Self, output: DatasetId| {
            this.is_lost(output) && job.dag().readers(output).is_empty() && job.destination(output).is_some()
        };
        // Readers come before writers, so that each task's own fate is known when its inputs are looked at.
        for &task in job.dag().topological_order().iter().rev() {
            let is_needed = self.state.redo_waiters.contains_key(&task)
                || job.dag().outputs(task).iter().any(|&output| is_undelivered(self, output));
            let state = &mut self.state.tasks[task];
            match state.phase {
                Phase::Done if is_needed => self.redo(task),
                Phase::Blocked if state.has_finished && !is_needed => {
                    (state.phase, state.vm) = (Phase::Done, state.last_vm)
                }
                _ => {}
            }
            if self.state.tasks[task].phase == Phase::Blocked {
                for &input in job.dag().inputs(task) {
                    if let Some(writer) = job.dag().writer(input).filter(|_| self.lacks(task, input)) {
                        self.state.redo_waiters.entry(writer).or_default().push(task);
                    }
                }
            }
        }
    }

    fn count_again(&mut self) {
        let (job, now, state) = (self.job, self.cloud.now(), &mut *self.state);
        let dag = job.dag();
        for task in state.tasks.ids() {
            if state.tasks[task].phase == Phase::Blocked {
                let unfinished =
                    dag.parents(task).iter().filter(|&&parent| !state.tasks[parent].has_finished);
                state.tasks[task].blockers =
                    unfinished.count() as u32 + u32::from(job.release_time(task) > now);
            }
        }
        state.redo_waiters.values().flatten().for_each(|&waiter| state.tasks[waiter].blockers += 1);
        state.outstanding = state.tasks.iter().filter(|task| task.phase != Phase::Done).count();
        state.sites = SiteBindings::new(&job.circles);
        for (task, vm) in state.tasks.entries().filter_map(|(task, state)| Some((task, state.vm?))) {
            state.sites.bind(task, self.cloud.platform().vm(vm).datacenter);
        }
        for dataset in state.data.ids() {
            let (readers, data) =
                (dag.readers(dataset).iter().map(|&reader| &state.tasks[reader]), &mut state.data[dataset]);
            data.unstarted_readers = readers.clone().filter(|reader| reader.is_yet_to_start()).count() as u32;
            data.unfinished_readers = readers.filter(|reader| reader.phase != Phase::Done).count() as u32;
            state.outstanding += usize::from(matches!(data.status, Status::Coming | Status::Stranded));
            data.pinned_vm().into_iter().for_each(|vm| self.shared.vms[vm].pins += 1);
            let is_fixed = job.submission.workflow.datasets[dataset].fixed && data.status != Status::Absent;
            if let Some(writer) = dag.writer(dataset).filter(|_| is_fixed) {
                state.sites.bind(writer, self.cloud.platform().datacenter_of(data.home));
            }
        }
    }
}
