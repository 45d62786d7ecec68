//! What the schedulers of an ensemble share: one deadline and one budget for all of its workflows.

use std::collections::BTreeSet;

use cumulo_model::Time;
use cumulo_model::units::{Duration, Money};
use cumulo_sim::workflow::{Controls, News, PlanView, WorkflowId};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// How long all workflows together may take from the first one's start, such as `6 h`.
    pub deadline: Duration,
    /// What their leases may cost together, such as `$18`.
    pub budget: Money,
}

#[derive(Clone)]
pub(super) struct Ensemble {
    pub limits: Parameters,
    /// It is set when the first workflow comes.
    due: Option<Time>,
    has_alarm: bool,
    under_way: BTreeSet<WorkflowId>,
}

impl Ensemble {
    pub fn new(limits: Parameters) -> Ensemble {
        Ensemble { limits, due: None, has_alarm: false, under_way: BTreeSet::new() }
    }

    pub fn due(&self) -> Time {
        self.due.unwrap_or(Time::NEVER)
    }

    pub fn has_work(&self) -> bool {
        !self.under_way.is_empty()
    }

    /// Whether a workflow has come before the deadline.
    pub fn admit(&mut self, view: &PlanView) -> bool {
        view.now() < *self.due.get_or_insert(view.now() + self.limits.deadline)
    }

    /// Aborts what is left at the deadline.
    pub fn hear(&mut self, news: News, controls: &mut Controls) {
        match news {
            News::WorkflowBegan(workflow) => {
                self.under_way.insert(workflow);
                if !std::mem::replace(&mut self.has_alarm, true) {
                    controls.wake_at(self.last_chance());
                }
            }
            News::WorkflowEnded(workflow) => {
                self.under_way.remove(&workflow);
            }
            News::Dealt if controls.now() >= self.last_chance() => {
                for &workflow in &self.under_way {
                    controls.abort(workflow);
                }
            }
            _ => {}
        }
    }

    /// Work that fills the time exactly may end a little after the deadline, by rounding.
    fn last_chance(&self) -> Time {
        self.due() + self.limits.deadline.rounding()
    }
}
