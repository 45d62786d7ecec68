//! Workflow files and generators.

mod recorded;
mod records;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Sandbox, assert_refused, run};

const WFFORMAT: &str = r#"{"schemaVersion": "1.5", "workflow": {
  "specification": {
    "tasks": [{"id": "größe", "outputFiles": ["f"]}, {"id": "b", "inputFiles": ["f"]}, {"id": "c"}],
    "files": [{"id": "f", "sizeInBytes": 1000}]},
  "execution": {"tasks": [{"id": "größe", "runtimeInSeconds": 2}, {"id": "b", "runtimeInSeconds": 3},
    {"id": "c", "runtimeInSeconds": 4}]}}}"#;

const DAX: &str = r#"<adag>
  <job id="größe" runtime="2"><uses file="f" link="output" size="1000"/></job>
  <job id="b" runtime="3"><uses file="f" link="input" size="1000"/></job>
  <job id="c" runtime="4"/>
</adag>"#;

const DOT: &str = "digraph {\n größe [size=2e9]; b [size=3e9]; c [size=4e9]\n größe -> b [size=1000]\n}";

/// A scenario with one core, on which the makespan is the total run time.
fn on_one_core(workflow: &str) -> String {
    format!(
        "platform: {{datacenters: [{{name: dc, vms: [{{name: vm}}]}}]}}\nworkflows: [{{name: w, {workflow}}}]"
    )
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).expect("memory takes any bytes");
    encoder.finish().expect("memory takes any bytes")
}

#[test]
fn every_format_gives_the_same_facts_however_it_is_saved() {
    let sandbox = Sandbox::new();
    for (name, text) in [("w.json", WFFORMAT), ("w.dax", DAX), ("w.dot", DOT)] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (ending, bytes) in
            [("", text.into()), ("", windows.into_bytes()), ("", utf16), (".gz", gzipped(text))]
        {
            let name = format!("{name}{ending}");
            let facts = sandbox.write(&name, bytes).call(&["inspect", &name, "--json"]).expect(0).json();
            let keys = ["tasks", "dependencies", "datasets", "total_runtime_s", "critical_path_s"];
            assert_eq!(keys.map(|key| facts[key].as_f64()), [3.0, 1.0, 1.0, 9.0, 5.0].map(Some), "{name}");
        }
    }
}

#[test]
fn a_packed_file_that_is_cut_short_is_refused() {
    let packed = gzipped(DAX);
    let sandbox = Sandbox::new();
    sandbox.write("w.dax.gz", &packed[..packed.len() - 4]);
    assert!(sandbox.call(&["inspect", "w.dax.gz"]).expect(2).stderr.contains("cannot read w.dax.gz"));
}

#[test]
fn a_scenario_sets_the_flop_rate_and_the_default_runtime() {
    let sandbox = Sandbox::new();
    sandbox.write("w.dot", DOT).write("w.dax", DAX.replace(r#" runtime="4""#, ""));
    let makespan = |workflow| sandbox.run(&on_one_core(workflow), &[]).expect(0).metric("makespan_s");
    assert_eq!(makespan("file: w.dot, flop_rate: 2 Gflop/s"), 4.5);
    assert_eq!(makespan("file: w.dax, default_runtime: 1 min"), 65.0);
    assert!(sandbox.run(&on_one_core("file: w.dax"), &[]).expect(2).stderr.contains("default_runtime"));
}

#[test]
fn a_fault_in_a_file_is_shown_at_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("w.dax", DAX.replace("\"3\"", "\"3 s\""));
    assert!(sandbox.run(&on_one_core("file: w.dax"), &[]).expect(2).stderr.contains("w.dax:3:3"));
}

#[test]
fn every_shape_runs_and_passes_the_audit() {
    let shapes =
        "layered fork-join random chain Montage CyberShake epigenomics LIGO sipht sharing sharing-online";
    for shape in shapes.split(' ') {
        let scenario = on_one_core(&format!("generate: {{shape: {shape}, tasks: 40, runtime: 2 s, ccr: 1}}"));
        let finished = run(&scenario, &[]);
        assert_eq!(
            (finished.metric("tasks_completed"), finished.metric("makespan_s")),
            (40.0, 80.0),
            "{shape}"
        );
    }
    assert_refused(&on_one_core("generate: {shape: montage, tasks: 3}"), &["scenario.yaml:2:", "from 11"]);
}
