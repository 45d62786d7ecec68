//! The `mapreduce` section.

mod jobs;
mod swim;

use std::path::PathBuf;

use cumulo_model::index::require_within;
use cumulo_model::mapreduce::{JobSource, MapReduce, Master, Profile};
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::units::{Bandwidth, Bytes, Duration};
use cumulo_model::{KeyPath, PolicyChoice, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Context, VmNames};
use jobs::JobEntry;

const MAX_REPLICATION: usize = 100;

/// MapReduce jobs on a replicated file system.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapReduceSection {
    /// The workers. Each group is a rack. The default is every VM.
    vms: Option<VmNames>,
    /// The size of a block, and so of a map's input. The default is 64 MB.
    block: Option<Bytes>,
    /// The copies of each block. The default is 3.
    replication: Option<usize>,
    /// How many blocks one VM sends at a time to replace lost copies; 0 replaces none. The default is 2.
    repair_streams: Option<u32>,
    /// The input that one slot maps in a second, at speed 1. The default is 16 MB/s.
    map_rate: Option<Bandwidth>,
    /// The shuffle that one slot reduces in a second, at speed 1. The default is 32 MB/s.
    reduce_rate: Option<Bandwidth>,
    /// The share of the maps' output that a combiner leaves. The default is 1: no combiner.
    combiner: Option<f64>,
    /// Each job's reducers. The default is one for each GB of shuffle, and at most the cluster's slots.
    reducers: Option<u32>,
    /// How the shuffle splits over the reducers: `hash` (the default) or `zipf`.
    partitioner: Option<PolicyChoice>,
    /// The share of a job's maps that must be done before its reducers start. The default is 1.
    reduce_after: Option<f64>,
    /// The most transfers that one reducer has under way. The default is no limit.
    parallel_fetches: Option<u32>,
    /// Computing that every attempt adds, at speed 1, such as starting a JVM. The default is 0.
    overhead: Option<Duration>,
    /// The coefficient of variation of a lognormal factor on each attempt's computing. The default is 0.
    noise: Option<f64>,
    /// Whether stragglers get a second attempt. The default is false.
    speculation: Option<bool>,
    /// How many times slower than its peers a straggler is. The default is 1.5.
    straggler: Option<f64>,
    /// How long a worker is silent before the master gives it up. The default is 30 s.
    heartbeat_timeout: Option<Duration>,
    /// How often faults may undo one task before its job fails. Default: `recovery.retries`.
    retries: Option<u32>,
    /// Puts the master on a VM, with which it fails. By default it never fails.
    master: Option<MasterEntry>,
    /// The jobs.
    jobs: Option<Vec<JobEntry>>,
    /// A SWIM trace, in place of `jobs`.
    trace: Option<PathBuf>,
}

/// The master.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MasterEntry {
    /// Its VM, which may also be a worker.
    vm: String,
    /// The time between its checkpoints. Without them, its running jobs restart after a failure.
    checkpoint: Option<Duration>,
}

impl MapReduceSection {
    /// Resolves names and reads files.
    pub fn resolve(self, context: &mut Context) -> Result<MapReduce, Problem> {
        let path = KeyPath::new("mapreduce");
        let vms = context.vms(self.vms.as_ref(), path.key("vms"))?;
        require_routes(&vms, &context.platform).map_err(|problem| problem.or_at(path.key("vms")))?;
        let block = self.block.unwrap_or(Bytes(64_000_000));
        if block == Bytes::ZERO {
            return Err(Problem::at(path.key("block"), "a block cannot be empty").help("try `64 MB`"));
        }
        let number = |key, value: Option<f64>, default, range| {
            let value = value.unwrap_or(default);
            require_within(&path, key, value, range).map(|()| value)
        };
        let straggler = number("straggler", self.straggler, 1.5, 1.0..=1000.0)?;
        let parallel_fetches = self.parallel_fetches.unwrap_or(u32::MAX);
        if parallel_fetches == 0 {
            return Err(Problem::at(path.key("parallel_fetches"), "a reducer needs at least one transfer")
                .help("leave the key out for no limit"));
        }
        let mut profiles = vec![Profile {
            map_rate: self.map_rate.unwrap_or(Bandwidth(16e6)),
            reduce_rate: self.reduce_rate.unwrap_or(Bandwidth(32e6)),
            combiner: self.combiner.unwrap_or(1.0),
            reducers: self.reducers,
            partitioner: self.partitioner.unwrap_or_else(|| PolicyChoice::named("hash")),
        }];
        jobs::check_profile(&profiles[0], &path)?;
        let source = match (self.jobs, self.trace) {
            (Some(list), None) => {
                JobSource::Listed(jobs::resolve(list, &mut profiles, &path.key("jobs"), context)?)
            }
            (None, Some(file)) => {
                JobSource::Trace(context.parse_file(file, path.key("trace"), "swim", swim::read)?)
            }
            _ => return Err(Problem::at(path, "this needs exactly one of `jobs` and `trace`")),
        };
        let master = self.master.map(|master| master.resolve(&context.platform, &path.key("master")));
        Ok(MapReduce {
            replication: replication(self.replication.unwrap_or(3), vms.len(), context, &path)?,
            repair_streams: self.repair_streams.unwrap_or(2),
            reduce_after: number("reduce_after", self.reduce_after, 1.0, 0.0..=1.0)?,
            overhead: self.overhead.unwrap_or_default(),
            noise: number("noise", self.noise, 0.0, 0.0..=100.0)?,
            straggler: self.speculation.unwrap_or(false).then_some(straggler),
            heartbeat_timeout: self.heartbeat_timeout.unwrap_or(Duration::from_seconds(30.0)),
            retries: crate::faults::retries(self.retries, context.retries, &KeyPath::new("mapreduce"))?,
            master: master.transpose()?,
            vms,
            block,
            profiles,
            source,
            parallel_fetches,
        })
    }
}

impl MasterEntry {
    fn resolve(self, platform: &Platform, path: &KeyPath) -> Result<Master, Problem> {
        let vms = platform.find_vms(&self.vm).map_err(|problem| problem.or_at(path.key("vm")))?;
        if vms.count != 1 {
            let message = format!("the master needs one VM, and the group `{}` has {}", self.vm, vms.count);
            return Err(
                Problem::at(path.key("vm"), message).help(format!("name one, such as `{}-0`", self.vm))
            );
        }
        if self.checkpoint == Some(Duration::ZERO) {
            return Err(Problem::at(path.key("checkpoint"), "the time between checkpoints must be above 0")
                .help("leave the key out for no checkpoints"));
        }
        Ok(Master { vm: vms.first, checkpoint: self.checkpoint })
    }
}

fn replication(asked: usize, vms: usize, context: &mut Context, path: &KeyPath) -> Result<usize, Problem> {
    if !(1..=MAX_REPLICATION).contains(&asked.min(vms)) {
        require_within(path, "replication", asked, 1..=MAX_REPLICATION)?;
    }
    if asked > vms {
        context
            .warnings
            .push(format!("MapReduce's replication is lowered from {asked} to {vms}, its number of VMs"));
    }
    Ok(asked.min(vms))
}

fn require_routes(vms: &[VmId], platform: &Platform) -> Result<(), Problem> {
    let site = |vm| platform.vm(vm).datacenter;
    let is_joined =
        |one, other| [(one, other), (other, one)].iter().all(|&(a, b)| platform.route(a, b).is_some());
    let Some(&apart) = vms.iter().find(|&&vm| !is_joined(site(vms[0]), site(vm))) else { return Ok(()) };
    let one = platform.vm_name(vms[0]);
    let other = platform.vm_name(apart);
    Err(Problem::new(format!("there is no route between the workers `{one}` and `{other}`"))
        .help("join their datacenters under `links` or `wan`, or choose the workers with `vms`"))
}
