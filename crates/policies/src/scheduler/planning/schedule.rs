//! A plan under construction, on the estimate that its own transfers share no link.

use std::cell::Cell;

use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time};
use cumulo_sim::Claim;
use cumulo_sim::workflow::{
    Assignment, Leases, MIN_BOOKING, Outlook, Plan, PlanView, SiteBindings, Timeline,
};

use super::outlooks::Outlooks;
use super::pools::{Pool, PoolId, Pools};
use super::ranks::comparable;
use super::ready_times::DataReadyTimes;

/// When a task could run on one VM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Candidate {
    /// The VM.
    pub vm: VmId,
    /// With its inputs there, and room for it.
    pub start: Time,
    /// By the estimates.
    pub finish: Time,
    /// The finish, and the delivery of any outputs that must go to a store.
    pub done: Time,
}

/// Where in a VM's order a task may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    /// Into any gap that is long enough.
    Insert,
    /// After the tasks that it has.
    Append,
}

/// A pool that may run the task at hand.
#[derive(Clone, Copy, Debug)]
struct Prospect {
    pool: PoolId,
    runtime: Duration,
    /// The task ends no sooner there, penalty included.
    bound: Time,
}

/// Tasks are booked one at a time, each after its parents.
pub struct PartialSchedule<'a> {
    view: &'a PlanView<'a>,
    pools: &'a Pools,
    placing: Placing,
    timelines: IdVec<VmId, Timeline>,
    outlooks: IdVec<PoolId, Outlooks>,
    sites: SiteBindings,
    booked: IdVec<TaskId, Candidate>,
    sequence: Vec<TaskId>,
    ready_times: DataReadyTimes<'a>,
    /// Only if the choice of a VM can change the bill.
    leases: Option<IdVec<VmId, Leases>>,
    /// Scratch space for the task at hand.
    prospects: Vec<Prospect>,
}

impl<'a> PartialSchedule<'a> {
    /// With no task booked, around the other work that the view shows.
    pub fn new(view: &'a PlanView<'a>, pools: &'a Pools, placing: Placing) -> PartialSchedule<'a> {
        let tasks = &view.workflow().tasks;
        let scalable =
            tasks.iter().map(|task| if task.runtimes.is_some() { Duration::ZERO } else { task.runtime });
        let shortest = scalable.min().unwrap_or_default();
        let least_memory = tasks.iter().map(|task| task.memory).min().unwrap_or_default();
        let platform = view.platform();
        let mut timelines = view.timelines().clone();
        for vm in platform.vms().iter() {
            timelines[vm].set_shortest_task(shortest / platform.vm(vm).speed);
            timelines[vm].set_least_memory(least_memory);
        }
        let has_prices = pools.all.iter().any(|pool| pool.is_priced)
            || platform.datacenters().iter().any(|site| site.egress_price.0 > 0.0);
        let leases = |vm| if view.is_on_demand(vm) { view.leases(vm) } else { Leases::default() };
        PartialSchedule {
            view,
            pools,
            placing,
            outlooks: pools
                .all
                .iter()
                .map(|pool| Outlooks::new(pool.vms.iter().map(|&vm| timelines[vm].outlook())))
                .collect(),
            timelines,
            sites: view.site_bindings(),
            booked: IdVec::filled(tasks.len(), Candidate::default()),
            sequence: Vec::with_capacity(tasks.len()),
            ready_times: DataReadyTimes::new(view, pools),
            leases: has_prices.then(|| platform.vms().iter().map(leases).collect()),
            prospects: Vec::new(),
        }
    }

    /// Estimates as though each transfer between datacenters got only this share of its route.
    pub fn with_wan_share(mut self, share: f64) -> PartialSchedule<'a> {
        self.ready_times.wan_share = share;
        self
    }

    /// Lets no task start on a VM before `time`.
    pub fn hold_until(&mut self, vm: VmId, time: Time) {
        self.timelines[vm].hold_until(time);
        self.update_outlook(vm);
    }

    #[inline]
    fn update_outlook(&mut self, vm: VmId) {
        self.outlooks[self.pools.of_vm[vm]].set(self.pools.places[vm], self.timelines[vm].outlook());
    }

    /// Has the processor load what the tasks that are `coming` will need, each a step further than the one after it.
    #[inline]
    pub(crate) fn look_ahead(&self, coming: &[TaskId]) {
        let &[_, first, second, third, fourth, ..] = coming else { return };
        let workflow = self.view.workflow();
        let dag = &workflow.dag;
        dag.prefetch_rows_before(fourth);
        workflow.tasks.prefetch(fourth);
        self.booked.prefetch(fourth);
        dag.prefetch_items_before(third);
        for &input in dag.inputs(second) {
            dag.prefetch_dataset(input);
            workflow.datasets.prefetch(input);
        }
        for &parent in dag.parents(first) {
            self.booked.prefetch(parent);
        }
    }

    /// The candidate that is done first. Among equals it is the one that adds least to the bill, and then the first listed.
    /// A task with a [kept VM](PlanView::kept_vm) has no other.
    pub fn best(&mut self, task: TaskId) -> Candidate {
        self.best_with_penalty(task, |_| Duration::ZERO)
    }

    /// As [`Self::best`], as though the task were done later by its pool's `penalty`.
    pub fn best_with_penalty(&mut self, task: TaskId, penalty: impl Fn(PoolId) -> Duration) -> Candidate {
        self.search(task, penalty, |_| true)
            .expect("a task has an eligible VM in the site that it is bound to")
    }

    /// As [`Self::best`], among the `allowed` VMs if one of them may run the task.
    pub fn best_among(&mut self, task: TaskId, allowed: impl Fn(VmId) -> bool) -> Option<Candidate> {
        self.search(task, |_| Duration::ZERO, allowed)
    }

    /// Whether the tasks booked so far leave `task` free to run in this VM's datacenter.
    pub fn may_go_to(&self, task: TaskId, vm: VmId) -> bool {
        self.sites.site(task).is_none_or(|site| site == self.view.platform().vm(vm).datacenter)
    }

    /// Accepts a candidate. Nothing may have been booked on its VM since it was made.
    pub fn book(&mut self, task: TaskId, candidate: Candidate) {
        let pool = &self.pools.all[self.pools.of_vm[candidate.vm]];
        let length = Duration::between(candidate.start, candidate.finish);
        let claim = self.claim(task, pool);
        self.timelines[candidate.vm].book(candidate.start, length.max(MIN_BOOKING), claim);
        if self.placing == Placing::Append {
            self.timelines[candidate.vm].close_before(candidate.start);
        }
        self.update_outlook(candidate.vm);
        self.sites.bind(task, self.pools.ports[pool.port].datacenter);
        if let Some(leases) = self.leases.as_mut().filter(|_| pool.is_priced) {
            leases[candidate.vm]
                .add((candidate.start - self.view.platform().vm(candidate.vm).boot, candidate.finish));
        }
        self.booked[task] = candidate;
        self.sequence.push(task);
    }

    /// The plan, with every task after its parents.
    pub fn into_plan(self) -> Plan {
        // Among tasks that start together, the order of booking puts parents first.
        let key = |(&task, position): (&TaskId, u32)| {
            u128::from(self.booked[task].start.nanos()) << 32 | u128::from(position)
        };
        let mut keys: Vec<u128> = self.sequence.iter().zip(0..).map(key).collect();
        keys.sort_unstable();
        let tasks = keys.into_iter().map(|key| self.sequence[key as u32 as usize]);
        Plan::new(
            tasks.map(|task| Assignment { task, vm: self.booked[task].vm }).collect(),
            self.booked.iter().map(|candidate| candidate.done).fold(self.view.now(), Time::max),
        )
    }

    fn claim(&self, task: TaskId, pool: &Pool) -> Claim {
        let task = &self.view.workflow().tasks[task];
        Claim { slots: task.cores.min(pool.room.slots), memory: task.memory }
    }

    /// What a candidate for the task at hand adds to the bill, as a number that sorts alike.
    fn added_cost(&self, candidate: Candidate) -> u64 {
        let Some(leases) = &self.leases else { return 0 };
        let Candidate { vm, start, finish, .. } = candidate;
        let group = self.view.platform().vm(vm);
        let added = if self.view.is_on_demand(vm) {
            leases[vm].added((start - group.boot, finish))
        } else {
            Duration::ZERO
        };
        comparable((group.price * added + self.ready_times.egress(vm)).0)
    }

    #[inline]
    fn search(
        &mut self,
        task: TaskId,
        penalty: impl Fn(PoolId) -> Duration,
        allowed: impl Fn(VmId) -> bool,
    ) -> Option<Candidate> {
        let pools = self.pools;
        let site = self.sites.site(task);
        let floor = self.ready_times.turn_to(task, &self.booked);
        self.list_prospects(task, floor, &penalty);
        let kept = self.view.kept_vm(task).filter(|&vm| allowed(vm));
        if let Some(vm) = kept {
            self.prospects.retain(|prospect| prospect.pool == pools.of_vm[vm]);
        }
        let mut best: Option<Candidate> = None;
        let best_end = Cell::new(Time::NEVER);
        for &Prospect { pool: id, runtime, bound } in &self.prospects {
            if bound > best_end.get() {
                continue;
            }
            let pool = &pools.all[id];
            let after_start = runtime + penalty(id);
            if site.is_some_and(|site| site != pools.ports[pool.port].datacenter) {
                continue;
            }
            let reach = self.ready_times.reach(pool);
            let earlier_best = best_end.get();
            let claim = self.claim(task, pool);
            let after_start = after_start + reach.delivery;
            // Returns whether a VM that is listed later, and ready at the same time, could still do better.
            let mut consider = |vm: VmId, ready: Time| {
                let start = self.timelines[vm].earliest(ready, runtime.max(MIN_BOOKING), claim);
                let end = start + after_start;
                let mut to_beat = best_end.get();
                if end <= to_beat {
                    let candidate = Candidate {
                        vm,
                        start,
                        finish: start + runtime,
                        done: start + runtime + reach.delivery,
                    };
                    let rank = |candidate: Candidate| (self.added_cost(candidate), candidate.vm);
                    if end < to_beat || best.is_none_or(|best| rank(candidate) < rank(best)) {
                        to_beat = end;
                        best_end.set(end);
                        best = Some(candidate);
                    }
                }
                let may_win_a_tie = || {
                    pool.is_priced
                        || best.is_none_or(|best| vm < best.vm || (self.leases.is_some() && end > to_beat))
                };
                ready + after_start < to_beat || (ready + after_start == to_beat && may_win_a_tie())
            };
            if let Some(vm) = kept {
                consider(vm, self.ready_times.ready_on(vm, pool.port));
                break;
            }
            for &(vm, _) in self.ready_times.better_placed(reach) {
                if pools.of_vm[vm] == id && allowed(vm) {
                    consider(vm, self.ready_times.ready_on(vm, pool.port));
                }
            }
            let least_end = |outlook: Outlook| outlook.bound(reach.ready, runtime) + after_start;
            if least_end(self.outlooks[id].best()) > earlier_best {
                continue;
            }
            let mut from = 0;
            while let Some(place) =
                self.outlooks[id].first(from, |outlook| least_end(outlook) <= best_end.get())
                && let Some(&vm) = pool.vms.get(place)
                && (!allowed(vm) || consider(vm, reach.ready))
            {
                from = place + 1;
            }
        }
        best
    }

    /// The most promising pool comes first, so that its candidate rules out most of the others unseen.
    #[inline]
    fn list_prospects(&mut self, task: TaskId, floor: Time, penalty: &impl Fn(PoolId) -> Duration) {
        self.prospects.clear();
        for (kind, runtime) in self.pools.kinds(self.view, task) {
            self.prospects.extend(kind.pools.iter().map(|&pool| {
                let bound = self.outlooks[pool].best().bound(floor, runtime) + (runtime + penalty(pool));
                Prospect { pool, runtime, bound }
            }));
        }
        let first = self.prospects.iter().enumerate().min_by_key(|(_, prospect)| prospect.bound);
        if let Some((place, _)) = first {
            self.prospects.swap(0, place);
        }
    }
}
