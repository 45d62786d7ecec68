//! A program that owns the loop of a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{self, RunError, RunOptions, StartOptions};
use cumulo::model::platform::{GroupId, VmId};
use cumulo::model::scenario::Scenario;
use cumulo::model::units::Duration;
use cumulo::model::{Stream, Time};
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::workflow::{FreeVms, ReadyTask, Scheduler};
use cumulo::sim::{Answer, BadAnswer, Control, Question, Simulation, Status};

/// `fast` does twice the work of `slow`, and each costs $1 a second.
const TWO_TASKS: &str = "
platform: {datacenters: [{name: dc, vms: [{name: slow, price: $3600/h}, {name: fast, speed: 2, price: $3600/h}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 40 s}]}]";
const SLOW: VmId = VmId(0);
const FAST: VmId = VmId(1);

fn resolve(text: &str) -> Scenario {
    Document::parse("s.yaml".as_ref(), text).unwrap().resolve(&Files::default()).unwrap().scenario
}

fn start(text: &str, controls: &[Control]) -> Simulation {
    let options = StartOptions { controls: controls.to_vec(), ..StartOptions::default() };
    lab::start(&resolve(text), &Registry::standard(), &options).unwrap()
}

fn at(seconds: f64) -> Time {
    Time::ZERO + Duration::from_seconds(seconds)
}

/// Gives these answers in turn, and returns the makespan.
fn play(mut run: Simulation, answers: &[Answer]) -> f64 {
    for &answer in answers {
        assert_eq!(run.step(Time::NEVER, &mut []), Ok(Status::Decide));
        run.answer(answer).unwrap();
    }
    assert_eq!(run.step(Time::NEVER, &mut []), Ok(Status::Done));
    run.finish(&mut []).unwrap().metrics.get("makespan_s").unwrap()
}

#[test]
fn clones_outlive_their_scenario_and_go_their_own_ways_on_other_threads() {
    let mut run = start(TWO_TASKS, &[Control::Scheduler]);
    run.step(Time::NEVER, &mut []).unwrap();
    let clone = run.clone();
    let other = std::thread::spawn(move || play(clone, &[Answer::Vm(SLOW), Answer::Vm(FAST)]));
    assert_eq!(play(run, &[Answer::Vm(FAST), Answer::Vm(SLOW)]), 40.0);
    assert_eq!(other.join().unwrap(), 20.0);
}

#[test]
fn a_task_that_is_told_to_wait_is_asked_about_at_the_next_instant() {
    // `a` ends at 5 s, and `b` then takes 20 s on the same VM.
    let run = start(TWO_TASKS, &[Control::Scheduler]);
    assert_eq!(play(run, &[Answer::Vm(FAST), Answer::Wait, Answer::Vm(FAST)]), 25.0);
}

#[test]
fn the_caller_may_start_a_later_task_first() {
    let mut run = start(TWO_TASKS, &[Control::Scheduler]);
    run.step(Time::NEVER, &mut []).unwrap();
    assert_eq!(run.answer(Answer::Task(2, FAST)), Err(BadAnswer::NotFree));
    assert_eq!(play(run, &[Answer::Task(1, FAST), Answer::Vm(SLOW)]), 20.0);
}

#[test]
fn a_refused_answer_changes_nothing() {
    let mut run = start(TWO_TASKS, &[Control::Scheduler]);
    assert_eq!(run.answer(Answer::Vm(FAST)), Err(BadAnswer::NotAsked));
    run.step(Time::NEVER, &mut []).unwrap();
    run.answer(Answer::Vm(SLOW)).unwrap();
    assert_eq!(run.answer(Answer::Vm(FAST)), Err(BadAnswer::NotAsked));
    run.step(Time::NEVER, &mut []).unwrap();
    assert_eq!(run.answer(Answer::Size(1)), Err(BadAnswer::WrongKind));
    assert_eq!(run.answer(Answer::Vm(SLOW)), Err(BadAnswer::NotFree));
    assert_eq!(run.answer(Answer::Vm(VmId(99))), Err(BadAnswer::NotFree));
    assert_eq!(play(run, &[Answer::Vm(FAST)]), 20.0);
}

#[test]
fn totals_count_open_leases_and_an_early_finish_leaves_the_rest_unfinished() {
    let mut run = start(TWO_TASKS, &[]);
    assert_eq!(run.step(at(15.0), &mut []), Ok(Status::Advanced));
    assert_eq!((run.now(), run.next_instant()), (at(15.0), Some(at(20.0))));
    let totals = run.totals();
    assert_eq!((totals.cost.0, totals.tasks_completed, totals.workflow_seconds), (30.0, 1, 15.0));
    let outcome = run.finish(&mut []).unwrap();
    assert_eq!(outcome.metrics.get("cost_usd"), Some(30.0));
    assert_eq!(outcome.unfinished, ["the run was stopped after 15 s"]);
}

#[test]
fn the_caller_sizes_a_group_within_its_bounds() {
    let text = "
platform: {datacenters: [{name: dc, vms: [{name: vm, autoscale: {policy: queue-length, min: 0, max: 2}}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 10 s}, {name: c, runtime: 10 s}]}]
policies: {scheduler: fifo}";
    for (size, makespan) in [(1, 30.0), (9, 20.0)] {
        let mut run = start(text, &[Control::Autoscaler(GroupId(0))]);
        while run.step(Time::NEVER, &mut []) == Ok(Status::Decide) {
            assert!(matches!(run.question(), Some(Question::Scale(GroupId(0), _))));
            run.answer(Answer::Size(size)).unwrap();
        }
        assert_eq!(run.finish(&mut []).unwrap().metrics.get("makespan_s"), Some(makespan));
    }
}

/// It fails at its second decision, and goes on as if nothing had happened.
#[derive(Clone)]
struct Failing(Arc<AtomicU32>);

impl Scheduler for Failing {
    fn assign(&mut self, _: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        self.0.fetch_add(1, Ordering::Relaxed);
        free.iter().next()
    }

    fn failure(&self) -> Option<String> {
        (self.0.load(Ordering::Relaxed) > 1).then(|| "out of ideas".to_owned())
    }
}

#[test]
fn a_policy_that_has_failed_gives_no_results() {
    let mut registry = Registry::standard();
    registry
        .register::<dyn Scheduler, NoParameters>("failing", "", |_| Ok(Box::new(Failing(Arc::default()))));
    let scenario = resolve(&format!("{TWO_TASKS}\npolicies: {{scheduler: failing}}"));
    let result = lab::run(&scenario, &registry, RunOptions::default());
    assert_eq!(result, Err(RunError::Policy("out of ideas".to_owned())));
}
