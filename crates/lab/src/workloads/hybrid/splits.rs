//! Fitting a plan with split queries to the platform, by simulating it.

use cumulo_model::hybrid::{Hybrid, Instance, Overheads, Plan, Share, Spend};
use cumulo_sim::RunError;
use cumulo_sim::hybrid::{Partition, Partitioner, Rehearsed, Shares, split};

use super::rehearsal::rehearse;
use crate::workloads::Setting;

/// The divisible queries' public shares are scaled in this many steps, which takes 8 simulations.
const STEPS: u64 = 256;
/// The public side is late if the run takes this many times as long as the private side's work.
const LATE: f64 = 1.01;

fn scaled(shares: &Shares, steps: u64, instance: &Instance) -> Shares {
    let scale = |(query, &share): (_, &Share)| match instance.queries[query].division {
        Some(_) => share.times(Share::ratio(steps, STEPS)),
        None => share,
    };
    shares.entries().map(scale).collect()
}

/// The fastest plan that holds. `whole` is one without split queries, made from the partitioner's `first`.
pub(super) fn plan(
    setting: Setting,
    hybrid: &Hybrid,
    partitioner: &mut dyn Partitioner,
    first: Partition,
    whole: Rehearsed,
) -> Result<Rehearsed, RunError> {
    let instance = &hybrid.instance;
    let plan = split(partitioner, Plan::with_public(instance, first.public));
    let mut best = whole;
    // Sensitive rows must not leave for a planned gain that their upload eats up.
    if plan.spend().cells > 0 {
        let discreet = Instance { limits: Spend { cells: 0, ..instance.limits }, ..instance.clone() };
        let start = Plan::with_public(&discreet, partitioner.partition(&discreet)?.public);
        best = fastest(setting, hybrid, best, split(partitioner, start).shares())?;
    }
    fastest(setting, hybrid, best, plan.shares())
}

/// The fastest of `best`, which holds, and of `shares` with as many rows taken home as its overheads call for.
///
/// Such a plan spends a limit to the last cent and ends both sides together, so any overhead upsets it.
fn fastest(
    setting: Setting,
    hybrid: &Hybrid,
    mut best: Rehearsed,
    shares: &Shares,
) -> Result<Rehearsed, RunError> {
    let instance = &hybrid.instance;
    let private_boot_ms = Overheads::new(hybrid, &setting.scenario.platform).private_boot_ms;
    let mut least_seconds = rehearse(setting, &best)?.map_or(f64::INFINITY, |trial| trial.seconds);
    let mut too_few = 0;
    let mut too_many = STEPS + 1;
    let mut steps = STEPS;
    while steps > too_few {
        let shares = scaled(shares, steps, instance);
        let plan = Plan::with_shares(instance, &shares);
        let private_seconds = (private_boot_ms + plan.loads().private_ms) as f64 / 1e3;
        // A part of a query may cost more than all of it.
        let is_allowed = plan.spend().fits(instance.limits);
        let rehearsed = Rehearsed { shares: Some(shares), ..Rehearsed::default() };
        let trial = if is_allowed { rehearse(setting, &rehearsed)? } else { None };
        let seconds =
            trial.filter(|trial| !trial.is_over_budget).map_or(f64::INFINITY, |trial| trial.seconds);
        if seconds < least_seconds {
            least_seconds = seconds;
            best = rehearsed;
        }
        if seconds > LATE * private_seconds {
            too_many = steps;
        } else {
            too_few = steps;
        }
        steps = too_few.midpoint(too_many);
    }
    Ok(best)
}
