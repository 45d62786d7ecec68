//! Allocation: which host a VM starts on.

mod best_fit;
mod first_fit;
mod spread;

use cumulo_sim::hosts::{Allocation, Fitting, HostIndex, TOLERANCE};

use crate::{NoParameters, PolicyKind, Registry};

impl PolicyKind for dyn Allocation {
    const NAME: &'static str = "allocation";
    const PATH: &'static str = "policies.allocation";
}

pub(crate) fn register(registry: &mut Registry) {
    add(registry, "first-fit", "Takes the first host that fits", first_fit::FirstFit);
    add(registry, "best-fit", "Takes the host with the least size unreserved", best_fit::BestFit);
    add(registry, "spread", "Takes the host with the least share of its size reserved", spread::Spread);
}

fn add(
    registry: &mut Registry,
    name: &'static str,
    summary: &'static str,
    policy: impl Allocation + Copy + Sync + 'static,
) {
    registry.register::<dyn Allocation, NoParameters>(name, summary, move |_| Ok(Box::new(policy)));
}

/// The first of the hosts with the least score, which goes by a host's group and what is reserved on it.
fn least(hosts: Fitting, score: impl Fn(HostIndex) -> f64) -> Option<HostIndex> {
    let mut best = None;
    let mut least = f64::INFINITY;
    for host in hosts.distinct() {
        let own = score(host);
        if own < least - TOLERANCE {
            best = Some(host);
            least = own;
        }
    }
    best
}
