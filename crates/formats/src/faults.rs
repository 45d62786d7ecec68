//! The `faults` and `recovery` sections.

use cumulo_model::faults::{Checkpoints, Fault, Onset, Recovery, Retries, Target};
use cumulo_model::platform::Platform;
use cumulo_model::units::{Duration, Varying};
use cumulo_model::{Distribution, KeyPath, Problem, Time};
use schemars::JsonSchema;
use serde::Deserialize;

/// Drawn faults of single VMs, all entries together. Each has a random stream of its own.
const MAX_SOURCES: usize = 2_000_000;
/// Faults that come faster would swamp the run with events.
const MIN_MTBF: Duration = Duration(1_000_000);

/// What goes wrong during a run.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct FaultSection(Vec<FaultEntry>);

/// A crash, an outage or a slow spell: once with `at`, or again and again with `mtbf`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FaultEntry {
    /// A VM or a group. With `mtbf`, each VM of a group fails on its own.
    vm: Option<String>,
    /// A host or a group of hosts. With `mtbf`, each fails on its own.
    host: Option<String>,
    /// A datacenter: its VMs crash, and its store and links are down.
    datacenter: Option<String>,
    /// The two datacenters of a link. Both directions go down.
    link: Option<[String; 2]>,
    /// When it happens.
    at: Option<Duration>,
    /// How long a fault with `at` lasts. Without it, for good.
    #[serde(rename = "for")]
    lasts: Option<Varying<Duration>>,
    /// The time from the start, or from a repair, to the next fault. A plain time is the mean of an exponential.
    mtbf: Option<Varying<Duration>>,
    /// How long a fault with `mtbf` lasts. A plain time is exact. Without it, for good.
    repair: Option<Varying<Duration>>,
    /// No fault with `mtbf` begins from this time on.
    until: Option<Duration>,
    /// In place of crashing, the VMs compute this many times slower.
    slowdown: Option<f64>,
}

/// A plain time as the mean of an exponential distribution.
pub(crate) fn exponential(time: Varying<Duration>) -> Varying<Duration> {
    match time {
        Varying::Constant(mean) => Varying::Drawn(Distribution::Exponential { mean: mean.0 as f64 }),
        drawn => drawn,
    }
}

impl FaultSection {
    /// Resolves the names.
    pub fn resolve(self, platform: &Platform) -> Result<Vec<Fault>, Problem> {
        let section = KeyPath::new("faults");
        let mut sources = 0;
        let resolve = |(position, entry): (usize, FaultEntry)| {
            let fault = entry.resolve(platform, &section.item(position))?;
            sources += match (fault.target, &fault.onset) {
                (Target::Vms(vms), Onset::After(_)) => vms.len(),
                (Target::Hosts(hosts), Onset::After(_)) => hosts.count as usize,
                _ => 1,
            };
            if sources > MAX_SOURCES {
                let message = format!("the faults cover more than the limit of {MAX_SOURCES} VMs");
                return Err(Problem::at(section.item(position), message));
            }
            Ok(fault)
        };
        self.0.into_iter().enumerate().map(resolve).collect()
    }
}

impl FaultEntry {
    fn resolve(self, platform: &Platform, path: &KeyPath) -> Result<Fault, Problem> {
        let target = self.target(platform, path)?;
        let misplaced = |key: &str, help: &str| {
            Err(Problem::at(path.key(key), format!("`{key}` does not apply to this fault")).help(help))
        };
        match self.slowdown {
            Some(_) if self.link.is_some() => return misplaced("slowdown", "only VMs can be slowed"),
            Some(factor) if !(1.0..=1e6).contains(&factor) => {
                return Err(Problem::at(path.key("slowdown"), "`slowdown` must be from 1 to 1,000,000")
                    .help("write half speed as `slowdown: 2`"));
            }
            _ => {}
        }
        let (onset, lasts) = match (self.at, self.mtbf) {
            (Some(_), None) if self.repair.is_some() => {
                return misplaced("repair", "beside `at`, write `for`");
            }
            (Some(_), None) if self.until.is_some() => return misplaced("until", "beside `at`, write `for`"),
            (None, Some(_)) if self.lasts.is_some() => {
                return misplaced("for", "beside `mtbf`, write `repair`");
            }
            (Some(at), None) => (Onset::At(Time::ZERO + at), self.lasts),
            (None, Some(mtbf)) if mtbf.mean() < MIN_MTBF => {
                return Err(Problem::at(path.key("mtbf"), format!("`mtbf` must be at least {MIN_MTBF}")));
            }
            (None, Some(mtbf)) => (Onset::After(exponential(mtbf)), self.repair),
            _ => return Err(Problem::at(path.clone(), "a fault needs either `at` or `mtbf`")),
        };
        let until = self.until.map_or(Time::NEVER, |until| Time::ZERO + until);
        Ok(Fault { target, onset, lasts, until, slowdown: self.slowdown })
    }

    fn target(&self, platform: &Platform, path: &KeyPath) -> Result<Target, Problem> {
        let at = |key: &'static str| move |problem: Problem| problem.or_at(path.key(key));
        match (&self.vm, &self.host, &self.datacenter, &self.link) {
            (None, Some(name), None, None) => {
                platform.find_hosts(name).map(Target::Hosts).map_err(at("host"))
            }
            (Some(name), None, None, None) => platform.find_vms(name).map(Target::Vms).map_err(at("vm")),
            (None, None, Some(name), None) => {
                platform.find_datacenter(name).map(Target::Datacenter).map_err(at("datacenter"))
            }
            (None, None, None, Some([first, second])) => {
                let one = platform.find_datacenter(first).map_err(at("link"))?;
                let other = platform.find_datacenter(second).map_err(at("link"))?;
                let joins = |ends: [_; 2]| platform.links().iter().any(|link| [link.from, link.to] == ends);
                if joins([one, other]) || joins([other, one]) {
                    Ok(Target::Link(one, other))
                } else {
                    Err(Problem::at(
                        path.key("link"),
                        format!("no link joins `{first}` and `{second}` directly"),
                    ))
                }
            }
            _ => Err(Problem::at(
                path.clone(),
                "a fault strikes exactly one of `vm`, `host`, `datacenter` and `link`",
            )),
        }
    }
}

/// How work recovers from crashes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecoverySection {
    /// How often work that a fault undoes may start again, in each workload that does not say. Default: 1000.
    retries: Option<u32>,
    /// Saves each task's progress where a crash cannot reach it.
    checkpoint: Option<CheckpointEntry>,
    /// Starts the VMs of a host that is down again on other hosts. Otherwise they return with it.
    #[serde(default)]
    evacuate: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckpointEntry {
    /// The computing time between saves.
    every: Duration,
    /// The computing time that each save takes.
    #[serde(default)]
    cost: Duration,
}

impl RecoverySection {
    /// Checks the values.
    pub fn resolve(self) -> Result<Recovery, Problem> {
        let path = KeyPath::new("recovery");
        let retries = retries(self.retries, Retries::default(), &path)?;
        let checkpoints = self.checkpoint.map(|CheckpointEntry { every, cost }| Checkpoints { every, cost });
        if checkpoints.is_some_and(|checkpoints| checkpoints.every < Duration::from_seconds(1.0)) {
            return Err(Problem::at(path.key("checkpoint").key("every"), "`every` must be at least 1 s"));
        }
        Ok(Recovery { retries, checkpoints, evacuate: self.evacuate })
    }
}

/// The `retries` of the section at `path`, or else `default`.
pub(crate) fn retries(written: Option<u32>, default: Retries, path: &KeyPath) -> Result<Retries, Problem> {
    const MAX_RETRIES: u32 = 10_000_000;
    match written {
        Some(count) if count > MAX_RETRIES => {
            Err(Problem::at(path.key("retries"), format!("`retries` is over the limit of {MAX_RETRIES}")))
        }
        _ => Ok(written.map_or(default, Retries)),
    }
}
