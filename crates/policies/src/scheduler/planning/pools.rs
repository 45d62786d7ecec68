//! VMs sorted into pools that a planner cannot tell apart, so that it estimates once for each pool.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::platform::{DatacenterId, GroupId, VmGroup, VmId};
use cumulo_model::units::{Bandwidth, Duration};
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, IdVec, Time, define_id};
use cumulo_sim::Claim;
use cumulo_sim::workflow::{Downlink, PlanView};

define_id! {
    /// A pool. The fastest come first.
    pub struct PoolId;
}
define_id! {
    /// A kind of connection to the network.
    pub struct PortId;
}

/// What decides when an input can reach a VM.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    /// Where it is.
    pub datacenter: DatacenterId,
    /// Of its downlink.
    pub bandwidth: Bandwidth,
    /// From when it can receive inputs.
    pub up: Time,
    /// What other plans leave of its downlink.
    pub downlink: Downlink,
}

/// VMs with the same hardware, port and price, which may run the same tasks.
#[derive(Clone, Debug)]
pub struct Pool {
    /// Ascending.
    pub vms: Vec<VmId>,
    /// Their connection.
    pub port: PortId,
    /// What a plan may book on each. Slots beyond the cores add no speed, so they are left out.
    pub room: Claim,
    /// Whether using one of them may add to the bill.
    pub is_priced: bool,
}

/// Pools with the same hardware, on which a task takes the same time.
#[derive(Clone, Debug)]
pub struct Kind {
    /// One that has this hardware.
    group: GroupId,
    /// Ascending.
    pub pools: Vec<PoolId>,
    /// How many VMs they have together.
    pub vms: usize,
}

/// Every VM of the platform, in its pool. Those that can run no task share one.
#[derive(Clone, Debug)]
pub struct Pools {
    /// The fastest first.
    pub all: IdVec<PoolId, Pool>,
    /// The distinct connections.
    pub ports: IdVec<PortId, Port>,
    /// Each VM's pool.
    pub of_vm: IdVec<VmId, PoolId>,
    /// Each VM's place among those of its pool.
    pub(super) places: IdVec<VmId, usize>,
    /// By eligibility class, ascending.
    eligible: Vec<Vec<Kind>>,
}

impl Pools {
    /// The VMs as this view finds them.
    pub fn new(view: &PlanView) -> Pools {
        let platform = view.platform();
        let tasks = &view.workflow().tasks;
        let examples = example_of_each_class(view);
        let mut classes = IdVec::<VmId, Vec<usize>>::filled(platform.vms().len(), Vec::new());
        for (class, task) in examples.iter().enumerate().filter_map(|(class, task)| Some((class, (*task)?))) {
            for &vm in view.eligible(task).iter() {
                classes[vm].push(class);
            }
        }
        let by_group = tasks.iter().any(|task| task.runtimes.is_some());
        let mut ports = IdVec::default();
        let mut port_ids = BTreeMap::new();
        let mut hardware_ids = BTreeMap::new();
        let mut members = BTreeMap::<_, Vec<VmId>>::new();
        // Ports are numbered as they are met, and a VM that can run no task must not change the order of the others.
        let (usable, unusable): (Vec<VmId>, Vec<VmId>) =
            platform.vms().iter().partition(|&vm| !classes[vm].is_empty());
        for vm in usable.into_iter().chain(unusable.first().copied()) {
            let id = platform.group_of(vm);
            let group = platform.vm(vm);
            let port = Port {
                datacenter: group.datacenter,
                bandwidth: group.bandwidth,
                up: view.vm_up(vm),
                downlink: view.downlink(vm),
            };
            let port_key = (port.datacenter, port.bandwidth.0.to_bits(), port.up, port.downlink);
            let port = *port_ids.entry(port_key).or_insert_with(|| ports.push(port));
            let hardware_key =
                (group.speed.to_bits(), group.cores, room(group), group.disk_bandwidth.0.to_bits());
            let hardware = *hardware_ids.entry((hardware_key, by_group.then_some(id))).or_insert(id);
            let terms = (group.price.0.to_bits(), view.is_on_demand(vm));
            let pool =
                members.entry((!group.speed.to_bits(), hardware, port, terms, &classes[vm])).or_default();
            if classes[vm].is_empty() { pool.extend(&unusable) } else { pool.push(vm) }
        }
        let mut pools = Pools {
            all: IdVec::default(),
            ports,
            of_vm: IdVec::filled(platform.vms().len(), PoolId(0)),
            places: IdVec::filled(platform.vms().len(), 0),
            eligible: vec![Vec::new(); examples.len()],
        };
        for ((_, hardware, port, _, classes), vms) in members {
            let id = PoolId::new(pools.all.len());
            for (place, &vm) in vms.iter().enumerate() {
                pools.of_vm[vm] = id;
                pools.places[vm] = place;
            }
            for &class in classes.iter() {
                Kind::add_to(&mut pools.eligible[class], hardware, id, vms.len());
            }
            let is_priced = view.is_on_demand(vms[0]) && platform.vm(vms[0]).price.0 > 0.0;
            pools.all.push(Pool { vms, port, room: room(&platform.groups()[hardware]), is_priced });
        }
        pools
    }

    /// The pools that may run a task, ascending, by kind of hardware, and with the task's run time on each kind.
    #[inline]
    pub fn kinds(&self, view: &PlanView, task: TaskId) -> impl Iterator<Item = (&Kind, Duration)> {
        let kinds = self.eligible[view.eligibility_class(task) as usize].iter();
        kinds.map(move |kind| (kind, view.runtime(task, kind.group)))
    }

    /// Each pool that may run a task, with the task's run time there.
    pub fn runtimes(&self, view: &PlanView, task: TaskId) -> impl Iterator<Item = (PoolId, Duration)> {
        self.kinds(view, task).flat_map(|(kind, runtime)| kind.pools.iter().map(move |&pool| (pool, runtime)))
    }

    /// The pools that may run some task, ascending.
    pub fn usable(&self) -> Vec<PoolId> {
        let kinds = self.eligible.iter().flatten();
        kinds.flat_map(|kind| kind.pools.iter().copied()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl Kind {
    fn add_to(kinds: &mut Vec<Kind>, group: GroupId, pool: PoolId, vms: usize) {
        match kinds.last_mut().filter(|kind| kind.group == group) {
            Some(kind) => {
                kind.pools.push(pool);
                kind.vms += vms;
            }
            None => kinds.push(Kind { group, pools: vec![pool], vms }),
        }
    }
}

fn room(group: &VmGroup) -> Claim {
    Claim { slots: group.plannable_slots(), memory: group.memory }
}

fn example_of_each_class(view: &PlanView) -> Vec<Option<TaskId>> {
    let mut examples = Vec::new();
    for task in view.workflow().tasks.ids() {
        let class = view.eligibility_class(task) as usize;
        if examples.len() <= class {
            examples.resize(class + 1, None);
        }
        examples[class] = Some(task);
    }
    examples
}
