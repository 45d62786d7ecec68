//! Hints for slips, and warnings of settings that do not do what they seem to.

use super::{SMALL, WIDE_WORKFLOW};
use crate::support::{Sandbox, assert_says, run};

#[test]
fn a_slip_on_the_command_line_gets_its_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SMALL).write("a.json", WIDE_WORKFLOW);
    for (line, words) in [
        ("run s.yaml --scheduler fifo", "--set policies.scheduler=VALUE"),
        ("explain a.json --default-runtime=1s", "--set workflows.0.default_runtime=VALUE"),
        ("run s.yaml --vms 4", "--set PATH=VALUE"),
        ("run s.yaml --sed 4", "'--seed'"),
        ("run s.yaml --set platform.datacenters.east.bandwidth=1 Gbps", "needs quotes"),
        ("run s.yaml --set platform.datacenters.east.vms.small.price=.50/h", "single quotes"),
        ("run a.json a.json", "{glob:"),
        ("compare a.json --vary workflows.0.file=*.json", "{glob:"),
        ("compare s.yaml --vary policies.scheduler=all", "two or more values"),
        ("compare s.yaml --vary platform.datacenters.east.vms.small.count=2..8", "{from: 2, to: 8, step: 1}"),
        ("init tenant", "'tenants'"),
        ("init s.yaml", "not a workflow file"),
    ] {
        assert_says(&sandbox.call(&Vec::from_iter(line.split(' '))).expect(2).stderr, words);
    }
}

#[test]
fn compare_takes_a_first_seed() {
    let sandbox = Sandbox::new();
    let line = "compare s.yaml --vary policies.scheduler=heft,fifo --replications 2 --seed 7";
    let printed = sandbox.write("s.yaml", SMALL).call(&Vec::from_iter(line.split(' '))).expect(0).stdout;
    assert_says(&printed, "seeds 7 to 8");
}

#[test]
fn a_link_that_is_unused_or_missing_is_warned_of() {
    let west = "platform.datacenters.1={name: west, vms: [{name: far}]}";
    let wan = "platform.wan.latency=1 ms";
    let link = "platform.links=[{between: [east, west]}]";
    assert_eq!(run(SMALL, &["--set", west, "--set", wan]).stderr, "");
    assert_says(
        &run(SMALL, &["--set", west, "--set", wan, "--set", link]).stderr,
        "`platform.wan` is not used",
    );
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SMALL);
    for command in ["run", "check"] {
        assert_says(
            &sandbox.call(&[command, "s.yaml", "--set", west]).expect(0).stderr,
            "no route from `east` to `west`",
        );
    }
}

#[test]
fn an_autoscaler_that_thrashes_is_told_of_idle() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: v, boot: 60 s, autoscale: {min: 1, max: 10}}]}]}
tenants: [{name: t, arrivals: {poisson: 2/s}, duration: 10 min, queries: [{name: q, cpu: 1 s}]}]";
    assert_says(&run(scenario, &[]).stderr, "{on-demand: {idle: 60 s}}");
    let cure = "platform.datacenters.dc.vms.v.autoscale.policy={on-demand: {idle: 60 s}}";
    assert_eq!(run(scenario, &["--set", cure]).stderr, "");
}

#[test]
fn the_built_in_platform_is_owned_up_to_and_can_be_written_out() {
    let sandbox = Sandbox::new();
    sandbox.write("my: flow.json", WIDE_WORKFLOW).write("sub/keep", "");
    let bare = sandbox.call(&["run", "my: flow.json", "--json"]).expect(0);
    assert_says(
        &bare.stderr,
        "built-in platform and its prices; to see or edit them: cumulo init 'my: flow.json'",
    );
    for out in ["here.yaml", "sub/there.yaml"] {
        sandbox.call(&["init", "my: flow.json", "--out", out]).expect(0);
        let written = sandbox.call(&["run", out, "--json"]).expect(0);
        assert_eq!((&written.json()["metrics"], written.stderr.as_str()), (&bare.json()["metrics"], ""));
    }
}

#[test]
fn a_starter_names_the_file_that_it_is_saved_as() {
    let sandbox = Sandbox::new();
    sandbox.call(&["init", "tenants", "--out", "my shop.yaml"]).expect(0);
    let text = sandbox.read("my shop.yaml");
    assert!(text.contains("cumulo run 'my shop.yaml'") && !text.contains("scenario.yaml"), "{text}");
}
