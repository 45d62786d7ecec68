//! The `hybrid` section.

mod amounts;
mod catalog;
mod prices;
mod queries;
mod sources;
mod sql;
pub(crate) mod statistics;

use std::collections::BTreeSet;

use cumulo_model::hybrid::{
    Catalog, Hybrid, Instance, Item, ItemId, Plan, Query, QueryId, Share, Side, Spend, round_up,
};
use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::{Bandwidth, Bytes, Money};
use cumulo_model::{Id, IdVec, KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use self::amounts::LimitsSection;
use self::catalog::CatalogSection;
use self::prices::{PricesSection, Tariff};
use self::queries::{QuerySection, Workload};
use self::sql::Schema;
use crate::Context;
use crate::arrivals::WrittenArrivals;

/// Half the clock's range, which leaves room for uploads and faults.
const MAX_LOAD_MS: u64 = 290 * 365 * 86_400_000;
/// Each run is simulated on each VM.
const MAX_SHARES: u64 = 200_000_000;

/// A workload to split between a private and a public cloud, within limits on money and disclosure.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HybridSection {
    /// The side that keeps all the data.
    private: SideSection,
    /// The side whose VMs are rented while they are in use.
    public: SideSection,
    /// What the public side may cost and see.
    #[serde(default)]
    limits: LimitsSection,
    /// The data, for queries that give their own `needs` and times.
    #[serde(default)]
    items: Vec<ItemSection>,
    /// The tables, for queries in SQL. Each column is an item named `table.column`.
    catalog: Option<CatalogSection>,
    /// The public side's prices, by which SQL is costed.
    prices: Option<PricesSection>,
    /// The workload.
    #[serde(default)]
    queries: Vec<QuerySection>,
    /// Lets a query whose partial results can be merged run on both sides, each over a share of the rows.
    #[serde(default)]
    split: bool,
    /// Makes the queries arrive in the order listed, each to be placed as it does.
    arrivals: Option<WrittenArrivals>,
}

/// One side of the cloud.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SideSection {
    /// Each query runs on all its VMs.
    datacenter: String,
    /// The operator bytes that all its VMs get through together. Only SQL needs it.
    throughput: Option<Bandwidth>,
    /// The same for each VM, in place of `throughput`.
    throughput_per_vm: Option<Bandwidth>,
}

/// Data that queries need.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ItemSection {
    /// What `needs` calls it.
    name: String,
    /// A month on the public side. The default is its `size` at that datacenter's `storage_price`.
    storage_cost: Option<Money>,
    /// What it discloses there.
    #[serde(default)]
    sensitive_cells: u64,
    /// Bars it from the public side, whatever the limits.
    #[serde(default)]
    never_public: bool,
    /// What is uploaded before its queries run.
    #[serde(default)]
    size: Bytes,
}

/// A side with its names resolved.
#[derive(Clone, Copy)]
struct Cluster {
    side: Side,
    datacenter: DatacenterId,
    vms: usize,
    throughput: Option<Bandwidth>,
}

fn key(name: &str) -> KeyPath {
    KeyPath::new("hybrid").key(name)
}

/// Refuses the second use of a name.
fn check_unique(seen: &mut BTreeSet<String>, name: String, kind: &str, path: KeyPath) -> Result<(), Problem> {
    seen.replace(name)
        .map_or(Ok(()), |name| Err(Problem::at(path, format!("there is already a {kind} named `{name}`"))))
}

impl HybridSection {
    /// Resolves names, reads and costs the SQL, and gives public VMs that have no price the one in `prices`.
    pub fn resolve(self, context: &mut Context) -> Result<Hybrid, Problem> {
        let private = self.private.resolve(Side::Private, &context.platform)?;
        let public = self.public.resolve(Side::Public, &context.platform)?;
        if private.datacenter == public.datacenter {
            return Err(Problem::at(
                key("public").key("datacenter"),
                "the two sides must be different datacenters",
            ));
        }
        if self.catalog.is_some() && !self.items.is_empty() {
            let help = "with a catalogue, each column is an item named `table.column`";
            return Err(Problem::at(key("items"), "`items` cannot stand beside `catalog`").help(help));
        }
        let dialect = self.catalog.as_ref().map(|catalog| catalog.dialect).unwrap_or_default();
        let catalog = self.catalog.map(|catalog| catalog.resolve(context)).transpose()?;
        let tariff = match &catalog {
            Some(_) => self.prices.unwrap_or_default().resolve(context, private, public)?,
            None => {
                if self.prices.is_some() || private.throughput.or(public.throughput).is_some() {
                    let warning = "hybrid: `throughput` and `prices` are used only with a `catalog` and SQL";
                    context.warnings.push(warning.to_owned());
                }
                Tariff::without_catalog(&context.platform, private, public)
            }
        };
        let items = catalog
            .as_ref()
            .map_or_else(|| listed_items(self.items, &tariff), |catalog| Ok(columns(catalog, &tariff)))?;
        let schema = catalog.as_ref().map(|catalog| Schema::new(catalog, dialect));
        let workload = Workload::new(&items, schema, tariff, [private, public]);
        let mut queries = workload.resolve(self.queries, context)?;
        if !self.split {
            queries.iter_mut().for_each(|query| query.division = None);
        } else if queries.iter().all(|query| query.division.is_none()) {
            let warning = "hybrid: `split` has no effect, since no query is `divisible` or has SQL that is";
            context.warnings.push(warning.to_owned());
        }
        let mut instance = Instance { items, queries, limits: Spend::UNLIMITED };
        check_totals(&instance, private.vms.max(public.vms))?;
        instance.limits = self.limits.resolve(&instance)?;
        check_routes(&instance, &context.platform, private, public)?;
        let mut arrivals = None;
        let mut arrival_order = Vec::from_iter(instance.queries.ids());
        if let Some(written) = &self.arrivals {
            arrivals = Some(written.for_each_of(arrival_order.len(), "queries", key("arrivals"), context)?);
            arrival_order = written.order_of(arrival_order.len()).into_iter().map(QueryId::new).collect();
        }
        Ok(Hybrid {
            retries: context.retries,
            private: private.datacenter,
            public: public.datacenter,
            instance,
            arrivals,
            arrival_order,
        })
    }
}

impl SideSection {
    fn resolve(&self, side: Side, platform: &Platform) -> Result<Cluster, Problem> {
        let path = key(side.name());
        let datacenter = platform
            .find_datacenter(&self.datacenter)
            .map_err(|problem| problem.or_at(path.key("datacenter")))?;
        let vms = platform.vms_in(datacenter).count();
        if vms == 0 {
            return Err(Problem::at(
                path.key("datacenter"),
                format!("`{}` has no VMs to run queries on", self.datacenter),
            ));
        }
        let (name, throughput) = match (self.throughput, self.throughput_per_vm) {
            (whole, None) => ("throughput", whole),
            (None, Some(each)) => ("throughput_per_vm", Some(Bandwidth(each.0 * vms as f64))),
            (Some(_), Some(_)) => {
                return Err(Problem::at(path, "give `throughput` or `throughput_per_vm`, not both"));
            }
        };
        if throughput.is_some_and(|throughput| throughput.0 <= 0.0) {
            return Err(Problem::at(path.key(name), "the throughput must be above 0"));
        }
        Ok(Cluster { side, datacenter, vms, throughput })
    }
}

fn micro_dollars(money: Money) -> u64 {
    round_up(money.0 * 1e6)
}

fn listed_items(sections: Vec<ItemSection>, tariff: &Tariff) -> Result<IdVec<ItemId, Item>, Problem> {
    let mut names = BTreeSet::new();
    let resolve = |(position, item): (usize, ItemSection)| {
        check_unique(&mut names, item.name.clone(), "data item", key("items").item(position).key("name"))?;
        let storing = item.storage_cost.map_or_else(|| tariff.prices.storing(item.size), micro_dollars);
        let spend = Spend { micro_dollars: storing, cells: item.sensitive_cells };
        Ok(Item { name: item.name, spend, never_public: item.never_public, size: item.size, rows: 0 })
    };
    sections.into_iter().enumerate().map(resolve).collect()
}

/// An item for each column, table by table.
fn columns(catalog: &Catalog, tariff: &Tariff) -> IdVec<ItemId, Item> {
    let columns =
        catalog.tables.iter().flat_map(|table| table.columns.iter().map(move |column| (table, column)));
    let items = columns.map(|(table, column)| Item {
        name: format!("{}.{}", table.name, column.name),
        spend: Spend {
            micro_dollars: tariff.prices.storing(table.size_of(column)),
            cells: table.sensitive_cells(column),
        },
        never_public: column.never_public,
        size: table.size_of(column),
        rows: table.rows,
    });
    items.collect()
}

/// Refuses sums that would overflow, and simulations that would not end.
fn check_totals(instance: &Instance, vms: usize) -> Result<(), Problem> {
    let mut private_ms = 0_u64;
    let mut public_ms = 0_u64;
    let mut runs = 0_u64;
    for query in instance.queries.iter() {
        let merges_ms =
            query.merge_time(Share::NEARLY_ALL).0.div_ceil(1_000_000).saturating_mul(query.frequency);
        private_ms = private_ms.saturating_add(query.loads().private_ms).saturating_add(merges_ms);
        public_ms = public_ms.saturating_add(query.loads().public_ms);
        runs = runs.saturating_add(query.frequency);
        if private_ms.max(public_ms) > MAX_LOAD_MS {
            let message = format!(
                "with `{}`, the queries would take over the limit of 290 years on one side",
                query.name
            );
            let help = "check times, frequencies and throughputs, and that the SQL joins each table on a key";
            return Err(Problem::at(key("queries"), message).help(help));
        }
    }
    if runs.saturating_mul(vms as u64) > MAX_SHARES {
        let message = format!("{runs} runs on {vms} VMs are over the limit of {MAX_SHARES} runs times VMs");
        return Err(Problem::at(key("queries"), message)
            .help("lower the frequencies and lengthen the times to match"));
    }
    let processing = instance.queries.iter().map(|query| query.processing());
    let total: Spend = instance.items.iter().map(|item| item.spend).chain(processing).sum();
    let largest = Spend { micro_dollars: Instance::MAX_TOTAL, cells: Instance::MAX_TOTAL };
    if !total.fits(largest) {
        let message = format!(
            "the costs or sensitive cells add up to over the limit of {} or {} cells",
            largest.money(),
            largest.cells
        );
        return Err(Problem::at(KeyPath::new("hybrid"), message));
    }
    Ok(())
}

fn check_routes(
    instance: &Instance,
    platform: &Platform,
    private: Cluster,
    public: Cluster,
) -> Result<(), Problem> {
    let everything = Plan::all_public(instance);
    let uploads = everything.public_items().any(|item| instance.items[item].size > Bytes::ZERO);
    let has_result = |query: &Query| query.result.max(query.cost_at(Share::NEARLY_ALL).result) > Bytes::ZERO;
    let results = everything.public_queries().any(|query| has_result(&instance.queries[query]));
    for (needed, from, to) in [(uploads, private, public), (results, public, private)] {
        if needed && platform.route(from.datacenter, to.datacenter).is_none() {
            let name = |cluster: Cluster| &platform.datacenters()[cluster.datacenter].name;
            let message = format!("there is no route from `{}` to `{}`", name(from), name(to));
            return Err(Problem::at(key("public").key("datacenter"), message)
                .help("add `platform.links` or `platform.wan`"));
        }
    }
    Ok(())
}
