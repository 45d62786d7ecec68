//! When one task's inputs can be on a VM, if no link is shared.

use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::{Bandwidth, Bytes, Duration};
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{IdVec, Time};
use cumulo_sim::workflow::PlanView;

use super::Offer;
use super::pools::{Pool, Pools, PortId};

/// A stretch of [`Needs::holders`].
type Holders = (u32, u32);

#[derive(Clone, Copy, Debug)]
struct Input {
    size: Bytes,
    since: Time,
    datacenter: DatacenterId,
    bandwidth: Bandwidth,
    holders: Holders,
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
pub struct Needs<'a> {
    view: &'a PlanView<'a>,
    pools: &'a Pools,
    /// Transfers between datacenters are taken to get this share of their route.
    pub wan_share: f64,
    has_deliveries: bool,
    task: TaskId,
    floor: Time,
    inputs: Vec<Input>,
    /// For each input, the VMs that need not fetch it.
    holders: Vec<VmId>,
    reaches: IdVec<PortId, Option<Reach>>,
}

impl<'a> Needs<'a> {
    pub fn new(view: &'a PlanView<'a>, pools: &'a Pools) -> Needs<'a> {
        let workflow = view.workflow();
        let is_stored_output = |id| workflow.datasets[id].at.is_some() && workflow.dag.writer(id).is_some();
        Needs {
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
    pub fn turn_to(&mut self, task: TaskId, booked: &IdVec<TaskId, Offer>) -> Time {
        let dag = &self.view.workflow().dag;
        self.inputs.clear();
        self.holders.clear();
        self.reaches.fill(None);
        for &dataset in dag.inputs(task) {
            self.add_input(dataset, dag.writer(dataset).map(|writer| &booked[writer]));
        }
        let parents = dag.parents(task).iter().map(|&parent| booked[parent].finish);
        let data = self.inputs.iter().map(|input| input.since);
        (self.task, self.floor) = (task, parents.chain(data).fold(self.view.earliest_start(task), Time::max));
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
    pub fn better_placed(&self, reach: Reach) -> &[VmId] {
        self.holding(reach.holders)
    }

    /// When the task could start on one VM, given the inputs that it has.
    pub fn ready_on(&self, vm: VmId, port: PortId) -> Time {
        let lacking = self.inputs.iter().filter(|input| !self.holding(input.holders).contains(&vm));
        lacking.map(|input| self.arrival(input, port)).fold(self.floor, Time::max)
    }

    fn holding(&self, (first, end): Holders) -> &[VmId] {
        &self.holders[first as usize..end as usize]
    }

    fn add_input(&mut self, dataset: DatasetId, writer: Option<&Offer>) {
        let (view, platform, first) = (self.view, self.view.platform(), self.holders.len() as u32);
        let described = &view.workflow().datasets[dataset];
        let (home, since) = match (writer, described.at.map(Node::Store)) {
            (Some(writer), None) => (Node::Vm(writer.vm), writer.finish),
            (Some(writer), Some(store)) => {
                self.holders.extend((view.cache() != Cache::None).then_some(writer.vm));
                let upload = platform.transfer_time(Node::Vm(writer.vm), store, described.size);
                (store, writer.finish + upload.unwrap_or(Duration::FOREVER))
            }
            (None, _) => match view.origin(dataset) {
                Some(origin) => origin,
                None => return,
            },
        };
        if let Node::Vm(vm) = home {
            self.holders.push(vm);
        }
        if !view.is_first_plan() {
            self.holders.extend(view.fetched_by(dataset));
        }
        let (datacenter, bandwidth) = (platform.datacenter_of(home), platform.bandwidth_of(home));
        let holders = (first, self.holders.len() as u32);
        self.inputs.push(Input { size: described.size, since, datacenter, bandwidth, holders });
    }

    fn estimate(&self, pool: &Pool) -> Reach {
        let mut reach = Reach { ready: self.floor, delivery: Duration::ZERO, holders: (0, 0) };
        if self.has_deliveries {
            reach.delivery = self.view.delivery_time(self.task, pool.vms[0]);
        }
        for input in &self.inputs {
            let arrival = self.arrival(input, pool.port);
            let latest = (arrival, input.holders);
            (reach.ready, reach.holders) =
                std::hint::select_unpredictable(arrival > reach.ready, latest, (reach.ready, reach.holders));
        }
        reach
    }

    #[inline]
    fn arrival(&self, input: &Input, port: PortId) -> Time {
        let port = &self.pools.ports[port];
        self.view.platform().route(input.datacenter, port.datacenter).map_or(Time::NEVER, |route| {
            let bandwidth =
                Bandwidth(route.bandwidth.0 * self.wan_share).min(input.bandwidth).min(port.bandwidth);
            input.since.max(port.up) + route.latency + input.size / bandwidth
        })
    }
}
