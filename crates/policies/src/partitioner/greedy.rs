//! The greedy baseline.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::hybrid::{Instance, ItemId, Plan, QueryId, Side};
use cumulo_model::{IdVec, Problem};
use cumulo_sim::hybrid::{Partition, Partitioner};

/// Visits queries by descending private time for the share of the limits that they would add, and moves
/// each that fits and shortens the plan. A query moves up when another pays for one of its items.
#[derive(Clone)]
pub(super) struct Greedy;

impl Partitioner for Greedy {
    fn splits_queries(&self) -> bool {
        true
    }

    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        Ok(greedy_plan(instance).public_queries().collect())
    }
}

pub(super) fn greedy_plan(instance: &Instance) -> Plan<'_> {
    let mut plan = Plan::all_private(instance);
    let mut waiting_for: IdVec<ItemId, Vec<QueryId>> = IdVec::filled(instance.items.len(), Vec::new());
    let mut queue = BinaryHeap::new();
    for query in instance.movable() {
        for &item in instance.queries[query].needs.iter() {
            waiting_for[item].push(query);
        }
        queue.push(priority(&plan, query));
    }
    while let Some((.., Reverse(query))) = queue.pop() {
        if plan.side(query) == Side::Private && plan.admits(query) && plan.gains_from(query) {
            plan.put(query, Side::Public);
            let needs = &instance.queries[query].needs;
            let mut cheaper: Vec<_> =
                needs.iter().flat_map(|&item| std::mem::take(&mut waiting_for[item])).collect();
            cheaper.sort_unstable();
            cheaper.dedup();
            queue.extend(cheaper.into_iter().map(|other| priority(&plan, other)));
        }
    }
    plan
}

/// Higher goes first. Among queries that use nothing that is limited, the public side's speed-up decides.
fn priority(plan: &Plan, query: QueryId) -> (u64, u64, Reverse<QueryId>) {
    let extra = plan.extra_spend(query);
    let limits = plan.instance().limits;
    let share =
        |used: u64, limit: u64| if limit == u64::MAX { 0.0 } else { used as f64 / limit.max(1) as f64 };
    let shares = share(extra.micro_dollars, limits.micro_dollars) + share(extra.cells, limits.cells);
    let loads = plan.instance().queries[query].loads();
    // Floats that are not negative order as their bits do.
    let per = |cost: f64| if cost > 0.0 { loads.private_ms as f64 / cost } else { f64::INFINITY }.to_bits();
    (per(shares), per(loads.public_ms as f64), Reverse(query))
}
