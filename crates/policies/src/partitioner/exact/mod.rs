//! Depth-first branch and bound over the items to pay for and the queries to move.

mod bill;
mod incumbent;
mod node;
mod relaxation;
mod search;

use cumulo_model::Problem;
use cumulo_model::hybrid::{Instance, Overheads, QueryId};
use cumulo_sim::hybrid::{Partition, Partitioner, Proof};
use schemars::JsonSchema;
use serde::Deserialize;

use self::node::Resource;
use self::search::Search;

/// The default node limit is this over the number of queries, since a node's work grows with them.
const DEFAULT_EFFORT: u64 = 20_000_000;
/// With a tolerance, the same for the searches among equally fast plans. Disclosure matters more.
const TIE_EFFORTS: [(Resource, u64); 2] = [(Resource::Disclosure, 1_000_000), (Resource::Money, 10_000)];
const MAX_NODES: u64 = 10_000_000_000;

#[derive(Clone, Deserialize, JsonSchema)]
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
        if self.nodes.is_some_and(|nodes| !(1..=MAX_NODES).contains(&nodes)) {
            return Err(Problem::new(format!("`nodes` must be from 1 to {MAX_NODES}")));
        }
        Ok(self)
    }

    /// Finds the shortest plan, and then among those as short the one that discloses least and pays least.
    fn solve(&self, instance: &Instance, overheads: Option<&Overheads>) -> (Vec<QueryId>, Proof) {
        let queries = instance.queries.len().max(1) as u64;
        let nodes = self.nodes.unwrap_or(DEFAULT_EFFORT.div_ceil(queries));
        let mut search = Search::new(instance, overheads, self.tolerance);
        let proof = search.shorten(nodes);
        for (resource, effort) in TIE_EFFORTS {
            search.economise(
                resource,
                if self.tolerance == 0.0 { nodes } else { nodes.min(effort.div_ceil(queries)) },
            );
        }
        (search.public_queries(), proof)
    }
}

impl Partitioner for Exact {
    fn splits_queries(&self) -> bool {
        true
    }

    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        let (public, proof) = self.solve(instance, None);
        Ok(Partition { public, proof: Some(proof) })
    }

    fn counts_overheads(&self) -> bool {
        true
    }

    fn replan(&mut self, instance: &Instance, overheads: &Overheads) -> Vec<QueryId> {
        self.solve(instance, Some(overheads)).0
    }
}
