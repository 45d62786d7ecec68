//! Pausing, cloning and answering a run change nothing in it.

use cumulo::lab::{self, RunOptions, StartOptions};
use cumulo::model::outcome::Outcome;
use cumulo::model::scenario::Scenario;
use cumulo::model::units::Duration;
use cumulo::model::{Stream, Time};
use cumulo::policies::Registry;
use cumulo::sim::{Answer, Control, Question, Simulation, Status};
use serde_json::{Value, json};

use super::resolve;

/// What `fifo`, `least-loaded` and `queue-length` would say.
fn usual_answer(question: Question) -> Answer {
    match question {
        Question::Task(_, free) => Answer::Vm(free.iter().next().unwrap()),
        Question::Query(id, cluster) => {
            let query = &cluster.queries[id];
            let load = |worker: &_| {
                let worker = &cluster.workers[*worker];
                f64::from(worker.busy_slots) / f64::from(worker.capacity.slots)
            };
            let workers = cluster.pools[query.pool].workers.iter().copied();
            let with_room = workers.filter(|&worker| cluster.workers[worker].fits(query));
            Answer::Worker(with_room.min_by(|one, other| load(one).total_cmp(&load(other))).unwrap())
        }
        Question::Scale(_, group) => {
            let used = (group.mean_load - 1e-9).ceil() as u32;
            Answer::Size(group.vms_for_all_work().max(used.min(group.open + group.booting)))
        }
        _ => unreachable!("no other decision is asked for"),
    }
}

fn complete(mut run: Simulation, scenario: &Scenario, registry: &Registry) -> Outcome {
    while run.step(Time::NEVER, &mut []).unwrap() != Status::Done {
        if let Some(answer) = run.question().map(usual_answer) {
            run.answer(answer).unwrap();
        }
    }
    let totals = run.totals();
    let outcome = lab::finish(run, scenario, registry, &mut []).unwrap();
    let cost = outcome.metrics.get("cost_usd").unwrap();
    // The bill of a run that is stuck ends earlier than the run.
    let agrees = (totals.cost.0 - cost).abs() <= cost * 1e-9 || !outcome.unfinished.is_empty();
    assert!(agrees, "the totals say {} of ${cost}", totals.cost);
    outcome
}

/// As text, since a metric may be NaN.
#[track_caller]
fn assert_same(found: &Outcome, plain: &Outcome, what: &str) {
    assert_eq!(format!("{found:?}"), format!("{plain:?}"), "{what} changes a run");
}

pub fn check_pauses(scenario: &Scenario, registry: &Registry, plain: &Outcome) {
    let mut random = Stream::new(scenario.seed, "pauses");
    let mut run = lab::start(scenario, registry, &StartOptions::default()).unwrap();
    let cloned_at = random.below(8);
    let mut clone = None;
    let mut until = Time::ZERO;
    for pause in 0..8 {
        if pause == cloned_at {
            clone = Some(run.clone());
        }
        run.step(until, &mut []).unwrap();
        assert!(run.now() <= until, "it has run past {} s", until.seconds());
        // Half of the pauses fall on an instant, and half between two.
        let stride = Duration(random.below(1 + plain.billed_until.nanos() as usize / 4) as u64);
        until = run.next_instant().filter(|_| random.below(2) == 0).unwrap_or(until + stride).max(until);
    }
    assert_same(&complete(run, scenario, registry), plain, "pausing");
    assert_same(&complete(clone.unwrap(), scenario, registry), plain, "cloning");
}

/// Puts the scenario under the policies that [`usual_answer`] imitates, and then answers in their place.
pub fn check_answers(written: &Value, registry: &Registry) {
    let mut written = written.clone();
    let mut controls = Vec::new();
    for (kind, policy, control) in
        [("scheduler", "fifo", Control::Scheduler), ("dispatcher", "least-loaded", Control::Dispatcher)]
    {
        if let Some(chosen) = written["policies"].get_mut(kind) {
            *chosen = json!(policy);
            controls.push(control);
        }
    }
    for datacenter in written["platform"]["datacenters"].as_array_mut().unwrap() {
        for group in datacenter.get_mut("vms").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(autoscale) = group.get_mut("autoscale") {
                autoscale["policy"] = json!({"queue-length": {"every": "20 s"}});
            }
        }
    }
    let Some(scenario) = resolve(&written) else { return };
    let Ok(plain) = lab::run(&scenario, registry, RunOptions::default()) else { return };
    for (id, group) in scenario.platform.groups().entries() {
        if group.autoscale.is_some() {
            controls.push(Control::Autoscaler(id));
        }
    }
    let run = lab::start(&scenario, registry, &StartOptions { controls, ..StartOptions::default() }).unwrap();
    assert_same(&complete(run, &scenario, registry), &plain, "answering");
}
