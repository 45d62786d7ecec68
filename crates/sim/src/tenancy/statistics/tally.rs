//! The running totals of one tenant, or of several.

use cumulo_model::tenancy::Sla;
use cumulo_model::units::{Duration, Money};

use super::sketch::{Precision, Sketch};

/// One query's part of an allowance of breaches, so that allowances add up exactly.
const WHOLE: u64 = 1_000_000_000;

/// How a query that did not complete ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tenancy) enum Loss {
    Rejected,
    Aborted,
    Failed,
    /// It was still waiting when nothing more could happen.
    Unfinished,
}

/// The parts of a completed query's latency.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::tenancy) struct Split {
    /// In a queue, but for `boot`.
    pub waiting: Duration,
    /// In a queue while the worker that it got was booting.
    pub boot: Duration,
    pub disk: Duration,
    pub compute: Duration,
    /// In attempts that were lost.
    pub repeated: Duration,
}

/// What is known of a query that has completed, beside its latency.
#[derive(Clone, Copy, Debug)]
pub(in crate::tenancy) struct Completion {
    pub split: Split,
    /// What it would have taken on its VM if that were idle.
    pub seconds_alone: f64,
    /// The part of its latency that may be rounding, and is not held against its SLA.
    pub excused: Duration,
}

pub(super) const PARTS: [&str; 5] = ["waiting", "boot", "disk", "compute", "repeated"];

#[derive(Clone, Debug)]
pub(super) struct QueryTally {
    pub completed: u64,
    /// In the order of [`Loss`].
    pub lost: [u64; 4],
    pub retried: u64,
    pub breaches: u64,
    pub penalty: Money,
    /// Nanoseconds of each of [`PARTS`], over completed queries.
    parts: [u128; 5],
    /// The seconds that those would have taken on an idle worker.
    seconds_alone: f64,
    promised: Promised,
    /// The time for which slots were held, and the same at each slot's price.
    pub usage: (f64, f64),
    pub latencies: Sketch,
}

/// Totals over the queries that came under an SLA.
#[derive(Clone, Copy, Debug, Default)]
struct Promised {
    lost: u64,
    breaches: u64,
    allowance: u64,
    /// How many completed, and the nanoseconds that they took and were promised.
    completed: u64,
    taken: u128,
    allowed: u128,
}

impl QueryTally {
    pub fn new(precision: Precision) -> QueryTally {
        QueryTally {
            completed: 0,
            lost: [0; 4],
            retried: 0,
            breaches: 0,
            penalty: Money::default(),
            parts: [0; 5],
            seconds_alone: 0.0,
            promised: Promised::default(),
            usage: (0.0, 0.0),
            latencies: Sketch::new(precision),
        }
    }

    #[inline]
    pub fn complete(&mut self, latency: Duration, completion: &Completion, sla: Option<&Sla>) {
        let Completion { split, seconds_alone, excused } = *completion;
        self.completed += 1;
        self.latencies.record(latency);
        self.seconds_alone += seconds_alone;
        let [waiting, boot, disk, compute, repeated] = &mut self.parts;
        *waiting += u128::from(split.waiting.0);
        *boot += u128::from(split.boot.0);
        *disk += u128::from(split.disk.0);
        *compute += u128::from(split.compute.0);
        *repeated += u128::from(split.repeated.0);
        if let Some(sla) = sla {
            let taken = latency - excused;
            self.promised.completed += 1;
            self.promised.taken += u128::from(taken.0);
            self.promised.allowed += u128::from(sla.latency.0);
            self.judge(sla, taken.exceeds(sla.latency));
        }
    }

    pub fn lose(&mut self, loss: Loss, sla: Option<&Sla>) {
        self.lost[loss as usize] += 1;
        match sla {
            Some(sla) => {
                self.promised.lost += 1;
                self.judge(sla, true);
            }
            None => self.breaches += 1,
        }
    }

    #[inline]
    fn judge(&mut self, sla: &Sla, breached: bool) {
        self.promised.allowance += ((100.0 - sla.percentile) * (WHOLE / 100) as f64 + 0.5) as u64;
        if breached {
            self.promised.breaches += 1;
            self.breaches += 1;
            self.penalty += sla.penalty;
        }
    }

    /// Adds everything but the verdicts on the SLA, which are each tenant's own.
    pub fn absorb(&mut self, other: &QueryTally) {
        self.completed += other.completed;
        self.retried += other.retried;
        self.breaches += other.breaches;
        self.penalty += other.penalty;
        self.seconds_alone += other.seconds_alone;
        self.usage = (self.usage.0 + other.usage.0, self.usage.1 + other.usage.1);
        for (total, count) in self.lost.iter_mut().zip(other.lost) {
            *total += count;
        }
        for (total, part) in self.parts.iter_mut().zip(other.parts) {
            *total += part;
        }
        self.latencies.absorb(&other.latencies);
    }

    pub fn submitted(&self) -> u64 {
        self.completed + self.lost.iter().sum::<u64>()
    }

    /// Whether enough queries were in time. A query that never ends also stops its client from sending more.
    pub fn meets_sla(&self) -> bool {
        self.lost[Loss::Unfinished as usize] == 0 && self.promised.breaches * WHOLE <= self.promised.allowance
    }

    /// Whether the mean latency is in time, without losing more queries than may be late.
    pub fn meets_sla_on_average(&self) -> bool {
        let mean = |total: u128| Duration((total / u128::from(self.promised.completed.max(1))) as u64);
        self.lost[Loss::Unfinished as usize] == 0
            && !mean(self.promised.taken).exceeds(mean(self.promised.allowed))
            && self.promised.lost * WHOLE <= self.promised.allowance
    }

    /// The mean of the parts in this range of [`PARTS`], in seconds. NaN if nothing completed.
    pub fn mean_of(&self, parts: impl std::slice::SliceIndex<[u128], Output = [u128]>) -> f64 {
        self.parts[parts].iter().sum::<u128>() as f64 / self.completed as f64 / 1e9
    }

    /// Mean latency over the mean time on an idle worker.
    pub fn slowdown(&self) -> f64 {
        self.mean_of(..) / (self.seconds_alone / self.completed as f64)
    }
}
