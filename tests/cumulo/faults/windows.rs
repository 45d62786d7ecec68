//! A large workflow that meets many crashes is planned a window at a time.

use std::sync::{Arc, Mutex};

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{self, RunOptions};
use cumulo::model::Problem;
use cumulo::policies::scheduler::planning::{MeanCosts, PartialSchedule, Placing, Pools, by_priority};
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::workflow::{Plan, PlanView, Scheduler};
use serde_json::{Value, json};

/// HEFT, which notes when it is asked and about how many tasks.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<Vec<(f64, usize)>>>);

impl Scheduler for Watched {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        self.0.lock().unwrap().push((view.now().seconds(), view.workflow().tasks.len()));
        let pools = Pools::new(view);
        let mut schedule = PartialSchedule::new(view, &pools, Placing::Insert);
        for task in by_priority(&view.workflow().dag, &MeanCosts::new(view, &pools).upward()) {
            let candidate = schedule.best(task);
            schedule.book(task, candidate);
        }
        Ok(Some(schedule.into_plan()))
    }
}

struct Run {
    makespan: f64,
    retries: f64,
    bytes: f64,
    plans: Vec<(f64, usize)>,
}

impl Run {
    fn largest_plan_from(&self, time: f64) -> usize {
        self.plans.iter().filter(|plan| plan.0 >= time).map(|plan| plan.1).max().unwrap()
    }
}

/// Runs the tasks on the four VMs `v` and on `side`, and audits that. `v-3` is down for 10 s at 10, 30, ... 190 s.
fn run(tasks: Vec<Value>, datasets: Value, more_faults: &[Value]) -> Run {
    run_beside(&json!({"name": "side"}), tasks, datasets, more_faults)
}

fn run_beside(side: &Value, tasks: Vec<Value>, datasets: Value, more_faults: &[Value]) -> Run {
    let outages =
        (0..10).map(|number| json!({"vm": "v-3", "at": format!("{} s", 10 + 20 * number), "for": "10 s"}));
    let text = json!({
        "platform": {"datacenters": [{"name": "dc", "vms": [{"name": "v", "count": 4}, side]}]},
        "workflows": [{"name": "w", "tasks": tasks, "datasets": datasets}],
        "faults": Vec::from_iter(outages.chain(more_faults.iter().cloned())),
        "policies": {"scheduler": "watched"},
    });
    let document = Document::parse("s.yaml".as_ref(), &text.to_string()).unwrap();
    let scenario = document.resolve(&Files::default()).unwrap().scenario;
    let watched = Watched::default();
    let plans = watched.0.clone();
    let mut registry = Registry::standard();
    registry.register::<dyn Scheduler, NoParameters>("watched", "", move |_| Ok(Box::new(watched.clone())));
    let outcome =
        lab::run(&scenario, &registry, RunOptions { audit: true, ..RunOptions::default() }).unwrap();
    assert_eq!(outcome.unfinished, [""; 0]);
    let metric = |name| outcome.metrics.get(name).unwrap();
    Run {
        makespan: metric("makespan_s"),
        retries: metric("task_retries"),
        bytes: metric("network_bytes"),
        plans: plans.lock().unwrap().clone(),
    }
}

fn independent(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|number| json!({"name": format!("t{number}"), "runtime": "10 s", "vm": "v"}))
}

#[test]
fn the_ninth_crash_opens_a_window_and_no_vm_is_left_idle() {
    let run = run(independent(1590).collect(), json!([]), &[]);
    // 15,900 s of work and 100 s of outages, on four VMs.
    assert_eq!((run.makespan, run.retries), (4000.0, 0.0));
    assert!(run.largest_plan_from(170.0) > 1500);
    // The repair brings a third more slots than the first window's order was made for.
    assert_eq!(run.largest_plan_from(190.0), 512);
}

#[test]
fn a_window_keeps_a_long_chain_going_beside_other_tasks() {
    let link = |number: usize| {
        let after = Vec::from_iter(number.checked_sub(1).map(|last| format!("c{last}")));
        json!({"name": format!("c{number}"), "runtime": "10 s", "vm": "v", "after": after})
    };
    let run = run(independent(1100).chain((0..400).map(link)).collect(), json!([]), &[]);
    // The other three VMs need 3,700 s for the rest, so the chain decides.
    assert_eq!(run.makespan, 4000.0);
    assert_eq!(run.largest_plan_from(190.0), 512);
}

#[test]
fn tasks_whose_vms_are_down_take_no_room_in_the_window() {
    let aside = (0..600).map(|number| json!({"name": format!("s{number}"), "runtime": "1 s", "vm": "side"}));
    let outage = json!({"vm": "side", "at": "200 s", "for": "3000 s"});
    let run = run(independent(1590).chain(aside).collect(), json!([]), &[outage]);
    assert_eq!(run.makespan, 4000.0);
}

#[test]
fn data_that_is_lost_to_a_task_beyond_the_window_ends_it_for_good() {
    let writer =
        json!({"name": "writer", "runtime": "1 s", "vm": "side", "release": "200 s", "outputs": ["d"]});
    let reader = json!({"name": "reader", "runtime": "1 s", "vm": "v", "release": "4000 s", "inputs": ["d"]});
    let outages = [300, 320].map(|at| json!({"vm": "side", "at": format!("{at} s"), "for": "10 s"}));
    let tasks = independent(1590).chain([writer, reader]).collect();
    let run = run(tasks, json!([{"name": "d", "size": "1 MB"}]), &outages);
    // The whole plan sends the second output to its reader, so the second crash loses nothing.
    assert_eq!((run.makespan, run.retries), (4001.0, 1.0));
    assert!(run.largest_plan_from(300.0) > 1400);
}

#[test]
fn tasks_on_a_slow_vm_do_not_hold_up_the_others() {
    let aside = (0..1000).map(|number| json!({"name": format!("s{number}"), "runtime": "1 s", "vm": "side"}));
    let spell = json!({"vm": "side", "at": "200 s", "for": "2500 s", "slowdown": 1000});
    let run = run(independent(1590).chain(aside).collect(), json!([]), &[spell]);
    assert_eq!(run.makespan, 4000.0);
}

#[test]
fn a_vm_that_boots_slowly_is_leased_again_after_its_crash() {
    let side = json!({"name": "side", "boot": "1500 s", "autoscale": {"max": 1}});
    let tasks = (0..3000).map(|number| json!({"name": format!("t{number}"), "runtime": "10 s"})).collect();
    let run = run_beside(&side, tasks, json!([]), &[json!({"vm": "side", "at": "1600 s", "for": "1 s"})]);
    // Four VMs need 7,500 s. With the fifth from 3,101 s on, the work takes about 6,600 s.
    assert!(run.makespan < 6700.0, "{}", run.makespan);
}

#[test]
fn a_long_fetch_sets_out_in_time() {
    let side = json!({"name": "side", "bandwidth": "1 MB/s"});
    let reader =
        json!({"name": "reader", "runtime": "1 s", "vm": "side", "release": "4000 s", "inputs": ["d"]});
    let tasks = independent(1590).chain([reader]).collect();
    let run = run_beside(&side, tasks, json!([{"name": "d", "size": "3 GB"}]), &[]);
    assert_eq!(run.makespan, 4001.0);
}

#[test]
fn inputs_are_not_fetched_again_as_the_window_moves() {
    // Each input comes into being after the last repair, and unlike run times would shuffle the VMs.
    let names = Vec::from_iter((0..1500).map(|number| format!("d{number}")));
    let reader = |(number, name): (usize, &String)| {
        let runtime = format!("{} s", 5 + number * 7 % 11);
        json!({"name": format!("t{number}"), "runtime": runtime, "vm": "v", "inputs": [name]})
    };
    let writer = json!({"name": "writer", "runtime": "205 s", "vm": "side", "outputs": names});
    let datasets = names.iter().map(|name| json!({"name": name, "size": "1 MB"})).collect();
    let run = run(names.iter().enumerate().map(reader).chain([writer]).collect(), datasets, &[]);
    assert_eq!((run.bytes, run.largest_plan_from(190.0)), (1500e6, 512));
}
