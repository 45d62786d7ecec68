//! Data that cannot be placed is refused by name and size.

use super::scenario;
use crate::support::assert_refused;

const TWO: &[&str] = &["7 GB", "7 GB"];
const IDLE: &str = "{name: t, runtime: 1 s}";

#[test]
fn a_dataset_larger_than_every_store() {
    let text = scenario(TWO, "{name: survey, size: 8 GB}", IDLE);
    assert_refused(&text, &["`survey` (8 GB)", "`s0` (7 GB)", "`s1` (7 GB)", "scenario.yaml:8"]);
    let output = scenario(TWO, "{name: survey, size: 8 GB}", "{name: t, runtime: 1 s, outputs: [survey]}");
    assert_refused(&output, &["`survey` (8 GB)", "every store"]);
}

#[test]
fn fixed_datasets_that_overflow_their_store() {
    let datasets = "{name: a, size: 4 GB, at: s1, fixed: true}, {name: b, size: 5 GB, at: s1, fixed: true}";
    assert_refused(&scenario(TWO, datasets, IDLE), &["`s1` holds 7 GB", "9 GB", "`b` (5 GB), `a` (4 GB)"]);
}

#[test]
fn data_that_overflows_the_store_where_it_starts() {
    let datasets = "{name: a, size: 4 GB, from: s1}, {name: b, size: 5 GB, from: s1}";
    assert_refused(&scenario(TWO, datasets, IDLE), &["`s1` holds 7 GB", "`b` (5 GB), `a` (4 GB)"]);
}

#[test]
fn more_data_than_all_stores_hold() {
    let datasets = "{name: a, size: 5 GB}, {name: b, size: 6 GB}, {name: c, size: 4 GB}";
    assert_refused(&scenario(TWO, datasets, IDLE), &["15 GB", "14 GB", "`b` (6 GB)", "`s0` (7 GB)"]);
    let writer = "{name: t, runtime: 1 s, outputs: [c]}";
    assert_refused(&scenario(TWO, datasets, writer), &["15 GB", "free_intermediate"]);
}

#[test]
fn no_packing_although_the_total_fits() {
    let datasets = "{name: a, size: 4 GB}, {name: b, size: 4 GB}, {name: c, size: 4 GB}";
    assert_refused(&scenario(TWO, datasets, IDLE), &["no packing found", "`a` (4 GB)", "`s1` (7 GB)"]);
}

#[test]
fn inputs_that_are_fixed_apart() {
    let ends = "{name: f, size: 1 GB, at: s0, fixed: true}, {name: g, size: 2 GB, at: s1, fixed: true}";
    let text = scenario(TWO, ends, "{name: join, runtime: 1 s, inputs: [f, g]}");
    assert_refused(&text, &["`join`", "`f` (1 GB) in `s0`", "`g` (2 GB) in `s1`"]);

    let datasets = format!("{ends}, {{name: m, size: 1 GB, fixed: true}}");
    let tasks =
        "{name: left, runtime: 1 s, inputs: [f], outputs: [m]}, {name: right, runtime: 1 s, inputs: [m, g]}";
    assert_refused(&scenario(TWO, &datasets, tasks), &["`f`", "`g`", "`left`", "`right`"]);
}

#[test]
fn fixed_data_where_its_reader_cannot_run() {
    let task = "{name: t, runtime: 1 s, inputs: [f], vm: v1}";
    assert_refused(
        &scenario(TWO, "{name: f, size: 1 GB, at: s0, fixed: true}", task),
        &["`t`", "`s0`", "`f`"],
    );
}

#[test]
fn fixed_data_that_would_have_to_move() {
    let text = scenario(TWO, "{name: f, size: 1 GB, from: s0, at: s1, fixed: true}", IDLE);
    assert_refused(&text, &["`f`", "fixed", "cannot move"]);
}

#[test]
fn settings_out_of_range() {
    let with = |data: &str| format!("{}data: {data}\n", scenario(TWO, "{name: a, size: 1 GB}", IDLE));
    assert_refused(&with("{fixed_share: 10}"), &["between 0 and 1", "0.1"]);
    assert_refused(&with("{slack: -1}"), &["above 0"]);
    assert_refused(&with("{slack: 2}"), &["none to size"]);
}
