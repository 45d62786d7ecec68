//! What becomes of a dataset once it is written: it stays on its VM, or goes to a store.

use cumulo_model::Id;
use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::workflow::{DatasetId, TaskId};

use super::WorkflowContext;
use super::homes::Status;
use super::state::Seen;
use crate::RunError;
use crate::placement::{Output, OutputHome};
use crate::workflow::Subject;

impl WorkflowContext<'_> {
    #[inline]
    pub(super) fn outputs_written(&mut self, task: TaskId, vm: VmId) {
        let policy_decides = self.shared.placer.stores_outputs();
        let mut needs_placing = false;
        for &output in self.prepared.dag().outputs(task) {
            // A task that runs again writes only what was lost.
            if self.state.data[output].status != Status::Absent {
                continue;
            }
            self.state.data.write(output, vm, self.cloud);
            if policy_decides || self.prepared.destination(output).is_some() {
                self.state.outstanding += 1;
                needs_placing = true;
            } else {
                self.publish(output);
            }
        }
        if needs_placing {
            self.shared.to_place.push((self.task_ref(task), self.cloud.cause()));
        }
    }

    /// Finds a home for each output of a task that has just finished, and sends it there.
    pub(super) fn place_outputs(&mut self, task: TaskId) {
        for &output in self.prepared.dag().outputs(task) {
            let (Status::Coming, Node::Vm(vm)) =
                (self.state.data[output].status, self.state.data[output].home)
            else {
                continue;
            };
            if self.state.data[output].is_on_lost_vm(self.cloud) {
                // Its VM crashed in the instant in which it was written.
                self.lose_upload(output);
                continue;
            }
            match self.home_for(output, vm) {
                OutputHome::Vm => {
                    self.publish(output);
                    self.settle(1);
                }
                OutputHome::Store(store) => self.upload(output, vm, store),
                OutputHome::Nowhere(reason) => self.strand(output, reason),
            }
        }
    }

    fn home_for(&mut self, dataset: DatasetId, vm: VmId) -> OutputHome {
        if let Some(store) = self.prepared.destination(dataset) {
            return OutputHome::Store(store);
        }
        let platform = self.cloud.platform();
        let progress = &Seen { state: self.state, platform };
        let submission = &self.prepared.submission;
        let written_in = platform.vm(vm).datacenter;
        let free = platform.datacenters().ids().map(|store| self.cloud.store_room(store)).collect();
        let home = self
            .shared
            .placer
            .place_output(&Output { platform, submission, dataset, written_in, progress }, &free);
        home.unwrap_or_else(|problem| {
            self.cloud.abort(RunError::Policy(problem.message));
            OutputHome::Vm
        })
    }

    /// Its replicas take their room at once too.
    fn upload(&mut self, dataset: DatasetId, vm: VmId, home: DatacenterId) {
        let size = self.prepared.size(dataset);
        let stores = self.prepared.replicas_of(dataset).iter().copied().chain([home]);
        if let Some(full) = stores.clone().find(|&store| self.cloud.store_room(store) < size) {
            let name = &self.prepared.dag().dataset_names()[dataset];
            let site = &self.cloud.platform().datacenters()[full].name;
            let room = self.cloud.store_room(full);
            let reason = format!("the output `{name}` ({size}) does not fit `{site}`, which has {room} free");
            return self.strand(dataset, reason);
        }
        for store in stores {
            let fits = self.cloud.store(store, size, self.tag(Subject::Stored(dataset)), self.cloud.cause());
            debug_assert!(fits, "each store has just been found to have room");
        }
        self.state.data.send_to(dataset, home);
        self.send(dataset, Node::Vm(vm), Node::Store(home), Subject::Stored(dataset));
    }

    fn strand(&mut self, dataset: DatasetId, reason: String) {
        self.state.data.give_up(dataset, Status::Stranded);
        self.shared.tally.stranded.push(format!("{}: {reason}", self.prepared.submission.name));
    }

    /// A dataset has reached a store that is its home, or holds a replica.
    pub(super) fn stored(&mut self, dataset: DatasetId) {
        if self.end_save(dataset, true) {
            return;
        }
        let writer = self.prepared.dag().writer(dataset);
        let awaits_copies = self.end_copy(dataset).unwrap_or_else(|| {
            if let Some(from) = self.prepared.starts_away(dataset) {
                self.free_room(dataset, from);
            }
            self.start_copies(dataset)
        });
        if awaits_copies {
            return;
        }
        // A writer that has run again may have ended on another VM than the one that sent this.
        let sender = writer.and_then(|writer| match self.state.histories.get(writer.index()) {
            Some(history) => history.last_vm.filter(|_| history.retries == 0),
            None => self.state.tasks[writer].vm,
        });
        let has_readers = !self.prepared.dag().readers(dataset).is_empty();
        let has_copy = |&vm: &VmId| has_readers && self.state.data[dataset].is_still_on(vm, self.cloud);
        self.publish_with_copy(dataset, sender.filter(has_copy));
        self.state.last = writer.or(self.state.last);
        self.settle(1);
    }

    pub(super) fn lose_upload(&mut self, dataset: DatasetId) {
        if self.end_save(dataset, false) {
            return;
        }
        self.vacate(dataset);
        self.state.touched.uploads.push(dataset);
        self.call_for_recovery();
        self.settle(1);
    }

    /// Gives back the room of an output that every reader has read, if the scenario asks for that.
    pub(super) fn free_if_intermediate(&mut self, dataset: DatasetId) {
        let data = &self.state.data[dataset];
        let is_in_a_store = data.status == Status::Present && matches!(data.home, Node::Store(_));
        if self.shared.free_intermediate && is_in_a_store && self.prepared.origins[dataset].is_none() {
            self.vacate(dataset);
        }
    }

    pub(super) fn vacate(&mut self, dataset: DatasetId) {
        self.state.data.give_up(dataset, Status::Absent);
        if let Node::Store(home) = self.state.data[dataset].home {
            for &store in self.prepared.replicas_of(dataset).iter().chain([&home]) {
                self.free_room(dataset, store);
            }
        }
    }

    pub(super) fn free_room(&mut self, dataset: DatasetId, store: DatacenterId) {
        self.cloud.free(
            store,
            self.prepared.size(dataset),
            self.tag(Subject::Stored(dataset)),
            self.cloud.cause(),
        );
    }
}
