//! Planners that judge plans by simulating them: HEFT on many fleets, then local search on the best plan.

mod fleets;
mod moves;
mod regroup;

use cumulo_model::{Problem, Stream, Time};
use cumulo_sim::workflow::{Plan, PlanView, Rehearsal};

use super::planning::{Market, Pools};
use super::{ic_pcp, moheft, prolis};

/// Why a run can pass a limit that its rehearsal kept.
pub(super) const UNFORESEEN: &str =
    "other work took the VMs, or there were noise, faults or a `dispatch` rate, which no plan foresees";

/// The default effort, in tasks, inputs and VMs simulated over all evaluations.
const DEFAULT_EFFORT: usize = 3_000_000;
const DEFAULT_EVALUATIONS: (usize, usize) = (8, 2000);
const MAX_EVALUATIONS: usize = 10_000_000;
/// A run may plan again after every fault, so those plans get this much less effort.
const LESS_WHEN_REPLANNING: usize = 10;

/// The lower the better, and an earlier part outweighs the later ones.
pub(super) type Score = [u64; 3];

/// A plan and how it fared.
#[derive(Clone)]
pub(super) struct Trial {
    pub plan: Plan,
    pub rehearsal: Rehearsal,
    score: Score,
}

/// How many plans a search may simulate, if the scenario says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort(Option<usize>);

impl Effort {
    pub fn new(evaluations: Option<usize>) -> Result<Effort, Problem> {
        if evaluations.is_some_and(|count| !(1..=MAX_EVALUATIONS).contains(&count)) {
            return Err(Problem::new(format!("`evaluations` must be from 1 to {MAX_EVALUATIONS}"))
                .help("leave it out for a default that suits the workflow's size"));
        }
        Ok(Effort(evaluations))
    }

    pub fn evaluations(self, view: &PlanView) -> usize {
        let pools = Pools::new(view);
        let vms: usize = pools.usable().into_iter().map(|pool| pools.all[pool].vms.len()).sum();
        let workflow = view.workflow();
        let inputs: usize = workflow.tasks.ids().map(|task| workflow.dag.inputs(task).len()).sum();
        let size = workflow.tasks.len() + inputs + vms;
        let default = (DEFAULT_EFFORT / size.max(1)).clamp(DEFAULT_EVALUATIONS.0, DEFAULT_EVALUATIONS.1);
        self.0.unwrap_or(default).div_ceil(if view.is_first_plan() { 1 } else { LESS_WHEN_REPLANNING })
    }
}

/// What a search looks for.
pub(super) struct Goal<'a> {
    pub score: &'a dyn Fn(&Rehearsal) -> Score,
    /// Plans to start from beside HEFT's. They take none of the evaluations.
    pub seeds: Vec<Plan>,
    /// Rehearsals take every run time to be this many times its estimate.
    pub stretch: f64,
}

impl<'a> Goal<'a> {
    pub fn new(score: &'a dyn Fn(&Rehearsal) -> Score) -> Goal<'a> {
        Goal { score, seeds: Vec::new(), stretch: 1.0 }
    }
}

struct Search<'a> {
    view: &'a PlanView<'a>,
    score: &'a dyn Fn(&Rehearsal) -> Score,
    factors: Vec<f64>,
    random: Stream,
    evaluations_left: usize,
    best: Trial,
}

/// The best plan found, which is never worse than HEFT's or a seed. Its `finish` and `cost` are the simulated ones.
/// If HEFT's cannot be carried out, as when an output fits no store, the run is left to say why: that plan is the `Err`.
pub(super) fn search(view: &PlanView, evaluations: usize, goal: Goal) -> Result<Trial, Box<Plan>> {
    let Goal { score, seeds, stretch } = goal;
    let factors = vec![stretch; if stretch == 1.0 { 0 } else { view.workflow().tasks.len() }];
    let fleets = fleets::Fleets::new(view);
    let plan = fleets.plan(&fleets.whole(), 1);
    let Ok(rehearsal) = view.rehearse_with(&plan, &factors) else { return Err(Box::new(plan)) };
    let best = Trial { score: score(&rehearsal), plan, rehearsal };
    let evaluations_left = evaluations - 1 + seeds.len();
    let mut search = Search { view, score, factors, random: view.stream(), evaluations_left, best };
    let has_leases = !seeds.is_empty();
    for seed in seeds {
        search.try_plan(seed);
    }
    fleets.explore(&mut search);
    moves::improve(&mut search, has_leases);
    search.best.plan.finish = search.best.rehearsal.finish;
    search.best.plan.cost = Some(search.best.rehearsal.cost);
    Ok(search.best)
}

/// The plans of `ic-pcp` and `prolis` for each of these due times, and the front of `moheft`. There are none if the
/// choice of VMs has no bearing on the bill, or from a planner that would refuse so large a workflow.
pub(super) fn rivals_plans(view: &PlanView, due_times: impl Iterator<Item = Time>) -> Vec<Plan> {
    let pools = Pools::new(view);
    let market = Market::new(view, &pools);
    if !market.has_prices() {
        return Vec::new();
    }
    let for_deadlines = due_times.flat_map(|due| [ic_pcp::plan(&market, due), prolis::plan(&market, due)]);
    let mut plans: Vec<Plan> = for_deadlines.flatten().collect();
    plans.extend(moheft::front(&market, moheft::DEFAULT_PLANS).into_iter().flatten());
    plans
}

impl Search<'_> {
    /// Spends an evaluation on a plan.
    fn judge(&mut self, plan: Plan) -> Option<Trial> {
        self.evaluations_left -= 1;
        let rehearsal = self.view.rehearse_with(&plan, &self.factors).ok()?;
        Some(Trial { score: (self.score)(&rehearsal), plan, rehearsal })
    }

    /// Judges a plan, and keeps it if it is better than the best so far.
    fn try_plan(&mut self, plan: Plan) -> bool {
        let better = self.judge(plan).filter(|trial| trial.score < self.best.score);
        better.map(|trial| self.best = trial).is_some()
    }
}

/// The sum of the tasks' finish times, over their number. As a last part of a score, it lets a search make
/// headway where several paths are critical at once.
pub(super) fn mean_finish(rehearsal: &Rehearsal) -> u64 {
    let total: u128 = rehearsal.tasks.iter().map(|task| u128::from(task.finish.nanos())).sum();
    (total / rehearsal.tasks.len().max(1) as u128) as u64
}
