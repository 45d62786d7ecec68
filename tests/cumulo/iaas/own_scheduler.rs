//! A scheduler from outside the library that uses every control.

use std::collections::BTreeMap;

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{RunOptions, run};
use cumulo::model::Problem;
use cumulo::model::outcome::Outcome;
use cumulo::model::platform::GroupId;
use cumulo::model::units::Duration;
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::workflow::{Controls, News, PlanView, Scheduler, WorkflowId};

const SCENARIO: &str = "
platform: {datacenters: [{name: dc, vms: [{name: vm, count: 4, boot: 5 s, price: $3600/h, autoscale: {}}]}]}
workflows:
  - {name: quick, tasks: [{name: a, runtime: 10 s}]}
  - {name: endless, tasks: [{name: b, runtime: 1 h}]}
  - {name: unwanted, priority: 9, tasks: [{name: c, runtime: 1 s}]}
policies: {scheduler: own}";

fn outcome(scheduler: impl Scheduler + Clone + Sync + 'static) -> Outcome {
    let mut registry = Registry::standard();
    registry.register::<dyn Scheduler, _>("own", "", move |_: NoParameters| Ok(Box::new(scheduler.clone())));
    let document = Document::parse("s.yaml".as_ref(), SCENARIO).unwrap();
    let scenario = document.resolve(&Files::default()).unwrap().scenario;
    run(&scenario, &registry, RunOptions { audit: true, ..RunOptions::default() }).unwrap()
}

/// Leases a VM for each task, releases it when the task ends, and gives up what is left after a minute.
#[derive(Clone, Default)]
struct Impatient {
    heard: BTreeMap<&'static str, f64>,
}

impl Scheduler for Impatient {
    fn admit(&mut self, view: &PlanView) -> Result<bool, Problem> {
        Ok(view.terms().priority == 0)
    }

    fn leases_vms(&self) -> bool {
        true
    }

    fn hear(&mut self, news: News, controls: &mut Controls) {
        match news {
            News::WorkflowBegan(_) => controls.wake_at(controls.now() + Duration::from_seconds(60.0)),
            News::TaskWaits(_) => {
                let vm = controls.lease(GroupId(0)).unwrap();
                self.heard.insert("booted_s", controls.vm(vm).busy_until.seconds());
            }
            News::TaskEnded(_, vm) => controls.release(vm),
            News::WorkflowEnded(_) => *self.heard.entry("ends").or_default() += 1.0,
            News::Woken => Vec::<WorkflowId>::from_iter(controls.workflows())
                .into_iter()
                .for_each(|id| controls.abort(id)),
            _ => {}
        }
    }

    fn report(&mut self, outcome: &mut Outcome) {
        self.heard.iter().for_each(|(&name, &value)| outcome.metrics.add(name, value));
    }
}

#[test]
fn it_leases_releases_rejects_aborts_and_reports() {
    let outcome = outcome(Impatient::default());
    assert_eq!(outcome.unfinished, [""; 0]);
    // One VM is leased for 15 s, and the other for 60 s.
    let names = [
        "cost_usd",
        "workflows_completed",
        "workflows_rejected",
        "workflows_aborted",
        "wasted_s",
        "booted_s",
        "ends",
    ];
    assert_eq!(names.map(|name| outcome.metrics.get(name).unwrap()), [75.0, 1.0, 1.0, 1.0, 55.0, 5.0, 2.0]);
}

#[derive(Clone)]
struct Miser;

impl Scheduler for Miser {
    fn leases_vms(&self) -> bool {
        true
    }
}

#[test]
fn no_vm_comes_unless_it_asks() {
    let outcome = outcome(Miser);
    assert_eq!(
        (outcome.metrics.get("leases"), outcome.metrics.get("tasks_unfinished")),
        (Some(0.0), Some(3.0))
    );
}
