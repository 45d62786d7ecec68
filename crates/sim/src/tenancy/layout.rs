//! Where tenants live, and what their level of isolation leaves of each VM.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cumulo_model::platform::{Platform, VmGroup, VmId};
use cumulo_model::tenancy::{Cohort, Demand, Isolation, IsolationLevel, Tenancy, TenantId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, IdVec, KeyPath, Problem};

use super::fit::check_fit;
use super::{
    Capacity, Cluster, Dispatcher, Estimate, Homes, Pool, PoolId, Seat, TenantView, Worker, WorkerId,
};
use crate::Claim;

/// The most places that all pools together may have.
const MAX_SEATS: usize = 1_000_000;

/// The tenants that live on one VM.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Residents {
    pub count: u32,
    weight: f64,
}

/// The workers and pools of a run, before it starts.
#[derive(Debug)]
pub(super) struct Layout {
    pub cluster: Cluster,
    pub residents: IdVec<VmId, Residents>,
}

fn too_many_seats() -> Problem {
    let message = format!("the tenants' distinct sets of workers are over the limit of {MAX_SEATS} in all");
    Problem::at(KeyPath::new("tenants"), message).help("give each tenant fewer with `workers`")
}

/// Deals `workers` VMs to each tenant that has a limit, going on where the last tenant left off.
fn deal(tenancy: &Tenancy) -> Result<Homes, Problem> {
    let mut homes = Homes::default();
    let mut next = BTreeMap::new();
    let mut hands = BTreeMap::new();
    let mut seats = 0;
    for tenant in tenancy.tenants.ids() {
        let Cohort { vms, workers, .. } = tenancy.cohort_of(tenant);
        let Some(count) = workers.map(|count| count as usize) else {
            homes.push(Arc::clone(vms));
            continue;
        };
        let first: &mut usize = next.entry(vms.as_ptr()).or_default();
        homes.push(Arc::clone(hands.entry((vms.as_ptr(), *first, count)).or_insert_with(|| {
            seats += count;
            let mut hand: Vec<VmId> = (*first..*first + count).map(|at| vms[at % vms.len()]).collect();
            hand.sort_unstable();
            hand.into()
        })));
        *first = (*first + count) % vms.len();
        if seats > MAX_SEATS {
            return Err(too_many_seats());
        }
    }
    Ok(homes)
}

/// The distinct lists of VMs in order of first use, and the position of each tenant's among them.
fn distinct(homes: &Homes) -> (Vec<&[VmId]>, IdVec<TenantId, usize>) {
    let mut lists = Vec::new();
    let mut by_address = BTreeMap::new();
    let mut by_content = BTreeMap::new();
    let mut positions = IdVec::default();
    for home in homes.iter() {
        positions.push(*by_address.entry(home.as_ptr()).or_insert_with(|| {
            *by_content.entry(&**home).or_insert_with(|| {
                lists.push(&**home);
                lists.len() - 1
            })
        }));
    }
    (lists, positions)
}

fn whole(vm: &VmGroup) -> Capacity {
    let VmGroup { cores, speed, slots, memory, disk_bandwidth, .. } = *vm;
    Capacity { cores: cores.cores(), speed, slots, memory, disk: disk_bandwidth }
}

/// The part `share` of a VM. Slots round up, so that each slice can use all of its cores.
fn slice(vm: &VmGroup, share: f64, isolation: &Isolation) -> Capacity {
    let mut capacity = whole(vm);
    capacity.cores *= share;
    capacity.speed *= 1.0 - isolation.speed_loss;
    capacity.slots = (f64::from(vm.slots) * share - 1e-9).ceil().max(1.0) as u32;
    capacity.disk.0 *= share;
    if vm.memory != Bytes::UNLIMITED {
        capacity.memory = vm.memory * share;
    }
    capacity
}

impl Layout {
    pub fn new(
        tenancy: &Tenancy,
        isolation: &Isolation,
        platform: &Platform,
        dispatcher: &dyn Dispatcher,
    ) -> Result<Layout, Problem> {
        let mut homes = deal(tenancy)?;
        let choice = KeyPath::new("policies").key("dispatcher");
        dispatcher.confine(tenancy, &mut homes).map_err(|problem| problem.or_at(choice.clone()))?;
        let mut checked = BTreeSet::new();
        for (tenant, home) in homes.entries() {
            let allowed = &tenancy.cohort_of(tenant).vms;
            let is_valid = || {
                !home.is_empty()
                    && home.is_sorted_by(|vm, next| vm < next)
                    && home.iter().all(|vm| allowed.binary_search(vm).is_ok())
            };
            if checked.insert((home.as_ptr(), allowed.as_ptr())) && !is_valid() {
                let name = &tenancy.tenants[tenant].name;
                return Err(Problem::at(
                    choice,
                    format!("the dispatcher did not keep `{name}` on its own VMs"),
                ));
            }
        }
        let mut layout = Layout {
            cluster: Cluster::default(),
            residents: IdVec::filled(platform.vms().len(), Residents::default()),
        };
        let (lists, positions) = distinct(&homes);
        layout.count_residents(tenancy, &lists, &positions);
        if isolation.level == IsolationLevel::Hypervisor {
            layout.add_slices(tenancy, isolation, platform, &homes)?;
        } else {
            layout.add_vms(isolation, platform, &lists)?;
            let view = |(tenant, &list)| TenantView {
                pool: PoolId::new(list),
                weight: tenancy.cohort_of(tenant).weight,
            };
            layout.cluster.tenants = positions.entries().map(view).collect();
        }
        for cohort in tenancy.cohorts.iter() {
            check_fit(tenancy, cohort, isolation, &layout.cluster)?;
            if let Some(sla) = cohort.sla.values().flatten().map(|sla| sla.latency).min() {
                for tenant in cohort.tenant_ids() {
                    let pool = &mut layout.cluster.pools[layout.cluster.tenants[tenant].pool];
                    pool.tightest_sla = pool.tightest_sla.min(sla);
                }
            }
            for class in cohort.class_ids().map(|class| &tenancy.classes[class]) {
                let mean = Demand { cpu: class.cpu.mean() + isolation.cpu, ..class.mean() };
                layout
                    .cluster
                    .classes
                    .push(Estimate { mean, weight: class.share * cohort.tenants.len() as f64 });
            }
        }
        Ok(layout)
    }

    fn count_residents(&mut self, tenancy: &Tenancy, lists: &[&[VmId]], positions: &IdVec<TenantId, usize>) {
        let mut of_list = vec![Residents::default(); lists.len()];
        for (tenant, &list) in positions.entries() {
            of_list[list].count += 1;
            of_list[list].weight += tenancy.cohort_of(tenant).weight;
        }
        for (list, residents) in lists.iter().zip(of_list) {
            for &vm in *list {
                self.residents[vm].count += residents.count;
                self.residents[vm].weight += residents.weight;
            }
        }
    }

    /// Makes a worker of each VM that has tenants, and a pool of each list.
    fn add_vms(
        &mut self,
        isolation: &Isolation,
        platform: &Platform,
        lists: &[&[VmId]],
    ) -> Result<(), Problem> {
        if lists.iter().map(|list| list.len()).sum::<usize>() > MAX_SEATS {
            return Err(too_many_seats());
        }
        let mut worker_of = IdVec::filled(self.residents.len(), WorkerId::default());
        for vm in platform.vms().iter() {
            if let count @ 1.. = self.residents[vm].count {
                let kept = isolation.memory * f64::from(count);
                worker_of[vm] = self.add_worker(vm, whole(platform.vm(vm)), kept, isolation, platform)?;
            }
        }
        for list in lists {
            self.add_pool(list.iter().map(|&vm| worker_of[vm]).collect(), platform);
        }
        Ok(())
    }

    /// Gives each tenant a pool of its own slices.
    fn add_slices(
        &mut self,
        tenancy: &Tenancy,
        isolation: &Isolation,
        platform: &Platform,
        homes: &Homes,
    ) -> Result<(), Problem> {
        if homes.iter().map(|home| home.len()).sum::<usize>() > MAX_SEATS {
            return Err(too_many_seats());
        }
        for (tenant, home) in homes.entries() {
            let weight = tenancy.cohort_of(tenant).weight;
            let add = |&vm: &VmId| {
                let capacity = slice(platform.vm(vm), weight / self.residents[vm].weight, isolation);
                self.add_worker(vm, capacity, isolation.memory, isolation, platform)
            };
            let workers = home.iter().map(add).collect::<Result<_, _>>()?;
            let pool = self.add_pool(workers, platform);
            self.cluster.tenants.push(TenantView { pool, weight });
        }
        Ok(())
    }

    /// `kept` is the memory that the tenants' systems and databases take.
    fn add_worker(
        &mut self,
        vm: VmId,
        mut capacity: Capacity,
        kept: Bytes,
        isolation: &Isolation,
        platform: &Platform,
    ) -> Result<WorkerId, Problem> {
        if kept > capacity.memory {
            let level = isolation.name();
            let each = isolation.memory;
            let name = platform.vm_name(vm);
            let count = self.residents[vm].count;
            let memory = platform.vm(vm).memory;
            let message = format!(
                "`{level}` keeps {each} for each of the {count} tenants on `{name}`, which does not fit in its {memory}"
            );
            return Err(Problem::at(KeyPath::new("policies").key("isolation"), message)
                .help("add memory, or put each tenant on fewer VMs with `workers`"));
        }
        if capacity.memory != Bytes::UNLIMITED {
            capacity.memory -= kept;
        }
        let free_memory = capacity.memory;
        let seats = Default::default();
        Ok(self.cluster.workers.push(Worker { vm, capacity, up: false, busy_slots: 0, free_memory, seats }))
    }

    fn add_pool(&mut self, workers: Vec<WorkerId>, platform: &Platform) -> PoolId {
        let id = PoolId::new(self.cluster.pools.len());
        let mut pool = Pool {
            workers,
            elastic: false,
            most_memory: Bytes::ZERO,
            sizes: Vec::new(),
            tightest_sla: Duration::FOREVER,
        };
        for (&worker, position) in pool.workers.iter().zip(0..) {
            let worker = &mut self.cluster.workers[worker];
            worker.seats.push(Seat { pool: id, position });
            pool.elastic |= platform.vm(worker.vm).autoscale.is_some();
            pool.most_memory = pool.most_memory.max(worker.capacity.memory);
            let size = Claim { slots: worker.capacity.slots, memory: worker.capacity.memory };
            if let Err(position) = pool.sizes.binary_search(&size) {
                pool.sizes.insert(position, size);
            }
        }
        self.cluster.pools.push(pool)
    }
}
