//! The operations that the master has under way, and the order among them.
//!
//! An operation waits for every earlier one that it conflicts with. So each answer is the one that it
//! would be if operations ran one at a time in their order of arrival, whatever the platform and policies.

use std::collections::BTreeMap;

use cumulo_model::index::OperationKind;

use super::WorkerId;
use super::schedule::Operation;

/// What an operation has done so far.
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

/// An operation under way.
#[derive(Clone)]
pub(super) struct PendingOperation {
    pub operation: Operation,
    /// The worker that an insert goes to.
    pub home: Option<WorkerId>,
    pub progress: OperationProgress,
    /// The steps that have yet to end or lead to others.
    pub open_steps: usize,
    /// The worker at which a step was given up.
    pub failed_at: Option<WorkerId>,
    earlier_conflicts: usize,
    later_conflicts: Vec<u32>,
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
            progress: OperationProgress::default(),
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

    /// The operations under way, oldest first.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.by_number.values().map(|pending| &pending.operation)
    }
}
