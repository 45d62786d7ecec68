//! When one task's inputs can be on a VM, if only other plans' fetches share its downlink.

use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::units::{Bandwidth, Bytes, Duration, Money};
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{IdVec, Time};
use cumulo_sim::workflow::PlanView;

use super::Candidate;
use super::pools::{Pool, Pools, PortId};

/// A stretch of [`DataReadyTimes::holders`].
type Holders = (u32, u32);

#[derive(Clone, Copy, Debug)]
struct Input {
    size: Bytes,
    since: Time,
    datacenter: DatacenterId,
    bandwidth: Bandwidth,
    holders: Holders,
    /// Set if it has replicas, which may be nearer than its home.
    replicated: Option<DatasetId>,
    /// Whether another, from the same source and no smaller, reaches a VM that has neither no sooner.
    is_outlasted: bool,
}

/// What one port means for the task.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// When the task could start on a VM that has none of its inputs.
    pub ready: Time,
    /// From its end until its outputs are in the stores that they must go to.
    pub delivery: Duration,
    /// Of the input that arrives last.
    holders: Holders,
}

/// Answers for one task at a time, and estimates once for each port.
pub struct DataReadyTimes<'a> {
    view: &'a PlanView<'a>,
    pools: &'a Pools,
    /// Transfers between datacenters are taken to get this share of their route.
    pub wan_share: f64,
    has_deliveries: bool,
    task: TaskId,
    floor: Time,
    inputs: Vec<Input>,
    /// For each input, the VMs that need not begin to fetch it, and when it is there.
    holders: Vec<(VmId, Time)>,
    reaches: IdVec<PortId, Option<Reach>>,
}

impl<'a> DataReadyTimes<'a> {
    pub fn new(view: &'a PlanView<'a>, pools: &'a Pools) -> DataReadyTimes<'a> {
        let workflow = view.workflow();
        let is_stored_output = |id| workflow.datasets[id].at.is_some() && workflow.dag.writer(id).is_some();
        DataReadyTimes {
            view,
            pools,
            has_deliveries: view.submission().deliver_to.is_some()
                || workflow.datasets.ids().any(is_stored_output),
            wan_share: 1.0,
            task: TaskId(0),
            floor: Time::ZERO,
            inputs: Vec::new(),
            holders: Vec::new(),
            reaches: IdVec::filled(pools.ports.len(), None),
        }
    }

    /// Takes up a task whose parents are `booked`. Returns when it could start if transfers took no time.
    pub fn turn_to(&mut self, task: TaskId, booked: &IdVec<TaskId, Candidate>) -> Time {
        let dag = &self.view.workflow().dag;
        self.inputs.clear();
        self.holders.clear();
        self.reaches.fill(None);
        for &dataset in dag.inputs(task) {
            self.add_input(task, dataset, dag.writer(dataset).map(|writer| &booked[writer]));
        }
        let parents = dag.parents(task).iter().map(|&parent| booked[parent].finish);
        let data = self.inputs.iter().map(|input| input.since);
        self.task = task;
        self.floor = parents.chain(data).fold(self.view.earliest_start(task), Time::max);
        self.floor
    }

    #[inline]
    pub fn reach(&mut self, pool: &Pool) -> Reach {
        match self.reaches[pool.port] {
            Some(reach) => reach,
            None => {
                let reach = self.estimate(pool);
                *self.reaches[pool.port].insert(reach)
            }
        }
    }

    /// The only VMs on which the task may be ready sooner than `reach` says: those with its last input.
    #[inline]
    pub fn better_placed(&self, reach: Reach) -> &[(VmId, Time)] {
        self.holding(reach.holders)
    }

    /// When the task could start on one VM, given the inputs that it has.
    pub fn ready_on(&self, vm: VmId, port: PortId) -> Time {
        let arrival = |input| self.copy_on(vm, input).unwrap_or_else(|| self.arrival(input, vm, port));
        self.inputs.iter().map(arrival).fold(self.floor, Time::max)
    }

    /// What the task's inputs and deliveries cost to move, if it runs on this VM.
    pub fn egress(&self, vm: VmId) -> Money {
        let platform = self.view.platform();
        let site = platform.vm(vm).datacenter;
        let price = |from, to, size| {
            platform.route(from, to).map_or(Money::default(), |route| route.egress_price * size)
        };
        let lacking = self.inputs.iter().filter(|input| self.copy_on(vm, input).is_none());
        let fetches: Money = lacking.map(|input| price(self.source(input, vm).0, site, input.size)).sum();
        fetches + self.view.deliveries(self.task).map(|(store, size)| price(site, store, size)).sum()
    }

    fn copy_on(&self, vm: VmId, input: &Input) -> Option<Time> {
        self.holding(input.holders).iter().find(|holder| holder.0 == vm).map(|holder| holder.1)
    }

    fn holding(&self, (first, end): Holders) -> &[(VmId, Time)] {
        &self.holders[first as usize..end as usize]
    }

    #[inline]
    fn add_input(&mut self, task: TaskId, dataset: DatasetId, writer: Option<&Candidate>) {
        let view = self.view;
        let platform = view.platform();
        let first = self.holders.len() as u32;
        let described = &view.workflow().datasets[dataset];
        let Some((home, since)) = view.source(dataset, writer.map(|writer| (writer.vm, writer.finish)))
        else {
            return;
        };
        self.holders.extend(view.copies(task, dataset, writer.map(|writer| writer.vm), since));
        let datacenter = platform.datacenter_of(home);
        let bandwidth = platform.bandwidth_of(home);
        let holders = (first, self.holders.len() as u32);
        let replicated = (view.has_replicas(dataset) && matches!(home, Node::Store(_))).then_some(dataset);
        let size = described.size;
        let mut is_outlasted = false;
        if let Some(last) = self.inputs.last_mut()
            && (last.since, last.datacenter, last.bandwidth) == (since, datacenter, bandwidth)
            && last.replicated.or(replicated).is_none()
        {
            is_outlasted = size <= last.size;
            last.is_outlasted |= !is_outlasted;
        }
        self.inputs.push(Input { size, since, datacenter, bandwidth, holders, replicated, is_outlasted });
    }

    fn estimate(&self, pool: &Pool) -> Reach {
        let mut reach = Reach { ready: self.floor, delivery: Duration::ZERO, holders: (0, 0) };
        if self.has_deliveries {
            reach.delivery = self.view.delivery_time(self.task, pool.vms[0]);
        }
        for input in self.inputs.iter().filter(|input| !input.is_outlasted) {
            let arrival = self.arrival(input, pool.vms[0], pool.port);
            let latest = (arrival, input.holders);
            (reach.ready, reach.holders) =
                std::hint::select_unpredictable(arrival > reach.ready, latest, (reach.ready, reach.holders));
        }
        reach
    }

    /// The datacenter and the uplink of the copy that a VM would fetch.
    #[inline(always)]
    fn source(&self, input: &Input, vm: VmId) -> (DatacenterId, Bandwidth) {
        let Some(dataset) = input.replicated else { return (input.datacenter, input.bandwidth) };
        let nearest = self.view.nearest(dataset, Node::Store(input.datacenter), vm);
        (self.view.platform().datacenter_of(nearest), self.view.platform().bandwidth_of(nearest))
    }

    /// `vm` is any that has this port.
    #[inline(always)]
    fn arrival(&self, input: &Input, vm: VmId, port: PortId) -> Time {
        let port = &self.pools.ports[port];
        let (datacenter, uplink) = self.source(input, vm);
        self.view.platform().route(datacenter, port.datacenter).map_or(Time::NEVER, |route| {
            let bandwidth = Bandwidth(route.bandwidth.0 * self.wan_share).min(uplink).min(port.bandwidth);
            let from = input.since.max(port.up);
            let alone = from + route.latency + input.size / bandwidth;
            if port.downlink.sharers == 0 {
                return alone;
            }
            alone.max(port.downlink.end_of(from, input.size / port.bandwidth))
        })
    }
}
