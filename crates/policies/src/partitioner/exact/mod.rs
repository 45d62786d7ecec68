//! Depth-first branch and bound over the items to pay for and the queries to move.

mod incumbent;
mod node;
mod relaxation;
mod search;

use cumulo_model::Problem;
use cumulo_model::hybrid::{Instance, Plan, QueryId, Side};
use cumulo_sim::hybrid::{Partition, Partitioner};
use schemars::JsonSchema;
use serde::Deserialize;

/// The default node limit is this over the number of queries, since a node's work grows with them.
const DEFAULT_EFFORT: u64 = 20_000_000;
const MOST_NODES: u64 = 10_000_000_000;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Exact {
    /// The search ends once no plan can be shorter by more than this share. With 0 it proves the optimum,
    /// which is slow where many queries are nearly equal.
    pub tolerance: f64,
    /// The most nodes to visit. The default is 20,000,000 over the number of queries.
    pub nodes: Option<u64>,
}

impl Default for Exact {
    fn default() -> Self {
        Exact { tolerance: 1e-4, nodes: None }
    }
}

impl Exact {
    pub fn checked(self) -> Result<Self, Problem> {
        if !(0.0..1.0).contains(&self.tolerance) {
            return Err(Problem::new("`tolerance` must be at least 0 and below 1").help("0.01 stands for 1%"));
        }
        if self.nodes.is_some_and(|nodes| !(1..=MOST_NODES).contains(&nodes)) {
            return Err(Problem::new(format!("`nodes` must be from 1 to {MOST_NODES}")));
        }
        Ok(self)
    }
}

impl Partitioner for Exact {
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        let nodes = self.nodes.unwrap_or(DEFAULT_EFFORT.div_ceil(instance.queries.len().max(1) as u64));
        let (public, proof) = search::search(instance, self.tolerance, nodes);
        Ok(Partition { public: without_needless(instance, public), proof: Some(proof) })
    }
}

/// Brings back each query that the plan is no shorter for, so that nothing is paid or disclosed for nothing.
fn without_needless(instance: &Instance, mut public: Vec<QueryId>) -> Vec<QueryId> {
    let mut plan = Plan::with_public(instance, public.iter().copied());
    public.sort_unstable();
    for &query in public.iter().rev() {
        if plan.loads().after_returning(instance.queries[query].loads()).longest_ms()
            <= plan.loads().longest_ms()
        {
            plan.put(query, Side::Private);
        }
    }
    plan.public_queries().collect()
}
