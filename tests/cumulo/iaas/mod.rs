//! Deadlines, budgets and the schedulers that lease VMs.

mod catalogues;
mod own_scheduler;

use crate::support::{Sandbox, assert_says, check_cases, repository, run};

/// 100 s of work costs $1 on a slow VM, and $2 in 25 s on a fast one.
const PLATFORM: &str = "
platform:
  datacenters:
    - name: region
      vms:
        - {name: slow, count: 2, price: $36/h, autoscale: {}}
        - {name: fast, count: 2, speed: 4, price: $288/h, autoscale: {}}
";

/// These columns of each row, joined by spaces.
fn rows(sandbox: &Sandbox, file: &str, columns: &[&str]) -> Vec<String> {
    let cells = |row: &std::collections::BTreeMap<String, String>| {
        Vec::from_iter(columns.iter().map(|&column| row[column].as_str())).join(" ")
    };
    sandbox.table(file).iter().map(cells).collect()
}

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/iaas/cases");
}

#[test]
fn the_tables_list_each_workflow_and_each_lease() {
    let workflows = "
workflows:
  - {name: half, deadline: {between: 0.5}, tasks: [{name: a, runtime: 100 s}]}
  - {name: loose, start: 200 s, deadline: {factor: 4}, tasks: [{name: b, runtime: 100 s}]}
policies: {scheduler: ic-pcp}";
    let sandbox = Sandbox::new();
    sandbox.run(&[PLATFORM, workflows].concat(), &["--out", "out"]).expect(0);
    let columns =
        ["workflow", "start_s", "finish_s", "deadline_s", "fastest_s", "slowdown", "cost_usd", "status"];
    assert_eq!(
        rows(&sandbox, "out/workflows.csv", &columns),
        ["half 0 25 62.5 25 1 2 completed", "loose 200 300 100 25 4 1 completed"]
    );
    assert_eq!(
        rows(&sandbox, "out/leases.csv", &["vm", "start_s", "end_s", "usd"]),
        ["fast-0 0 25 2", "slow-0 200 300 1"]
    );
}

#[test]
fn each_submission_draws_its_own_factor() {
    let workflows = "workflows: [{name: w, count: 40, deadline: {factor: {uniform: [2, 4]}}, tasks: [{name: a, runtime: 4 s}]}]";
    let sandbox = Sandbox::new();
    sandbox.run(&[PLATFORM, workflows].concat(), &["--out", "out"]).expect(0);
    let deadlines = rows(&sandbox, "out/workflows.csv", &["deadline_s"]);
    let seconds: Vec<f64> = deadlines.iter().map(|cell| cell.parse().unwrap()).collect();
    assert!(seconds.iter().all(|deadline| (2.0..=4.0).contains(deadline)), "{seconds:?}");
    assert!(seconds.iter().any(|&deadline| deadline < 2.5) && seconds.iter().any(|&deadline| deadline > 3.5));
}

#[test]
fn moheft_lists_its_front_and_runs_the_cheapest_plan_in_time() {
    let workflows = "
workflows: [{name: w, deadline: 130 s, tasks: [{name: a, runtime: 100 s}, {name: b, runtime: 100 s, after: [a]}]}]
policies: {scheduler: moheft}";
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run(&[PLATFORM, workflows].concat(), &["--out", "out"]).expect(0).metric("cost_usd"),
        3.0
    );
    assert_eq!(
        rows(&sandbox, "out/front.csv", &["time_s", "cost_usd", "chosen"]),
        ["50 4 0", "125 3 1", "200 2 0"]
    );
    assert_says(&sandbox.read("out/report.html"), "The front of plans");
}

#[test]
fn a_plan_leases_its_vms_when_it_says_and_is_written_back_so() {
    let workflows = "
workflows: [{name: w, start: 10 s, tasks: [{name: a, runtime: 100 s}, {name: b, runtime: 100 s, after: [a]}]}]
policies: {scheduler: {plan: {file: plan.csv}}}";
    let sandbox = Sandbox::new();
    // `a` is held back for 40 s, and the VM of `b` comes 50 s before it is needed.
    sandbox.write("plan.csv", "task,vm,lease_s\na,slow-0,40\nb,slow-1,90\n");
    let finished = sandbox.run(&[PLATFORM, workflows].concat(), &["--out", "out"]).expect(0);
    assert_eq!(finished.metric("planned_makespan_s"), 250.0);
    assert_eq!(
        rows(&sandbox, "out/leases.csv", &["vm", "start_s", "end_s"]),
        ["slow-0 50 150", "slow-1 100 250"]
    );
    assert_eq!(rows(&sandbox, "out/plan.csv", &["task", "lease_s"]), ["a 40", "b 90"]);
}

fn study(settings: &[&str]) -> impl Fn(&str) -> f64 + use<> {
    let scenario = repository("scenarios/deadline.yaml");
    let mut arguments =
        vec!["run", scenario.to_str().unwrap(), "--json", "--set", "workflows.job.generate.tasks=20"];
    arguments.extend(["--set", "platform.datacenters.region.vms.vm.count=8"]);
    arguments.extend(settings.iter().flat_map(|setting| ["--set", setting]));
    let finished = Sandbox::new().call(&arguments).expect(0);
    move |name| finished.metric(name)
}

#[test]
fn deadline_is_never_dearer_than_a_rival_that_is_in_time() {
    let mut compared = 0;
    for shape in ["montage", "cybershake", "epigenomics", "ligo", "sipht"] {
        let shape = format!("workflows.job.generate.shape={shape}");
        let under = |scheduler| {
            study(&[&shape, "workflows.job.deadline.factor=4", &format!("policies.scheduler={scheduler}")])
        };
        let ours = under("{deadline: {evaluations: 1}}");
        for rival in ["ic-pcp", "prolis", "moheft"]
            .map(under)
            .iter()
            .filter(|rival| rival("deadlines_met_share") == 1.0)
        {
            assert_eq!(ours("deadlines_met_share"), 1.0, "{shape}");
            assert!(ours("cost_usd") <= rival("cost_usd") + 1e-9, "{shape}");
            compared += 1;
        }
    }
    assert!(compared >= 8, "few rivals were in time");
}

#[test]
fn under_noise_deadline_pays_for_a_margin() {
    // On a slow VM the task is late in over a third of all draws. On a fast one it never is.
    let workflows = "
workflows:
  - {name: w, arrivals: {every: 1000 s}, count: 40, deadline: 102 s, noise: 0.1, tasks: [{name: a, runtime: 100 s}]}";
    let met =
        |scheduler| run(&[PLATFORM, workflows].concat(), &["--set", scheduler]).metric("deadlines_met_share");
    assert!(met("policies.scheduler=ic-pcp") < 0.8);
    assert_eq!(met("policies.scheduler={deadline: {evaluations: 20}}"), 1.0);
}
