//! A policy that panics costs only its own runs.

use cumulo::lab::sweep::{Experiment, Results, Shard, Status, Sweep, SweepOptions, Verdict};
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::workflow::Scheduler;

use super::*;

#[test]
fn a_panic_becomes_a_row_and_the_other_runs_go_on() {
    let mut registry = Registry::standard();
    registry.register::<dyn Scheduler, NoParameters>("broken", "Panics", |_| panic!("a bug of mine"));
    let sandbox = experiment(FIXED, "vary: {policies.scheduler: [fifo, broken, heft]}\nreplications: 2");
    let experiment = Experiment::load(&sandbox.path("experiment.yaml")).unwrap();
    let out = sandbox.path("out");
    let sweep = Sweep::prepare(experiment, &registry, SweepOptions::default()).unwrap();
    sweep.run(&out, &sweep.backlog(&out, Shard::WHOLE).unwrap(), &|_, _| {}).unwrap();
    let results = Results::load(sweep.manifest, &out).unwrap();
    assert_eq!((results.count(Status::Ok), results.count(Status::Failed)), (4, 2));
    assert_eq!(results.cause(2), "panicked: a bug of mine");
    let comparisons = results.analyse().unwrap().comparisons;
    let verdict = |variant| {
        comparisons.iter().find(|found| found.variant == variant).unwrap().result.map(|found| found.verdict())
    };
    assert_eq!((verdict(1).unwrap_err().runs, verdict(2)), (2, Ok(Verdict::Same)));
}
