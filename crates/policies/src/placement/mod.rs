//! The placement policies.

mod anneal;
mod bea;
mod cost;
mod data_local;
mod hash;
mod local;
mod online;
mod packing;
mod random;
mod reads;
mod replicas;
mod swarm;
mod tally;
#[cfg(test)]
mod tests;

use cumulo_model::Problem;
use cumulo_sim::placement::Placement;
use cumulo_sim::workflow::Scheduler;

use crate::{NoParameters, PolicyKind, Registry};
use bea::{Bea, Method};

impl PolicyKind for dyn Placement {
    const NAME: &'static str = "placement";
    const PATH: &'static str = "policies.placement";
}

pub(crate) fn register(registry: &mut Registry) {
    registry.register::<dyn Placement, _>(
        "local",
        "Initial data in the first store with room; outputs stay on their VM",
        |NoParameters {}| Ok(Box::new(local::Local)),
    );
    registry.register::<dyn Placement, _>(
        "random",
        "Every dataset in a random store with room",
        |NoParameters {}| Ok(Box::new(random::Random)),
    );
    registry.register::<dyn Placement, _>(
        "consistent-hash",
        "Every dataset in the next store with room on a hash ring",
        |parameters: hash::Parameters| Ok(Box::new(hash::ConsistentHash::new(parameters)?)),
    );
    registry.register::<dyn Placement, _>(
        "yuan",
        "Clusters datasets by how many tasks read them together (Yuan et al. 2010)",
        |NoParameters {}| Ok(Box::new(Bea(Method::Yuan))),
    );
    registry.register::<dyn Placement, _>(
        "bea",
        "Clusters datasets by the bytes that parting them would move (Zhao et al. 2016)",
        |NoParameters {}| Ok(Box::new(Bea(Method::Zhao))),
    );
    registry.register::<dyn Placement, _>(
        "bea-pso",
        "As bea, then a particle swarm reassigns whole clusters",
        |swarm: swarm::Swarm| Ok(Box::new(swarm.validated()?)),
    );
    registry.register::<dyn Placement, _>(
        "anneal",
        "As bea, then simulated annealing on bytes, transfer time or egress cost",
        |anneal: anneal::Anneal| Ok(Box::new(anneal.validated()?)),
    );
    registry.register::<dyn Scheduler, _>(
        "data-local",
        "Each task in the datacenter that holds the most bytes of its inputs",
        |NoParameters {}| Ok(Box::new(data_local::DataLocal)),
    );
}

/// Refuses a count that is 0, or so large that the search would not end.
fn check_count(name: &str, count: u32, most: u32) -> Result<(), Problem> {
    if (1..=most).contains(&count) {
        return Ok(());
    }
    Err(Problem::new(format!("`{name}` must be from 1 to {most}, and it is {count}")))
}
