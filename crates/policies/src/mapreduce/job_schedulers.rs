//! Which job gets a free slot.

use cumulo_model::units::Duration;
use cumulo_sim::mapreduce::{JobScheduler, JobView, Locality};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone)]
pub(super) struct Fifo;

impl JobScheduler for Fifo {
    fn rank(&mut self, job: &JobView) -> u64 {
        job.job.submit.nanos()
    }
}

#[derive(Clone)]
pub(super) struct Fair;

impl JobScheduler for Fair {
    fn rank(&mut self, job: &JobView) -> u64 {
        job.running.into()
    }
}

/// Delay scheduling with two levels, after Zaharia et al. (2010).
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Delay {
    /// How long a job waits for a VM with a copy before it takes one in a rack with a copy. The default is 5 s.
    node_wait: Duration,
    /// How much longer it waits before it takes any VM. The default is 5 s.
    rack_wait: Duration,
}

impl Default for Delay {
    fn default() -> Delay {
        Delay { node_wait: Duration::from_seconds(5.0), rack_wait: Duration::from_seconds(5.0) }
    }
}

impl JobScheduler for Delay {
    fn rank(&mut self, job: &JobView) -> u64 {
        Fair.rank(job)
    }

    /// A job waits only for the levels beyond that of its last map, so one wait serves a run of distant maps.
    fn wait(&mut self, job: &JobView, offered: Locality) -> Duration {
        let until = |locality| match locality {
            Locality::Node => Duration::ZERO,
            Locality::Rack => self.node_wait,
            Locality::Remote => self.node_wait + self.rack_wait,
        };
        until(offered) - until(job.last_locality)
    }
}
