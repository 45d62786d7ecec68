//! A timetable of sizes.

use cumulo_model::Problem;
use cumulo_model::timetable::Timetable;
use cumulo_model::units::Duration;
use cumulo_sim::elasticity::Autoscaler;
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
            return Ok(Box::new(Timetable { steps: vec![(Duration::ZERO, last.vms)], repeat: None }));
        }
    }
    let steps = schedule.steps.iter().map(|step| (step.at, step.vms)).collect();
    Ok(Box::new(Timetable { steps, repeat: schedule.repeat }))
}
