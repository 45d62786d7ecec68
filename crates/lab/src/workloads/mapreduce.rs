//! The MapReduce driver with its policies.

use std::sync::Arc;

use cumulo_model::mapreduce::MapReduce;
use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, Problem};
use cumulo_policies::Registry;
use cumulo_sim::mapreduce::{JobScheduler, MapReduceDriver, ShufflePartitioner};

use super::{Built, Setting};

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    scheduler(scenario, registry)?;
    if let Some(cluster) = &scenario.mapreduce {
        partitioners(cluster, registry)?;
    }
    Ok(())
}

pub(crate) fn driver(Setting { scenario, registry, seed, .. }: Setting) -> Built {
    let Some(cluster) = &scenario.mapreduce else { return Ok(None) };
    let scheduler = scheduler(scenario, registry)?;
    let partitioners = partitioners(cluster, registry)?;
    let driver =
        MapReduceDriver::new(Arc::clone(cluster), &scenario.platform, seed, scheduler, partitioners)?;
    Ok(Some(Box::new(driver)))
}

fn scheduler(scenario: &Scenario, registry: &Registry) -> Result<Box<dyn JobScheduler>, Problem> {
    registry.build(&scenario.policies.job_scheduler, &KeyPath::new("policies").key("job_scheduler"))
}

/// One for each profile: the cluster's, and then each listed job's.
fn partitioners(
    cluster: &MapReduce,
    registry: &Registry,
) -> Result<Vec<Box<dyn ShufflePartitioner>>, Problem> {
    let section = KeyPath::new("mapreduce");
    let owners = std::iter::once(section.clone()).chain((0..).map(|job| section.key("jobs").item(job)));
    let profiles = cluster.profiles.iter().zip(owners);
    profiles.map(|(profile, owner)| registry.build(&profile.partitioner, &owner.key("partitioner"))).collect()
}
