//! Mistakes in an experiment are found before the first run.

use cumulo::lab::sweep::Experiment;
use cumulo::model::Stream;

use super::*;

#[test]
fn a_mistake_is_shown_on_its_line_and_leaves_no_folder() {
    let schedulers = "vary: {policies.scheduler: [heft, fifo]}\n";
    for (rest, line, words) in [
        ("replication: 3".to_owned(), 2, "did you mean `replications`?"),
        ("replications: 0".to_owned(), 2, "at least 1"),
        ("replications: 1e15".to_owned(), 2, "over the limit"),
        ("vary: {policies.scheduler: [heft, fifoo]}".to_owned(), 2, "did you mean `fifo`?"),
        ("vary: {policies.sheduler: [heft, fifo]}".to_owned(), 2, "did you mean `scheduler`?"),
        ("vary: {platform.datacenters.cd.storage: [1 GB]}".to_owned(), 2, "has no item `cd`"),
        ("vary: {workflows.w.start: [1 s, 5]}".to_owned(), 2, "needs a unit"),
        (format!("vary: {{{SPEED}: [1, -1]}}"), 2, "speed"),
        (format!("vary: {{{SPEED}: [1, 2, 1]}}"), 2, "twice"),
        (format!("vary: {{{SPEED}: []}}"), 2, "has no values"),
        (format!("vary: {{{SPEED}: 2}}"), 2, "not a list"),
        (
            format!(
                "vary: {{{SPEED}: {{from: 1, to: 9999, step: 1}}, {COUNT}: {{from: 1, to: 9999, step: 1}}}}"
            ),
            2,
            "over the limit",
        ),
        (format!("vary:\n  {SPEED}: [1, 2]\n  size: {{variants: {{big: {{{SPEED}: 3}}}}}}"), 4, "overwrites"),
        ("vary: {seed: [1, 2]}".to_owned(), 2, "use `replications`"),
        ("vary: {workflows.w.file: {glob: '*.dax'}}".to_owned(), 2, "no file matches"),
        ("vary: {workflows.1: [{name: v, file: none.json}]}".to_owned(), 2, "cannot read"),
        (format!("{schedulers}compare: {{by: policies.schedulr}}"), 3, "did you mean `policies.scheduler`?"),
        (format!("{schedulers}compare: {{baseline: hefty}}"), 3, "did you mean `heft`?"),
        (format!("{schedulers}compare: {{by: scheduler, across: scheduler}}"), 3, "both `by` and `across`"),
        (format!("{schedulers}goal: {{minimize: policies.scheduler}}"), 3, "not numbers"),
        (
            format!("{schedulers}goal: {{minimize: cost_usd, subject_to: {{makespan_s: {{most: 1}}}}}}"),
            3,
            "`most`",
        ),
        ("goal: {minimize: cost_usd, subject_to: {makespan_s: {max: $2}}}".to_owned(), 2, "not a time"),
        (
            "goal: {minimize: cost_usd, subject_to: {makespan: {max: 2 s}}}".to_owned(),
            2,
            "not a plain number",
        ),
        (format!("{schedulers}published: [{{source: S, figures: [{{value: 1}}]}}]"), 3, "needs a `metric`"),
        ("vary: {workflows.w.tasks.a.cores: [2, 3]}".to_owned(), 0, "`a`"),
    ] {
        let sandbox = experiment(FIXED, &rest);
        let stderr = sweep(&sandbox, &[]).expect(2).stderr;
        assert_says(&stderr, words);
        assert!(line == 0 || stderr.contains(&format!("experiment.yaml:{line}:")), "{stderr}");
        assert!(!sandbox.path("out").exists(), "{rest}");
    }
}

#[test]
fn a_mistyped_metric_costs_no_run() {
    let sandbox = experiment(FIXED, &format!("vary: {{{SPEED}: [1, 2]}}\ncompare: {{metrics: [makespan]}}"));
    assert_says(&sweep(&sandbox, &[]).expect(2).stderr, "did you mean `makespan_s`?");
    revise(&sandbox, &format!("vary: {{{SPEED}: [1, 2]}}\ncompare: {{metrics: [makespan_s]}}"));
    assert_says(&sweep(&sandbox, &[]).expect(0).stderr, "0 to make, 2 stored");
}

#[test]
fn a_goal_on_a_mistyped_metric_gives_its_error_and_no_finding() {
    let sandbox = experiment(FIXED, "goal: {minimize: cost_usd, subject_to: {makespan: {max: 99}}}");
    let refused = sweep(&sandbox, &[]).expect(2);
    assert_says(&refused.stderr, "did you mean `makespan_s`?");
    assert_eq!(refused.stdout, "");
    assert!(!sandbox.path("out/report.md").exists() && !sandbox.path("out/goal.csv").exists());
}

#[test]
fn a_mistyped_metric_leaves_the_earlier_report_as_it_is() {
    let sandbox = experiment(FIXED, &format!("vary: {{{SPEED}: [1, 2, 3]}}"));
    sweep(&sandbox, &[]).expect(0);
    let saved = || ["out/runs.csv", "out/report.md", "out/manifest.json"].map(|name| sandbox.read(name));
    let before = saved();
    revise(&sandbox, &format!("vary: {{{SPEED}: [4, 5]}}\ncompare: {{metrics: [makspan]}}"));
    sweep(&sandbox, &[]).expect(2);
    assert_eq!(saved(), before);
    sandbox.call(&["report", "out"]).expect(0);
}

#[test]
fn a_sweep_overwrites_no_file_of_the_users() {
    for name in ["out/runs.csv", "out/manifest.json", "out/report.html", "out"] {
        let sandbox = experiment(FIXED, "");
        sandbox.write(name, "{\"mine\": 1}");
        assert_says(&sweep(&sandbox, &[]).expect(2).stderr, name);
        assert_eq!(sandbox.read(name), "{\"mine\": 1}");
    }
    let sandbox = experiment(FIXED, "");
    assert_says(&sandbox.call(&["report", "."]).expect(2).stderr, "holds no sweep");
    assert_says(&sweep(&sandbox, &["--shard", "3/3"]).expect(2).stderr, "count from 0");
}

const FULL: &str = "scenario: s.yaml
set: {a.b: 1}
vary:
  policies.scheduler: [heft, {refine: {rounds: 2}}]
  x.y: {from: 1 MB, to: 1 GB, steps: 4, scale: log}
  größe: {variants: {1: {c: 2}, 25: {}}}
replications: 3
compare: {by: policies.scheduler, baseline: [HEFT, refine], across: größe, metrics: [m]}
goal: {minimize: x.y, subject_to: {m: {max: 0.2}}, for_each: größe}
published: [{source: S, metric: m, figures: [{where: {x.y: 1000 kB}, ratio: 0.5}]}]
";

#[test]
fn an_experiment_is_read_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let read = |bytes: Vec<u8>| {
        sandbox.write("e.yaml", bytes);
        format!("{:?}", Experiment::load(&sandbox.path("e.yaml")).unwrap())
    };
    let windows = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
    assert_eq!(read(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), read(FULL.into()));
    assert_eq!(read(windows.into()), read(FULL.into()));
}

#[test]
fn a_mangled_experiment_is_read_or_refused_without_a_panic() {
    let sandbox = Sandbox::new();
    let mut stream = Stream::new(1, "mangle");
    let pieces: Vec<&str> = FULL.split_inclusive([' ', ',', ':', '{', '}', '[', ']', '\n']).collect();
    let strays = ["", "0", "-1", "1e308", "[]", "{}", "null", "é", "$", ".nan", "\"\""];
    let mut accepted = 0;
    for _ in 0..600 {
        let mut mangled: Vec<String> = pieces.iter().map(|&piece| piece.to_owned()).collect();
        let at = stream.below(pieces.len());
        let ending = pieces[at].chars().last().unwrap();
        let other = [strays[stream.below(strays.len())], pieces[stream.below(pieces.len())]][stream.below(2)];
        mangled[at] = format!("{other}{ending}");
        sandbox.write("e.yaml", mangled.concat());
        accepted += usize::from(Experiment::load(&sandbox.path("e.yaml")).is_ok());
    }
    assert!((30..570).contains(&accepted), "{accepted} were accepted");
}
