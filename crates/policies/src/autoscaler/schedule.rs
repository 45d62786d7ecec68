//! A timetable of sizes.

use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time};
use cumulo_sim::elasticity::{Autoscaler, GroupView, NextCheck};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    /// When the leases begin or end. VMs take work once they have booted.
    at: Duration,
    /// How many VMs the group has from then on.
    vms: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Schedule {
    /// The sizes, in order of time: [{at: 8 h, vms: 10}, {at: 18 h, vms: 2}].
    steps: Vec<Step>,
    /// The timetable starts again after this long, and its last step holds until its first.
    repeat: Option<Duration>,
}

pub(super) fn build(schedule: Schedule) -> Result<Box<dyn Autoscaler>, Problem> {
    let Some(last) = schedule.steps.last() else { return Err(Problem::new("a schedule needs a step")) };
    if !schedule.steps.is_sorted_by(|earlier, later| earlier.at < later.at) {
        return Err(Problem::new("each step must be later than the one before"));
    }
    if let Some(repeat) = schedule.repeat {
        if repeat <= last.at.max(Duration(1_000_000)) {
            return Err(Problem::new(format!(
                "`repeat` must be over 1 ms, and after the last step at {}",
                last.at
            )));
        }
        if schedule.steps.iter().all(|step| step.vms == last.vms) {
            let steps = vec![Step { at: Duration::ZERO, vms: last.vms }];
            return Ok(Box::new(Schedule { steps, repeat: None }));
        }
    }
    Ok(Box::new(schedule))
}

impl Schedule {
    /// When the current round began, and how many of its steps have passed.
    fn place(&self, now: Time) -> (Time, usize) {
        let into_round = self.repeat.map_or(now.nanos(), |repeat| now.nanos() % repeat.0);
        (
            Time::from_nanos(now.nanos() - into_round),
            self.steps.partition_point(|step| step.at.0 <= into_round),
        )
    }
}

impl Autoscaler for Schedule {
    fn target(&mut self, group: &GroupView) -> u32 {
        let passed = &self.steps[..self.place(group.now).1];
        passed.last().or(self.repeat.and(self.steps.last())).map_or(0, |step| step.vms)
    }

    fn next_check(&self, now: Time) -> NextCheck {
        let (round, passed) = self.place(now);
        match (self.steps.get(passed), self.repeat) {
            (Some(step), _) => NextCheck::At(round + step.at),
            (None, Some(repeat)) => NextCheck::At(round + repeat + self.steps[0].at),
            (None, None) => NextCheck::Never,
        }
    }
}
