//! The audit catches a record that has been tampered with.

use std::path::Path;

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::RunOptions;
use cumulo::model::platform::{DatacenterId, Node, VmId};
use cumulo::model::units::{Bytes, Duration};
use cumulo::policies::Registry;
use cumulo::sim::record::{Entry, Event};
use cumulo_sim::audit::Audit;

const SCENARIO: &str = "
platform:
  datacenters:
    - {name: east, storage: 20 MB, vms: [{name: e, memory: 1 GB, bandwidth: 10 MB/s}]}
    - {name: west, vms: [{name: w}]}
  wan: {bandwidth: 1 MB/s}
workflows:
  - name: w
    datasets: [{name: raw, size: 10 MB, at: east, fixed: true}, {name: f, size: 2 MB}]
    tasks:
      - {name: a, runtime: 4 s, memory: 1 GB, inputs: [raw], outputs: [f]}
      - {name: b, runtime: 1 s, inputs: [f], vm: w}
      - {name: c, runtime: 1 s, after: [b]}";

/// What the audit says once `tamper` has been at the first entry for which it returns true.
fn verdict(tamper: impl Fn(&mut Event) -> bool) -> String {
    let document = Document::parse(Path::new("audit.yaml"), SCENARIO).unwrap();
    let scenario = document.resolve(&Files::default()).unwrap().scenario;
    let mut record = Vec::<Entry>::new();
    let options = RunOptions { observers: vec![&mut record], ..RunOptions::default() };
    let outcome = cumulo::lab::run(&scenario, &Registry::standard(), options).unwrap();
    record.iter_mut().find_map(|entry| tamper(&mut entry.event).then_some(()));
    let submissions = scenario.workflows[0].submissions(&scenario.platform, 1).unwrap();
    let mut audit = Audit::new(&scenario.platform, &submissions, false);
    for entry in record.iter() {
        audit.read(entry);
    }
    audit.verdict(&outcome).map_or_else(|error| error.to_string(), |()| "passed".to_owned())
}

macro_rules! assert_caught {
    ($words:literal, $pattern:pat $(if $guard:expr)? => $change:expr) => {
        let said = verdict(|event| match event {
            $pattern $(if $guard)? => {
                $change;
                true
            }
            _ => false,
        });
        assert!(said.contains($words), "{said}");
    };
}

#[test]
fn a_true_record_passes() {
    assert_eq!(verdict(|_| false), "passed");
}

#[test]
fn each_kind_of_corruption_is_caught() {
    assert_caught!("too few slots", Event::Held { claim, .. } => claim.slots = 2);
    assert_caught!("too little memory", Event::Held { claim, .. } => claim.memory += Bytes(1));
    assert_caught!("overflows", Event::Stored { bytes, .. } => *bytes = Bytes(20_000_001));
    assert_caught!("leaves its datacenter", Event::TransferBegan { to, .. } => *to = Node::Vm(VmId(1)));
    assert_caught!("bytes are not conserved", Event::TransferEnded { sent, .. } => *sent -= Bytes(1));
    assert_caught!("other work", Event::WorkBegan { work, .. } => work.compute -= Duration(1000));
    assert_caught!("before its parent `b`", Event::Held { owner, .. } if owner.tag.part == 1 => owner.tag.part = 2);
    assert_caught!("without its input `raw`", Event::Held { vm, .. } => *vm = VmId(1));
    assert_caught!("does not have it", Event::TransferBegan { from, .. } if *from == Node::Vm(VmId(0)) => *from = Node::Store(DatacenterId(0)));
    assert_caught!("faster than its route", Event::TransferBegan { from, owner, .. } if owner.tag.part == 0 => (*from, owner.workload) = (Node::Store(DatacenterId(1)), cumulo::sim::Workload::Index));
}

#[test]
fn work_that_ends_early_is_caught() {
    let slowed = Event::Vm { vm: VmId(0), change: cumulo::sim::record::VmChange::Slowed(2.0) };
    assert_caught!("work is not conserved", event @ Event::Timer => *event = slowed);
}
