//! The shortest plan that a search finds when it simulates each one, contention and all.

use cumulo_model::Problem;
use cumulo_sim::workflow::{Plan, PlanView, Rehearsal, Scheduler};
use schemars::JsonSchema;
use serde::Deserialize;

use super::search::{Effort, Goal, mean_finish, search};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// How many plans to simulate. Default: 2,000, and fewer for a large workflow.
    evaluations: Option<usize>,
}

#[derive(Clone)]
struct Refine(Effort);

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    Ok(Box::new(Refine(Effort::new(parameters.evaluations)?)))
}

impl Scheduler for Refine {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let score = |rehearsal: &Rehearsal| [rehearsal.finish.nanos(), mean_finish(rehearsal), 0];
        Ok(Some(
            search(view, self.0.evaluations(view), Goal::new(&score))
                .map_or_else(|plan| *plan, |trial| trial.plan),
        ))
    }
}
