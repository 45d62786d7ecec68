//! A makespan that no schedule can beat: the longest chain, or all work spread over all cores.

use cumulo_model::platform::{GroupId, Platform, VmGroup};
use cumulo_model::units::{Duration, Millicores};
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, IdVec, Time};
use rustc_hash::FxHashMap;

use super::prepared::PreparedWorkflow;

/// Transfers count as free, and each task as running on the VM that suits it best.
#[derive(Clone, Debug, Default)]
pub(super) struct LowerBound {
    longest_chain: Time,
    first_start: Option<Time>,
    /// Core-nanoseconds at speed 1.
    work: f64,
    /// For each set of eligible VMs, its groups that no other beats on every count.
    contenders: FxHashMap<u32, Vec<GroupId>>,
}

fn outdoes(one: &VmGroup, other: &VmGroup) -> bool {
    one.speed >= other.speed && one.cores >= other.cores && one.disk_bandwidth >= other.disk_bandwidth
}

fn contenders(groups: &[GroupId], platform: &Platform) -> Vec<GroupId> {
    let all = platform.groups();
    let mut best = Vec::<GroupId>::new();
    for &group in groups {
        if !best.iter().any(|&rival| outdoes(&all[rival], &all[group])) {
            best.retain(|&rival| !outdoes(&all[group], &all[rival]));
            best.push(group);
        }
    }
    best
}

impl LowerBound {
    /// Adds a workflow whose real run times are the estimates times `noise`, which is empty if they are the same.
    /// Returns its fastest time: the shortest boot, and its longest chain of estimates.
    pub fn add(&mut self, prepared: &PreparedWorkflow, noise: &[f64], platform: &Platform) -> Duration {
        let start = prepared.submission.start;
        let (end, work) = self.longest_chain(prepared, noise, Duration::ZERO, platform);
        self.longest_chain = self.longest_chain.max(end);
        self.work += work;
        if !prepared.eligible.is_empty() {
            self.first_start = Some(self.first_start.unwrap_or(Time::NEVER).min(start));
        }
        match prepared.shortest_boot(platform) {
            Duration::ZERO if noise.is_empty() => Duration::between(start, end),
            boot => Duration::between(start, self.longest_chain(prepared, &[], boot, platform).0),
        }
    }

    /// When the longest chain ends if no task starts within `boot` of the workflow, and the work of all tasks.
    fn longest_chain(
        &mut self,
        prepared: &PreparedWorkflow,
        noise: &[f64],
        boot: Duration,
        platform: &Platform,
    ) -> (Time, f64) {
        let tasks = &prepared.submission.workflow.tasks;
        let groups = platform.groups();
        // The engine rounds each time to a nanosecond, which at other speeds can shave a little off the work.
        let rounds = |group: &&VmGroup| group.speed != 1.0 || Millicores::whole(group.slots) > group.cores;
        let rounding = groups.iter().filter(rounds).map(|group| group.speed).fold(0.0, f64::max);
        let booted = prepared.submission.start + boot;
        let mut finish = IdVec::<TaskId, Time>::filled(tasks.len(), Time::ZERO);
        let mut end = Time::ZERO;
        let mut all_work = 0.0;
        for &task in prepared.dag().topological_order() {
            let set = &prepared.eligible[task];
            let noise = noise.get(task.index()).copied().unwrap_or(1.0);
            let (candidates, work) = match &tasks[task].runtimes {
                Some(times) => {
                    let at_speed_one =
                        |&(group, time): &(GroupId, Duration)| (time * noise).0 as f64 * groups[group].speed;
                    (&set.groups, times.iter().map(at_speed_one).fold(f64::INFINITY, f64::min))
                }
                None => {
                    let best =
                        self.contenders.entry(set.id).or_insert_with(|| contenders(&set.groups, platform));
                    (&*best, (tasks[task].runtime * noise).0 as f64)
                }
            };
            let shortest =
                candidates.iter().map(|&group| prepared.duration(task, group, noise, platform)).min();
            let parents = prepared.dag().parents(task).iter().map(|&parent| finish[parent]);
            finish[task] = parents.fold(prepared.release_time(task).max(booted), Time::max)
                + shortest.unwrap_or_default();
            end = end.max(finish[task]);
            all_work += (work - rounding).max(0.0) * f64::from(tasks[task].cores);
        }
        (end, all_work)
    }

    pub fn time(&self, platform: &Platform) -> Time {
        let power = |group: &VmGroup| {
            f64::from(group.count) * group.cores.min(Millicores::whole(group.slots)).cores() * group.speed
        };
        let spread = self.work / platform.groups().iter().map(power).sum::<f64>();
        self.longest_chain.max(self.first_start.unwrap_or_default().plus_nanos(spread as u64))
    }
}
