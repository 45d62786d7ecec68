//! The index's partitionings, cuttings and maintenance rules.

mod clustering;
mod cutting;
mod maintenance;
mod partitioning;

use cumulo_sim::index::{Cutting, Maintenance, Partitioning};

use crate::{NoParameters, PolicyKind, Registry};

impl PolicyKind for dyn Partitioning {
    const NAME: &'static str = "partitioning";
    const PATH: &'static str = "index.partitioning";
}

impl PolicyKind for dyn Cutting {
    const NAME: &'static str = "cutting";
    const PATH: &'static str = "index.cutting";
}

impl PolicyKind for dyn Maintenance {
    const NAME: &'static str = "maintenance rule";
    const PATH: &'static str = "index.maintenance";
}

pub(crate) fn register(registry: &mut Registry) {
    registry.register::<dyn Partitioning, _>(
        "contiguous",
        "Deals the records in equal runs, in their order; inserts go to each worker in turn",
        |NoParameters {}| Ok(Box::<partitioning::Contiguous>::default()),
    );
    registry.register::<dyn Partitioning, _>(
        "hash",
        "Spreads the records by a hash of all their attributes",
        |NoParameters {}| Ok(Box::<partitioning::Hash>::default()),
    );
    registry.register::<dyn Partitioning, _>(
        "range",
        "Gives each worker one range of an attribute, with equally many of the first records",
        |range: partitioning::Range| Ok(Box::new(range)),
    );

    registry.register::<dyn Cutting, _>(
        "clustering",
        "Clusters each attribute's values and cuts between the clusters",
        |NoParameters {}| Ok(Box::new(clustering::Clustering)),
    );
    registry.register::<dyn Cutting, _>(
        "equal",
        "Cuts each attribute into equal lengths",
        |NoParameters {}| Ok(Box::new(cutting::Equal)),
    );
    registry.register::<dyn Cutting, _>(
        "random",
        "Cuts each attribute at random values",
        |NoParameters {}| Ok(Box::new(cutting::Random)),
    );
    registry.register::<dyn Cutting, _>("none", "Keeps one cube for each worker", |NoParameters {}| {
        Ok(Box::new(cutting::Uncut))
    });

    registry.register::<dyn Maintenance, _>(
        "benefit-cost",
        "Checks again when the queries that the last update saves have paid for it",
        |rule: maintenance::BenefitCost| Ok(Box::new(rule.validated()?)),
    );
    registry.register::<dyn Maintenance, _>(
        "periodic",
        "Checks at a fixed period",
        |rule: maintenance::Periodic| Ok(Box::new(rule.validated()?)),
    );
    registry.register::<dyn Maintenance, _>(
        "never",
        "Never cuts again: cubes only grow",
        |NoParameters {}| Ok(Box::new(maintenance::Never)),
    );
}
