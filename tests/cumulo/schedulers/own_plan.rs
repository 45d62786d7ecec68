//! The `plan` scheduler and its CSV file.

use cumulo::model::Stream;

use super::timetable;
use crate::support::{Finished, Sandbox};

const PLAN: &str = "{plan: {file: plan.csv}}";
const SCENARIO: &str = "
platform: {datacenters: [{name: site, vms: [{name: v, count: 2, bandwidth: 1 MB/s}, {name: big, cores: 2}]}]}
workflows:
  - name: w
    datasets: [{name: x, size: 3 MB}]
    tasks:
      - {name: a, runtime: 1 s, outputs: [x]}
      - {name: b, runtime: 2 s, inputs: [x]}
      - {name: c, runtime: 4 s}
      - {name: =d, runtime: 1 s, after: [c]}
";
const ROWS: &str = "task,vm\nb,v-1\n=d,v-1\na,v-0\nc,v-0\n";
const TIMETABLE: &str = "a v-0 0-1, b v-1 4-6, c v-0 1-5, '=d v-1 6-7";

fn timetable_of(scenario: &str, plan: impl AsRef<[u8]>) -> String {
    timetable(Sandbox::new().write("plan.csv", plan), scenario, PLAN)
}

fn attempt(scenario: &str, plan: impl AsRef<[u8]>) -> Finished {
    Sandbox::new().write("plan.csv", plan).run(scenario, &["--set", &format!("policies.scheduler={PLAN}")])
}

#[track_caller]
fn assert_plan_refused(scenario: &str, plan: &str, words: &[&str]) {
    let stderr = attempt(scenario, plan).expect(2).stderr;
    for word in words.iter() {
        assert!(stderr.contains(word), "`{word}` is not in:\n{stderr}");
    }
}

#[test]
fn each_vm_keeps_the_order_of_its_rows() {
    assert_eq!(timetable_of(SCENARIO, ROWS), TIMETABLE);
    assert_eq!(attempt(SCENARIO, ROWS).metric("planned_makespan_s"), 7.0);
}

#[test]
fn an_order_column_overrules_the_rows() {
    assert_eq!(
        timetable_of(SCENARIO, "task,vm,order,note\n=d,v-1,10,last\nc,v-0,1.5,\nb,v-1,9,\na,v-0,-0,\n"),
        TIMETABLE
    );
}

#[test]
fn a_spreadsheets_file_reads_the_same() {
    let text = "\u{feff}Workflow;Task;VM\r\n\r\nw; b ;v-1\r\nw;'=d;v-1\r\n;;\r\nw;\"a\";v-0\r\nw;c;v-0";
    assert_eq!(timetable_of(SCENARIO, text), TIMETABLE);
    assert_eq!(
        timetable_of(SCENARIO, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        TIMETABLE
    );
}

#[test]
fn a_written_plan_runs_as_its_planner_did() {
    let scenario = "
platform:
  datacenters: [{name: a, vms: [{name: v, count: 2, cores: 2}]}, {name: b, vms: [{name: u, count: 2, speed: 2}]}]
  wan: {bandwidth: 1 MB/s}
workflows:
  - {name: one, generate: {shape: montage, tasks: 30}}
  - {name: stream, generate: {shape: random, tasks: 9}, start: 1 h, arrivals: {every: 1 h}, count: 3}
";
    for planner in ["heft", "sufferage", "{refine: {evaluations: 30}}"] {
        let sandbox = Sandbox::new();
        let planned = timetable(&sandbox, scenario, planner);
        assert_eq!(timetable_of(scenario, sandbox.read("out/plan.csv")), planned);
    }
}

#[test]
fn a_streams_name_stands_for_each_arrival_that_has_no_rows() {
    let scenario = "
platform: {datacenters: [{name: site, vms: [{name: v, count: 3}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 1 s}], arrivals: {every: 5 s}, count: 3}]
";
    assert_eq!(
        timetable_of(scenario, "workflow,task,vm\nw,a,v-1\nw#1,a,v-2\n"),
        "a v-1 0-1, a v-2 5-6, a v-1 10-11"
    );
}

#[test]
fn only_the_tasks_of_a_lost_vm_move() {
    let scenario = format!("{SCENARIO}faults: [{{vm: v-1, at: 2 s}}]");
    // Inputs reach `big` at the sender's 1 MB/s, from 2 s on.
    assert_eq!(timetable_of(&scenario, ROWS), "a v-0 0-1, b v-0 5-7, c v-0 1-5, '=d big-0 5-6");
}

#[test]
fn a_deadlock_is_spelt_out() {
    let on_one_vm = "task,vm\nc,v-1\n=d,v-1\nb,v-0\na,v-0\n";
    assert_plan_refused(
        SCENARIO,
        on_one_vm,
        &["plan.csv:4", "deadlock: `b` needs `a`, which comes after `b` on `v-0`"],
    );
    let across_two = "task,vm\nb,v-0\nc,v-0\n=d,v-1\na,v-1\n";
    let waits =
        "`b` needs `a`, which comes after `=d` on `v-1`; `=d` needs `c`, which comes after `b` on `v-0`";
    assert_plan_refused(SCENARIO, across_two, &[waits]);
}

#[test]
fn mistakes_are_refused_with_their_line() {
    let with = |from: &str, to: &str| ROWS.replace(from, to).replace('\n', "\r\n\r\n");
    assert_plan_refused(
        SCENARIO,
        &with("a,", "aa,"),
        &["plan.csv:7", "no task named `aa`", "did you mean `a`"],
    );
    assert_plan_refused(SCENARIO, &with("c,", "a,"), &["plan.csv:9", "also planned on line 7"]);
    assert_plan_refused(SCENARIO, &with("c,v-0\n", ""), &["no row for the task `c`"]);
    assert_plan_refused(SCENARIO, &with("b,v-1", "b,v-2"), &["plan.csv:3", "no VM named `v-2`"]);
    assert_plan_refused(SCENARIO, &with("b,v-1", "b,v"), &["plan.csv:3", "group of 2"]);
    assert_plan_refused(SCENARIO, "workflow,task,vm\nww,a,v-0\n", &["plan.csv:2", "no workflow named `ww`"]);
    assert_plan_refused(SCENARIO, "task,vm,oder\na,v-0,1\n", &["did you mean `order`"]);
    assert_plan_refused(
        &SCENARIO.replace("4 s", "4 s, cores: 2"),
        ROWS,
        &["plan.csv:5", "`c` cannot run on `v-0`"],
    );
}

#[test]
fn a_mangled_file_runs_or_is_refused() {
    let mut random = Stream::new(1, "mangled plan");
    for _ in 0..40 {
        let mut bytes = ROWS.as_bytes().to_vec();
        for _ in 0..=random.below(3) {
            let at = random.below(bytes.len());
            bytes[at] = b"\n,\"'-01abv\xff\0"[random.below(12)];
        }
        let finished = attempt(SCENARIO, &bytes);
        assert!(
            finished.code == 0 || (finished.code == 2 && finished.stderr.contains("plan.csv")),
            "{finished:?}"
        );
    }
}
