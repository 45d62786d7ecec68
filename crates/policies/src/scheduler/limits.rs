//! What the schedulers that aim at a deadline have in common.

use cumulo_model::units::Duration;
use cumulo_model::workflow::{Submission, WorkflowSpec};
use cumulo_model::{Problem, Time};
use cumulo_sim::workflow::{Plan, PlanView, Repair, Scheduler, Terms};
use schemars::JsonSchema;
use serde::Deserialize;

use super::planning::{Market, Pools};

/// The repair of a plan that was made with the bill in mind: no task moves to a quicker VM by itself.
pub(super) const KEEP_TO_PLAN: Repair = Repair::Replan { due: Time::NEVER };

/// The parameters of a scheduler that has only a deadline.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Aim {
    /// The longest that each workflow may take from its start, such as `2 h`. Default: the workflow's own `deadline`.
    pub deadline: Option<Duration>,
}

impl Aim {
    pub fn terms(self, view: &PlanView) -> Terms {
        Terms { deadline: self.deadline.or(view.terms().deadline), ..view.terms() }
    }

    /// A workflow without a deadline is run at least cost, which is seldom meant for all of them.
    pub fn check(self, workflows: &[WorkflowSpec]) -> Result<(), Problem> {
        if self.deadline.is_some() || workflows.iter().any(|workflow| workflow.targets.deadline.is_some()) {
            return Ok(());
        }
        Err(Problem::new("the scheduler needs a `deadline`, and no workflow has one")
            .help("add `deadline: 2 h` or `deadline: {factor: 2}` to a workflow"))
    }
}

/// A planner that needs only the VMs on offer and a time by which to end.
#[derive(Clone)]
pub(super) struct ForDeadline<F> {
    pub aim: Aim,
    pub plan: F,
}

impl<F: for<'a> Fn(&'a Market<'a>, Time) -> Result<Plan, Problem> + Clone + Send> Scheduler
    for ForDeadline<F>
{
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let pools = Pools::new(view);
        (self.plan)(&Market::new(view, &pools), self.aim.terms(view).due()).map(Some)
    }

    fn repair(&self, _: &Submission) -> Repair {
        KEEP_TO_PLAN
    }

    fn check(&self, workflows: &[WorkflowSpec]) -> Result<(), Problem> {
        self.aim.check(workflows)
    }
}

/// Refuses a workflow that a planner would take minutes over.
pub(super) fn check_size(view: &PlanView, name: &str, most: usize) -> Result<(), Problem> {
    let tasks = view.workflow().tasks.len();
    if tasks <= most {
        return Ok(());
    }
    let workflow = &view.submission().name;
    Err(Problem::new(format!("`{name}` plans at most {most} tasks, but `{workflow}` has {tasks}"))
        .help("use `prolis`, or `epsm`"))
}
