//! What is left of a workflow, as a workflow of its own for a planner.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::{DagBuilder, Dataset, DatasetId, Submission, Task, TaskId, Workflow};
use cumulo_model::{Id, IdVec, Time};

use super::WorkflowContext;
use super::homes::Status;
use crate::workflow::prepared::PreparedWorkflow;
use crate::workflow::vm_sets::VmSet;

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

    /// The VMs on offer for each task that can be planned: one that has some, and waits only for such tasks.
    fn plannable(&self) -> IdVec<TaskId, Option<Arc<VmSet>>> {
        let dag = self.prepared.dag();
        let platform = self.cloud.platform();
        let availability = self.shared.calendar.availability(self.cloud);
        let mut sets = BTreeMap::<(u32, Option<DatacenterId>), Arc<VmSet>>::new();
        let mut plannable = IdVec::<TaskId, Option<Arc<VmSet>>>::filled(self.state.tasks.len(), None);
        for &task in dag.topological_order().iter().filter(|&&task| self.state.tasks[task].is_waiting()) {
            let will_run =
                |other: TaskId| plannable[other].is_some() || self.state.tasks[other].hold.is_some();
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
            plannable[task] = Some(set.clone()).filter(|set| !set.vms.is_empty());
        }
        self.align_colocation_sets(&mut plannable, sets.len() as u32);
        plannable
    }

    /// Keeps each colocation set that has no datacenter yet to the datacenters that all of its plannable tasks can use.
    /// A task that shares none with those before it is left out, with all that waits for it.
    fn align_colocation_sets(&self, plannable: &mut IdVec<TaskId, Option<Arc<VmSet>>>, mut next_id: u32) {
        if self.prepared.colocation_sets.is_empty() {
            return;
        }
        let dag = self.prepared.dag();
        let platform = self.cloud.platform();
        let mut common = BTreeMap::<TaskId, Vec<DatacenterId>>::new();
        let mut dropped = IdVec::<TaskId, bool>::filled(plannable.len(), false);
        for &task in dag.topological_order() {
            let Some(set) = &plannable[task] else { continue };
            dropped[task] = dag.parents(task).iter().any(|&parent| dropped[parent]);
            if let Some(colocation_set) = self.prepared.colocation_sets[task].filter(|_| !dropped[task]) {
                let sites = common.entry(colocation_set).or_insert_with(|| set.datacenters.clone());
                dropped[task] = !sites.iter().any(|site| set.datacenters.contains(site));
                sites.retain(|site| dropped[task] || set.datacenters.contains(site));
            }
        }
        for task in plannable.ids() {
            let sites =
                self.prepared.colocation_sets[task].and_then(|colocation_set| common.get(&colocation_set));
            plannable[task] = match (plannable[task].take().filter(|_| !dropped[task]), sites) {
                (Some(set), Some(sites)) if set.datacenters != *sites => {
                    let vms =
                        set.vms.iter().copied().filter(|&vm| sites.contains(&platform.vm(vm).datacenter));
                    next_id += 1;
                    Some(Arc::new(VmSet::new(next_id, vms.collect(), platform, &self.shared.sets.order)))
                }
                (set, _) => set,
            };
        }
    }

    pub(super) fn remainder(&self) -> Remainder {
        let plannable = self.plannable();
        let real: IdVec<TaskId, TaskId> = plannable.ids().filter(|&task| plannable[task].is_some()).collect();
        let mut renamed = IdVec::<TaskId, Option<TaskId>>::filled(plannable.len(), None);
        for (new, &old) in real.entries() {
            renamed[old] = Some(new);
        }
        let whole = &self.prepared.submission.workflow;
        let now = self.cloud.now();

        let mut builder =
            DagBuilder { dataset_names: whole.dag.dataset_names().clone(), ..DagBuilder::default() };
        let mut tasks = Vec::with_capacity(real.len());
        for (new, &old) in real.entries() {
            builder.task_names.push(&whole.dag.task_names()[old]);
            builder.reads.extend(whole.dag.inputs(old).iter().map(|&input| (new, input)));
            let to_write = whole
                .dag
                .outputs(old)
                .iter()
                .filter(|&&output| self.state.data[output].status == Status::Absent);
            builder.writes.extend(to_write.map(|&output| (new, output)));
            let parents =
                whole.dag.parents(old).iter().filter(|&&parent| !self.state.tasks[parent].has_finished);
            builder.after.extend(parents.clone().filter_map(|&parent| Some((new, renamed[parent]?))));
            let ends = parents.filter_map(|&parent| self.expected_end(parent)).map(|(_, end)| end);
            let release = Duration::between(now, ends.fold(self.prepared.release_time(old), Time::max));
            tasks.push(Task { release, ..whole.tasks[old].clone() });
        }
        let dag = builder.build().expect("a part of an acyclic graph has no cycle");
        let datasets = whole.datasets.iter().map(|dataset| Dataset { from: None, ..*dataset }).collect();
        let submission = Submission {
            workflow: Workflow {
                whereabouts: whole.whereabouts.clone(),
                ..Workflow::new(dag, tasks, datasets)
            },
            start: now,
            ..self.prepared.submission.clone()
        };

        let eligible = plannable.into_vec().into_iter().flatten().collect();
        let mut first_of_set = BTreeMap::new();
        let colocation_set = |(new, old): (TaskId, &TaskId)| {
            self.prepared.colocation_sets.get(old.index()).map(|colocation_set| {
                colocation_set.map(|colocation_set| *first_of_set.entry(colocation_set).or_insert(new))
            })
        };
        let colocation_sets = Arc::new(real.entries().filter_map(colocation_set).collect());
        let origins = IdVec::filled(whole.datasets.len(), None);
        let mut prepared =
            PreparedWorkflow::new(submission, eligible, colocation_sets, origins, self.cloud.platform());
        prepared.replicas = self.prepared.replicas.clone();
        for (&dataset, replicas) in &mut prepared.replicas {
            replicas.are_copied &= prepared.submission.workflow.dag.writer(dataset).is_some();
        }
        self.locate_inputs(&mut prepared, &real);
        self.list_copies(&mut prepared, &renamed);
        Remainder { prepared: Arc::new(prepared), real }
    }

    /// Fills in where the inputs are that no task of the remainder writes.
    fn locate_inputs(&self, prepared: &mut PreparedWorkflow, real: &IdVec<TaskId, TaskId>) {
        let platform = self.cloud.platform();
        let now = self.cloud.now();
        let survivors = self.surviving_copies();
        for &input in real.iter().flat_map(|&task| self.prepared.dag().inputs(task)) {
            if prepared.dag().writer(input).is_some() {
                continue;
            }
            let data = &self.state.data[input];
            let writer = self.prepared.dag().writer(input);
            let (home, time) = match (data.status, writer.and_then(|writer| self.expected_end(writer))) {
                (Status::Absent, Some((vm, end))) => (Node::Vm(vm), end),
                (Status::Coming, _) => {
                    let source = writer.and_then(|writer| self.state.tasks[writer].last_vm).map(Node::Vm);
                    let source = source.or(self.prepared.starts_away(input).map(Node::Store));
                    let moving = source.and_then(|source| {
                        platform.transfer_time(source, data.home, self.prepared.size(input))
                    });
                    (
                        data.home,
                        now + moving.unwrap_or_default()
                            + self.prepared.copy_time(input, data.home, platform),
                    )
                }
                _ => (survivors.get(&input).map_or(data.home, |&vm| Node::Vm(vm)), now),
            };
            prepared.origins[input] = Some(home);
            prepared.late.extend((time > now).then_some((input, time)));
        }
    }

    /// Fills in the copies of those inputs that VMs have or are fetching.
    fn list_copies(&self, prepared: &mut PreparedWorkflow, renamed: &IdVec<TaskId, Option<TaskId>>) {
        let now = self.cloud.now();
        for copy in self.state.copies.live(|dataset| prepared.origins[dataset].is_some(), self.cloud) {
            let reader = copy.reader.and_then(|reader| renamed[reader]);
            if reader.is_some() == copy.reader.is_some() && self.cloud.vm(copy.vm).is_open() {
                prepared.fetched.insert((copy.dataset, reader, copy.vm), copy.due.unwrap_or(now).max(now));
            }
        }
    }
}
