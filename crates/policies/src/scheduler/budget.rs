//! The shortest plan found within a budget.

use std::collections::BTreeMap;

use cumulo_model::Problem;
use cumulo_model::outcome::Metrics;
use cumulo_model::units::Money;
use cumulo_model::workflow::{Submission, WorkflowSpec};
use cumulo_sim::workflow::{Plan, PlanView, Rehearsal, Repair, Scheduler, WorkflowId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::limits::KEEP_TO_PLAN;
use super::planning::comparable;
use super::search::{Effort, Goal, UNFORESEEN, rivals_plans, search};
use super::spending::Spending;

/// Rivals are asked for plans that take these multiples of the fastest time, which span the trade of time for cost.
const SEED_FACTORS: [f64; 9] = [1.0, 1.25, 1.5, 2.0, 3.0, 5.0, 8.0, 16.0, 64.0];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// The most that each workflow may spend on leases and egress, such as `$5`. Default: the workflow's own `budget`.
    budget: Option<Money>,
    /// How many plans to simulate. Default: 2,000, and fewer for a large workflow.
    evaluations: Option<usize>,
}

#[derive(Clone)]
struct BudgetHeft {
    budget: Option<Money>,
    effort: Effort,
    /// What each workflow had left when it was last planned, and that plan.
    accounts: BTreeMap<WorkflowId, (Money, Spending)>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    let effort = Effort::new(parameters.evaluations)?;
    Ok(Box::new(BudgetHeft { budget: parameters.budget, effort, accounts: BTreeMap::new() }))
}

impl Scheduler for BudgetHeft {
    fn check(&self, workflows: &[WorkflowSpec]) -> Result<(), Problem> {
        if self.budget.is_some() || workflows.iter().any(|workflow| workflow.targets.budget.is_some()) {
            return Ok(());
        }
        Err(Problem::new("the scheduler needs a `budget`, and no workflow has one")
            .help("add `budget: $5` or `budget: {factor: 2}` to a workflow"))
    }

    fn verdict(&self, metrics: &Metrics) -> Option<String> {
        let each = self.budget?;
        let without_storage = metrics.get("compute_usd")? + metrics.get("egress_usd")?;
        let spent =
            Money(without_storage.min(metrics.get("cost.workflows_usd")? + metrics.get("cost.unused_usd")?));
        let budget = Money(each.0 * self.accounts.len() as f64);
        (comparable(spent.0) > comparable(budget.0))
            .then(|| format!("leases and egress cost {spent}, over the budget of {budget}: {UNFORESEEN}"))
    }

    fn repair(&self, _: &Submission) -> Repair {
        KEEP_TO_PLAN
    }

    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let name = &view.submission().name;
        let account = self.accounts.get(&view.id()).copied();
        let terms = view.terms();
        let budget = self.budget.or(terms.budget).unwrap_or(Money(f64::MAX));
        let left = account.map_or(budget, |(left, plan)| Money((left - plan.by(view.now())).0.max(0.0)));
        // A workflow's own budget is judged by its share of the leases, and not by what it adds to them.
        let cost = |rehearsal: &Rehearsal| {
            rehearsal.share.filter(|_| self.budget.is_none()).unwrap_or(rehearsal.cost)
        };
        let excess = |rehearsal: &Rehearsal| comparable(cost(rehearsal).0).saturating_sub(comparable(left.0));
        let score = |rehearsal: &Rehearsal| {
            [excess(rehearsal), rehearsal.finish.nanos(), comparable(rehearsal.cost.0)]
        };
        let factors = SEED_FACTORS.iter().step_by(if view.is_first_plan() { 1 } else { 3 });
        let due_times = factors.map(|&factor| view.now() + terms.fastest * factor);
        let seeds = rivals_plans(view, due_times.chain(terms.deadline.map(|_| terms.due())));
        let best = match search(view, self.effort.evaluations(view), Goal { seeds, ..Goal::new(&score) }) {
            Ok(best) => best,
            Err(plan) => {
                self.accounts.insert(view.id(), (left, Spending::default()));
                return Ok(Some(*plan));
            }
        };
        let planned_cost = cost(&best.rehearsal);
        // A workflow's own budget, or one that a fault or other work breaks, is missed as a result.
        if self.budget.is_some() && account.is_none() && excess(&best.rehearsal) > 0 && view.is_alone() {
            let cause = format!(
                "no plan for `{name}` was found within the budget of {left}: the cheapest costs {planned_cost}"
            );
            let help = "raise `budget`, or give VM groups an on-demand `autoscale`, so that only the VMs in use are paid for";
            return Err(Problem::new(cause).help(help));
        }
        let spending = Spending { cost: planned_cost, from: view.now(), until: best.plan.finish };
        self.accounts.insert(view.id(), (left, spending));
        Ok(Some(best.plan))
    }
}
