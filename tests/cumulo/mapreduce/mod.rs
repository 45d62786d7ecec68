//! MapReduce.

mod file_system;
mod input;
mod scheduling;

use crate::support::check_cases;

#[test]
fn cases_worked_by_hand() {
    check_cases("tests/cumulo/mapreduce/cases");
}
