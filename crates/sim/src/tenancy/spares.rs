//! The workers that boot or could be leased, for a dispatcher that asks for VMs.

use std::collections::BTreeSet;

use cumulo_model::IdVec;
use cumulo_model::platform::VmId;

use super::waiting::Waiting;
use super::{Cluster, PoolId, WorkerId};
use crate::{Claim, Cloud, Leasing};

/// Spare VMs are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Draining,
    Unleased,
    Booting,
    Other,
}

impl State {
    fn of(vm: VmId, cloud: &Cloud) -> State {
        let is_elastic = matches!(cloud.leasing_of(vm), Leasing::OnDemand | Leasing::Scaled);
        match cloud.vm(vm) {
            vm if vm.booting_until().is_some() => State::Booting,
            vm if !is_elastic || vm.is_faulty() => State::Other,
            vm if vm.is_draining() => State::Draining,
            vm if vm.is_leased() => State::Other,
            _ => State::Unleased,
        }
    }
}

/// A pool's workers of one size.
#[derive(Clone, Debug, Default)]
struct Stock {
    booting: u64,
    spare: BTreeSet<(State, VmId)>,
}

#[derive(Clone, Debug)]
pub(super) struct Spares {
    states: IdVec<VmId, State>,
    /// In the order of each pool's `sizes`.
    stocks: IdVec<PoolId, Vec<Stock>>,
}

impl Spares {
    pub fn new(workers: &IdVec<VmId, Vec<WorkerId>>, cluster: &Cluster, cloud: &Cloud) -> Spares {
        let mut spares = Spares {
            states: IdVec::filled(workers.len(), State::Other),
            stocks: cluster.pools.iter().map(|pool| vec![Stock::default(); pool.sizes.len()]).collect(),
        };
        for (vm, workers) in workers.entries() {
            spares.update(vm, workers, cluster, cloud);
        }
        spares
    }

    /// Takes in a change to the VM of these workers.
    pub fn update(&mut self, vm: VmId, workers: &[WorkerId], cluster: &Cluster, cloud: &Cloud) {
        let new = State::of(vm, cloud);
        let old = std::mem::replace(&mut self.states[vm], new);
        if old == new {
            return;
        }
        for worker in workers.iter().map(|&worker| &cluster.workers[worker]) {
            let size = Claim { slots: worker.capacity.slots, memory: worker.capacity.memory };
            for seat in &worker.seats {
                let position = cluster.pools[seat.pool].sizes.partition_point(|&other| other < size);
                let stock = &mut self.stocks[seat.pool][position];
                stock.booting += u64::from(new == State::Booting);
                stock.booting -= u64::from(old == State::Booting);
                stock.spare.remove(&(old, vm));
                if new <= State::Unleased {
                    stock.spare.insert((new, vm));
                }
            }
        }
    }

    /// A VM that fits some of a pool's waiting queries, unless those that are booting have room for them.
    pub fn choose(&self, pool: PoolId, waiting: &Waiting, cluster: &Cluster) -> Option<VmId> {
        let least = u64::from(waiting.is_empty(pool));
        let wanted_of = |size: Claim| waiting.slots_for(pool, size).max(least);
        let stocks = cluster.pools[pool].sizes.iter().zip(&self.stocks[pool]);
        let coming: u64 =
            stocks.clone().map(|(&size, stock)| stock.booting * wanted_of(size).min(size.slots.into())).sum();
        let useful = stocks.filter(|&(&size, _)| wanted_of(size) > coming);
        useful.filter_map(|(_, stock)| stock.spare.first()).min().map(|&(_, vm)| vm)
    }
}
