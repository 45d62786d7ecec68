//! What is left of a workflow, as a workflow of its own for a planner.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::{
    DagBuilder, Dataset, DatasetId, Submission, Task, TaskId, Whereabouts, Workflow,
};
use cumulo_model::{Id, IdVec, Time};
use rustc_hash::FxHashMap;

use super::WorkflowContext;
use super::copies::LiveCopy;
use super::homes::Status;
use crate::workflow::prepared::PreparedWorkflow;
use crate::workflow::vm_sets::VmSet;

/// The VMs on offer for each task that can be planned.
type Plannable = FxHashMap<TaskId, Arc<VmSet>>;

/// Some of a workflow's tasks or datasets, numbered afresh in the same order.
struct Part<I> {
    real: IdVec<I, I>,
    renamed: FxHashMap<I, I>,
}

impl<I: Id + Ord + std::hash::Hash> Part<I> {
    fn of(ids: impl Iterator<Item = I>) -> Part<I> {
        let mut real: Vec<I> = ids.collect();
        real.sort_unstable();
        real.dedup();
        let real = IdVec::from(real);
        Part { renamed: real.entries().map(|(new, &old)| (old, new)).collect(), real }
    }

    fn get(&self, old: I) -> Option<I> {
        self.renamed.get(&old).copied()
    }

    /// The entries that concern it, under its ids.
    fn select<T: Clone>(&self, map: &BTreeMap<I, T>) -> BTreeMap<I, T> {
        self.real.entries().filter_map(|(new, old)| Some((new, map.get(old)?.clone()))).collect()
    }
}

/// The tasks that have yet to start and can be planned now.
pub(super) struct Remainder {
    pub prepared: Arc<PreparedWorkflow>,
    /// Each task's id in the whole workflow.
    pub real: IdVec<TaskId, TaskId>,
}

impl WorkflowContext<'_> {
    /// When a task that holds its slots is expected to end.
    fn expected_end(&self, task: TaskId) -> Option<(VmId, Time)> {
        let state = &self.state.tasks[task];
        Some((state.vm?, self.cloud.expected_end(state.hold?)))
    }

    /// A task can be planned if it has VMs on offer, and waits only for such tasks.
    pub(super) fn plannable(&mut self) -> Plannable {
        let positions = self.positions();
        let mut waiting = self.tasks_in_window();
        waiting.retain(|&task| self.state.tasks[task].is_waiting());
        waiting.sort_unstable_by_key(|&task| positions[task]);
        let dag = self.prepared.dag();
        let platform = self.cloud.platform();
        let availability = self.shared.calendar.availability(self.cloud, self.prepared);
        let mut sets = BTreeMap::<(u32, Option<DatacenterId>), Arc<VmSet>>::new();
        let mut plannable = Plannable::with_capacity_and_hasher(waiting.len(), Default::default());
        for &task in &waiting {
            let will_run =
                |other: TaskId| plannable.contains_key(&other) || self.state.tasks[other].hold.is_some();
            let can_get = |&input: &DatasetId| match self.state.data[input].status {
                Status::Present | Status::Coming => true,
                Status::Stranded => false,
                Status::Absent => dag.writer(input).is_some_and(will_run),
            };
            let mut parents = dag.parents(task).iter();
            if !parents.all(|&parent| self.state.tasks[parent].has_finished || will_run(parent))
                || !dag.inputs(task).iter().all(can_get)
            {
                continue;
            }
            let all = &self.prepared.eligible[task];
            let site = self.state.sites.site(task);
            let id = sets.len();
            let set = sets.entry((all.id, site)).or_insert_with(|| {
                let may_use = |&vm: &VmId| {
                    availability.is_on_offer(vm) && site.is_none_or(|site| platform.vm(vm).datacenter == site)
                };
                Arc::new(VmSet::new(
                    id as u32,
                    all.vms.iter().copied().filter(may_use).collect(),
                    platform,
                    &self.shared.sets.order,
                ))
            });
            if !set.vms.is_empty() {
                plannable.insert(task, set.clone());
            }
        }
        self.align_colocation_sets(&mut plannable, sets.len() as u32);
        plannable
    }

    /// Keeps each colocation set that has no datacenter yet to the datacenters that all of its plannable tasks can use.
    /// A task that shares none with those before it is left out, with all that waits for it.
    fn align_colocation_sets(&self, plannable: &mut Plannable, mut next_id: u32) {
        if self.prepared.colocation_sets.is_empty() {
            return;
        }
        let dag = self.prepared.dag();
        let platform = self.cloud.platform();
        let mut common = BTreeMap::<TaskId, Vec<DatacenterId>>::new();
        let mut dropped = IdVec::<TaskId, bool>::filled(self.state.tasks.len(), false);
        for &task in dag.topological_order() {
            let Some(set) = plannable.get(&task) else { continue };
            dropped[task] = dag.parents(task).iter().any(|&parent| dropped[parent]);
            if let Some(colocation_set) = self.prepared.colocation_sets[task].filter(|_| !dropped[task]) {
                let sites = common.entry(colocation_set).or_insert_with(|| set.datacenters.clone());
                dropped[task] = !sites.iter().any(|site| set.datacenters.contains(site));
                sites.retain(|site| dropped[task] || set.datacenters.contains(site));
            }
        }
        for task in dropped.ids() {
            let sites =
                self.prepared.colocation_sets[task].and_then(|colocation_set| common.get(&colocation_set));
            let set = match (plannable.remove(&task).filter(|_| !dropped[task]), sites) {
                (Some(set), Some(sites)) if set.datacenters != *sites => {
                    let vms =
                        set.vms.iter().copied().filter(|&vm| sites.contains(&platform.vm(vm).datacenter));
                    next_id += 1;
                    Some(Arc::new(VmSet::new(next_id, vms.collect(), platform, &self.shared.sets.order)))
                }
                (set, _) => set,
            };
            plannable.extend(set.map(|set| (task, set)));
        }
    }

    pub(super) fn remainder(&mut self) -> Remainder {
        let plannable = self.plannable();
        let tasks = Part::of(plannable.keys().copied());
        let dag = self.prepared.dag();
        let used = |&task: &TaskId| dag.inputs(task).iter().copied().chain(self.to_write(task, &tasks));
        let datasets = Part::of(tasks.real.iter().flat_map(used));
        let submission = Submission {
            workflow: self.part_of_workflow(&tasks, &datasets),
            start: self.cloud.now(),
            ..self.prepared.submission.clone()
        };
        let eligible = tasks.real.iter().map(|task| plannable[task].clone()).collect();
        let mut first_of_set = BTreeMap::new();
        let colocation_set = |(new, old): (TaskId, &TaskId)| {
            self.prepared.colocation_sets.get(old.index()).map(|colocation_set| {
                colocation_set.map(|colocation_set| *first_of_set.entry(colocation_set).or_insert(new))
            })
        };
        let colocation_sets = Arc::new(tasks.real.entries().filter_map(colocation_set).collect());
        let origins = IdVec::filled(datasets.real.len(), None);
        let mut prepared =
            PreparedWorkflow::new(submission, eligible, colocation_sets, origins, self.cloud.platform());
        prepared.replicas = datasets.select(&self.prepared.replicas);
        for (&dataset, replicas) in &mut prepared.replicas {
            replicas.are_copied &= prepared.submission.workflow.dag.writer(dataset).is_some();
        }
        if let Some(window) = &mut self.state.plan.window {
            let kept = std::mem::take(&mut window.kept);
            prepared.kept_vms = tasks.real.iter().map(|task| kept.get(task).copied()).collect();
        }
        let now = self.cloud.now();
        for (input, &real) in datasets.real.entries() {
            if prepared.dag().writer(input).is_some() {
                continue;
            }
            let copies = self.state.copies.live(real, self.cloud);
            let (home, time) = self.locate(real, &copies);
            prepared.origins[input] = Some(home);
            prepared.late.extend((time > now).then_some((input, time)));
            for copy in copies {
                let reader = copy.reader.and_then(|reader| tasks.get(reader));
                if reader.is_some() == copy.reader.is_some() && self.cloud.vm(copy.vm).is_open() {
                    prepared.fetched.insert((input, reader, copy.vm), copy.due.unwrap_or(now).max(now));
                }
            }
        }
        Remainder { prepared: Arc::new(prepared), real: tasks.real }
    }

    /// A task's outputs that do not exist. One that is read only beyond the window must not pass for a result to deliver.
    fn to_write(&self, task: TaskId, tasks: &Part<TaskId>) -> impl Iterator<Item = DatasetId> {
        let dag = self.prepared.dag();
        let passes_for_result = move |output: DatasetId| {
            let readers = dag.readers(output);
            self.prepared.submission.deliver_to.is_some()
                && self.prepared.destination(output).is_none()
                && readers.iter().all(|&reader| tasks.get(reader).is_none())
                && readers.iter().any(|&reader| self.state.tasks[reader].is_beyond_window)
        };
        let outputs = dag.outputs(task).iter().copied();
        outputs.filter(move |&output| {
            self.state.data[output].status == Status::Absent && !passes_for_result(output)
        })
    }

    fn part_of_workflow(&self, tasks: &Part<TaskId>, datasets: &Part<DatasetId>) -> Workflow {
        let whole = &self.prepared.submission.workflow;
        let now = self.cloud.now();
        let mut builder = DagBuilder::default();
        let mut asked = Vec::with_capacity(tasks.real.len());
        for (new, &old) in tasks.real.entries() {
            builder.task_names.push(&whole.dag.task_names()[old]);
            builder.reads.extend(whole.dag.inputs(old).iter().map(|input| (new, datasets.renamed[input])));
            builder.writes.extend(self.to_write(old, tasks).map(|output| (new, datasets.renamed[&output])));
            let parents =
                whole.dag.parents(old).iter().filter(|&&parent| !self.state.tasks[parent].has_finished);
            builder.after.extend(parents.clone().filter_map(|&parent| Some((new, tasks.get(parent)?))));
            let ends = parents.filter_map(|&parent| self.expected_end(parent)).map(|(_, end)| end);
            let release = Duration::between(now, ends.fold(self.prepared.release_time(old), Time::max));
            asked.push(Task { release, ..whole.tasks[old].clone() });
        }
        for &old in datasets.real.iter() {
            builder.dataset_names.push(&whole.dag.dataset_names()[old]);
        }
        let dag = builder.build().expect("a part of an acyclic graph has no cycle");
        let described =
            datasets.real.iter().map(|&old| Dataset { from: None, ..whole.datasets[old] }).collect();
        let whereabouts = Whereabouts {
            replicas: datasets.select(&whole.whereabouts.replicas),
            residency: datasets.select(&whole.whereabouts.residency),
        };
        Workflow { whereabouts: Arc::new(whereabouts), ..Workflow::new(dag, asked, described) }
    }

    /// Where an input is that no task of the remainder writes, and from when.
    fn locate(&self, input: DatasetId, copies: &[LiveCopy]) -> (Node, Time) {
        let platform = self.cloud.platform();
        let now = self.cloud.now();
        let data = &self.state.data[input];
        let writer = self.prepared.dag().writer(input);
        match (data.status, writer.and_then(|writer| self.expected_end(writer))) {
            (Status::Absent, Some((vm, end))) => (Node::Vm(vm), end),
            (Status::Coming, _) => {
                let source =
                    writer.and_then(|writer| self.state.histories.get(writer.index())?.last_vm).map(Node::Vm);
                let source = source.or(self.prepared.starts_away(input).map(Node::Store));
                let moving = source
                    .and_then(|source| platform.transfer_time(source, data.home, self.prepared.size(input)));
                (
                    data.home,
                    now + moving.unwrap_or_default() + self.prepared.copy_time(input, data.home, platform),
                )
            }
            _ if data.has_lost_home(self.cloud) || self.is_lost(input) => {
                (self.heir(input, copies).map_or(data.home, Node::Vm), now)
            }
            _ => (data.home, now),
        }
    }
}
