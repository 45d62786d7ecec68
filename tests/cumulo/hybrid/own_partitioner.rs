//! A user's partitioner is held to the limits.

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{self, RunOptions};
use cumulo::model::Problem;
use cumulo::model::hybrid::{Instance, Overheads, QueryId, Side};
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::RunError;
use cumulo::sim::hybrid::{Arrival, Partition, Partitioner};

use super::{ITEMS, SQL};

#[derive(Clone)]
struct Careless;

impl Partitioner for Careless {
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        Ok(instance.queries.ids().collect())
    }

    fn place(&mut self, _: &Arrival) -> Side {
        Side::Public
    }
}

/// Sends the first queries for which the public side is allowed the time, whatever else they take.
#[derive(Clone)]
struct Hasty;

impl Partitioner for Hasty {
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        Ok(instance.queries.ids().collect())
    }

    fn counts_overheads(&self) -> bool {
        true
    }

    fn replan(&mut self, instance: &Instance, overheads: &Overheads) -> Vec<QueryId> {
        let mut total_ms = 0;
        let fits = |&query: &QueryId| {
            total_ms += instance.queries[query].loads().public_ms;
            total_ms <= overheads.max_run_ms
        };
        instance.queries.ids().take_while(fits).collect()
    }
}

#[test]
fn a_plan_that_fails_again_is_cut_until_it_holds() {
    let mut registry = Registry::standard();
    registry
        .register::<dyn Partitioner, _>("hasty", "Sends what it may", |NoParameters {}| Ok(Box::new(Hasty)));
    // The queries take 20, 16 and 14 s after the boot, and 250 s at home.
    for (boot, public, time) in [(210, 2.0, 246.0), (220, 1.0, 240.0), (230, 0.0, 250.0)] {
        let text = format!("{ITEMS}policies: {{partitioner: hasty}}")
            .replace("{name: rented}", &format!("{{name: rented, boot: {boot} s}}"))
            .replace("{money: $45, disclosure: 20}", "{disclosure: unlimited}");
        let resolved = Document::parse("s.yaml".as_ref(), &text).unwrap().resolve(&Files::default()).unwrap();
        let metrics = lab::run(&resolved.scenario, &registry, RunOptions::default()).unwrap().metrics;
        assert_eq!(
            [metrics.get("hybrid.queries_public"), metrics.get("hybrid.time_s")],
            [Some(public), Some(time)]
        );
    }
}

#[test]
fn a_plan_that_breaks_a_rule_is_not_run() {
    let mut registry = Registry::standard();
    registry.register::<dyn Partitioner, _>("careless", "Sends everything", |NoParameters {}| {
        Ok(Box::new(Careless))
    });
    let arriving = format!("{ITEMS}  arrivals: {{every: 1 s}}\n");
    for (scenario, words) in [(ITEMS, "over the limits"), (&arriving, "over the limits"), (SQL, "may not go")]
    {
        let text = format!("{scenario}policies: {{partitioner: careless}}");
        let resolved = Document::parse("s.yaml".as_ref(), &text).unwrap().resolve(&Files::default()).unwrap();
        let error = lab::run(&resolved.scenario, &registry, RunOptions::default()).unwrap_err();
        assert!(matches!(&error, RunError::Policy(cause) if cause.contains(words)), "{error}");
    }
}
