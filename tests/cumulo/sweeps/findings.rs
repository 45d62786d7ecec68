//! What the findings lead with, and what they do not claim.

use super::*;

/// Four queries of 1 s come at once, to VMs that cost a dollar each. Four VMs answer them all in time.
const QUERIES: &str = "
platform: {datacenters: [{name: dc, vms: [{name: vm, price: $1/h, billing: {minimum: 1 h}}]}]}
tenants: [{name: t, arrivals: {at: [0 s, 0 s, 0 s, 0 s]}, sla: {latency: 1.5 s}, queries: [{name: q, cpu: 1 s}]}]";

fn printed(scenario: &str, rest: &str) -> String {
    sweep(&experiment(scenario, rest), &[]).expect(0).stdout
}

fn findings(printed: &str) -> Vec<&str> {
    printed.lines().filter_map(|line| line.strip_prefix("- ")).collect()
}

/// The four tasks take 20, 20 and 10 s on 2, 3 and 4 VMs, and cost $40, $60 and $40.
#[test]
fn the_best_and_the_cheapest_come_first() {
    let one = printed(FIXED, &format!("vary: {{{COUNT}: [2, 3, 4]}}"));
    let leaders =
        ["Best in makespan: vm.count 4, at 10 s.", "Cheapest: vm.count 2 and vm.count 4, at $40.00."];
    assert_eq!(findings(&one)[..2], leaders);
    let many = printed(FIXED, &format!("vary: {{{COUNT}: [2, 4], {SPEED}: [1, 2, 3]}}"));
    assert_eq!(findings(&many)[0], "Best in makespan: vm.count 4 in 3 of 3 settings, by the means.");
    assert!(!many.contains("Cheapest"), "{many}");
}

#[test]
fn many_rivals_get_two_sentences_and_a_ranking() {
    let all = printed(FIXED, &format!("vary: {{{COUNT}: {{from: 1, to: 20, step: 1}}}}"));
    assert_eq!(findings(&all).len(), 2, "{all}");
    assert_says(&all, "vm.count 7 and 13 more, at 10 s.");
    assert_eq!(rows(&all)[3..6], ["vm.count makespan cost", "4 10 s $40.00", "5 10 s $50.00"]);
    assert!(rows(&all).contains(&"20 1 -75.0% +400.0%".to_owned()), "{all}");
}

#[test]
fn a_column_has_one_unit() {
    let slow = printed(
        FIXED,
        &format!("vary: {{{SPEED}: [0.004, 0.005, 0.0002]}}\ncompare: {{metrics: makespan_s}}"),
    );
    assert_eq!(rows(&slow)[3..6], ["0.005 2.222 h", "0.004 2.778 h", "0.0002 55.56 h"]);
}

#[test]
fn an_axis_without_effect_is_no_tie() {
    let ended = sweep(&experiment(QUERIES, "vary: {policies.scheduler: [heft, fifo]}"), &[]).expect(0);
    let idle = "Varying policies.scheduler changed nothing: all its values give identical metrics.";
    assert_eq!(findings(&ended.stdout), [idle]);
    assert_says(&ended.stderr, "`policies.scheduler` is not used: the scenario has no `workflows`");
    let second = printed(FIXED, &format!("vary: {{{SPEED}: [1, 2], platform.contention: [none, max-min]}}"));
    assert_says(&second, "Varying platform.contention changed nothing");
    assert_eq!(second.matches("changed nothing").count(), 1);
}

#[test]
fn a_tiny_change_is_no_finding_and_a_bare_number_has_its_axis() {
    let tiny = printed(FIXED, &format!("vary: {{{SPEED}: [1, 1.00001]}}"));
    assert_eq!(findings(&tiny), ["No value of vm.speed stands out as the best."]);
    let mixed = printed(FIXED, &format!("vary: {{size: {{variants: {{plain: {{}}, 2: {{{SPEED}: 2}}}}}}}}"));
    assert_says(&mixed, "Best in makespan: size 2, at 20 s.");
}

#[test]
fn sizing_shows_the_sla_and_says_once_what_was_lost() {
    let sized = printed(QUERIES, &format!("vary: {{{COUNT}: [1, 4, 5]}}"));
    assert_says(&sized, "Cheapest, of those that meet every SLA: vm.count 4, at $4.00.");
    assert_says(&sized, "SLA breaches  tenants meeting SLA");
    let lossy = printed(QUERIES, "vary: {tenants.t.timeout: [10 s, 2.5 s]}");
    assert_says(&lossy, "Best in latency mean, of those that lose the fewest queries: t.timeout 10 s");
    let row = lossy.lines().find(|line| line.starts_with("2.5 s")).unwrap();
    assert!(lossy.contains("  queries lost\n") && row.matches("50%").count() == 1, "{lossy}");
}

#[test]
fn the_cheapest_says_when_no_rival_meets_the_sla() {
    let short = printed(QUERIES, &format!("vary: {{{COUNT}: [1, 2]}}"));
    assert_says(&short, "Cheapest, though none meets every SLA: vm.count 1, at $1.00.");
    let some = printed(QUERIES, &format!("vary: {{{COUNT}: [1, 4], {SPEED}: [0.5, 1]}}"));
    assert_says(&some, "vm.count 4 in 1 of 2 settings, by the means; none leads in the other 1.");
}

/// Three VMs take 20 s for $60, and one takes 40 s for $40.
#[test]
fn the_cheapest_is_not_the_one_that_is_late() {
    let rest = format!("set: {{workflows.w.deadline: 30 s}}\nvary: {{{COUNT}: [1, 3]}}");
    assert_says(
        &printed(FIXED, &rest),
        "Cheapest, of those that miss the fewest deadlines: vm.count 3, at $60.00.",
    );
}

/// On one VM the second tenant waits for the first. On two they are served alike.
#[test]
fn more_fairness_is_better() {
    let scenario = QUERIES.replace("name: t,", "name: t, count: 2,").replace("0 s, 0 s, 0 s, 0 s", "0 s");
    let fair =
        printed(&scenario, &format!("vary: {{{COUNT}: [1, 2]}}\ncompare: {{metrics: [fairness_index]}}"));
    assert_eq!(findings(&fair)[0], "Best in fairness index: vm.count 2, at 1.");
}

/// One client asks again at once for 9.4 s: 10 queries of 1 s, or 19 of 0.5 s at twice the speed.
const CLIENT: &str = "
platform: {datacenters: [{name: dc, vms: [{name: vm, price: $1/h}]}]}
tenants: [{name: t, arrivals: {clients: {count: 1}}, duration: 9.4 s, queries: [{name: q, cpu: 1 s}]}]";

#[test]
fn nobody_is_best_in_a_count_without_a_direction() {
    let compared = |compare: &str| printed(CLIENT, &format!("vary: {{{SPEED}: [1, 2]}}\ncompare: {compare}"));
    let alone = compared("{metrics: [queries_submitted]}");
    assert_eq!(findings(&alone), ["No value of vm.speed stands out as the best."]);
    let next = compared("{metrics: [queries_submitted, latency_mean_s]}");
    assert_eq!(findings(&next)[0], "Best in latency mean: vm.speed 2, at 0.5 s.");
    let overruled = compared("{metrics: [queries_submitted], higher_is_better: [queries_submitted]}");
    assert_eq!(findings(&overruled)[0], "Best in queries submitted: vm.speed 2, at 19.");
}

#[test]
fn a_count_without_a_direction_wins_no_case() {
    let compare = format!("{{across: {COUNT}, metrics: [queries_submitted, queries_completed]}}");
    let sandbox =
        experiment(CLIENT, &format!("vary: {{{SPEED}: [1, 2], {COUNT}: [1, 2]}}\ncompare: {compare}"));
    sweep(&sandbox, &[]).expect(0);
    let scores = columns(&sandbox, "out/across.csv", &["metric", "cases", "wins", "losses"]);
    assert_eq!(scores, ["queries_submitted 2  ", "queries_completed 2 2 0"]);
}

#[test]
fn the_pareto_front_is_not_drawn_over_a_time_without_a_direction() {
    let sandbox =
        experiment(FIXED, &format!("vary: {{{COUNT}: [2, 3]}}\ncompare: {{metrics: [lower_bound_s]}}"));
    sweep(&sandbox, &[]).expect(0);
    assert_says(&sandbox.read("out/report.md"), "Cost against makespan");
}

/// No query breaches on four VMs, and two of the four do on two.
#[test]
fn a_difference_of_shares_is_in_percentage_points() {
    let rest = format!("vary: {{{COUNT}: [4, 2]}}\ncompare: {{metrics: [sla_breach_share]}}");
    assert_eq!(rows(&printed(QUERIES, &rest)).last().unwrap(), "2 4 +50 points");
}

#[test]
fn zero_and_a_quantity_are_two_values_to_vary() {
    let sandbox = experiment(FIXED, "");
    let compared =
        sandbox.call(&["compare", "scenario.yaml", "--vary", "workflows.w.start=0,30 s"]).expect(0);
    assert_says(&compared.stderr, "2 to make");
}

#[test]
fn bounds_take_units_and_a_goal_that_is_missed_names_the_closest() {
    let goal = |bounds| {
        printed(
            FIXED,
            &format!("vary: {{{COUNT}: [1, 4, 3]}}\ngoal: {{minimize: cost_usd, subject_to: {bounds}}}"),
        )
    };
    let met = goal("{makespan_s: {max: 0.5 min}, utilization: {min: 90%}, cost_usd: {max: $50}}");
    assert_says(
        &met,
        "Choose vm.count 4: it has the lowest cost among the 1 of 3 variants with makespan at most 30 s",
    );
    assert_says(
        &goal("{makespan_s: {max: 5 s}}"),
        "at most 5 s.\n- The closest is vm.count 4: cost $40.00, makespan 10 s.",
    );
}

#[test]
fn a_result_that_holm_does_not_confirm_asks_for_more_replications() {
    let sandbox = Sandbox::new();
    sandbox.call(&["init", "mapreduce"]).expect(0);
    let starter = sandbox.read("scenario.yaml");
    let suggested: Vec<&str> = starter
        .lines()
        .find_map(|line| line.split_once("cumulo compare"))
        .unwrap()
        .1
        .split_whitespace()
        .collect();
    let compared = |arguments: &[&str]| sandbox.call(&[&["compare"], arguments].concat()).expect(0).stdout;
    let few = compared(&[&suggested[..3], &["--replications", "5"]].concat());
    assert_says(findings(&few)[1], "; not clearly ahead of fair");
    assert_says(&few, "unclear: -49.9% (-61.5 to -26.5)");
    assert_says(findings(&few)[2], "could still be chance; add replications.");
    let enough = compared(&suggested);
    assert!(rows(&enough).iter().any(|row| row.starts_with("fair fifo -")), "{enough}");
}
