//! Probabilistic listing, after Wu, Ishikawa, Zhu, Xia and Wen (2017), with every transfer counted in the ranks.

use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time, interrupt};
use cumulo_sim::workflow::{Plan, Scheduler};

use super::limits::{Aim, ForDeadline};
use super::planning::{Market, Placing, Ranks, RentalPlan, Tie, by_priority, lateness};

pub(super) fn build(aim: Aim) -> Result<Box<dyn Scheduler>, Problem> {
    Ok(Box::new(ForDeadline { aim, plan }))
}

pub(super) fn plan<'a>(market: &'a Market<'a>, due: Time) -> Result<Plan, Problem> {
    let edges = market.edges();
    let margins = market.margins();
    let mut ranks: Ranks = margins.iter().map(|&(_, delivery)| delivery.0 as f64).collect();
    let mut top: f64 = 1.0;
    for &task in market.dag().topological_order().iter().rev() {
        ranks[task] += market.least[task].0 as f64;
        for &(parent, transfer) in &edges[task] {
            ranks[parent] = ranks[parent].max(transfer.0 as f64 + ranks[task]);
        }
        top = top.max(margins[task].0.nanos_since(market.opens) as f64 + ranks[task]);
    }
    let allowed = Duration::between(market.opens, due);
    let mut plan = RentalPlan::new(market, Placing::Append);
    for task in by_priority(market.dag(), &ranks) {
        interrupt::poll();
        let share = (top - ranks[task] + market.least[task].0 as f64) / top;
        let task_due = if due == Time::NEVER { due } else { market.opens + allowed * share };
        let late = |finish| lateness(market.view.now(), finish, task_due);
        let best = plan.best_offer(task, |&offer| plan.rank(offer, late(offer.candidate.finish), Tie::Used));
        plan.book(task, best);
    }
    Ok(plan.to_plan())
}
