//! Allocation and consolidation from a user's crate.

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{RunError, RunOptions, run};
use cumulo::model::Stream;
use cumulo::model::outcome::Outcome;
use cumulo::model::units::Duration;
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::hosts::{
    Allocation, Checks, Consolidation, Fitting, HostIndex, Move, SiteView, VmIndex, VmView,
};

use crate::support::assert_says;

const SCENARIO: &str = "
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 3, power: {idle: 100 W, full: 100 W, sleep: 0 W}}]
      vms: [{name: v, count: 2, memory: 1 GB}]
loads: [{name: hum, values: [0.5], step: 10 s}]
policies: {allocation: own, consolidation: own}
";

/// Takes this host, or else the last that fits.
#[derive(Clone, Copy)]
struct Take(Option<HostIndex>);

impl Allocation for Take {
    fn choose(&mut self, _: &VmView, fitting: Fitting, _: &SiteView, _: &mut Stream) -> Option<HostIndex> {
        self.0.or(fitting.last())
    }
}

/// Sends the first VM to this host at 4 s.
#[derive(Clone, Copy)]
struct SendTo(HostIndex);

impl Consolidation for SendTo {
    fn checks(&self) -> Option<Checks> {
        Some(Checks { first: Duration::from_seconds(4.0), every: Duration::FOREVER })
    }

    fn moves(&mut self, site: &SiteView, _: &mut Stream) -> Vec<Move> {
        assert_eq!(site.vms[VmIndex(0)].demands[..2], [0.5, 0.0]);
        vec![Move { vm: VmIndex(0), to: self.0 }]
    }
}

fn run_with(take: Option<u32>, send_to: u32) -> Result<Outcome, RunError> {
    let mut registry = Registry::standard();
    registry.register::<dyn Allocation, NoParameters>("own", "", move |_| {
        Ok(Box::new(Take(take.map(HostIndex))))
    });
    registry.register::<dyn Consolidation, NoParameters>("own", "", move |_| {
        Ok(Box::new(SendTo(HostIndex(send_to))))
    });
    let scenario =
        Document::parse("own.yaml".as_ref(), SCENARIO).unwrap().resolve(&Files::default()).unwrap().scenario;
    run(&scenario, &registry, RunOptions { audit: true, details: true, ..RunOptions::default() })
}

#[test]
fn their_decisions_are_carried_out() {
    let outcome = run_with(None, 0).unwrap();
    let joules: Vec<_> = outcome.table("hosts").unwrap().rows().map(|row| row[3].clone()).collect();
    assert_eq!(joules, [600.0, 1000.0, 400.0].map(Into::into));
}

#[test]
fn a_decision_that_breaks_a_rule_ends_the_run() {
    for (take, send_to, words) in [
        (Some(0), 0, "did not choose one of the hosts that `v-1` fits"),
        (Some(9), 0, "did not choose one of the hosts that `v-0` fits"),
        (None, 1, "moved `v-0` to `h-1`, but the VM does not fit"),
        (None, 2, "is there already"),
        (None, 9, "no such pair"),
    ] {
        let Err(RunError::Policy(cause)) = run_with(take, send_to) else {
            panic!("`{words}` is not refused")
        };
        assert_says(&cause, words);
    }
}

/// Takes any host, and checks what it is shown against a scan of them all.
#[derive(Clone, Copy)]
struct Scan;

impl Allocation for Scan {
    fn choose(
        &mut self,
        vm: &VmView,
        fitting: Fitting,
        site: &SiteView,
        random: &mut Stream,
    ) -> Option<HostIndex> {
        let fit: Vec<HostIndex> = site.hosts.ids().filter(|&host| site.hosts[host].fits(vm)).collect();
        let kind = |host: HostIndex| (&site.hosts[host].group.name, site.hosts[host].reserved);
        let is_first =
            |&host: &HostIndex| !fit.iter().any(|&other| other < host && kind(other) == kind(host));
        assert_eq!(Vec::from_iter(fitting.clone()), fit);
        assert_eq!(Vec::from_iter(fitting.distinct()), Vec::from_iter(fit.iter().copied().filter(is_first)));
        Some(fit[random.below(fit.len())])
    }
}

#[test]
fn the_distinct_hosts_are_the_first_of_each_kind_as_leases_and_faults_come_and_go() {
    let scenario = "
platform:
  datacenters:
    - name: dc
      hosts: [{name: g, count: 5, cores: 4}, {name: h, count: 5, cores: 4, memory: 4 GB}]
      vms:
        - {name: v, count: 10, memory: 1 GB, autoscale: {}}
        - {name: w, count: 10, memory: 2 GB, autoscale: {}}
tenants: [{name: t, arrivals: {poisson: 12/s}, duration: 1 min, queries: [{name: q, cpu: {exponential: 1 s}}]}]
faults: [{host: g, mtbf: 20 s, repair: 5 s}]
policies: {allocation: own}
";
    let mut registry = Registry::standard();
    registry.register::<dyn Allocation, NoParameters>("own", "", |_| Ok(Box::new(Scan)));
    let scenario =
        Document::parse("own.yaml".as_ref(), scenario).unwrap().resolve(&Files::default()).unwrap().scenario;
    assert!(run(&scenario, &registry, RunOptions::default()).unwrap().unfinished.is_empty());
}
