//! What the engine makes of a plan.

use super::{ITEMS, SQL, assert_metrics, set, warnings};
use crate::support::{Sandbox, run};

const PUBLIC_VMS: &str = "platform.datacenters.cloud.vms.rented";
/// A month of 1 GB and 16 PUTs.
const STORAGE: f64 = 0.14 + 16e-5;
/// Two results of 500 MB, and their GETs.
const RESULTS: f64 = 0.12 + 2e-6;

fn node_hours(vm_seconds: f64) -> f64 {
    vm_seconds / 3600.0 * 0.1
}

#[test]
fn a_plan_without_data_takes_its_planned_time_and_money() {
    let sandbox = Sandbox::new();
    let finished = sandbox.run(ITEMS, &["--out", "out"]).expect(0);
    let expected = [
        ("hybrid.planned_time_s", 100.0),
        ("makespan_s", 100.0),
        ("hybrid.all_private_time_s", 250.0),
        ("hybrid.planned_money_usd", 35.0),
        ("hybrid.money_usd", 35.0),
        ("compute_usd", 25.0),
        ("storage_usd", 10.0),
        ("hybrid.disclosure_cells", 20.0),
        ("hybrid.gap_share", 0.0),
    ];
    assert_metrics(&finished, &expected);
    let rows = sandbox.table("out/partition.csv");
    let rows: Vec<_> = rows
        .iter()
        .map(|row| ["query", "side", "reason", "start_s", "finish_s"].map(|key| row[key].as_str()))
        .collect();
    let private = ["q1", "private", "money and disclosure limits", "0", "100"];
    assert_eq!(rows, [private, ["q2", "public", "", "0", "16"], ["q3", "public", "", "16", "30"]]);
    assert_eq!(sandbox.table("out/disclosure.csv")[0]["item"], "B");
    let summary = sandbox.call(&["run", "scenario.yaml"]).expect(0).stdout;
    for words in
        ["q2, q3", "q1 (money and disclosure limits)", "planned 100 s, simulated 100 s", "proven optimal"]
    {
        assert!(summary.contains(words), "{summary}");
    }
}

#[test]
fn priced_vms_are_billed_while_in_use_in_place_of_the_stated_costs() {
    let finished = run(ITEMS, &set(&[&format!("{PUBLIC_VMS}.price=$36/h")]));
    assert_metrics(&finished, &[("compute_usd", 0.3), ("cost_usd", 10.3), ("hybrid.money_usd", 10.3)]);
}

#[test]
fn columns_go_up_before_the_vms_are_leased_and_results_come_back() {
    let finished = run(SQL, &set(&["hybrid.queries.own.private_time=1 s"]));
    let money = STORAGE + RESULTS + node_hours(4.0 * 200.0);
    let expected = [
        ("hybrid.planned_time_s", 200.0),
        ("hybrid.upload_end_s", 10.0),
        ("makespan_s", 10.0 + 200.0 + 5.0),
        ("hybrid.all_private_time_s", 801.0),
        ("wan_bytes", 2e9),
        ("hybrid.disclosure_cells", 1e6),
        ("cost_usd", money),
        ("hybrid.money_usd", money),
        ("hybrid.planned_money_usd", STORAGE + RESULTS + 2.0 * 0.011_112),
    ];
    assert_metrics(&finished, &expected);
}

#[test]
fn the_platforms_prices_replace_the_papers_and_nothing_is_charged_twice() {
    let changes = [
        &format!("{PUBLIC_VMS}.price=$0.9/h"),
        "platform.datacenters.cloud.egress_price=$1/GB",
        "platform.datacenters.cloud.storage_price=$2/GB/month",
    ];
    let compute = 0.2;
    let egress = 1.0 + 2e-6;
    let storage = 2.0 + 16e-5;
    let total = compute + egress + storage;
    let parts = [("compute_usd", compute), ("egress_usd", egress), ("storage_usd", storage)];
    let finished = run(SQL, &set(&changes));
    assert_metrics(&finished, &parts);
    assert_metrics(&finished, &[("hybrid.planned_money_usd", total), ("hybrid.money_usd", total)]);
}

#[test]
fn what_the_papers_objective_ignores_is_said_plainly() {
    let paper = "policies.partitioner=cpp-dp";
    assert_eq!(warnings(&run(SQL, &set(&[paper, "hybrid.limits.money=100%"]))), "[]");
    let slow = run(SQL, &set(&[paper, "platform.wan.bandwidth=1 MB/s"]));
    assert!(warnings(&slow).contains("loses to staying private"), "{}", slow.stdout);
    assert!(warnings(&slow).contains("upload of 1 GB lasted until 1000 s"), "{}", slow.stdout);

    let changes = [
        paper,
        "hybrid.limits.money=$0.30",
        "platform.datacenters.office.egress_price=$0.05/GB",
        &format!("{PUBLIC_VMS}.boot=30 s"),
        &format!("{PUBLIC_VMS}.billing.increment=1 h"),
    ];
    let dear = run(SQL, &set(&changes));
    let money = STORAGE + RESULTS + 0.05 + 0.4;
    assert_metrics(&dear, &[("cost_usd", money), ("hybrid.budget_overrun_usd", money - 0.3)]);
    assert!(warnings(&dear).contains("overruns its budget of $0.30"), "{}", dear.stdout);
}

#[test]
fn all_public_shows_the_limits_it_breaks_but_moves_nothing_barred() {
    let finished = run(ITEMS, &set(&["policies.partitioner=all-public"]));
    assert_metrics(
        &finished,
        &[("hybrid.planned_money_usd", 55.0), ("hybrid.disclosure_cells", 40.0), ("makespan_s", 50.0)],
    );
    assert!(["money limit", "disclosure limit"].iter().all(|limit| warnings(&finished).contains(limit)));

    let sandbox = Sandbox::new();
    sandbox.run(SQL, &["--set", "policies.partitioner=all-public", "--out", "out"]).expect(0);
    let row = &sandbox.table("out/partition.csv")[1];
    assert_eq!([&row["side"], &row["reason"], &row["barred_item"]], ["private", "never_public", "t.hidden"]);
}

#[test]
fn a_lost_share_is_done_again_by_the_vms_that_are_left() {
    // At 60 s one share of 100 s is lost. From 110 s three VMs redo it, and then share the second run's 400 s.
    let finished =
        run(&format!("{SQL}faults: [{{vm: rented-3, at: 60 s}}]"), &set(&["hybrid.queries.own.frequency=0"]));
    let end = 110.0 + 500.0 / 3.0;
    let money = STORAGE + RESULTS + node_hours(50.0 + 3.0 * (end - 10.0));
    let expected = [
        ("makespan_s", end + 5.0),
        ("hybrid.wasted_s", 50.0),
        ("cost_usd", money),
        ("hybrid.money_usd", money),
    ];
    assert_metrics(&finished, &expected);
}

/// The share starts at 10 s, after the upload. At half speed it has computed for 25 s when its VM crashes at 60 s.
#[test]
fn a_lost_share_wastes_the_time_that_it_held_its_slot() {
    let faults = "faults: [{vm: rented-3, at: 0 s, for: 100 s, slowdown: 2}, {vm: rented-3, at: 60 s}]";
    let finished = run(&format!("{SQL}{faults}"), &set(&["hybrid.queries.own.frequency=0"]));
    assert_metrics(&finished, &[("hybrid.wasted_s", 50.0)]);
}

#[test]
fn a_side_without_vms_waits_for_their_repair() {
    let finished = run(
        &format!(
            "{ITEMS}faults: [{{vm: own, at: 40 s, for: 10 s}}, {{datacenter: cloud, at: 0 s, for: 200 s}}]"
        ),
        &[],
    );
    assert_metrics(
        &finished,
        &[("makespan_s", 230.0), ("hybrid.all_private_time_s", 300.0), ("hybrid.wasted_s", 40.0)],
    );
}

#[test]
fn a_link_outage_stalls_the_upload() {
    let finished = run(&format!("{SQL}faults: [{{link: [office, cloud], at: 5 s, for: 100 s}}]"), &[]);
    assert_metrics(&finished, &[("hybrid.upload_end_s", 110.0), ("makespan_s", 315.0)]);
}

#[test]
fn only_the_cells_that_have_left_count_as_sent() {
    for (cut, sent) in [("0 s", 0.0), ("2.5 s", 2.5e5), ("50 s", 1e6)] {
        let finished = Sandbox::new()
            .run(&format!("{SQL}faults: [{{link: [office, cloud], at: {cut}}}]"), &[])
            .expect(3);
        assert_metrics(
            &finished,
            &[("hybrid.disclosure_cells", 1e6), ("hybrid.disclosure_sent_cells", sent)],
        );
    }
    assert_metrics(&run(ITEMS, &[]), &[("hybrid.disclosure_sent_cells", 20.0)]);
}

#[test]
fn runs_that_can_never_end_are_named() {
    for (fault, reason, left) in [
        ("{vm: rented, at: 150 s}", "no public VM can run it", 1.0),
        ("{link: [office, cloud], at: 5 s}", "cannot cross", 2.0),
        ("{link: [office, cloud], at: 50 s}", "cannot cross", 2.0),
        ("{vm: own, mtbf: {constant: 1 s}, repair: 1 s}", "its 1000 retries", 1.0),
    ] {
        let finished = Sandbox::new().run(&format!("{SQL}faults: [{fault}]"), &[]).expect(3);
        assert_metrics(&finished, &[("hybrid.runs_unfinished", left), ("hybrid.runs_completed", 3.0 - left)]);
        assert!(finished.stdout.contains(reason), "{}", finished.stdout);
        assert!(finished.json()["metrics"]["hybrid.time_s"].is_null());
    }
}

#[test]
fn vms_that_crash_before_they_have_booted_do_not_hang_the_run() {
    let scenario = format!("{ITEMS}faults: [{{vm: rented, mtbf: {{constant: 1 s}}, repair: 1 s}}]");
    let finished = Sandbox::new().run(&scenario, &set(&[&format!("{PUBLIC_VMS}.boot=1 min")])).expect(3);
    assert_metrics(&finished, &[("hybrid.runs_unfinished", 2.0)]);
    assert!(finished.stdout.contains("its 1000 retries"), "{}", finished.stdout);
}

#[test]
fn every_run_is_completed_under_random_faults() {
    let faults = "faults:
  - {vm: own, mtbf: 400 s, repair: 30 s}
  - {vm: rented, mtbf: 150 s, repair: 40 s}
  - {link: [office, cloud], mtbf: 50 s, repair: 10 s}";
    let changes =
        [format!("{PUBLIC_VMS}.boot=25 s"), format!("{PUBLIC_VMS}.spot={{lifetime: 300 s, notice: 20 s}}")];
    for seed in 0..12 {
        let mut arguments = set(&[&changes[0], &changes[seed % 2]]);
        let seed = seed.to_string();
        arguments.extend(["--seed", &seed]);
        let finished = run(&format!("{SQL}{faults}"), &arguments);
        assert_metrics(
            &finished,
            &[("hybrid.runs_completed", 3.0), ("hybrid.money_usd", finished.metric("cost_usd"))],
        );
    }
}

#[test]
fn a_query_takes_its_turn_with_other_work() {
    // The first task goes before q1, which goes before the task that becomes ready later.
    let workflow = "workflows:
  - name: w
    tasks:
      - {name: first, runtime: 7 s, vm: own}
      - {name: later, runtime: 3 s, vm: own, release: 1 s}
      - {name: long, runtime: 20 s, vm: rented, release: 50 s}
policies: {scheduler: fifo}";
    let finished = run(&format!("{ITEMS}{workflow}"), &set(&[&format!("{PUBLIC_VMS}.price=$36/h")]));
    let expected =
        [("hybrid.time_s", 107.0), ("makespan_s", 110.0), ("compute_usd", 0.5), ("hybrid.money_usd", 10.3)];
    assert_metrics(&finished, &expected);
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let scenario = crate::support::repository("scenarios/hybrid-tpch.yaml");
    let limit = "policies.partitioner={exact: {nodes: 1}}";
    let finished =
        Sandbox::new().call(&["run", scenario.to_str().unwrap(), "--json", "--set", limit]).expect(0);
    assert!(warnings(&finished).contains("limit of 1 nodes"), "{}", finished.stdout);
    assert!(
        finished.metric("hybrid.gap_share") > 0.0
            && finished.metric("hybrid.planned_lower_bound_s") <= 533_290.519
    );
}
