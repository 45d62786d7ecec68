//! The MapReduce driver with its policies.

use cumulo_model::mapreduce::MapReduce;
use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, Problem};
use cumulo_policies::Registry;
use cumulo_sim::mapreduce::{JobScheduler, MapReduceDriver, ShufflePartitioner};

use super::{Built, Setting};

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    scheduler(scenario, registry)?;
    scenario.mapreduce.iter().try_for_each(|cluster| partitioners(cluster, registry).map(drop))
}

pub(crate) fn driver(Setting { scenario, registry, seed, .. }: Setting) -> Built {
    let Some(cluster) = &scenario.mapreduce else { return Ok(None) };
    let (scheduler, partitioners) = (scheduler(scenario, registry)?, partitioners(cluster, registry)?);
    Ok(Some(Box::new(MapReduceDriver::new(cluster, &scenario.platform, seed, scheduler, partitioners)?)))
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
