//! Exact integrals of what a host, or a VM without one, is asked for, gives and draws.

use std::ops::{AddAssign, Range};

use cumulo_model::Time;
use cumulo_model::platform::Supply;
use cumulo_model::units::Duration;

use crate::Gauge;

/// Amounts a second, or their integrals.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flows {
    pub on: f64,
    pub overloaded: f64,
    pub strained: f64,
    /// Without the PUE.
    pub energy: f64,
    pub demand: f64,
    pub granted: f64,
    pub lost_to_migration: f64,
    pub unmet: f64,
}

impl Flows {
    fn add(&mut self, other: &Flows, times: f64) {
        self.on += other.on * times;
        self.overloaded += other.overloaded * times;
        self.strained += other.strained * times;
        self.energy += other.energy * times;
        self.demand += other.demand * times;
        self.granted += other.granted * times;
        self.lost_to_migration += other.lost_to_migration * times;
        self.unmet += other.unmet * times;
    }
}

/// What a meter has counted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    pub flows: Flows,
    pub grams: f64,
    pub dollars: f64,
}

impl AddAssign for Reading {
    fn add_assign(&mut self, other: Reading) {
        self.flows.add(&other.flows, 1.0);
        self.grams += other.grams;
        self.dollars += other.dollars;
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Meter {
    since: Time,
    rates: Flows,
    counted: Reading,
    /// The seconds on, before `since`, within the time that a workload has asked to be metered.
    in_window: f64,
}

impl Meter {
    pub fn read(&self, now: Time, supply: &Supply) -> Reading {
        let mut reading = self.counted;
        reading.flows.add(&self.rates, Duration::between(self.since, now).seconds());
        reading.grams += supply.grams(self.rates.energy, self.since, now);
        reading.dollars += supply.dollars(self.rates.energy, self.since, now);
        reading
    }

    pub fn seconds_on(&self, now: Time) -> f64 {
        self.counted.flows.on + self.rates.on * Duration::between(self.since, now).seconds()
    }

    pub fn seconds_on_within(&self, now: Time, window: &Range<Time>) -> f64 {
        let latest = Duration::between(self.since.max(window.start), now.min(window.end));
        self.in_window + self.rates.on * latest.seconds()
    }

    /// Must come just before each [`Self::set`] of a meter whose time within `window` is wanted.
    pub fn count_window(&mut self, now: Time, window: &Range<Time>) {
        self.in_window = self.seconds_on_within(now, window);
    }

    /// Counts these rates from `now` on, and shows them on the site's gauges, if it has any.
    pub fn set(&mut self, now: Time, rates: Flows, supply: &Supply, gauges: Option<&mut Gauges>) {
        self.counted = self.read(now, supply);
        self.since = now;
        if let Some(gauges) = gauges {
            gauges.sum.add(&self.rates, -1.0);
            gauges.sum.add(&rates, 1.0);
            gauges.on.set(now, gauges.sum.on);
            gauges.overloaded.set(now, gauges.sum.overloaded);
            gauges.watts.set(now, gauges.sum.energy.max(0.0) * supply.pue);
        }
        self.rates = rates;
    }
}

/// A datacenter over time, for the figures.
#[derive(Clone, Debug, Default)]
pub(super) struct Gauges {
    sum: Flows,
    pub on: Gauge,
    pub overloaded: Gauge,
    pub watts: Gauge,
    /// How many have been ordered so far.
    pub migrations: Gauge,
    pub ordered: u64,
}
