//! What must hold on any scenario. Every run is audited.

use cumulo::model::Stream;
use serde_json::{Value, json};

use super::schedule;
use crate::support::{Sandbox, run};

const PLANNERS: [&str; 7] = ["heft", "cpop", "peft", "dls", "min-min", "max-min", "sufferage"];
const OTHERS: [&str; 7] = [
    "fifo",
    "round-robin",
    "random",
    "dynamic",
    "{refine: {evaluations: 40}}",
    "{budget-heft: {budget: $1000, evaluations: 40}}",
    "{deadline: {deadline: 1 h, evaluations: 40}}",
];
const TASKS: usize = 24;

/// Three datacenters of two groups, each of two VMs. With `split`, every VM is a group with a price of its own.
fn platform(random: &mut Stream, contention: &str, split: bool) -> Value {
    let mut site = |site: usize| {
        let mut groups = Vec::new();
        for (kind, cores) in [("small", 1), ("large", 3)] {
            let group = json!({
                "cores": cores, "speed": 1 + random.below(3), "memory": format!("{} GB", 2 * cores),
                "bandwidth": format!("{} MB/s", 5 << random.below(3)), "boot": format!("{} s", 9 * random.below(2)),
            });
            for number in 0..if split { 2 } else { 1 } {
                let mut group = group.clone();
                group["name"] = format!("{kind}{site}x{number}").into();
                group["count"] = if split { 1 } else { 2 }.into();
                group["price"] = format!("${}/h", 1 + number).into();
                groups.push(group);
            }
        }
        json!({"name": format!("s{site}"), "bandwidth": "8 MB/s", "vms": groups})
    };
    let sites: Value = (0..3).map(&mut site).collect();
    json!({"contention": contention, "datacenters": sites, "wan": {"bandwidth": "4 MB/s", "latency": "250 ms"}})
}

/// Tasks of mixed cores, memory and releases, with one fixed output and some that must go to a store.
fn workflow(random: &mut Stream) -> Value {
    let mut datasets = vec![json!({"name": "d0", "size": "20 MB", "at": "s1"})];
    let mut tasks = Vec::new();
    let fixed = 1 + random.below(TASKS / 2);
    for number in 1..=TASKS {
        let mut output = json!({"name": format!("d{number}"), "size": format!("{} MB", random.below(40))});
        if number == fixed {
            output["fixed"] = true.into();
        } else if random.below(8) == 0 {
            output["at"] = "s2".into();
        }
        let mut inputs: Vec<String> = (0..3).map(|_| format!("d{}", random.below(number))).collect();
        inputs.sort();
        inputs.dedup();
        tasks.push(json!({
            "name": format!("t{number}"), "runtime": format!("{} s", 1 + random.below(30)),
            "cores": 1 + random.below(4) / 3, "memory": format!("{} GB", random.below(4)),
            "release": format!("{} s", 40 * (random.below(9) / 8)), "inputs": inputs, "outputs": [output["name"]],
        }));
        datasets.push(output);
    }
    json!({"name": "w", "start": "2 s", "deliver_to": "s0", "datasets": datasets, "tasks": tasks})
}

fn scenario(seed: u64, contention: &str, split: bool) -> Value {
    let mut random = Stream::new(seed, "scenario");
    json!({"platform": platform(&mut random, contention, split), "workflows": [workflow(&mut random)]})
}

fn metrics(scenario: &Value, scheduler: &str) -> impl Fn(&str) -> f64 + use<> {
    let finished = run(&scenario.to_string(), &["--set", &format!("policies.scheduler={scheduler}")]);
    move |name| finished.metric(name)
}

#[test]
fn without_contention_a_plan_comes_true() {
    for (seed, planner) in (0..28).zip(PLANNERS.iter().cycle()) {
        let metric = metrics(&scenario(seed, "none", false), planner);
        assert_eq!(metric("planned_makespan_s"), metric("makespan_s"), "{planner}, seed {seed}");
    }
}

#[test]
fn estimating_once_for_alike_vms_changes_no_plan() {
    for (seed, planner) in (100..114).zip(PLANNERS.iter().cycle()) {
        let times = |split| {
            let (_, ran) = schedule(&Sandbox::new(), &scenario(seed, "none", split).to_string(), planner);
            ran.into_iter().map(|ran| (ran.start, ran.finish)).collect::<Vec<_>>()
        };
        assert_eq!(times(false), times(true), "{planner}, seed {seed}");
    }
}

#[test]
fn refine_comes_true_and_never_loses_to_heft() {
    for seed in 200..206 {
        let scenario = scenario(seed, "max-min", false);
        let heft = metrics(&scenario, "heft");
        let refined = metrics(&scenario, OTHERS[4]);
        assert!(
            (refined("lower_bound_s")..=heft("makespan_s")).contains(&refined("makespan_s")),
            "seed {seed}"
        );
        assert_eq!(refined("planned_makespan_s"), refined("makespan_s"), "seed {seed}");
    }
}

#[test]
fn every_scheduler_finishes_under_noise_and_faults() {
    for (seed, scheduler) in (300..328).zip(PLANNERS.iter().chain(&OTHERS).cycle()) {
        let mut scenario = scenario(seed, "max-min", false);
        scenario["workflows"][0]["noise"] = 0.3.into();
        scenario["faults"] = (0..3)
            .map(|site| json!({"vm": format!("large{site}x0"), "mtbf": "200 s", "repair": "20 s"}))
            .collect();
        scenario["seed"] = seed.into();
        assert_eq!(
            metrics(&scenario, scheduler)("tasks_completed"),
            TASKS as f64,
            "{scheduler}, seed {seed}"
        );
    }
}
