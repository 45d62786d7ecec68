//! Ranks: how much lies ahead of a task or behind it, on mean costs. All are in nanoseconds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::IdVec;
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{Dag, TaskId};
use cumulo_sim::workflow::PlanView;

use super::Pools;

/// A number for each task.
pub type Ranks = IdVec<TaskId, f64>;

/// Costs averaged over the VMs, as HEFT ranks by.
pub struct MeanCosts<'a> {
    view: &'a PlanView<'a>,
    /// Over each task's eligible VMs.
    runtimes: Ranks,
    /// Over the ordered pairs of distinct VMs that may run some task, and have a route.
    latency: f64,
    per_byte: f64,
}

impl<'a> MeanCosts<'a> {
    /// For the view's workflow.
    pub fn new(view: &'a PlanView<'a>, pools: &Pools) -> MeanCosts<'a> {
        let mean_runtime = |task| {
            let each = pools.kinds(view, task).map(|(kind, time)| kind.vms as f64 * time.0 as f64);
            each.sum::<f64>() / view.eligible(task).len() as f64
        };
        let mut vms = IdVec::filled(pools.ports.len(), 0.0);
        for pool in pools.usable() {
            vms[pools.all[pool].port] += pools.all[pool].vms.len() as f64;
        }
        let mut all_pairs = 0.0;
        let mut latency = 0.0;
        let mut per_byte = 0.0;
        for (a, from) in pools.ports.entries() {
            for (b, to) in pools.ports.entries() {
                let Some(route) = view.platform().route(from.datacenter, to.datacenter) else { continue };
                let pairs = vms[a] * (vms[b] - f64::from(a == b)).max(0.0);
                all_pairs += pairs;
                latency += pairs * route.latency.0 as f64;
                per_byte += pairs * 1e9 / route.bandwidth.min(from.bandwidth).min(to.bandwidth).0;
            }
        }
        let runtimes = view.workflow().tasks.ids().map(mean_runtime).collect();
        let pairs = all_pairs.max(1.0);
        MeanCosts { view, runtimes, latency: latency / pairs, per_byte: per_byte / pairs }
    }

    /// A task's parents, each with the mean time of a transfer from it. A parent comes once for each dataset
    /// and once without, and the largest counts.
    #[inline]
    pub fn edges_into(&self, task: TaskId) -> impl Iterator<Item = (TaskId, f64)> {
        let workflow = self.view.workflow();
        let transfer = |size: Bytes| self.latency + size.0 as f64 * self.per_byte;
        let inputs = workflow.dag.inputs(task).iter();
        let with_data = inputs.filter_map(move |&input| {
            Some((workflow.dag.writer(input)?, transfer(workflow.datasets[input].size)))
        });
        with_data.chain(workflow.dag.parents(task).iter().map(|&parent| (parent, 0.0)))
    }

    /// The longest path from each task's start to the workflow's end.
    pub fn upward(&self) -> Ranks {
        let mut ranks = Ranks::filled(self.runtimes.len(), 0.0);
        for &task in self.view.workflow().dag.topological_order().iter().rev() {
            ranks[task] += self.runtimes[task];
            let rank = ranks[task];
            for (parent, transfer) in self.edges_into(task) {
                ranks[parent] = ranks[parent].max(transfer + rank);
            }
        }
        ranks
    }

    /// The longest path from the workflow's start to each task's.
    pub fn downward(&self) -> Ranks {
        let mut ranks = Ranks::filled(self.runtimes.len(), 0.0);
        for &task in self.view.workflow().dag.topological_order() {
            let paths = self
                .edges_into(task)
                .map(|(parent, transfer)| ranks[parent] + self.runtimes[parent] + transfer);
            ranks[task] = paths.fold(0.0, f64::max);
        }
        ranks
    }
}

/// A rank, not negative, as an integer that sorts alike. The last bits are rounded off, so that ranks which
/// are equal on paper tie.
pub fn comparable(rank: f64) -> u64 {
    const NOISY_BITS: u32 = 10;
    (rank.to_bits() + (1 << (NOISY_BITS - 1))) >> NOISY_BITS
}

/// Every task: always the one of highest priority whose parents have been taken, and then the first in the file.
pub fn by_priority(dag: &Dag, priorities: &Ranks) -> Vec<TaskId> {
    let entry = |task: TaskId| u128::from(comparable(priorities[task])) << 32 | u128::from(!task.0);
    let follows_parents = |task| dag.parents(task).iter().all(|&parent| entry(parent) > entry(task));
    if priorities.ids().all(follows_parents) {
        let mut entries: Vec<u128> = priorities.ids().map(entry).collect();
        entries.sort_unstable();
        return entries.iter().rev().map(|&entry| TaskId(!(entry as u32))).collect();
    }
    let mut frontier = Frontier::new(dag);
    let mut ready: BinaryHeap<u128> = frontier.entry_tasks().map(entry).collect();
    let mut order = Vec::with_capacity(priorities.len());
    while let Some(first) = ready.pop() {
        let task = TaskId(!(first as u32));
        order.push(task);
        frontier.take(task, |child| ready.push(entry(child)));
    }
    order
}

/// The task of highest priority, and the first in the file among equals.
pub fn highest(tasks: impl Iterator<Item = TaskId>, priorities: &Ranks) -> Option<TaskId> {
    tasks.max_by_key(|&task| (comparable(priorities[task]), Reverse(task)))
}

/// Tells which tasks become ready as others are taken.
pub struct Frontier<'a> {
    dag: &'a Dag,
    parents_left: IdVec<TaskId, u32>,
}

impl<'a> Frontier<'a> {
    /// With no task taken.
    pub fn new(dag: &'a Dag) -> Frontier<'a> {
        let tasks = (0..dag.task_names().len() as u32).map(TaskId);
        Frontier { dag, parents_left: tasks.map(|task| dag.parents(task).len() as u32).collect() }
    }

    /// The tasks without parents, ascending.
    pub fn entry_tasks(&self) -> impl Iterator<Item = TaskId> {
        self.parents_left.ids().filter(|&task| self.dag.parents(task).is_empty())
    }

    /// Calls `ready` with each child of `task` that has no other parent left.
    #[inline]
    pub fn take(&mut self, task: TaskId, mut ready: impl FnMut(TaskId)) {
        for &child in self.dag.children(task) {
            self.parents_left[child] -= 1;
            if self.parents_left[child] == 0 {
                ready(child);
            }
        }
    }
}
