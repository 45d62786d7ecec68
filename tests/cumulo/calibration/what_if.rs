//! `calibration:` in a scenario.

use super::{KNOWN, recorded};
use crate::support::{Finished, Sandbox, assert_says};

const CHAIN: &str = "
calibration: terms.yaml
platform:
  datacenters: [{name: dc, vms: [{name: vm}]}, {name: far}]
  wan: {latency: 1 s}
workflows:
  - name: w
    datasets: [{name: raw, size: 100 MB}, {name: mid, size: 40 MB}]
    tasks:
      - {name: a, runtime: 5 s, inputs: [raw], outputs: [mid]}
      - {name: b, runtime: 5 s, inputs: [mid]}";

/// What version 1 of `cumulo calibrate` wrote. It must always be read.
const VERSION_1: &str = "\
# Fitted by `cumulo calibrate`, which replaces this file if it is given it as --out.
version: 1
overhead: 10 s
dispatch: 0.5/s
bandwidth: 20 MB/s
interval_factor: 1.25
unidentified: [dispatch]
";

fn run(terms: &str, settings: &[&str]) -> Finished {
    let arguments: Vec<&str> = settings.iter().flat_map(|setting| ["--set", setting]).collect();
    Sandbox::new().write("terms.yaml", terms).run(CHAIN, &arguments)
}

#[test]
fn a_calibration_gives_defaults_an_interval_and_its_doubts() {
    // 2 + 5 + 15 s; then the upload beside the dispatch, 2 s; then 2 + 15 s.
    let ended = run(VERSION_1, &[]).expect(0);
    assert_eq!(
        ["makespan_s", "makespan_low_s", "makespan_high_s"].map(|name| ended.metric(name)),
        [41.0, 32.8, 51.25]
    );
    assert_says(&ended.stderr, "did not identify `dispatch`");
}

#[test]
fn the_wait_for_a_start_has_no_interval() {
    let ended = run(VERSION_1, &["workflows.w.start=1h"]).expect(0);
    for (name, seconds) in [("makespan_low_s", 3600.0 + 32.8), ("makespan_high_s", 3600.0 + 51.25)] {
        assert!((ended.metric(name) - seconds).abs() < 1e-9, "{name}");
    }
}

#[test]
fn what_the_scenario_states_wins() {
    for (setting, makespan) in [
        ("workflows.w.overhead=0", 21.0),
        ("workflows.w.dispatch=unlimited", 39.0),
        ("platform.datacenters.dc.bandwidth=unlimited", 34.0),
        // Each of the three transfers waits 1 s more.
        ("calibration={file: terms.yaml, store: far}", 44.0),
        ("workflows.w.datasets.mid.at=far", 40.0),
    ] {
        assert_eq!(run(KNOWN, &[setting]).expect(0).metric("makespan_s"), makespan, "{setting}");
    }
    assert!(run(KNOWN, &["policies.scheduler=heft"]).json()["metrics"].get("planned_makespan_s").is_some());
}

#[test]
fn null_brings_back_the_calibrated_default() {
    for key in [
        "workflows.w.overhead",
        "workflows.w.dispatch",
        "platform.datacenters.dc.bandwidth",
        "policies.scheduler",
        "policies.cache",
    ] {
        let ended = run(KNOWN, &[&format!("{key}=null")]).expect(0);
        assert_eq!(ended.metric("makespan_s"), 41.0, "{key}");
        assert!(ended.json()["metrics"].get("planned_makespan_s").is_none(), "{key}");
    }
}

#[test]
fn the_built_in_platform_takes_the_calibrated_bandwidth() {
    let sandbox = Sandbox::new();
    sandbox.write("terms.yaml", KNOWN).write("run.json", recorded(1, false, 2e9, 117.0));
    let run = |more: &[&str]| {
        let one_site = [
            "run",
            "run.json",
            "--json",
            "--set=calibration=terms.yaml",
            "--set=platform.datacenters.west.vms.fast.count=0",
        ];
        super::number(&sandbox.call(&[&one_site, more].concat()).expect(0).json()["metrics"]["makespan_s"])
    };
    // A dispatch of 2 s, 2 GB at the store's bandwidth, and 10 + 5 s.
    assert_eq!(run(&[]), 117.0);
    assert_eq!(run(&["--set=platform.datacenters.east.bandwidth=100MB/s"]), 37.0);
}

#[test]
fn a_stated_bandwidth_is_pointed_out() {
    let stated = run(KNOWN, &["platform.datacenters.dc.bandwidth=10Gbps"]).expect(0);
    assert_says(&stated.stderr, "bandwidth of 20 MB/s is not used");
    assert!(!run(KNOWN, &[]).expect(0).stderr.contains("is not used"));
}

#[test]
fn generated_data_goes_through_the_store_too() {
    let chain = "workflows=[{name: w, generate: {shape: chain, tasks: 2, runtime: 5 s, size: 40 MB}}]";
    // Each task takes 2 + 2 + 15 s, and the last output 2 s to upload.
    assert_eq!(run(KNOWN, &[chain]).expect(0).metric("makespan_s"), 40.0);
}

#[test]
fn the_default_store_gives_way_to_a_residency() {
    // All data stays in `dc`, where nothing is limited: twice 2 + 15 s.
    let settings = ["calibration={file: terms.yaml, store: far}", "workflows.w.datasets.raw.residency=[dc]"];
    assert_eq!(run(KNOWN, &settings).expect(0).metric("makespan_s"), 34.0);
}

#[test]
fn a_bad_file_is_refused_at_its_line() {
    for (terms, words) in [
        (format!("version: 2\nnew_term: 1 s\n{KNOWN}"), "only version 1 is read"),
        (format!("{KNOWN}interval_factor: 0.8"), "terms.yaml:4"),
        (KNOWN.replace("0.5/s", "0/s"), "terms.yaml:2"),
        (KNOWN.replace("overhead", "overheat"), "did you mean `overhead`"),
    ] {
        assert_says(&run(&terms, &[]).expect(2).stderr, words);
    }
    assert_says(
        &run(KNOWN, &["calibration={file: terms.yaml, store: fur}"]).expect(2).stderr,
        "did you mean `far`",
    );
}
