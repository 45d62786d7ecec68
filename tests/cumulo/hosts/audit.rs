//! The audit must notice a record in which hosts break a rule.

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{RunOptions, run};
use cumulo::model::platform::HostId;
use cumulo::model::units::Bytes;
use cumulo::policies::Registry;
use cumulo::sim::record::{Entry, Event, HostChange};
use cumulo_sim::audit::Audit;

/// Changes the first event that `tamper` accepts, and requires the audit to say `words`.
#[track_caller]
fn assert_caught(case: &str, words: &str, mut tamper: impl FnMut(&mut Event) -> bool) {
    let document = Document::parse("case.yaml".as_ref(), &super::case(case)).unwrap();
    let scenario = document.resolve(&Files::default()).unwrap().scenario;
    let mut record: Vec<Entry> = Vec::new();
    let options = RunOptions { audit: true, observers: vec![&mut record], ..RunOptions::default() };
    let outcome = run(&scenario, &Registry::standard(), options).unwrap();
    assert!(record.iter_mut().any(|entry| tamper(&mut entry.event)));
    let mut audit = Audit::new(&scenario.platform, &[], false);
    for entry in &record {
        audit.read(entry);
    }
    crate::support::assert_says(&audit.verdict(&outcome).unwrap_err().to_string(), words);
}

macro_rules! tamper {
    ($pattern:pat => $change:expr) => {
        |event: &mut Event| match event {
            $pattern => {
                $change;
                true
            }
            _ => false,
        }
    };
}

#[test]
fn it_catches_a_wrong_reservation_grant_or_energy() {
    let crowd = tamper!(Event::Placed { host: Some(host @ HostId(1)), .. } => *host = HostId(0));
    assert_caught("impossible-migration", "`v-1` does not fit `h-0`", crowd);
    assert_caught("classic-overload", "its fair share", tamper!(Event::Paced { pace, .. } => *pace *= 0.99));
    assert_caught(
        "classic-overload",
        "conserve",
        tamper!(Event::MigrationEnded { sent, .. } => *sent = Bytes(1)),
    );
    let stays_on =
        tamper!(Event::Host { change: change @ HostChange::Asleep, .. } => *change = HostChange::On);
    assert_caught("classic-drain", "does not when it should", stays_on);
    assert_caught("carbon-and-price", "carbon_g", tamper!(Event::Load { cores, .. } => *cores = 0.9));
}
