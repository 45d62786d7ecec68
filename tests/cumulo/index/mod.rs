//! The distributed index.

mod answers;
mod by_hand;
mod faults;
mod generated;
mod input;
mod library;
mod replicas;

use crate::support::{Finished, Sandbox};

/// Two workers, each with two records, and costs that are easy to add up.
const PAIR: &str = "
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2, bandwidth: 1000 B/s, disk_bandwidth: 320 B/s}]}]}
index:
  records: {file: points.csv}
  queries: {file: queries.csv}
  cutting: none
  costs: {entry: 1 ms, record: 10 ms, message: 100 ms}
";
const PAIR_POINTS: &str = "x,y\n0,0\n1,1\n10,10\n11,11\n";
/// It matches both records of the second worker.
const PAIR_QUERY: &str = "x_min,x_max,y_min,y_max\n10,11,10,11\n";

/// A folder with `points.csv` and `queries.csv`.
fn with_files(points: &str, queries: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("points.csv", points).write("queries.csv", queries);
    sandbox
}

/// Runs [`PAIR`] on these queries, with further sections and arguments.
fn run_pair(queries: &str, sections: &str, arguments: &[&str]) -> Finished {
    with_files(PAIR_POINTS, queries).run(&format!("{PAIR}{sections}"), arguments)
}
