//! The pools with waiting queries in each elastic group, so that an instant concerns only the groups that it touches.

use std::collections::BTreeSet;

use cumulo_model::platform::{GroupId, VmId};
use cumulo_model::{Id, IdVec};

use super::{Cluster, PoolId};
use crate::elasticity::Scope;

#[derive(Clone, Debug, Default)]
struct Row {
    waiting: i64,
    /// The elastic groups of its workers, once they have been asked for.
    groups: Option<Vec<GroupId>>,
    /// Whether it is in each of the three collections below.
    is_changed: bool,
    is_indexed: bool,
    is_in_scope: bool,
}

#[derive(Clone, Debug)]
pub(super) struct PoolsByGroup {
    rows: IdVec<PoolId, Row>,
    changed: Vec<PoolId>,
    indexed: BTreeSet<(GroupId, PoolId)>,
    in_scope: Vec<PoolId>,
}

impl PoolsByGroup {
    pub fn new(cluster: &Cluster) -> PoolsByGroup {
        let rows = IdVec::filled(cluster.pools.len(), Row::default());
        PoolsByGroup { rows, changed: Vec::new(), indexed: BTreeSet::new(), in_scope: Vec::new() }
    }

    /// Counts a waiting query in or out.
    #[inline]
    pub fn count(&mut self, pool: PoolId, change: i64) {
        self.rows[pool].waiting += change;
        if !std::mem::replace(&mut self.rows[pool].is_changed, true) {
            self.changed.push(pool);
        }
    }

    pub fn widen(&mut self, scope: &mut Scope, cluster: &Cluster) {
        while let Some(pool) = self.changed.pop() {
            self.take_in_change(pool, scope, cluster);
        }
        for pool in self.in_scope.drain(..) {
            self.rows[pool].is_in_scope = false;
        }
        // The scope grows meanwhile.
        let mut position = 0;
        while let Some(&group) = scope.groups().get(position) {
            position += 1;
            let from_here = self.indexed.range((group, PoolId::new(0))..);
            for &(_, pool) in from_here.take_while(|entry| entry.0 == group) {
                if !std::mem::replace(&mut self.rows[pool].is_in_scope, true) {
                    self.in_scope.push(pool);
                    self.rows[pool].groups.iter().flatten().for_each(|&other| scope.add(other));
                }
            }
        }
        self.in_scope.sort_unstable();
    }

    fn take_in_change(&mut self, pool: PoolId, scope: &mut Scope, cluster: &Cluster) {
        let row = &mut self.rows[pool];
        row.is_changed = false;
        let was_indexed = std::mem::replace(&mut row.is_indexed, row.waiting > 0);
        let groups = row.groups.get_or_insert_with(|| {
            let workers = cluster.pools[pool].workers.iter();
            let vms: Vec<VmId> = workers.map(|&worker| cluster.workers[worker].vm).collect();
            scope.groups_of(&vms).collect()
        });
        for &group in groups.iter().filter(|_| was_indexed || row.is_indexed) {
            scope.add(group);
            if !row.is_indexed {
                self.indexed.remove(&(group, pool));
            } else if !was_indexed {
                self.indexed.insert((group, pool));
            }
        }
    }

    /// The pools with waiting queries in the scope last widened, ascending.
    pub fn in_scope(&self) -> impl Iterator<Item = PoolId> {
        self.in_scope.iter().copied()
    }
}
