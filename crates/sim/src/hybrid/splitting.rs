//! Chooses the public share of each divisible query, starting from a partitioner's plans of whole ones.
//!
//! It is a heuristic. Several first plans are each brought into balance, and the best of them is then
//! changed in one query at a time.

use cumulo_model::hybrid::{Instance, Item, ItemId, Loads, Plan, Query, QueryId, Share};
use cumulo_model::{IdVec, interrupt};

use super::Partitioner;

/// Each query's public share.
pub type Shares = IdVec<QueryId, Share>;

/// Plans whose times differ by no more than this part are equally fast.
const TOLERANCE: f64 = 1e-4;
/// The queries that are reconsidered one by one are at most this over their number, since each takes a pass over all.
const EFFORT: usize = 4000;

/// Whether a partitioner's plans for this workload may have split queries.
pub fn may_split(partitioner: &dyn Partitioner, instance: &Instance) -> bool {
    partitioner.splits_queries() && divisible(instance).next().is_some()
}

fn divisible(instance: &Instance) -> impl Iterator<Item = QueryId> {
    instance.movable().filter(|&query| instance.queries[query].division.is_some())
}

/// A plan within the limits that is no slower than `whole`, the partitioner's own.
pub fn split<'a>(partitioner: &mut dyn Partitioner, whole: Plan<'a>) -> Plan<'a> {
    let instance = whole.instance();
    let mut starts = vec![whole.shares().clone(), Plan::all_private(instance).shares().clone()];
    starts.extend(plan_in_slices(partitioner, instance));
    let orders = orders(instance);
    let mut best = whole.clone();
    for start in starts {
        best = best_of(best, balanced(&start, &orders, None, instance));
    }
    for query in instance.movable().take(EFFORT / instance.queries.len()) {
        let mut start = best.shares().clone();
        let is_divisible = instance.queries[query].division.is_some();
        start[query] = if is_divisible { Share::NONE } else { start[query].rest() };
        best = best_of(best, balanced(&start, &orders, is_divisible.then_some(query), instance));
    }
    if best.loads().longest_ms() < whole.loads().longest_ms() { best } else { whole }
}

/// The fastest plan within the limits, and among equally fast ones that which discloses and then pays least.
fn best_of<'a>(first: Plan<'a>, mut others: Vec<Plan<'a>>) -> Plan<'a> {
    let time = |plan: &Plan| plan.loads().longest_ms() as f64;
    others.retain(|plan| plan.spend().fits(plan.instance().limits));
    let fastest = others.iter().map(time).fold(time(&first), f64::min);
    let rank = |plan: &Plan| {
        (time(plan) > fastest * (1.0 + TOLERANCE), plan.spend().cells, plan.spend().micro_dollars)
    };
    others.into_iter().fold(first, |best, plan| if rank(&plan) < rank(&best) { plan } else { best })
}

/// Balances `start` as it is, without its divisible queries, and with those at one share, each in both orders.
/// The query `last` gets only what the others leave.
fn balanced<'a>(
    start: &Shares,
    orders: &[Vec<QueryId>; 2],
    last: Option<QueryId>,
    instance: &'a Instance,
) -> Vec<Plan<'a>> {
    interrupt::poll();
    let is_early = |query: &QueryId| Some(*query) != last;
    let at_level = |level: Share| {
        let mut shares = start.clone();
        for query in divisible(instance).filter(is_early) {
            shares[query] = level;
        }
        Plan::with_shares(instance, &shares)
    };
    let level = Share::NONE.largest_up_to(Share::NEARLY_ALL, |level| {
        let plan = at_level(level);
        plan.spend().fits(instance.limits) && is_private_busier(plan.loads())
    });
    let mut plans = Vec::new();
    for plan in [trimmed(start.clone(), &orders[0], instance), at_level(Share::NONE), at_level(level)] {
        for order in orders {
            plans.push(topped_up(plan.clone(), order.iter().copied().filter(is_early).chain(last)));
        }
    }
    plans
}

fn is_private_busier(loads: Loads) -> bool {
    loads.public_ms <= loads.private_ms
}

/// Lets the partitioner weigh the harmless rows of each divisible query apart from its sensitive ones, by
/// making a query of each. Returns `None` if no query has both.
fn plan_in_slices(partitioner: &mut dyn Partitioner, instance: &Instance) -> Option<Shares> {
    let harmless_item = |item: ItemId| ItemId(2 * item.0);
    let slices = instance.items.iter().flat_map(|item| {
        let harmless = item.harmless_share();
        [item.slice(Share::NONE, harmless), item.slice(harmless, Share::ALL)]
    });
    let mut sliced = Instance { items: slices.collect(), queries: IdVec::default(), limits: instance.limits };
    let mut origins = IdVec::<QueryId, _>::default();
    for (id, query) in instance.queries.entries() {
        let items = || query.needs.iter().map(|&item| &instance.items[item]);
        let harmless = items().map(Item::harmless_share).min().filter(|_| query.division.is_some());
        let harmless = harmless.filter(|share| share.is_partial()).unwrap_or(Share::NONE);
        if harmless > Share::NONE {
            let needs = query.needs.iter().map(|&item| harmless_item(item)).collect();
            sliced.queries.push(Query { needs, ..query.part(harmless) });
            origins.push((id, harmless));
        }
        let needs =
            query.needs.iter().flat_map(|&item| [harmless_item(item), ItemId(2 * item.0 + 1)]).collect();
        sliced.queries.push(Query { needs, ..query.part(harmless.rest()) });
        origins.push((id, harmless.rest()));
    }
    if origins.len() == instance.queries.len() {
        return None;
    }
    let mut shares = Shares::filled(instance.queries.len(), Share::NONE);
    // Twice the queries may be past a partitioner's limits. The other first plans then have to do.
    for slice in partitioner.partition(&sliced).ok()?.public {
        let &(query, share) = origins.get(slice.0 as usize)?;
        shares[query] = shares[query].plus(share);
    }
    Some(shares)
}

/// The divisible queries by the public side's speed-up, which is best where no limit binds, and by their
/// private time for the share of the limits that they take.
fn orders(instance: &Instance) -> [Vec<QueryId>; 2] {
    let nothing = Plan::all_private(instance);
    let of_limits = |query: QueryId| {
        let spend = nothing.extra_spend(query);
        let limits = instance.limits;
        spend.micro_dollars as f64 / limits.micro_dollars.max(1) as f64
            + spend.cells as f64 / limits.cells.max(1) as f64
    };
    let public_time = |query: QueryId| instance.queries[query].loads().public_ms as f64;
    [&public_time as &dyn Fn(QueryId) -> f64, &of_limits].map(|cost| {
        let mut order = Vec::from_iter(divisible(instance));
        // Floats from 0 up order as their bits do.
        order.sort_by_cached_key(|&query| {
            (cost(query) / instance.queries[query].loads().private_ms.max(1) as f64).to_bits()
        });
        order
    })
}

/// Brings rows home, from the end of `order`, while the public side is the busier.
fn trimmed<'a>(mut shares: Shares, order: &[QueryId], instance: &'a Instance) -> Plan<'a> {
    let mut loads = Plan::with_shares(instance, &shares).loads();
    for &id in order.iter().rev() {
        if is_private_busier(loads) {
            break;
        }
        let query = &instance.queries[id];
        let before = shares[id];
        let loads_at = |share| loads.with_change(query.loads_at(before), query.loads_at(share));
        shares[id] = Share::NONE.largest_up_to(before, |share| is_private_busier(loads_at(share)));
        loads = loads_at(shares[id]);
    }
    Plan::with_shares(instance, &shares)
}

/// Sends more rows of each query in turn, as far as the limits allow and it shortens the plan.
fn topped_up(mut plan: Plan<'_>, order: impl Iterator<Item = QueryId>) -> Plan<'_> {
    let limits = plan.instance().limits;
    for query in order {
        let fits = |share| plan.spend_with(query, share).fits(limits);
        let balanced = plan.share(query).largest_up_to(Share::NEARLY_ALL, |share| {
            is_private_busier(plan.loads_with(query, share)) && fits(share)
        });
        // Of equals the first is taken, so that nothing leaves and nothing is split without a gain.
        let choices = [plan.share(query), Share::ALL, balanced].into_iter().filter(|&share| fits(share));
        if let Some(best) = choices.min_by_key(|&share| plan.loads_with(query, share).longest_ms()) {
            plan.raise(query, best);
        }
    }
    plan
}
