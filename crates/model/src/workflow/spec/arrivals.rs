//! A stream of arrivals of one workflow.

use crate::Stream;
use crate::units::{Duration, Varying};

/// The most times that one workflow may be submitted.
pub const MOST_ARRIVALS: usize = 1_000_000;

/// When a workflow is submitted, counted from its start.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkflowArrivals {
    timing: Timing,
    count: usize,
    duration: Duration,
}

#[derive(Clone, Debug, PartialEq)]
enum Timing {
    Poisson { mean_gap_nanos: f64 },
    Every(Varying<Duration>),
    At(Vec<Duration>),
}

impl WorkflowArrivals {
    /// At random, with this many a second on average, which is above 0.
    pub fn poisson(rate: f64) -> WorkflowArrivals {
        WorkflowArrivals::new(Timing::Poisson { mean_gap_nanos: 1e9 / rate })
    }

    /// At the start, and then after each gap.
    pub fn every(gap: Varying<Duration>) -> WorkflowArrivals {
        WorkflowArrivals::new(Timing::Every(gap))
    }

    /// At these times, in any order.
    pub fn at(mut times: Vec<Duration>) -> WorkflowArrivals {
        times.sort_unstable();
        WorkflowArrivals::new(Timing::At(times))
    }

    fn new(timing: Timing) -> WorkflowArrivals {
        WorkflowArrivals { timing, count: usize::MAX, duration: Duration::FOREVER }
    }

    /// Stops after `count` arrivals or before `duration`, whichever comes first.
    pub fn until(self, count: Option<u32>, duration: Option<Duration>) -> WorkflowArrivals {
        let count = count.map_or(self.count, |count| count as usize);
        WorkflowArrivals { count, duration: duration.unwrap_or(self.duration), ..self }
    }

    /// About how many there are.
    pub fn expected(&self) -> f64 {
        let span = self.duration.0 as f64;
        let in_time = match &self.timing {
            Timing::Poisson { mean_gap_nanos } => span / mean_gap_nanos,
            Timing::Every(gap) => (span / gap.mean().0 as f64).ceil(),
            Timing::At(times) => times.partition_point(|&time| time < self.duration) as f64,
        };
        in_time.min(self.count as f64)
    }

    pub(super) fn delays(&self, stream: &mut Stream) -> impl Iterator<Item = Duration> {
        let mut last = Duration::ZERO;
        let next = move |number: usize| {
            last = match &self.timing {
                Timing::Poisson { mean_gap_nanos } => {
                    last + Duration::from_seconds(stream.exponential() * mean_gap_nanos / 1e9)
                }
                Timing::Every(_) if number == 0 => last,
                Timing::Every(gap) => last + gap.sample(stream),
                Timing::At(times) => *times.get(number)?,
            };
            // Without a `duration`, an arrival past the clock's end is kept, so that the run reports it.
            (last < self.duration || self.duration == Duration::FOREVER).then_some(last)
        };
        (0..self.count).map_while(next)
    }
}
