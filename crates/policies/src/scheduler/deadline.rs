//! The cheapest plan found within a deadline, with a margin for noise.

use std::collections::BTreeMap;

use cumulo_model::outcome::Metrics;
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::{Submission, WorkflowSpec};
use cumulo_model::{Problem, Time};
use cumulo_sim::workflow::{Controls, News, Plan, PlanView, Rehearsal, Repair, Scheduler, Terms, WorkflowId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::limits::Aim;
use super::planning::comparable;
use super::search::{Effort, Goal, Trial, UNFORESEEN, rivals_plans, search};

/// Rivals are also asked for plans that end within these shares of the time, since their estimates can be too low.
const SEED_SHARES: [f64; 5] = [1.0, 0.9, 0.8, 0.65, 0.5];
/// Under noise, so many searches share the evaluations. Up to as many again follow while no plan is safe.
const ROUNDS: usize = 4;
/// Draws of the noise, and the misses allowed. A plan that is late in 5% of runs passes either under 5% of the time.
const DRAWS: (usize, usize) = (200, 4);
const FEWER_DRAWS: (usize, usize) = (60, 0);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// The longest that each workflow may take from its start, such as `2 h`. Default: the workflow's own `deadline`.
    deadline: Option<Duration>,
    /// How many plans to simulate. Default: 2,000, and fewer for a large workflow.
    evaluations: Option<usize>,
}

#[derive(Clone)]
struct Deadline {
    aim: Aim,
    effort: Effort,
    /// For the workflows under way.
    due: BTreeMap<String, Time>,
    names: BTreeMap<WorkflowId, String>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    let effort = Effort::new(parameters.evaluations)?;
    let aim = Aim { deadline: parameters.deadline };
    Ok(Box::new(Deadline { aim, effort, due: BTreeMap::new(), names: BTreeMap::new() }))
}

/// The cheapest plan found that is in time with its run times stretched, or else the quickest.
fn cheapest(
    view: &PlanView,
    terms: Terms,
    evaluations: usize,
    stretch: f64,
    known: &[Plan],
) -> Result<Trial, Box<Plan>> {
    let score =
        |trial: &Rehearsal| [terms.lateness(trial.finish).0, comparable(trial.cost.0), trial.finish.nanos()];
    let left = Duration::between(view.now(), terms.due()) / stretch;
    let shares = if view.is_first_plan() && terms.deadline.is_some() { &SEED_SHARES[..] } else { &[1.0] };
    let mut seeds = rivals_plans(view, shares.iter().map(|&share| view.now() + left * share));
    seeds.extend_from_slice(known);
    search(view, evaluations, Goal { score: &score, seeds, stretch })
}

/// The time that a plan keeps in nearly all draws of the noise, and its mean cost.
fn under_noise(view: &PlanView, plan: &Plan, draws: &[Vec<f64>], misses: usize) -> Option<(Time, Money)> {
    let trials = draws
        .iter()
        .map(|factors| view.rehearse_with(plan, factors).ok().map(|trial| (trial.finish, trial.cost)));
    let mut trials: Vec<(Time, Money)> = trials.collect::<Option<_>>()?;
    trials.sort_by_key(|trial| trial.0);
    let cost: Money = trials.iter().map(|trial| trial.1).sum();
    Some((trials[trials.len() - 1 - misses].0, Money(cost.0 / trials.len() as f64)))
}

/// Searches with run times that are stretched by as much as the noise has been seen to delay the last plan. Of the
/// plans that come up, it takes the cheapest that is safe, or else the least late.
fn safest(view: &PlanView, terms: Terms, evaluations: usize) -> Result<Plan, Box<Plan>> {
    let (count, misses) = if evaluations >= 2 * DRAWS.0 { DRAWS } else { FEWER_DRAWS };
    let mut random = view.stream();
    let draws: Vec<_> = (0..count).map(|_| view.draw_noise(&mut random)).collect();
    let mut stretch = 1.0 + view.submission().noise;
    let mut plans = Vec::new();
    let mut best = ((Duration::FOREVER, 0), 0);
    for round in 0..2 * ROUNDS {
        let trial = cheapest(view, terms, evaluations.div_ceil(ROUNDS), stretch, &plans)?;
        let (finish, cost) =
            under_noise(view, &trial.plan, &draws, misses).unwrap_or((Time::NEVER, Money(0.0)));
        best = best.min(((terms.lateness(finish), comparable(cost.0)), round));
        plans.push(trial.plan);
        let is_safe = best.0.0 == Duration::ZERO;
        let is_quickest = terms.lateness(trial.rehearsal.finish) > Duration::ZERO;
        if round + 1 >= ROUNDS && (is_safe || is_quickest) {
            break;
        }
        let delay = finish.nanos_since(view.now()) as f64
            / trial.rehearsal.finish.nanos_since(view.now()).max(1) as f64;
        // The next plan will not be delayed by just as much, so aim a little high, and higher while none is safe.
        let caution = if is_safe { 0.01 } else { 0.02 * (round + 1) as f64 };
        stretch = (stretch * delay * (1.0 + caution)).clamp(1.0, 1e3);
    }
    let plan = plans.swap_remove(best.1);
    let Ok(estimate) = view.rehearse(&plan) else { return Ok(plan) };
    Ok(Plan { finish: estimate.finish, cost: Some(estimate.cost), ..plan })
}

impl Scheduler for Deadline {
    fn check(&self, workflows: &[WorkflowSpec]) -> Result<(), Problem> {
        self.aim.check(workflows)
    }

    fn verdict(&self, metrics: &Metrics) -> Option<String> {
        let allowed = self.aim.deadline?;
        let taken = Duration::from_seconds(metrics.get("workflow_time_max_s")?);
        taken
            .exceeds(allowed)
            .then(|| format!("a workflow took {taken}, past the deadline of {allowed}: {UNFORESEEN}"))
    }

    fn repair(&self, workflow: &Submission) -> Repair {
        Repair::Replan { due: self.due.get(&workflow.name).copied().unwrap_or(Time::NEVER) }
    }

    fn hear(&mut self, news: News, _: &mut Controls) {
        if let News::WorkflowEnded(workflow) = news
            && let Some(name) = self.names.remove(&workflow)
        {
            self.due.remove(&name);
        }
    }

    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let name = &view.submission().name;
        let terms = self.aim.terms(view);
        let is_new = self.names.insert(view.id(), name.clone()).is_none();
        self.due.insert(name.clone(), terms.due());
        let evaluations = self.effort.evaluations(view);
        let found = if view.submission().noise > 0.0 && terms.deadline.is_some() {
            safest(view, terms, evaluations)
        } else {
            cheapest(view, terms, evaluations, 1.0, &[]).map(|trial| trial.plan)
        };
        let plan = match found {
            Ok(plan) => plan,
            Err(plan) => return Ok(Some(*plan)),
        };
        // A workflow's own deadline, or one that a fault or other work breaks, is missed as a result.
        if let Some(allowed) = self.aim.deadline
            && is_new
            && terms.lateness(plan.finish) > Duration::ZERO
            && view.is_alone()
        {
            let shortest = Duration::between(terms.start, plan.finish);
            let cause = format!(
                "no plan for `{name}` was found within the deadline of {allowed}: the shortest takes {shortest}"
            );
            let help = "raise `deadline`, add VMs, or give the deadline to the workflow, which counts a miss";
            return Err(Problem::new(cause).help(help));
        }
        Ok(Some(plan))
    }
}
