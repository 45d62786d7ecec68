//! Speeds, globs and zones in a catalogue of VM types.

use crate::support::{Finished, Sandbox, assert_says};

const ZONES: &str = "\
InstanceType,vCPUs,MemoryGiB,Price,SpotPrice,Region,AvailabilityZone,speed,bandwidth_mbps
a.one,1,4,1,0.2,north,north-a,1,80
a.one,1,4,3,,north,north-b,1,80
a.two,1,4,8,,north,north-a,2,160
a.far,1,4,1,,south,south-a,9,
b.gap,,4,5,,north,north-a,,
,,,7,,north,north-a,,
";

/// An hour's work, after 100 MB have been fetched.
fn with(datacenter: &str) -> Finished {
    let scenario = format!(
        "platform: {{catalogue: types.csv, datacenters: [{{name: north, {datacenter}}}]}}
workflows: [{{name: w, datasets: [{{name: x, size: 100 MB}}], tasks: [{{name: a, runtime: 3590 s, inputs: [x]}}]}}]"
    );
    Sandbox::new().write("types.csv", ZONES).run(&scenario, &[])
}

#[test]
fn a_region_takes_the_mean_of_its_zones_and_a_zone_its_own_price() {
    let region = with("vms: [{name: v, type: a.one}]").expect(0);
    assert_eq!((region.metric("makespan_s"), region.metric("cost_usd")), (3600.0, 2.0));
    assert_says(&region.stderr, "are passed over: 1");
    assert_eq!(with("region: North-B, vms: [{name: v, type: a.one}]").expect(0).metric("cost_usd"), 3.0);
}

#[test]
fn a_glob_makes_a_group_of_each_type_that_the_region_has() {
    let finished = with("vms: [{name: v, type: a.*}]").expect(0);
    // `a.two` fetches and computes in half the time, and both VMs are paid for.
    assert_eq!((finished.metric("makespan_s"), finished.metric("cost_usd")), (1800.0, 5.0));
    assert_says(
        &with("vms: [{name: v, type: c.*}]").expect(2).stderr,
        "no type of the catalogue matches `c.*`",
    );
}

#[test]
fn a_gap_is_an_error_only_where_it_is_used() {
    assert_says(&with("vms: [{name: v, type: b.gap}]").expect(2).stderr, "types.csv:6");
    assert_says(&with("vms: [{name: v, type: b.gap, cores: 2}]").expect(2).stderr, "`bandwidth_mbps`");
    assert_eq!(
        with("vms: [{name: v, type: b.gap, cores: 2, speed: 1, bandwidth: unlimited}]")
            .expect(0)
            .metric("makespan_s"),
        3590.0
    );
}
