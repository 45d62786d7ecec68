//! `plan`: the user's own assignment and order.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use cumulo_model::platform::VmId;
use cumulo_model::workflow::{Submission, TaskId};
use cumulo_model::{IdVec, Position, Problem, Time};
use cumulo_sim::workflow::{Plan, PlanView, Repair, Scheduler};
use schemars::JsonSchema;
use serde::Deserialize;

use super::planning::{Frontier, PartialSchedule, Placing, Pools};

/// How many of the waits that make up a deadlock its message spells out.
const WAITS_SHOWN: usize = 4;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// A CSV file with the columns `task` and `vm`, and optionally `workflow`, `order` and `lease_s`.
    file: PathBuf,
    /// The scenario's reader fills these in from the file. The empty name stands for any workflow.
    #[schemars(skip)]
    rows: BTreeMap<String, Vec<Row>>,
}

/// A task's name, its VM's number, its line, and the nanoseconds from the workflow's start until that VM is leased.
#[derive(Clone, Deserialize)]
struct Row(String, u32, usize, Option<u64>);

#[derive(Clone, Copy)]
struct Step {
    vm: VmId,
    line: usize,
}

/// The file's word on one workflow.
struct Wishes {
    steps: IdVec<TaskId, Step>,
    queues: IdVec<VmId, VecDeque<TaskId>>,
    lease_times: BTreeMap<VmId, Time>,
}

#[derive(Clone)]
struct Given(Parameters);

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    Ok(Box::new(Given(parameters)))
}

impl Scheduler for Given {
    fn repair(&self, _: &Submission) -> Repair {
        Repair::Keep
    }

    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let pools = Pools::new(view);
        let mut wishes = self.wishes(view)?;
        let mut schedule = PartialSchedule::new(view, &pools, Placing::Append);
        for (&vm, &time) in &wishes.lease_times {
            schedule.hold_until(vm, view.vm_up_if_leased_at(vm, time));
        }
        for task in self.feasible_order(view, &mut wishes)? {
            let Step { vm, line } = wishes.steps[task];
            let candidate = match schedule.best_among(task, |candidate| candidate == vm) {
                Some(candidate) => candidate,
                None if view.is_first_plan() && view.is_on_offer(vm) => {
                    let task = &view.workflow().dag.task_names()[task];
                    let vm = view.platform().vm_name(vm);
                    let help = "check the task's `cores`, `memory`, `vm` and `runtimes`, and any fixed data that it uses";
                    return Err(self.problem(line, format!("`{task}` cannot run on `{vm}`")).help(help));
                }
                // The VM is lost, or the task must now go elsewhere.
                None => schedule.best(task),
            };
            schedule.book(task, candidate);
        }
        Ok(Some(Plan { lease_times: wishes.lease_times, ..schedule.into_plan() }))
    }
}

impl Given {
    fn problem(&self, line: usize, message: String) -> Problem {
        Problem::in_file(&self.0.file, Some(Position { line, column: 1 }), message)
    }

    fn wishes(&self, view: &PlanView) -> Result<Wishes, Problem> {
        let workflow = view.submission().name.as_str();
        let names = view.workflow().dag.task_names();
        let stream = workflow.rsplit_once('#').map_or(workflow, |(stream, _)| stream);
        let rows = [workflow, stream, ""].into_iter().find_map(|name| self.0.rows.get(name));
        let ids: BTreeMap<&str, TaskId> =
            view.workflow().tasks.ids().map(|task| (&names[task], task)).collect();
        let mut steps = IdVec::<TaskId, Option<Step>>::filled(names.len(), None);
        let mut queues = IdVec::<VmId, VecDeque<_>>::filled(view.platform().vms().len(), VecDeque::new());
        let mut lease_times = BTreeMap::new();
        for &Row(ref name, vm, line, lease) in rows.into_iter().flatten() {
            if let Some(time) = lease.map(|after| view.terms().start.plus_nanos(after))
                && *lease_times.entry(VmId(vm)).or_insert(time) != time
            {
                let vm = view.platform().vm_name(VmId(vm));
                let problem = self.problem(line, format!("another row gives `{vm}` another `lease_s`"));
                return Err(problem.help("give each VM one lease time"));
            }
            // Cumulo writes an apostrophe before a name that a spreadsheet would take for a formula.
            let Some(&task) = ids.get(name.as_str()).or_else(|| ids.get(name.strip_prefix('\'')?)) else {
                if view.is_first_plan() {
                    let unknown = Problem::unknown("task", name, ids.keys().copied());
                    let message = format!("{} in the workflow `{workflow}`", unknown.message);
                    return Err(Problem { help: unknown.help, ..self.problem(line, message) });
                }
                continue;
            };
            if let Some(first) = steps[task].replace(Step { vm: VmId(vm), line }) {
                let problem = self.problem(line, format!("`{name}` is also planned on line {}", first.line));
                return Err(problem.help("keep one row for each task"));
            }
            queues[VmId(vm)].push_back(task);
        }
        let step = |(task, step): (TaskId, &Option<Step>)| {
            step.ok_or_else(|| {
                let cause = format!(
                    "the plan has no row for the task `{}` of the workflow `{workflow}`",
                    &names[task]
                );
                Problem::in_file(&self.0.file, None, cause).help("give every task a VM")
            })
        };
        Ok(Wishes { steps: steps.entries().map(step).collect::<Result<_, _>>()?, queues, lease_times })
    }

    /// Every task, after its parents and after the tasks before it on its VM.
    fn feasible_order(&self, view: &PlanView, wishes: &mut Wishes) -> Result<Vec<TaskId>, Problem> {
        let mut frontier = Frontier::new(&view.workflow().dag);
        let mut is_ready = IdVec::filled(wishes.steps.len(), false);
        for task in frontier.entry_tasks() {
            is_ready[task] = true;
        }
        let mut to_visit: VecDeque<VmId> = wishes.queues.ids().collect();
        let mut order = Vec::with_capacity(wishes.steps.len());
        while let Some(vm) = to_visit.pop_front() {
            while let Some(task) = wishes.queues[vm].pop_front_if(|task| is_ready[*task]) {
                order.push(task);
                frontier.take(task, |child| {
                    is_ready[child] = true;
                    to_visit.push_back(wishes.steps[child].vm);
                });
            }
        }
        match wishes.queues.iter().find_map(|queue| queue.front()) {
            None => Ok(order),
            Some(&stuck) => Err(self.deadlock(view, wishes, stuck)),
        }
    }

    /// Follows the waits from a task that heads its VM's queue until they come round.
    fn deadlock(&self, view: &PlanView, wishes: &Wishes, stuck: TaskId) -> Problem {
        let dag = &view.workflow().dag;
        let names = view.workflow().dag.task_names();
        let mut is_stuck = IdVec::filled(wishes.steps.len(), false);
        for &task in wishes.queues.iter().flatten() {
            is_stuck[task] = true;
        }
        let mut waits = Vec::new();
        let mut seen = BTreeMap::new();
        let mut head = stuck;
        while *seen.entry(head).or_insert(waits.len()) == waits.len() {
            let parent = dag.parents(head).iter().copied().find(|&parent| is_stuck[parent]).unwrap_or(head);
            let vm = wishes.steps[parent].vm;
            let waiter = head;
            head = wishes.queues[vm][0];
            let behind =
                format!(", which comes after `{}` on `{}`", &names[head], view.platform().vm_name(vm));
            waits.push(format!(
                "`{}` needs `{}`{}",
                &names[waiter],
                &names[parent],
                if head == parent { "" } else { &behind }
            ));
        }
        let cycle = &waits[seen[&head]..];
        let shown = cycle[..cycle.len().min(WAITS_SHOWN)].join("; ");
        let more = if cycle.len() > WAITS_SHOWN { "; ..." } else { "" };
        self.problem(wishes.steps[head].line, format!("the plan would deadlock: {shown}{more}"))
            .help("on each VM, list a task after every task that it depends on")
    }
}
