//! Measured values that each hold until the next: loads, carbon intensity and electricity prices.

use crate::Time;
use crate::units::Duration;

#[derive(Clone, Debug, PartialEq)]
enum Bounds {
    /// From time 0.
    Every(Duration),
    /// When each value starts, and when the last ends.
    At(Vec<Time>),
}

/// One or more values, one after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    bounds: Bounds,
    values: Vec<f64>,
}

impl Samples {
    /// Values that each last `step`, which is above 0, from time 0.
    pub fn every(step: Duration, values: Vec<f64>) -> Samples {
        Samples { bounds: Bounds::Every(step), values }
    }

    /// Values with their starts, ascending, of which the last holds until `end`.
    pub fn at(rows: impl Iterator<Item = (Time, f64)>, end: Time) -> Samples {
        let (mut bounds, values): (Vec<Time>, Vec<f64>) = rows.unzip();
        bounds.push(end);
        Samples { bounds: Bounds::At(bounds), values }
    }

    /// The values.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// When the value at this position starts. One past the last position, it is [`Self::end`].
    #[inline]
    pub fn start(&self, position: usize) -> Time {
        match &self.bounds {
            Bounds::Every(step) => Time::from_nanos(step.0.saturating_mul(position as u64)),
            Bounds::At(bounds) => bounds[position],
        }
    }

    /// When the last value ends.
    pub fn end(&self) -> Time {
        self.start(self.values.len())
    }

    /// The position of the last value that has started by `time`, or else of the first.
    fn position(&self, time: Time) -> usize {
        let position = match &self.bounds {
            Bounds::Every(step) => (time.nanos() / step.0) as usize,
            Bounds::At(bounds) => bounds.partition_point(|&start| start <= time).saturating_sub(1),
        };
        position.min(self.values.len() - 1)
    }
}

/// A value for every time. After its samples it repeats them, or keeps the last.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeSeries {
    samples: Samples,
    repeats: bool,
    /// The integral up to each sample's start, and to the end.
    integrals: Vec<f64>,
}

/// The sample that holds at some time.
struct Span {
    cycles: u64,
    position: usize,
    start: Time,
    end: Time,
}

impl TimeSeries {
    /// From samples that start at time 0.
    pub fn new(samples: Samples, repeats: bool) -> TimeSeries {
        let mut integrals = vec![0.0];
        for (position, value) in samples.values.iter().enumerate() {
            let length = Duration::between(samples.start(position), samples.start(position + 1));
            integrals.push(integrals[position] + value * length.seconds());
        }
        TimeSeries { samples, repeats, integrals }
    }

    /// The same value throughout.
    pub fn constant(value: f64) -> TimeSeries {
        TimeSeries::new(Samples::every(Duration::FOREVER, vec![value]), true)
    }

    /// When its data runs out, unless it repeats.
    pub fn end(&self) -> Option<Time> {
        (!self.repeats).then(|| self.samples.end())
    }

    /// The value at `time`, and when the next takes over.
    pub fn step_at(&self, time: Time) -> (f64, Time) {
        let span = self.span_at(time);
        (self.samples.values[span.position], span.end)
    }

    /// The integral from one time to a later one, in the value's unit times seconds.
    pub fn integral(&self, from: Time, to: Time) -> f64 {
        let first = self.span_at(from);
        let part = |span: &Span, from, to| {
            self.samples.values[span.position] * Duration::between(from, to).seconds()
        };
        if to <= first.end {
            return part(&first, from, to);
        }
        let last = self.span_at(to);
        let cycles = (last.cycles - first.cycles) as f64 * self.integrals[self.samples.values.len()];
        let between = cycles + self.integrals[last.position] - self.integrals[first.position + 1];
        part(&first, from, first.end) + between + part(&last, last.start, to)
    }

    fn span_at(&self, time: Time) -> Span {
        let period = self.samples.end().nanos();
        let cycles = if self.repeats { time.nanos() / period } else { 0 };
        let offset = cycles * period;
        let position = self.samples.position(Time::from_nanos(time.nanos() - offset));
        let holds_for_ever = !self.repeats && position + 1 == self.samples.values.len();
        let end =
            if holds_for_ever { Time::NEVER } else { self.samples.start(position + 1).plus_nanos(offset) };
        Span { cycles, position, start: self.samples.start(position).plus_nanos(offset), end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(count: u64) -> Time {
        Time::from_nanos(count * 1_000_000_000)
    }

    #[test]
    fn an_integral_is_the_sum_second_by_second() {
        let by_second = [3.0, 3.0, -1.0, 7.0, 7.0, 7.0];
        let rows = [(second(0), 3.0), (second(2), -1.0), (second(3), 7.0)];
        for repeats in [false, true] {
            let series = TimeSeries::new(Samples::at(rows.into_iter(), second(6)), repeats);
            let value = |at: u64| by_second[if repeats { at % 6 } else { at.min(5) } as usize];
            for from in 0..20 {
                assert_eq!(series.step_at(second(from)).0, value(from));
                for to in from..20 {
                    assert_eq!(series.integral(second(from), second(to)), (from..to).map(value).sum::<f64>());
                }
            }
        }
        assert_eq!(TimeSeries::constant(2.0).integral(second(5), second(1_000_005)), 2e6);
    }
}
