//! Chance and lost work win nothing.

use super::*;

/// One task that takes 1 s or 9 s. The two workflows differ only in name, so they draw alike but apart.
#[test]
fn differences_that_are_equal_by_chance_are_tested() {
    let workflow =
        |name| format!("[{{name: {name}, tasks: [{{name: t, runtime: {{empirical: [1 s, 9 s]}}}}]}}]");
    let scenario = format!(
        "platform: {{datacenters: [{{name: dc, vms: [{{name: vm}}]}}]}}\nworkflows: {}",
        workflow("a".to_owned())
    );
    let variants: Vec<String> =
        (0..40).map(|name| format!("w{name}: {{workflows: {}}}", workflow(format!("w{name}")))).collect();
    let rest = format!(
        "vary: {{who: {{variants: {{{}}}}}}}\nreplications: 2\ncompare: {{metrics: makespan_s}}",
        variants.join(", ")
    );
    let sandbox = experiment(&scenario, &rest);
    // Each seed gives another baseline, so that some have two equal runs, like their rival.
    let mut tied = 0;
    for seed in [1, 3, 5, 7] {
        revise(&sandbox, &format!("{rest}\nset: {{seed: {seed}}}"));
        sweep(&sandbox, &[]).expect(0);
        for row in columns(&sandbox, "out/comparison.csv", &["diff", "ci_low", "p_value", "verdict"]) {
            assert!(row.ends_with("unclear") || row.ends_with("same"), "{row}");
            tied += usize::from(row.trim_start_matches('-') == "8  0.5 unclear");
        }
    }
    assert!(tied > 0);
}

#[test]
fn a_constant_gap_between_drawn_runs_is_confirmed_by_six_seeds() {
    for (replications, cells, words) in
        [(5, "0.0625 unclear", "unclear: +"), (6, "0.03125 higher", "Best in makespan: w.start 0 s")]
    {
        let rest = format!(
            "vary: {{workflows.w.start: [0 s, 8 s]}}\nreplications: {replications}\ncompare: {{metrics: makespan_s}}"
        );
        let sandbox = experiment(&noisy(), &rest);
        assert_says(&sweep(&sandbox, &[]).expect(0).stdout, words);
        assert_eq!(columns(&sandbox, "out/comparison.csv", &["p_value", "verdict"]), [cells]);
    }
}

#[test]
fn tenants_that_draw_nothing_need_no_test() {
    let sandbox = experiment(
        BURST,
        &format!("vary: {{{SPEED}: [1, 2]}}\nreplications: 2\ncompare: {{metrics: makespan_s}}"),
    );
    sweep(&sandbox, &[]).expect(0);
    assert_eq!(columns(&sandbox, "out/comparison.csv", &["p_value", "verdict"]), [" lower"]);
}

/// Four queries of 1 s come at once. With a timeout of 1.5 s, three are aborted, and the run is short and cheap.
const BURST: &str = "
platform: {datacenters: [{name: dc, vms: [{name: vm, price: $3600/h}]}]}
tenants: [{name: t, arrivals: {at: [0 s, 0 s, 0 s, 0 s]}, queries: [{name: q, cpu: 1 s}]}]";

#[test]
fn a_goal_lets_a_variant_lose_work_only_if_it_counts_that() {
    for (goal, answer) in [
        ("minimize: latency_p99_s", "1 h 1"),
        ("minimize: tenant.t.latency_mean_s", "1 h 1"),
        ("minimize: cost_usd", "1 h 1"),
        ("minimize: tenants.t.timeout", "1 h 1"),
        ("minimize: latency_p50_s, subject_to: {cost_usd: {max: 2}}", " 1"),
        ("minimize: cost_usd, subject_to: {sla_breaches: {max: 0}}", "1 h 0"),
        ("minimize: cost_usd, subject_to: {queries_lost_share: {max: 80%}}", "1.5 s 0"),
    ] {
        let sandbox =
            experiment(BURST, &format!("vary: {{tenants.t.timeout: [1.5 s, 1 h]}}\ngoal: {{{goal}}}"));
        let printed = sweep(&sandbox, &[]).expect(0).stdout;
        assert_eq!(
            columns(&sandbox, "out/goal.csv", &["tenants.t.timeout", "losing_work"]),
            [answer],
            "{goal}"
        );
        assert_eq!(printed.contains("passes over 1 variant"), answer.ends_with('1'), "{printed}");
    }
}
