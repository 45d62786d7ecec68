//! What a service costs for a month of 730 h.

use super::*;
use crate::support::{Sandbox, assert_says};

#[track_caller]
fn assert_month_costs(vms: &str, tenant: &str, dollars: f64) {
    assert_metrics(&run(&scenario(vms, &[tenant], ""), &[]), &[("cost_per_month_usd", dollars)]);
}

#[test]
fn a_fixed_vm_costs_its_price_however_long_its_queue_drains_and_however_it_is_billed() {
    let tenant = listed("t", "0 s, 1 s, 2 s, 3 s", "cpu: 100 s", "duration: 10 s, warmup: 2 s");
    for count in [1, 8] {
        let vms = format!("{{name: vm, count: {count}, price: $0.10/h, billing: {{increment: 1 h}}}}");
        assert_month_costs(&vms, &tenant, 73.0 * f64::from(count));
    }
}

#[test]
fn a_lease_counts_as_far_as_its_paid_time_falls_between_the_warm_up_and_the_end_of_arrivals() {
    // Leased from 0 to 30 s and from 90 to 120 s, which is 10 s and 10 s of the 80 s.
    let tenant = listed("t", "0 s, 90 s", "cpu: 30 s", "duration: 100 s, warmup: 20 s");
    assert_month_costs("{name: vm, price: $1/h, autoscale: {min: 0}}", &tenant, 730.0 * 20.0 / 80.0);
    let by_the_minute = "{name: vm, price: $1/h, autoscale: {min: 0}, billing: {increment: 1 min}}";
    assert_month_costs(by_the_minute, &tenant, 730.0 * 50.0 / 80.0);
}

#[test]
fn after_the_last_query_each_group_costs_what_it_does_without_work() {
    let tenant = listed("t", "0 s, 0 s", "cpu: 1 h", "duration: 10 h");
    let timetable = "autoscale: {policy: {schedule: {steps: [{at: 0 h, vms: 2}, {at: 4 h, vms: 1}]}}}";
    for (terms, vm_hours) in [
        ("cores: 1", 20.0),
        ("autoscale: {min: 0}", 2.0),
        ("autoscale: {min: 0}, billing: {minimum: 3 h}", 6.0),
        ("autoscale: {min: 1}", 11.0),
        (timetable, 14.0),
    ] {
        assert_month_costs(
            &format!("{{name: vm, count: 2, price: $1/h, {terms}}}"),
            &tenant,
            73.0 * vm_hours,
        );
    }
}

#[test]
fn a_host_counts_while_it_is_on() {
    // One of the two is down for 20 s of the 80 s, and both stay on after the last query.
    let tenant = listed("t", "0 s, 50 s", "cpu: 1 s", "duration: 100 s, warmup: 20 s");
    let text =
        scenario("{name: vm, price: $0.10/h}", &[&tenant], "faults: [{host: rack-1, at: 10 s, for: 30 s}]");
    let text = text.replace("name: dc,", "name: dc, hosts: [{name: rack, count: 2, price: $1/h}],");
    assert_metrics(&run(&text, &[]), &[("cost_per_month_usd", 730.0 * (0.1 + 1.0 + 0.75))]);
}

#[test]
fn it_leads_the_summary_unless_all_queries_arrive_at_once() {
    let sandbox = Sandbox::new();
    let first_lines = |times: &str| {
        let tenant = listed("t", times, "cpu: 1 s", "");
        sandbox.write("s.yaml", scenario("{name: vm, price: $1/h}", &[&tenant], ""));
        let printed = sandbox.call(&["run", "s.yaml"]).expect(0).stdout;
        printed.split_once("makespan").expect("a summary").0.to_owned()
    };
    assert_says(&first_lines("0 s, 5 s"), "$730");
    assert!(!first_lines("0 s").contains("month"));
}
