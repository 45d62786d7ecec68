//! The workflows' metrics and tables, and why any task is unfinished.

use std::collections::BTreeMap;

use cumulo_model::Time;
use cumulo_model::metric::workflows as metric;
use cumulo_model::outcome::{Figure, Outcome, Table};
use cumulo_model::platform::{DatacenterId, Node, Platform};
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::{DatasetId, TaskId};

use super::homes::Status;
use super::scores::Fate;
use super::state::{History, Phase, WorkflowState};
use super::{Policies, WorkflowDriver};
use crate::Cloud;
use crate::cloud::Way;
use crate::workflow::prepared::PreparedWorkflow;
use crate::workflow::{Rehearsal, RehearsedTask};

/// How many names a message lists before it only counts.
const NAMED: usize = 10;

/// What is counted as the run goes.
#[derive(Clone, Debug, Default)]
pub(super) struct WorkflowTally {
    pub completed: u64,
    pub rejected: u64,
    pub aborted: u64,
    pub retries: u64,
    /// Seconds.
    pub wasted: f64,
    /// Seconds from start to end, summed over the workflows that have ended.
    pub turnaround: f64,
    /// The workflow, the dataset, and the datacenters that it went from and to; and the dataset's name.
    pub derived_that_left: BTreeMap<(u32, DatasetId, DatacenterId, DatacenterId), String>,
    pub has_fixed_data: bool,
    /// The workflows whose first plan has an end, and the latest of those.
    pub planned: (usize, Time),
    pub stranded: Vec<String>,
    pub warnings: Vec<String>,
    pub figures: Vec<Figure>,
}

impl WorkflowTally {
    pub fn count_plan(&mut self, finish: Time) {
        if finish < Time::NEVER {
            self.planned = (self.planned.0 + 1, self.planned.1.max(finish));
        }
    }
}

impl WorkflowDriver {
    fn workflows(&self) -> impl Iterator<Item = (&PreparedWorkflow, &WorkflowState)> + Clone {
        self.workflows.alive().map(|workflow| (&*workflow.prepared, &workflow.state))
    }

    /// How a rehearsal went, without its cost, or `None` if it did not finish.
    pub(in crate::workflow) fn rehearsal(&self, finish: Time) -> Option<Rehearsal> {
        let state = self.workflows().next().filter(|_| self.shared.unfinished_workflows == 0)?.1;
        let task = |task: &History| RehearsedTask {
            start: task.start,
            finish: task.finish,
            enabled_by: task.enabled_by,
        };
        Some(Rehearsal {
            finish,
            cost: Money::default(),
            share: None,
            last: state.last,
            tasks: state.histories.iter().map(task).collect(),
        })
    }

    pub(super) fn report(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report_tasks(cloud, outcome);
        self.report_scores(cloud, outcome);
        self.report_derived_data(cloud, outcome);
        self.report_unfinished(cloud, outcome);
        outcome.warnings.append(&mut self.shared.tally.warnings);
        if let Policies::Asked(scheduler) = &mut self.shared.policies {
            outcome.warnings.extend(scheduler.verdict(&outcome.metrics));
            scheduler.report(outcome);
        }
        if cloud.wants_details() {
            outcome
                .tables
                .extend([self.task_table(cloud.platform()), self.placement_table(cloud.platform())]);
            outcome.tables.push(self.workflow_table(cloud));
            outcome.tables.extend(self.plan_table(cloud.platform()));
            outcome.figures.append(&mut self.shared.tally.figures);
        }
    }

    fn report_tasks(&self, cloud: &Cloud, outcome: &mut Outcome) {
        let tally = &self.shared.tally;
        let total: u64 = self.submitted().map(|id| self.workflows.tasks(id)).sum();
        let unended = self
            .workflows()
            .map(|(_, state)| state)
            .filter(|state| state.is_under_way)
            .flat_map(|state| state.tasks.iter());
        let failed = unended.filter(|task| task.phase == Phase::Failed && !task.has_finished).count() as u64;
        let bound = Duration::between(Time::ZERO, self.shared.lower_bound.time(cloud.platform()));
        let planned = (tally.planned.0 == self.submitted().count()).then_some(tally.planned.1);

        let metrics = &mut outcome.metrics;
        metrics.set(&metric::TASKS_COMPLETED, tally.completed as f64);
        metrics.set(&metric::TASKS_FAILED, failed as f64);
        let dropped = tally.rejected + tally.aborted;
        if dropped > 0 {
            metrics.set(&metric::TASKS_REJECTED, tally.rejected as f64);
            metrics.set(&metric::TASKS_ABORTED, tally.aborted as f64);
        }
        metrics.set(&metric::TASKS_UNFINISHED, (total - tally.completed - failed - dropped) as f64);
        metrics.set(&metric::LOWER_BOUND, bound.seconds());
        if let Some(finish) = planned {
            metrics.set(&metric::PLANNED_MAKESPAN, finish.seconds());
        }
        metrics.set(&metric::WASTED, tally.wasted);
        metrics.set(&metric::TASK_RETRIES, tally.retries as f64);
    }

    fn report_derived_data(&self, cloud: &Cloud, outcome: &mut Outcome) {
        if !self.shared.tally.has_fixed_data {
            return;
        }
        let moves = &self.shared.tally.derived_that_left;
        let datasets: BTreeMap<_, &str> = moves
            .iter()
            .map(|(&(workflow, dataset, ..), name)| ((workflow, dataset), name.as_str()))
            .collect();
        outcome.metrics.set(&metric::DERIVED_DATASETS_LEFT, datasets.len() as f64);
        if !datasets.is_empty() {
            let names: Vec<&str> = datasets.values().take(NAMED).copied().collect();
            let more = if datasets.len() > NAMED {
                format!(" and {} more", datasets.len() - NAMED)
            } else {
                String::new()
            };
            outcome.warnings.push(format!(
                "data derived from fixed data left its datacenter: `{}`{more}; mark it `fixed` to keep it there, or give its source a `residency`",
                names.join("`, `")
            ));
        }
        if cloud.wants_details() {
            let site = |datacenter| cloud.platform().node_name(Node::Store(datacenter)).into();
            let mut table = Table::new("derived", &["dataset", "from", "to", "workflow"]);
            for (&(workflow, _, from, to), name) in moves {
                let owner = self.workflows[workflow].prepared.submission.name.as_str();
                table.push([name.as_str().into(), site(from), site(to), owner.into()]);
            }
            outcome.tables.push(table);
        }
    }

    fn report_unfinished(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let mut reasons = std::mem::take(&mut self.shared.tally.stranded);
        let mut behind = 0;
        for (prepared, state) in self.workflows().filter(|(_, state)| state.is_under_way) {
            let workflow = &prepared.submission.name;
            for task in state.tasks.ids().filter(|&task| state.tasks[task].phase != Phase::Done) {
                match why_stuck(prepared, state, task, cloud) {
                    Some(reason) => reasons.push(format!(
                        "{workflow}: the task `{}` {reason}",
                        &prepared.dag().task_names()[task]
                    )),
                    None => behind += 1,
                }
            }
            for dataset in state.data.ids().filter(|&dataset| state.data[dataset].status == Status::Coming) {
                let name = &prepared.dag().dataset_names()[dataset];
                let home = state.data[dataset].home;
                let copies = prepared.copies_to_make(dataset).iter().copied().map(Node::Store);
                let cut_off = copies
                    .filter(|_| state.copying.contains_key(&dataset))
                    .find(|&copy| cloud.way(home, copy) != Way::Up);
                let store = cloud.platform().node_name(cut_off.unwrap_or(home));
                reasons.push(format!(
                    "{workflow}: `{name}` cannot reach `{store}`, since its route is down for good"
                ));
            }
        }
        let unnamed = reasons.len().saturating_sub(NAMED);
        reasons.truncate(NAMED);
        outcome.unfinished.append(&mut reasons);
        outcome
            .unfinished
            .extend((unnamed > 0).then(|| format!("{unnamed} more tasks or datasets are stuck")));
        outcome.unfinished.extend((behind > 0).then(|| format!("tasks that wait for those: {behind}")));
    }

    fn task_table(&self, platform: &Platform) -> Table {
        const COLUMNS: &[&str] = &[
            "workflow",
            "task",
            "vm",
            "start_s",
            "finish_s",
            "ready_s",
            "datacenter",
            "cores",
            "retries",
            "status",
        ];
        let mut table = Table::new("tasks", COLUMNS);
        for (prepared, state) in self.workflows() {
            for (id, task) in state.tasks.entries() {
                let history = state.histories[id];
                let vm = history.last_vm.filter(|_| task.phase == Phase::Done);
                let status = match task.phase {
                    Phase::Done => "completed",
                    Phase::Failed => "failed",
                    Phase::Dropped if state.end.is_some_and(|end| end.0 == Fate::Rejected) => "rejected",
                    Phase::Dropped => "aborted",
                    _ => "unfinished",
                };
                table.push([
                    prepared.submission.name.as_str().into(),
                    prepared.dag().task_names()[id].into(),
                    vm.map(|vm| platform.vm_name(vm)).into(),
                    vm.map(|_| history.start).into(),
                    vm.map(|_| history.finish).into(),
                    Some(task.ready).filter(|&ready| ready < Time::NEVER).into(),
                    vm.map(|vm| platform.datacenters()[platform.vm(vm).datacenter].name.as_str()).into(),
                    u64::from(prepared.claim(id).slots).into(),
                    u64::from(history.retries).into(),
                    status.into(),
                ]);
            }
        }
        table
    }

    /// Each dataset's last home, and its replicas.
    fn placement_table(&self, platform: &Platform) -> Table {
        let mut table = Table::new("placement", &["dataset", "datacenter", "vm", "bytes", "workflow"]);
        for (prepared, state) in self.workflows() {
            let was_written = |dataset| {
                prepared.dag().writer(dataset).is_none_or(|writer| state.tasks[writer].has_finished)
            };
            for (dataset, data) in state.data.entries().filter(|&(dataset, _)| was_written(dataset)) {
                let replicas = prepared.replicas_of(dataset).iter().copied().map(Node::Store);
                for home in [data.home].into_iter().chain(replicas) {
                    table.push([
                        prepared.dag().dataset_names()[dataset].into(),
                        platform.datacenters()[platform.datacenter_of(home)].name.as_str().into(),
                        matches!(home, Node::Vm(_)).then(|| platform.node_name(home)).into(),
                        prepared.size(dataset).into(),
                        prepared.submission.name.as_str().into(),
                    ]);
                }
            }
        }
        table
    }

    /// The first plans, in the form that the `plan` scheduler reads.
    fn plan_table(&self, platform: &Platform) -> Option<Table> {
        let plans = self
            .workflows()
            .filter_map(|(prepared, state)| Some((prepared, state.plan.first_plan.as_ref()?)));
        let has_lease_times = plans.clone().any(|(_, plan)| !plan.lease_times.is_empty());
        let columns = &["workflow", "task", "vm", "lease_s"][..if has_lease_times { 4 } else { 3 }];
        let mut table = Table::new("plan", columns);
        for (prepared, plan) in plans {
            for step in &plan.assignments {
                let workflow = prepared.submission.name.as_str().into();
                let task = prepared.dag().task_names()[step.task].into();
                let vm = platform.vm_name(step.vm).into();
                if has_lease_times {
                    let lease = plan.lease_times.get(&step.vm);
                    let after = lease.map(|&time| Duration::between(prepared.submission.start, time));
                    table.push([workflow, task, vm, after.into()]);
                } else {
                    table.push([workflow, task, vm]);
                }
            }
        }
        let has_rows = table.rows().len() > 0;
        has_rows.then_some(table)
    }
}

/// Why a task cannot go on, or `None` if it only waits for another that cannot.
fn why_stuck(
    prepared: &PreparedWorkflow,
    state: &WorkflowState,
    id: TaskId,
    cloud: &Cloud,
) -> Option<String> {
    let task = &state.tasks[id];
    let not_there = |&&input: &&DatasetId| state.data[input].status != Status::Present;
    let reason = match task.phase {
        Phase::Failed => {
            return Some(format!("failed: it was lost to faults {} times", state.histories[id].retries + 1));
        }
        Phase::Blocked | Phase::Done | Phase::Running | Phase::Dropped => return None,
        _ if prepared.dag().inputs(id).iter().any(|input| not_there(&input)) => return None,
        _ if task.fetching && task.missing > 0 => "cannot get its inputs, since their route is down for good",
        _ if task.vm.is_some() && !task.has_turn => return None,
        _ if prepared.eligible[id].vms.iter().all(|&vm| cloud.vm(vm).is_faulty()) => {
            "cannot start: every VM that may run it is down for good"
        }
        _ => "cannot start: no VM that it may use will be leased, or have room for it",
    };
    Some(reason.to_owned())
}
