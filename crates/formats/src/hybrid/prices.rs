//! One set of prices for both the plan and the bill, so that nothing is charged twice.

use std::sync::Arc;

use cumulo_model::Problem;
use cumulo_model::hybrid::estimate::Prices;
use cumulo_model::platform::Platform;
use cumulo_model::units::{Bytes, DataPrice, Money, Quantity, StoragePrice, TimePrice};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cluster, key};
use crate::Context;

/// The public side's prices. Where the platform states one, that is used; otherwise the default is the paper's.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PricesSection {
    /// For keeping a column, which is kept for one month. The default is `$0.14/GB/month`.
    storage: Option<StoragePrice>,
    /// For one PUT request. The default is `$0.00001`.
    put: Option<Money>,
    /// The most that one PUT request carries. The default is `64 MB`.
    put_size: Option<Bytes>,
    /// For each public VM. The default is `$0.10/h`.
    node: Option<TimePrice>,
    /// For the bytes of a result. The default is `$0.12/GB`.
    result: Option<DataPrice>,
    /// For the GET request that fetches a result. The default is `$0.000001`.
    get: Option<Money>,
}

/// The prices, and which of them the platform bills by itself.
#[derive(Clone, Copy)]
pub(super) struct Tariff {
    pub prices: Prices,
    pub vms_are_billed: bool,
    pub results_are_billed: bool,
}

impl Tariff {
    /// A cost that is not given then follows the platform's own prices alone.
    pub fn without_catalog(platform: &Platform, private: Cluster, public: Cluster) -> Tariff {
        let node = node_price(platform, public);
        let result = egress_price(platform, private, public);
        let storage = platform.datacenters()[public.datacenter].storage_price;
        let free = Money::default();
        Tariff {
            prices: Prices { storage, node, result, put: free, get: free, ..Prices::default() },
            vms_are_billed: node.0 > 0.0,
            results_are_billed: true,
        }
    }

    /// What fetching a result costs beyond the egress that the engine bills.
    pub fn result_fee(&self, result: Bytes) -> Money {
        self.prices.get + if self.results_are_billed { Money::default() } else { self.prices.result * result }
    }
}

fn egress_price(platform: &Platform, private: Cluster, public: Cluster) -> DataPrice {
    platform.route(public.datacenter, private.datacenter).map(|route| route.egress_price).unwrap_or_default()
}

/// The mean price of the cluster's VMs.
fn node_price(platform: &Platform, cluster: Cluster) -> TimePrice {
    let groups = platform.groups().iter().filter(|group| group.datacenter == cluster.datacenter);
    TimePrice(groups.map(|group| group.price.0 * (f64::from(group.count) / cluster.vms as f64)).sum())
}

/// The platform's price if it is not 0, or else the section's, or else the paper's.
fn one_price<P: Quantity>(name: &str, platform: P, section: Option<P>, paper: P) -> Result<P, Problem> {
    match section {
        _ if platform.value() == 0.0 => Ok(section.unwrap_or(paper)),
        Some(price) if price != platform => {
            let message = format!("the platform already puts this price at {platform}");
            Err(Problem::at(key("prices").key(name), message).help("state it in one place"))
        }
        _ => Ok(platform),
    }
}

impl PricesSection {
    /// Also prices the public VMs, unless the platform has.
    pub fn resolve(
        self,
        context: &mut Context,
        private: Cluster,
        public: Cluster,
    ) -> Result<Tariff, Problem> {
        let paper = Prices::default();
        let platform = &context.platform;
        let node = node_price(platform, public);
        let egress = egress_price(platform, private, public);
        let storage = platform.datacenters()[public.datacenter].storage_price;
        let prices = Prices {
            storage: one_price("storage", storage, self.storage, paper.storage)?,
            put: self.put.unwrap_or(paper.put),
            put_size: self.put_size.unwrap_or(paper.put_size),
            node: one_price("node", node, self.node, paper.node)?,
            result: one_price("result", egress, self.result, paper.result)?,
            get: self.get.unwrap_or(paper.get),
        };
        if prices.put_size == Bytes::ZERO {
            return Err(Problem::at(
                key("prices").key("put_size"),
                "a PUT request must carry at least one byte",
            ));
        }
        if node.0 == 0.0 {
            let mut groups = platform.groups().to_vec();
            for group in groups.iter_mut().filter(|group| group.datacenter == public.datacenter) {
                group.price = prices.node;
            }
            let datacenters = platform.datacenters().to_vec();
            let links = platform.links().to_vec();
            context.platform = Arc::new(Platform::new(platform.contention(), datacenters, groups, links));
        }
        Ok(Tariff { prices, vms_are_billed: true, results_are_billed: egress.0 > 0.0 })
    }
}
