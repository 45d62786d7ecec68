//! The table of metrics, beside the manual and what runs report.

use std::fs;

use cumulo::model::metric;
use serde_json::Value;

use crate::support::repository;

#[test]
fn the_manual_lists_exactly_the_metrics_of_the_table() {
    let page = fs::read_to_string(repository("docs/metrics.md")).unwrap();
    let (metrics, _files) = page.split_once("\n## Tables").unwrap();
    let listed: Vec<&str> = metrics.lines().filter(|line| line.starts_with("| `")).collect();
    assert_eq!(listed.len(), metric::all().count());
    for metric in metric::all() {
        let better = format!("{:?}", metric.better).to_lowercase();
        let row = format!("| `{}` | {better} | {} |", metric.name, metric.help.trim_end_matches('.'));
        assert!(listed.contains(&row.as_str()), "docs/metrics.md lacks this row:\n{row}");
    }
}

#[test]
fn every_metric_of_the_goldens_is_in_the_table() {
    let mut count = 0;
    for file in fs::read_dir(repository("tests/golden")).unwrap() {
        let golden: Value = serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap();
        for name in golden["metrics"].as_object().unwrap().keys() {
            assert!(metric::lookup(name).is_some(), "`{name}` is not in the table");
            count += 1;
        }
    }
    assert!(count > 0);
}
