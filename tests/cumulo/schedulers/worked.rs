//! Schedules worked by hand.

use super::{schedule, timetable};
use crate::support::{Sandbox, assert_refused};

#[track_caller]
fn assert_timetable(scenario: &str, scheduler: &str, expected: &str) {
    assert_eq!(timetable(&Sandbox::new(), scenario, scheduler), expected);
}

const THREE_TASKS: &str = "
platform: {datacenters: [{name: site, vms: [{name: p}, {name: q}]}]}
workflows:
  - name: w
    tasks:
      - {name: a, runtimes: {p: 2 s, q: 3 s}}
      - {name: b, runtimes: {p: 4 s, q: 10 s}}
      - {name: c, runtimes: {p: 7 s, q: 9 s}}
";

#[test]
fn min_min_takes_the_soonest_finish_first() {
    // The best finishes are 2, 4 and 7; then 6 and 9.
    assert_timetable(THREE_TASKS, "min-min", "a p-0 0-2, b p-0 2-6, c q-0 0-9");
}

#[test]
fn max_min_takes_the_latest_best_finish_first() {
    // The best finishes are 2, 4 and 7; then 3 and 10.
    assert_timetable(THREE_TASKS, "max-min", "a p-0 7-9, b q-0 0-10, c p-0 0-7");
}

#[test]
fn sufferage_takes_the_task_with_most_to_lose_first() {
    // On their second-best VMs they would lose 1, 6 and 2; then 3 and 2.
    assert_timetable(THREE_TASKS, "sufferage", "a q-0 0-3, b p-0 0-4, c p-0 4-11");
}

#[test]
fn dls_takes_the_highest_dynamic_level_first() {
    // The medians are 2.5, 7 and 8, so the best levels are 3, 10 and 9; then 2 and 7.
    assert_timetable(THREE_TASKS, "dls", "a p-0 4-6, b p-0 0-4, c q-0 0-9");
}

#[test]
fn dls_counts_the_work_behind_a_task() {
    // `d` lifts the level of `a` to 23. Its own is then 40 - 22 = 18, above the 8 of `b` and the 7 of `c`.
    // With `p` taken until 22, `c` has 7 and `b` has 4.
    let scenario = format!("{THREE_TASKS}      - {{name: d, runtime: 20 s, after: [a]}}\n");
    assert_timetable(&scenario, "dls", "a p-0 0-2, b q-0 9-19, c q-0 0-9, d p-0 2-22");
}

#[test]
fn round_robin_goes_round_and_passes_over_busy_vms() {
    let scenario = "
platform: {datacenters: [{name: site, vms: [{name: v, count: 3}]}]}
workflows:
  - name: w
    tasks:
      - {name: long, runtime: 9 s}
      - {name: a, runtime: 1 s}
      - {name: b, runtime: 1 s, after: [a]}
      - {name: c, runtime: 1 s, after: [b]}
";
    assert_timetable(scenario, "round-robin", "long v-0 0-9, a v-1 0-1, b v-2 1-2, c v-1 2-3");
    assert_timetable(scenario, "fifo", "long v-0 0-9, a v-1 0-1, b v-1 1-2, c v-1 2-3");
}

#[test]
fn random_spreads_tasks_evenly_whatever_the_speeds() {
    let scenario = "
platform: {datacenters: [{name: site, vms: [{name: slow, count: 3}, {name: fast, speed: 9}]}]}
workflows: [{name: w, generate: {shape: chain, tasks: 800}}]
";
    let (_, ran) = schedule(&Sandbox::new(), scenario, "random");
    for vm in ["slow-0", "slow-1", "slow-2", "fast-0"] {
        // Binomial, with mean 200 and standard deviation 12.
        let count = ran.iter().filter(|ran| ran.vm == vm).count();
        assert!((150..250).contains(&count), "{vm} ran {count}");
    }
}

#[test]
fn dynamic_goes_by_rank_and_stays_with_its_data() {
    let scenario = "
platform: {datacenters: [{name: site, vms: [{name: slow}, {name: fast, speed: 2, bandwidth: 1 MB/s}]}]}
workflows:
  - name: w
    datasets: [{name: big, size: 10 MB}]
    tasks:
      - {name: leaf, runtime: 4 s}
      - {name: writer, runtime: 2 s, outputs: [big], vm: slow}
      - {name: long, runtime: 6 s}
      - {name: reader, runtime: 8 s, inputs: [big], release: 6 s}
";
    // `long` outranks `leaf`. At 6 both VMs are free: 8 s beside the data beats 10 s + 4 s on the fast one.
    assert_timetable(
        scenario,
        "dynamic",
        "leaf slow-0 2-6, writer slow-0 0-2, long fast-0 0-3, reader slow-0 6-14",
    );
}

#[test]
fn heft_packs_cores_and_memory() {
    let scenario = "
platform: {datacenters: [{name: site, vms: [{name: v, cores: 4, memory: 8 GB}]}]}
workflows:
  - name: w
    tasks:
      - {name: a, runtime: 10 s, cores: 2, memory: 6 GB}
      - {name: wide, runtime: 8 s, cores: 4}
      - {name: hungry, runtime: 6 s, memory: 4 GB}
      - {name: small, runtime: 5 s, cores: 2, memory: 2 GB}
";
    assert_timetable(scenario, "heft", "a v-0 0-10, wide v-0 10-18, hungry v-0 18-24, small v-0 0-5");
}

#[test]
fn heft_does_not_take_spare_slots_for_spare_cores() {
    let scenario = "
platform: {datacenters: [{name: site, vms: [{name: shared, slots: 4}, {name: slow, speed: 0.8}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 8 s}, {name: b, runtime: 8 s}]}]
";
    assert_timetable(scenario, "heft", "a shared-0 0-8, b slow-0 0-10");
}

#[test]
fn planners_whose_time_is_quadratic_refuse_a_level_that_would_take_hours() {
    let scenario = "
platform: {datacenters: [{name: site, vms: [{name: v}]}]}
workflows: [{name: w, generate: {shape: fork-join, tasks: 101000, runtime: 1 s, size: 1 B}}]
policies: {scheduler: max-min}
";
    assert_refused(scenario, &["100998", "`heft`"]);
}
