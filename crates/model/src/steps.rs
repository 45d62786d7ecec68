//! Values that change at set times.

use crate::Time;
use crate::units::Duration;

/// A value from time 0, and the later values that replace it.
#[derive(Clone, Debug, PartialEq)]
pub struct Steps<T>(Vec<(Time, T)>);

impl<T> Steps<T> {
    /// The same value throughout.
    pub fn constant(value: T) -> Steps<T> {
        Steps(vec![(Time::ZERO, value)])
    }

    /// Makes `value` hold from `time` on, in place of whatever was set for then or later.
    pub fn set_from(&mut self, time: Time, value: T) {
        self.0.truncate(self.0.partition_point(|step| step.0 < time));
        self.0.push((time, value));
    }

    /// The value in force at `time`.
    #[inline]
    pub fn at(&self, time: Time) -> &T {
        &self.0[self.position(time)].1
    }

    /// The stretches of equal value from `time` on, as start, end and value. The last never ends.
    #[inline]
    pub fn spans_from(&self, time: Time) -> impl Iterator<Item = (Time, Time, &T)> {
        (self.position(time)..self.0.len()).map(move |at| {
            let (start, value) = &self.0[at];
            (time.max(*start), self.0.get(at + 1).map_or(Time::NEVER, |next| next.0), value)
        })
    }

    /// Every value, in order.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, value)| value)
    }

    #[inline]
    fn position(&self, time: Time) -> usize {
        self.0[1..].partition_point(|step| step.0 <= time)
    }
}

impl Steps<f64> {
    /// When a clock that runs at this pace has advanced by `gap` since `time`. Where the pace is 0 it stands.
    #[inline]
    pub fn advance(&self, time: Time, mut gap: Duration) -> Time {
        for (start, end, &pace) in self.spans_from(time).filter(|span| *span.2 > 0.0) {
            let reached = start + gap / pace;
            if reached < end {
                return reached;
            }
            gap -= Duration::between(start, end) * pace;
        }
        Time::NEVER
    }

    /// How far such a clock advances from time 0 to `until`, in seconds.
    pub fn integral(&self, until: Time) -> f64 {
        let spans = self.spans_from(Time::ZERO);
        spans.map(|(start, end, pace)| Duration::between(start, end.min(until)).seconds() * pace).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(nanos: u64) -> Time {
        Time::from_nanos(nanos)
    }

    #[test]
    fn a_gap_is_used_up_at_each_stretchs_pace() {
        let mut pace = Steps::constant(1.0);
        pace.set_from(at(10), 0.0);
        pace.set_from(at(20), 2.0);
        pace.set_from(at(30), 0.0);
        assert_eq!(pace.advance(at(2), Duration(7)), at(9));
        assert_eq!(pace.advance(at(2), Duration(8)), at(20));
        assert_eq!(pace.advance(at(2), Duration(14)), at(23));
        assert_eq!(pace.advance(at(2), Duration(28)), Time::NEVER);
        approx::assert_relative_eq!(pace.integral(at(25)) * 1e9, 20.0, epsilon = 1e-9);
    }

    #[test]
    fn a_change_at_time_zero_replaces_the_first_value() {
        let mut steps = Steps::constant('a');
        steps.set_from(Time::ZERO, 'b');
        steps.set_from(at(5), 'c');
        assert_eq!([0, 4, 5].map(|nanos| *steps.at(at(nanos))), ['b', 'b', 'c']);
    }
}
