//! Autoscalers: how many VMs an elastic group should have.

mod on_demand;
mod queue_length;
mod schedule;
mod target_utilization;

use cumulo_model::units::Duration;
use cumulo_model::{Problem, Time};
use cumulo_sim::elasticity::{Autoscaler, NextCheck};

use crate::{PolicyKind, Registry};

impl PolicyKind for dyn Autoscaler {
    const NAME: &'static str = "autoscaler";
    const PATH: &'static str = "platform.datacenters.*.vms.*.autoscale.policy";
}

pub(crate) fn register(registry: &mut Registry) {
    registry.register(
        "on-demand",
        "Starts a VM when work waits, and releases it when idle",
        on_demand::build,
    );
    registry.register("queue-length", "Adds VMs for the work that waits at each check", queue_length::build);
    registry.register(
        "target-utilization",
        "Sizes the group so that a set share of its slots is held",
        target_utilization::build,
    );
    registry.register("schedule", "Follows a timetable, once or repeating", schedule::build);
}

/// Checks at a fixed period.
#[derive(Clone, Copy, Debug)]
struct Period(Duration);

impl Period {
    const DEFAULT: Duration = Duration(60_000_000_000);

    fn new(every: Duration) -> Result<Period, Problem> {
        // Finer checks would swamp the run with events, and no real autoscaler makes them.
        const SHORTEST: Duration = Duration(1_000_000);
        if every < SHORTEST {
            return Err(Problem::new(format!("`every` must be at least {SHORTEST}"))
                .help("to react at once, use `on-demand`"));
        }
        Ok(Period(every))
    }

    fn after(self, now: Time) -> NextCheck {
        NextCheck::At(now + self.0)
    }
}
