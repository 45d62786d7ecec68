//! Real workflow files, against facts that were worked out apart from Cumulo.

use std::collections::BTreeMap;
use std::path::Path;

use approx::assert_relative_eq;
use cumulo_formats::Files;
use cumulo_formats::workflow::{ReadOptions, WorkflowFile, read};

use crate::support::repository;

struct Facts(BTreeMap<String, String>);

impl Facts {
    fn number(&self, column: &str) -> f64 {
        self.0[column].parse().expect("a number")
    }

    fn quirk(&self, name: &str) -> f64 {
        let count = self.0["quirks"].split(',').find_map(|quirk| quirk.strip_prefix(name)?.strip_prefix('='));
        count.map_or(0.0, |count| count.parse().expect("a count"))
    }
}

fn warned(file: &WorkflowFile, counted: &str) -> f64 {
    let count = file.warnings.iter().find_map(|warning| warning.split_once(counted)?.1.split(' ').nth(1));
    count.map_or(0.0, |count| count.parse().expect("a count"))
}

fn check(path: &Path, facts: &Facts) {
    let parsed = Files::default().parsed(path, "", |text| read(path, text, &ReadOptions::default()));
    if facts.0["acyclic"] == "no" {
        return assert!(parsed.expect_err("a cycle").message.contains("form a cycle"));
    }
    let file = parsed.expect("a readable file").0;
    let workflow = &file.workflow;
    // The facts join every writer of a name to every reader, which invents dependencies.
    let one_writer = facts.quirk("several_writers") == 0.0;
    assert_eq!(workflow.tasks.len() as f64, facts.number("tasks"));
    assert_eq!(
        workflow.dag.dependencies() as f64,
        facts.number(if one_writer { "deps" } else { "deps_declared" })
    );
    let [total, critical] = match facts.0["format"].as_str() {
        "dot" => ["total_flop", "critical_path_flop"].map(|column| facts.number(column) / 1e9),
        _ if one_writer => ["total_runtime_s", "critical_path_s"].map(|column| facts.number(column)),
        _ => ["total_runtime_s", "critical_path_declared_s"].map(|column| facts.number(column)),
    };
    assert_relative_eq!(workflow.total_runtime().seconds(), total, max_relative = 1e-7);
    assert_relative_eq!(workflow.critical_path().seconds(), critical, max_relative = 1e-6);
    if facts.0["format"] == "dot" {
        return assert_eq!(warned(&file, "nodes without a size"), facts.quirk("missing_runtime"));
    }
    for (counted, quirk) in [
        ("conflicting sizes", "size_conflict"),
        ("several writers", "several_writers"),
        ("negative runtime", "negative_runtime"),
        ("negative size", "negative_size"),
        ("other than compute", "non_compute_task"),
    ] {
        assert_eq!(warned(&file, counted), facts.quirk(quirk), "{quirk}");
    }
    assert_eq!(
        file.missing_runtimes as f64,
        facts.quirk("missing_runtime") - facts.quirk("non_compute_task")
    );
    assert_eq!(warned(&file, "sized by Makeflow") > 0.0, facts.0["system"] == "Makeflow");
    // The facts do not look at the profiles in which DAX 3 gives cores.
    if !facts.0["version"].starts_with('3') {
        assert_eq!(
            workflow.tasks.iter().filter(|task| task.cores > 1).count() as f64,
            facts.quirk("multicore_task")
        );
    }
    assert_eq!(warned(&file, "dependencies without data"), facts.number("declared_only"));
    if one_writer {
        assert_eq!(warned(&file, "only the files show"), facts.number("file_only"));
        assert_eq!(workflow.datasets.len() as f64, facts.number("files"));
    }
}

#[test]
#[ignore = "needs the public data in ../shared/data"]
fn every_file_agrees_with_its_facts() {
    let folder = repository("../shared/data/workflows");
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(folder.join("facts.tsv")).unwrap();
    for row in table.deserialize() {
        let facts = Facts(row.unwrap());
        println!("{}", facts.0["path"]);
        check(&folder.join(&facts.0["path"]), &facts);
    }
}

#[test]
#[ignore = "needs the public data in ../shared/data"]
fn one_run_reads_alike_in_every_version() {
    let folder = repository("../shared/data/workflows/wfformat");
    for name in ["srasearch-chameleon-10a-001.json", "blast-chameleon-small-001.json"] {
        let sizes = ["1.0", "1.2", "1.3", "1.4", "1.5"].map(|version| {
            let path = folder.join(version).join(name);
            let text = std::fs::read_to_string(&path).unwrap();
            let workflow = read(&path, &text, &ReadOptions::default()).unwrap().workflow;
            let names = workflow.dag.dataset_names().iter().map(str::to_owned);
            BTreeMap::from_iter(names.zip(workflow.datasets.iter().map(|dataset| dataset.size)))
        });
        assert!(sizes.iter().all(|of_version| *of_version == sizes[4]), "{name}");
    }
}
