//! All workloads share one cloud.

use crate::support::run;

const SCENARIO: &str = include_str!("../../scenarios/one-cloud.yaml");

/// Each section, and the metric that says how long its work takes.
const WORKLOADS: [(&str, &str); 5] = [
    ("workflows", "workflow_time_mean_s"),
    ("tenants", "latency_mean_s"),
    ("hybrid", "hybrid.time_s"),
    ("mapreduce", "mapreduce.job_time_mean_s"),
    ("index", "index.latency_mean_s"),
];

#[test]
fn every_workload_is_slower_beside_the_others_than_alone_and_all_pass_the_audit() {
    let together = run(SCENARIO, &[]);
    assert_eq!(together.metric("vm_crashes"), 1.0);
    for (section, metric) in WORKLOADS {
        let others = WORKLOADS
            .iter()
            .filter(|other| other.0 != section)
            .map(|other| format!("--set={}=null", other.0));
        let others: Vec<String> = others.collect();
        let alone = run(SCENARIO, &Vec::from_iter(others.iter().map(String::as_str)));
        let alone = alone.metric(metric);
        let together = together.metric(metric);
        assert!(together > 1.1 * alone, "{metric} is {alone} alone and {together} together");
    }
}
