//! The maps of a job, or its reducers, as the master knows them.

use std::ops::Range;

use cumulo_model::Time;
use cumulo_model::units::Duration;
use smallvec::SmallVec;

use super::file_system::BlockId;
use super::workers::WorkerId;
use crate::HoldId;
use crate::record::Cause;

/// The attempt that completed a task.
#[derive(Clone, Debug)]
pub(super) struct Completion {
    pub at: Time,
    pub took: Duration,
    pub worker: WorkerId,
    /// The blocks that it wrote.
    pub blocks: Range<BlockId>,
}

/// Only [`Tasks`] can change it.
#[derive(Clone, Debug, Default)]
pub(super) struct TaskState {
    /// Those that the master believes to be running. One on a crashed worker stays until that is detected.
    pub attempts: SmallVec<[HoldId; 2]>,
    pub completion: Option<Completion>,
    /// What made it ready.
    pub ready: Cause,
    /// The start of its latest attempt that was not a backup.
    pub began: Cause,
    pub attempts_started: u32,
    /// How often a fault has undone it.
    pub failures: u32,
    has_ever_completed: bool,
}

/// `running` counts the tasks' attempts, and `done` their completions.
#[derive(Clone, Debug)]
pub(super) struct Tasks {
    all: Vec<TaskState>,
    running: u32,
    done: u32,
}

impl Tasks {
    pub fn new(count: u32, ready: Cause) -> Tasks {
        Tasks { all: vec![TaskState { ready, ..TaskState::default() }; count as usize], running: 0, done: 0 }
    }

    pub fn get(&self, number: u32) -> &TaskState {
        &self.all[number as usize]
    }

    pub fn running(&self) -> u32 {
        self.running
    }

    pub fn done(&self) -> u32 {
        self.done
    }

    pub fn with_attempts(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.all).filter(|(_, task)| !task.attempts.is_empty()).map(|(number, _)| number)
    }

    pub fn completions(&self) -> impl Iterator<Item = (u32, &Completion)> {
        (0..).zip(&self.all).filter_map(|(number, task)| Some((number, task.completion.as_ref()?)))
    }

    pub fn set_ready(&mut self, number: u32, cause: Cause) {
        self.all[number as usize].ready = cause;
    }

    pub fn add_attempt(&mut self, number: u32, hold: HoldId, began: Cause) {
        let task = &mut self.all[number as usize];
        if task.attempts.is_empty() {
            task.began = began;
        }
        task.attempts.push(hold);
        task.attempts_started += 1;
        self.running += 1;
    }

    pub fn remove_attempt(&mut self, number: u32, hold: HoldId) {
        self.all[number as usize].attempts.retain(|other| *other != hold);
        self.running -= 1;
    }

    /// Returns whether this is the task's first completion.
    pub fn complete(&mut self, number: u32, completion: Completion) -> bool {
        let task = &mut self.all[number as usize];
        let is_first = !task.has_ever_completed;
        task.has_ever_completed = true;
        task.completion = Some(completion);
        self.done += 1;
        is_first
    }

    /// Counts a failure, and returns the completion that it undoes.
    pub fn fail(&mut self, number: u32) -> Option<Completion> {
        let task = &mut self.all[number as usize];
        task.failures += 1;
        let undone = task.completion.take()?;
        self.done -= 1;
        Some(undone)
    }
}
