//! A workflow's yardsticks, and its deadline and budget in terms of them.

use std::collections::BTreeMap;

use cumulo_model::platform::{GroupId, Platform, VmGroup};
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::{Budget, Deadline, TaskId};
use cumulo_model::{IdVec, Time};

use super::prepared::PreparedWorkflow;

/// What a workflow is judged by. All of it rests on estimates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    /// When the whole workflow started.
    pub start: Time,
    /// How long it may take from then.
    pub deadline: Option<Duration>,
    /// What it may spend on leases and egress.
    pub budget: Option<Money>,
    /// 0 comes first.
    pub priority: u32,
    /// The shortest boot and its longest chain, with each task on its best VM and transfers free.
    pub fastest: Duration,
    /// The cost of one VM that runs it all, in the group where that is least.
    pub cheapest: Money,
}

impl Terms {
    pub(super) fn new(prepared: &PreparedWorkflow, fastest: Duration, platform: &Platform) -> Terms {
        let targets = prepared.submission.targets;
        let is_priced = platform.groups().iter().any(|group| group.price.0 > 0.0);
        let is_needed = is_priced || matches!(targets.deadline, Some(Deadline::Between(_)));
        let (cheapest, slowest) =
            if is_needed { cheapest_run(prepared, platform) } else { Default::default() };
        Terms {
            start: prepared.submission.start,
            deadline: targets.deadline.map(|deadline| match deadline {
                Deadline::Within(time) => time,
                Deadline::Factor(factor) => fastest * factor.0,
                Deadline::Between(share) => fastest + (slowest - fastest) * share.0,
            }),
            budget: targets.budget.map(|budget| match budget {
                Budget::Within(money) => money,
                Budget::Factor(factor) => Money(cheapest.0 * factor.0),
            }),
            priority: targets.priority,
            fastest,
            cheapest,
        }
    }

    /// When it should have ended: never, without a deadline.
    pub fn due(&self) -> Time {
        self.start + self.deadline.unwrap_or(Duration::FOREVER)
    }

    /// How late it would be if it ended at `finish`. Rounding to nanoseconds makes nothing late.
    pub fn lateness(&self, finish: Time) -> Duration {
        let taken = Duration::between(self.start, finish);
        self.deadline
            .filter(|&allowed| taken.exceeds(allowed))
            .map_or(Duration::ZERO, |allowed| taken - allowed)
    }
}

/// The cost and the time of the cheapest run on one VM. If no group may run every task, each goes to one VM of
/// the group where it costs least, and those VMs run one after the other.
fn cheapest_run(prepared: &PreparedWorkflow, platform: &Platform) -> (Money, Duration) {
    let groups = platform.groups();
    let tasks = &prepared.submission.workflow.tasks;
    let entries = tasks.entries().filter(|&(task, _)| prepared.dag().parents(task).is_empty());
    let first_release = entries.map(|(_, task)| task.release).min().unwrap_or_default();
    let mut scaled = 0.0;
    for task in tasks.iter().filter(|task| task.runtimes.is_none()) {
        scaled += task.runtime.0 as f64 * f64::from(task.cores);
    }
    // A bound that is quick to tell spares most groups a pass over the workflow.
    let at_least =
        |group: &VmGroup| group.price * Duration((scaled / group.speed / group.cores.cores()) as u64);
    let mut candidates = Vec::from_iter(prepared.common_groups().map(|id| (at_least(&groups[id]), id)));
    candidates.sort_by(|one, other| one.0.0.total_cmp(&other.0.0));
    let mut best = None::<(Money, Duration)>;
    for (bound, id) in candidates {
        if best.is_some_and(|(cost, _)| bound.exceeds(cost)) {
            break;
        }
        let busy = time_on_one_vm(prepared, id, first_release, platform);
        let cost = groups[id].lease_cost(groups[id].boot + busy);
        let time = groups[id].boot.max(first_release) + busy;
        if best.is_none_or(|(least, taken)| least.exceeds(cost) || (!cost.exceeds(least) && time < taken)) {
            best = Some((cost, time));
        }
    }
    best.unwrap_or_else(|| {
        let mut times = BTreeMap::<GroupId, Duration>::new();
        for (task, eligible) in prepared.eligible.entries() {
            let options = eligible.groups.iter().map(|&id| (id, prepared.duration(task, id, 1.0, platform)));
            let cost = |&(id, time): &(GroupId, Duration)| ((groups[id].price * time).0.to_bits(), time);
            if let Some((id, time)) = options.min_by_key(cost) {
                *times.entry(id).or_insert(groups[id].boot) += time;
            }
        }
        (times.iter().map(|(&id, &time)| groups[id].lease_cost(time)).sum(), times.values().copied().sum())
    })
}

/// From its first release on: its work spread over the VM's cores, but no less than its longest chain there.
fn time_on_one_vm(
    prepared: &PreparedWorkflow,
    group: GroupId,
    first_release: Duration,
    platform: &Platform,
) -> Duration {
    let slots = platform.groups()[group].plannable_slots();
    let tasks = &prepared.submission.workflow.tasks;
    let mut finish = IdVec::<TaskId, Duration>::filled(tasks.len(), Duration::ZERO);
    let mut slot_nanos = 0;
    for &task in prepared.dag().topological_order() {
        let time = prepared.duration(task, group, 1.0, platform);
        let parents = prepared.dag().parents(task).iter().map(|&parent| finish[parent]);
        finish[task] = parents.fold(tasks[task].release - first_release, Duration::max) + time;
        slot_nanos += u128::from(time.0) * u128::from(tasks[task].cores.min(slots));
    }
    let spread = Duration((slot_nanos / u128::from(slots)).try_into().unwrap_or(u64::MAX));
    finish.iter().copied().fold(spread, Duration::max)
}
