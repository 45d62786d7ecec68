//! Random MapReduce clusters and jobs.

use cumulo::model::outcome::Outcome;
use cumulo::policies::Registry;
use serde_json::{Value, json};

use super::cloud::Cloud;
use super::dice::Dice;
use super::workloads::{arrivals, policy};

pub fn add_mapreduce(dice: &mut Dice, cloud: &Cloud, registry: &Registry, scenario: &mut Value) {
    let jobs = dice.list(1, 3, |dice, number| {
        let mut job = json!({"name": format!("j{number}"), "submit": dice.seconds(0, 20)});
        dice.maybe(0.9, &mut job, "input", |dice| dice.megabytes(0, 120));
        dice.maybe(0.7, &mut job, "shuffle", |dice| dice.megabytes(0, 100));
        dice.maybe(0.7, &mut job, "output", |dice| dice.megabytes(0, 50));
        dice.maybe(0.7, &mut job, "reducers", |dice| json!(dice.between(1, 6)));
        if dice.chance(0.2) {
            job["arrivals"] = arrivals(dice);
            job["count"] = json!(3);
        }
        job
    });
    let mut cluster = json!({
        "jobs": jobs, "block": "16 MB", "map_rate": "4 MB/s", "reduce_rate": "8 MB/s",
        "replication": dice.between(1, 4),
        "repair_streams": dice.between(0, 2),
        "heartbeat_timeout": dice.seconds(0, 8),
        "speculation": dice.chance(0.5),
        "partitioner": policy(dice, registry, "mapreduce.partitioner"),
    });
    dice.maybe(0.2, &mut cluster, "vms", |dice| json!(dice.pick(&cloud.groups)));
    dice.maybe(0.4, &mut cluster, "reduce_after", |dice| json!(dice.pick(&[0.0, 0.3, 0.8])));
    dice.maybe(0.3, &mut cluster, "parallel_fetches", |dice| json!(dice.between(1, 2)));
    dice.maybe(0.3, &mut cluster, "noise", |_| json!(1));
    dice.maybe(0.2, &mut cluster, "overhead", |_| json!("1 s"));
    dice.maybe(0.1, &mut cluster, "retries", |dice| json!(dice.between(0, 2)));
    dice.maybe(0.3, &mut cluster, "master", |dice| {
        let mut master = json!({"vm": dice.pick(&cloud.groups) + "-0"});
        dice.maybe(0.7, &mut master, "checkpoint", |dice| dice.seconds(1, 10));
        master
    });
    scenario["mapreduce"] = cluster;
    scenario["policies"]["job_scheduler"] = policy(dice, registry, "policies.job_scheduler");
}

/// Every job ends if faults heal, and jobs that complete move exactly the bytes that they were given.
pub fn check_jobs(scenario: &Value, outcome: &Outcome, heals: bool) {
    let Some(jobs) = scenario["mapreduce"]["jobs"].as_array() else { return };
    let jobs =
        Vec::from_iter(jobs.iter().flat_map(|job| vec![job; job["count"].as_u64().unwrap_or(1) as usize]));
    let metric = |name: &str| outcome.metrics.get(&format!("mapreduce.{name}")).unwrap();
    assert_eq!(
        metric("jobs_completed") + metric("jobs_failed") + metric("jobs_unfinished"),
        jobs.len() as f64
    );
    assert!(!heals || metric("jobs_unfinished") == 0.0, "{:?}", outcome.unfinished);
    let was_set_back =
        metric("blocks_lost") > 0.0 || outcome.unfinished.iter().any(|why| why.contains("retries"));
    assert!(was_set_back || metric("jobs_failed") == 0.0, "{:?}", outcome.unfinished);
    if metric("jobs_completed") == jobs.len() as f64 {
        for key in ["input", "shuffle", "output"] {
            let sizes =
                jobs.iter().filter_map(|job| job[key].as_str()?.strip_suffix(" MB")?.parse::<f64>().ok());
            assert_eq!(metric(&format!("{key}_bytes")), sizes.sum::<f64>() * 1e6, "{key}");
        }
    }
}
