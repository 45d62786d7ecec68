//! The policies that give tenants' queries their workers.

mod fair;
mod least_loaded;
mod mtdrsm;
mod on_arrival;
mod queues;
mod static_shares;
mod triage;

use cumulo_sim::tenancy::Dispatcher;

use crate::{NoParameters, PolicyKind, Registry};
use fair::Fair;
use least_loaded::LeastLoaded;
use mtdrsm::Mtdrsm;
use on_arrival::{OnArrival, Rule};
use triage::Triage;

impl PolicyKind for dyn Dispatcher {
    const NAME: &'static str = "dispatcher";
    const PATH: &'static str = "policies.dispatcher";
}

fn plain<D: Dispatcher + 'static>(
    registry: &mut Registry,
    name: &'static str,
    summary: &'static str,
    build: fn() -> D,
) {
    registry.register::<dyn Dispatcher, _>(name, summary, move |_: NoParameters| Ok(Box::new(build())));
}

/// `least-loaded` itself, whatever a registry calls so. It orders the queries of a caller who chooses their workers.
pub fn oldest_first() -> Box<dyn Dispatcher> {
    Box::<least_loaded::LeastLoaded>::default()
}

pub(crate) fn register(registry: &mut Registry) {
    plain(
        registry,
        "least-loaded",
        "One queue; the worker with the smallest share of its slots in use",
        LeastLoaded::default,
    );
    registry.register::<dyn Dispatcher, _>(
        "mtdrsm",
        "Queues by CPU, I/O and memory; the worker least loaded on the query's own resource",
        |parameters| Ok(Box::new(Mtdrsm::new(parameters))),
    );
    plain(
        registry,
        "static",
        "Workers are dealt to tenants in fixed shares, each with its own queue",
        || LeastLoaded::confined_by(static_shares::deal),
    );
    plain(registry, "round-robin", "Each arrival joins the next worker's queue", || {
        OnArrival::new(Rule::RoundRobin)
    });
    plain(registry, "random", "Each arrival joins a random worker's queue", || OnArrival::new(Rule::Random));
    plain(registry, "power-of-two", "Each arrival joins the less loaded of two random workers", || {
        OnArrival::new(Rule::PowerOfTwo)
    });
    plain(registry, "fair", "Weighted dominant resource fairness between tenants", Fair::default);
    registry.register::<dyn Dispatcher, _>(
        "triage",
        "Nearest deadline first and late queries last, with room kept for short ones",
        |parameters| Ok(Box::new(Triage::new(parameters)?)),
    );
}
