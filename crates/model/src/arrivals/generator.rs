//! Draws the times of a series of requests, one after another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Arrivals;
use crate::units::{Duration, Varying};
use crate::{Stream, Time};

/// Arrivals with a beginning and an end.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Their times count from `start`.
    pub arrivals: Arrivals,
    /// When they begin.
    pub start: Time,
    /// They stop after this many.
    pub count: Option<usize>,
    /// They stop before this long after `start`.
    pub duration: Option<Duration>,
}

impl Series {
    /// `count` requests from time 0.
    pub fn counted(arrivals: Arrivals, count: usize) -> Series {
        Series { arrivals, start: Time::ZERO, count: Some(count), duration: None }
    }

    /// `count` requests at time 0.
    pub fn at_once(count: usize) -> Series {
        Series::counted(Arrivals::every(Varying::default()), count)
    }

    /// About how many requests there are. Closed clients with a `duration` may well submit more.
    pub fn expected_count(&self) -> f64 {
        let in_time = self.arrivals.expected_count(self.until());
        match self.count {
            Some(count) if self.arrivals.is_closed() && self.duration.is_none() => count as f64,
            Some(count) => in_time.min(count as f64),
            None => in_time,
        }
    }

    /// Draws its times from `stream`.
    pub fn generator(&self, stream: Stream) -> ArrivalGenerator {
        let mut generator =
            ArrivalGenerator { series: self.clone(), stream, due: BinaryHeap::new(), made: 0 };
        let sources = match &self.arrivals {
            Arrivals::Clients { count, .. } => *count.at(Time::ZERO),
            _ => 1,
        };
        for _ in 0..sources {
            let first = self.arrivals.first(1.0, self.until(), &mut generator.stream);
            generator.expect(first);
        }
        generator
    }

    fn until(&self) -> Time {
        self.duration.map_or(Time::NEVER, |duration| Time::ZERO + duration)
    }
}

/// The times of a [`Series`], ascending. With closed clients it runs dry until one has its answer.
#[derive(Clone, Debug)]
pub struct ArrivalGenerator {
    series: Series,
    stream: Stream,
    /// Counted from the start: the next open arrival, or the next of each client that is thinking.
    due: BinaryHeap<Reverse<Time>>,
    made: usize,
}

impl Default for ArrivalGenerator {
    fn default() -> ArrivalGenerator {
        Series::at_once(0).generator(Stream::new(0, ""))
    }
}

impl ArrivalGenerator {
    /// How many times it has given.
    pub fn made(&self) -> usize {
        self.made
    }

    /// The next time, as far as it is known.
    pub fn peek(&self) -> Option<Time> {
        if self.series.count == Some(self.made) {
            return None;
        }
        self.due.peek().map(|due| self.series.start.plus_nanos(due.0.nanos()))
    }

    /// A request has ended at `now`. Returns when its client, if it has one, may submit again.
    pub fn answer(&mut self, now: Time) -> Option<Time> {
        let Series { arrivals, start, count, .. } = &self.series;
        if !arrivals.is_closed() || *count == Some(self.made) {
            return None;
        }
        let ended = Time::from_nanos(now.nanos_since(*start));
        let again = arrivals.after(ended, self.made, 1.0, Time::NEVER, &mut self.stream);
        self.expect(again).map(|time| self.series.start.plus_nanos(time.nanos()))
    }

    /// Returns `time` unless the series has stopped by then.
    fn expect(&mut self, time: Option<Time>) -> Option<Time> {
        // Without a `duration`, an arrival past the clock's end is kept, so that the run reports it.
        let time = time.filter(|&time| time < self.series.until() || self.series.duration.is_none())?;
        self.due.push(Reverse(time));
        Some(time)
    }
}

impl Iterator for ArrivalGenerator {
    type Item = Time;

    fn next(&mut self) -> Option<Time> {
        let time = self.peek()?;
        let Reverse(last) = self.due.pop()?;
        self.made += 1;
        let following = match &self.series.arrivals {
            Arrivals::Clients { .. } => None,
            Arrivals::Bursts { size, .. } if !self.made.is_multiple_of(*size as usize) => Some(last),
            open => open.after(last, self.made, 1.0, self.series.until(), &mut self.stream),
        };
        self.expect(following);
        Some(time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Steps;

    fn generator(arrivals: Arrivals, count: Option<usize>, duration: Option<u64>) -> ArrivalGenerator {
        let series =
            Series { arrivals, start: Time::from_nanos(100), count, duration: duration.map(Duration) };
        series.generator(Stream::new(1, "test"))
    }

    #[test]
    fn bursts_stop_at_the_count_or_before_the_duration() {
        let times = |count, duration| {
            let gap = Varying::Constant(Duration(10));
            let bursts = Arrivals::Bursts { size: 2, gap, pace: Steps::constant(1.0) };
            Vec::from_iter(generator(bursts, count, duration).map(Time::nanos))
        };
        assert_eq!(times(Some(5), None), [100, 100, 110, 110, 120]);
        assert_eq!(times(Some(5), Some(20)), [100, 100, 110, 110]);
    }

    #[test]
    fn a_client_comes_back_after_its_answer_and_its_thought() {
        let clients = Arrivals::Clients { count: Steps::constant(2), think: Varying::Constant(Duration(5)) };
        let mut generator = generator(clients, None, Some(30));
        assert_eq!(Vec::from_iter(generator.by_ref().map(Time::nanos)), [100, 100]);
        assert_eq!(generator.answer(Time::from_nanos(124)), Some(Time::from_nanos(129)));
        assert_eq!(generator.answer(Time::from_nanos(125)), None);
        assert_eq!(Vec::from_iter(generator.map(Time::nanos)), [129]);
    }
}
