//! `cumulo calibrate`.

use approx::assert_relative_eq;
use serde_json::json;

use super::{KNOWN, number, recorded};
use crate::support::{Finished, Sandbox, assert_says};

/// Runs whose makespans follow from the known terms by hand.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("chain4.json", recorded(4, true, 0.0, 4.0 * 17.0))
        .write("chain8.json", recorded(8, true, 0.0, 8.0 * 17.0))
        .write("bag20.json", recorded(20, false, 0.0, 40.0 + 15.0))
        .write("bag40.json", recorded(40, false, 0.0, 80.0 + 15.0))
        .write("read1.json", recorded(1, true, 4e9, 17.0 + 200.0))
        .write("read2.json", recorded(2, true, 5e9, 2.0 * (17.0 + 250.0)));
    sandbox
}

const ALL: [&str; 6] = ["chain4.json", "chain8.json", "bag20.json", "bag40.json", "read1.json", "read2.json"];

fn calibrate(sandbox: &Sandbox, files: &[&str], more: &[&str]) -> Finished {
    sandbox.call(&[&["calibrate", "--json", "--out", "fit.yaml"], files, more].concat())
}

#[test]
fn known_terms_are_found_and_the_file_replays_to_the_objective() {
    let sandbox = sandbox();
    let fit = calibrate(&sandbox, &ALL, &[]).expect(0).json();
    let terms =
        [("overhead_s", 10.0, 30.0), ("dispatch_per_s", 0.5, 1.0), ("bandwidth_bytes_per_s", 2e7, 125e6)];
    let mut objective = 0.0;
    for (name, truth, prior) in terms {
        let found = number(&fit["parameters"][name]);
        assert_relative_eq!(found, truth, max_relative = 0.05);
        objective += 0.002 * libm::pow(libm::log(found / prior), 2.0);
    }
    assert_eq!((&fit["groups"], &fit["unidentified"]), (&json!(6), &json!([])));
    assert!((1.0..1.1).contains(&number(&fit["interval_factor"])));

    let replay =
        sandbox.call(&[&["replay", "--json", "--calibration", "fit.yaml"], &ALL[..]].concat()).json();
    for run in replay["runs"].as_array().unwrap() {
        objective += (libm::hypot(libm::log1p(number(&run["error_share"])), 0.1) - 0.1) / 6.0;
    }
    assert_relative_eq!(number(&fit["objective"]), objective, max_relative = 1e-5);
}

#[test]
fn the_terms_and_their_errors_are_printed() {
    let sandbox = sandbox();
    let text = sandbox.call(&[&["calibrate", "--out", "fit.yaml"], &ALL[..]].concat()).expect(0).stdout;
    for words in ["overhead         10", "6 in 6 groups", "cross-validated", "either way"] {
        assert_says(&text, words);
    }
}

#[test]
fn the_order_of_the_files_and_the_threads_change_no_byte() {
    let sandbox = sandbox();
    let mut files = ALL;
    let first = calibrate(&sandbox, &files, &["--jobs", "1", "--evaluations", "40"]).expect(0);
    let written = sandbox.read("fit.yaml");
    files.reverse();
    let second = calibrate(&sandbox, &files, &["--jobs", "3", "--evaluations", "40"]).expect(0);
    assert_eq!((&first.stdout, written), (&second.stdout, sandbox.read("fit.yaml")));
    assert_eq!(first.json()["evaluations"], 40);
}

#[test]
fn repeats_of_one_chain_give_no_interval_and_settle_no_term() {
    let sandbox = sandbox();
    sandbox.write("again.json", recorded(4, true, 0.0, 70.0));
    let ended = calibrate(&sandbox, &["chain4.json", "again.json"], &[]).expect(0);
    let fit = ended.json();
    assert!(fit.get("cross_validated").is_none() && fit.get("interval_factor").is_none());
    // In a chain the manager's time and the overhead simply add up, and no byte moves.
    assert_eq!(fit["unidentified"], json!(["overhead", "dispatch", "bandwidth"]));
    assert_says(&ended.stderr, "many short tasks");
    assert_says(&ended.stderr, "no cross-validation");
}

#[test]
fn cross_validation_shows_an_error_that_the_fit_hides() {
    let sandbox = sandbox();
    let fit = calibrate(&sandbox, &["chain4.json", "chain8.json", "read1.json"], &[]).expect(0).json();
    assert!(number(&fit["fitted"]["p90_error_share"]) < 0.05);
    // Without the one run that moves data, the bandwidth is the prior: 17 + 32 s in place of 217 s.
    assert_relative_eq!(number(&fit["interval_factor"]), 217.0 / 49.0, max_relative = 0.02);
}

#[test]
fn a_bandwidth_that_the_platform_states_is_not_fitted() {
    let sandbox = sandbox();
    sandbox.write("p.yaml", "platform: {datacenters: [{name: dc, bandwidth: 20 MB/s, vms: [{name: vm}]}]}");
    let ended = calibrate(&sandbox, &["chain4.json", "read1.json"], &["--platform", "p.yaml"]).expect(0);
    assert_says(&ended.stderr, "leave the key out to fit it");
    assert!(!ended.stderr.contains("more bytes per task"));
}

#[test]
fn only_an_earlier_fit_is_replaced() {
    let sandbox = sandbox();
    sandbox.write("fit.yaml", KNOWN);
    assert_says(&calibrate(&sandbox, &ALL, &[]).expect(2).stderr, "will not overwrite fit.yaml");
    assert_eq!(sandbox.read("fit.yaml"), KNOWN);
}
