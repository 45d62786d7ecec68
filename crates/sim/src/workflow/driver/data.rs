//! Getting inputs to their readers' VMs.

use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{Id, Time};
use smallvec::{SmallVec, smallvec};

use super::Active;
use super::state::{Arrival, DataState, Fetched, Phase, Relay, Status, holder};
use crate::TransferId;
use crate::workflow::Subject;

impl Active<'_> {
    pub(super) fn begin_data(&mut self) {
        let job = self.job;
        let initially = |(dataset, origin): (DatasetId, &Option<Node>)| {
            let readers = job.dag().readers(dataset).len() as u32;
            let home = origin.unwrap_or(Node::Store(DatacenterId(0)));
            let life = if let Node::Vm(vm) = home { self.cloud.vm(vm).life() } else { 0 };
            DataState {
                status: Status::Absent,
                home,
                life,
                published: self.state.submitted,
                unsupplied_readers: readers,
                unfinished_readers: readers,
            }
        };
        self.state.data = job.origins.entries().map(initially).collect();
        self.trace_fixed_data();
        for (dataset, home) in job.origins.entries().filter_map(|(dataset, home)| Some((dataset, (*home)?))) {
            self.state.data[dataset].status = Status::Coming;
            if let Some(from) = job.starts_away(dataset) {
                self.state.outstanding += 1;
                self.send(dataset, Node::Store(from), home, Subject::Stored(dataset));
            } else if let Some(&time) = job.late.get(&dataset) {
                self.cloud.set_timer(time, self.tag(Subject::Appear(dataset)));
                self.keep_writers_vm(dataset, 1);
            } else {
                self.set_present(dataset);
            }
        }
        for &(dataset, reader, vm) in job.fetched.keys() {
            self.keep_copy(dataset, reader.map_or(vm.0, |reader| reader.0), vm);
        }
    }

    /// In a rehearsal of what is left, an output of a task that is still running has been written.
    pub(super) fn appear(&mut self, dataset: DatasetId) {
        self.publish(dataset);
        self.keep_writers_vm(dataset, -1);
    }

    fn keep_writers_vm(&mut self, dataset: DatasetId, change: i32) {
        if let Node::Vm(vm) = self.state.data[dataset].home {
            self.shared.vms[vm].needed_data = self.shared.vms[vm].needed_data.wrapping_add_signed(change);
        }
    }

    fn trace_fixed_data(&mut self) {
        let workflow = &self.job.submission.workflow;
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
                workflow.dag.outputs(task).iter().for_each(|output| derives[output.index()] = true);
            }
        }
        self.state.derives_from_fixed = derives;
    }

    #[inline(always)]
    pub(super) fn send(&mut self, dataset: DatasetId, from: Node, to: Node, subject: Subject) -> TransferId {
        if self.state.derives_from_fixed.get(dataset.index()) == Some(&true) {
            let [source, target] = [from, to].map(|node| self.cloud.platform().datacenter_of(node));
            if source != target {
                self.shared.tally.derived_that_left.insert((self.id, dataset, source, target));
            }
        }
        self.cloud.transfer(from, to, self.job.size(dataset), self.tag(subject))
    }

    /// Starts to bring a task's inputs to its VM. Those that do not exist yet follow when they do.
    #[inline]
    pub(super) fn fetch_inputs(&mut self, task: TaskId, vm: VmId) {
        let mut missing = 0;
        for &input in self.job.dag().inputs(task) {
            let is_here = self.state.data[input].status == Status::Present && self.supply(task, vm, input);
            if is_here {
                self.count_supplied(input);
            }
            missing += u32::from(!is_here);
        }
        let state = &mut self.state.tasks[task];
        (state.fetching, state.missing) = (true, missing);
        if missing > 0 {
            self.expect_end(task, vm);
        }
        self.go_on(task, vm);
    }

    /// When a task's inputs should all be on a VM, if those that are not on their way set out now.
    pub(super) fn inputs_due(&self, task: TaskId, vm: VmId) -> Time {
        let now = self.cloud.now();
        let due = |&input: &DatasetId| {
            if let Some(copy) = self.state.copy(input, holder(self.shared.cache, task, vm), vm, self.cloud) {
                return if copy.arrival == Arrival::Here { now } else { copy.due };
            }
            self.due_from_home(input, vm)
        };
        self.job.dag().inputs(task).iter().map(due).fold(now, Time::max)
    }

    fn due_from_home(&self, dataset: DatasetId, vm: VmId) -> Time {
        let home = self.state.data[dataset].home;
        let moving = self.cloud.platform().transfer_time(home, Node::Vm(vm), self.job.size(dataset));
        moving.map_or(Time::NEVER, |moving| self.cloud.now() + moving)
    }

    /// Takes a planned task off the fetches to its VM, and stops those that were for it alone.
    pub(super) fn withdraw_fetches(&mut self, task: TaskId, vm: VmId) {
        let holder = holder(self.shared.cache, task, vm);
        for &input in self.job.dag().inputs(task) {
            if self.state.data[input].status != Status::Present {
                continue;
            }
            let site = self.cloud.platform().vm(vm).datacenter;
            match self.state.copies.get_mut(&(input, holder)).filter(|copy| copy.waiters.contains(&task)) {
                None => self.count_unsupplied(input, vm),
                Some(copy) => {
                    copy.waiters.retain(|waiter| *waiter != task);
                    if let Some(transfer) = copy.unwanted(self.state.relays.get(&(input, site))) {
                        self.state.copies.remove(&(input, holder));
                        self.cloud.cancel_transfer(transfer);
                    }
                }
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
        if self.shared.fragile && !self.is_free_to_fetch_again(dataset, vm) {
            self.claim_vm(task);
        }
        if self.state.data[dataset].home == Node::Vm(vm) {
            return true;
        }
        let holder = holder(self.shared.cache, task, vm);
        if !self.shared.tracks_copies {
            self.request(task, vm, dataset, holder);
            return false;
        }
        let life = self.cloud.vm(vm).life();
        match self.state.copies.get_mut(&(dataset, holder)) {
            Some(copy) if (copy.vm, copy.life) == (vm, life) => {
                if copy.arrival != Arrival::Here {
                    copy.waiters.push(task);
                }
                return copy.arrival == Arrival::Here;
            }
            // The task has moved to another VM.
            Some(Fetched { arrival: Arrival::Moving(transfer), .. }) => self.cloud.cancel_transfer(*transfer),
            _ => {}
        }
        let arrival = self.request(task, vm, dataset, holder);
        let may_be_planned_again = self.shared.fragile || self.shared.is_crowded;
        let due = if may_be_planned_again { self.due_from_home(dataset, vm) } else { Time::ZERO };
        self.state
            .copies
            .insert((dataset, holder), Fetched { vm, life, arrival, due, waiters: smallvec![task] });
        false
    }

    /// Whether a VM could go with its copy of a dataset, and get another when it is leased again.
    fn is_free_to_fetch_again(&self, dataset: DatasetId, vm: VmId) -> bool {
        self.state.data[dataset].home == Node::Store(self.cloud.platform().vm(vm).datacenter)
    }

    #[inline]
    fn request(&mut self, task: TaskId, vm: VmId, dataset: DatasetId, holder: u32) -> Arrival {
        // A planned task fetches as soon as the data exists, any other once it has its slots or has lost them.
        let (ambient, published) = (self.cloud.cause(), self.state.data[dataset].published);
        self.cloud.because(published.max(self.state.tasks[task].cause));
        let arrival =
            self.source(dataset, vm).map_or(Arrival::Relayed, |from| self.fetch(dataset, from, vm, holder));
        self.cloud.because(ambient);
        arrival
    }

    /// Where a VM gets a dataset from, or `None` if it must wait for its datacenter's relay.
    #[inline(always)]
    fn source(&mut self, dataset: DatasetId, vm: VmId) -> Option<Node> {
        let (home, platform) = (self.state.data[dataset].home, self.cloud.platform());
        if self.shared.cache != Cache::Datacenter
            || platform.datacenter_of(home) == platform.vm(vm).datacenter
        {
            return Some(home);
        }
        let site = platform.vm(vm).datacenter;
        let relay = self.state.relays.get(&(dataset, site)).map(|relay| relay.vm);
        match relay.and_then(|relay| self.state.copy(dataset, relay.0, relay, self.cloud)) {
            Some(copy) if copy.arrival == Arrival::Here => Some(Node::Vm(copy.vm)),
            Some(_) => {
                self.state.relays.get_mut(&(dataset, site))?.followers.push(vm);
                None
            }
            None => {
                // If the relay is gone, a VM that got the dataset from it takes its place.
                let heir = relay.and_then(|_| self.holder_in(site, dataset));
                self.state
                    .relays
                    .insert((dataset, site), Relay { vm: heir.unwrap_or(vm), followers: Vec::new() });
                Some(heir.map_or(home, Node::Vm))
            }
        }
    }

    fn holder_in(&self, site: DatacenterId, dataset: DatasetId) -> Option<VmId> {
        let copy = |vm: VmId| self.state.copy(dataset, vm.0, vm, self.cloud);
        self.cloud
            .platform()
            .vms_in(site)
            .find(|&vm| copy(vm).is_some_and(|copy| copy.arrival == Arrival::Here))
    }

    #[inline(always)]
    fn fetch(&mut self, dataset: DatasetId, from: Node, vm: VmId, holder: u32) -> Arrival {
        let transfer = self.send(dataset, from, Node::Vm(vm), Subject::Fetch(dataset));
        if self.shared.holders.len() <= transfer.index() {
            self.shared.holders.resize(transfer.index() + 1, 0);
        }
        self.shared.holders[transfer.index()] = holder;
        Arrival::Moving(transfer)
    }

    #[inline(always)]
    pub(super) fn fetched(&mut self, dataset: DatasetId, transfer: TransferId) {
        let holder = self.shared.holders[transfer.index()];
        if !self.shared.tracks_copies {
            return self.input_arrived(TaskId(holder), dataset);
        }
        let Some(copy) = self.state.copies.get_mut(&(dataset, holder)) else { return };
        copy.arrival = Arrival::Here;
        let (vm, waiters) = (copy.vm, std::mem::take(&mut copy.waiters));
        if self.shared.is_crowded {
            self.shared.mark_for_review(vm);
        }
        if self.shared.cache == Cache::Datacenter {
            self.pass_on(dataset, vm);
        }
        waiters.into_iter().for_each(|task| self.input_arrived(task, dataset));
    }

    /// Sends a dataset on to the VMs that waited for `vm` to get it.
    fn pass_on(&mut self, dataset: DatasetId, vm: VmId) {
        let relay = self.state.relays.get_mut(&(dataset, self.cloud.platform().vm(vm).datacenter));
        let followers =
            relay.filter(|relay| relay.vm == vm).map(|relay| std::mem::take(&mut relay.followers));
        for follower in followers.unwrap_or_default() {
            let arrival = self.fetch(dataset, Node::Vm(vm), follower, follower.0);
            self.state.copies.entry((dataset, follower.0)).and_modify(|copy| copy.arrival = arrival);
        }
    }

    pub(super) fn lose_fetch(&mut self, dataset: DatasetId, transfer: TransferId) {
        if let Some(copy) = self.state.copies.remove(&(dataset, self.shared.holders[transfer.index()])) {
            let is_reader_lost = self.cloud.vm(copy.vm).life() != copy.life;
            for task in copy.waiters {
                let state = &mut self.state.tasks[task];
                if state.phase == Phase::Ready && state.has_turn {
                    (state.lost_fetch, state.cause) =
                        (state.lost_fetch || is_reader_lost, self.cloud.cause());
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
        self.count_supplied(dataset);
        let state = &mut self.state.tasks[task];
        if state.missing == 0 {
            state.enabled_by = self.job.dag().writer(dataset);
            if state.hold.is_none() {
                state.cause = self.cloud.cause();
            }
            self.go_on(task, vm);
        }
    }

    #[inline]
    fn set_present(&mut self, dataset: DatasetId) {
        (self.state.data[dataset].status, self.state.data[dataset].published) =
            (Status::Present, self.cloud.cause());
        self.pin_home(dataset);
    }

    pub(super) fn keep_copy(&mut self, dataset: DatasetId, holder: u32, vm: VmId) {
        let life = self.cloud.vm(vm).life();
        let copy =
            Fetched { vm, life, arrival: Arrival::Here, due: self.cloud.now(), waiters: SmallVec::new() };
        self.state.copies.insert((dataset, holder), copy);
    }

    /// A dataset is at its home now, and starts to move to the readers that have a VM.
    #[inline]
    pub(super) fn publish(&mut self, dataset: DatasetId) {
        self.publish_with_copy(dataset, None);
    }

    /// As `publish`. The VM that wrote it and sent it to its store has a copy, if VMs keep any.
    #[inline]
    pub(super) fn publish_with_copy(&mut self, dataset: DatasetId, writer_vm: Option<VmId>) {
        self.set_present(dataset);
        let (cache, readers) = (self.shared.cache, self.job.dag().readers(dataset));
        if let Some(vm) = writer_vm.filter(|_| cache != Cache::None) {
            self.keep_copy(dataset, vm.0, vm);
        }
        for &reader in readers {
            let state = &self.state.tasks[reader];
            if let Some(vm) = state.vm.filter(|_| state.fetching)
                && self.supply(reader, vm, dataset)
            {
                self.input_arrived(reader, dataset);
            }
        }
    }

    /// A task has started, so the copies that were for it alone are of no more use.
    #[inline]
    pub(super) fn inputs_taken(&mut self, task: TaskId) {
        if self.shared.tracks_copies && self.shared.cache == Cache::None {
            for &input in self.job.dag().inputs(task) {
                self.state.copies.remove(&(input, task.0));
            }
        }
    }

    /// A task has finished, so the inputs that it was the last to read can go.
    #[inline]
    pub(super) fn inputs_used(&mut self, task: TaskId) {
        let forgets_copies = self.shared.cache != Cache::None && !self.shared.fragile;
        if !forgets_copies && !self.shared.free_intermediate {
            return;
        }
        for &input in self.job.dag().inputs(task) {
            self.state.data[input].unfinished_readers -= 1;
            if self.state.data[input].unfinished_readers > 0 {
                continue;
            }
            self.free_if_intermediate(input);
            if forgets_copies {
                for vm in
                    self.job.dag().readers(input).iter().filter_map(|&reader| self.state.tasks[reader].vm)
                {
                    self.state.copies.remove(&(input, vm.0));
                }
            }
        }
    }

    /// Cancels the fetches that no task waits for.
    pub(super) fn drop_unwanted_fetches(&mut self) {
        let mut unwanted = Vec::new();
        let (platform, relays) = (self.cloud.platform(), &self.state.relays);
        self.state.copies.retain(|&(dataset, _), copy| {
            let transfer = copy.unwanted(relays.get(&(dataset, platform.vm(copy.vm).datacenter)));
            unwanted.extend(transfer);
            transfer.is_none()
        });
        // The map's order must not reach the record.
        unwanted.sort_unstable();
        unwanted.into_iter().for_each(|transfer| self.cloud.cancel_transfer(transfer));
    }
}
