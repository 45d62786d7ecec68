//! The `tenants` section.

mod arrivals;
mod classes;
mod csv_log;
pub(crate) mod dates;
mod log;
pub(crate) mod postgres;
mod sla;
mod swf;
mod timeline;
mod volume;

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::arrivals::Arrivals;
use cumulo_model::platform::VmId;
use cumulo_model::tenancy::{Cohort, CohortId, Logged, Mix, QueryClass, Sla, Tenancy, Tenant, zipf_shares};
use cumulo_model::units::{Duration, Rate};
use cumulo_model::{Id, KeyPath, Problem, Steps, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arrivals::WrittenArrivals;
use crate::{Context, VmNames};
use classes::WrittenClasses;
pub(crate) use log::Replay;
use sla::WrittenSla;

const MAX_TENANTS: usize = 100_000;

/// The tenants of a shared database.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct TenancySection(Vec<Entry>);

/// One tenant, or many that are alike.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Tenant")]
struct Entry {
    /// With a `count` above 1 the tenants are NAME-0, NAME-1 and so on.
    name: String,
    /// How many tenants this entry makes. Default 1.
    count: Option<u32>,
    /// The Zipf exponent of their loads: the k-th gets a part in proportion to 1 / k^skew. Default 0.
    skew: Option<f64>,
    /// The VMs that may serve them. Default: every VM.
    vms: Option<VmNames>,
    /// Each tenant lives on only this many of those VMs, which are dealt out in turn. Default: all.
    workers: Option<u32>,
    /// Each tenant's claim under the `fair` dispatcher and the `hypervisor` level. Default 1.
    weight: Option<f64>,
    /// When queries arrive. Rates and counts are the mean for each tenant.
    arrivals: WrittenArrivals,
    /// Arrivals stop before this time; what has arrived is finished. Not needed with `at` or `replay`.
    duration: Option<Duration>,
    /// Queries that arrive before this time run, but count only towards throughput.
    #[serde(default)]
    warmup: Duration,
    /// The promise about latency.
    sla: Option<WrittenSla>,
    /// The most queries that each tenant may have waiting. Any more are rejected.
    queue_limit: Option<u32>,
    /// A query that has not completed this long after its arrival is aborted.
    timeout: Option<Duration>,
    /// How often a query is started again after losing its worker, before it has failed. Default: `recovery.retries`.
    retries: Option<u32>,
    /// Built-in query classes, with illustrative demands, in place of `queries`.
    mix: Option<Mix>,
    /// The classes that queries are drawn from.
    queries: Option<WrittenClasses>,
    /// New rates and SLAs from set times on.
    #[serde(default)]
    changes: Vec<Change>,
}

/// What holds from a set time on.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TenantChange")]
struct Change {
    /// When.
    at: Duration,
    /// The new mean rate of queries for each tenant.
    rate: Option<Rate>,
    /// The new rate as a multiple of the one in `arrivals`.
    load: Option<f64>,
    /// The new number of closed clients for each tenant.
    clients: Option<u32>,
    /// The SLA of queries that arrive from then on.
    sla: Option<WrittenSla>,
}

/// What an entry's `arrivals` come to.
struct Traffic {
    arrivals: Arrivals,
    log: Option<Arc<[Logged]>>,
    /// Each tenant's name and load.
    tenants: Vec<(String, f64)>,
    classes: Vec<QueryClass>,
}

/// `value`, which the scenario gives at `path`, if it is from `low` to `high`.
fn within(value: f64, low: f64, high: f64, path: KeyPath) -> Result<f64, Problem> {
    if (low..=high).contains(&value) {
        Ok(value)
    } else {
        Err(Problem::at(path, format!("this must be from {low} to {high}, but is {value}")))
    }
}

fn too_many_tenants(path: KeyPath) -> Problem {
    Problem::at(path, format!("this is over the limit of {MAX_TENANTS} tenants in a scenario"))
}

impl Entry {
    /// The classes of `queries` or `mix`, perhaps none.
    fn classes(&self, path: &KeyPath, context: &mut Context) -> Result<Vec<QueryClass>, Problem> {
        let written = self.queries.as_ref().map(|queries| queries.resolve(&path.key("queries"), context));
        let classes = written.transpose()?.unwrap_or_default();
        match self.mix {
            Some(mix) if classes.is_empty() => Ok(mix.classes()),
            Some(_) => Err(Problem::at(path.key("mix"), "give `mix` or `queries`, not both")),
            None => Ok(classes),
        }
    }

    /// The name and load of each tenant that `count` and `skew` make.
    fn counted_tenants(&self, path: &KeyPath) -> Result<Vec<(String, f64)>, Problem> {
        let skew = within(self.skew.unwrap_or(0.0), 0.0, 10.0, path.key("skew"))?;
        match self.count.unwrap_or(1) {
            0 => Err(Problem::at(path.key("count"), "`count` must be at least 1")),
            1 => Ok(vec![(self.name.clone(), 1.0)]),
            count if count as usize > MAX_TENANTS => Err(too_many_tenants(path.key("count"))),
            count => {
                let names = (0..count).map(|number| format!("{}-{number}", self.name));
                Ok(names.zip(zipf_shares(count, skew)).collect())
            }
        }
    }

    fn slas(&self, path: &KeyPath) -> Result<Steps<Option<Sla>>, Problem> {
        let mut slas = Steps::constant(self.sla.map(|sla| sla.resolve(path)).transpose()?);
        for (change, path) in self.changes_in_order(path) {
            if let Some(sla) = change.sla {
                slas.set_from(Time::ZERO + change.at, Some(sla.resolve(&path)?));
            }
        }
        Ok(slas)
    }

    fn changes_in_order(&self, path: &KeyPath) -> Vec<(&Change, KeyPath)> {
        let numbered = self.changes.iter().enumerate();
        let mut changes: Vec<_> =
            numbered.map(|(at, change)| (change, path.key("changes").item(at))).collect();
        changes.sort_by_key(|(change, _)| change.at);
        changes
    }

    /// Adds this entry's cohort, tenants and classes to `tenancy`.
    fn add_to(&self, tenancy: &mut Tenancy, vms: Arc<[VmId]>, context: &mut Context) -> Result<(), Problem> {
        let path = KeyPath::new("tenants").key(&self.name);
        let Traffic { arrivals, log, tenants, classes } = arrivals::resolve(self, &path, context)?;
        if tenancy.tenants.len() + tenants.len() > MAX_TENANTS {
            return Err(too_many_tenants(path));
        }
        if let Some(workers) = self.workers {
            within(workers.into(), 1.0, vms.len() as f64, path.key("workers"))?;
        }
        if self.timeout == Some(Duration::ZERO) {
            let problem = Problem::at(path.key("timeout"), "a timeout of 0 would abort every query");
            return Err(problem.help("leave it out for no timeout"));
        }
        let following = |before: usize, count: usize| before as u32..(before + count) as u32;
        let cohort = Cohort {
            name: self.name.clone(),
            tenants: following(tenancy.tenants.len(), tenants.len()),
            classes: following(tenancy.classes.len(), classes.len()),
            vms,
            workers: self.workers,
            weight: within(self.weight.unwrap_or(1.0), 1e-6, 1e6, path.key("weight"))?,
            arrivals,
            log,
            until: self.duration.map_or(Time::NEVER, |duration| Time::ZERO + duration),
            warmup: Time::ZERO + self.warmup,
            sla: self.slas(&path)?,
            queue_limit: self.queue_limit,
            timeout: self.timeout,
            retries: crate::faults::retries(self.retries, context.retries, &path)?,
        };
        if self.warmup > Duration::ZERO && (cohort.warmup >= cohort.until || cohort.warmup > cohort.horizon())
        {
            let problem = Problem::at(path.key("warmup"), "every query arrives during the warm-up");
            return Err(problem.help("shorten it: `duration` counts from time 0 and includes it"));
        }
        let cohort = tenancy.cohorts.push(cohort);
        for (name, load) in tenants {
            tenancy.tenants.push(Tenant { name, cohort, load });
        }
        for class in classes {
            tenancy.classes.push(class);
        }
        Ok(())
    }
}

/// Refuses names that would give two metrics one name.
fn check_names(tenancy: &Tenancy) -> Result<(), Problem> {
    let cohorts = tenancy.cohorts.entries().map(|(id, cohort)| (&cohort.name, id));
    let tenants = tenancy.tenants.iter().map(|tenant| (&tenant.name, tenant.cohort));
    let mut owners: BTreeMap<&String, CohortId> = BTreeMap::new();
    for (name, cohort) in cohorts.chain(tenants) {
        if *owners.entry(name).or_insert(cohort) != cohort {
            let path = KeyPath::new("tenants").item(cohort.index()).key("name");
            return Err(Problem::at(path, format!("two tenants are named `{name}`")).help("rename one"));
        }
    }
    Ok(())
}

impl TenancySection {
    /// Resolves names and reads files.
    pub fn resolve(self, context: &mut Context) -> Result<Tenancy, Problem> {
        if self.0.is_empty() {
            return Err(
                Problem::at(KeyPath::new("tenants"), "there are no tenants").help("list at least one")
            );
        }
        let mut tenancy = Tenancy::default();
        // Thousands of entries may name the same thousands of VMs.
        let mut lists: BTreeMap<Option<&[String]>, Arc<[VmId]>> = BTreeMap::new();
        for entry in &self.0 {
            let names = entry.vms.as_ref().map(|names| match names {
                VmNames::One(name) => std::slice::from_ref(name),
                VmNames::Many(names) => names.as_slice(),
            });
            let vms = match lists.get(&names) {
                Some(vms) => Arc::clone(vms),
                None => context
                    .vms(entry.vms.as_ref(), KeyPath::new("tenants").key(&entry.name).key("vms"))?
                    .into(),
            };
            lists.insert(names, Arc::clone(&vms));
            entry.add_to(&mut tenancy, vms, context)?;
        }
        check_names(&tenancy)?;
        volume::check(&tenancy, &context.platform)?;
        Ok(tenancy)
    }
}
