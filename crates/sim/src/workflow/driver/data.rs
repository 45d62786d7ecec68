//! Getting inputs to their readers' VMs.

use cumulo_model::platform::{Node, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::Duration;
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{Id, Time};

use super::WorkflowContext;
use super::copies::{DataCopies, Holder};
use super::homes::{DataHomes, Status};
use super::state::Phase;
use crate::workflow::Subject;
use crate::{Leasing, TransferId};

impl WorkflowContext<'_> {
    pub(super) fn begin_data(&mut self) {
        let prepared = self.prepared;
        let pins_as = self.shared.can_lose_vms.then_some(self.id);
        self.state.data = DataHomes::new(prepared, pins_as, self.state.submitted, self.cloud);
        self.state.copies = DataCopies::new(
            self.shared.cache,
            self.shared.plans_can_change() || !prepared.fetched.is_empty() || !prepared.replicas.is_empty(),
        );
        if self.shared.plans_can_change() {
            self.state.copies.list_holders(prepared.origins.len());
        }
        self.trace_fixed_data();
        for (dataset, home) in
            prepared.origins.entries().filter_map(|(dataset, home)| Some((dataset, (*home)?)))
        {
            if let Some(from) = prepared.starts_away(dataset) {
                self.state.outstanding += 1;
                self.send(dataset, Node::Store(from), home, Subject::Stored(dataset));
            } else if self.start_copies(dataset) {
                self.state.outstanding += 1;
            } else if let Some(&time) = prepared.late.get(&dataset) {
                self.cloud.set_timer(time, self.tag(Subject::Appear(dataset)), self.cloud.cause());
                self.shared.vms.await_output(home, true);
            } else {
                self.state.data.publish(dataset, self.cloud.cause(), &mut self.shared.vms, self.cloud);
            }
        }
        for &(dataset, reader, vm) in prepared.fetched.keys() {
            self.state.copies.keep(dataset, reader.map_or(Holder::vm(vm), Holder::task), vm, self.cloud);
        }
    }

    /// In a rehearsal of what is left, an output of a task that is still running has been written.
    pub(super) fn appear(&mut self, dataset: DatasetId) {
        self.publish(dataset);
        self.shared.vms.await_output(self.state.data[dataset].home, false);
    }

    fn trace_fixed_data(&mut self) {
        let workflow = &self.prepared.submission.workflow;
        if !workflow.datasets.iter().any(|dataset| dataset.fixed) {
            return;
        }
        let mut derives = vec![false; workflow.datasets.len()];
        for &task in workflow.dag.topological_order() {
            if workflow
                .dag
                .inputs(task)
                .iter()
                .any(|&input| workflow.datasets[input].fixed || derives[input.index()])
            {
                for output in workflow.dag.outputs(task).iter() {
                    derives[output.index()] = true;
                }
            }
        }
        self.state.derives_from_fixed = derives;
        self.shared.tally.has_fixed_data = true;
    }

    #[inline(always)]
    pub(super) fn send(&mut self, dataset: DatasetId, from: Node, to: Node, subject: Subject) -> TransferId {
        if self.state.derives_from_fixed.get(dataset.index()) == Some(&true) {
            let [source, target] = [from, to].map(|node| self.cloud.platform().datacenter_of(node));
            if source != target {
                let name = || self.prepared.dag().dataset_names()[dataset].to_owned();
                self.shared
                    .tally
                    .derived_that_left
                    .entry((self.id, dataset, source, target))
                    .or_insert_with(name);
            }
        }
        self.cloud.transfer(from, to, self.prepared.size(dataset), self.tag(subject), self.cloud.cause())
    }

    /// Starts to bring a task's inputs to its VM. Those that do not exist yet follow when they do.
    #[inline]
    pub(super) fn fetch_inputs(&mut self, task: TaskId, vm: VmId) {
        let mut missing = 0;
        for &input in self.prepared.dag().inputs(task) {
            let is_here = self.state.data[input].status == Status::Present && self.supply(task, vm, input);
            if is_here {
                self.state.data.count_supplied(input, &mut self.shared.vms);
            }
            missing += u32::from(!is_here);
        }
        let state = &mut self.state.tasks[task];
        state.fetching = true;
        state.missing = missing;
        if missing > 0 {
            self.expect_end(task, vm);
        }
        self.go_on(task, vm);
    }

    /// When a task's inputs should all be on a VM, if those that are not on their way set out now.
    pub(super) fn inputs_due(&self, task: TaskId, vm: VmId) -> Time {
        self.last_input(task, |input| {
            self.state
                .copies
                .due(input, task, vm, self.cloud)
                .unwrap_or_else(|| self.due_from_home(input, vm))
        })
    }

    /// As `inputs_due`, but a fetch that is under way counts as no later than a new one.
    pub(super) fn inputs_due_at_best(&self, task: TaskId, vm: VmId) -> Time {
        self.last_input(task, |input| {
            self.state
                .copies
                .due(input, task, vm, self.cloud)
                .unwrap_or(Time::NEVER)
                .min(self.due_from_home(input, vm))
        })
    }

    fn last_input(&self, task: TaskId, due: impl Fn(DatasetId) -> Time) -> Time {
        self.prepared.dag().inputs(task).iter().copied().map(due).fold(self.cloud.now(), Time::max)
    }

    fn due_from_home(&self, dataset: DatasetId, vm: VmId) -> Time {
        let home = self.state.data[dataset].home;
        let moving = self.prepared.fetch_time(dataset, home, vm, self.cloud);
        moving.map_or(Time::NEVER, |moving| self.cloud.now() + moving)
    }

    /// Takes a planned task off the fetches to its VM, and stops those that were for it alone.
    pub(super) fn withdraw_fetches(&mut self, task: TaskId, vm: VmId) {
        for &input in self.prepared.dag().inputs(task) {
            if self.state.data[input].status == Status::Present
                && !self.state.copies.withdraw(input, task, vm, self.cloud)
            {
                self.state.data.count_unsupplied(input, vm, &mut self.shared.vms, self.cloud);
            }
        }
        self.state.tasks[task].fetching = false;
    }

    #[inline]
    fn go_on(&mut self, task: TaskId, vm: VmId) {
        match self.state.tasks[task].phase {
            Phase::Holding if self.state.tasks[task].missing == 0 => self.start(task, vm),
            Phase::Holding => {}
            _ => {
                self.offer(task);
            }
        }
    }

    /// Makes sure that a dataset which exists is on a task's VM or on its way. Returns whether it is there.
    #[inline(always)]
    fn supply(&mut self, task: TaskId, vm: VmId, dataset: DatasetId) -> bool {
        if self.shared.can_lose_vms && self.is_worth_keeping_for(dataset, task, vm) {
            self.claim_vm(task);
        }
        if self.state.data[dataset].home == Node::Vm(vm) {
            return true;
        }
        if let Some(is_here) = self.state.copies.sign_up(dataset, task, vm, self.cloud) {
            return is_here;
        }
        let transfer = self.request(task, vm, dataset);
        let due = if self.shared.plans_can_change() { self.due_from_home(dataset, vm) } else { Time::ZERO };
        self.state.copies.expect(dataset, (task, vm), transfer, due, self.cloud);
        false
    }

    /// Whether a VM that gets a task's input early costs less kept until the task than let go, to fetch it again.
    fn is_worth_keeping_for(&self, dataset: DatasetId, task: TaskId, vm: VmId) -> bool {
        let platform = self.cloud.platform();
        let home = self.prepared.nearest(dataset, self.state.data[dataset].home, vm, self.cloud);
        let Some(booking) = self.state.plan.bookings.get(task.index()) else { return false };
        // Otherwise it is the home that must be kept.
        if matches!(home, Node::Vm(home) if self.cloud.leasing_of(home) != Leasing::Always) {
            return true;
        }
        let Some(route) = platform.route(platform.datacenter_of(home), platform.vm(vm).datacenter) else {
            return false;
        };
        let wait = Duration::between(self.cloud.now(), booking.lease_from);
        route.egress_price * self.prepared.size(dataset) > platform.vm(vm).price * wait
    }

    /// Starts a task's fetch, unless that must wait for a relay.
    #[inline]
    fn request(&mut self, task: TaskId, vm: VmId, dataset: DatasetId) -> Option<TransferId> {
        let data = self.state.data[dataset];
        let home = self.prepared.nearest(dataset, data.home, vm, self.cloud);
        let from = self.state.copies.source(dataset, home, vm, self.cloud)?;
        // A planned task fetches as soon as the data exists, any other once it has its slots or has lost them.
        let ambient = self.cloud.cause();
        self.cloud.set_cause(data.published.max(self.state.tasks[task].cause));
        let transfer = self.fetch(dataset, from, vm, self.state.copies.holder(task, vm));
        self.cloud.set_cause(ambient);
        Some(transfer)
    }

    #[inline(always)]
    pub(super) fn fetch(&mut self, dataset: DatasetId, from: Node, vm: VmId, holder: Holder) -> TransferId {
        let transfer = self.send(dataset, from, Node::Vm(vm), Subject::Fetch(dataset));
        if self.shared.holders.len() <= transfer.index() {
            self.shared.holders.resize(transfer.index() + 1, holder);
        }
        self.shared.holders[transfer.index()] = holder;
        transfer
    }

    #[inline(always)]
    pub(super) fn fetched(&mut self, dataset: DatasetId, transfer: TransferId) {
        let holder = self.shared.holders[transfer.index()];
        if let Some(reader) = self.state.copies.untracked_reader(holder) {
            return self.input_arrived(reader, dataset);
        }
        let Some((vm, waiters)) = self.state.copies.arrive(dataset, holder) else { return };
        if self.shared.has_other_work {
            self.shared.vms.mark_for_review(vm);
        }
        for follower in self.state.copies.take_followers(dataset, vm, self.cloud) {
            let transfer = self.fetch(dataset, Node::Vm(vm), follower, Holder::vm(follower));
            self.state.copies.set_transfer(dataset, Holder::vm(follower), transfer);
        }
        for task in waiters {
            self.input_arrived(task, dataset);
        }
    }

    pub(super) fn lose_fetch(&mut self, dataset: DatasetId, transfer: TransferId) {
        let holder = self.shared.holders[transfer.index()];
        if let Some((waiters, is_reader_lost)) = self.state.copies.lose(dataset, holder, self.cloud) {
            for task in waiters {
                let state = &mut self.state.tasks[task];
                if state.phase == Phase::Ready && state.has_turn {
                    state.lost_fetch |= is_reader_lost;
                    state.cause = self.cloud.cause();
                }
            }
        }
        self.call_for_recovery();
    }

    #[inline(always)]
    fn input_arrived(&mut self, task: TaskId, dataset: DatasetId) {
        let state = &mut self.state.tasks[task];
        let Some(vm) = state.vm.filter(|_| state.fetching) else { return };
        state.missing -= 1;
        self.state.data.count_supplied(dataset, &mut self.shared.vms);
        let state = &mut self.state.tasks[task];
        if state.missing == 0 {
            if state.hold.is_none() {
                state.cause = self.cloud.cause();
            }
            self.state.note(task, |history| history.enabled_by = self.prepared.dag().writer(dataset));
            self.go_on(task, vm);
        }
    }

    /// A dataset is at its home now, and starts to move to the readers that have a VM.
    #[inline]
    pub(super) fn publish(&mut self, dataset: DatasetId) {
        self.publish_with_copy(dataset, None);
    }

    /// As `publish`. The VM that wrote it and sent it to its store has a copy, if VMs keep any.
    #[inline]
    pub(super) fn publish_with_copy(&mut self, dataset: DatasetId, writer_vm: Option<VmId>) {
        self.state.data.publish(dataset, self.cloud.cause(), &mut self.shared.vms, self.cloud);
        if let Some(vm) = writer_vm {
            self.state.copies.keep_sent(dataset, vm, self.cloud);
        }
        for &reader in self.prepared.dag().readers(dataset) {
            let state = &self.state.tasks[reader];
            if let Some(vm) = state.vm.filter(|_| state.fetching)
                && self.supply(reader, vm, dataset)
            {
                self.input_arrived(reader, dataset);
            }
        }
    }

    /// A task has finished, so the inputs that it was the last to read can go.
    #[inline]
    pub(super) fn inputs_used(&mut self, task: TaskId) {
        let forgets_copies = self.shared.cache != Cache::None && !self.shared.can_lose_vms;
        if !forgets_copies && !self.shared.free_intermediate {
            return;
        }
        for &input in self.prepared.dag().inputs(task) {
            if !self.state.data.count_finished(input) {
                continue;
            }
            self.free_if_intermediate(input);
            if forgets_copies {
                for vm in self
                    .prepared
                    .dag()
                    .readers(input)
                    .iter()
                    .filter_map(|&reader| self.state.tasks[reader].vm)
                {
                    self.state.copies.forget_cached(input, vm);
                }
            }
        }
    }
}
