//! How the slots of the elastic groups compare with those that work wants of them.

use cumulo_model::Time;
use cumulo_model::metric::cloud as metric;
use cumulo_model::outcome::{Axis, Figure, Outcome, Plot};
use cumulo_model::units::Duration;

use super::group::ElasticGroup;
use crate::{Cloud, Gauge};

/// The slots of one group, or the sums over all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Supply {
    demand: u64,
    capacity: u64,
    /// The groups that work waits for, and those with a VM to spare.
    short: u32,
    spare: u32,
}

#[derive(Clone, Default)]
pub(super) struct Provisioning {
    total: Supply,
    /// The time under- and over-provisioned up to `since`, and up to when the run last came to have nothing under way.
    spells: (Duration, Duration),
    at_stall: (Duration, Duration),
    since: Time,
    demand: Gauge,
    capacity: Gauge,
}

impl Provisioning {
    fn spells_until(&self, now: Time) -> (Duration, Duration) {
        let spell = |holds| if holds { Duration::between(self.since, now) } else { Duration::ZERO };
        let is_short = self.total.short > 0;
        (self.spells.0 + spell(is_short), self.spells.1 + spell(!is_short && self.total.spare > 0))
    }

    pub fn note_stall(&mut self, now: Time) {
        self.at_stall = self.spells_until(now);
    }

    /// Takes in the groups at these positions as they are now.
    pub fn measure(
        &mut self,
        groups: &mut [ElasticGroup],
        positions: impl Iterator<Item = usize>,
        cloud: &Cloud,
    ) {
        self.spells = self.spells_until(cloud.now());
        self.since = cloud.now();
        for position in positions {
            let group = &mut groups[position];
            let counts = group.counts.total;
            let slots = u64::from(group.room.slots);
            let new = Supply {
                demand: counts.held_slots + group.wanted.slots,
                capacity: u64::from(counts.open) * slots,
                short: (group.wanted.slots > 0).into(),
                spare: (u64::from(counts.open) > counts.held_slots.div_ceil(slots)).into(),
            };
            let old = std::mem::replace(&mut group.supply, new);
            self.total = Supply {
                demand: self.total.demand + new.demand - old.demand,
                capacity: self.total.capacity + new.capacity - old.capacity,
                short: self.total.short + new.short - old.short,
                spare: self.total.spare + new.spare - old.spare,
            };
        }
        if cloud.wants_details() {
            self.demand.set(cloud.now(), self.total.demand as f64);
            self.capacity.set(cloud.now(), self.total.capacity as f64);
        }
    }

    pub fn report(&self, cloud: &Cloud, outcome: &mut Outcome) {
        let end = cloud.now();
        let (under, over) =
            if cloud.stalled_since().is_some() { self.at_stall } else { self.spells_until(end) };
        outcome.metrics.set(&metric::UNDER_PROVISIONED, under.seconds());
        outcome.metrics.set(&metric::OVER_PROVISIONED, over.seconds());
        if cloud.wants_details() {
            let series =
                vec![self.demand.series("demand", end, 1.0), self.capacity.series("capacity", end, 1.0)];
            outcome.figures.push(Figure {
                title: "Demand and capacity of the elastic groups".to_owned(),
                x: Axis::linear("time (s)"),
                y: Axis::linear("slots"),
                plot: Plot::Steps(series),
            });
        }
    }
}
