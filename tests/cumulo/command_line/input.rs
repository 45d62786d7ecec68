//! Scenarios as people write, save and override them.

use super::{SMALL, WIDE_WORKFLOW};
use crate::support::{Sandbox, assert_refused, run};

#[test]
fn an_error_shows_the_file_the_line_the_cause_and_the_fix() {
    let expected = "\
error: there is no key named `bandwith` here
 --> scenario.yaml:5:25
  |
5 |         - {name: small, bandwith: 100 MB/s}
  |                         ^^^^^^^^
  |
  = help: did you mean `bandwidth`?
";
    assert_eq!(Sandbox::new().run(&SMALL.replace("bandwidth", "bandwith"), &[]).expect(2).stderr, expected);
}

#[test]
fn an_error_that_is_found_late_still_has_its_line_or_its_override() {
    assert_refused(&SMALL.replace("4 s", "4 s, cores: 2"), &["scenario.yaml:11:"]);
    assert_refused(
        &format!("{SMALL}policies:\n  placement: {{Anneal: {{proposal: 5}}}}"),
        &["scenario.yaml:13:", "`proposals`"],
    );
    let stderr = Sandbox::new().run(SMALL, &["--set", "policies.scheduler=hfet"]).expect(2).stderr;
    assert!(stderr.contains("--set policies.scheduler=hfet") && stderr.contains("`heft`"), "{stderr}");
    assert_refused("", &["scenario.yaml", "`platform` is missing"]);
    assert_refused("scenario: other.yaml", &["cumulo sweep"]);
}

#[test]
fn a_scenario_gives_the_same_result_however_it_is_saved() {
    let text = format!(
        "{}policies: {{scheduler: FIFO, cache: VM}}\n",
        SMALL.replace("east", "東京").replace("raw", "données")
    );
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(order).collect();
    let saved: [Vec<u8>; 7] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "  \n\n").into(),
        format!("---\n{text}---\n").into(),
        text.replace("4 s", "4 seconds").replace("100 MB/s", "800Mbit/s").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let sandbox = Sandbox::new();
    let clean = sandbox.run(&text, &[]).expect(0);
    assert_eq!(clean.metric("makespan_s"), 5.0);
    for bytes in saved {
        assert_eq!(
            sandbox.write("scenario.yaml", bytes).call(&["run", "scenario.yaml", "--json"]).expect(0).stdout,
            clean.stdout
        );
    }
    assert_refused(&SMALL.replace("100 MB/s", "100 mb/s"), &["ambiguous"]);
    assert_refused(&SMALL.replace("4 s", "4,5 s"), &["decimals with a point"]);
}

#[test]
fn a_key_or_a_file_in_the_wrong_place_is_told_where_it_belongs() {
    assert_refused(&format!("{SMALL}scheduler: fifo"), &["it belongs at `policies.scheduler`"]);
    assert_refused(&format!("{SMALL}links: []"), &["`platform.links`"]);
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SMALL).write("log.csv", "time_s,user\n0,ann\n").write("b.csv", "\"a\",b\n1,2\n");
    let stderr = |arguments: &[&str]| sandbox.call(arguments).expect(2).stderr;
    assert!(stderr(&["compare", "s.yaml", "--vary", "scheduler=fifo,heft"]).contains("`policies.scheduler`"));
    assert!(["log.csv", "b.csv"].iter().all(|file| stderr(&["run", file]).contains("replay: {file:")));
}

#[test]
fn a_policys_parameters_are_read_like_other_keys() {
    let with = |policy: &str| format!("{SMALL}policies: {{{policy}}}");
    run(&with("placement: {anneal: {objective: Egress}}"), &[]);
    assert_refused(&with("placement: {anneal: {objective: egres}}"), &["did you mean `egress`?"]);
    assert_refused(&with("scheduler: dpds"), &["the parameter `deadline` is missing", "add `deadline:`"]);
}

#[test]
fn accents_match_in_either_spelling_and_paths_still_open() {
    let joined = "s\u{e3}o";
    let apart = "sa\u{303}o";
    let scenario = format!(
        "platform: {{datacenters: [{{name: {joined}, vms: [{{name: vm, cores: 48}}]}}]}}\n\
         workflows: [{{name: w, file: {apart}/{joined}.json, deliver_to: {apart}}}]"
    );
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{apart}/{joined}.json"), WIDE_WORKFLOW);
    let faster = format!("platform.datacenters.{apart}.vms.vm.speed=2");
    let file = format!("workflows.w.file={apart}/{joined}.json");
    sandbox.run(&scenario, &["--set", &file]).expect(0);
    assert_eq!(sandbox.run(&scenario, &["--set", &faster]).expect(0).metric("makespan_s"), 4.0);
    let vary = format!("{{workflows.w.file: {{glob: {apart}/*.json}}}}");
    sandbox.write("e.yaml", format!("scenario: scenario.yaml\nvary: {vary}"));
    sandbox.call(&["check", "e.yaml"]).expect(0);
}

#[test]
fn a_name_has_a_limit_wherever_it_is_given() {
    let long = "n".repeat(1001);
    assert_refused(&SMALL.replace("east", &long), &["scenario.yaml:", "1000 characters"]);
    let refused = Sandbox::new().run(SMALL, &["--set", &format!("workflows.w.name={long}")]);
    assert!(refused.expect(2).stderr.contains("1000 characters"));
}

#[test]
fn the_content_tells_a_scenario_from_a_workflow() {
    let scenario = r#"{"platform": {"datacenters": [{"name": "dc", "vms": [{"name": "vm", "cores": 48}]}]},
        "workflows": [{"name": "w", "file": "recorded"}]}"#;
    let sandbox = Sandbox::new();
    sandbox
        .write("recorded", WIDE_WORKFLOW)
        .write("scenario.json", scenario)
        .write("cut.json", &WIDE_WORKFLOW[..200]);
    assert_eq!(sandbox.call(&["run", "scenario.json", "--json"]).expect(0).metric("makespan_s"), 8.0);
    assert_eq!(sandbox.call(&["run", "recorded", "--json"]).expect(0).metric("tasks_completed"), 2.0);
    assert!(!sandbox.call(&["run", "cut.json"]).expect(2).stderr.contains("YAML"));
}

#[test]
fn a_path_starts_from_the_place_that_names_it() {
    let scenario = "platform: {datacenters: [{name: dc, vms: [{name: vm, cores: 48}]}]}\nworkflows: [{name: w, file: w.json}]";
    let sandbox = Sandbox::new();
    sandbox
        .write("in/s.yaml", scenario)
        .write("in/w.json", WIDE_WORKFLOW)
        .write("in/only.json", WIDE_WORKFLOW);
    sandbox.write("w.json", WIDE_WORKFLOW.replace("Seconds\": 6", "Seconds\": 16"));
    let makespan = |more: &[&str]| {
        sandbox.call(&[&["run", "in/s.yaml", "--json"], more].concat()).expect(0).metric("makespan_s")
    };
    assert_eq!(makespan(&[]), 8.0);
    assert_eq!(makespan(&["--set", "workflows.w.file=w.json"]), 18.0);
    assert_eq!(makespan(&["--set", "workflows.w.file=only.json"]), 8.0);
}

#[test]
fn a_file_without_run_times_needs_a_stated_default() {
    let sandbox = Sandbox::new();
    sandbox.write("w.dax", r#"<adag version="3.6"><job id="a" name="a"/></adag>"#);
    assert!(sandbox.call(&["run", "w.dax"]).expect(2).stderr.contains("--set workflows.0.default_runtime="));
    let ended = sandbox.call(&["run", "w.dax", "--json", "--set", "workflows.0.default_runtime=10s"]);
    assert_eq!(ended.expect(0).metric("makespan_s"), 5.0);
}

#[test]
fn a_catalogue_gives_a_group_its_cores_memory_and_price() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "types.csv",
        "Machine_Type,vCPU,memory_gib,region,usd_per_hour,usd_per_hour_spot\n\
        micro,0.25,1,US,3600,360\nmicro,0.25,1,eu,7200,NA\n",
    );
    let run = |changes: &[&str]| {
        let base = ["platform.catalogue=types.csv", "platform.datacenters.east.vms.small.type=micro"];
        let arguments: Vec<&str> = base.iter().chain(changes).flat_map(|change| ["--set", change]).collect();
        sandbox.run(SMALL, &arguments)
    };
    let us = "platform.datacenters.east.region=us";
    let eu = "platform.datacenters.east.region=eu";
    let spot = "platform.datacenters.east.vms.small.spot.lifetime={constant: 1 h}";
    // 1 s of fetching, then 4 s of work on a quarter of a core.
    assert_eq!(run(&[us]).expect(0).metric("makespan_s"), 17.0);
    assert_eq!(run(&[eu]).expect(0).metric("compute_usd"), 34.0);
    approx::assert_relative_eq!(run(&[us, spot]).expect(0).metric("compute_usd"), 1.7);
    assert!(run(&[eu, spot]).expect(2).stderr.contains("no spot price"));
    assert!(run(&[]).expect(2).stderr.contains("`eu`, `us`"));
    assert!(run(&[us, "workflows.w.tasks.a.memory=2 GiB"]).expect(2).stderr.contains("2.147 GB"));
}

#[test]
fn a_stream_of_arrivals_pays_the_overhead_each_time() {
    let stream =
        SMALL.replace("name: w\n", "name: w\n    overhead: 1 s\n    arrivals: {every: 10 s}\n    count: 3\n");
    let ended = run(&stream, &[]);
    assert_eq!((ended.metric("tasks_completed"), ended.metric("makespan_s")), (3.0, 26.0));
}
