//! Keeps the dispatcher's view of the workers in step with the cloud's VMs.

use cumulo_model::platform::{DatacenterId, Platform, VmId};
use cumulo_model::tenancy::{Isolation, IsolationLevel};
use cumulo_model::units::{Bytes, Duration, Money};
use cumulo_model::{IdVec, KeyPath, Problem, Time};

use super::spares::Spares;
use super::waiting::Waiting;
use super::{Cluster, Dispatcher, PoolId, WorkerId};
use crate::{Claim, Cloud, SliceId, Tag, Workload};

/// The VMs behind the workers.
#[derive(Clone, Debug)]
pub(super) struct WorkerVms {
    /// Whether workers are slices, whose slots and memory are counted here and not by the cloud.
    sliced: bool,
    workers: IdVec<VmId, Vec<WorkerId>>,
    slices: IdVec<WorkerId, SliceId>,
    /// What the tenants' databases take in each store.
    disk: IdVec<DatacenterId, Bytes>,
    /// Kept from when the dispatcher first asks for a VM.
    spares: Option<Spares>,
}

impl WorkerVms {
    /// `residents` counts the tenants that live on each VM.
    pub fn new(
        cluster: &Cluster,
        residents: impl Fn(VmId) -> u32,
        isolation: &Isolation,
        platform: &Platform,
    ) -> Result<WorkerVms, Problem> {
        let mut worker_vms = WorkerVms {
            sliced: isolation.level == IsolationLevel::Hypervisor,
            workers: IdVec::filled(platform.vms().len(), Vec::new()),
            slices: IdVec::filled(cluster.workers.len(), SliceId::WHOLE_VM),
            disk: IdVec::filled(platform.datacenters().len(), Bytes::ZERO),
            spares: None,
        };
        for (id, worker) in cluster.workers.entries() {
            worker_vms.workers[worker.vm].push(id);
        }
        for vm in platform.vms().iter() {
            worker_vms.disk[platform.vm(vm).datacenter] += isolation.disk * f64::from(residents(vm));
        }
        match platform.datacenters().entries().find(|&(id, site)| worker_vms.disk[id] > site.storage) {
            Some((id, _)) => Err(worker_vms.store_is_full(id, platform)),
            None => Ok(worker_vms),
        }
    }

    fn store_is_full(&self, datacenter: DatacenterId, platform: &Platform) -> Problem {
        let needed = self.disk[datacenter];
        let site = &platform.datacenters()[datacenter].name;
        let message =
            format!("the tenants' databases take {needed}, and the store of `{site}` has less room");
        Problem::at(KeyPath::new("policies").key("isolation"), message)
            .help("raise its `storage`, or put each tenant on fewer VMs with `workers`")
    }

    /// The memory that isolation takes from each VM for good. A hypervisor deals all of it to its slices.
    pub fn resident_memory(&self, cluster: &Cluster, platform: &Platform) -> Vec<(VmId, Bytes)> {
        let taken = self.workers.entries().filter_map(|(vm, workers)| {
            let all = platform.vm(vm).memory;
            let left = cluster.workers[*workers.first()?].capacity.memory;
            let taken = if self.sliced { all } else { all - left };
            (all != Bytes::UNLIMITED && taken > Bytes::ZERO).then_some((vm, taken))
        });
        taken.collect()
    }

    /// Takes the slices and the disk that isolation needs. `tag` names the disk in the record.
    pub fn move_in(&mut self, cluster: &Cluster, tag: Tag, cloud: &mut Cloud) {
        let platform = cloud.platform().clone();
        for (id, worker) in cluster.workers.entries().filter(|_| self.sliced) {
            let share = worker.capacity.cores / platform.vm(worker.vm).cores.cores();
            self.slices[id] = cloud.add_slice(worker.vm, share);
        }
        for (datacenter, &bytes) in self.disk.entries().filter(|(_, bytes)| **bytes > Bytes::ZERO) {
            if !cloud.store(datacenter, bytes, tag, cloud.cause()) {
                cloud.abort(self.store_is_full(datacenter, &platform));
            }
        }
    }

    /// Tells the dispatcher of every VM that has changed.
    #[inline]
    pub fn refresh(&mut self, cluster: &mut Cluster, dispatcher: &mut dyn Dispatcher, cloud: &mut Cloud) {
        while let Some(vm) = cloud.next_changed_vm() {
            if let Some(spares) = &mut self.spares {
                spares.update(vm, &self.workers[vm], cluster, cloud);
            }
            let state = cloud.vm(vm);
            for &id in &self.workers[vm] {
                let worker = &mut cluster.workers[id];
                if !self.sliced {
                    worker.busy_slots = worker.capacity.slots - state.free().slots;
                    worker.free_memory = state.free().memory;
                } else if worker.up == state.is_open() {
                    break;
                }
                worker.up = state.is_open();
                dispatcher.worker_changed(id, cluster);
            }
        }
    }

    /// What a query with this claim on its worker asks of the VM, and the slice that it runs in.
    #[inline]
    pub fn claim(&self, worker: WorkerId, vm: VmId, claim: Claim, cloud: &Cloud) -> (Claim, SliceId) {
        // Slices may have more slots than their VM. They take the VM's while it has any, which is how
        // autoscalers and other workloads see that it is busy.
        let claim = match self.sliced {
            true => Claim { slots: cloud.vm(vm).free().slots.min(claim.slots), memory: Bytes::ZERO },
            false => claim,
        };
        (claim, self.slices[worker])
    }

    /// Counts a query into a slice, or out of it. Returns false if workers are whole VMs.
    #[inline]
    pub fn count_in_slice(
        &self,
        worker: WorkerId,
        claim: Claim,
        entering: bool,
        cluster: &mut Cluster,
    ) -> bool {
        if self.sliced {
            let Claim { slots, memory } = claim;
            let worker = &mut cluster.workers[worker];
            worker.busy_slots = if entering { worker.busy_slots + slots } else { worker.busy_slots - slots };
            if worker.capacity.memory != Bytes::UNLIMITED {
                worker.free_memory =
                    if entering { worker.free_memory - memory } else { worker.free_memory + memory };
            }
        }
        self.sliced
    }

    /// Leases a VM for a pool's waiting queries, if one would help.
    pub fn lease(&mut self, pool: PoolId, waiting: &Waiting, cluster: &Cluster, cloud: &mut Cloud) {
        let spares = self.spares.get_or_insert_with(|| Spares::new(&self.workers, cluster, cloud));
        if let Some(vm) = spares.choose(pool, waiting, cluster) {
            cloud.request_vm(vm);
        }
    }

    /// The tenants' share of the bill, and how many of their VMs were leased on average.
    pub fn totals(&self, cloud: &Cloud) -> (Money, f64) {
        let bill = cloud.bill();
        let length = Duration::between(Time::ZERO, bill.until);
        let cost = bill.share(Workload::Tenants);
        let mut count = 0.0;
        for (_, account) in bill.vms.entries().filter(|&(vm, _)| !self.workers[vm].is_empty()) {
            count += if account.billed < length { account.billed.seconds() / length.seconds() } else { 1.0 };
        }
        (cost, count)
    }

    pub fn disk(&self) -> Bytes {
        self.disk.iter().copied().sum()
    }
}
