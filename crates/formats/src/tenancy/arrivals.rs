//! A tenant's `arrivals`, and the `changes` to them.

use cumulo_model::arrivals::Arrivals;
use cumulo_model::{KeyPath, Problem, Time};

use super::{Change, Entry, Traffic, within};
use crate::Context;
use crate::arrivals::{WrittenArrivals, above_zero};

/// The entry's arrivals with their changes, its tenants and its classes.
pub(super) fn resolve(entry: &Entry, path: &KeyPath, context: &mut Context) -> Result<Traffic, Problem> {
    let classes = entry.classes(path, context)?;
    let here = path.key("arrivals");
    match &entry.arrivals {
        WrittenArrivals::Replay(replay) => {
            return changed(replay.traffic(entry, classes, path, context)?, entry, path);
        }
        WrittenArrivals::Every(gap) => _ = above_zero(gap.mean(), here.key("every"))?,
        WrittenArrivals::Bursts { every, .. } => {
            _ = above_zero(every.mean(), here.key("bursts").key("every"))?
        }
        WrittenArrivals::At(_) if entry.skew.is_some_and(|skew| skew != 0.0) => {
            return Err(Problem::at(path.key("skew"), "listed arrivals have no rate to skew"));
        }
        _ => {}
    }
    let arrivals = entry.arrivals.resolve(&here, context)?;
    if entry.duration.is_none() && !matches!(arrivals, Arrivals::Listed(_)) {
        let problem = Problem::at(path.clone(), format!("the arrivals of `{}` never stop", entry.name));
        return Err(problem.help("add a `duration`, such as `1 h`"));
    }
    if classes.is_empty() {
        return Err(no_queries(entry, path));
    }
    changed(Traffic { arrivals, log: None, tenants: entry.counted_tenants(path)?, classes }, entry, path)
}

pub(super) fn no_queries(entry: &Entry, path: &KeyPath) -> Problem {
    Problem::at(path.clone(), format!("nothing says what the queries of `{}` need", entry.name))
        .help("add `queries`, as in [{name: read, cpu: 10 ms}], or a `mix`: `tpc-c` or `ycsb`")
}

fn changed(mut traffic: Traffic, entry: &Entry, path: &KeyPath) -> Result<Traffic, Problem> {
    let first_pace = match &traffic.arrivals {
        Arrivals::Poisson { pace, .. } => *pace.at(Time::ZERO),
        _ => 1.0,
    };
    for (change, path) in entry.changes_in_order(path) {
        apply(change, first_pace, &mut traffic.arrivals, path)?;
    }
    Ok(traffic)
}

fn apply(change: &Change, first_pace: f64, arrivals: &mut Arrivals, path: KeyPath) -> Result<(), Problem> {
    let time = Time::ZERO + change.at;
    let (first_rate, pace) = match arrivals {
        Arrivals::Poisson { rate, pace, .. } => (rate.0, Some(pace)),
        Arrivals::Bursts { size, gap, pace } => (f64::from(*size) / gap.mean().seconds(), Some(pace)),
        _ => (0.0, None),
    };
    match (pace, change.rate, change.load, change.clients) {
        (_, None, None, None) if change.sla.is_some() => {}
        (_, None, None, None) => {
            let problem = Problem::at(path, "this changes nothing");
            return Err(problem.help("add `rate`, `load`, `clients` or `sla`"));
        }
        (Some(pace), Some(rate), None, None) => pace.set_from(time, rate.0 / first_rate),
        (Some(pace), None, Some(load), None) => {
            pace.set_from(time, first_pace * within(load, 0.0, 1e9, path.key("load"))?);
        }
        (Some(_), ..) => {
            return Err(Problem::at(path, "these arrivals change by either `rate` or `load`"));
        }
        (None, rate, load, clients) => match (arrivals, rate, load, clients) {
            (Arrivals::Clients { count, .. }, None, None, Some(clients)) => count.set_from(time, clients),
            (Arrivals::Clients { .. }, ..) => {
                let problem = Problem::at(path, "closed clients have no rate of their own");
                return Err(problem.help("change their number with `clients`"));
            }
            _ => return Err(Problem::at(path, "with listed or replayed arrivals only the `sla` can change")),
        },
    }
    Ok(())
}
