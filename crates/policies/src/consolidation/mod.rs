//! Consolidation: which VMs to move, so that few hosts are on and few are overloaded.

mod classic;
mod headroom;
mod plan;

use cumulo_model::units::Duration;
use cumulo_model::{Problem, Stream};
use cumulo_sim::hosts::{Checks, Consolidation, Move, SiteView};

pub use plan::{Plan, PlannedHost};

use crate::{NoParameters, PolicyKind, Registry};

const DEFAULT_EVERY: Duration = Duration(300_000_000_000);

impl PolicyKind for dyn Consolidation {
    const NAME: &'static str = "consolidation";
    const PATH: &'static str = "policies.consolidation";
}

pub(crate) fn register(registry: &mut Registry) {
    registry.register::<dyn Consolidation, NoParameters>("none", "Moves no VM", |_| Ok(Box::new(Stay)));
    registry.register(
        "classic",
        "Beloglazov and Buyya's detectors and selectors, as in CloudSim's power examples",
        classic::build,
    );
    registry.register("headroom", "Packs by each VM's mean and variance, and moves few VMs", headroom::build);
}

#[derive(Clone)]
struct Stay;

impl Consolidation for Stay {
    fn checks(&self) -> Option<Checks> {
        None
    }

    fn moves(&mut self, _: &SiteView, _: &mut Stream) -> Vec<Move> {
        Vec::new()
    }
}

fn checks(first: Duration, every: Duration) -> Result<Checks, Problem> {
    // Finer checks would swamp the run with events.
    const SHORTEST: Duration = Duration(1_000_000);
    if every < SHORTEST {
        return Err(Problem::new(format!("`every` must be at least {SHORTEST}")));
    }
    Ok(Checks { first, every })
}

/// A value as a key to sort by, in which those that differ only by rounding are almost always equal.
fn rounded(value: f64) -> i128 {
    libm::round(value / cumulo_sim::hosts::TOLERANCE) as i128
}
