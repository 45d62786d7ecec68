//! The files of `run --out`, and both reports in a browser.

mod browser;
mod latex;
mod postgres;
mod run;

use crate::support::Sandbox;

/// A name that means something to HTML, Markdown, LaTeX and spreadsheets.
const HOSTILE: &str = "=<img src=x.png>&_$";

/// `a` fetches 100 MB for 10 s and computes for 4 s. Its VM crashes at 12 s and is back at 15 s, so it fetches
/// again and computes from 25 to 29 s. `b` runs in the west from its boot at 2 s until 8 s.
fn scenario() -> String {
    format!(
        "name: '{HOSTILE}'
platform:
  datacenters:
    - {{name: east, vms: [{{name: e, price: $3600/h}}]}}
    - {{name: west, egress_price: $10/GB, vms: [{{name: w, boot: 2 s}}]}}
  links: [{{between: [east, west], bandwidth: 10 MB/s}}]
workflows:
  - name: flow
    datasets: [{{name: raw, size: 100 MB, at: west}}]
    tasks: [{{name: a, runtime: 4 s, inputs: [raw], vm: e}}, {{name: '{HOSTILE}', runtime: 6 s, vm: w}}]
faults: [{{vm: e-0, at: 12 s, for: 3 s}}]
policies: {{scheduler: fifo}}
"
    )
}

/// Sweeps [`scenario`] into `sweep`, with a hostile name for an axis and for a variant.
fn sweep(sandbox: &Sandbox) {
    let experiment = format!(
        "scenario: scenario.yaml
vary:
  '{HOSTILE}': {{variants: {{plain: {{}}, '{HOSTILE}': {{policies.scheduler: heft}}}}}}
  platform.datacenters.east.vms.e.speed: [1, 2]
  platform.links.0.bandwidth: [10 MB/s, 1 GB/s]
replications: 2"
    );
    sandbox.write("scenario.yaml", scenario()).write("experiment.yaml", experiment);
    sandbox.call(&["sweep", "experiment.yaml", "--out", "sweep"]).expect(0);
}

#[test]
fn a_sweeps_names_stay_text_in_every_file() {
    let sandbox = Sandbox::new();
    sweep(&sandbox);
    let guarded = format!("'{HOSTILE}");
    assert_eq!(sandbox.table("sweep/runs.csv")[15][&guarded], guarded);
    assert!(sandbox.read("sweep/summary.tex").contains(r"=\textless{}img src=x.png\textgreater{}\&\_\$"));
    let charts =
        std::fs::read_dir(sandbox.path("sweep/charts")).unwrap().map(|entry| entry.unwrap().file_name());
    let charts: Vec<String> = charts.map(|name| format!("charts/{}", name.display())).collect();
    let markdown = sandbox.read("sweep/report.md");
    assert!(charts.iter().all(|chart| markdown.contains(&format!("]({chart})"))));
    assert!(charts.iter().any(|chart| sandbox.read(&format!("sweep/{chart}")).contains("Pareto front")));
    // The experiment itself is quoted last, in a fenced block.
    assert!(!markdown[..markdown.find("```").unwrap()].contains("<img"));
    for file in charts.iter().map(String::as_str).chain(["report.html"]) {
        assert!(!sandbox.read(&format!("sweep/{file}")).contains("<img"), "{file}");
    }
}
