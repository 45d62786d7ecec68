//! A value over time, kept small enough to draw.

use cumulo_model::Time;
use cumulo_model::outcome::Series;

const MAX_STEPS: usize = 1024;

/// A step function. Past a thousand steps, neighbours merge into their mean over time.
#[derive(Clone, Debug, Default)]
pub struct Gauge {
    /// Each value holds from its time on. The last is the current value, and is never merged.
    steps: Vec<(Time, f64)>,
    /// A step is merged into the one before while that is shorter than this many nanoseconds.
    shortest: u64,
}

impl Gauge {
    /// The value from `now` on.
    pub fn set(&mut self, now: Time, value: f64) {
        if self.steps.last().is_some_and(|&(_, last)| last == value) {
            return;
        }
        self.push(now, value);
        while self.steps.len() > MAX_STEPS {
            self.shortest = (2 * self.shortest).max(now.nanos() / MAX_STEPS as u64).max(1);
            for (time, value) in std::mem::take(&mut self.steps) {
                self.push(time, value);
            }
        }
    }

    fn push(&mut self, now: Time, value: f64) {
        match &mut self.steps[..] {
            [.., last] if last.0 == now => {
                self.steps.pop();
            }
            [.., before, last] if last.0.nanos_since(before.0) < self.shortest => {
                let weight = now.nanos_since(last.0) as f64 / now.nanos_since(before.0) as f64;
                before.1 += (last.1 - before.1) * weight;
                self.steps.pop();
            }
            _ => {}
        }
        self.steps.push((now, value));
    }

    /// The steps up to `end`, in seconds, with each value divided by `unit`.
    pub fn series(&self, name: &str, end: Time, unit: f64) -> Series {
        let closing = self.steps.last().filter(|last| last.0 < end).map(|last| (end, last.1));
        let points =
            self.steps.iter().copied().chain(closing).map(|(time, value)| (time.seconds(), value / unit));
        Series { name: name.to_owned(), points: points.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_keeps_the_area() {
        let mut gauge = Gauge::default();
        for second in 0..100_000 {
            gauge.set(Time::from_nanos(second * 1_000_000_000), (second % 10) as f64);
        }
        let points = gauge.series("load", Time::from_nanos(100_000 * 1_000_000_000), 1.0).points;
        let area: f64 = points.windows(2).map(|pair| pair[0].1 * (pair[1].0 - pair[0].0)).sum();
        assert!(points.len() <= MAX_STEPS + 1);
        approx::assert_relative_eq!(area, 450_000.0, max_relative = 1e-9);
    }
}
