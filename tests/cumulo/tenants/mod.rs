//! Tenants' queries, through the binary. Expected values are worked by hand or come from closed forms.

mod arrivals;
mod dispatchers;
mod isolation;
mod losses;
mod monthly_cost;
mod mtdrsm;
mod own_dispatcher;
mod queueing;
mod refusals;
mod rounding;
mod triage;
mod verdicts;
mod wide;

use crate::support::{Finished, run};

/// A scenario with these VM groups and tenants in one datacenter, and then any `rest`.
fn scenario(vms: &str, tenants: &[&str], rest: &str) -> String {
    let tenants = tenants.join(", ");
    format!("platform: {{datacenters: [{{name: dc, vms: [{vms}]}}]}}\ntenants: [{tenants}]\n{rest}\n")
}

/// A tenant with one class of query, which arrives at these times.
fn listed(name: &str, times: &str, demand: &str, more: &str) -> String {
    format!("{{name: {name}, arrivals: {{at: [{times}]}}, queries: [{{name: q, {demand}}}], {more}}}")
}

fn dispatched(dispatcher: &str, vms: &str, tenants: &[&str]) -> Finished {
    run(&scenario(vms, tenants, &format!("policies: {{dispatcher: {dispatcher}}}")), &[])
}

#[track_caller]
fn assert_near(finished: &Finished, tolerance: f64, expected: &[(&str, f64)]) {
    let metrics = &finished.json()["metrics"];
    for &(name, value) in expected {
        let found = metrics[name].as_f64().unwrap_or(f64::NAN);
        assert!((found - value).abs() <= tolerance * value.abs(), "{name} is {found}, not {value}");
    }
}

#[track_caller]
fn assert_metrics(finished: &Finished, expected: &[(&str, f64)]) {
    assert_near(finished, 1e-7, expected);
}

/// The mean latency of each of these tenants.
#[track_caller]
fn assert_latencies(finished: &Finished, expected: &[(&str, f64)]) {
    for &(tenant, seconds) in expected {
        assert_metrics(finished, &[(&format!("tenant.{tenant}.latency_mean_s"), seconds)]);
    }
}

fn warns(finished: &Finished, words: &str) -> bool {
    finished.json()["warnings"].to_string().contains(words)
}

const DISPATCHERS: [&str; 8] =
    ["least-loaded", "mtdrsm", "static", "round-robin", "random", "power-of-two", "fair", "triage"];
