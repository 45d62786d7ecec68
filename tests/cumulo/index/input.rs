//! Files as people save them, and bad input.

use super::{PAIR, PAIR_POINTS, PAIR_QUERY, run_pair, with_files};
use crate::support::Finished;

#[track_caller]
fn assert_says(run: Finished, words: &[&str]) {
    let stderr = run.expect(2).stderr;
    assert!(words.iter().all(|word| stderr.contains(word)), "{words:?} are not all in:\n{stderr}");
}

#[test]
fn files_from_a_spreadsheet_give_the_same_result() {
    let sandbox = with_files("", "\u{feff}ДОЛГОТА_MAX;долгота_min;Y_Min;Y_Max\r\n\r\n11;10;10;11\r\n;;;\r\n");
    let points = "\u{feff}Долгота\ty\r\n-0\t0\r\n\r\n1.0\t+1\r\n 1E1 \t10\r\n\"11\"\t11";
    sandbox.write("points.csv", points.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    let saved = sandbox.run(PAIR, &["--set", "index.cutting=NONE", "--set", "index.routing=RTree"]).expect(0);
    assert_eq!(saved.json()["metrics"], run_pair(PAIR_QUERY, "", &[]).json()["metrics"]);
}

#[test]
fn bad_files_are_refused_with_line_and_column() {
    assert_says(
        with_files("x,y\n0,0\n1,one\n", PAIR_QUERY).run(PAIR, &[]),
        &["points.csv:3:3", "not a number"],
    );
    assert_says(run_pair("x_min,x_max,y_min\n1,2,3\n", "", &[]), &["queries.csv:1:1", "`y_max`"]);
    assert_says(
        run_pair("x_min,x_max,y_min,y_max\n1,2,4,3\n", "", &[]),
        &["queries.csv:2:5", "above the maximum"],
    );
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    for (setting, words) in [
        ("index.cutting=clusterin", "did you mean `clustering`"),
        ("index.partitioning={range: {attribute: z}}", "no attribute named `z`"),
        ("index.maintenance={periodic: {every: 0}}", "above 0"),
        ("index.plot=[x, z]", "no attribute named `z`"),
        ("index.intervals=0", "from 1 to 256"),
        ("index.arrivals={poisson: 0}", "raise the rate"),
        ("index.records.generate={count: 5}", "exactly one of"),
        ("index.records.columns=[x, X]", "twice"),
        ("index.records={generate: {count: 9000000000}}", "from 0 to 50000000"),
        ("index.records={generate: {attributes: 0}}", "from 1 to 32"),
        ("index.queries={generate: {inserts: 0.7, deletes: 0.7}}", "more than 1"),
        ("platform.datacenters=[{name: a, vms: [{name: m}]}, {name: b, vms: [{name: w}]}]", "no route"),
    ] {
        let sandbox = with_files(PAIR_POINTS, PAIR_QUERY);
        sandbox.write("scenario.yaml", PAIR);
        assert_says(sandbox.call(&["check", "scenario.yaml", "--set", setting]), &[words]);
    }
}

#[test]
fn identical_records_have_cubes_of_no_volume_and_are_maintained_all_the_same() {
    let rows = "operation,x,y,time_s\ninsert,-3,-3,0\nquery,-3,-3,1\ninsert,-3,-3,70\nquery,-3,-3,200\n";
    let sandbox = with_files(&format!("x,y\n{}", "-3,-3\n".repeat(100)), rows);
    let run = sandbox.run(PAIR, &["--set", "index.cutting=clustering", "--out", "out"]).expect(0);
    assert_eq!((run.metric("index.records_matched"), run.metric("index.recuts")), (203.0, 2.0));
    assert!(sandbox.table("out/index_workers.csv").iter().all(|row| row["wait_s"].parse() == Ok(60.0)));
}

#[test]
fn a_file_without_queries_is_a_run_without_work() {
    let run = run_pair("x,y\n", "", &[]).expect(0);
    assert_eq!((run.metric("makespan_s"), run.metric("index.records_matched")), (0.0, 0.0));
}
