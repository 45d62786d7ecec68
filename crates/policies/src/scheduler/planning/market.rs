//! The VMs that a planner with an eye on the bill can choose from, and its estimates of tasks without a VM.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cumulo_model::platform::{Node, VmId};
use cumulo_model::units::{Bytes, Duration, Money};
use cumulo_model::workflow::{Dag, TaskId};
use cumulo_model::{IdVec, Time};
use cumulo_sim::workflow::PlanView;

use super::ready_times::DataReadyTimes;
use super::{MeanCosts, PoolId, Pools};

/// What every [`RentalPlan`](super::RentalPlan) for one view starts from.
pub struct Market<'a> {
    /// The workflow and the cloud.
    pub view: &'a PlanView<'a>,
    /// The view's pools.
    pub pools: &'a Pools,
    /// The VMs that have a lease whatever this plan does.
    pub(super) taken: Vec<VmId>,
    /// The on-demand VMs that have none, in sets of which any one will do, each ascending.
    pub(super) shelves: Vec<Vec<VmId>>,
    /// By eligibility class.
    may_run: BTreeMap<u32, IdVec<PoolId, bool>>,
    pub(super) has_egress_prices: bool,
    pub(super) ready_times: RefCell<DataReadyTimes<'a>>,
    /// Each task's time on its best VM.
    pub least: IdVec<TaskId, Duration>,
    /// When the first VM is up.
    pub opens: Time,
}

impl<'a> Market<'a> {
    /// The VMs as this view finds them.
    pub fn new(view: &'a PlanView<'a>, pools: &'a Pools) -> Market<'a> {
        let platform = view.platform();
        let tasks = view.workflow().tasks.ids();
        let usable = pools.usable();
        let mut taken = Vec::new();
        let mut shelves = BTreeMap::<_, Vec<VmId>>::new();
        for &pool in &usable {
            for &vm in &pools.all[pool].vms {
                if view.is_on_demand(vm) && view.leases(vm).is_empty() {
                    shelves.entry((platform.group_of(vm), pool)).or_default().push(vm);
                } else {
                    taken.push(vm);
                }
            }
        }
        taken.sort_unstable();
        let mut may_run = BTreeMap::new();
        for task in tasks.clone() {
            may_run.entry(view.eligibility_class(task)).or_insert_with(|| {
                let mut allowed = IdVec::filled(pools.all.len(), false);
                pools.runtimes(view, task).for_each(|(pool, _)| allowed[pool] = true);
                allowed
            });
        }
        let least = |task| pools.kinds(view, task).map(|(_, time)| time).min().unwrap_or_default();
        let ups = usable.iter().map(|&pool| pools.ports[pools.all[pool].port].up);
        Market {
            view,
            pools,
            taken,
            shelves: shelves.into_values().collect(),
            may_run,
            has_egress_prices: platform.datacenters().iter().any(|site| site.egress_price.0 > 0.0)
                || platform.links().iter().any(|link| link.egress_price.is_some()),
            ready_times: RefCell::new(DataReadyTimes::new(view, pools)),
            least: tasks.map(least).collect(),
            opens: ups.min().unwrap_or(view.now()),
        }
    }

    /// The workflow's graph.
    pub fn dag(&self) -> &'a Dag {
        &self.view.workflow().dag
    }

    /// Whether the choice of VMs bears on what leases cost.
    pub fn has_prices(&self) -> bool {
        self.pools.usable().into_iter().any(|pool| self.pools.all[pool].is_priced)
    }

    /// Which pools may run a task.
    #[inline]
    pub(super) fn pools_of(&self, task: TaskId) -> &IdVec<PoolId, bool> {
        &self.may_run[&self.view.eligibility_class(task)]
    }

    /// Each task's parents, ascending, with the mean time of the slowest transfer from each.
    pub fn edges(&self) -> IdVec<TaskId, Vec<(TaskId, Duration)>> {
        let costs = MeanCosts::new(self.view, self.pools);
        let into = |task| {
            let all = costs.edges_into(task).map(|(parent, nanos)| (parent, Duration((nanos + 0.5) as u64)));
            let mut edges: Vec<_> = all.collect();
            edges.sort_unstable_by_key(|&(parent, time)| (parent, std::cmp::Reverse(time)));
            edges.dedup_by_key(|edge| edge.0);
            edges
        };
        self.least.ids().map(into).collect()
    }

    /// When a task could start on a VM if it had no parents: after its release, the boot and its initial inputs.
    pub fn ready_without_parents(&self, task: TaskId, vm: VmId) -> Time {
        let view = self.view;
        let up = self.pools.ports[self.pools.all[self.pools.of_vm[vm]].port].up;
        let arrival = |&input: &_| {
            let (home, since) = view.origin(input)?;
            let home = view.nearest(input, home, vm);
            let copy = view.copies(task, input, None, since).find(|copy| copy.0 == vm);
            let moving =
                view.platform().transfer_time(home, Node::Vm(vm), view.workflow().datasets[input].size);
            Some(copy.map_or(since.max(up) + moving.unwrap_or(Duration::FOREVER), |copy| copy.1))
        };
        self.dag().inputs(task).iter().filter_map(arrival).fold(view.earliest_start(task).max(up), Time::max)
    }

    /// The egress that a task on a VM settles, given the VMs of the `others` that have one: of its inputs and
    /// deliveries, and of its outputs to readers that have a VM already.
    pub fn egress(&self, task: TaskId, vm: VmId, others: &IdVec<TaskId, Option<VmId>>) -> Money {
        let mut total = Money::default();
        if !self.has_egress_prices {
            return total;
        }
        let view = self.view;
        let platform = view.platform();
        let datasets = &view.workflow().datasets;
        let mut send = |from: Node, to: Node, size: Bytes| {
            let route = platform.route(platform.datacenter_of(from), platform.datacenter_of(to));
            total += route.map_or(Money::default(), |route| route.egress_price * size);
        };
        for &input in self.dag().inputs(task) {
            let writer = self.dag().writer(input).and_then(|writer| others[writer]);
            let home = view.origin(input).map(|origin| origin.0).or(datasets[input].at.map(Node::Store));
            if let Some(home) = home.or(writer.map(Node::Vm)) {
                send(view.nearest(input, home, vm), Node::Vm(vm), datasets[input].size);
            }
        }
        for &output in self.dag().outputs(task).iter().filter(|&&output| datasets[output].at.is_none()) {
            for reader in self.dag().readers(output).iter().filter_map(|&reader| others[reader]) {
                send(Node::Vm(vm), Node::Vm(reader), datasets[output].size);
            }
        }
        view.deliveries(task).for_each(|(store, size)| send(Node::Vm(vm), Node::Store(store), size));
        total
    }

    /// For each task, the earliest [`Self::ready_without_parents`] and the shortest delivery on any VM.
    pub fn margins(&self) -> IdVec<TaskId, (Time, Duration)> {
        let margins = |task| {
            let vms = self.pools.runtimes(self.view, task).map(|(pool, _)| self.pools.all[pool].vms[0]);
            vms.fold((Time::NEVER, Duration::FOREVER), |(ready, delivery), vm| {
                (
                    ready.min(self.ready_without_parents(task, vm)),
                    delivery.min(self.view.delivery_time(task, vm)),
                )
            })
        };
        self.least.ids().map(margins).collect()
    }

    /// Each task's level: the most tasks on a path to it, less one.
    pub fn levels(&self) -> IdVec<TaskId, usize> {
        let mut levels = IdVec::<TaskId, usize>::filled(self.least.len(), 0);
        for &task in self.dag().topological_order() {
            levels[task] =
                self.dag().parents(task).iter().map(|&parent| levels[parent] + 1).max().unwrap_or(0);
        }
        levels
    }
}
