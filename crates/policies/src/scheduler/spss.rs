//! Static provisioning, static scheduling, after Malawski, Juve, Deelman and Nabrzyski (2012).

use std::collections::BTreeMap;

use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::{Submission, TaskId};
use cumulo_model::{IdVec, Problem, Time, interrupt};
use cumulo_sim::workflow::{Controls, News, Plan, PlanView, Repair, Scheduler, WorkflowId};

use super::ensemble::{Ensemble, Parameters};
use super::limits::KEEP_TO_PLAN;
use super::planning::{Market, Placing, Pools, Ranks, RentalPlan, by_priority, comparable, lateness};
use super::spending::Spending;

/// A level gets this part of its slack for its share of the tasks, and the rest for its share of the run time.
const BY_TASKS: f64 = 0.7;

#[derive(Clone)]
struct Spss {
    ensemble: Ensemble,
    spent: Money,
    /// The latest plan of each workflow under way.
    plans: BTreeMap<WorkflowId, Spending>,
    /// The plan of the workflow that has just been admitted.
    admitted: Option<Plan>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    let ensemble = Ensemble::new(parameters);
    Ok(Box::new(Spss { ensemble, spent: Money::default(), plans: BTreeMap::new(), admitted: None }))
}

/// When each task is due: after its parents, its run time and its level's share of the slack.
fn due_times(market: &Market, due: Time) -> IdVec<TaskId, Time> {
    let levels = market.levels();
    let margins = market.margins();
    let finishes = |slack: &dyn Fn(usize) -> Duration| {
        let mut finish = IdVec::<TaskId, Time>::filled(levels.len(), Time::ZERO);
        for &task in market.dag().topological_order() {
            let parents = market.dag().parents(task).iter().map(|&parent| finish[parent]);
            finish[task] =
                parents.fold(margins[task].0, Time::max) + market.least[task] + slack(levels[task]);
        }
        finish
    };
    let earliest = finishes(&|_| Duration::ZERO).iter().copied().max().unwrap_or_default();
    let slack = Duration::between(earliest, due);
    let runtime = market.least.iter().copied().sum::<Duration>().0.max(1) as f64;
    let mut shares = vec![0.0; levels.len()];
    for (task, &level) in levels.entries() {
        shares[level] +=
            BY_TASKS / levels.len() as f64 + (1.0 - BY_TASKS) * market.least[task].0 as f64 / runtime;
    }
    finishes(&|level| slack * shares[level])
}

impl Spss {
    /// Returns `None`, and books nothing, if the plan `is_optional` and would pass the budget or the deadline.
    fn extend(&mut self, view: &PlanView, is_optional: bool) -> Option<Plan> {
        let pools = Pools::new(view);
        let market = Market::new(view, &pools);
        let due = self.ensemble.due().min(view.terms().due());
        let due_times = due_times(&market, due);
        let urgency: Ranks = due_times.iter().map(|&time| due.nanos_since(time) as f64).collect();
        let mut plan = RentalPlan::new(&market, Placing::Insert);
        for task in by_priority(market.dag(), &urgency) {
            interrupt::poll();
            let best = plan.best_offer(task, |offer| {
                let late = lateness(view.now(), offer.candidate.finish, due_times[task]);
                (
                    late,
                    plan.fresh_kind(offer.place).is_some(),
                    comparable(offer.cost.0),
                    offer.candidate.start,
                )
            });
            plan.book(task, best);
        }
        let is_late = lateness(view.now(), plan.finish(), due) > Duration::ZERO;
        if is_optional && (is_late || (self.spent + plan.cost()).exceeds(self.ensemble.limits.budget)) {
            return None;
        }
        let spending = Spending { cost: plan.cost(), from: view.now(), until: plan.finish() };
        let replaced = self.plans.insert(view.id(), spending).unwrap_or_default();
        self.spent += plan.cost() - (replaced.cost - replaced.by(view.now()));
        Some(plan.to_plan())
    }
}

impl Scheduler for Spss {
    fn admit(&mut self, view: &PlanView) -> Result<bool, Problem> {
        self.admitted = self.ensemble.admit(view).then(|| self.extend(view, true)).flatten();
        Ok(self.admitted.is_some())
    }

    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        Ok(self.admitted.take().or_else(|| self.extend(view, false)))
    }

    fn repair(&self, _: &Submission) -> Repair {
        KEEP_TO_PLAN
    }

    fn hear(&mut self, news: News, controls: &mut Controls) {
        if let News::WorkflowEnded(workflow) = news {
            self.plans.remove(&workflow);
        }
        self.ensemble.hear(news, controls);
    }
}
