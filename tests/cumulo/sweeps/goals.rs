//! Shares of runs, the ranking, the catalogue's axis, and what the report draws.

use super::*;

const TYPE: &str = "platform.datacenters.dc.vms.vm.type";

/// The makespans of the first variant, ascending.
fn makespans(sandbox: &Sandbox, runs: usize) -> Vec<f64> {
    let times = columns(sandbox, "out/runs.csv", &["makespan_s"]);
    let mut times: Vec<f64> = times[..runs].iter().map(|time| time.parse().expect("a number")).collect();
    times.sort_by(f64::total_cmp);
    times
}

fn with_bound(sandbox: &Sandbox, runs: usize, bound: &str) -> String {
    let goal = format!("goal: {{minimize: {COUNT}, subject_to: {{makespan_s: {bound}}}}}");
    revise(sandbox, &format!("vary: {{{COUNT}: [1, 4]}}\nreplications: {runs}\n{goal}"));
    sweep(sandbox, &[]).expect(0).stdout
}

#[test]
fn a_share_counts_runs_and_a_mean_says_how_many_break_it() {
    let sandbox = experiment(&noisy(), "");
    with_bound(&sandbox, 40, "{max: 1 h}");
    let times = makespans(&sandbox, 40);
    let answer = || columns(&sandbox, "out/goal.csv", &[COUNT, "runs_within.makespan_s"]);
    let of_mean = with_bound(&sandbox, 40, &format!("{{max: {}}}", times[33]));
    assert_eq!(answer(), ["1 34"]);
    for words in ["(as the mean of the runs)", "(6 of 40 runs broke the bound)", "give the bound a `share`"] {
        assert_says(&of_mean, words);
    }
    for (bound, expected) in [
        (format!("{{max: {}, share: 95%}}", times[36]), "4 40"),
        (format!("{{max: {}, share: 0.95}}", times[37]), "1 38"),
        (format!("{{min: {}, share: 95%}}", times[2]), "1 38"),
        (format!("{{min: {}, max: {}, share: 95%}}", times[1], times[38]), "1 38"),
        (format!("{{min: {}, max: {}, share: 95%}}", times[2], times[38]), " "),
    ] {
        let printed = with_bound(&sandbox, 40, &bound);
        assert_eq!(answer(), [expected], "{bound}");
        assert!(printed.contains("in 95% of runs") && !printed.contains("cannot show"), "{printed}");
    }
    assert_says(
        &with_bound(&sandbox, 5, "{max: 1 h, share: 95%}"),
        "5 runs cannot show a share of 95%; use 20",
    );
}

#[test]
fn a_variant_that_fails_only_by_its_interval_is_named() {
    let sandbox = experiment(&noisy(), "");
    with_bound(&sandbox, 5, "{max: 1 h}");
    let mean = makespans(&sandbox, 5).iter().sum::<f64>() / 5.0;
    for (limit, is_named) in [(mean + 0.01, true), (mean - 0.01, false)] {
        let printed = with_bound(&sandbox, 5, &format!("{{max: {limit}}}"));
        assert_says(&printed, "Choose vm.count 4");
        assert_eq!(printed.contains("vm.count 1 fails only by the width of its 95% interval"), is_named);
    }
}

#[test]
fn a_share_that_is_none_is_refused() {
    for share in ["0", "95", "101%", "most"] {
        let sandbox = experiment(
            FIXED,
            &format!("goal: {{minimize: cost_usd, subject_to: {{makespan_s: {{max: 1, share: {share}}}}}}}"),
        );
        assert_says(&sweep(&sandbox, &[]).expect(2).stderr, "share");
    }
}

/// Two tasks of 30 min on 2 cores each. One core runs neither, 2 take 1 h, and 4 or more take 30 min.
fn with_catalogue(rest: &str) -> Sandbox {
    let scenario = "
platform: {catalogue: types.csv, datacenters: [{name: dc, region: north, vms: [{name: vm, type: m-2}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 30 min, cores: 2}, {name: b, runtime: 30 min, cores: 2}]}]";
    let types = "machine_type,region,vcpu,memory_gib,usd_per_hour
m-16,north,16,64,16\nm-1,north,1,4,1\nm-2,north,2,8,1\nm-4,north,4,16,4\nm-8,south,8,32,1\nc-4,north,4,8,1\nm-2,south,2,8,3";
    let sandbox = experiment(scenario, rest);
    sandbox.write("types.csv", types);
    sandbox
}

#[test]
fn a_catalogues_types_are_ranked_and_one_that_cannot_run_is_only_a_miss() {
    let vary = format!("vary: {{{TYPE}: {{catalogue: 'm-*'}}}}\n");
    let sandbox = with_catalogue(&format!(
        "{vary}goal: {{minimize: cost_usd, subject_to: {{makespan_s: {{max: 45 min}}}}}}"
    ));
    let ended = sweep(&sandbox, &[]).expect(0);
    assert_eq!(columns(&sandbox, "out/runs.csv", &[TYPE]), ["m-1", "m-2", "m-4", "m-8", "m-16"]);
    let ranking = [
        "m-4 $2.00 30 min the answer",
        "m-16 $8.00 30 min keeps the bounds",
        "m-2 $1.00 60 min misses",
        "m-1 cannot run",
        "m-8 cannot run",
    ];
    assert_eq!(rows(&ended.stdout)[4..], ranking);
    assert_eq!(columns(&sandbox, "out/summary.csv", &[TYPE, "metric"])[0], "m-4 makespan_s");
    assert_eq!(
        columns(&sandbox, "out/goal.csv", &[TYPE, "infeasible", "cost_usd", "makespan_s"]),
        ["m-4 2 2 1800"]
    );
    assert_says(&ended.stderr, "all their cores count alike");
    sweep_into(&sandbox, "shard", &["--shard", "0/2"]).expect(0);

    // The report is made again from the manifest alone.
    std::fs::remove_file(sandbox.path("types.csv")).unwrap();
    sandbox.call(&["report", "out"]).expect(0);
    let page = sandbox.read("out/report.html");
    let order = [
        "Choose vm.type m-4",
        "class=\"bound\"",
        "answer: m-4",
        "<h2>Ranking",
        "<h2>Assumptions",
        "$16.00/h",
        "<h2>Comp",
    ];
    let places = order.map(|words| page.find(words).unwrap_or_else(|| panic!("no `{words}`")));
    assert!(places.is_sorted(), "{places:?}");

    sweep(&with_catalogue(&vary), &[]).expect(3);
}

#[test]
fn a_catalogue_gives_regions_too_and_says_what_it_lacks() {
    let sandbox = with_catalogue("vary: {platform.datacenters.dc.region: {catalogue: '*'}}");
    assert!(!sweep(&sandbox, &[]).expect(0).stderr.contains("count alike"));
    assert_eq!(
        columns(&sandbox, "out/runs.csv", &["platform.datacenters.dc.region", "cost_usd"]),
        ["north 1", "south 3"]
    );
    for (sandbox, words) in [
        (
            with_catalogue(&format!("vary: {{{TYPE}: {{catalogue: 'x*'}}}}")),
            "no type of the catalogue matches `x*`",
        ),
        (
            with_catalogue(&format!("vary: {{{COUNT}: {{catalogue: '*'}}}}")),
            "only for a `type` or a `region`",
        ),
        (
            experiment(FIXED, &format!("vary: {{{TYPE}: {{catalogue: '*'}}}}")),
            "the scenario has no catalogue",
        ),
    ] {
        let stderr = sweep(&sandbox, &[]).expect(2).stderr;
        assert!(stderr.contains(words) && stderr.contains("experiment.yaml:2"), "{stderr}");
    }
}

/// The files' one task takes 2, 4 and 12 s at speed 1, so 6 s in the mean. There are more files than speeds.
#[test]
fn across_files_each_metric_is_drawn_against_the_factor_with_a_line_for_each_scheduler() {
    let scenario = "platform: {datacenters: [{name: dc, vms: [{name: vm, price: $3600/h}]}]}\nworkflows: [{name: w, file: none}]";
    let rest = format!(
        "vary: {{workflows.0.file: {{glob: '*.dot'}}, {SPEED}: [1, 2], policies.scheduler: [heft, fifo]}}
compare: {{by: policies.scheduler, across: workflows.0.file, metrics: [makespan_s, cost_usd]}}"
    );
    let sandbox = experiment(scenario, &rest);
    for seconds in [2, 4, 12] {
        sandbox.write(&format!("w{seconds}.dot"), format!("digraph {{ t [size={seconds}e9] }}"));
    }
    sweep(&sandbox, &[]).expect(0);
    for (chart, at_one, at_two) in [("01-makespan", "6 s", "3 s"), ("02-cost", "$6.00", "$3.00")] {
        let svg = sandbox.read(&format!("out/charts/{chart}-by-vm-speed-mean-across-workflows-0-file.svg"));
        for scheduler in ["heft", "fifo"] {
            assert_says(&svg, &format!("vm.speed 1, scheduler {scheduler}: {at_one}<"));
            assert_says(&svg, &format!("vm.speed 2, scheduler {scheduler}: {at_two}<"));
        }
    }
}
