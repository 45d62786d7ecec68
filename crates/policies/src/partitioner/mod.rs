//! Partitioners: which queries of a hybrid workload go to the public cloud.

mod baselines;
mod dynamic_programme;
mod exact;
mod greedy;
#[cfg(test)]
mod split_tests;
#[cfg(test)]
mod tests;

use cumulo_sim::hybrid::Partitioner;

use crate::{NoParameters, PolicyKind, Registry};

impl PolicyKind for dyn Partitioner {
    const NAME: &'static str = "partitioner";
    const PATH: &'static str = "policies.partitioner";
}

pub(crate) fn register(registry: &mut Registry) {
    registry.register::<dyn Partitioner, _>(
        "exact",
        "Branch and bound: the shortest plan within the limits, planned again if it loses when simulated",
        |parameters: exact::Exact| Ok(Box::new(parameters.checked()?)),
    );
    registry.register::<dyn Partitioner, _>(
        "cpp-dp",
        "The dynamic programme of Oktay et al., a heuristic over a grid of money and disclosure",
        |parameters: dynamic_programme::DynamicProgramme| Ok(Box::new(parameters.checked()?)),
    );
    registry.register::<dyn Partitioner, _>(
        "greedy",
        "Moves the query that saves the most time for its share of the limits, until none helps",
        |NoParameters {}| Ok(Box::new(greedy::Greedy)),
    );
    registry.register::<dyn Partitioner, _>("all-private", "Nothing leaves", |NoParameters {}| {
        Ok(Box::new(baselines::AllPrivate))
    });
    registry.register::<dyn Partitioner, _>(
        "all-public",
        "Everything leaves that is not barred, and the limits that this breaks are reported",
        |NoParameters {}| Ok(Box::new(baselines::AllPublic)),
    );
}
