use cumulo_model::Stream;
use cumulo_model::platform::{Billing, Contention, Datacenter, DatacenterId, VmGroup, VmId};
use cumulo_model::timetable::Timetable;
use cumulo_model::units::Bytes;

use super::*;
use crate::cloud::CloudConfig;
use crate::elasticity::{GroupView, NextCheck};
use crate::record::Cause;
use crate::{Claim, Driver, HoldId, Notification, Sizes, Tag, WaitingRequests};

/// A queue of one line.
#[derive(Clone, Default)]
struct Line {
    vms: Vec<VmId>,
    slots: u32,
    count: u64,
    sizes: Sizes,
    planned: bool,
}

/// Requests that wait until the test takes them away.
#[derive(Clone, Default)]
struct Lines {
    all: Vec<Line>,
    changed: Vec<u32>,
}

impl Driver for Lines {
    fn workload(&self) -> Workload {
        Workload::Tenants
    }

    fn start(&mut self, _: &mut Cloud) {}

    fn notify(&mut self, _: Notification, _: &mut Cloud) {}

    fn dispatch(&mut self, _: Time, _: &mut Cloud) -> Option<Time> {
        None
    }

    fn failure(&self) -> Option<String> {
        None
    }

    fn is_done(&self) -> bool {
        false
    }

    fn waiting(&self, _: &mut dyn FnMut(WaitingRequests)) {}

    fn drain_changed_queues(&mut self, changed: &mut dyn FnMut(u32)) {
        self.changed.drain(..).for_each(changed);
    }

    fn waiting_in(&self, queue: u32, demand: &mut dyn FnMut(WaitingRequests)) {
        let Line { ref vms, slots, count, ref sizes, planned } = self.all[queue as usize];
        if count > 0 {
            demand(WaitingRequests { vms, slots, count, sizes: Some(sizes), planned });
        }
    }

    fn vms_of_queue(&self, queue: u32) -> Vec<VmId> {
        self.all[queue as usize].vms.clone()
    }

    fn describe(&self, _: Tag) -> String {
        String::new()
    }

    fn finish(&mut self, _: &Cloud, _: &mut Outcome) {}
}

fn drivers_of(all: &[Line], changed: impl IntoIterator<Item = u32>) -> Drivers {
    Drivers::new(vec![Box::new(Lines { all: all.to_vec(), changed: changed.into_iter().collect() })])
}

fn seconds(count: u64) -> Duration {
    Duration(count * 1_000_000_000)
}

fn group(count: u32) -> VmGroup {
    VmGroup { count, ..VmGroup::new("group", DatacenterId(0)) }
}

struct Rig {
    cloud: Cloud,
    fleet: Fleet,
    drivers: Drivers,
}

impl Rig {
    fn new(groups: Vec<VmGroup>, autoscaler: impl Autoscaler + Clone + 'static) -> Rig {
        let sites = vec![Datacenter::new("site")];
        let platform = Arc::new(Platform::new(Contention::None, sites, groups, Vec::new()));
        let autoscalers = platform.groups().ids().map(|id| (id, Box::new(autoscaler.clone()) as _)).collect();
        let fleet = Fleet::new(&platform, autoscalers, std::iter::empty());
        let terms = fleet.terms(&platform);
        let workloads = vec![Workload::Tenants];
        let config = CloudConfig { platform, seed: 0, details: false, recording: false, terms, workloads };
        Rig { cloud: Cloud::new(config), fleet, drivers: drivers_of(&[], []) }
    }

    /// Ends this instant, runs those up to a time, and leaves the clock there.
    fn run_until(&mut self, time: u64) {
        let until = Time::ZERO + seconds(time);
        loop {
            self.drivers.deliver_notifications(&mut self.cloud);
            self.fleet.take_steps(&mut self.cloud, &self.drivers);
            self.fleet.adjust(&mut self.cloud, &mut self.drivers);
            if !self.cloud.is_busy_now() && self.cloud.advance(until) > until {
                return self.cloud.idle_until(until);
            }
        }
    }

    fn hold(&mut self, vm: u32) -> Option<HoldId> {
        self.cloud.bring_up(VmId(vm));
        self.cloud.hold(VmId(vm), Claim::SLOT, Tag::default(), Cause::START)
    }

    fn leased(&self) -> Vec<u32> {
        let vms = self.cloud.platform().vms().iter();
        vms.filter(|&vm| self.cloud.vm(vm).is_leased()).map(|vm| vm.0).collect()
    }

    /// Whether the group is still looked at after instants in which nothing has changed.
    fn is_restless(&mut self) -> bool {
        for _ in 0..3 {
            self.run_until(self.cloud.now().nanos() / seconds(1).0 + 1);
        }
        !self.fleet.scope.groups().is_empty()
    }
}

/// Asks for one size, with a check after every instant or only at first.
#[derive(Clone)]
struct Constant(u32, NextCheck);

impl Autoscaler for Constant {
    fn target(&mut self, _: &GroupView) -> u32 {
        self.0
    }

    fn next_check(&self, _: Time) -> NextCheck {
        self.1
    }
}

/// VM 0 is paid for until 60 s. VM 1 is until 90 s, and is idle from 35 s. Returns the VMs at 59, 60, 90 and 120 s.
fn leases_with_first_vm_idle_from(time: u64) -> [Vec<u32>; 4] {
    let billing = Billing { increment: seconds(60), minimum: Duration::ZERO };
    let mut rig = Rig::new(vec![VmGroup { billing, ..group(2) }], OnDemand { idle: seconds(10) });
    let first = rig.hold(0).unwrap();
    rig.run_until(30);
    let second = rig.hold(1).unwrap();
    rig.run_until(35);
    rig.cloud.release(second);
    rig.run_until(time);
    rig.cloud.release(first);
    [59, 60, 90, 120].map(|time| {
        rig.run_until(time);
        rig.leased()
    })
}

#[test]
fn a_vm_that_is_idle_later_but_paid_for_less_long_is_released_first() {
    assert_eq!(leases_with_first_vm_idle_from(40), [vec![0, 1], vec![1], vec![], vec![]]);
}

#[test]
fn a_vm_that_lingers_into_a_new_increment_stays_until_that_ends() {
    assert_eq!(leases_with_first_vm_idle_from(55), [vec![0, 1], vec![0, 1], vec![0], vec![]]);
}

#[test]
fn a_group_rests_unless_its_autoscaler_may_change_its_mind_at_any_instant() {
    let mut steady = Rig::new(vec![group(2)], OnDemand::default());
    steady.hold(0);
    assert!(!steady.is_restless());
    assert!(!Rig::new(vec![group(2)], Constant(1, NextCheck::Never)).is_restless());
    assert!(Rig::new(vec![group(2)], Constant(1, NextCheck::Always)).is_restless());
    steady.fleet.groups[0].outside = Some(Outside::Idle);
    assert!(steady.fleet.groups[0].is_restless());
}

#[test]
fn a_group_is_restless_while_work_names_a_vm_that_it_cannot_have() {
    let mut rig = Rig::new(vec![group(2)], Constant(1, NextCheck::Never));
    rig.hold(0);
    let line = Line { vms: vec![VmId(1)], slots: 1, count: 1, ..Line::default() };
    rig.drivers = drivers_of(std::slice::from_ref(&line), [0]);
    assert!(rig.is_restless());
    rig.drivers = drivers_of(&[Line { count: 0, ..line }], [0]);
    assert!(!rig.is_restless());
}

#[test]
fn a_group_is_restless_while_its_timetable_waits_for_a_vm_to_drain() {
    let timetable = Timetable { steps: vec![(seconds(0), 1), (seconds(10), 0)], repeat: None };
    let mut rig = Rig::new(vec![group(1)], timetable);
    let hold = rig.hold(0).unwrap();
    assert!(!rig.is_restless());
    rig.run_until(10);
    assert!(rig.is_restless());
    rig.cloud.release(hold);
    assert!(!rig.is_restless());
    assert!(rig.leased().is_empty());
}

const VMS: u32 = 18;

/// For one VM, some of them, or whole groups of three.
fn random_line(random: &mut Stream) -> Line {
    let planned = random.below(6) == 0;
    let run = [1, 3, 3][random.below(3)];
    let runs = (0..VMS / run).filter(|_| random.below(4) < run as usize);
    let mut vms: Vec<VmId> = runs.flat_map(|first| first * run..(first + 1) * run).map(VmId).collect();
    if planned || vms.is_empty() {
        vms = vec![VmId(random.below(VMS as usize) as u32)];
    }
    Line { vms, slots: 1 + u32::from(random.below(5) == 0), planned, ..Line::default() }
}

fn recount(line: &mut Line, random: &mut Stream) {
    line.count = random.below(25).saturating_sub(4) as u64;
    let sized = if random.below(8) == 0 { line.count } else { 0 };
    line.sizes = (0..sized).map(|place| (place.into(), Bytes(1 + random.below(10) as u64))).collect();
}

/// All that the groups' policies may learn of the waiting work.
fn wanted(groups: &[ElasticGroup]) -> Vec<impl PartialEq + std::fmt::Debug> {
    let all = groups.iter().map(|group| &group.wanted);
    all.map(|own| (own.slots, own.fetching, own.empty.used(), own.unleased.used(), &own.named)).collect()
}

/// The groups after every line has been offered to them once.
fn offered_afresh(lines: &[Line], cloud: &Cloud) -> Vec<ElasticGroup> {
    let mut fleet = Fleet::new(cloud.platform(), Vec::new(), cloud.platform().groups().ids());
    for vm in cloud.platform().vms().iter() {
        fleet.groups[cloud.platform().group_of(vm).index()].update(vm, cloud);
    }
    fleet.survey_demand(cloud, &mut drivers_of(lines, 0..lines.len() as u32));
    fleet.groups
}

#[test]
fn the_shares_that_are_kept_up_to_date_are_those_of_offering_every_line_afresh() {
    for seed in 0..60 {
        let mut random = Stream::new(seed, "demand");
        let groups = vec![VmGroup { slots: 2, memory: Bytes(10), ..group(3) }; VMS as usize / 3];
        let mut rig = Rig::new(groups, OnDemand::default());
        let mut lines: Vec<Line> = (0..1 + seed % 6).map(|_| random_line(&mut random)).collect();
        let mut holds = Vec::new();
        for _ in 0..80 {
            let vm = VmId(random.below(VMS as usize) as u32);
            match random.below(8) {
                0 => holds.extend(rig.hold(vm.0)),
                1 if !holds.is_empty() => rig.cloud.release(holds.swap_remove(random.below(holds.len()))),
                2 if rig.cloud.vm(vm).is_leased() && rig.cloud.vm(vm).is_idle() => rig.cloud.release_vm(vm),
                3 => drop(rig.cloud.bring_up(vm)),
                _ => {}
            }
            let changed = Vec::from_iter((0..random.below(3)).map(|_| random.below(lines.len()) as u32));
            for &number in &changed {
                recount(&mut lines[number as usize], &mut random);
            }
            rig.fleet.choose_scope(&mut rig.cloud);
            rig.fleet.survey_demand(&rig.cloud, &mut drivers_of(&lines, changed));
            let twin = offered_afresh(&lines, &rig.cloud);
            assert_eq!(wanted(&rig.fleet.groups), wanted(&twin), "seed {seed}");
        }
    }
}

#[test]
fn a_group_of_three_takes_on_only_twelve_vms_by_name_in_one_instant() {
    let mut rig = Rig::new(vec![group(3)], Constant(3, NextCheck::Never));
    rig.run_until(1);
    let group = &mut rig.fleet.groups[0];
    group.wanted.named.insert(VmId(0), 1);
    let swaps = (0..100).take_while(|_| {
        rig.cloud.release_vm(VmId(0));
        group.update(VmId(0), &rig.cloud);
        group.lease_named(1, &mut rig.cloud) == 1
    });
    assert_eq!(swaps.count(), 12);
}
