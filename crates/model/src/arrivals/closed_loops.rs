//! Closed clients of workloads whose requests are drawn and numbered before the run.

use std::ops::Range;

use super::ArrivalGenerator;
use crate::{KeyPath, Problem, Time};

#[derive(Clone, Debug)]
struct ClosedLoop {
    requests: Range<usize>,
    generator: ArrivalGenerator,
    path: KeyPath,
}

/// Hands each client the next request of its series when its last one has ended.
#[derive(Clone, Debug, Default)]
pub struct ClosedLoops(Vec<ClosedLoop>);

impl ClosedLoops {
    /// Adds the series that the scenario gives at `path`. Each client's first request is taken at once.
    pub fn add(&mut self, requests: Range<usize>, mut generator: ArrivalGenerator, path: KeyPath) {
        while generator.next().is_some() {}
        let position = self.0.partition_point(|other| other.requests.end <= requests.start);
        self.0.insert(position, ClosedLoop { requests, generator, path });
    }

    fn position_of(&self, request: usize) -> Option<usize> {
        let position = self.0.partition_point(|series| series.requests.end <= request);
        self.0.get(position)?.requests.contains(&request).then_some(position)
    }

    /// Whether a request is in a closed series, and no client has taken it yet.
    pub fn is_untaken(&self, request: usize) -> bool {
        let Some(position) = self.position_of(request) else { return false };
        let series = &self.0[position];
        request >= series.requests.start + series.generator.made()
    }

    /// A request has ended at `now`. Returns the one that its client takes next, and when that arrives.
    pub fn answer(&mut self, request: usize, now: Time) -> Result<Option<(usize, Time)>, Problem> {
        let Some(position) = self.position_of(request) else { return Ok(None) };
        let ClosedLoop { requests, generator, path } = &mut self.0[position];
        let next = requests.start + generator.made();
        generator.answer(now);
        match generator.next() {
            Some(_) if next == requests.end => {
                let message =
                    format!("the clients got through all {} that were drawn for them", requests.len());
                Err(Problem::at(path.key("arrivals"), message).help("add a `count`"))
            }
            time => Ok(time.map(|time| (next, time))),
        }
    }
}
