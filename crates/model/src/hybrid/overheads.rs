//! What the paper's problem leaves out: transfers, boots, rounded leases and the store's capacity.

use super::{Hybrid, Instance, Item, Query, Side, round_up};
use crate::platform::{Billing, DatacenterId, Node, Platform};
use crate::units::{Bandwidth, Bytes, DataPrice, Duration, Money, TimePrice};

const NANOS_PER_MS: u64 = 1_000_000;

fn whole_ms(time: Duration) -> u64 {
    time.0.div_ceil(NANOS_PER_MS).min(Instance::MAX_TOTAL)
}

fn micro_dollars(money: Money) -> u64 {
    round_up(money.0 * 1e6).min(Instance::MAX_TOTAL)
}

/// One direction between the two sides' stores.
#[derive(Clone, Copy, Debug)]
struct Crossing {
    latency_ms: u64,
    bandwidth: Bandwidth,
    price: DataPrice,
}

impl Crossing {
    /// Without a route, nothing has to cross.
    fn between(from: DatacenterId, to: DatacenterId, platform: &Platform) -> Crossing {
        let Some(route) = platform.route(from, to) else {
            return Crossing { latency_ms: 0, bandwidth: Bandwidth::UNLIMITED, price: DataPrice::default() };
        };
        let stores = [from, to].map(|site| platform.bandwidth_of(Node::Store(site)));
        Crossing {
            latency_ms: whole_ms(route.latency),
            bandwidth: stores.into_iter().fold(route.bandwidth, Bandwidth::min),
            price: route.egress_price,
        }
    }
}

/// What public work takes on the platform. No time or cost is too low for a workload that has the platform to
/// itself, without faults or autoscalers.
#[derive(Clone, Debug)]
pub struct Overheads {
    up: Crossing,
    down: Crossing,
    /// For each public group, the price of all its VMs.
    leases: Vec<(TimePrice, Billing)>,
    /// When the last private VM has booted.
    pub private_boot_ms: u64,
    /// The same for the public VMs, from the start of their lease.
    pub public_boot_ms: u64,
    /// Of the public store.
    pub capacity: Bytes,
    /// The longest that the public VMs may compute.
    pub max_run_ms: u64,
}

impl Overheads {
    /// Those of a workload on its platform.
    pub fn new(hybrid: &Hybrid, platform: &Platform) -> Overheads {
        let groups = |side: Side| {
            platform
                .groups()
                .iter()
                .filter(move |group| group.datacenter == hybrid.datacenter(side) && group.count > 0)
        };
        let boot_ms = |side| groups(side).map(|group| whole_ms(group.boot)).max().unwrap_or(0);
        let leases = groups(Side::Public)
            .map(|group| (TimePrice(group.price.0 * f64::from(group.count)), group.billing));
        Overheads {
            up: Crossing::between(hybrid.private, hybrid.public, platform),
            down: Crossing::between(hybrid.public, hybrid.private, platform),
            leases: leases.collect(),
            private_boot_ms: boot_ms(Side::Private),
            public_boot_ms: boot_ms(Side::Public),
            capacity: platform.datacenters()[hybrid.public].storage,
            max_run_ms: Instance::MAX_TOTAL,
        }
    }

    /// What uploads that start together wait out, once.
    pub fn upload_latency_ms(&self) -> u64 {
        self.up.latency_ms
    }

    /// What an item adds to the time of the uploads.
    pub fn upload_ms(&self, item: &Item) -> u64 {
        whole_ms(item.size / self.up.bandwidth)
    }

    /// The micro-dollars of uploading and storing an item.
    pub fn item_fees(&self, item: &Item) -> u64 {
        item.spend.micro_dollars + micro_dollars(self.up.price * item.size)
    }

    /// The micro-dollars of all the runs of a query, apart from their leases.
    pub fn query_fees(&self, query: &Query) -> u64 {
        let each = query.compute_fee + query.result_fee + self.down.price * query.result;
        micro_dollars(Money(each.0 * query.frequency as f64))
    }

    /// The time for which the results of all its runs occupy the way back.
    pub fn results_ms(&self, query: &Query) -> u64 {
        whole_ms(query.result / self.down.bandwidth).saturating_mul(query.frequency).min(Instance::MAX_TOTAL)
    }

    /// From the start of a query's first run until its last result is back. A result travels during the next run.
    pub fn delivered_ms(&self, query: &Query) -> u64 {
        let runs_ms = query.loads().public_ms;
        if query.result == Bytes::ZERO {
            return runs_ms;
        }
        let one_result_ms = whole_ms(query.result / self.down.bandwidth);
        let last = (runs_ms + one_result_ms).max(query.planned_ms(Side::Public) + self.results_ms(query));
        last + self.down.latency_ms
    }

    /// The micro-dollars of one lease in which the public VMs boot, and then compute for this long.
    pub fn lease_cost(&self, run_ms: u64) -> u64 {
        let lease = Duration((self.public_boot_ms + run_ms).saturating_mul(NANOS_PER_MS));
        micro_dollars(self.leases.iter().map(|&(price, billing)| price * billing.billed(lease)).sum())
    }

    /// The longest that the public VMs can compute for this many micro-dollars, or 0.
    pub fn affordable_run_ms(&self, budget: u64) -> u64 {
        let mut affordable = 0;
        let mut beyond = self.max_run_ms + 1;
        while beyond - affordable > 1 {
            let middle = affordable.midpoint(beyond);
            if self.lease_cost(middle) <= budget {
                affordable = middle;
            } else {
                beyond = middle;
            }
        }
        affordable
    }
}
