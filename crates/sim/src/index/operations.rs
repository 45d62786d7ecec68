//! The operations that the master has under way, and the order among them.
//!
//! An operation waits for every earlier one that it conflicts with. So each answer is the one that it
//! would be if operations ran one at a time in their order of arrival, whatever the platform and policies.

use std::collections::BTreeMap;

use cumulo_model::index::OperationKind;
use smallvec::SmallVec;

use super::WorkerId;
use super::schedule::Operation;

/// What an operation has done.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OperationProgress {
    /// The workers asked.
    pub contacted: u64,
    /// Those of them that had no record in the range.
    pub wasted: u64,
    /// Returned, added or removed.
    pub records: u64,
    pub master_entries: u64,
    pub worker_entries: u64,
}

/// What an operation did in one shard.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Served {
    pub entries: u64,
    pub returned: u64,
    /// Records added or removed.
    pub changed: u64,
}

/// An operation's business with one shard.
#[derive(Clone, Debug, Default)]
pub(super) struct Visit {
    pub shard: WorkerId,
    /// Set by the first holder that gets to it.
    pub served: Option<Served>,
    /// The holders that have been asked, and have neither answered nor been lost.
    pub awaited: u32,
    pub answered_by: SmallVec<[WorkerId; 2]>,
    /// How often all that were asked have been lost.
    pub setbacks: u32,
    pub is_closed: bool,
}

/// An operation under way.
#[derive(Clone)]
pub(super) struct PendingOperation {
    pub operation: Operation,
    /// The worker that an insert goes to.
    pub home: Option<WorkerId>,
    pub master_entries: u64,
    /// By shard, once it has been routed.
    pub visits: Vec<Visit>,
    /// The masters that it has lost.
    pub restarts: u32,
    /// The steps that have yet to end or lead to others.
    pub open_steps: usize,
    /// The worker at which a step was given up.
    pub failed_at: Option<WorkerId>,
    earlier_conflicts: usize,
    later_conflicts: Vec<u32>,
}

impl PendingOperation {
    /// Its visit to a shard that it has been routed to.
    pub fn visit(&mut self, shard: WorkerId) -> &mut Visit {
        let position = self.visits.partition_point(|visit| visit.shard < shard);
        &mut self.visits[position]
    }

    pub fn progress(&self) -> OperationProgress {
        let mut progress = OperationProgress { master_entries: self.master_entries, ..Default::default() };
        for Served { entries, returned, changed } in self.visits.iter().filter_map(|visit| visit.served) {
            progress.contacted += 1;
            progress.wasted += u64::from(returned + changed == 0);
            progress.records += returned + changed;
            progress.worker_entries += entries;
        }
        progress
    }
}

#[derive(Clone, Default)]
pub(super) struct PendingOperations {
    by_number: BTreeMap<u32, PendingOperation>,
    updates: usize,
}

impl PendingOperations {
    pub fn len(&self) -> usize {
        self.by_number.len()
    }

    /// The operation with this number, which is under way.
    pub fn get(&mut self, number: u32) -> &mut PendingOperation {
        self.by_number.get_mut(&number).expect("an operation outlasts its steps")
    }

    /// Adds the latest operation. Returns whether it may begin now.
    pub fn admit(&mut self, operation: Operation, home: Option<WorkerId>) -> bool {
        self.updates += usize::from(operation.kind != OperationKind::Query);
        let mut earlier_conflicts = 0;
        if self.updates > 0 {
            for earlier in
                self.by_number.values_mut().filter(|other| other.operation.conflicts_with(&operation))
            {
                earlier.later_conflicts.push(operation.number);
                earlier_conflicts += 1;
            }
        }
        let pending = PendingOperation {
            operation,
            home,
            master_entries: 0,
            visits: Vec::new(),
            restarts: 0,
            open_steps: 1,
            failed_at: None,
            earlier_conflicts,
            later_conflicts: Vec::new(),
        };
        self.by_number.insert(pending.operation.number, pending);
        earlier_conflicts == 0
    }

    /// Ends one step of an operation. If it was the last, returns the operation and those that may now begin.
    pub fn close_step(&mut self, number: u32) -> Option<(PendingOperation, Vec<u32>)> {
        let pending = self.get(number);
        pending.open_steps -= 1;
        if pending.open_steps > 0 {
            return None;
        }
        let mut pending = self.by_number.remove(&number)?;
        self.updates -= usize::from(pending.operation.kind != OperationKind::Query);
        let mut freed = std::mem::take(&mut pending.later_conflicts);
        freed.retain(|&later| {
            let later = self.get(later);
            later.earlier_conflicts -= 1;
            later.earlier_conflicts == 0
        });
        Some((pending, freed))
    }

    /// Leaves each operation that has begun with one step, to be routed again, and returns their numbers.
    /// A query loses its replies. An update remembers where it has been, so that it applies once.
    pub fn restart(&mut self) -> Vec<u32> {
        let restart = |pending: &mut PendingOperation| {
            pending.open_steps = 1;
            pending.restarts += 1;
            if pending.operation.kind == OperationKind::Query {
                pending.visits.clear();
            }
            pending.visits.iter_mut().for_each(|visit| visit.awaited = 0);
            pending.operation.number
        };
        self.by_number.values_mut().filter(|pending| pending.earlier_conflicts == 0).map(restart).collect()
    }

    /// The operations under way, oldest first.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.by_number.values().map(|pending| &pending.operation)
    }
}
