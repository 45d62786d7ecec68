//! Arrivals that stop: after a `count`, at a `duration`, or when a workload's own list has run out.

use cumulo_model::arrivals::{Arrivals, MAX_CLIENTS, RateProfile, Series};
use cumulo_model::units::Duration;
use cumulo_model::{KeyPath, Problem, Time};

use super::WrittenArrivals;
use crate::Context;

/// Arrivals are drawn at a profile's peak rate, also through its quiet steps. This bounds those draws.
const MAX_DRAWS: f64 = 2e9;

impl WrittenArrivals {
    /// The series of the workflow or job at `owner`, which has these keys beside its `arrivals`.
    pub fn series(
        &self,
        start: Time,
        count: Option<u32>,
        duration: Option<Duration>,
        owner: &KeyPath,
        context: &mut Context,
    ) -> Result<Series, Problem> {
        let path = owner.key("arrivals");
        let arrivals = self.resolve(&path, context)?;
        if count.is_none() && duration.is_none() && !matches!(arrivals, Arrivals::Listed(_)) {
            let problem = Problem::at(path, "these arrivals would never end");
            return Err(problem.help("add a `count` or a `duration` beside `arrivals`"));
        }
        let series = Series { arrivals, start, count: count.map(|count| count as usize), duration };
        check(&series, path)?;
        Ok(series)
    }

    /// Arrivals, at `path`, for each of the `count` `things` that a workload lists.
    pub fn for_each_of(
        &self,
        count: usize,
        things: &str,
        path: KeyPath,
        context: &mut Context,
    ) -> Result<Arrivals, Problem> {
        let series = Series::counted(self.resolve(&path, context)?, count);
        if let Arrivals::Listed(times) = &series.arrivals {
            let is_log = matches!(self, WrittenArrivals::Replay(_));
            if times.len() < count || (times.len() > count && !is_log) {
                let source = if is_log { "the log" } else { "`at`" };
                let message = format!(
                    "{source} needs one time for each of the {count} {things}, and has {}",
                    times.len()
                );
                return Err(Problem::at(path, message));
            }
        }
        check(&series, path)?;
        Ok(series.arrivals)
    }

    /// The positions of `count` listed things in their order of arrival: with `at`, each has its own time.
    pub fn order_of(&self, count: usize) -> Vec<usize> {
        let mut order = Vec::from_iter(0..count);
        if let WrittenArrivals::At(times) = self {
            order.sort_by_key(|&position| times.get(position));
        }
        order
    }
}

fn check(series: &Series, path: KeyPath) -> Result<(), Problem> {
    match &series.arrivals {
        Arrivals::Poisson { pace, .. } if *pace.at(Time::ZERO) == 0.0 => {
            Err(Problem::at(path, "the rate of arrivals must be above 0").help("raise the rate"))
        }
        Arrivals::Poisson { rate, profile: profile @ RateProfile::Cycle { levels, step, .. }, .. } => {
            let quiet_steps = levels.iter().filter(|&&level| level < 1.0).count();
            let quiet = (*step * quiet_steps as f64).min(series.duration.unwrap_or(Duration::FOREVER));
            if profile.peak() * (rate.0 * quiet.seconds() + series.expected_count()) > MAX_DRAWS {
                let problem =
                    Problem::at(path, "this profile would take over 2 billion draws at its highest rate");
                return Err(problem.help("lower that rate, or shorten the `step`"));
            }
            Ok(())
        }
        Arrivals::Clients { count, .. } if !(1..=MAX_CLIENTS).contains(count.at(Time::ZERO)) => {
            let message = format!("there must be from 1 to {MAX_CLIENTS} clients");
            Err(Problem::at(path.key("clients").key("count"), message))
        }
        _ => Ok(()),
    }
}
