//! `cumulo replay`.

use approx::assert_relative_eq;

use super::{KNOWN, number, recorded};
use crate::support::{Sandbox, assert_says};

#[test]
fn errors_are_summed_up_and_each_scenario_gives_its_replay() {
    let sandbox = Sandbox::new();
    sandbox
        .write("known.yaml", format!("{KNOWN}interval_factor: 1.25"))
        .write("chain.json", recorded(2, true, 2e7, 40.0))
        .write("bag.json", recorded(3, false, 0.0, 14.0));
    let plain = sandbox.call(&["replay", "chain.json", "bag.json", "--json"]).expect(0).json();
    assert_eq!([&plain["runs"][0]["simulated_s"], &plain["runs"][1]["simulated_s"]], [10.0, 5.0]);

    let arguments =
        ["replay", "chain.json", "bag.json", "--calibration", "known.yaml", "--json", "--out", "out"];
    let found = sandbox.call(&arguments).expect(0).json();
    // Twice 2 + 1 + 10 + 5 s is 10% short, and 3 × 2 + 10 + 5 s is 50% over.
    for (run, name, seconds) in [(0, "chain", 36.0), (1, "bag", 21.0)] {
        assert_eq!(
            [&found["runs"][run]["simulated_s"], &found["runs"][run]["high_s"]],
            [seconds, seconds * 1.25]
        );
        assert_eq!(
            sandbox.call(&["run", &format!("out/{name}.yaml"), "--json"]).metric("makespan_s"),
            seconds
        );
    }
    for (name, share) in [("median_error_share", 0.3), ("p90_error_share", 0.46), ("bias_share", 0.2)] {
        assert_relative_eq!(number(&found["summary"][name]), share, epsilon = 1e-12);
    }
    assert_says(&sandbox.read("out/report.html"), "bag: recorded 14 s, simulated 21 s");
}

#[test]
fn a_run_that_cannot_be_replayed_is_named() {
    let good = recorded(2, true, 0.0, 40.0);
    for (text, words) in [
        (good.replace("machines", "hosts"), "no machines"),
        (good.replace("coreCount", "speed"), "no core count"),
        (
            good.replace("\"runtimeInSeconds\":5", "\"runtimeInSeconds\":5,\"coreCount\":65"),
            "wider than every machine",
        ),
        (recorded(2, true, 0.0, 0.0), "no makespan above 0"),
        (recorded(2, true, 0.0, 9.0), "below the critical path"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("good.json", &good).write("bad.json", text);
        let stderr = sandbox.call(&["replay", "good.json", "bad.json"]).expect(2).stderr;
        assert_says(&stderr, words);
        assert_says(&stderr, "bad.json");
    }
    let sandbox = Sandbox::new();
    sandbox.write("a/run.json", &good).write("b/run.json", &good);
    assert_says(
        &sandbox.call(&["replay", "a/run.json", "b/run.json", "--out", "out"]).expect(2).stderr,
        "run.yaml",
    );
    assert!(!sandbox.path("out").exists());
}

#[test]
fn runs_of_one_name_go_by_their_paths() {
    let sandbox = Sandbox::new();
    let run = recorded(2, true, 0.0, 40.0);
    sandbox.write("a/run.json", &run).write("b/run.json", &run);
    assert_says(&sandbox.call(&["replay", "a/run.json", "b/run.json"]).expect(0).stdout, "b/run.json");
}

#[test]
fn a_trace_is_replayed_on_the_platform_of_a_scenario() {
    let trace = "task_id,name,status,submit,duration,realtime\n1,A (x),COMPLETED,0,1m,8s\n2,A (y),COMPLETED,0,1m,8s\n";
    let sandbox = Sandbox::new();
    sandbox
        .write("trace.csv", trace)
        .write("resumed.csv", trace.replacen("COMPLETED", "CACHED", 1))
        .write("known.yaml", KNOWN)
        .write("site/types.csv", "machine_type,region,vcpu,memory_gib,usd_per_hour\none,dc,1,4,0.1\n")
        .write(
            "site/p.yaml",
            "platform: {catalogue: types.csv, datacenters: [{name: dc, vms: [{name: vm, type: one}]}]}",
        );
    let replay = |more: &[&str]| sandbox.call(&[&["replay", "--graph", "none", "--json"], more].concat());
    assert_says(&replay(&["trace.csv"]).expect(2).stderr, "--platform");
    assert_says(&replay(&["resumed.csv", "--platform", "site/p.yaml"]).expect(2).stderr, "resumed");
    let found =
        replay(&["trace.csv", "--platform", "site/p.yaml", "--calibration", "known.yaml", "--out", "out"]);
    assert_eq!(found.expect(0).json()["runs"][0]["simulated_s"], 2.0 + 18.0 + 18.0);
    assert_eq!(sandbox.call(&["run", "out/trace.yaml", "--json"]).expect(0).metric("makespan_s"), 38.0);
}
