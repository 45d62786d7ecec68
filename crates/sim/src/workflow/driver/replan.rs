//! Asking a planner: about the whole workflow when it starts, and about what is left when VMs come or go.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::{DagBuilder, Dataset, DatasetId, Submission, Task, TaskId, Workflow};
use cumulo_model::{Id, IdVec, Time};

use super::state::{Phase, Status};
use super::{Active, Policies};
use crate::workflow::PlanView;
use crate::workflow::job::Job;
use crate::workflow::view::is_on_offer;
use crate::workflow::vm_sets::VmSet;

/// The tasks that have yet to start and can be planned now, as a workflow of their own.
struct Remainder {
    job: Arc<Job>,
    /// Each task's id in the whole workflow.
    real: IdVec<TaskId, TaskId>,
}

impl Active<'_> {
    fn note_vms_off_offer(&mut self) {
        if self.shared.fragile {
            self.state.lacking.clear();
            let vms = self.cloud.platform().vms().iter();
            self.state.unknown_to_plan = vms.filter(|&vm| !is_on_offer(self.cloud, vm)).collect();
        }
    }

    pub(super) fn first_plan(&mut self) {
        self.note_vms_off_offer();
        let is_planned = if self.state.unknown_to_plan.is_empty() {
            self.ask_planner(self.job, |task| task, &BTreeMap::new())
        } else {
            self.plan_again()
        };
        let Policies::Asked { scheduler, .. } = &mut self.shared.policies else { return };
        if !is_planned {
            self.state.unknown_to_plan.clear();
            let view = Active::view(self.job, self.cloud, &self.shared.sets, self.shared.cache);
            self.state.priorities = scheduler.priorities(&view).unwrap_or_default();
        }
    }

    /// Returns whether the scheduler is a planner.
    pub(super) fn plan_again(&mut self) -> bool {
        self.note_vms_off_offer();
        let remainder = self.remainder();
        // A task that had its VM only for a last copy there is either in the new plan, or waits without a VM.
        self.state.tasks.iter_mut().filter(|task| task.is_waiting()).for_each(|task| task.vm = None);
        if remainder.real.is_empty() && self.state.is_planned {
            return true;
        }
        self.ask_planner(&remainder.job, |task| remainder.real[task], &self.busy_until())
    }

    fn ask_planner(
        &mut self,
        job: &Arc<Job>,
        real: impl Fn(TaskId) -> TaskId,
        busy_until: &BTreeMap<VmId, Time>,
    ) -> bool {
        let Policies::Asked { scheduler, .. } = &mut self.shared.policies else { return false };
        let is_whole = job.eligible.len() == self.job.eligible.len();
        let is_first = is_whole && self.state.planned_finish.is_none();
        let view = PlanView {
            busy_until,
            is_first,
            ..Active::view(job, self.cloud, &self.shared.sets, self.shared.cache)
        };
        let plan = match scheduler.plan(&view) {
            Ok(Some(plan)) => plan,
            Ok(None) if !self.state.is_planned => return false,
            Ok(None) => {
                self.break_rules("the scheduler planned the workflow, but not what is left of it".to_owned());
                return true;
            }
            Err(problem) => {
                self.cloud.abort(problem.or_at(cumulo_model::KeyPath::new("policies").key("scheduler")));
                return true;
            }
        };
        match plan.order(job, self.cloud.platform()) {
            Ok(order) => self.adopt(&order, real),
            Err(cause) => self.break_rules(cause),
        }
        if is_first {
            self.state.planned_finish = Some(plan.finish);
            self.state.first_plan = if self.cloud.wants_details() { plan.assignments } else { Vec::new() };
        }
        true
    }

    /// When a running task is expected to end, going by its estimate.
    fn expected_end(&self, task: TaskId) -> Option<(VmId, Time)> {
        let (state, platform) = (&self.state.tasks[task], self.cloud.platform());
        let vm = state.vm.filter(|_| state.phase == Phase::Running)?;
        let end = state.start + self.job.duration(task, platform.group_of(vm), 1.0, platform);
        Some((vm, end.max(self.cloud.now())))
    }

    fn busy_until(&self) -> BTreeMap<VmId, Time> {
        let mut first_ends = BTreeMap::<VmId, Time>::new();
        for (vm, end) in self.state.tasks.ids().filter_map(|task| self.expected_end(task)) {
            if self.cloud.vm(vm).free().slots == 0 {
                first_ends.entry(vm).and_modify(|first| *first = end.min(*first)).or_insert(end);
            }
        }
        first_ends
    }

    /// The VMs on offer for each task that can be planned: one that has some, and waits only for such tasks.
    fn plannable(&self) -> IdVec<TaskId, Option<Arc<VmSet>>> {
        let (dag, platform) = (self.job.dag(), self.cloud.platform());
        let mut sets = BTreeMap::<(u32, Option<VmId>, Option<DatacenterId>), Arc<VmSet>>::new();
        let mut plannable = IdVec::<TaskId, Option<Arc<VmSet>>>::filled(self.state.tasks.len(), None);
        for &task in dag.topological_order().iter().filter(|&&task| self.state.tasks[task].is_waiting()) {
            let will_run =
                |other: TaskId| plannable[other].is_some() || self.state.tasks[other].phase == Phase::Running;
            let can_get = |&input: &DatasetId| match self.state.data[input].status {
                Status::Present | Status::Coming => true,
                Status::Stranded => false,
                Status::Absent => {
                    dag.writer(input).is_some_and(will_run)
                        || self.state.has_fetched(task, input, self.shared.cache, self.cloud)
                }
            };
            let mut parents = dag.parents(task).iter();
            if !parents.all(|&parent| self.state.tasks[parent].has_finished || will_run(parent))
                || !dag.inputs(task).iter().all(can_get)
            {
                continue;
            }
            let (all, anchor, site, id) = (
                &self.job.eligible[task],
                self.state.tasks[task].vm,
                self.state.sites.site(task),
                sets.len(),
            );
            let set = sets.entry((all.id, anchor, site)).or_insert_with(|| {
                let may_use = |&vm: &VmId| {
                    is_on_offer(self.cloud, vm)
                        && anchor.is_none_or(|anchor| anchor == vm)
                        && site.is_none_or(|site| platform.vm(vm).datacenter == site)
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
        self.align_circles(&mut plannable, sets.len() as u32);
        plannable
    }

    /// Keeps each circle that has no datacenter yet to the datacenters that all of its plannable tasks can use.
    /// A task that shares none with those before it is left out, with all that waits for it.
    fn align_circles(&self, plannable: &mut IdVec<TaskId, Option<Arc<VmSet>>>, mut next_id: u32) {
        if self.job.circles.is_empty() {
            return;
        }
        let (dag, platform) = (self.job.dag(), self.cloud.platform());
        let mut common = BTreeMap::<TaskId, Vec<DatacenterId>>::new();
        let mut dropped = IdVec::<TaskId, bool>::filled(plannable.len(), false);
        for &task in dag.topological_order() {
            let Some(set) = &plannable[task] else { continue };
            dropped[task] = dag.parents(task).iter().any(|&parent| dropped[parent]);
            if let Some(circle) = self.job.circles[task].filter(|_| !dropped[task]) {
                let sites = common.entry(circle).or_insert_with(|| set.datacenters.clone());
                dropped[task] = !sites.iter().any(|site| set.datacenters.contains(site));
                sites.retain(|site| dropped[task] || set.datacenters.contains(site));
            }
        }
        for task in plannable.ids() {
            let sites = self.job.circles[task].and_then(|circle| common.get(&circle));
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

    fn remainder(&self) -> Remainder {
        let plannable = self.plannable();
        let real: IdVec<TaskId, TaskId> = plannable.ids().filter(|&task| plannable[task].is_some()).collect();
        let mut renamed = IdVec::<TaskId, Option<TaskId>>::filled(plannable.len(), None);
        real.entries().for_each(|(new, &old)| renamed[old] = Some(new));
        let (whole, now) = (&self.job.submission.workflow, self.cloud.now());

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
            let release = Duration::between(now, ends.fold(self.job.release_time(old), Time::max));
            tasks.push(Task { release, ..whole.tasks[old].clone() });
        }
        let dag = builder.build().expect("a part of an acyclic graph has no cycle");
        let datasets = whole.datasets.iter().map(|dataset| Dataset { from: None, ..*dataset }).collect();
        let submission = Submission {
            workflow: Workflow::new(dag, tasks, datasets),
            start: now,
            ..self.job.submission.clone()
        };

        let eligible = plannable.into_vec().into_iter().flatten().collect();
        let mut first_of_circle = BTreeMap::new();
        let circle = |(new, old): (TaskId, &TaskId)| {
            self.job
                .circles
                .get(old.index())
                .map(|circle| circle.map(|circle| *first_of_circle.entry(circle).or_insert(new)))
        };
        let circles = Arc::new(real.entries().filter_map(circle).collect());
        let origins = IdVec::filled(whole.datasets.len(), None);
        let mut job = Job::new(submission, eligible, circles, origins, self.cloud.platform());
        self.locate_inputs(&mut job, &real);
        Remainder { job: Arc::new(job), real }
    }

    /// Fills in where the inputs are that no task of the remainder writes.
    fn locate_inputs(&self, job: &mut Job, real: &IdVec<TaskId, TaskId>) {
        let (platform, now) = (self.cloud.platform(), self.cloud.now());
        for (&task, &input) in
            real.iter().flat_map(|task| std::iter::repeat(task).zip(self.job.dag().inputs(*task)))
        {
            let fetched_by = self.state.tasks[task]
                .vm
                .filter(|_| self.state.has_fetched(task, input, self.shared.cache, self.cloud));
            job.fetched.extend(fetched_by.map(|vm| (input, vm)));
            if job.dag().writer(input).is_some() {
                continue;
            }
            let (data, writer) = (&self.state.data[input], self.job.dag().writer(input));
            let (home, time) = match (data.status, writer.and_then(|writer| self.expected_end(writer))) {
                (Status::Absent, Some((vm, end))) => (Node::Vm(vm), end),
                (Status::Absent, None) => (fetched_by.map_or(data.home, Node::Vm), now),
                (Status::Coming, _) => {
                    let source = writer.and_then(|writer| self.state.tasks[writer].last_vm).map(Node::Vm);
                    let source = source.or(self.job.starts_away(input).map(Node::Store));
                    let moving = source
                        .and_then(|source| platform.transfer_time(source, data.home, self.job.size(input)));
                    (data.home, now + moving.unwrap_or_default())
                }
                _ => (data.home, now),
            };
            job.origins[input] = Some(home);
            job.late.extend((time > now).then_some((input, time)));
        }
    }
}
