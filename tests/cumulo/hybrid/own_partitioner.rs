//! A user's partitioner is held to the limits.

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{self, RunOptions};
use cumulo::model::Problem;
use cumulo::model::hybrid::{Instance, Side};
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::RunError;
use cumulo::sim::hybrid::{Arrival, Partition, Partitioner};

use super::{ITEMS, SQL};

struct Careless;

impl Partitioner for Careless {
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        Ok(instance.queries.ids().collect())
    }

    fn place(&mut self, _: &Arrival) -> Side {
        Side::Public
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
