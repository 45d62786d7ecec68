//! A partitioner for queries that arrive over time, which keeps money back for better ones.

use cumulo_model::Problem;
use cumulo_model::hybrid::{Instance, Loads, Plan, Side};
use cumulo_sim::hybrid::{Arrival, Partition, Partitioner};

/// With a share `z` of the budget spent, a query goes public only if it saves at least as much private time
/// for a dollar as a share `z` of the queries before it did.
#[derive(Default)]
pub(super) struct Thrifty {
    /// Private milliseconds for a micro-dollar of each query so far, ascending.
    values: Vec<f64>,
}

impl Partitioner for Thrifty {
    /// Takes the queries as though they arrived at once, in the order listed.
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        let mut plan = Plan::all_private(instance);
        let mut backlog = Loads::default();
        for (id, query) in instance.queries.entries() {
            let (extra, spent, limits) = (plan.extra_spend(id), plan.spend(), instance.limits);
            let arrival = Arrival { query, extra, spent, limits, backlog };
            if instance.is_movable(id) && self.place(&arrival) == Side::Public {
                plan.put(id, Side::Public);
                backlog.public_ms += query.loads().public_ms;
            } else {
                backlog.private_ms += query.loads().private_ms;
            }
        }
        Ok(plan.public_queries().collect())
    }

    fn place(&mut self, arrival: &Arrival) -> Side {
        let value = arrival.query.loads().private_ms as f64 / arrival.extra.micro_dollars.max(1) as f64;
        let rank = self.values.partition_point(|&earlier| earlier <= value);
        let spent = arrival.spent.micro_dollars as f64 / arrival.limits.micro_dollars.max(1) as f64;
        let worth_it =
            arrival.extra.micro_dollars == 0 || rank >= (spent * self.values.len() as f64) as usize;
        self.values.insert(rank, value);
        if worth_it && arrival.fits() && arrival.sooner_in_public() { Side::Public } else { Side::Private }
    }
}
