//! Precedence, where data is, fixed data, residency, and that every task is accounted for.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{DatacenterId, Node, Platform, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::workflow::{DatasetId, Submission, TaskId};
use cumulo_model::{IdVec, Time};

use super::machines::Machines;
use super::{Verdict, require, require_metric};
use crate::record::{Ending, Entry, Event, Owner};
use crate::workflow::Subject;
use crate::{Claim, HoldId, TransferId, Work, Workload};

/// A dataset of the workflow at this position.
type Data = (usize, DatasetId);

pub(super) struct Workflows<'a> {
    platform: &'a Platform,
    submissions: &'a [Submission],
    has_checkpoints: bool,
    finished: Vec<IdVec<TaskId, bool>>,
    /// Where each dataset has been put, and in which incarnation of the VM.
    copies: BTreeSet<(Data, Node, u32)>,
    /// The datasets without an `at` that have been given a store.
    placed: BTreeSet<Data>,
    holds: BTreeMap<HoldId, (usize, TaskId, VmId)>,
    worked: BTreeSet<HoldId>,
    /// With the destination, and whether the source had the dataset.
    transfers: BTreeMap<TransferId, (Data, Node, bool)>,
    /// The tasks that managers have handed over, and when each manager last did.
    dispatched: BTreeSet<(usize, TaskId)>,
    last_dispatch: BTreeMap<usize, Time>,
    /// When tasks first finished, in the workflows that have a manager.
    first_finish: BTreeMap<(usize, TaskId), Time>,
}

fn subject(owner: Owner) -> Option<(usize, Subject)> {
    (owner.workload == Workload::Workflows).then(|| (owner.tag.id as usize, Subject::of(owner.tag)))
}

fn copy(data: Data, node: Node, machines: &Machines) -> (Data, Node, u32) {
    (data, node, if let Node::Vm(vm) = node { machines.incarnation(vm) } else { 0 })
}

impl<'a> Workflows<'a> {
    pub fn new(
        platform: &'a Platform,
        submissions: &'a [Submission],
        has_checkpoints: bool,
    ) -> Workflows<'a> {
        let finished =
            submissions.iter().map(|each| IdVec::filled(each.workflow.tasks.len(), false)).collect();
        let (copies, placed, holds, worked, transfers, dispatched, last_dispatch, first_finish) =
            Default::default();
        Workflows {
            platform,
            submissions,
            has_checkpoints,
            finished,
            copies,
            placed,
            holds,
            worked,
            transfers,
            dispatched,
            last_dispatch,
            first_finish,
        }
    }

    fn name(&self, (workflow, dataset): Data) -> &str {
        &self.submissions[workflow].workflow.dag.dataset_names()[dataset]
    }

    pub fn check(&mut self, entry: &Entry, machines: &Machines) -> Verdict {
        match entry.event {
            Event::Dispatched { owner } => {
                if let Some((workflow, Subject::Task(task))) = subject(owner) {
                    self.check_dispatch(workflow, task, entry.time)?;
                }
            }
            Event::Held { hold, owner, vm, claim } => {
                if let Some((workflow, Subject::Task(task))) = subject(owner) {
                    self.holds.insert(hold, (workflow, task, vm));
                    self.check_place(workflow, task, vm, claim)?;
                }
            }
            Event::WorkBegan { hold, work, .. } => {
                if let Some(&(workflow, task, vm)) = self.holds.get(&hold) {
                    self.check_start(workflow, task, vm, entry.time, machines)?;
                    self.check_work(workflow, task, vm, work)?;
                }
            }
            Event::WorkEnded { hold } => {
                self.worked.insert(hold);
            }
            // With checkpoints a task is several pieces of work, so it has finished when its slots go back after one.
            Event::Released { hold, ending } => {
                let has_finished = self.worked.remove(&hold) && ending == Ending::Done;
                if let Some((workflow, task, vm)) = self.holds.remove(&hold).filter(|_| has_finished) {
                    self.finished[workflow][task] = true;
                    if self.has_manager(workflow) {
                        self.first_finish.entry((workflow, task)).or_insert(entry.time);
                    }
                    let outputs = self.submissions[workflow].workflow.dag.outputs(task).iter();
                    self.copies
                        .extend(outputs.map(|&output| copy((workflow, output), Node::Vm(vm), machines)));
                }
            }
            Event::TransferBegan { transfer, owner, from, to, bytes } => {
                if let Some((workflow, Subject::Fetch(dataset) | Subject::Stored(dataset))) = subject(owner) {
                    let data = (workflow, dataset);
                    self.transfers
                        .insert(transfer, (data, to, self.copies.contains(&copy(data, from, machines))));
                    self.check_move(data, from, to, bytes)?;
                }
            }
            Event::TransferEnded { transfer, ending, .. } => {
                if let (Some((data, to, was_there)), Ending::Done) =
                    (self.transfers.remove(&transfer), ending)
                {
                    require(was_there, || {
                        format!("`{}` comes from a place that does not have it", self.name(data))
                    })?;
                    self.copies.insert(copy(data, to, machines));
                }
            }
            Event::Stored { owner, datacenter, .. } => {
                if let Some((workflow, Subject::Stored(dataset))) = subject(owner) {
                    self.check_stored((workflow, dataset), datacenter)?;
                }
            }
            Event::Freed { owner, datacenter, .. } => {
                if let Some((workflow, Subject::Stored(dataset))) = subject(owner) {
                    self.copies.remove(&((workflow, dataset), Node::Store(datacenter), 0));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn has_manager(&self, workflow: usize) -> bool {
        self.submissions[workflow].dispatch_time > Duration::ZERO
    }

    /// A manager spends its time on each task once, after the last one and after the task's parents and release.
    fn check_dispatch(&mut self, position: usize, task: TaskId, now: Time) -> Verdict {
        let Submission { workflow, start, dispatch_time, .. } = &self.submissions[position];
        let name = &workflow.dag.task_names()[task];
        require(self.dispatched.insert((position, task)), || format!("`{name}` is dispatched twice"))?;
        let last = self.last_dispatch.insert(position, now).unwrap_or(*start);
        require(now >= last + *dispatch_time, || {
            format!("`{name}` is dispatched too soon after the last task")
        })?;
        let finish = |&parent| self.first_finish.get(&(position, parent)).copied().unwrap_or(Time::NEVER);
        let joined = workflow
            .dag
            .parents(task)
            .iter()
            .map(finish)
            .fold(*start + workflow.tasks[task].release, Time::max);
        require(now >= joined + *dispatch_time, || {
            format!("`{name}` is dispatched too soon after its parents or its release")
        })
    }

    fn check_place(&self, workflow: usize, id: TaskId, vm: VmId, claim: Claim) -> Verdict {
        let is_dispatched = !self.has_manager(workflow) || self.dispatched.contains(&(workflow, id));
        let workflow = &self.submissions[workflow].workflow;
        let task = &workflow.tasks[id];
        let name = &workflow.dag.task_names()[id];
        require(is_dispatched, || format!("`{name}` takes its slots before it is dispatched"))?;
        let group = self.platform.group_of(vm);
        let is_listed = task.runtimes.as_ref().is_none_or(|times| times.iter().any(|time| time.0 == group));
        require(is_listed && task.vms.is_none_or(|vms| vms.contains(vm)), || {
            format!("`{name}` is on a VM that may not run it")
        })?;
        require(workflow.lets_run(id, self.platform.vm(vm).datacenter), || {
            format!("`{name}` runs outside the residency of its data")
        })?;
        let asked = Claim { slots: task.cores, memory: task.memory };
        require(claim == asked, || format!("`{name}` does not hold the slots and memory that it needs"))
    }

    fn check_start(
        &self,
        position: usize,
        task: TaskId,
        vm: VmId,
        now: Time,
        machines: &Machines,
    ) -> Verdict {
        let Submission { workflow, start, .. } = &self.submissions[position];
        let names = workflow.dag.task_names();
        require(now >= *start + workflow.tasks[task].release, || {
            format!("`{}` starts before its release", &names[task])
        })?;
        for &parent in workflow.dag.parents(task) {
            require(self.finished[position][parent], || {
                format!("`{}` starts before its parent `{}` has finished", &names[task], &names[parent])
            })?;
        }
        workflow.dag.inputs(task).iter().try_for_each(|&input| {
            require(self.copies.contains(&copy((position, input), Node::Vm(vm), machines)), || {
                format!("`{}` starts without its input `{}`", &names[task], self.name((position, input)))
            })
        })
    }

    fn check_work(&self, position: usize, id: TaskId, vm: VmId, work: Work) -> Verdict {
        let submission = &self.submissions[position];
        let group = self.platform.vm(vm);
        let workflow = &submission.workflow;
        let task = &submission.workflow.tasks[id];
        let listed = task
            .runtimes
            .iter()
            .flat_map(|times| times.iter())
            .find(|time| time.0 == self.platform.group_of(vm));
        let compute = listed.map_or(task.runtime / group.speed, |time| time.1) + submission.overhead;
        let total =
            |datasets: &[DatasetId]| datasets.iter().map(|&dataset| workflow.datasets[dataset].size).sum();
        let on_disk = (total(workflow.dag.inputs(id)), total(workflow.dag.outputs(id)));
        let is_right = (work.compute == compute || submission.noise > 0.0)
            && ((work.read, work.write) == on_disk || !group.disk_bandwidth.is_limited());
        require(is_right || self.has_checkpoints, || {
            format!("`{}` does other work than it should", &workflow.dag.task_names()[id])
        })
    }

    fn check_move(&self, data: Data, from: Node, to: Node, bytes: Bytes) -> Verdict {
        let dataset = &self.submissions[data.0].workflow.datasets[data.1];
        require(bytes == dataset.size, || format!("only a part of `{}` is sent", self.name(data)))?;
        self.check_residency(data, self.platform.datacenter_of(to))?;
        let stays = self.platform.datacenter_of(from) == self.platform.datacenter_of(to);
        require(stays || !dataset.fixed, || {
            format!("the fixed dataset `{}` leaves its datacenter", self.name(data))
        })
    }

    fn check_residency(&self, data: Data, site: DatacenterId) -> Verdict {
        require(self.submissions[data.0].workflow.whereabouts.allows(data.1, site), || {
            format!("`{}` leaves its residency", self.name(data))
        })
    }

    /// Initial data appears where it starts. Anything else gets into a store only by a transfer.
    fn check_stored(&mut self, data: Data, store: DatacenterId) -> Verdict {
        let workflow = &self.submissions[data.0].workflow;
        let dataset = &workflow.datasets[data.1];
        let is_listed =
            dataset.at == Some(store) || workflow.whereabouts.replicas_of(data.1).contains(&store);
        // A policy's first store for it is its home, and any other must get a copy.
        let is_placed = dataset.at.is_none() && self.placed.insert(data);
        if workflow.dag.writer(data.1).is_none()
            && dataset.from.map_or(is_listed || is_placed, |from| from == store)
        {
            self.copies.insert((data, Node::Store(store), 0));
        }
        self.check_residency(data, store)?;
        let belongs = dataset.at.is_none() || is_listed || dataset.from == Some(store);
        require(belongs, || format!("`{}` is not in the store that it must have", self.name(data)))
    }

    pub fn check_totals(&self, outcome: &Outcome) -> Verdict {
        // The record does not show whether a client got to a workflow of which nothing has finished.
        let is_known = |&at: &usize| !self.submissions[at].awaits_client || self.finished[at].contains(&true);
        let known = (0..self.submissions.len()).filter(is_known);
        let finished = known.clone().flat_map(|at| self.finished[at].iter());
        let all = finished.clone().count() as f64;
        let completed = finished.filter(|&&finished| finished).count() as f64;
        require_metric(outcome, "tasks_completed", completed)?;
        let metric = |name| outcome.metrics.get(name).unwrap_or(0.0);
        let dropped = metric("tasks_rejected") + metric("tasks_aborted");
        let is_incomplete = !outcome.unfinished.is_empty()
            || metric("workflows_rejected") + metric("workflows_aborted") > 0.0;
        if is_incomplete && known.clone().count() < self.submissions.len() {
            return Ok(());
        }
        require_metric(outcome, "tasks_unfinished", all - completed - dropped - metric("tasks_failed"))?;
        require(completed + dropped == all || !outcome.unfinished.is_empty(), || {
            "tasks are missing, and none is named as unfinished".to_owned()
        })?;
        if is_incomplete {
            return Ok(());
        }
        require(metric("lower_bound_s") <= metric("makespan_s"), || {
            "the makespan is under its lower bound".to_owned()
        })?;
        for position in known {
            let Submission { workflow, deliver_to, .. } = &self.submissions[position];
            let is_result = |&dataset: &DatasetId| {
                workflow.dag.writer(dataset).is_some() && workflow.dag.readers(dataset).is_empty()
            };
            for result in workflow.datasets.ids().filter(is_result) {
                let store = workflow.datasets[result].at.or(*deliver_to);
                let is_there = store
                    .is_none_or(|store| self.copies.contains(&((position, result), Node::Store(store), 0)));
                require(is_there, || format!("`{}` is never delivered", self.name((position, result))))?;
            }
        }
        Ok(())
    }
}
