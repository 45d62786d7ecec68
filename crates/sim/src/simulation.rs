//! The loop: apply an instant's events, let the drivers decide, move the clock.

use std::sync::Arc;

use cumulo_model::faults::Fault;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time};

use crate::cloud::Blueprint;
use crate::elasticity::{Autoscaler, Fleet};
use crate::record::{Cause, Labels, Observer, Owner};
use crate::{Claim, Cloud, Demand, Driver, Notice, RunError, Vm, Workload};

/// How long a run in which nothing is under way goes on. Each instant uses 1, and some use more.
const PATIENCE: u32 = 100_000_000;
/// A further round of the same instant.
const REPEATED_ROUND: u32 = 100;
/// How many times the platform's VMs may each open, and be passed over by the waiting work, to use it all up.
const OPENINGS_EACH: u32 = 100;
/// Rounds between two reports of progress.
const PROGRESS_STRIDE: u32 = 1 << 16;

/// Whether waiting work may go on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hope {
    /// It waits for a repair or a boot that is on its way.
    Firm,
    /// VMs come and go that it might use, though it has passed others over.
    Faint,
    None,
}

/// Everything that one run is made of.
pub struct Simulation<'a> {
    /// The hardware.
    pub platform: Arc<Platform>,
    /// Keys every random stream.
    pub seed: u64,
    /// What goes wrong.
    pub faults: &'a [Fault],
    /// One for each group that autoscales.
    pub autoscalers: Vec<(GroupId, Box<dyn Autoscaler>)>,
    /// At most one for each kind of workload.
    pub drivers: Vec<Box<dyn Driver + 'a>>,
    /// Readers of the record.
    pub observers: Vec<&'a mut dyn Observer>,
    /// Whether to fill the outcome's tables and figures.
    pub details: bool,
    /// Whether to check the links' capacities after every change of rates.
    pub check_links: bool,
    /// Called now and then with the clock and the number of events so far.
    pub progress: Option<&'a dyn Fn(Time, u64)>,
}

impl<'a> Simulation<'a> {
    /// A run of these drivers without faults, autoscalers or observers.
    pub fn new(platform: Arc<Platform>, seed: u64, drivers: Vec<Box<dyn Driver + 'a>>) -> Simulation<'a> {
        Simulation {
            platform,
            seed,
            faults: &[],
            autoscalers: Vec::new(),
            drivers,
            observers: Vec::new(),
            details: false,
            check_links: false,
            progress: None,
        }
    }

    /// Runs until the work is done or can never be.
    pub fn run(self) -> Result<Outcome, RunError> {
        let Simulation { platform, seed, faults, autoscalers, mut drivers, observers, details, .. } = self;
        drivers.sort_by_key(|driver| driver.workload());
        let on_use = drivers.iter().flat_map(|driver| driver.leases_on_use());
        let fleet = Fleet::new(&platform, autoscalers, on_use);
        let recording = !observers.is_empty();
        let terms = fleet.terms(&platform);
        let workloads = drivers.iter().map(|driver| driver.workload()).collect();
        let hardware = platform.clone();
        let mut cloud = Cloud::new(Blueprint { platform, seed, details, recording, terms, workloads });
        for (vm, bytes) in drivers.iter().flat_map(|driver| driver.resident_memory(&hardware)) {
            if !cloud.reserve_memory(vm, bytes) {
                return Err(Problem::new(format!(
                    "`{}` has less than {bytes} of memory",
                    hardware.vm_name(vm)
                ))
                .into());
            }
        }
        cloud.begin(faults);
        let drivers = drivers.iter_mut().map(|driver| &mut **driver as &mut dyn Driver).collect();
        let mut run = Run::new(cloud, fleet, drivers);
        run.observers = observers.into_iter().map(|observer| observer as &mut dyn Observer).collect();
        (run.check_links, run.progress) = (self.check_links, self.progress);
        run.complete()?;

        let mut outcome = Outcome::default();
        run.cloud.report(&mut outcome);
        run.fleet.report(&run.cloud, &mut outcome);
        run.drivers.all.iter_mut().for_each(|driver| driver.finish(&run.cloud, &mut outcome));
        if run.gave_up {
            let waited = Duration::between(Time::ZERO, run.cloud.now()) - run.cloud.makespan();
            outcome.unfinished.push(format!("the run gave up after {waited} in which no work could start"));
        }
        Ok(outcome)
    }
}

/// The drivers of a run, in the order of their kinds.
pub(crate) struct Drivers<'a> {
    pub all: Vec<&'a mut dyn Driver>,
    kinds: Vec<Workload>,
    position: [usize; Workload::COUNT],
}

impl Drivers<'_> {
    pub fn keep(&self, vm: VmId) -> bool {
        self.all.iter().any(|driver| driver.keeps(vm))
    }

    pub fn stand_on(&self, vm: VmId) -> bool {
        self.all.iter().any(|driver| driver.stands_on(vm))
    }
}

impl Labels for Drivers<'_> {
    fn describe(&self, owner: Owner) -> String {
        self.all[self.position[owner.workload as usize]].describe(owner.tag)
    }

    fn source(&self, owner: Owner) -> String {
        self.all[self.position[owner.workload as usize]].source(owner.tag)
    }
}

/// A run under way.
pub(crate) struct Run<'a> {
    pub cloud: Cloud,
    fleet: Fleet,
    drivers: Drivers<'a>,
    observers: Vec<&'a mut dyn Observer>,
    check_links: bool,
    progress: Option<&'a dyn Fn(Time, u64)>,
    /// Whether a VM has opened in this instant.
    has_opened: bool,
    gave_up: bool,
}

impl<'a> Run<'a> {
    pub fn new(cloud: Cloud, fleet: Fleet, all: Vec<&'a mut dyn Driver>) -> Run<'a> {
        let kinds: Vec<Workload> = all.iter().map(|driver| driver.workload()).collect();
        let mut position = [0; Workload::COUNT];
        kinds.iter().enumerate().for_each(|(at, &kind)| position[kind as usize] = at);
        let drivers = Drivers { all, kinds, position };
        Run {
            cloud,
            fleet,
            drivers,
            observers: Vec::new(),
            check_links: false,
            progress: None,
            has_opened: false,
            gave_up: false,
        }
    }

    pub fn complete(&mut self) -> Result<(), RunError> {
        self.fleet.begin(&mut self.cloud);
        for (driver, &kind) in self.drivers.all.iter_mut().zip(&self.drivers.kinds) {
            self.cloud.call_as(kind);
            self.cloud.because(Cause::START);
            driver.start(&mut self.cloud);
        }
        let (mut rounds, mut fruitless, mut completion) = (0_u32, 0, Cause::START);
        loop {
            self.deliver_notices();
            if self.fleet.is_elastic() && self.fleet.take_steps(&mut self.cloud, &self.drivers) {
                self.deliver_notices();
            }
            self.dispatch();
            self.cloud.take_error()?;
            self.publish();
            let has_moved = std::mem::replace(&mut completion, self.cloud.last_completion()) != completion;
            if self.cloud.has_work_under_way() || has_moved {
                fruitless = 0;
                self.cloud.end_stall();
            }
            if self.drivers.all.iter().all(|driver| driver.is_done()) {
                self.cloud.end_stall();
                break;
            }
            self.gave_up = fruitless > PATIENCE;
            if self.gave_up {
                break;
            }
            rounds = rounds.wrapping_add(1);
            if let Some(progress) = self.progress.filter(|_| rounds.is_multiple_of(PROGRESS_STRIDE)) {
                progress(self.cloud.now(), self.cloud.events());
            }
            // Work of no length, and VMs that come or go at once, give an instant further rounds.
            if self.cloud.is_busy_now()
                || self.review()
                || (self.fleet.is_elastic() && self.fleet.adjust(&mut self.cloud, &self.drivers))
            {
                fruitless += REPEATED_ROUND;
                continue;
            }
            let is_still = !self.cloud.has_work_under_way();
            if is_still && self.cloud.begin_stall() {
                self.fleet.note_stall(self.cloud.now());
            }
            let has_opened = std::mem::take(&mut self.has_opened);
            match is_still.then(|| self.hope()) {
                Some(Hope::None) => break,
                Some(Hope::Faint) if has_opened => {
                    fruitless += PATIENCE / OPENINGS_EACH / self.cloud.platform().vms().count
                }
                Some(_) => fruitless += 1,
                None => {}
            }
            self.publish();
            if self.check_links {
                self.cloud.check_link_capacity()?;
            }
            match self.cloud.advance() {
                true => {}
                false if is_still => break,
                false => return Err(past_the_clock().into()),
            }
        }
        self.cloud.shut_down();
        self.publish();
        Ok(())
    }

    #[inline(always)]
    fn deliver_notices(&mut self) {
        while let Some((addressee, notice)) = self.cloud.next_notice() {
            if let Some(kind) = addressee {
                self.cloud.call_as(kind);
                self.drivers.all[self.drivers.position[kind as usize]].notice(notice, &mut self.cloud);
                continue;
            }
            self.has_opened |= matches!(notice, Notice::VmOpened(_));
            let cause = self.cloud.cause();
            for (driver, &kind) in self.drivers.all.iter_mut().zip(&self.drivers.kinds) {
                self.cloud.call_as(kind);
                self.cloud.because(cause);
                driver.notice(notice, &mut self.cloud);
            }
        }
    }

    #[inline]
    fn dispatch_one(&mut self, position: usize, horizon: Time) -> Option<Time> {
        self.cloud.call_as(self.drivers.kinds[position]);
        let held_back = self.drivers.all[position].dispatch(horizon, &mut self.cloud);
        // Whatever a driver answers, the merge must move on.
        held_back.filter(|_| horizon < Time::NEVER).map(|made| made.max(horizon))
    }

    /// Merges the drivers' waiting requests by age: the one with the oldest goes on until another's is older.
    #[inline]
    fn dispatch(&mut self) {
        let count = self.drivers.all.len();
        if count == 1 {
            self.dispatch_one(0, Time::NEVER);
            return;
        }
        loop {
            let releases = self.cloud.releases();
            let mut oldest = [None; Workload::COUNT];
            (0..count).for_each(|position| oldest[position] = self.dispatch_one(position, Time::ZERO));
            // A driver may give slots up as it decides, and then those asked before it must look again.
            while self.cloud.releases() == releases {
                let waiting = (0..count).filter_map(|position| Some((oldest[position]?, position)));
                let Some((_, first)) = waiting.clone().min() else { return };
                let rival = waiting.filter(|&(_, position)| position != first).min();
                let horizon =
                    rival.map_or(Time::NEVER, |(made, second)| made.plus_nanos(u64::from(first < second)));
                oldest[first] = self.dispatch_one(first, horizon);
            }
        }
    }

    /// Returns whether the instant needs another round.
    #[inline]
    fn review(&mut self) -> bool {
        let mut has_news = false;
        for (driver, &kind) in self.drivers.all.iter_mut().zip(&self.drivers.kinds) {
            self.cloud.call_as(kind);
            has_news |= driver.review(&mut self.cloud);
        }
        has_news
    }

    /// Whether a repair, a boot or an autoscaler may yet let waiting work go on.
    fn hope(&self) -> Hope {
        let mut hope = if self.cloud.has_transfer_awaiting_repair() { Hope::Firm } else { Hope::None };
        for driver in &self.drivers.all {
            driver.waiting(&mut |demand| {
                if hope != Hope::Firm {
                    hope = hope.min(self.hope_for(demand));
                }
            });
        }
        hope
    }

    fn hope_for(&self, demand: Demand) -> Hope {
        let (cloud, platform) = (&self.cloud, self.cloud.platform());
        let claim = demand.claims().next().map_or(Claim::SLOT, |(claim, _)| claim);
        let has_open_vm = demand.vms.iter().any(|&vm| cloud.vm(vm).is_open());
        let for_group = |vms: &[VmId]| {
            let coming = || vms.iter().map(|&vm| cloud.vm(vm)).filter(|vm| vm.may_open());
            // A plan has its VMs, so no other matters to it. Work that passes over a VM with room waits
            // for something else than one more like it.
            let wants_more = !(demand.planned && has_open_vm);
            let is_repaired = wants_more && coming().any(Vm::is_faulty);
            let may_grow = wants_more
                && self.fleet.checks_again(platform.group_of(vms[0]))
                && !vms.iter().any(|&vm| cloud.vm(vm).can_hold(claim));
            if is_repaired || coming().any(|vm| vm.is_leased() && !vm.is_faulty() && !vm.is_draining()) {
                if has_open_vm { Hope::Faint } else { Hope::Firm }
            } else if may_grow && coming().next().is_some() {
                Hope::Faint
            } else {
                Hope::None
            }
        };
        let by_group = demand.vms.chunk_by(|&a, &b| platform.group_of(a) == platform.group_of(b));
        by_group.filter(|vms| claim.fits(platform.vm(vms[0]))).map(for_group).min().unwrap_or(Hope::None)
    }

    #[inline(always)]
    fn publish(&mut self) {
        if !self.observers.is_empty() {
            for entry in self.cloud.drain_record() {
                self.observers.iter_mut().for_each(|observer| observer.observe(&entry, &self.drivers));
            }
            for change in self.cloud.drain_plans() {
                self.observers.iter_mut().for_each(|observer| observer.observe_plan(&change));
            }
        }
    }
}

fn past_the_clock() -> Problem {
    Problem::new("the run would last longer than the clock's range of 584 years")
        .help("check the units of run times, sizes and bandwidths")
}
