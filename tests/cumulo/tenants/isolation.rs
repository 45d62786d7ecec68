//! What each level of isolation makes the engine run.

use super::*;
use crate::support::assert_refused;

fn at_level(level: &str, vms: &str, tenants: &[&str]) -> String {
    scenario(vms, tenants, &format!("policies: {{isolation: {level}}}"))
}

#[test]
fn a_hypervisor_slice_is_neither_lent_nor_taken() {
    let vms = "{name: vm, cores: 2, slots: 8, disk_bandwidth: 100 MB/s}";
    let quiet = listed("quiet", "0 s", "cpu: 1 s, io: 25 MB", "");
    for times in ["", "0 s, 0 s, 0 s, 0 s, 0 s, 0 s, 0 s, 0 s"] {
        let noisy = listed("noisy", times, "cpu: 9 s, io: 900 MB", "weight: 3");
        // A quarter of the disk, then half a core at 80% speed.
        let finished = run(&at_level("{hypervisor: {speed_loss: 0.2}}", vms, &[&quiet, &noisy]), &[]);
        assert_metrics(
            &finished,
            &[("tenant.quiet.split.disk_s", 1.0), ("tenant.quiet.split.compute_s", 2.5)],
        );
    }
}

#[test]
fn every_tenant_has_a_slot_in_its_slice_however_few_the_vm_has() {
    let tenant = listed("t", "0 s, 0 s", "cpu: 1 s", "count: 4");
    for dispatcher in DISPATCHERS.into_iter().filter(|&name| name != "static") {
        let text = at_level("{hypervisor: {speed_loss: 0}}", "{name: vm}", &[&tenant]);
        let finished = run(&text, &["--set", &format!("policies.dispatcher={dispatcher}")]);
        assert_metrics(&finished, &[("latency_mean_s", 6.0), ("wait_mean_s", 2.0), ("utilization", 1.0)]);
    }
}

#[test]
fn databases_take_memory_from_queries_and_are_billed_for_their_disk() {
    let tenant = listed("t", "0 s", "cpu: 365 h, memory: 1 GB", "count: 2");
    for (level, hours, disk) in [("separate-schema", 365.0, 1e8), ("separate-database", 730.0, 2e9)] {
        let text = at_level(level, "{name: vm, cores: 2, memory: 2.4 GB}", &[&tenant]);
        let finished = run(&text, &["--set", "platform.datacenters.dc.storage_price=$1/GB/month"]);
        let cost = disk / 1e9 * hours / 730.0;
        let expected =
            [("makespan_s", hours * 3600.0), ("storage_usd", cost), ("cost_per_tenant_usd", cost / 2.0)];
        assert_metrics(&finished, &expected);
    }
}

#[test]
fn a_shared_schema_adds_cpu_to_each_query() {
    let tenant = listed("t", "0 s", "cpu: 10 ms", "");
    let finished = run(&at_level("{shared-schema: {cpu: 2 ms}}", "{name: vm, speed: 2}", &[&tenant]), &[]);
    assert_latencies(&finished, &[("t", 0.006)]);
}

#[test]
fn tenants_that_do_not_fit_are_refused_until_they_are_spread() {
    let vms = "{name: vm, count: 2, memory: 2 GB}";
    let tenant = listed("t", "0 s", "cpu: 1 s", "count: 4");
    let text = at_level("hypervisor", vms, &[&tenant]);
    assert_refused(&text, &["750 MB for each of the 4 tenants on `vm-0`", "`workers`"]);
    let spread = run(&text, &["--set", "tenants.t.workers=1"]);
    assert_metrics(&spread, &[("latency_mean_s", 2.0 / 0.9), ("isolation_disk_bytes", 2e10)]);
    let large = listed("t", "0 s", "memory: 1.9 GB", "");
    assert_refused(&at_level("separate-database", vms, &[&large]), &["fits no worker", "1.75 GB"]);
}
