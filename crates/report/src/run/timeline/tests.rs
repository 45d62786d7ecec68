use std::path::Path;

use approx::assert_relative_eq;
use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_lab::RunOptions;
use cumulo_policies::Registry;

use super::strip::Strip;
use super::*;

const SCENARIO: &str = "
platform:
  datacenters:
    - {name: east, vms: [{name: shared, count: 2, cores: 2, slots: 5, disk_bandwidth: 50 MB/s}]}
    - {name: west, vms: [{name: late, count: 2, boot: 20 s}]}
  wan: {bandwidth: 10 MB/s}
workflows: [{name: w, generate: {shape: montage, tasks: 40}}]
faults: [{vm: shared-0, at: 15 s, for: 10 s}, {link: [east, west], at: 30 s, for: 5 s}]
policies: {scheduler: round-robin}
";

/// The amount in a strip, bin by bin.
fn area(strip: &Strip, end: Time) -> f64 {
    let means = strip.means(end);
    let ends = means.iter().skip(1).map(|bin| bin.0).chain([end.seconds()]);
    means.iter().zip(ends).map(|((start, mean), end)| mean * (end - start) * 1e9).sum()
}

#[test]
fn the_charts_add_up_to_the_simulators_own_metrics() {
    let document = Document::parse(Path::new("s.yaml"), SCENARIO).unwrap();
    let scenario = document.resolve(&Files::default()).unwrap().scenario;
    let mut timeline = Timeline::new(scenario.platform.clone());
    let options = RunOptions { observers: vec![&mut timeline], ..RunOptions::default() };
    let metrics = cumulo_lab::run(&scenario, &Registry::standard(), options).unwrap().metrics;
    let Timeline { usage, end, .. } = &timeline;
    let busy: f64 = usage.sites.iter().map(|site| area(&site.busy, *end)).sum();
    let leased: f64 = usage.sites.iter().map(|site| area(&site.leased, *end)).sum();
    let wan = area(&usage.wan, *end);
    let local = area(&usage.local, *end);
    for (metric, drawn) in
        [("utilization", busy / leased), ("wan_bytes", wan), ("network_bytes", wan + local)]
    {
        assert!(drawn > 0.0);
        assert_relative_eq!(drawn, metrics.get(metric).unwrap(), max_relative = 1e-9);
    }
}
