use cumulo_model::index::OperationKind::{Delete, Insert, Query};
use cumulo_model::index::{OperationList, Points};
use cumulo_model::{Problem, Time};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::tables::{self, OperationFile};

fn records(text: &str) -> Result<Points, Problem> {
    tables::records("p.csv".as_ref(), text, None)
}

fn operations(text: &str) -> Result<OperationFile, Problem> {
    tables::operations("q.csv".as_ref(), text, &["x".to_owned(), "Höhe".to_owned()])
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Problem>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn chosen_columns_are_read_in_the_order_chosen() {
    let wanted = ["Y".to_owned(), "x".to_owned()];
    let points = tables::records("p.csv".as_ref(), "name,x,y\nOslo,-1.5,2e3\n", Some(&wanted)).unwrap();
    assert_eq!(points.values, [2000.0, -1.5]);
    assert_refused(records("name,x,y\nOslo,-1.5,2e3\n"), &["p.csv:2:1", "index.records.columns"]);
}

#[test]
fn bad_records_are_refused_at_their_cell() {
    assert_refused(records("x,y\n1,2\n3,abc\n"), &["p.csv:3:3", "`y`", "`abc` is not a number"]);
    assert_refused(records("x,y\n1,NaN\n2,3\n"), &["p.csv:2:3", "not a number"]);
    assert_refused(records("x,y\n1,\n2,3\n"), &["p.csv:2:3", "empty"]);
    assert_refused(records("x\n-1e200\n"), &["p.csv:2:1", "limit"]);
    assert_refused(records("x\n9007199254740993\n"), &["p.csv:2:1", "digits"]);
    let wide: Vec<String> = (0..33).map(|at| format!("a{at}")).collect();
    assert_refused(records(&wide.join(",")), &["33 attributes", "32"]);
}

#[test]
fn operations_mix_ranges_and_points_in_any_column_order() {
    let file = operations(
        "HÖHE,X_MAX,time_s,x_min,Operation,note\n1,5,0,-2,query,a\n2,3,0.5,3,INSERT,b\n2,4,0.5,0,delete,\n",
    );
    let file = file.unwrap();
    let expected = OperationList {
        kinds: vec![Query, Insert, Delete],
        bounds: vec![(-2.0, 5.0), (1.0, 1.0), (3.0, 3.0), (2.0, 2.0), (0.0, 4.0), (2.0, 2.0)],
        times: [0, 500_000_000, 500_000_000].map(Time::from_nanos).into(),
    };
    assert_eq!(*file.list, expected);
    assert!(file.warning.unwrap().contains("`note`"));
}

#[test]
fn times_take_their_unit_from_the_header_or_the_cells() {
    for text in ["x,höhe,time_ms\n1,2,500\n", "x,höhe,Time (s)\n1,2,0.5\n", "# x,höhe,Time\n1,2,500 ms\n"]
    {
        assert_eq!(operations(text).unwrap().list.times, [Time::from_nanos(500_000_000)], "{text}");
    }
    assert_refused(operations("x,höhe,Time\n1,2,0.5\n"), &["q.csv:2:5", "`Time (s)`"]);
    let bounded = tables::operations("q.csv".as_ref(), "time_min,time_max\n1,2\n", &["time".to_owned()]);
    assert!(bounded.unwrap().list.times.is_empty());
}

#[test]
fn row_numbers_are_no_attribute() {
    for text in [",x,y\n0,5,6\n", "Points\nx,y,z\n5,6,\n", "# x,y\n5,6\n"] {
        assert_eq!(records(text), records("x,y\n5,6\n"), "{text}");
    }
    assert_refused(records("Unnamed: 0,x,y\n0,5,6\n"), &["row numbers", "`index.records.columns`"]);
}

#[test]
fn bad_operations_are_refused_at_their_cell() {
    assert_refused(operations("x_min,höhe\n1,2\n"), &["q.csv:1:1", "`x_max`"]);
    assert_refused(
        operations("höhe,x_min,x_max\n0,1,2\n0,7,6\n"),
        &["q.csv:3:3", "7 is above the maximum 6"],
    );
    assert_refused(operations("x,höhe,op\n1,2,query\n1,2,Delete\n"), &["q.csv:3:5", "`operation`"]);
    assert_refused(operations("x,höhe,z_min,z_max\n"), &["q.csv:1:1", "`z_min`"]);
    assert_refused(operations("x,höhe,operation\n1,2,update\n"), &["q.csv:2:5", "`update`"]);
    assert_refused(operations("x_min,x_max,höhe,operation\n1,2,3,insert\n"), &["q.csv:2:3", "one point"]);
    assert_refused(operations("x,höhe,time_s\n1,2,5\n1,2,4\n"), &["q.csv:3:5", "sort"]);
    assert_refused(operations("x,höhe,time_s\n1,2,1700000000\n"), &["q.csv:2:5", "start of the run"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mangled_file_is_refused_or_read_whole(
        edits in proptest::collection::vec((0..70_usize, 0..3_usize, "[-,;\"\n\r .e9é]{0,2}"), 1..4)
    ) {
        let mut text: Vec<char> = "x_min,x_max,höhe,time_s\n1,2,3,0\n-4,5.5,6,1\n7,7,8,2\n".chars().collect();
        for (at, removed, added) in edits {
            let start = at % text.len();
            text.splice(start..(start + removed).min(text.len()), added.chars());
        }
        let text = String::from_iter(text);
        if let Ok(points) = records(&text) {
            prop_assert_eq!(points.values.len() % points.attributes.len(), 0);
            prop_assert!(points.values.iter().all(|value| value.is_finite()));
        }
        if let Ok(OperationFile { list, .. }) = operations(&text) {
            prop_assert_eq!(list.bounds.len(), 2 * list.kinds.len());
            prop_assert!(list.bounds.iter().all(|(min, max)| min <= max) && list.times.is_sorted());
        }
    }
}
