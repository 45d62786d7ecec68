//! Counts the waiting queries that a new VM could take, by their size and by the VMs that fit them.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::IdVec;
use cumulo_model::platform::VmId;
use cumulo_model::units::Bytes;

use super::{Cluster, PoolId, Query};
use crate::changes::Changes;
use crate::{Claim, Sizes, WaitingRequests};

/// What the queries of a line have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    /// The least of a worker that fits them.
    worker: Claim,
    slots: u32,
}

#[derive(Clone, Debug)]
struct Line {
    size: Size,
    vms: Arc<[VmId]>,
    count: u64,
    /// Only where an autoscaler may pack them by their memory.
    sizes: Sizes,
}

#[derive(Clone, Debug)]
pub(super) struct Waiting {
    /// Ascending by size. A line is added for its first query.
    lines: IdVec<PoolId, Vec<Line>>,
    vms: BTreeMap<(PoolId, Claim), Arc<[VmId]>>,
    pub changed_pools: Changes,
}

impl Waiting {
    pub fn new(cluster: &Cluster) -> Waiting {
        Waiting {
            lines: IdVec::filled(cluster.pools.len(), Vec::new()),
            vms: BTreeMap::new(),
            changed_pools: Changes::default(),
        }
    }

    #[inline]
    fn line_of(&mut self, query: &Query, cluster: &Cluster) -> &mut Line {
        let pool = &cluster.pools[query.pool];
        let size = Size { worker: pool.round_up(query.claim()), slots: query.slots };
        let found = self.lines[query.pool].binary_search_by_key(&size, |line| line.size);
        if let Err(position) = found {
            self.open_line(query.pool, position, size, cluster);
        }
        let (Ok(position) | Err(position)) = found;
        &mut self.lines[query.pool][position]
    }

    #[cold]
    fn open_line(&mut self, pool: PoolId, position: usize, size: Size, cluster: &Cluster) {
        let vms = self.vms.entry((pool, size.worker)).or_insert_with(|| {
            let workers = cluster.pools[pool].workers.iter().map(|&worker| &cluster.workers[worker]);
            workers.filter(|worker| worker.capacity.holds(size.worker)).map(|worker| worker.vm).collect()
        });
        self.lines[pool].insert(position, Line { size, vms: Arc::clone(vms), count: 0, sizes: Sizes::new() });
    }

    #[inline]
    pub fn add(&mut self, query: &Query, cluster: &Cluster) {
        self.changed_pools.mark(query.pool.0);
        let line = self.line_of(query, cluster);
        line.count += 1;
        if is_packed(query, line, cluster) {
            line.sizes.insert(place(query), query.memory);
        }
    }

    #[inline]
    pub fn remove(&mut self, query: &Query, cluster: &Cluster) {
        self.changed_pools.mark(query.pool.0);
        let line = self.line_of(query, cluster);
        line.count -= 1;
        if is_packed(query, line, cluster) {
            line.sizes.remove(&place(query));
        }
    }

    /// The slots that a pool's queries wait for, if a worker of this size fits them.
    pub fn slots_for(&self, pool: PoolId, worker: Claim) -> u64 {
        let fitting = self.lines[pool].iter().filter(|line| line.size.worker.is_within(worker));
        fitting.map(|line| line.count * u64::from(line.size.slots)).sum()
    }

    pub fn is_empty(&self, pool: PoolId) -> bool {
        self.lines[pool].iter().all(|line| line.count == 0)
    }

    pub fn list(&self, pool: PoolId, demand: &mut dyn FnMut(WaitingRequests)) {
        for line in self.lines[pool].iter().filter(|line| line.count > 0) {
            demand(WaitingRequests {
                slots: line.size.slots,
                sizes: Some(&line.sizes),
                ..WaitingRequests::of_slots(&line.vms, line.count)
            });
        }
    }
}

#[inline]
fn is_packed(query: &Query, line: &Line, cluster: &Cluster) -> bool {
    query.memory > Bytes::ZERO
        && line.size.worker.memory != Bytes::UNLIMITED
        && cluster.pools[query.pool].elastic
}

fn place(query: &Query) -> u128 {
    u128::from(query.order)
}
