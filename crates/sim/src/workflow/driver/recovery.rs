//! After VMs have come or gone: work out afresh what exists, what must run again and what each task waits for.
//!
//! A plan of all that is left concerns every task. Otherwise only those that the fault can have touched are looked at.

use std::collections::BinaryHeap;
use std::sync::Arc;

use cumulo_model::IdVec;
use cumulo_model::workflow::{DatasetId, TaskId};
use rustc_hash::FxHashMap;

use super::homes::Status;
use super::line::Queued;
use super::replan::Proposal;
use super::state::Phase;
use super::{WorkflowContext, WorkflowDriver};
use crate::Cloud;
use crate::workflow::SiteBindings;

/// What the next recovery must look at. It is kept only if VMs come and go.
#[derive(Clone, Debug, Default)]
pub(super) struct Touched {
    /// Every task that has had slots or is in the plan's window and is not done, and some that are.
    pub tasks: Vec<TaskId>,
    /// The tasks in the ready queue, each with its shape's position. A fault takes out only those that it bears on.
    pub queued: FxHashMap<TaskId, (Queued, usize)>,
    /// The outputs that have been lost on their way to a store.
    pub uploads: Vec<DatasetId>,
    /// Made when they are first needed.
    positions: Option<Arc<IdVec<TaskId, u32>>>,
}

impl WorkflowDriver {
    /// The workflows are planned again in the order in which they began, each around those before it.
    pub(super) fn recover(&mut self, cloud: &mut Cloud) {
        let mut hit = std::mem::take(&mut self.shared.to_recover);
        hit.sort_unstable();
        hit.dedup();
        let is_hit = |workflow| hit.binary_search(&workflow).is_ok();
        self.shared.vms.withdraw(is_hit);
        for ready in self.shared.newly_ready.extract_if(.., |ready| is_hit(ready.workflow)) {
            self.workflows[ready.workflow].state.touched.tasks.push(ready.task);
        }
        hit.sort_unstable_by_key(|&id| self.workflows[id].state.seniority);
        for &id in &hit {
            self.context(id, cloud).take_back_counts();
        }
        for id in hit {
            self.context(id, cloud).recover(None);
        }
    }
}

impl WorkflowContext<'_> {
    pub(super) fn call_for_recovery(&mut self) {
        if self.state.is_under_way && !std::mem::replace(&mut self.state.needs_recovery, true) {
            self.shared.to_recover.push(self.id);
        }
    }

    /// It follows [`Self::take_back_counts`]. Without a proposal, a planner is asked for one.
    pub(super) fn recover(&mut self, proposal: Option<Proposal>) {
        let mut datasets = self.replace_lost_homes();
        if proposal.is_none() {
            self.review_window(&datasets);
            self.keep_fetching_tasks();
        }
        datasets.append(&mut self.state.touched.uploads);
        let is_whole = self.is_planned_whole() || !self.prepared.colocation_sets.is_empty();
        let tasks = if is_whole { self.state.tasks.ids().collect() } else { self.touched_by(&datasets) };
        // Fetches go on, and tasks sign up for them again. A fetch of what is lost is not signed up for.
        self.state.copies.clear_waiters(self.cloud);
        self.revoke_assignments(&tasks);
        let mut tasks = self.trace_lineage(tasks);
        if is_whole {
            datasets = self.state.data.ids().collect();
        } else {
            datasets.extend(tasks.iter().flat_map(|&task| self.prepared.dag().inputs(task)));
            datasets.sort_unstable();
            datasets.dedup();
        }
        self.count_again(&tasks, &datasets);
        self.bind_sites_again();
        self.state.needs_recovery = false;
        if self.state.is_planned {
            self.plan_again(proposal);
            tasks = self.tasks_in_window();
        }
        for &task in &tasks {
            if let (Phase::Holding, Some(vm)) = (self.state.tasks[task].phase, self.state.tasks[task].vm) {
                self.cloud.set_cause(self.state.tasks[task].cause);
                self.fetch_inputs(task, vm);
            }
        }
        for task in tasks {
            self.set_ready_if_free(task);
        }
        self.state.copies.drop_unwanted(self.cloud);
        self.settle(0);
    }

    #[inline]
    fn is_planned_whole(&self) -> bool {
        self.state.is_planned && self.state.plan.window.is_none()
    }

    /// The tasks that are under way or wait for lost data, and those that read or write these datasets, ascending.
    fn touched_by(&mut self, datasets: &[DatasetId]) -> Vec<TaskId> {
        let dag = self.prepared.dag();
        let state = &mut *self.state;
        state.touched.tasks.retain(|&task| state.tasks[task].phase != Phase::Done);
        state.touched.tasks.sort_unstable();
        state.touched.tasks.dedup();
        let mut tasks = state.touched.tasks.clone();
        // A scheduler that confines tasks or hears of them may decide otherwise about any that waits.
        if self.shared.confines || self.shared.steering.is_heard {
            tasks.extend(state.touched.queued.keys());
        }
        tasks.extend(state.redo_waiters.values().flatten());
        for &dataset in datasets {
            tasks.extend(dag.readers(dataset).iter().copied().chain(dag.writer(dataset)));
        }
        tasks.sort_unstable();
        tasks.dedup();
        tasks
    }

    /// Notes for the next recovery that a task has slots, or waits to run again.
    #[inline]
    pub(super) fn touch(&mut self, task: TaskId) {
        if !self.is_planned_whole() {
            self.state.touched.tasks.push(task);
        }
    }

    /// Takes its planned tasks out of the counts that all workflows share.
    pub(super) fn take_back_counts(&mut self) {
        if !self.state.is_planned {
            return;
        }
        for task in self.tasks_in_window() {
            if self.state.tasks[task].phase == Phase::Ready {
                self.stop_counting_as_waiting(task);
            }
            if self.state.tasks[task].is_waiting() {
                self.unbook(task);
            }
        }
    }

    /// Whether an input has been written and is gone.
    pub(super) fn is_lost(&self, dataset: DatasetId) -> bool {
        let was_written =
            self.prepared.dag().writer(dataset).is_some_and(|writer| self.state.tasks[writer].has_finished);
        was_written && self.state.data[dataset].status == Status::Absent
    }

    /// Work whose input is lost gives up its slots, and no planned task keeps its VM.
    fn revoke_assignments(&mut self, tasks: &[TaskId]) {
        for &task in tasks {
            if !self.state.tasks[task].is_yet_to_start() {
                continue;
            }
            if let Some((queued, shape)) = self.state.touched.queued.remove(&task) {
                self.shared.ready.remove(queued, shape);
            }
            let has_lost_input = self.prepared.dag().inputs(task).iter().any(|&input| self.is_lost(input));
            let state = &mut self.state.tasks[task];
            state.fetching = false;
            state.has_turn = false;
            state.is_in_line = false;
            state.next_on_vm = None;
            if state.phase != Phase::Holding || has_lost_input {
                state.vm = None;
                state.phase = Phase::Blocked;
                if let Some(hold) = state.hold.take() {
                    self.cloud.release(hold);
                }
            }
            // Otherwise a fetch that outlasts every VM would start again for ever.
            if std::mem::take(&mut state.lost_fetch) {
                self.retry(task);
            }
        }
    }

    /// Sends back the writers of lost data that is still needed, and the writers of what those have lost. Returns
    /// them with the `tasks` that it began from, ascending.
    fn trace_lineage(&mut self, tasks: Vec<TaskId>) -> Vec<TaskId> {
        let order = self.prepared.dag().topological_order();
        self.state.redo_waiters.clear();
        // Readers come before writers, so that each task's own fate is known when its inputs are looked at.
        if tasks.len() == order.len() {
            for &task in order.iter().rev() {
                self.trace(task, drop);
            }
            return tasks;
        }
        let positions = self.positions();
        let mut to_trace: BinaryHeap<u32> = tasks.iter().map(|&task| positions[task]).collect();
        let mut traced = Vec::with_capacity(tasks.len());
        while let Some(task) = to_trace.pop().map(|position| order[position as usize]) {
            if traced.last() != Some(&task) {
                traced.push(task);
                self.trace(task, |writer| to_trace.push(positions[writer]));
            }
        }
        traced.sort_unstable();
        traced
    }

    /// Each task's place in the topological order.
    pub(super) fn positions(&mut self) -> Arc<IdVec<TaskId, u32>> {
        let order = self.prepared.dag().topological_order();
        let invert = || {
            let mut positions = IdVec::filled(order.len(), 0);
            for (&task, position) in order.iter().zip(0..) {
                positions[task] = position;
            }
            Arc::new(positions)
        };
        self.state.touched.positions.get_or_insert_with(invert).clone()
    }

    /// Settles whether a task must run again, and gives the writers of the lost inputs that it then waits for.
    fn trace(&mut self, task: TaskId, mut waits_for: impl FnMut(TaskId)) {
        let prepared = self.prepared;
        let is_undelivered = |&output: &DatasetId| {
            self.is_lost(output)
                && prepared.dag().readers(output).is_empty()
                && prepared.destination(output).is_some()
        };
        let is_needed = self.state.redo_waiters.contains_key(&task)
            || prepared.dag().outputs(task).iter().any(is_undelivered);
        let state = &mut self.state.tasks[task];
        match state.phase {
            Phase::Done if is_needed => {
                self.state.outstanding += 1;
                self.redo(task);
            }
            Phase::Blocked if state.has_finished && !is_needed => {
                state.phase = Phase::Done;
                state.vm = self.state.histories[task].last_vm;
                self.state.outstanding -= 1;
            }
            _ => {}
        }
        if self.state.tasks[task].phase == Phase::Blocked {
            for &input in prepared.dag().inputs(task) {
                if let Some(writer) = prepared.dag().writer(input).filter(|_| self.is_lost(input)) {
                    self.state.redo_waiters.entry(writer).or_default().push(task);
                    waits_for(writer);
                }
            }
        }
    }

    fn count_again(&mut self, tasks: &[TaskId], datasets: &[DatasetId]) {
        let prepared = self.prepared;
        let now = self.cloud.now();
        let state = &mut *self.state;
        let dag = prepared.dag();
        for &task in tasks {
            if state.tasks[task].phase == Phase::Blocked {
                let unfinished =
                    dag.parents(task).iter().filter(|&&parent| !state.tasks[parent].has_finished);
                state.tasks[task].blockers =
                    unfinished.count() as u32 + u32::from(prepared.release_time(task) > now);
            }
        }
        for &waiter in state.redo_waiters.values().flatten() {
            state.tasks[waiter].blockers += 1;
        }
        for &dataset in datasets {
            let readers = dag.readers(dataset).iter().map(|&reader| &state.tasks[reader]);
            let unstarted = readers.clone().filter(|reader| reader.is_yet_to_start()).count() as u32;
            let unfinished = readers.filter(|reader| reader.phase != Phase::Done).count() as u32;
            state.data.recount(dataset, [unstarted, unfinished], &mut self.shared.vms, self.cloud);
        }
    }

    fn bind_sites_again(&mut self) {
        let prepared = self.prepared;
        if prepared.colocation_sets.is_empty() {
            return;
        }
        let platform = self.cloud.platform();
        let state = &mut *self.state;
        state.sites = SiteBindings::new(&prepared.colocation_sets);
        for (task, vm) in state.tasks.entries().filter_map(|(task, state)| Some((task, state.vm?))) {
            state.sites.bind(task, platform.vm(vm).datacenter);
        }
        for (dataset, data) in state.data.entries() {
            let is_fixed =
                prepared.submission.workflow.datasets[dataset].fixed && data.status != Status::Absent;
            if let Some(writer) = prepared.dag().writer(dataset).filter(|_| is_fixed) {
                state.sites.bind(writer, platform.datacenter_of(data.home));
            }
        }
    }
}
