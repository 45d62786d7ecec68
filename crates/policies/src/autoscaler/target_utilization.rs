//! Keeps a set share of the group's slots held.

use std::collections::VecDeque;

use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time};
use cumulo_sim::elasticity::{Autoscaler, GroupView, NextCheck};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Period;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The share of slots to keep held, above 0 and below 1.
    target: f64,
    /// The time between checks.
    every: Duration,
    /// The group shrinks only to the largest size that it has wanted within this time.
    cooldown: Duration,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters { target: 0.7, every: Period::DEFAULT, cooldown: Duration::from_seconds(300.0) }
    }
}

#[derive(Clone)]
struct TargetUtilization {
    target: f64,
    period: Period,
    cooldown: Duration,
    /// The sizes wanted within the cooldown that no later one has reached, so the first is the largest.
    recent: VecDeque<(Time, u32)>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Autoscaler>, Problem> {
    let Parameters { target, every, cooldown } = parameters;
    if target <= 0.0 || target >= 1.0 {
        return Err(Problem::new(format!("`target` is {target}, but must be above 0 and below 1"))
            .help("write 70% as 0.7; at 1 a full group would never grow"));
    }
    Ok(Box::new(TargetUtilization { target, period: Period::new(every)?, cooldown, recent: VecDeque::new() }))
}

impl Autoscaler for TargetUtilization {
    fn target(&mut self, group: &GroupView) -> u32 {
        // The hair keeps a load of exactly the target from rounding up to one VM more.
        let for_load = libm::ceil(group.mean_load / self.target - 1e-9) as u32;
        // An empty group has no load to measure, so waiting work gets it its first VM.
        let wanted = for_load.max(u32::from(group.waiting_slots > 0));
        self.recent.retain(|&(time, size)| size > wanted && time + self.cooldown > group.now);
        self.recent.push_back((group.now, wanted));
        self.recent[0].1
    }

    fn max_growth(&self, size: u32) -> u32 {
        u32::from(size == 0)
    }

    fn next_check(&self, now: Time) -> NextCheck {
        self.period.after(now)
    }
}
