//! The cheapest plan found within a deadline.

use std::collections::BTreeMap;

use cumulo_model::outcome::Metrics;
use cumulo_model::units::Duration;
use cumulo_model::workflow::Submission;
use cumulo_model::{Problem, Time};
use cumulo_sim::workflow::{Plan, PlanView, Rehearsal, Repair, Scheduler};
use schemars::JsonSchema;
use serde::Deserialize;

use super::planning::comparable;
use super::search::{Effort, UNFORESEEN, search};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// The longest that each workflow may take from its start, such as `2 h`.
    deadline: Duration,
    /// How many plans to simulate. Default: 2,000, and fewer for a large workflow.
    evaluations: Option<usize>,
}

#[derive(Clone)]
struct Deadline {
    allowed: Duration,
    effort: Effort,
    /// By workflow. A view of what is left of one does not tell when it started.
    due: BTreeMap<String, Time>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    let effort = Effort::new(parameters.evaluations)?;
    Ok(Box::new(Deadline { allowed: parameters.deadline, effort, due: BTreeMap::new() }))
}

impl Scheduler for Deadline {
    fn verdict(&self, metrics: &Metrics) -> Option<String> {
        let taken = Duration::from_seconds(metrics.get("workflow_time_max_s")?);
        let allowed = self.allowed;
        taken
            .exceeds(allowed)
            .then(|| format!("a workflow took {taken}, past the deadline of {allowed}: {UNFORESEEN}"))
    }

    fn repair(&self, workflow: &Submission) -> Repair {
        Repair::Replan { due: workflow.start + self.allowed }
    }

    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let name = &view.submission().name;
        let start = view.submission().start;
        let is_new = !self.due.contains_key(name);
        let due = *self.due.entry(name.clone()).or_insert(start + self.allowed);
        let began = Time::from_nanos(due.nanos() - self.allowed.0.min(due.nanos()));
        let is_late = |finish| Duration::between(began, finish).exceeds(self.allowed);
        let score = |rehearsal: &Rehearsal| {
            let lateness = if is_late(rehearsal.finish) { rehearsal.finish.nanos_since(due) } else { 0 };
            [lateness, comparable(rehearsal.cost.0), rehearsal.finish.nanos()]
        };
        let plan = match search(view, self.effort, &score) {
            Ok(best) => best.plan,
            Err(plan) => return Ok(Some(plan)),
        };
        // A deadline that a fault or other work breaks is a result, and the quickest way on is taken.
        if is_new && is_late(plan.finish) && view.is_alone() {
            let allowed = self.allowed;
            let shortest = Duration::between(start, plan.finish);
            let cause = format!(
                "no plan for `{name}` was found within the deadline of {allowed}: the shortest takes {shortest}"
            );
            return Err(Problem::new(cause).help("raise `deadline`, or add VMs"));
        }
        Ok(Some(plan))
    }
}
