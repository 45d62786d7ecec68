//! What the workflows keep for each VM.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use cumulo_model::Time;

use super::TaskRef;

/// A planned task that lacks only its slots. The least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Startable {
    /// Later workflows were planned around earlier ones, so those come first.
    pub seniority: u32,
    pub since: Time,
    pub task: TaskRef,
}

#[derive(Clone, Debug, Default)]
pub(super) struct VmTasks {
    pub startable: VecDeque<Startable>,
    /// Whether the VM is on the list of those to look at, and on the list of those to review.
    pub listed: bool,
    pub in_review: bool,
    /// Planned tasks that can fetch nothing until it opens.
    pub awaiting_boot: Vec<TaskRef>,
    /// The ready tasks that are planned here, by their planned starts. They are listed only beside other work.
    pub ready: BTreeSet<(Time, TaskRef)>,
    /// How many there are, and the slots of those that no further VM would help.
    pub ready_count: u32,
    pub ready_slots: u64,
    pub last_finished: Option<TaskRef>,
    pub was_faulty: bool,

    // The rest is counted only if VMs come and go.
    /// For each workflow, its planned tasks that have yet to start here and its needed datasets here.
    stakes: BTreeMap<u32, u32>,
    /// The planned tasks that need it leased by now.
    pub due_tasks: u32,
    /// The datasets that are at home here, and that a reader's VM lacks.
    pub needed_data: u32,
}

impl VmTasks {
    pub fn is_needed(&self) -> bool {
        self.due_tasks > 0 || self.needed_data > 0
    }

    pub fn add_stake(&mut self, workflow: u32) {
        *self.stakes.entry(workflow).or_default() += 1;
    }

    pub fn remove_stake(&mut self, workflow: u32) {
        if let Some(count) = self.stakes.get_mut(&workflow) {
            *count -= 1;
            if *count == 0 {
                self.stakes.remove(&workflow);
            }
        }
    }

    /// The workflows that would miss it.
    pub fn stakeholders(&self) -> Vec<u32> {
        self.stakes.keys().copied().collect()
    }
}
