//! A run as an owned value, and its loop: apply an instant's events, let the drivers decide, move the clock.

mod drivers;
mod liveness;
mod question;

use std::sync::Arc;

use cumulo_model::faults::Fault;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time, interrupt};

pub(crate) use drivers::Drivers;
pub(crate) use question::Exchange;
pub use question::{Answer, BadAnswer, Control, Question, Totals};

use crate::cloud::CloudConfig;
use crate::elasticity::{Autoscaler, Fleet};
use crate::hosts::HostSetup;
use crate::record::{Cause, Observer};
use crate::workflow::{ReadyTasks, WorkflowDriver};
use crate::{Cloud, Driver, RunError};
use liveness::Watchdog;

/// [`Simulation::step`] returns after this many rounds, so that its caller can show progress or stop.
const MAX_ROUNDS: u32 = 1 << 16;

const ROUNDS_PER_POLL: u32 = 64;

/// Everything that one run is made of.
pub struct Setup<'a> {
    /// The hardware.
    pub platform: Arc<Platform>,
    /// Keys every random stream.
    pub seed: u64,
    /// What goes wrong.
    pub faults: &'a [Fault],
    /// The loads, and the policies of the hosts.
    pub hosts: HostSetup<'a>,
    /// One for each group that autoscales.
    pub autoscalers: Vec<(GroupId, Box<dyn Autoscaler>)>,
    /// The groups whose size the caller decides.
    pub controlled: Vec<GroupId>,
    /// At most one for each kind of workload.
    pub drivers: Vec<Box<dyn Driver>>,
    /// What is doubtful about the scenario. They lead the outcome's warnings.
    pub warnings: Vec<String>,
    /// Whether to write the record.
    pub recording: bool,
    /// Whether to fill the outcome's tables and figures.
    pub details: bool,
    /// Whether to check the links' capacities after every change of rates.
    pub check_links: bool,
}

/// Why [`Simulation::step`] has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is more to come: the next event is after `until`, or many rounds have passed.
    Advanced,
    /// It has a [`Question`], and goes no further until that is answered.
    Decide,
    /// The work is done, or can never be.
    Done,
}

/// Where in a round the loop goes on. A pause adds no event, instant or call of a policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Events,
    Dispatch,
    Scale,
    Advance,
    Done,
}

/// A run that can pause, ask its caller and be cloned. A clone meets the same arrivals, noise and faults.
#[derive(Clone)]
pub struct Simulation {
    cloud: Cloud,
    fleet: Fleet,
    drivers: Drivers,
    phase: Phase,
    watchdog: Watchdog,
    last_completion: Cause,
    check_links: bool,
    warnings: Vec<String>,
    /// Once there is one, it is all that the run has to say.
    error: Option<RunError>,
}

impl Simulation {
    /// A run at time 0, before any event.
    pub fn new(setup: Setup) -> Result<Simulation, RunError> {
        let Setup { platform, seed, details, recording, .. } = setup;
        let drivers = Drivers::new(setup.drivers);
        let on_use = drivers.iter().flat_map(|driver| driver.leases_on_use());
        let mut fleet = Fleet::new(&platform, setup.autoscalers, on_use);
        for group in setup.controlled {
            fleet.leave_to_caller(group, &platform)?;
        }
        let terms = fleet.terms(&platform);
        let workloads = drivers.iter().map(|driver| driver.workload()).collect();
        let mut cloud = Cloud::new(CloudConfig {
            platform: platform.clone(),
            seed,
            details,
            recording,
            terms,
            workloads,
        });
        for (vm, bytes) in drivers.iter().flat_map(|driver| driver.resident_memory(&platform)) {
            if !cloud.reserve_memory(vm, bytes) {
                let name = platform.vm_name(vm);
                return Err(Problem::new(format!("`{name}` has less than {bytes} of memory")).into());
            }
        }
        cloud.begin_hosts(&setup.hosts)?;
        cloud.begin(setup.faults)?;
        let started = Simulation::on(cloud, fleet, drivers);
        let simulation = Simulation { check_links: setup.check_links, warnings: setup.warnings, ..started };
        simulation.check_policies()?;
        Ok(simulation)
    }

    /// Starts the drivers on a cloud that has begun.
    pub(crate) fn on(mut cloud: Cloud, mut fleet: Fleet, mut drivers: Drivers) -> Simulation {
        fleet.begin(&mut cloud);
        drivers.start(&mut cloud);
        Simulation {
            cloud,
            fleet,
            drivers,
            phase: Phase::Events,
            watchdog: Watchdog::default(),
            last_completion: Cause::START,
            check_links: false,
            warnings: Vec::new(),
            error: None,
        }
    }

    /// The time of the latest instant, or the later one that a step has run until.
    pub fn now(&self) -> Time {
        self.cloud.now()
    }

    /// The time of the next instant, if the run has paused before one.
    pub fn next_instant(&mut self) -> Option<Time> {
        (self.phase == Phase::Advance).then(|| self.cloud.advance(Time::ZERO))
    }

    /// How many events the engine has applied.
    pub fn events(&self) -> u64 {
        self.cloud.events()
    }

    /// The seed of its random streams.
    pub fn seed(&self) -> u64 {
        self.cloud.seed()
    }

    /// Runs on through every instant up to `until`, or until it has a question. If the run writes a record, the
    /// observers read what this adds to it.
    pub fn step(&mut self, until: Time, observers: &mut [&mut dyn Observer]) -> Result<Status, RunError> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        if self.question().is_some() {
            return Ok(Status::Decide);
        }
        self.drivers.resume();
        let result = self.run_rounds(until, observers);
        self.check_policies().and(result).inspect_err(|error| self.error = Some(error.clone()))
    }

    /// What it waits to hear, after [`Status::Decide`].
    pub fn question(&self) -> Option<Question<'_>> {
        match self.phase {
            Phase::Dispatch => self.drivers.asker()?.question(&self.cloud),
            Phase::Scale => self.fleet.question(),
            _ => None,
        }
    }

    /// Answers the question. It takes effect in the next [`step`](Self::step).
    pub fn answer(&mut self, answer: Answer) -> Result<(), BadAnswer> {
        match self.phase {
            Phase::Dispatch => {
                self.drivers.asker_mut().ok_or(BadAnswer::NotAsked)?.answer(answer, &self.cloud)
            }
            Phase::Scale => self.fleet.answer(answer),
            _ => Err(BadAnswer::NotAsked),
        }
    }

    /// The tasks that could start now, while the question is about the first of them.
    pub fn ready_tasks(&self) -> Option<ReadyTasks<'_>> {
        let Some(Question::Task(..)) = self.question() else { return None };
        Some(self.drivers.find::<WorkflowDriver>()?.ready_tasks(&self.cloud))
    }

    /// The hardware.
    pub fn platform(&self) -> &Arc<Platform> {
        self.cloud.platform()
    }

    /// The slots that a VM has free for new work, and how long it should be until it has one.
    pub fn vacancy(&self, vm: VmId) -> (u32, Duration) {
        let state = self.cloud.vm(vm);
        if state.is_open() && state.free().slots > 0 {
            return (state.free().slots, Duration::ZERO);
        }
        let booted = if state.is_leased() {
            state.booting_until()
        } else {
            Some(self.now() + self.platform().vm(vm).boot)
        };
        let freed = booted.or_else(|| self.cloud.occupants(vm).map(|occupant| occupant.until).min());
        (0, Duration::between(self.now(), freed.unwrap_or_default()))
    }

    /// Whether work, a transfer or an arrival is yet to end or come, so that [`Answer::Wait`] has something to wait for.
    pub fn has_work_under_way(&self) -> bool {
        self.cloud.has_work_under_way()
    }

    /// The cost and the work so far.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals { cost: self.cloud.bill().total(), ..Totals::default() };
        for driver in self.drivers.iter() {
            driver.add_totals(self.now(), &mut totals);
        }
        totals
    }

    /// Ends every lease and gives the results. Before [`Status::Done`], the rest of the work is unfinished.
    pub fn finish(mut self, observers: &mut [&mut dyn Observer]) -> Result<Outcome, RunError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.cloud.take_error()?;
        let is_cut_short = self.phase != Phase::Done;
        if is_cut_short {
            self.cloud.end_stall();
        }
        self.cloud.shut_down();
        self.publish(observers);
        let mut outcome = Outcome { warnings: std::mem::take(&mut self.warnings), ..Outcome::default() };
        self.cloud.report(&mut outcome);
        self.fleet.report(&self.cloud, &mut outcome);
        for driver in self.drivers.iter_mut() {
            driver.finish(&self.cloud, &mut outcome);
        }
        let elapsed = Duration::between(Time::ZERO, self.now());
        if is_cut_short {
            // The drivers' reasons would take work that was only not reached for work that is stuck.
            outcome.unfinished = vec![format!("the run was stopped after {elapsed}")];
        } else if self.watchdog.has_given_up() {
            let waited = elapsed - self.cloud.makespan();
            outcome.unfinished.push(format!("the run gave up after {waited} in which no work could start"));
        }
        self.check_policies()?;
        Ok(outcome)
    }

    /// Runs a rehearsal to its end, and returns its cloud and its drivers.
    pub(crate) fn rehearse(mut self) -> Result<(Cloud, Drivers), RunError> {
        while self.run_rounds(Time::NEVER, &mut [])? == Status::Advanced {}
        self.cloud.shut_down();
        Ok((self.cloud, self.drivers))
    }

    /// A policy's failure outranks any other result.
    fn check_policies(&self) -> Result<(), RunError> {
        let failure =
            self.drivers.iter().find_map(|driver| driver.failure()).or_else(|| self.fleet.failure());
        failure.map_or(Ok(()), |cause| Err(RunError::Policy(cause)))
    }

    fn run_rounds(&mut self, until: Time, observers: &mut [&mut dyn Observer]) -> Result<Status, RunError> {
        let mut phase = self.phase;
        let mut status = Status::Advanced;
        for round in 0..MAX_ROUNDS {
            if round % ROUNDS_PER_POLL == 0 {
                interrupt::poll();
            }
            if phase == Phase::Advance {
                phase = self.advance(until)?;
            }
            if phase == Phase::Events {
                self.apply_events();
            } else if phase == Phase::Advance {
                break;
            }
            if matches!(phase, Phase::Events | Phase::Dispatch) {
                phase = self.dispatch(observers)?;
            }
            if phase == Phase::Scale {
                phase = self.scale(observers)?;
            }
            match phase {
                Phase::Events | Phase::Advance => continue,
                Phase::Dispatch | Phase::Scale => status = Status::Decide,
                Phase::Done => status = Status::Done,
            }
            break;
        }
        self.phase = phase;
        Ok(status)
    }

    #[inline(always)]
    fn apply_events(&mut self) {
        loop {
            self.watchdog.has_opened |= self.drivers.deliver_notifications(&mut self.cloud);
            if !(self.fleet.is_elastic() && self.fleet.take_steps(&mut self.cloud, &self.drivers)) {
                break;
            }
        }
    }

    /// Each of these steps returns the phase that follows, which is its own if it has stopped at a question.
    #[inline(always)]
    fn dispatch(&mut self, observers: &mut [&mut dyn Observer]) -> Result<Phase, RunError> {
        let is_dealt = self.drivers.dispatch(&mut self.cloud);
        self.cloud.take_error()?;
        self.publish(observers);
        if !is_dealt {
            return Ok(Phase::Dispatch);
        }
        let completion = self.cloud.last_completion();
        if std::mem::replace(&mut self.last_completion, completion) != completion
            || self.cloud.has_work_under_way()
        {
            self.watchdog.reset();
            self.cloud.end_stall();
        }
        if self.drivers.are_done() && !self.cloud.has_load_left() {
            self.watchdog.reset();
            self.cloud.end_stall();
            return Ok(Phase::Done);
        }
        if self.watchdog.has_given_up() {
            return Ok(Phase::Done);
        }
        // Work of no length, and VMs that come or go at once, give an instant further rounds.
        if self.cloud.is_busy_now() || self.drivers.review(&mut self.cloud) {
            self.watchdog.count_round();
            return Ok(Phase::Events);
        }
        Ok(Phase::Scale)
    }

    #[inline(always)]
    fn scale(&mut self, observers: &mut [&mut dyn Observer]) -> Result<Phase, RunError> {
        if self.fleet.is_elastic() {
            if !self.fleet.adjust(&mut self.cloud, &self.drivers) {
                return Ok(Phase::Scale);
            }
            if self.cloud.is_busy_now() {
                self.watchdog.count_round();
                return Ok(Phase::Events);
            }
        }
        if self.cloud.settle_hosts() {
            self.watchdog.count_round();
            return Ok(Phase::Events);
        }
        if !self.cloud.has_work_under_way() {
            if self.cloud.begin_stall() {
                self.fleet.note_stall(self.cloud.now());
            }
            if self.cloud.has_only_checks_left()
                || !self.watchdog.count_stall(&self.cloud, &self.fleet, &self.drivers)
            {
                return Ok(Phase::Done);
            }
        }
        self.watchdog.has_opened = false;
        self.publish(observers);
        if self.check_links {
            self.cloud.check_link_capacity()?;
        }
        Ok(Phase::Advance)
    }

    #[inline(always)]
    fn advance(&mut self, until: Time) -> Result<Phase, RunError> {
        match self.cloud.advance(until) {
            Time::NEVER if self.cloud.has_work_under_way() => Err(past_the_clock().into()),
            Time::NEVER => Ok(Phase::Done),
            next if next > until => {
                self.cloud.idle_until(until);
                Ok(Phase::Advance)
            }
            _ => Ok(Phase::Events),
        }
    }

    #[inline(always)]
    fn publish(&mut self, observers: &mut [&mut dyn Observer]) {
        if !self.cloud.is_recording() {
            return;
        }
        for entry in self.cloud.drain_record() {
            for observer in observers.iter_mut() {
                observer.observe(&entry, &self.drivers);
            }
        }
        for change in self.cloud.drain_plans() {
            for observer in observers.iter_mut() {
                observer.observe_plan(&change);
            }
        }
    }
}

fn past_the_clock() -> Problem {
    Problem::new("the run would last longer than the clock's range of 584 years")
        .help("check the units of run times, sizes and bandwidths")
}
