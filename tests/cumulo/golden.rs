//! Every shipped scenario gives the bytes that it gave before, whatever the build or the machine.
//!
//! These files only notice change: the right values are the other tests' business. After a change that is meant,
//! run with `UPDATE_GOLDEN=1` and read the difference.

use std::fs;

use crate::support::{Sandbox, repository};

#[test]
fn every_shipped_scenario_passes_the_audit_and_gives_its_golden_output() {
    let files = fs::read_dir(repository("scenarios")).unwrap().map(|file| file.unwrap().path());
    let scenarios: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|ending| ending == "yaml")).collect();
    let mut changed = Vec::new();
    for scenario in &scenarios {
        let output =
            Sandbox::new().call(&["run", scenario.to_str().unwrap(), "--json", "--audit"]).expect(0).stdout;
        let golden = repository("tests/golden").join(scenario.file_name().unwrap()).with_extension("json");
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(&golden, &output).unwrap();
        }
        if fs::read_to_string(&golden).ok().as_ref() != Some(&output) {
            changed.push(format!("{} is now:\n{output}", golden.display()));
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
    assert_eq!(
        fs::read_dir(repository("tests/golden")).unwrap().count(),
        scenarios.len(),
        "a golden file is left over"
    );
}
