//! What is counted during a run, and the metrics, tables and figures made of it.

use cumulo_model::mapreduce::{Job, JobId, Sizes};
use cumulo_model::metric::mapreduce as metric;
use cumulo_model::outcome::{Axis, Cell, Figure, Outcome, Plot, Series, Table};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};

use super::attempt::Attempt;
use super::tags::Phase;
use crate::Cloud;
use crate::percentile::nearest_rank;

/// The classes of job size, each with its least and its most maps.
const SIZES: [(&str, u32, u32); 4] =
    [("small", 1, 10), ("medium", 11, 100), ("large", 101, 1000), ("huge", 1001, u32::MAX)];
/// Beyond this many, jobs that did not complete are only counted.
const MAX_NAMED: usize = 100;
const MAX_POINTS: usize = 200;

#[derive(Clone, Debug)]
pub(super) enum Ending {
    Completed,
    Failed(String),
}

/// Each task counts once, by the first attempt that finished it.
#[derive(Clone, Debug, Default)]
struct JobCounters {
    start: Option<Time>,
    end: Option<(Time, Ending)>,
    /// By [`Locality`](super::Locality).
    maps: [u64; 3],
    reduces: u64,
    moved: Sizes,
    /// By [`Phase`].
    repeated: [u64; 2],
    backups: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Counters {
    jobs: IdVec<JobId, JobCounters>,
    remote_shuffle: Bytes,
    backups_won: u64,
    /// Slot-seconds.
    wasted: f64,
    repair_bytes: Bytes,
    blocks_lost: u64,
    /// Blocks of output that were lost after their job had completed.
    results_lost: u64,
    master_failures: u64,
}

/// The times of some completed jobs from submission to completion, in seconds and ascending.
struct Times(Vec<f64>);

impl Times {
    fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The least time that this share of the jobs keeps to.
    fn percentile(&self, percent: usize) -> f64 {
        nearest_rank(&self.0, percent).unwrap_or(f64::NAN)
    }

    fn add_metrics(&self, size: Option<&str>, outcome: &mut Outcome) {
        outcome.metrics.set_for(&metric::JOB_TIME_MEAN, size, self.mean());
        outcome.metrics.set_for(&metric::JOB_TIME_P50, size, self.percentile(50));
        outcome.metrics.set_for(&metric::JOB_TIME_P95, size, self.percentile(95));
    }

    fn distribution(&self, name: &str) -> Series {
        let count = self.0.len();
        let points = count.min(MAX_POINTS);
        let ranks = (1..=points).map(|point| point * count / points);
        Series {
            name: name.to_owned(),
            points: ranks.map(|rank| (self.0[rank - 1], rank as f64 / count as f64)).collect(),
        }
    }
}

impl Counters {
    pub fn new(jobs: usize) -> Counters {
        Counters { jobs: IdVec::filled(jobs, JobCounters::default()), ..Counters::default() }
    }

    pub fn count_start(&mut self, attempt: &Attempt) {
        let job = &mut self.jobs[attempt.task().job];
        job.start.get_or_insert(attempt.began());
        job.backups += u64::from(attempt.is_backup());
        job.repeated[attempt.task().phase as usize] +=
            u64::from(attempt.number() > 0 && !attempt.is_backup());
    }

    pub fn count_finish(&mut self, attempt: &Attempt, is_first: bool) {
        self.backups_won += u64::from(attempt.is_backup());
        if !is_first {
            return;
        }
        let job = &mut self.jobs[attempt.task().job];
        job.moved.output += attempt.output().written();
        if attempt.task().phase == Phase::Map {
            job.maps[attempt.locality() as usize] += 1;
            job.moved.input += attempt.received();
        } else {
            job.reduces += 1;
            job.moved.shuffle += attempt.received();
            self.remote_shuffle += attempt.fetched();
        }
    }

    pub fn count_loss(&mut self, job: JobId, is_output: bool) {
        self.blocks_lost += 1;
        self.results_lost +=
            u64::from(is_output && matches!(self.jobs[job].end, Some((_, Ending::Completed))));
    }

    pub fn count_end(&mut self, job: JobId, at: Time, ending: Ending) {
        self.jobs[job].end = Some((at, ending));
    }

    pub fn count_waste(&mut self, held: Duration) {
        self.wasted += held.seconds();
    }

    pub fn count_repair(&mut self, bytes: Bytes) {
        self.repair_bytes += bytes;
    }

    pub fn count_master_failure(&mut self) {
        self.master_failures += 1;
    }

    fn total(&self, count: impl Fn(&JobCounters) -> u64) -> f64 {
        self.jobs.iter().map(|job| u128::from(count(job))).sum::<u128>() as f64
    }

    fn times(&self, jobs: &[Job], wanted: impl Fn(&Job) -> bool) -> Times {
        let time = |(job, counters): (&Job, &JobCounters)| match counters.end {
            Some((at, Ending::Completed)) if wanted(job) => Some(Duration::between(job.submit, at).seconds()),
            _ => None,
        };
        let mut times: Vec<f64> = jobs.iter().zip(self.jobs.iter()).filter_map(time).collect();
        times.sort_by(f64::total_cmp);
        Times(times)
    }

    /// `obstacle` is why a job that has not ended cannot go on.
    pub fn report(&self, jobs: &[Job], obstacle: &str, cloud: &Cloud, outcome: &mut Outcome) {
        self.report_jobs(jobs, obstacle, outcome);
        let sizes = SIZES
            .map(|(name, least, most)| (name, self.times(jobs, |job| (least..=most).contains(&job.maps))));
        let sizes: Vec<_> = sizes.iter().filter(|(_, times)| !times.0.is_empty()).collect();
        for (name, times) in &sizes {
            outcome.metrics.set_for(&metric::JOBS_COMPLETED, Some(name), times.0.len() as f64);
            times.add_metrics(Some(name), outcome);
        }
        self.report_tasks(outcome);
        self.report_lost_work(outcome);
        if cloud.wants_details() {
            outcome.tables.push(self.table(jobs));
            outcome.figures.extend((!sizes.is_empty()).then(|| Figure {
                title: "MapReduce job times by job size".to_owned(),
                x: Axis::logarithmic("time from submission to completion (s)"),
                y: Axis::linear("share of completed jobs"),
                plot: Plot::Steps(sizes.iter().map(|(name, times)| times.distribution(name)).collect()),
            }));
        }
    }

    fn report_jobs(&self, jobs: &[Job], obstacle: &str, outcome: &mut Outcome) {
        let times = self.times(jobs, |_| true);
        let failed = self.total(|job| matches!(job.end, Some((_, Ending::Failed(_)))).into());
        outcome.metrics.set(&metric::JOBS_SUBMITTED, jobs.len() as f64);
        outcome.metrics.set(&metric::JOBS_COMPLETED, times.0.len() as f64);
        outcome.metrics.set(&metric::JOBS_FAILED, failed);
        outcome.metrics.set(&metric::JOBS_UNFINISHED, self.total(|job| job.end.is_none().into()));
        times.add_metrics(None, outcome);

        let reasons = jobs.iter().zip(self.jobs.iter()).filter_map(|(job, counters)| match &counters.end {
            Some((_, Ending::Completed)) => None,
            Some((_, Ending::Failed(reason))) => Some(format!("job `{}` failed: {reason}", job.name)),
            None => Some(format!("job `{}` cannot finish: {obstacle}", job.name)),
        });
        outcome.unfinished.extend(reasons.take(MAX_NAMED));
        let unnamed = (jobs.len() - times.0.len()).saturating_sub(MAX_NAMED);
        outcome.unfinished.extend((unnamed > 0).then(|| format!("{unnamed} more jobs did not complete")));
    }

    fn report_tasks(&self, outcome: &mut Outcome) {
        let [node, rack, remote] = [0, 1, 2].map(|level| self.total(|job| job.maps[level]));
        let maps = node + rack + remote;
        for (metric, value) in [
            (&metric::MAPS, maps),
            (&metric::REDUCES, self.total(|job| job.reduces)),
            (&metric::NODE_LOCAL_SHARE, node / maps),
            (&metric::RACK_LOCAL_SHARE, rack / maps),
            (&metric::INPUT_BYTES, self.total(|job| job.moved.input.0)),
            (&metric::SHUFFLE_BYTES, self.total(|job| job.moved.shuffle.0)),
            (&metric::REMOTE_SHUFFLE_BYTES, self.remote_shuffle.0 as f64),
            (&metric::OUTPUT_BYTES, self.total(|job| job.moved.output.0)),
        ] {
            outcome.metrics.set(metric, value);
        }
    }

    fn report_lost_work(&self, outcome: &mut Outcome) {
        let [maps, reduces] = [0, 1].map(|phase| self.total(|job| job.repeated[phase]));
        for (metric, value) in [
            (&metric::ATTEMPTS_REPEATED, maps + reduces),
            (&metric::MAPS_REPEATED, maps),
            (&metric::REDUCES_REPEATED, reduces),
            (&metric::BACKUPS, self.total(|job| job.backups)),
            (&metric::BACKUPS_WON, self.backups_won as f64),
            (&metric::WASTED, self.wasted),
            (&metric::REPAIR_BYTES, self.repair_bytes.0 as f64),
            (&metric::BLOCKS_LOST, self.blocks_lost as f64),
            (&metric::MASTER_FAILURES, self.master_failures as f64),
        ] {
            outcome.metrics.set(metric, value);
        }
        if self.results_lost > 0 {
            let count = self.results_lost;
            outcome
                .warnings
                .push(format!("output blocks that lost every copy after their job completed: {count}"));
        }
    }

    fn table(&self, jobs: &[Job]) -> Table {
        let mut table = Table::new(
            "jobs",
            &[
                "job",
                "status",
                "submit_s",
                "start_s",
                "finish_s",
                "time_s",
                "maps",
                "reducers",
                "node_local_maps",
                "rack_local_maps",
                "input_bytes",
                "shuffle_bytes",
                "output_bytes",
                "attempts_repeated",
                "backups",
            ],
        );
        for (job, counters) in jobs.iter().zip(self.jobs.iter()) {
            let (status, time) = match counters.end {
                Some((at, Ending::Completed)) => ("completed", Duration::between(job.submit, at).into()),
                Some(_) => ("failed", Cell::Empty),
                None => ("unfinished", Cell::Empty),
            };
            table.push([
                job.name.as_str().into(),
                status.into(),
                job.submit.into(),
                counters.start.into(),
                counters.end.as_ref().map(|end| end.0).into(),
                time,
                u64::from(job.maps).into(),
                u64::from(job.reducers).into(),
                counters.maps[0].into(),
                counters.maps[1].into(),
                counters.moved.input.into(),
                counters.moved.shuffle.into(),
                counters.moved.output.into(),
                counters.repeated.iter().sum::<u64>().into(),
                counters.backups.into(),
            ]);
        }
        table
    }
}
