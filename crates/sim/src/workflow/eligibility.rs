//! Which VMs may run each task: by its size, its own choice, residency, fixed data and the routes that exist.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, GroupId, Node, Platform, VmId, VmRange};
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{DatasetId, Submission, Task, TaskId};
use cumulo_model::{Id, IdVec, Problem};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::prepared::{PreparedWorkflow, destination};
use super::replicas::AllReplicas;
use super::sites::ColocationSets;
use super::vm_sets::{VmSet, VmSets};
use crate::Claim;

/// Narrows the VMs of each task of one workflow, rule by rule.
pub(super) struct Eligibility<'a> {
    platform: &'a Platform,
    submission: Submission,
    sets: &'a mut VmSets,
    eligible: IdVec<TaskId, Arc<VmSet>>,
}

/// The VMs that each task's size and own choice allow. Fails if a task fits none.
pub(super) fn by_size(
    submission: &Submission,
    platform: &Platform,
    resident: &BTreeMap<VmId, Bytes>,
    sets: &mut VmSets,
) -> Result<IdVec<TaskId, Arc<VmSet>>, Problem> {
    let mut known = FxHashMap::<(Claim, Option<VmRange>, Option<Vec<GroupId>>), Arc<VmSet>>::default();
    let mut eligible = Vec::with_capacity(submission.workflow.tasks.len());
    let needs = |task: &Task| (Claim { slots: task.cores, memory: task.memory }, task.vms);
    let alike = |a: &Task, b: &Task| needs(a) == needs(b) && a.runtimes == b.runtimes;
    for tasks in submission.workflow.tasks.chunk_by(alike) {
        let task = &tasks[0];
        let (claim, vms) = needs(&tasks[0]);
        let listed = task.runtimes.as_ref().map(|times| times.iter().map(|time| time.0).collect());
        let set = known.entry((claim, vms, listed)).or_insert_with(|| {
            let fitting = chosen(task, platform).filter(|range| claim.fits(platform.vm(range.first)));
            sets.of(fitting.flat_map(|range| with_room(range, claim, resident, platform)).collect(), platform)
        });
        if set.vms.is_empty() {
            let problem = fits_nowhere(task, platform, resident);
            return Err(task_problem(submission, TaskId::new(eligible.len()), problem));
        }
        eligible.resize(eligible.len() + tasks.len(), set.clone());
    }
    Ok(eligible.into())
}

impl<'a> Eligibility<'a> {
    /// Applies the rules that depend on where the initial data lives.
    pub fn prepared(
        submission: Submission,
        eligible: IdVec<TaskId, Arc<VmSet>>,
        homes: &IdVec<DatasetId, Option<DatacenterId>>,
        replicas: AllReplicas,
        platform: &'a Platform,
        sets: &'a mut VmSets,
    ) -> Result<PreparedWorkflow, Problem> {
        let mut rules = Eligibility { platform, submission, sets, eligible };
        rules.keep_residency()?;
        rules.keep_fixed_data_home(homes)?;
        let colocation_sets = rules.keep_sets_together()?;
        rules.keep_within_reach(homes, &replicas)?;
        let origins = homes.iter().map(|home| home.map(Node::Store)).collect();
        let mut prepared =
            PreparedWorkflow::new(rules.submission, rules.eligible, colocation_sets, origins, platform);
        prepared.replicas = replicas;
        Ok(prepared)
    }

    /// Returns false, and does nothing, if that would leave the task no VM.
    fn confine(&mut self, task: TaskId, datacenters: &[DatacenterId]) -> bool {
        let part = self.sets.within(&self.eligible[task], datacenters, self.platform);
        let possible = !part.vms.is_empty();
        if possible {
            self.eligible[task] = part;
        }
        possible
    }

    fn keep_residency(&mut self) -> Result<(), Problem> {
        let workflow = self.submission.workflow.clone();
        for (&dataset, sites) in &workflow.whereabouts.residency {
            for &task in workflow.dag.readers(dataset).iter().chain(&workflow.dag.writer(dataset)) {
                if !self.confine(task, sites) {
                    let name = &workflow.dag.dataset_names()[dataset];
                    let sites = Vec::from_iter(sites.iter().map(|&site| self.site_name(site))).join("` or `");
                    let cause = format!("has no VM in `{sites}`, to which `{name}` is kept by its residency");
                    let problem =
                        Problem::new(cause).help("add a VM there that may run it, or widen the `residency`");
                    return Err(task_problem(&self.submission, task, problem));
                }
            }
        }
        Ok(())
    }

    fn keep_fixed_data_home(
        &mut self,
        homes: &IdVec<DatasetId, Option<DatacenterId>>,
    ) -> Result<(), Problem> {
        let workflow = self.submission.workflow.clone();
        for (dataset, _) in workflow.datasets.entries().filter(|(_, dataset)| dataset.fixed) {
            let Some(site) = homes[dataset].or_else(|| destination(&self.submission, dataset)) else {
                continue;
            };
            for &task in workflow.dag.readers(dataset).iter().chain(&workflow.dag.writer(dataset)) {
                if !self.confine(task, &[site]) {
                    let name = &workflow.dag.dataset_names()[dataset];
                    let site = self.site_name(site);
                    let cause = format!("cannot run in `{site}`, where the fixed dataset `{name}` must be");
                    let problem = Problem::new(cause).help(format!("give `{site}` a VM that may run it"));
                    return Err(task_problem(&self.submission, task, problem));
                }
            }
        }
        Ok(())
    }

    /// The tasks that are joined through outputs which `joins` picks, in sets of two or more.
    fn joined_by(&self, joins: impl Fn(DatasetId) -> bool) -> Vec<Vec<TaskId>> {
        let workflow = &self.submission.workflow;
        let mut outputs = workflow.datasets.ids().filter(|&dataset| joins(dataset)).peekable();
        if outputs.peek().is_none() {
            return Vec::new();
        }
        let mut union = UnionFind::<u32>::new(workflow.tasks.len());
        for (writer, dataset) in outputs.filter_map(|dataset| Some((workflow.dag.writer(dataset)?, dataset)))
        {
            for reader in workflow.dag.readers(dataset) {
                union.union(writer.0, reader.0);
            }
        }
        let mut members = BTreeMap::<u32, Vec<TaskId>>::new();
        for task in workflow.tasks.ids() {
            members.entry(union.find_mut(task.0)).or_default().push(task);
        }
        members.into_values().filter(|tasks| tasks.len() > 1).collect()
    }

    fn keep_sets_together(&mut self) -> Result<ColocationSets, Problem> {
        let datasets = self.submission.workflow.datasets.clone();
        let joined = self.joined_by(|dataset| datasets[dataset].fixed);
        let mut colocation_sets =
            IdVec::filled(if joined.is_empty() { 0 } else { self.eligible.len() }, None);
        for colocation_set in joined {
            let mut sites = self.eligible[colocation_set[0]].datacenters.clone();
            for &task in &colocation_set {
                sites.retain(|site| self.eligible[task].datacenters.contains(site));
                if sites.is_empty() {
                    let first = &self.submission.workflow.dag.task_names()[colocation_set[0]];
                    let cause = format!(
                        "shares fixed data with `{first}`, but no datacenter can run all who share it"
                    );
                    return Err(task_problem(&self.submission, task, Problem::new(cause)));
                }
            }
            for &task in &colocation_set {
                self.confine(task, &sites);
                colocation_sets[task] = Some(colocation_set[0]);
            }
        }
        Ok(Arc::new(colocation_sets))
    }

    /// On a platform that falls apart, keeps each task where it can get its inputs and deliver its outputs,
    /// and tasks that pass data to each other in one part: the one with the most computing power.
    fn keep_within_reach(
        &mut self,
        homes: &IdVec<DatasetId, Option<DatacenterId>>,
        replicas: &AllReplicas,
    ) -> Result<(), Problem> {
        let platform = self.platform;
        let dag = self.submission.workflow.dag.clone();
        let parts = platform.connected_parts();
        if parts.len() <= 1 {
            return Ok(());
        }
        for task in self.eligible.ids() {
            let inputs = dag.inputs(task).iter().filter_map(|&input| Some((input, homes[input]?, true)));
            let outputs = dag.outputs(task).iter();
            let outputs =
                outputs.filter_map(|&output| Some((output, destination(&self.submission, output)?, false)));
            for (dataset, store, is_input) in inputs.chain(outputs).collect::<Vec<_>>() {
                let from = |site| if is_input { store } else { site };
                let to = |site| if is_input { site } else { store };
                let mut sites = self.eligible[task].datacenters.clone();
                let copies =
                    replicas.get(&dataset).filter(|_| is_input).map_or(&[][..], |copies| &copies.stores);
                sites.retain(|&site| {
                    platform.route(from(site), to(site)).is_some()
                        || copies.iter().any(|&copy| platform.route(copy, site).is_some())
                });
                if !self.confine(task, &sites) {
                    let name = &dag.dataset_names()[dataset];
                    let store = self.site_name(store);
                    let verb =
                        if is_input { format!("get `{name}` from") } else { format!("send `{name}` to") };
                    return Err(self
                        .no_route(task, format!("cannot {verb} `{store}`: no route joins that to its VMs")));
                }
            }
        }
        for tasks in self.joined_by(|_| true) {
            let mut possible: Vec<&Vec<DatacenterId>> = parts.iter().collect();
            for &task in &tasks {
                possible
                    .retain(|part| self.eligible[task].datacenters.iter().any(|site| part.contains(site)));
                if possible.is_empty() {
                    let sites: Vec<&str> =
                        self.eligible[task].datacenters.iter().map(|&s| self.site_name(s)).collect();
                    let cause = format!(
                        "must run in `{}`, with no route to the tasks that it shares data with",
                        sites.join("` or `")
                    );
                    return Err(self.no_route(task, cause));
                }
            }
            let power = |part: &[DatacenterId]| -> f64 {
                let groups = platform.groups().iter().filter(|group| part.contains(&group.datacenter));
                groups.map(|group| f64::from(group.count) * group.cores.cores() * group.speed).sum()
            };
            let best = possible.into_iter().min_by(|a, b| power(b).total_cmp(&power(a)));
            for (&task, part) in tasks.iter().zip(best.into_iter().cycle()) {
                self.confine(task, part);
            }
        }
        Ok(())
    }

    fn no_route(&self, task: TaskId, cause: String) -> Problem {
        let problem = Problem::new(cause).help("join the datacenters under `links`, or add `wan`");
        task_problem(&self.submission, task, problem)
    }

    fn site_name(&self, site: DatacenterId) -> &'a str {
        &self.platform.datacenters()[site].name
    }
}

/// The VMs that a task's `vm` and `runtimes` allow, as ascending ranges within groups.
fn chosen(task: &Task, platform: &Platform) -> impl Iterator<Item = VmRange> {
    let is_listed =
        |group: &GroupId| task.runtimes.as_ref().is_none_or(|times| times.iter().any(|t| t.0 == *group));
    let pinned = task.vms.unwrap_or(platform.vms());
    let groups = match (pinned.iter().next(), pinned.iter().next_back()) {
        (Some(first), Some(last)) => platform.group_of(first).index()..platform.group_of(last).index() + 1,
        _ => 0..0,
    };
    let ranges = groups
        .map(GroupId::new)
        .filter(is_listed)
        .map(move |group| platform.members(group).intersection(pinned));
    ranges.filter(|range| !range.is_empty())
}

/// The parts of a range whose VMs still have the memory for a claim beside what other workloads set aside.
fn with_room(
    range: VmRange,
    claim: Claim,
    resident: &BTreeMap<VmId, Bytes>,
    platform: &Platform,
) -> Vec<VmRange> {
    let memory = platform.vm(range.first).memory;
    let end = VmId(range.first.0 + range.count);
    let too_full = resident.range(range.first..end).filter(|&(_, &taken)| claim.memory > memory - taken);
    let mut parts = Vec::new();
    let mut first = range.first;
    for stop in too_full.map(|(&vm, _)| vm).chain([end]) {
        parts.extend(Some(VmRange { first, count: stop.0 - first.0 }).filter(|part| !part.is_empty()));
        first = VmId(stop.0 + 1);
    }
    parts
}

fn fits_nowhere(task: &Task, platform: &Platform, resident: &BTreeMap<VmId, Bytes>) -> Problem {
    const SHOWN: usize = 4;
    let describe = |range: VmRange| {
        let group = platform.vm(range.first);
        let taken =
            resident.get(&range.first).map(|taken| format!(", of which other workloads set {taken} aside"));
        format!(
            "`{}` has {} slots and {} memory{}",
            group.name,
            group.slots,
            group.memory,
            taken.unwrap_or_default()
        )
    };
    let offers: Vec<String> = chosen(task, platform).take(SHOWN).map(describe).collect();
    if offers.is_empty() {
        return Problem::new("has no VM to run on")
            .help("add a VM, or check its `vm` and `runtimes` and the group's `count`");
    }
    let memory =
        if task.memory > Bytes::ZERO { format!(" and {} of memory", task.memory) } else { String::new() };
    Problem::new(format!("fits no VM: it needs {} cores{memory} on one", task.cores)).help(offers.join("; "))
}

/// Starts the message with the task's name, and places it at the task.
fn task_problem(submission: &Submission, task: TaskId, problem: Problem) -> Problem {
    let name = &submission.workflow.dag.task_names()[task];
    let message = format!("the task `{name}` {}", problem.message);
    Problem { message, ..problem }.or_at(submission.path.key("tasks").key(name))
}
