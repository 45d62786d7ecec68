//! Grows with the work that waits.

use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time};
use cumulo_sim::elasticity::{Autoscaler, GroupView, NextCheck};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Period;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The time between checks.
    every: Duration,
    /// How many requests may wait for each slot before more VMs are leased.
    backlog: f64,
    /// How long a VM that is not wanted may be idle before it is released.
    idle: Duration,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters { every: Period::DEFAULT, backlog: 0.0, idle: Duration::ZERO }
    }
}

#[derive(Clone)]
struct QueueLength {
    period: Period,
    backlog: f64,
    idle: Duration,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Autoscaler>, Problem> {
    let Parameters { every, backlog, idle } = parameters;
    if backlog < 0.0 {
        return Err(Problem::new("`backlog` cannot be negative"));
    }
    Ok(Box::new(QueueLength { period: Period::new(every)?, backlog, idle }))
}

impl Autoscaler for QueueLength {
    fn target(&mut self, group: &GroupView) -> u32 {
        // With no backlog allowed, this is a VM for all work, running or waiting.
        let wanted = libm::ceil(f64::from(group.vms_for_all_work()) / (1.0 + self.backlog)) as u32;
        // Under short requests one glance can catch a lull, so the group keeps what it has used since the last.
        let used = libm::ceil(group.mean_load - 1e-9) as u32;
        wanted.max(used.min(group.open + group.booting))
    }

    fn next_check(&self, now: Time) -> NextCheck {
        self.period.after(now)
    }

    fn linger(&self) -> Duration {
        self.idle
    }
}
