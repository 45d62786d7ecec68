//! Processor sharing: every job on a resource advances at one common rate.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;

/// Progress counts in 2^-63 nanoseconds, so it stays exact at full rate however late the clock reads.
const FRACTION_BITS: u32 = 63;
const FULL_RATE: u64 = 1 << FRACTION_BITS;

/// Jobs that all advance at the same share of full speed, such as those on a processor or a disk.
///
/// One counter tracks the progress of all, so a change of rate costs the same however many there are.
#[derive(Clone, Debug)]
pub struct EqualShare<T> {
    progress: u128,
    updated: Time,
    rate: u64,
    /// Each job with the reading of `progress` at which it ends.
    jobs: BinaryHeap<Reverse<(u128, T)>>,
}

impl<T: Ord> Default for EqualShare<T> {
    fn default() -> Self {
        EqualShare { progress: 0, updated: Time::ZERO, rate: FULL_RATE, jobs: BinaryHeap::new() }
    }
}

impl<T: Ord + Copy> EqualShare<T> {
    /// How many jobs there are.
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Adds a job that takes `nanos` at full speed.
    #[inline]
    pub fn add(&mut self, now: Time, nanos: u64, job: T) {
        self.advance(now);
        self.jobs.push(Reverse((self.progress + (u128::from(nanos) << FRACTION_BITS), job)));
    }

    /// Takes a job off, and returns the nanoseconds that it still needed at full speed.
    pub fn remove(&mut self, now: Time, job: T) -> Option<u64> {
        self.advance(now);
        let Reverse((end, _)) = *self.jobs.iter().find(|entry| entry.0.1 == job)?;
        self.jobs.retain(|entry| entry.0.1 != job);
        Some(((end.saturating_sub(self.progress) + u128::from(FULL_RATE / 2)) >> FRACTION_BITS) as u64)
    }

    /// From `now` on each job advances at `share` of full speed, above 0 and at most 1.
    #[inline]
    pub fn set_share(&mut self, now: Time, share: f64) {
        self.advance(now);
        self.rate = if share >= 1.0 { FULL_RATE } else { ((share * FULL_RATE as f64) as u64).max(1) };
    }

    /// When the next job ends if nothing changes, to the nearest nanosecond.
    #[inline]
    pub fn next_end(&self) -> Option<Time> {
        Some(self.time_of(self.jobs.peek()?.0.0))
    }

    /// When this job ends if the rate stays as it is.
    pub fn end_of(&self, job: T) -> Option<Time> {
        Some(self.time_of(self.jobs.iter().find(|entry| entry.0.1 == job)?.0.0))
    }

    #[inline]
    fn time_of(&self, progress: u128) -> Time {
        let left = progress.saturating_sub(self.progress) + u128::from(self.rate / 2);
        let nanos = if self.rate == FULL_RATE { left >> FRACTION_BITS } else { left / u128::from(self.rate) };
        self.updated.plus_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }

    /// Takes off a job that has ended by `now`, if there is one.
    #[inline]
    pub fn pop_ended(&mut self, now: Time) -> Option<T> {
        self.advance(now);
        let Reverse((end, job)) = *self.jobs.peek()?;
        // The same rounding as in `next_end`, without its division.
        let ended = end.saturating_sub(self.progress) + u128::from(self.rate / 2) < u128::from(self.rate);
        ended.then(|| {
            self.jobs.pop();
            job
        })
    }

    #[inline]
    fn advance(&mut self, now: Time) {
        self.progress += u128::from(now.nanos_since(self.updated)) * u128::from(self.rate);
        self.updated = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const YEAR: u64 = 365 * 86_400 * 1_000_000_000;

    #[test]
    fn a_late_job_gets_no_credit_for_earlier_time() {
        let at = Time::from_nanos;
        let mut share = EqualShare::default();
        share.add(at(0), 20, 'a');
        share.add(at(7), 6, 'b');
        share.set_share(at(7), 0.5);
        assert_eq!(share.next_end(), Some(at(19)));
        assert_eq!(share.pop_ended(at(18)), None);
        assert_eq!((share.pop_ended(at(19)), share.pop_ended(at(19))), (Some('b'), None));
        share.set_share(at(19), 1.0);
        assert_eq!(share.next_end(), Some(at(26)));
        assert_eq!(share.remove(at(22), 'a'), Some(4));
        assert_eq!(share.next_end(), None);
    }

    #[test]
    fn nanoseconds_count_after_a_busy_century() {
        let now = Time::from_nanos(100 * YEAR);
        let mut share = EqualShare::default();
        share.add(Time::ZERO, 200 * YEAR, 'a');
        share.set_share(Time::ZERO, 1.0 / 3.0);
        share.add(now, 10, 'b');
        assert_eq!(share.next_end(), Some(now.plus_nanos(30)));
        assert_eq!(share.pop_ended(now.plus_nanos(30)), Some('b'));
    }
}
