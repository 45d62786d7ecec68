//! The LaTeX tables, compiled.

use std::process::Command;

use crate::support::{Sandbox, assert_says};

#[test]
#[ignore = "needs pdflatex"]
fn tables_compile_without_a_package_and_fit_an_article() {
    let names = [
        "Dąbrowa",
        "Þórshöfn",
        "p99 ≥ 1 «λ» 東京 Київ ħ",
        "WWW_a_very_long_name_MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM",
    ];
    let variants: Vec<String> = names
        .iter()
        .zip(1..)
        .map(|(name, count)| format!("'{name}': {{platform.datacenters.dc.vms.vm.count: {count}}}"))
        .collect();
    let experiment = format!(
        "scenario: s.yaml
vary:
  site: {{variants: {{{}}}}}
  policies.scheduler: [heft, round-robin]
  workflows.w.generate.shape: [montage, cybershake]
replications: 3
compare:
  across: workflows.w.generate.shape
  metrics: [makespan_s, cost_usd, utilization, idle_usd, vm_hours, events, lower_bound_s, network_bytes, compute_usd]
published: [{{source: A paper, metric: makespan_s, figures: [{{where: {{site: Þórshöfn}}, change_percent: -8.8, note: {}}}]}}]",
        variants.join(", "),
        "a long note ".repeat(9),
    );
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: vm, price: $1/h}]}]}
workflows: [{name: w, generate: {shape: montage, tasks: 15}}]";
    let sandbox = Sandbox::new();
    sandbox
        .write("s.yaml", scenario)
        .write("e.yaml", experiment)
        .call(&["sweep", "e.yaml", "--out", "out"])
        .expect(0);
    let inputs = ["summary", "comparison", "across", "published"]
        .map(|name| format!("\\input{{out/{name}}}\n\n"))
        .concat();
    for preamble in [r"\documentclass{article}", r"\documentclass[12pt]{article}\usepackage[T1]{fontenc}"] {
        sandbox.write("paper.tex", format!("{preamble}\\begin{{document}}\n{inputs}\\end{{document}}"));
        let mut pdflatex = Command::new("pdflatex");
        pdflatex.args(["-interaction=batchmode", "-halt-on-error", "paper"]).current_dir(sandbox.path(""));
        let compiled = pdflatex.output().expect("pdflatex is installed").status.success();
        let log = String::from_utf8_lossy(&std::fs::read(sandbox.path("paper.log")).unwrap()).into_owned();
        assert!(compiled && !log.contains(r"Overfull \hbox") && !log.contains("Missing character"), "{log}");
        assert_says(&log, "Output written");
    }
}
