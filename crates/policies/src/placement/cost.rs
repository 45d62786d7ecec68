//! What it costs to send data between datacenters, under each objective.

use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::Bandwidth;
use cumulo_model::{Id, IdVec};
use schemars::JsonSchema;
use serde::Deserialize;

/// What a search minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Objective {
    /// The bytes that cross between datacenters.
    #[default]
    Bytes,
    /// The sum of the times that transfers between datacenters take, each alone on its route.
    Time,
    /// The dollars paid for egress.
    Egress,
}

/// A missing route costs this many times the dearest one, which a search avoids like a ban. Unlike
/// infinity, it can be subtracted again.
const NO_ROUTE: f64 = 1e6;

#[derive(Clone, Copy, Debug, Default)]
struct Rate {
    per_byte: f64,
    per_transfer: f64,
}

/// A rate for each ordered pair of datacenters.
#[derive(Clone)]
pub(super) struct Tariff {
    sites: usize,
    /// By destination, then by source.
    rates: Vec<Rate>,
    /// Over the pairs of distinct datacenters that have a route.
    mean: Rate,
    is_flat: bool,
}

impl Tariff {
    pub fn new(platform: &Platform, objective: Objective) -> Tariff {
        let stores = platform.datacenters();
        let mut widest_vm = IdVec::<DatacenterId, Option<f64>>::filled(stores.len(), None);
        for group in platform.groups().iter().filter(|group| group.count > 0) {
            let widest = widest_vm[group.datacenter].get_or_insert(0.0);
            *widest = widest.max(group.bandwidth.0);
        }
        let rate = |from: DatacenterId, to: DatacenterId| {
            let route = platform.route(from, to)?;
            let receiver = widest_vm[to].map_or(stores[to].bandwidth, Bandwidth);
            Some(match objective {
                _ if from == to => Rate::default(),
                Objective::Bytes => Rate { per_byte: 1.0, per_transfer: 0.0 },
                Objective::Egress => Rate { per_byte: route.egress_price.0 / 1e9, per_transfer: 0.0 },
                Objective::Time => Rate {
                    per_byte: 1.0 / route.bandwidth.min(stores[from].bandwidth).min(receiver).0,
                    per_transfer: route.latency.seconds(),
                },
            })
        };
        let rates: Vec<_> =
            stores.ids().flat_map(|to| stores.ids().map(move |from| rate(from, to))).collect();
        let routed = || rates.iter().flatten();
        let pairs = (routed().count() - stores.len()).max(1) as f64;
        let mean = Rate {
            per_byte: routed().map(|rate| rate.per_byte).sum::<f64>() / pairs,
            per_transfer: routed().map(|rate| rate.per_transfer).sum::<f64>() / pairs,
        };
        let ban = Rate {
            per_byte: NO_ROUTE * routed().map(|rate| rate.per_byte).fold(0.0, f64::max),
            per_transfer: NO_ROUTE * routed().map(|rate| rate.per_transfer).fold(0.0, f64::max),
        };
        let is_flat = objective == Objective::Bytes && rates.iter().all(Option::is_some);
        let rates = rates.iter().map(|rate| rate.unwrap_or(ban)).collect();
        Tariff { sites: stores.len(), rates, mean, is_flat }
    }

    /// Whether every byte that crosses between datacenters costs 1.
    #[inline]
    pub fn is_flat(&self) -> bool {
        self.is_flat
    }

    /// The cost of `transfers` transfers that carry `bytes` in all.
    #[inline]
    pub fn cost(&self, from: DatacenterId, to: DatacenterId, bytes: f64, transfers: f64) -> f64 {
        let rate = self.rates[to.index() * self.sites + from.index()];
        rate.per_byte * bytes + rate.per_transfer * transfers
    }

    /// The cost of one transfer on an average route.
    pub fn typical(&self, bytes: f64) -> f64 {
        self.mean.per_byte * bytes + self.mean.per_transfer
    }
}
