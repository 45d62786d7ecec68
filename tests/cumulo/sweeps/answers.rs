//! Variants, statistics and findings, against values worked by hand.

use approx::assert_relative_eq;

use super::*;

fn number(row: &BTreeMap<String, String>, column: &str) -> f64 {
    row[column].parse().expect("a number")
}

#[test]
fn a_comparison_is_the_paired_test_of_the_runs_and_each_run_can_be_repeated() {
    let sandbox = experiment(
        &noisy(),
        &format!("vary: {{{COUNT}: [1, 2]}}\nreplications: 10\ncompare: {{metrics: makespan_s}}"),
    );
    let printed = sweep(&sandbox, &[]).expect(0).stdout;
    let runs = sandbox.table("out/runs.csv");
    let times: Vec<f64> = runs.iter().map(|row| number(row, "makespan_s")).collect();
    let differences: Vec<f64> = (0..10).map(|seed| times[10 + seed] - times[seed]).collect();
    let mean = differences.iter().sum::<f64>() / 10.0;
    let variance =
        differences.iter().map(|difference| (difference - mean) * (difference - mean)).sum::<f64>() / 9.0;
    let [row] = &sandbox.table("out/comparison.csv")[..] else { panic!("one comparison") };
    assert_relative_eq!(number(row, "diff"), mean, max_relative = 1e-12);
    assert_relative_eq!(
        number(row, "ci_high"),
        mean + 2.262_157_163 * (variance / 10.0).sqrt(),
        max_relative = 1e-9
    );
    let saved = -1000.0 * mean / times[..10].iter().sum::<f64>();
    assert_relative_eq!(number(row, "change_percent"), -saved, max_relative = 1e-12);
    let least = -number(row, "change_ci_high");
    let most = -number(row, "change_ci_low");
    let sentence = format!("-{saved:.1}% (-{most:.1} to -{least:.1})");
    for text in [printed, sandbox.read("out/report.md"), sandbox.read("out/report.html")] {
        assert_says(&text, &sentence);
    }
    let alone =
        sandbox.run(&noisy(), &["--set", &format!("{COUNT}=2"), "--seed", &runs[16]["seed"]]).expect(0);
    assert_eq!(alone.metric("makespan_s"), times[16]);
}

#[test]
fn one_replication_and_no_variance_are_said_plainly() {
    for (replications, cells, words) in
        [(1, "-20   untested", "with one replication"), (3, "-20 -20  lower", "3 replications")]
    {
        let sandbox = experiment(FIXED, &format!("vary: {{{SPEED}: [1, 2]}}\nreplications: {replications}"));
        let printed = sweep(&sandbox, &[]).expect(0).stdout;
        assert_says(&printed, words);
        assert_says(&printed, "-50.0%");
        assert_eq!(
            columns(&sandbox, "out/comparison.csv", &["diff", "ci_low", "p_value", "verdict"])[0],
            cells
        );
        for file in
            ["runs.csv", "summary.csv", "comparison.csv", "comparison.tex", "report.md", "report.html"]
        {
            assert!(!sandbox.read(&format!("out/{file}")).contains("NaN"), "{file}");
        }
    }
}

#[test]
fn ranges_globs_and_named_variants_multiply() {
    let scenario =
        "platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}\nworkflows: [{name: w, file: none}]";
    let sandbox = Sandbox::new();
    sandbox.write("scenario.yaml", scenario).write("e[1]/data/b.dot", "digraph { t [size=8e9] }");
    sandbox.write("e[1]/data/a.dot", "digraph { t [size=4e9] }").write("e[1]/data/.hidden.dot", "");
    let vary = format!(
        "scenario: ../scenario.yaml
vary:
  workflows.w.file: {{glob: data/*.dot}}
  workflows.w.start: {{from: 0 s, to: 1 min, steps: 2}}
  machine: {{variants: {{plain: {{}}, fast: {{{SPEED}: 4, {CORES}: 2}}}}}}"
    );
    sandbox
        .write("e[1]/experiment.yaml", vary)
        .call(&["sweep", "./e[1]/experiment.yaml", "--out", "out"])
        .expect(0);
    let rows = columns(
        &sandbox,
        "out/runs.csv",
        &["workflows.w.file", "workflows.w.start", "machine", SPEED, "makespan_s"],
    );
    assert_eq!(
        rows[..4],
        [
            "data/a.dot 0 s plain  4",
            "data/a.dot 0 s fast 4 1",
            "data/a.dot 60 s plain  64",
            "data/a.dot 60 s fast 4 61"
        ]
    );
    assert_eq!(rows[7], "data/b.dot 60 s fast 4 62");
}

/// With 1, 2 and 4 tasks, one VM takes 10, 20 and 40 s, and four take 10 s.
#[test]
fn cases_give_a_geometric_mean_and_published_figures_stand_beside_ours() {
    let zero = |task| format!("workflows.w.tasks.{task}.runtime: 0 s");
    let rest = format!(
        "vary:
  {COUNT}: [1, 2, 4]
  tasks: {{variants: {{1: {{{b}, {c}, {d}}}, 2: {{{c}, {d}}}, 4: {{}}}}}}
compare: {{by: {COUNT}, baseline: [1.0, 2], across: tasks, metrics: [makespan_s, utilization]}}
published:
  - source: A paper
    metric: makespan_s
    figures:
      - {{where: {{{COUNT}: 4}}, change_percent: -50}}
      - {{where: {{{COUNT}: 4, tasks: 4}}, baseline: 2, ratio: 0.6}}
      - {{where: {{tasks: 2}}, value: 11}}",
        b = zero("b"),
        c = zero("c"),
        d = zero("d"),
    );
    let sandbox = experiment(FIXED, &rest);
    let printed = sweep(&sandbox, &[]).expect(0).stdout;
    let scores =
        columns(&sandbox, "out/across.csv", &[COUNT, "baseline", "metric", "wins", "ties", "losses"]);
    assert_eq!(scores.len(), 6);
    assert_eq!(scores[2..5], ["4 1 makespan_s 2 1 0", "4 1 utilization 0 1 2", "4 2 makespan_s 1 2 0"]);
    let row = &sandbox.table("out/across.csv")[2];
    assert_relative_eq!(number(row, "geometric_mean_ratio"), 0.5, max_relative = 1e-12);
    // The logarithms to base 2 are 0, -1 and -2, so t is -sqrt 3 with two degrees of freedom.
    assert_relative_eq!(number(row, "p_value"), 1.0 - 0.6_f64.sqrt(), max_relative = 1e-9);
    assert_relative_eq!(number(row, "sum_change_percent"), 100.0 * (30.0 / 70.0 - 1.0), max_relative = 1e-12);
    assert_says(&rows(&printed).join("\n"), "4 1 makespan 0.500 (0.089 to 2.797) -57.1% 2/1/0");
    let published = sandbox.table("out/published.csv");
    assert_eq!(published[0]["ours"], row["sum_change_percent"]);
    assert_eq!(
        columns(&sandbox, "out/published.csv", &["published", "ours"])[1..],
        ["0.6 0.5", "11 20", "11 10", "11 10"]
    );
    assert_says(&sandbox.read("out/report.html"), "A paper");
}

/// The four tasks take 40, 20, 20 and 10 s on 1 to 4 VMs, and cost $40, $40, $60 and $40.
#[test]
fn a_goal_names_the_cheapest_variant_within_its_bounds() {
    let goal = |bounds: &str| {
        format!(
            "vary: {{{COUNT}: [3, 2, 1], {SPEED}: [1, 0.5]}}\ngoal: {{minimize: cost_usd, subject_to: {bounds}, for_each: {SPEED}}}"
        )
    };
    let sandbox = experiment(FIXED, &goal("{makespan_s: {max: 25}}"));
    let printed = sweep(&sandbox, &[]).expect(0).stdout;
    assert_eq!(columns(&sandbox, "out/goal.csv", &[COUNT, SPEED, "meeting_bounds"]), ["2 1 2", " 0.5 0"]);
    assert_says(
        &printed,
        "With vm.speed 1: Choose vm.count 2: it has the lowest cost among the 2 of 3 variants with makespan at most 25 s.",
    );
    assert_says(&printed, "Choose vm.count 2 for vm.speed 1 and none for vm.speed 0.5.");
    assert_says(&printed, "No variant surely keeps makespan at most 25 s");
}

#[test]
fn a_goal_needs_the_whole_interval_within_a_bound() {
    let rest = format!("vary: {{{COUNT}: [1, 4]}}\nreplications: 5\ncompare: {{metrics: [makespan_s]}}\n");
    let sandbox = experiment(&noisy(), &rest);
    sweep(&sandbox, &[]).expect(0);
    let high = number(&sandbox.table("out/summary.csv")[0], "ci_high");
    for (limit, best) in [(high + 0.01, "1"), (high - 0.01, "4")] {
        revise(
            &sandbox,
            &format!("{rest}goal: {{minimize: {COUNT}, subject_to: {{makespan_s: {{max: {limit}}}}}}}"),
        );
        sweep(&sandbox, &[]).expect(0);
        assert_eq!(columns(&sandbox, "out/goal.csv", &[COUNT]), [best]);
    }
}

#[test]
fn infeasible_and_unfinished_variants_are_rows_without_a_verdict() {
    let rest = format!(
        "vary:
  case:
    variants:
      fine: {{}}
      narrow: {{workflows.w.tasks.a.cores: 2}}
      broken: {{faults: [{{vm: vm, at: 15 s}}]}}
      fast: {{{SPEED}: 2}}
replications: 2
compare: {{metrics: [makespan_s]}}
goal: {{minimize: makespan_s}}"
    );
    let sandbox = experiment(FIXED, &rest);
    assert_says(&sandbox.call(&["check", "experiment.yaml"]).expect(0).stderr, "case narrow cannot run");
    let finished = sweep(&sandbox, &[]).expect(3);
    let statuses: Vec<String> =
        columns(&sandbox, "out/runs.csv", &["status"]).into_iter().step_by(2).collect();
    assert_eq!(statuses, ["ok", "infeasible", "unfinished", "ok"]);
    assert_says(&sandbox.table("out/runs.csv")[2]["cause"], "`a`");
    assert_eq!(
        columns(&sandbox, "out/comparison.csv", &["diff", "verdict"]),
        [" none", " none", "-20 lower"]
    );
    assert_says(&sandbox.read("out/report.md"), "none | 2 of 2 runs of case broken left work unfinished");
    assert_says(&finished.stdout, "case fast: it has the lowest makespan");
    assert_says(&sandbox.read("out/report.md"), "2 runs (first case narrow, seed 1) could not start");
}

#[test]
fn compare_is_a_sweep_in_one_line() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", FIXED);
    let speeds = format!("{SPEED}=2,1");
    let counts = format!("{COUNT}={{from: 1, to: 2, step: 1}}");
    let arguments =
        ["compare", "s.yaml", "--vary", &speeds, "--vary", &counts, "--set", "workflows.w.start=20 s"];
    let printed = sandbox.call(&arguments).expect(0).stdout;
    assert_says(&rows(&printed).join("\n"), "vm.speed vm.count against makespan cost\n1 1 2 +50.0% +50.0%");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    sandbox.call(&[&arguments[..], &["--out", "out"]].concat()).expect(0);
    assert_eq!(sandbox.call(&["report", "out"]).expect(0).stdout, printed);
}

/// Four queries of 1 s meet one slot. Those that wait for longer than the timeout never count in a latency.
#[test]
fn a_latency_comes_with_the_share_of_queries_that_it_leaves_out() {
    let scenario = "platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}
tenants: [{name: t, arrivals: {at: [0 s, 0 s, 0 s, 0 s]}, queries: [{name: q, cpu: 1 s}]}]";
    let sandbox =
        experiment(scenario, "vary: {tenants.t.timeout: [10 s, 2.5 s]}\ncompare: {metrics: latency_mean_s}");
    let printed = sweep(&sandbox, &[]).expect(0).stdout;
    assert_says(&rows(&printed).join("\n"), "2.5 s 10 s -40.0% 50% of queries lost, against 0%");
    assert_eq!(columns(&sandbox, "out/summary.csv", &["mean", "lost_share"]), ["2.5 ", "1.5 0.5"]);
}

#[test]
fn the_runs_warnings_are_repeated_in_the_report() {
    let scenario = FIXED.replace("}]}]}", ", power: {idle: 1 W, full: 2 W}}, {name: unmetered}]}]}");
    let sandbox =
        experiment(&scenario, "vary: {platform.datacenters.dc.vms.unmetered.count: [0, 1]}\nreplications: 2");
    sweep(&sandbox, &[]).expect(0);
    let warnings = columns(&sandbox, "out/runs.csv", &["warnings"]);
    assert!(warnings[0].is_empty() && warnings[2].contains("energy"));
    assert_says(
        &sandbox.read("out/report.html"),
        &format!("2 runs (first unmetered.count 1, seed 1) warned: {}", warnings[2]),
    );
}
