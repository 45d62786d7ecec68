//! What each command prints, and how it ends.

use std::process::Stdio;

use super::{SMALL, WIDE_WORKFLOW};
use crate::support::{Sandbox, repository};

#[test]
fn the_summary_is_aligned_and_plain_and_json_has_whole_numbers() {
    let sandbox = Sandbox::new();
    let summary =
        sandbox.write("small.yaml", SMALL).call(&["run", "small.yaml", "--seed", "7"]).expect(0).stdout;
    let lines: Vec<&str> = summary.lines().collect();
    assert_eq!(lines[0], "small (seed 7)");
    let column = lines[1].find("5 s").expect("the makespan comes first");
    let mut facts = lines[1..].iter().filter(|line| !["Workflows", "Assumptions"].contains(line));
    assert!(facts.all(|line| line[..column].ends_with("  ") && !line[column..].starts_with(' ')));
    assert!(!summary.contains('\u{1b}'));
    assert_eq!(sandbox.run(SMALL, &[]).json()["metrics"]["network_bytes"].to_string(), "100000000");
}

#[test]
fn unfinished_work_exits_3_and_is_named_and_results_are_still_written() {
    let sandbox = Sandbox::new();
    let ended = sandbox.run(SMALL, &["--set", "faults=[{vm: small, at: 2 s}]", "--out", "out"]).expect(3);
    assert!(ended.stderr.contains("unfinished: "), "{}", ended.stderr);
    assert_eq!(sandbox.read("out/result.json"), ended.stdout);
}

#[test]
fn check_refuses_what_run_refuses_and_neither_leaves_a_folder() {
    let sandbox = Sandbox::new();
    let wide = ["--set", "workflows.w.tasks.a.cores=2"];
    let refused = sandbox.run(SMALL, &[&wide[..], &["--out", "out/deep"]].concat()).expect(2);
    assert!(refused.stdout.is_empty() && !sandbox.path("out").exists());
    assert_eq!(
        sandbox.call(&[&["check", "scenario.yaml"], &wide[..]].concat()).expect(2).stderr,
        refused.stderr
    );
    assert_eq!(sandbox.call(&["check", "scenario.yaml"]).expect(0).stdout, "scenario.yaml is valid\n");
}

#[test]
fn a_bare_workflow_runs_on_vms_as_wide_as_its_widest_task() {
    let sandbox = Sandbox::new();
    sandbox.write("v1.2.json", WIDE_WORKFLOW);
    let run = |more: &[&str]| sandbox.call(&[&["run", "v1.2.json", "--json", "--audit"], more].concat());
    // On the fast group, after 30 ms of latency and 1,000 bytes at 100 MB/s.
    assert_eq!(run(&[]).expect(0).metric("makespan_s"), 4.03001);
    let local = ["--set", "workflows.\"v1.2\".datasets.\"*.hdr\".at=west"];
    assert_eq!(run(&local).expect(0).metric("wan_bytes"), 0.0);
    assert!(run(&["--set", "platform.datacenters.wset.storage=1 TB"]).expect(2).stderr.contains("`west`"));

    let facts = sandbox.call(&["inspect", "v1.2.json", "--json"]).expect(0).json();
    let names = [
        "tasks",
        "dependencies",
        "datasets",
        "total_runtime_s",
        "critical_path_s",
        "initial_data_bytes",
        "most_cores",
    ];
    assert_eq!(names.map(|name| facts[name].as_u64()), [2, 1, 2, 8, 8, 1000, 48].map(Some));
}

#[test]
fn every_starter_runs_in_an_empty_folder_and_overwrites_nothing() {
    for entry in repository("crates/cli/starters").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let sandbox = Sandbox::new();
        sandbox.call(&["init", path.file_stem().unwrap().to_str().unwrap()]).expect(0);
        assert_eq!(sandbox.read("scenario.yaml"), std::fs::read_to_string(&path).unwrap());
        assert!(
            sandbox.call(&["run", "scenario.yaml", "--json", "--audit"]).expect(0).metric("makespan_s") > 0.0
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("scenario.yaml", "mine").call(&["init"]).expect(2);
    assert_eq!(sandbox.read("scenario.yaml"), "mine");
}

#[test]
fn policies_lists_names_with_their_parameters() {
    let sandbox = Sandbox::new();
    let all = sandbox.call(&["policies"]).expect(0).stdout;
    for word in ["policies.scheduler", "heft", "policies.cache", "policies.isolation", "proposals"] {
        assert!(all.contains(word), "`{word}` is not in:\n{all}");
    }
    let listed = sandbox.call(&["policies", "Consistent-Hash", "--json"]).expect(0).json();
    assert_eq!(listed[0]["parameters"][0]["name"], "virtual_nodes");
    let level = &sandbox.call(&["policies", "shared-schema", "--json"]).expect(0).json()[0];
    assert_eq!(
        [&level["summary"], &level["parameters"][0]["default"]],
        ["Tenants share the tables.", "200 us"]
    );
    assert!(sandbox.call(&["policies", "shceduler"]).expect(2).stderr.contains("did you mean `scheduler`?"));
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let sandbox = Sandbox::new();
    let help = sandbox.call(&["--help"]).expect(0).stdout;
    let script = sandbox.call(&["completions", "bash"]).expect(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<&str> =
        listed.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(commands.contains(&"run"));
    for command in commands {
        assert!(
            sandbox.call(&[command, "--help"]).expect(0).stdout.contains(&format!("  cumulo {command}")),
            "{command}"
        );
        assert!(script.contains(&format!("cumulo,{command})")), "{command}");
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("small.yaml", SMALL);
    for arguments in [
        &["run", "small.yaml", "--out", "out"][..],
        &["schema"],
        &["policies"],
        &["completions", "zsh"],
        &["--help"],
    ] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let status = sandbox.command(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(0), "{arguments:?}");
    }
    assert!(sandbox.path("out/result.json").exists());
}

#[test]
fn control_characters_in_names_do_not_reach_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.yaml",
        format!("name: \"x\\e[2J\"\n{}", SMALL.replace("name: a", "name: \"a\\e[2J\\x9b\"")),
    );
    for (change, code) in
        [("seed=1", 0), ("workflows.w.tasks.0.cores=2", 2), ("faults=[{vm: small, at: 2 s}]", 3)]
    {
        let ended = sandbox.call(&["run", "a.yaml", "--set", change]).expect(code);
        let printed = ended.stdout + &ended.stderr;
        assert!(printed.contains("\\u{1b}[2J") && !printed.contains(['\u{1b}', '\u{9b}']), "{printed}");
    }
}
