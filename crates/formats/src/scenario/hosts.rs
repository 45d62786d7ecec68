//! A datacenter's `hosts`, and the `migrations` section.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{
    Contention, Datacenter, HostGroup, Hosting, Migration, Platform, PowerCurve, VmGroup,
};
use cumulo_model::units::{Bandwidth, Bytes, Duration, Millicores, Power, TimePrice};
use cumulo_model::{KeyPath, Problem, Time};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use super::checks::{check_limit, check_name, check_range};
use super::group::MAX_CORES;
use super::limit::Limit;
use crate::Context;

const MAX_HOSTS: usize = 100_000;
const MAX_MIGRATIONS: usize = 10_000_000;

/// Identical hosts, named `NAME-0`, `NAME-1` and so on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct HostSection {
    /// Unique among the platform's groups of hosts and of VMs.
    name: String,
    /// How many hosts there are. Default: 1.
    count: Option<u32>,
    /// Each host's cores. Default: 1.
    cores: Option<f64>,
    /// The speed of each core, which is the most that a VM on it may have. Default: 1.
    speed: Option<f64>,
    /// Each host's memory. Default: unlimited.
    #[serde(default)]
    memory: Limit<Bytes>,
    /// Each host's uplink, and its downlink. Default: unlimited.
    #[serde(default)]
    bandwidth: Limit<Bandwidth>,
    /// How long a sleeping host takes to wake.
    #[serde(default)]
    wake: Duration,
    /// For each host while it is on. Default: free.
    #[serde(default)]
    price: TimePrice,
    /// A host's draw. Without it the group's energy is not counted.
    power: Option<CurveSection>,
}

/// `idle` and `full`, or a `table`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CurveSection {
    /// With no work granted.
    idle: Option<Power>,
    /// With all of its size granted.
    full: Option<Power>,
    /// Eleven values, for 0%, 10% and so on to 100%.
    table: Option<Vec<Power>>,
    /// With nothing reserved on it. Without this a host is always on.
    sleep: Option<Power>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OvercommitSection {
    /// For cores times speed. Default: 1.
    cpu: Option<Factor>,
    /// For memory. Default: 1.
    memory: Option<Factor>,
}

/// A number above 0, or `unlimited`.
#[derive(Clone, Copy)]
struct Factor(f64);

impl<'de> Deserialize<'de> for Factor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Factor, D::Error> {
        let text = String::deserialize(deserializer)?;
        match text.parse::<f64>() {
            Ok(factor) if factor > 0.0 && factor.is_finite() => Ok(Factor(factor)),
            _ if text.eq_ignore_ascii_case("unlimited") => Ok(Factor(f64::INFINITY)),
            _ => {
                Err(de::Error::custom(format!("`{text}` is not a number above 0, such as 4, or `unlimited`")))
            }
        }
    }
}

impl JsonSchema for Factor {
    fn schema_name() -> Cow<'static, str> {
        "Factor".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "number"}, {"const": "unlimited"}]})
    }
}

impl HostSection {
    fn resolve(&self, path: &KeyPath) -> Result<HostGroup, Problem> {
        let cores = self.cores.unwrap_or(1.0);
        check_range(cores, 0.001..=MAX_CORES, path, "cores")?;
        let speed = self.speed.unwrap_or(1.0);
        check_range(speed, 1e-6..=1e9, path, "speed")?;
        Ok(HostGroup {
            name: self.name.clone(),
            count: self.count.unwrap_or(1),
            cores: Millicores::from_cores(cores),
            speed,
            memory: self.memory.bytes(),
            bandwidth: self.bandwidth.positive(path, "bandwidth")?,
            wake: self.wake,
            price: self.price,
            power: self.power.as_ref().map(|power| power.resolve(path.key("power"))).transpose()?,
        })
    }
}

impl CurveSection {
    fn resolve(&self, path: KeyPath) -> Result<PowerCurve, Problem> {
        let points = match (self.idle, self.full, &self.table) {
            (Some(idle), Some(full), None) => vec![idle, full],
            (None, None, Some(table)) if table.len() == 11 => table.clone(),
            (None, None, Some(table)) => {
                return Err(Problem::at(path.key("table"), format!("the table has {} values", table.len()))
                    .help("give 11, for 0%, 10% and so on to 100%"));
            }
            _ => return Err(Problem::at(path, "`power` needs either `idle` and `full`, or a `table`")),
        };
        let idle = points[0];
        if points[points.len() - 1] < idle {
            return Err(Problem::at(
                path,
                format!("a busy host cannot draw less than the {idle} of an idle one"),
            )
            .help("give the whole draw, with the idle part in it, and start a table at 0%"));
        }
        Ok(PowerCurve { points, sleep: self.sleep })
    }
}

/// The hosts of the datacenter at `path`.
pub(super) fn hosting(
    sections: &[HostSection],
    overcommit: Option<OvercommitSection>,
    slowdown: Option<f64>,
    path: &KeyPath,
    context: &mut Context,
) -> Result<Hosting, Problem> {
    for (key, is_set) in [("overcommit", overcommit.is_some()), ("migration_slowdown", slowdown.is_some())] {
        if is_set && sections.is_empty() {
            context.warnings.push(format!("`{}` is not used: the datacenter has no `hosts`", path.key(key)));
        }
    }
    let mut hosting = Hosting::default();
    let mut count = 0.0;
    for (position, section) in sections.iter().enumerate() {
        let path = path.key("hosts").item(position);
        let group = section.resolve(&path)?;
        count += f64::from(group.count);
        check_limit(count, MAX_HOSTS, "hosts", &path.key("count"))?;
        hosting.groups.push(Arc::new(group));
    }
    let overcommit = overcommit.unwrap_or_default();
    hosting.cpu_overcommit = overcommit.cpu.map_or(hosting.cpu_overcommit, |factor| factor.0);
    hosting.memory_overcommit = overcommit.memory.map_or(hosting.memory_overcommit, |factor| factor.0);
    hosting.migration_slowdown = slowdown.unwrap_or(hosting.migration_slowdown);
    check_range(hosting.migration_slowdown, 0.0..=0.99, path, "migration_slowdown")?;
    Ok(hosting)
}

fn site_path(datacenter: &Datacenter) -> KeyPath {
    KeyPath::new("platform").key("datacenters").key(&datacenter.name)
}

/// Checks the hosts against the groups of VMs, and gives each of those the hosts that its `host` names.
pub(super) fn link(
    groups: &mut [VmGroup],
    starts: &[Option<String>],
    datacenters: &[Datacenter],
    warnings: &mut Vec<String>,
) -> Result<(), Problem> {
    check_names(groups, datacenters)?;
    let platform = Platform::new(Contention::default(), datacenters.to_vec(), Vec::new(), Vec::new());
    for (group, start) in groups.iter_mut().zip(starts) {
        let site = &platform.datacenters()[group.datacenter];
        let path = || site_path(site).key("vms").key(&group.name);
        if group.power.is_some() && platform.has_hosts(group.datacenter) {
            return Err(Problem::at(path().key("power"), "a VM on a host draws no power of its own")
                .help("give `power` to the hosts"));
        }
        let Some(name) = start else { continue };
        let hosts = platform.find_hosts(name).map_err(|problem| problem.or_at(path().key("host")))?;
        if hosts.iter().next().is_some_and(|host| platform.datacenter_of_host(host) != group.datacenter) {
            return Err(Problem::at(path().key("host"), format!("`{name}` is not in `{}`", site.name)));
        }
        group.hosts = Some(hosts);
    }
    for (id, site) in platform.datacenters().entries() {
        let has_series = site.supply.carbon.is_some() || site.supply.price.is_some();
        let draws = site.hosting.groups.iter().any(|group| group.power.is_some())
            || groups.iter().any(|group| group.datacenter == id && group.power.is_some());
        if (has_series || site.supply.pue != 1.0) && !draws {
            warnings.push(format!(
                "the electricity of `{}` counts for nothing: no host or VM there has `power`",
                site.name
            ));
        }
    }
    Ok(())
}

/// A name stands for one thing, so no group is called as another, or as a member of another.
fn check_names(groups: &[VmGroup], datacenters: &[Datacenter]) -> Result<(), Problem> {
    let mut counts: BTreeMap<&str, u32> = groups.iter().map(|group| (&*group.name, group.count)).collect();
    let mut paths = Vec::new();
    let mut hosts = 0.0;
    for site in datacenters {
        for (position, group) in site.hosting.groups.iter().enumerate() {
            let path = site_path(site).key("hosts").item(position);
            check_name("group", &group.name, counts.insert(&group.name, group.count).is_none(), || {
                path.clone()
            })?;
            hosts += f64::from(group.count);
            check_limit(hosts, MAX_HOSTS, "hosts", &path.key("count"))?;
            paths.push((&group.name, path));
        }
    }
    for (name, path) in paths {
        let Some((stem, digits)) = name.rsplit_once('-') else { continue };
        if counts.get(stem).zip(digits.parse::<u32>().ok()).is_some_and(|(&count, number)| number < count) {
            let message = format!("`{name}` is already the name of a member of the group `{stem}`");
            return Err(Problem::at(path.key("name"), message).help("rename one of the two groups"));
        }
    }
    Ok(())
}

/// A live migration at a set time.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MigrationSection {
    /// A VM, or a group for each of its VMs.
    vm: String,
    /// A host of the same datacenter.
    to: String,
    /// When it is ordered.
    at: Duration,
}

/// The listed migrations, in order of time.
pub(super) fn migrations(
    sections: &[MigrationSection],
    platform: &Platform,
) -> Result<Vec<Migration>, Problem> {
    let mut migrations = Vec::new();
    for (position, section) in sections.iter().enumerate() {
        let path = KeyPath::new("migrations").item(position);
        let vms = platform.find_vms(&section.vm).map_err(|problem| problem.or_at(path.key("vm")))?;
        let hosts = platform.find_hosts(&section.to).map_err(|problem| problem.or_at(path.key("to")))?;
        if hosts.count != 1 {
            return Err(Problem::at(
                path.key("to"),
                format!("`{}` is a group of {} hosts", section.to, hosts.count),
            )
            .help(format!("name one, such as `{}-0`", section.to)));
        }
        check_limit((migrations.len() + vms.len()) as f64, MAX_MIGRATIONS, "migrations", &path)?;
        for vm in vms.iter() {
            let group = platform.vm(vm);
            if group.datacenter != platform.datacenter_of_host(hosts.first) {
                let message = format!("`{}` and `{}` are in different datacenters", section.vm, section.to);
                return Err(Problem::at(path.key("to"), message).help("a migration stays within one"));
            }
            if group.memory == Bytes::UNLIMITED {
                let message = format!("`{}` has no `memory`, which is what a migration sends", section.vm);
                return Err(Problem::at(path.key("vm"), message).help("give its group a `memory`"));
            }
            migrations.push(Migration { vm, to: hosts.first, at: Time::ZERO + section.at });
        }
    }
    migrations.sort_by_key(|migration| migration.at);
    Ok(migrations)
}
