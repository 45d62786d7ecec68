//! Counts the waiting queries by tenant, for queue limits, and by the VMs that fit them, for autoscalers.

use std::collections::BTreeSet;

use cumulo_model::IdVec;
use cumulo_model::platform::VmId;
use cumulo_model::tenancy::TenantId;
use cumulo_model::units::Bytes;

use super::{Cluster, PoolId, Query};
use crate::Demand;

/// The waiting queries of one pool that need a worker with this much memory, and would fit in no smaller.
#[derive(Debug)]
struct Line {
    memory: Bytes,
    vms: Vec<VmId>,
    count: u64,
    total_memory: u128,
}

#[derive(Debug)]
pub(super) struct Waiting {
    by_tenant: IdVec<TenantId, u32>,
    /// By ascending memory.
    lines: IdVec<PoolId, Vec<Line>>,
}

impl Waiting {
    pub fn new(cluster: &Cluster) -> Waiting {
        let lines = cluster.pools.iter().map(|pool| {
            let workers = || pool.workers.iter().map(|&worker| &cluster.workers[worker]);
            let line = |memory: Bytes| {
                let vms = workers().filter(|worker| worker.capacity.memory >= memory).map(|worker| worker.vm);
                Line { memory, vms: vms.collect(), count: 0, total_memory: 0 }
            };
            BTreeSet::from_iter(workers().map(|worker| worker.capacity.memory))
                .into_iter()
                .map(line)
                .collect()
        });
        Waiting { by_tenant: IdVec::filled(cluster.tenants.len(), 0), lines: lines.collect() }
    }

    #[inline]
    fn line_of(&mut self, query: &Query) -> &mut Line {
        let mut lines = self.lines[query.pool].iter_mut();
        lines.find(|line| line.memory >= query.memory).expect("a query that fits no worker never waits")
    }

    #[inline]
    pub fn add(&mut self, query: &Query) {
        self.by_tenant[query.tenant] += 1;
        let line = self.line_of(query);
        line.count += 1;
        line.total_memory += u128::from(query.memory.0);
    }

    #[inline]
    pub fn remove(&mut self, query: &Query) {
        self.by_tenant[query.tenant] -= 1;
        let line = self.line_of(query);
        line.count -= 1;
        line.total_memory -= u128::from(query.memory.0);
    }

    #[inline]
    pub fn of_tenant(&self, tenant: TenantId) -> u32 {
        self.by_tenant[tenant]
    }

    pub fn in_pool(&self, pool: PoolId) -> u64 {
        self.lines[pool].iter().map(|line| line.count).sum()
    }

    pub fn list(&self, demand: &mut dyn FnMut(Demand)) {
        for line in self.lines.iter().flatten().filter(|line| line.count > 0) {
            demand(Demand::of_slots(&line.vms, line.count));
        }
    }
}
