//! A MapReduce cluster on a replicated file system, and its jobs.

mod job;

use std::sync::Arc;

pub use job::{Job, JobId, Profile, Sizes, Submission, portion};

use crate::arrivals::{ArrivalGenerator, ClosedLoops, Series};
use crate::platform::{Platform, VmId};
use crate::units::{Bytes, Duration, Varying};
use crate::{IdVec, KeyPath, Problem, Stream};

/// The most jobs of one run.
pub const MAX_JOBS: usize = 1_000_000;
/// Twice the limit, so that series whose mean is within it do not fail on an unlucky seed.
const MAX_DRAWN_JOBS: usize = 2 * MAX_JOBS;
/// The most maps of one job, and the most reducers.
pub const MAX_TASKS: u64 = 2_000_000;
/// The most input, shuffle or output of one job: 100 PB.
pub const MAX_BYTES: Bytes = Bytes(100_000_000_000_000_000);
/// The most blocks of all jobs' input and output, and the most reducers.
const MAX_BLOCKS: u64 = 25_000_000;
/// The most replicas of those blocks.
const MAX_REPLICAS: u64 = 100_000_000;
/// The most shuffle transfers that could be under way together.
const MAX_FETCHES: u64 = 5_000_000;

/// Jobs of one kind.
#[derive(Clone, Debug)]
pub struct JobSeries {
    /// The job's name. Unless its `count` is 1 the jobs are `name-0`, `name-1` and so on.
    pub name: String,
    /// When they are submitted. Closed clients have a `count` and no `duration`.
    pub arrivals: Series,
    /// What each reads.
    pub input: Varying<Bytes>,
    /// What its maps produce, before the combiner.
    pub shuffle: Varying<Bytes>,
    /// What it writes.
    pub output: Varying<Bytes>,
    /// Its position among [`MapReduce::profiles`].
    pub profile: usize,
}

/// Where the jobs come from.
#[derive(Clone, Debug)]
pub enum JobSource {
    /// The scenario lists them.
    Listed(Vec<JobSeries>),
    /// The rows of a trace, which all have the first profile.
    Trace(Arc<Vec<Submission>>),
}

/// A master that stands on a VM, and fails with it.
#[derive(Clone, Copy, Debug)]
pub struct Master {
    /// Its VM, which may also be a worker.
    pub vm: VmId,
    /// The time between its checkpoints, above 0. Without them, jobs restart.
    pub checkpoint: Option<Duration>,
}

/// A cluster and its jobs.
#[derive(Clone, Debug)]
pub struct MapReduce {
    /// The workers, ascending. There is at least one.
    pub vms: Vec<VmId>,
    /// The size of a block, above 0.
    pub block: Bytes,
    /// The replicas of each block, from 1 to the number of workers.
    pub replication: usize,
    /// How many blocks one VM sends at a time to replace lost replicas. With 0 none are replaced.
    pub repair_streams: u32,
    /// The cluster's own profile, and then those of the listed jobs.
    pub profiles: Vec<Profile>,
    /// The jobs.
    pub source: JobSource,
    /// The share of a job's maps that must be done before its reducers start.
    pub reduce_after: f64,
    /// How many transfers one reducer has under way, at least 1.
    pub parallel_fetches: u32,
    /// Computing that every attempt adds, at speed 1.
    pub overhead: Duration,
    /// The coefficient of variation of an attempt's computing time.
    pub noise: f64,
    /// With speculation, how many times slower than its peers an attempt must be to get a backup.
    pub straggler: Option<f64>,
    /// How long a worker is silent before the master gives it up.
    pub heartbeat_timeout: Duration,
    /// How often faults may undo one task before its job fails.
    pub retries: crate::faults::Retries,
    /// Without it the master stands outside the cloud, and never fails.
    pub master: Option<Master>,
}

impl MapReduce {
    /// The jobs of a run in the order of their submission, unless they are over a limit.
    pub fn jobs(&self, platform: &Platform, seed: u64) -> Result<IdVec<JobId, Job>, Problem> {
        let slots = self.vms.iter().map(|&vm| u64::from(platform.vm(vm).slots)).sum();
        let job = |submission, profile: usize| Job::new(submission, profile, self, slots);
        let jobs: Result<Vec<Job>, Problem> = match &self.source {
            JobSource::Trace(rows) => rows.iter().map(|row| job(row.clone(), 0)).collect(),
            JobSource::Listed(list) => {
                let drawn =
                    list.iter().flat_map(|series| series.draw(seed).map(|one| job(one, series.profile)));
                drawn.take(MAX_DRAWN_JOBS + 1).collect()
            }
        };
        let key = if matches!(self.source, JobSource::Trace(_)) { "trace" } else { "jobs" };
        let locate = |problem: Problem| problem.or_at(KeyPath::new("mapreduce").key(key));
        let mut jobs = jobs.map_err(locate)?;
        self.check_totals(&jobs, slots).map_err(locate)?;
        jobs.sort_by_key(|job| job.submit);
        Ok(jobs.into())
    }

    /// The closed clients that submit some of a run's `jobs`. Until one takes a job, it has its series' start.
    pub fn clients(&self, jobs: &[Job], seed: u64) -> ClosedLoops {
        let mut clients = ClosedLoops::default();
        let JobSource::Listed(list) = &self.source else { return clients };
        for series in list.iter().filter(|series| series.arrivals.arrivals.is_closed()) {
            let key = (series.arrivals.start, series.profile);
            let first = jobs.partition_point(|job| (job.submit, job.profile) < key);
            let end = jobs.partition_point(|job| (job.submit, job.profile) <= key);
            let path = KeyPath::new("mapreduce").key("jobs").key(&series.name);
            clients.add(first..end, series.generator(seed), path);
        }
        clients
    }

    fn check_totals(&self, jobs: &[Job], slots: u64) -> Result<(), Problem> {
        if jobs.len() > MAX_DRAWN_JOBS {
            return Err(Problem::new(format!("the jobs are over the limit of {MAX_JOBS}")));
        }
        let total = |count: &dyn Fn(&Job) -> u64| jobs.iter().map(count).fold(0, u64::saturating_add);
        let blocks = total(&|job| u64::from(job.maps) + job.sizes.output.0.div_ceil(self.block.0));
        let max_blocks = MAX_BLOCKS.min(MAX_REPLICAS / self.replication as u64);
        if blocks > max_blocks {
            let message = format!("the jobs have {blocks} blocks, which is over the limit of {max_blocks}");
            return Err(Problem::new(message).help("raise `block`, or run fewer jobs"));
        }
        let reducers = total(&|job| job.reducers.into());
        if reducers > MAX_BLOCKS {
            let message =
                format!("the jobs have {reducers} reducers, which is over the limit of {MAX_BLOCKS}");
            return Err(Problem::new(message).help("lower `reducers`, or run fewer jobs"));
        }
        let sources = |job: &Job| u64::from(job.maps.min(self.parallel_fetches)).min(self.vms.len() as u64);
        let widest = jobs.iter().filter(|job| job.reducers > 0).map(sources).max().unwrap_or(0);
        let fetches =
            total(&|job| sources(job) * slots.min(job.reducers.into())).min(widest.saturating_mul(slots));
        if fetches > MAX_FETCHES {
            let message = format!(
                "{fetches} shuffle transfers could be under way at once, and the limit is {MAX_FETCHES}"
            );
            return Err(Problem::new(message).help("set `parallel_fetches`, which is 5 in Hadoop"));
        }
        Ok(())
    }
}

impl JobSeries {
    /// A stream for each quantity, so that changing one leaves the others' draws alone.
    fn stream(&self, seed: u64, key: &str) -> Stream {
        Stream::new(seed, &format!("mapreduce/jobs/{}/{key}", self.name))
    }

    fn generator(&self, seed: u64) -> ArrivalGenerator {
        self.arrivals.generator(self.stream(seed, "every"))
    }

    fn draw(&self, seed: u64) -> impl Iterator<Item = Submission> {
        let [mut inputs, mut shuffles, mut outputs] =
            ["input", "shuffle", "output"].map(|key| self.stream(seed, key));
        let Series { arrivals, start, count, .. } = &self.arrivals;
        let mut generator = self.generator(seed);
        let time = move |_| if arrivals.is_closed() { Some(*start) } else { generator.next() };
        (0..count.unwrap_or(usize::MAX)).map_while(time).enumerate().map(move |(number, submit)| {
            let sizes = Sizes {
                input: self.input.sample(&mut inputs),
                shuffle: self.shuffle.sample(&mut shuffles),
                output: self.output.sample(&mut outputs),
            };
            let name = if *count == Some(1) { self.name.clone() } else { format!("{}-{number}", self.name) };
            Submission { name, submit, sizes }
        })
    }
}
