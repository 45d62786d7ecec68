//! When to cut a worker's cubes again.

use cumulo_model::Problem;
use cumulo_model::units::Duration;
use cumulo_sim::index::{Maintenance, Update};
use schemars::JsonSchema;
use serde::Deserialize;

const MINUTE: Duration = Duration(60_000_000_000);

/// An update saves (Δv / v) · nq queries a second and costs mt / qt of them, so it has paid for itself
/// after ΔT = (mt · v) / (qt · Δv · nq).
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BenefitCost {
    /// The longest wait, and the wait when an update saved nothing. The default is 1 min.
    max_wait: Option<Duration>,
}

impl BenefitCost {
    pub(super) fn validated(self) -> Result<BenefitCost, Problem> {
        above_zero("max_wait", self.max_wait).map(|()| self)
    }
}

impl Maintenance for BenefitCost {
    fn wait(&mut self, update: &Update) -> Option<Duration> {
        let longest = self.max_wait.unwrap_or(MINUTE);
        let cost = update.duration.seconds() / update.query_time.seconds();
        let saved_per_second = update.shrinkage / update.volume * update.query_rate.0;
        // With v, Δv, nq or qt of 0, this is infinite or not a number.
        let seconds = cost / saved_per_second;
        Some(if seconds.is_finite() { Duration::from_seconds(seconds).min(longest) } else { longest })
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Periodic {
    /// The time from an update to the next check, and between checks. The default is 1 min.
    every: Option<Duration>,
}

impl Periodic {
    pub(super) fn validated(self) -> Result<Periodic, Problem> {
        above_zero("every", self.every).map(|()| self)
    }
}

impl Maintenance for Periodic {
    fn wait(&mut self, _: &Update) -> Option<Duration> {
        Some(self.every.unwrap_or(MINUTE))
    }
}

#[derive(Clone)]
pub(super) struct Never;

impl Maintenance for Never {
    fn wait(&mut self, _: &Update) -> Option<Duration> {
        None
    }
}

fn above_zero(key: &str, wait: Option<Duration>) -> Result<(), Problem> {
    if wait == Some(Duration::ZERO) { Err(Problem::new(format!("`{key}` must be above 0"))) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use cumulo_model::units::Rate;

    use super::*;

    const UPDATE: Update = Update {
        volume: 30.0,
        shrinkage: 12.0,
        duration: Duration(200_000_000),
        query_time: Duration(2_000_000),
        query_rate: Rate(50.0),
    };

    fn wait(update: Update) -> f64 {
        BenefitCost { max_wait: None }.wait(&update).unwrap().seconds()
    }

    #[test]
    fn the_wait_is_that_of_a_worked_example() {
        // The update cost 200 ms / 2 ms = 100 queries, and saves 12/30 of 50, or 20, each second.
        assert_eq!(wait(UPDATE), 5.0);
    }

    #[test]
    fn an_update_that_saves_little_or_nothing_waits_the_maximum() {
        assert_eq!(wait(Update { shrinkage: 0.0, ..UPDATE }), 60.0);
        assert_eq!(wait(Update { shrinkage: 0.001, ..UPDATE }), 60.0);
        assert_eq!(wait(Update { volume: 0.0, shrinkage: 0.0, ..UPDATE }), 60.0);
        assert_eq!(wait(Update { query_rate: Rate(0.0), ..UPDATE }), 60.0);
        assert_eq!(wait(Update::default()), 60.0);
    }
}
