//! Hybrid workloads, from their SQL to their bills.

mod arrivals;
mod execution;
mod input;
mod oracles;
mod overheads;
mod own_partitioner;
mod split;
mod unseen;

use approx::relative_eq;

use crate::support::Finished;

/// Three queries over two items. The best plan sends q2 and q3, for 30 s there and 100 s at home.
const ITEMS: &str = include_str!("../../../scenarios/hybrid-items.yaml");

/// `big` moves 4 GB of operator bytes: 400 s at home, or 100 s on the four public VMs, after an upload of
/// 1 GB. It runs twice, and its result is 500 MB. `own` cannot leave, and takes 300 s.
const SQL: &str = "
platform:
  datacenters:
    - {name: office, vms: [{name: own, count: 2}]}
    - {name: cloud, vms: [{name: rented, count: 4}]}
  wan: {bandwidth: 100 MB/s}
hybrid:
  private: {datacenter: office, throughput: 10 MB/s}
  public: {datacenter: cloud, throughput_per_vm: 10 MB/s}
  limits: {disclosure: unlimited}
  catalog:
    tables:
      - name: t
        rows: 1e8
        sensitive_fraction: 1%
        columns:
          - {name: v, width: 10 B, min: 0, max: 10}
          - {name: hidden, width: 15 B, never_public: true}
  queries:
    - {name: big, frequency: 2, result: 500 MB, sql: select v from t order by v}
    - {name: own, sql: select hidden from t}
";

/// The arguments that set each `PATH=VALUE`.
fn set<'a>(changes: &[&'a str]) -> Vec<&'a str> {
    changes.iter().flat_map(|change| ["--set", change]).collect()
}

#[track_caller]
fn assert_metrics(run: &Finished, expected: &[(&str, f64)]) {
    for &(name, value) in expected {
        let found = run.metric(name);
        assert!(
            relative_eq!(found, value, max_relative = 1e-9, epsilon = 1e-12),
            "{name} is {found}, not {value}"
        );
    }
}

fn warnings(run: &Finished) -> String {
    run.json()["warnings"].to_string()
}
