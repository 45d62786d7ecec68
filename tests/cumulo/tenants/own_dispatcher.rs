//! A dispatcher from outside the library, whose decisions are checked.

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{RunOptions, run};
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::RunError;
use cumulo::sim::tenancy::{Cluster, Decision, Dispatcher, QueryId, WorkerId};

use super::{listed, scenario};

/// Last in, first out, on the first worker.
#[derive(Clone)]
struct Stack {
    queries: Vec<QueryId>,
    minds_room: bool,
}

impl Dispatcher for Stack {
    fn prepare(&mut self, _: &Cluster, _: u64) {}

    fn worker_changed(&mut self, _: WorkerId, _: &Cluster) {}

    fn admit(&mut self, query: QueryId, _: &Cluster) {
        self.queries.push(query);
    }

    fn withdraw(&mut self, query: QueryId, _: &Cluster) {
        self.queries.retain(|&other| other != query);
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        let may_start = !self.minds_room || cluster.workers[WorkerId(0)].room().is_some();
        self.queries.last().filter(|_| may_start).map(|&query| Decision::Start(query, WorkerId(0)))
    }

    fn started(&mut self, query: QueryId, _: WorkerId, cluster: &Cluster) {
        self.withdraw(query, cluster);
    }
}

fn longest_latency(minds_room: bool, vms: &str) -> Result<Option<f64>, RunError> {
    let mut registry = Registry::standard();
    registry.register::<dyn Dispatcher, _>("stack", "Last in, first out", move |_: NoParameters| {
        Ok(Box::new(Stack { queries: Vec::new(), minds_room }))
    });
    let tenants = [listed("t", "0 s, 1 s, 2 s", "cpu: 3 s", vms), listed("idle", "", "cpu: 1 s", "")];
    let text = scenario("{name: vm, count: 2}", &[&tenants[0], &tenants[1]], "policies: {dispatcher: stack}");
    let scenario = Document::parse("s.yaml".as_ref(), &text)?.resolve(&Files::default())?.scenario;
    Ok(run(&scenario, &registry, RunOptions::default())?.metrics.get("latency_max_s"))
}

#[test]
fn its_decisions_are_carried_out_unless_they_break_the_rules() {
    assert_eq!(longest_latency(true, ""), Ok(Some(8.0)));
    assert!(matches!(longest_latency(false, ""), Err(RunError::Policy(_))));
    assert!(matches!(longest_latency(true, "vms: vm-1"), Err(RunError::Policy(_))));
}
