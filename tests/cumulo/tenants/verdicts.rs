//! What counts towards an SLA's verdict, a tenant's cost and its slowdown.

use crate::support::{Sandbox, run};

const PLATFORM: &str = "platform: {datacenters: [{name: dc, vms: [{name: v, price: $3600/h}]}]}\n";

#[test]
fn a_tenant_without_queries_has_no_verdict() {
    let tenants = "tenants:
  - {name: slow, arrivals: {at: [0 s]}, sla: {latency: 1 ms}, queries: [{name: q, cpu: 1 s}]}
  - {name: quiet, arrivals: {poisson: 1/year}, duration: 1 s, sla: {latency: 1 ms}, queries: [{name: q, cpu: 1 s}]}";
    let run = run(&format!("{PLATFORM}{tenants}"), &[]);
    assert_eq!((run.metric("tenants_meeting_sla"), run.metric("tenants_with_sla")), (0.0, 1.0));
}

#[test]
fn a_client_that_is_stuck_for_good_has_not_met_its_sla() {
    let tenants = "faults: [{vm: v, at: 300.5 s}]
tenants:
  - {name: t, arrivals: {clients: {count: 1, think: 0 s}}, duration: 1000 s, retries: 1, sla: {latency: 2 s}, queries: [{name: q, cpu: 1 s}]}";
    assert_eq!(
        Sandbox::new().run(&format!("{PLATFORM}{tenants}"), &[]).expect(3).metric("tenants_meeting_sla"),
        0.0
    );
}

#[test]
fn the_warm_up_is_paid_for() {
    let tenants = "tenants:
  - {name: a, arrivals: {at: [0 s, 4 s]}, warmup: 3 s, queries: [{name: q, cpu: 1 s}]}
  - {name: b, arrivals: {at: [2 s, 6 s]}, queries: [{name: q, cpu: 1 s}]}";
    assert_eq!(run(&format!("{PLATFORM}{tenants}"), &[]).metric("tenant.a.cost_share"), 0.5);
}

#[test]
fn a_slice_slows_its_queries() {
    let tenants = "policies: {isolation: {hypervisor: {speed_loss: 0}}}
tenants:
  - {name: a, arrivals: {at: [0 s]}, queries: [{name: q, cpu: 1 s}]}
  - {name: b, arrivals: {at: [5 s]}, queries: [{name: q, cpu: 1 s}]}";
    assert_eq!(run(&format!("{PLATFORM}{tenants}"), &[]).metric("tenant.a.slowdown"), 2.0);
}
