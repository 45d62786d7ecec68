//! Completed queries a second.

use std::ops::Range;

use cumulo_model::tenancy::{Cohort, CohortId, Tenancy, TenantId};
use cumulo_model::units::{Duration, Rate};
use cumulo_model::{IdVec, Time};

/// The time in which completions count, whenever their queries arrived.
///
/// After a warm-up it is the steady state, which ends when arrivals stop. Without one it is the whole run.
#[derive(Clone, Copy, Debug)]
struct Window {
    warmup: Time,
    arrivals_stop: Time,
    last_end: Time,
}

impl Window {
    #[inline]
    fn contains(&self, time: Time) -> bool {
        self.warmup == Time::ZERO || (self.warmup..self.arrivals_stop).contains(&time)
    }

    fn rate(&self, completed: u64) -> Rate {
        let end = if self.warmup == Time::ZERO {
            self.arrivals_stop.max(self.last_end)
        } else {
            self.arrivals_stop
        };
        Rate(completed as f64 / Duration::between(self.warmup, end).seconds())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Throughput {
    windows: IdVec<CohortId, Window>,
    completed: IdVec<TenantId, u64>,
    /// From the end of the last warm-up.
    overall: Window,
    completed_overall: u64,
}

impl Throughput {
    pub fn new(tenancy: &Tenancy) -> Throughput {
        let window = |warmup, arrivals_stop| Window { warmup, arrivals_stop, last_end: Time::ZERO };
        let latest = |time: fn(&Cohort) -> Time| tenancy.cohorts.iter().map(time).max().unwrap_or_default();
        Throughput {
            windows: tenancy.cohorts.iter().map(|cohort| window(cohort.warmup, cohort.horizon())).collect(),
            completed: IdVec::filled(tenancy.tenants.len(), 0),
            overall: window(latest(|cohort| cohort.warmup), latest(Cohort::horizon)),
            completed_overall: 0,
        }
    }

    /// A query has ended, in any way.
    #[inline]
    pub fn end(&mut self, cohort: CohortId, now: Time) {
        self.windows[cohort].last_end = now;
        self.overall.last_end = now;
    }

    #[inline]
    pub fn complete(&mut self, tenant: TenantId, cohort: CohortId, now: Time) {
        self.completed[tenant] += u64::from(self.windows[cohort].contains(now));
        self.completed_overall += u64::from(self.overall.contains(now));
    }

    /// Of these tenants of one cohort. It is not finite if their window has no length.
    pub fn of(&self, cohort: CohortId, tenants: impl IntoIterator<Item = TenantId>) -> Rate {
        self.windows[cohort].rate(tenants.into_iter().map(|tenant| self.completed[tenant]).sum())
    }

    pub fn steady_state(&self) -> Range<Time> {
        self.overall.warmup..self.overall.arrivals_stop
    }

    pub fn overall(&self) -> Rate {
        self.overall.rate(self.completed_overall)
    }
}
