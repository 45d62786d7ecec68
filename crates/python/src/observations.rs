//! What an agent sees of a decision, and what its actions mean.

use std::collections::BTreeMap;

use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::{TaskId, Workflow};
use cumulo_model::{Id, IdVec};
use cumulo_sim::tenancy::WorkerId;
use cumulo_sim::{Answer, Question, Simulation};

use crate::policies::{free_workers, least_loaded};
use crate::run::State;

/// No observation is further from 0.
pub(crate) const BOUND: f64 = 1e12;

/// The chains of this many workflows are kept, and of a longer stream's worked out again.
const MAX_CHAINS: usize = 1024;

/// Which decision an environment makes, and among how many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Game {
    Schedule { window: usize, vms: usize },
    Dispatch { workers: usize },
    Autoscale { max: usize },
}

/// For each workflow by name, the seconds of the longest chain from each task.
pub(crate) type Chains = BTreeMap<String, IdVec<TaskId, f64>>;

fn chains_of(workflow: &Workflow) -> IdVec<TaskId, f64> {
    let mut chains = IdVec::filled(workflow.tasks.len(), 0.0);
    for &task in workflow.dag.topological_order().iter().rev() {
        let after = workflow.dag.children(task).iter().map(|&child| chains[child]).fold(0.0, f64::max);
        chains[task] = workflow.tasks[task].runtime.seconds() + after;
    }
    chains
}

/// One member's part of the arrays, all 0 to begin with.
pub(crate) struct Sheet<'a> {
    pub arrays: [&'a mut [f32]; 4],
    pub mask: &'a mut [i8],
    pub time_scale: f64,
}

impl Sheet<'_> {
    fn put<const N: usize>(&mut self, array: usize, row: usize, values: [f64; N]) {
        self.arrays[array][row * N..][..N]
            .copy_from_slice(&values.map(|value| value.clamp(-BOUND, BOUND) as f32));
    }
}

impl Game {
    /// The name and shape of each array of an observation.
    pub fn layout(self) -> Vec<(&'static str, Vec<usize>)> {
        match self {
            Game::Schedule { window, vms } => {
                vec![
                    ("tasks", vec![window, 5]),
                    ("vms", vec![vms, 4]),
                    ("pairs", vec![window, vms, 2]),
                    ("state", vec![3]),
                ]
            }
            Game::Dispatch { workers } => {
                vec![("query", vec![4]), ("workers", vec![workers, 4]), ("state", vec![2])]
            }
            Game::Autoscale { .. } => vec![("group", vec![10])],
        }
    }

    pub fn actions(self) -> usize {
        1 + match self {
            Game::Schedule { window, vms } => window * vms,
            Game::Dispatch { workers } => workers,
            Game::Autoscale { max } => max,
        }
    }

    /// The answer for an action, which is masked unless it is `allowed`.
    pub fn answer(self, action: i64, allowed: bool, simulation: &Simulation) -> Option<Answer> {
        let position = action as usize;
        Some(match (self, simulation.question()?) {
            (_, Question::Scale(group, _)) => {
                let sizes = State::sizes(simulation.platform(), group);
                Answer::Size(action.clamp((*sizes.start()).into(), (*sizes.end()).into()) as u32)
            }
            _ if allowed && position == self.actions() - 1 => Answer::Wait,
            (Game::Schedule { vms, .. }, _) if allowed && position < vms => Answer::Vm(VmId::new(position)),
            (Game::Schedule { vms, .. }, _) if allowed => {
                Answer::Task(position / vms, VmId::new(position % vms))
            }
            (_, Question::Task(_, free)) => Answer::Vm(free.iter().next()?),
            _ if allowed => Answer::Worker(WorkerId::new(position)),
            (_, Question::Query(id, cluster)) => Answer::Worker(least_loaded(id, cluster)?),
            _ => return None,
        })
    }

    pub fn observe(self, simulation: &Simulation, chains: &mut Chains, sheet: &mut Sheet) {
        let scale = sheet.time_scale;
        let now = simulation.now();
        let scaled = |time: Duration| time.seconds() / scale;
        let question = simulation.question();
        // When the run has ended, waiting is all that is left.
        sheet.mask[self.actions() - 1] = i8::from(question.is_none() || simulation.has_work_under_way());
        match (self, question) {
            (Game::Schedule { window, vms }, _) => observe_tasks(window, vms, simulation, chains, sheet),
            (_, Some(Question::Query(id, cluster))) => {
                let query = &cluster.queries[id];
                let mean = cluster.estimate(query);
                let waited = scaled(Duration::between(query.arrived, now));
                let left = if query.sla == Duration::FOREVER { 0.0 } else { scaled(query.sla) - waited };
                sheet.put(0, 0, [scaled(mean.cpu), mean.io.0 as f64 / 1e6, waited, left]);
                for (id, worker) in cluster.workers.entries() {
                    let capacity = worker.capacity;
                    sheet.put(
                        1,
                        id.index(),
                        [capacity.speed, capacity.slots.into(), worker.busy_slots.into(), worker.up.into()],
                    );
                }
                sheet.put(2, 0, [now.seconds() / scale, simulation.totals().waiting as f64]);
                for worker in free_workers(id, cluster) {
                    sheet.mask[worker.index()] = 1;
                }
            }
            (_, Some(Question::Scale(group, view))) => {
                let [open, booting, in_use, awaited, lacking, slots] =
                    [view.open, view.booting, view.in_use, view.awaited, view.lacking, view.slots_per_vm]
                        .map(f64::from);
                let [held, waiting] = [view.held_slots, view.waiting_slots].map(|slots| slots as f64);
                sheet.put(
                    0,
                    0,
                    [
                        now.seconds() / scale,
                        open,
                        booting,
                        in_use,
                        awaited,
                        lacking,
                        slots,
                        held,
                        waiting,
                        view.mean_load,
                    ],
                );
                for size in State::sizes(simulation.platform(), group) {
                    sheet.mask[size as usize] = 1;
                }
            }
            (Game::Dispatch { .. }, _) => sheet.put(2, 0, [now.seconds() / scale]),
            (Game::Autoscale { .. }, _) => sheet.put(0, 0, [now.seconds() / scale]),
        }
    }
}

fn observe_tasks(window: usize, vms: usize, simulation: &Simulation, chains: &mut Chains, sheet: &mut Sheet) {
    let scale = sheet.time_scale;
    let scaled = |time: Duration| time.seconds() / scale;
    let platform = simulation.platform();
    for vm in platform.vms().iter() {
        let (slots, wait) = simulation.vacancy(vm);
        sheet.put(
            1,
            vm.index(),
            [platform.vm(vm).speed, slots.into(), platform.vm(vm).price.0, scaled(wait)],
        );
    }
    let now = simulation.now().seconds() / scale;
    let Some(ready) = simulation.ready_tasks() else { return sheet.put(3, 0, [now]) };
    sheet.put(3, 0, [now, ready.waiting() as f64, ready.unfinished_workflows() as f64]);
    for (row, (task, free)) in ready.first(window).into_iter().enumerate() {
        let submission = task.submission();
        if !chains.contains_key(&submission.name) {
            if chains.len() == MAX_CHAINS {
                chains.clear();
            }
            chains.insert(submission.name.clone(), chains_of(&submission.workflow));
        }
        let asked = &submission.workflow.tasks[task.id()];
        let chain = chains[&submission.name][task.id()] / scale;
        let waited = scaled(Duration::between(task.ready_since(), task.now()));
        let terms = task.terms();
        let left = terms
            .deadline
            .map_or(0.0, |allowed| scaled(allowed) - scaled(Duration::between(terms.start, task.now())));
        sheet.put(0, row, [scaled(asked.runtime), asked.cores.into(), chain, waited, left]);
        for &vm in free.eligible() {
            sheet.put(2, row * vms + vm.index(), [scaled(task.runtime(vm)), scaled(task.fetch_time(vm))]);
            sheet.mask[row * vms + vm.index()] = free.contains(vm).into();
        }
    }
}
