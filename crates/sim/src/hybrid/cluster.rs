//! One side's VMs, which run its queries one after another.
//!
//! A run is a fixed amount of work, split evenly over the VMs that can be had when it starts. Shares that
//! are lost to a crash are split again, over the VMs that are left, once the others have ended.

use std::collections::{BTreeSet, VecDeque};

use cumulo_model::Time;
use cumulo_model::faults::Retries;
use cumulo_model::hybrid::QueryId;
use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;

use super::Activity;
use crate::record::Cause;
use crate::{Claim, Cloud, WaitingRequests, Work};

/// When a request arose, and from what.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(pub Time, pub Cause);

impl Moment {
    pub fn now(cloud: &Cloud) -> Moment {
        Moment(cloud.now(), cloud.cause())
    }
}

/// Runs of a query, of one side's part of it, or of its merge.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub query: QueryId,
    pub activity: Activity,
    pub runs: u64,
    /// Of each run.
    pub time: Duration,
    pub ready: Moment,
}

impl Job {
    fn planned_ms(&self) -> u64 {
        self.time.0.div_ceil(1_000_000) * self.runs
    }
}

/// How the first job's run has ended.
pub(super) enum RunEnd {
    Completed(Job),
    /// With the runs that it had left.
    GivenUp(Job),
}

#[derive(Clone)]
pub(super) struct Cluster {
    /// Ascending.
    vms: Vec<VmId>,
    jobs: VecDeque<Job>,
    /// The planned time of their runs.
    planned_ms: u64,
    /// Nanoseconds on one VM that the current run has not shared out. `None` before its first round.
    owed: Option<u128>,
    /// Each VM's part of the current round.
    share: Duration,
    /// The VMs whose shares have not started, and those of them that may be able to now.
    awaited: BTreeSet<VmId>,
    to_try: Vec<VmId>,
    running: usize,
    /// When the last round ended.
    free: Moment,
    round_began: Cause,
    /// When the first share of the current run started.
    run_began: Option<Time>,
    /// Whether a share of the current round has been done, and whether a crash has taken one.
    has_progressed: bool,
    has_lost: bool,
    /// The rounds of the current run in which a crash took a share.
    losses: u32,
    retries: Retries,
    in_use: BTreeSet<VmId>,
}

impl Cluster {
    pub fn new(vms: Vec<VmId>, retries: Retries) -> Cluster {
        Cluster {
            vms,
            jobs: VecDeque::new(),
            planned_ms: 0,
            owed: None,
            share: Duration::ZERO,
            awaited: BTreeSet::new(),
            to_try: Vec::new(),
            running: 0,
            free: Moment::default(),
            round_began: Cause::START,
            run_began: None,
            has_progressed: false,
            has_lost: false,
            losses: 0,
            retries,
            in_use: BTreeSet::new(),
        }
    }

    pub fn submit(&mut self, job: Job) {
        self.planned_ms += job.planned_ms();
        if job.activity != Activity::Merge {
            return self.jobs.push_back(job);
        }
        // A merge ends a query, so it goes before all but a run that has begun.
        let next = usize::from(self.owed.is_some());
        match self.jobs.get_mut(next) {
            Some(other) if (other.activity, other.query) == (job.activity, job.query) => {
                *other = Job { runs: other.runs + job.runs, ..job };
            }
            _ => self.jobs.insert(next, job),
        }
    }

    /// The query whose run is under way or next.
    pub fn current(&self) -> Option<QueryId> {
        self.jobs.front().map(|job| job.query)
    }

    /// Whether a share of the current run is on a VM.
    pub fn is_running(&self) -> bool {
        self.running > 0
    }

    /// The planned time that its runs should still take.
    pub fn backlog_ms(&self, now: Time) -> u64 {
        let current = self.run_began.zip(self.jobs.front());
        self.planned_ms
            - current.map_or(0, |(began, job)| Duration::between(began, now).min(job.time).0 / 1_000_000)
    }

    pub fn keeps(&self, vm: VmId) -> bool {
        self.in_use.contains(&vm)
    }

    pub fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        let mut ask = |vms: &[VmId]| demand(WaitingRequests::planned(vms, 1));
        for &vm in self.awaited.iter() {
            ask(&[vm]);
        }
        if !self.jobs.is_empty() && !self.is_in_round() {
            ask(&self.vms);
        }
    }

    pub fn vm_changed(&mut self, vm: VmId) {
        if self.awaited.contains(&vm) {
            self.to_try.push(vm);
        }
    }

    fn is_in_round(&self) -> bool {
        self.running > 0 || !self.awaited.is_empty()
    }

    /// As [`Driver::dispatch`](crate::Driver::dispatch).
    pub fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let Some(job) = self.jobs.front() else {
            while let Some(vm) = self.in_use.pop_first() {
                cloud.note_use(vm);
            }
            return None;
        };
        let Moment(made, cause) = job.ready.max(self.free);
        let tag = job.activity.tag(job.query.0);
        let time = job.time;
        if !self.is_in_round() {
            cloud.set_cause(cause);
            self.begin_round(time, cloud);
        }
        self.to_try.retain(|&vm| self.awaited.contains(&vm) && cloud.vm(vm).can_hold(Claim::SLOT));
        if made >= horizon {
            return (!self.to_try.is_empty()).then_some(made);
        }
        for vm in self.to_try.drain(..) {
            if self.awaited.remove(&vm)
                && let Some(hold) = cloud.hold(vm, Claim::SLOT, tag, cause)
            {
                // Times describe the cluster as it is, so a VM with part of a core asks for just that part.
                let work = Work::computing(self.share);
                cloud.run(
                    hold,
                    Work { cores: work.cores.min(cloud.platform().vm(vm).cores), ..work },
                    cloud.cause(),
                );
                self.running += 1;
                self.run_began.get_or_insert(cloud.now());
            }
        }
        None
    }

    /// Shares out what is owed among the VMs that are open or booting, if there are any.
    fn begin_round(&mut self, time: Duration, cloud: &mut Cloud) {
        self.round_began = cloud.cause();
        self.to_try.clear();
        self.to_try.extend(self.vms.iter().copied().filter(|&vm| cloud.request_vm(vm)));
        if self.to_try.is_empty() {
            return;
        }
        let owed = self.owed.replace(0).unwrap_or(u128::from(time.0) * self.vms.len() as u128);
        self.share = Duration(owed.div_ceil(self.to_try.len() as u128).try_into().unwrap_or(u64::MAX));
        self.has_progressed = false;
        for &vm in &self.to_try {
            self.awaited.insert(vm);
            if self.in_use.insert(vm) {
                cloud.note_use(vm);
            }
        }
    }

    /// Notes that a share on a VM was done or lost. If that ends a run, says how.
    pub fn share_ended(&mut self, done: bool, cloud: &mut Cloud) -> Option<RunEnd> {
        self.running -= 1;
        self.has_lost |= !done;
        self.settle_share(done, cloud)
    }

    /// Takes back the share that waits for a VM which takes no more work, if there is one.
    pub fn vm_closed(&mut self, vm: VmId, cloud: &mut Cloud) -> Option<RunEnd> {
        self.in_use.remove(&vm);
        if !self.awaited.remove(&vm) {
            return None;
        }
        // Otherwise a VM that crashes in every boot would be waited for for ever.
        self.has_lost |= cloud.vm(vm).is_faulty();
        self.settle_share(false, cloud)
    }

    fn settle_share(&mut self, done: bool, cloud: &mut Cloud) -> Option<RunEnd> {
        if done {
            self.has_progressed = true;
        } else {
            self.owed = Some(self.owed.unwrap_or(0) + u128::from(self.share.0));
        }
        if self.is_in_round() {
            return None;
        }
        self.losses += u32::from(std::mem::take(&mut self.has_lost));
        if !self.has_progressed {
            cloud.record_lost_work(self.round_began);
        }
        self.free = Moment::now(cloud);
        let job = self.jobs.front_mut()?;
        let is_completed = self.owed == Some(0);
        if !is_completed && self.retries.allow(self.losses) {
            return None;
        }
        let ended = Job { runs: if is_completed { 1 } else { job.runs }, ..*job };
        job.runs -= ended.runs;
        self.planned_ms -= ended.planned_ms();
        self.owed = None;
        self.losses = 0;
        self.run_began = None;
        if job.runs == 0 {
            self.jobs.pop_front();
        }
        Some(if is_completed { RunEnd::Completed(ended) } else { RunEnd::GivenUp(ended) })
    }
}
