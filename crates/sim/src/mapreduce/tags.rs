//! What the driver's holds, transfers and timers stand for.

use std::fmt;

use cumulo_model::mapreduce::JobId;

use super::workers::WorkerId;
use crate::Tag;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Map,
    Reduce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TaskId {
    pub job: JobId,
    pub phase: Phase,
    pub number: u32,
}

impl Phase {
    pub fn task(self, job: JobId, number: u32) -> TaskId {
        TaskId { job, phase: self, number }
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", ["map", "reduce"][self.phase as usize], self.number)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Subject {
    Attempt(TaskId),
    Backup(TaskId),
    /// A map's block, or a reducer's part of the shuffle.
    Input(TaskId),
    Output(TaskId),
    /// The time at which an attempt would become a straggler.
    StragglerCheck(TaskId),
    /// A new replica of one of the job's blocks.
    Repair(JobId),
    Submission,
    /// The end of a job's wait for a nearer slot.
    LocalityWait(JobId),
    /// The end of a worker's heartbeat timeout.
    HeartbeatTimeout(WorkerId),
}

impl Subject {
    pub fn tag(self) -> Tag {
        let tag = |sort: u8, task: TaskId| Tag {
            kind: 2 * sort + task.phase as u8,
            id: task.job.0,
            part: task.number,
        };
        let plain = |sort: u8, id| Tag { kind: 2 * sort, id, part: 0 };
        match self {
            Subject::Attempt(task) => tag(0, task),
            Subject::Backup(task) => tag(1, task),
            Subject::Input(task) => tag(2, task),
            Subject::Output(task) => tag(3, task),
            Subject::StragglerCheck(task) => tag(4, task),
            Subject::Repair(job) => plain(5, job.0),
            Subject::Submission => plain(6, 0),
            Subject::LocalityWait(job) => plain(7, job.0),
            Subject::HeartbeatTimeout(worker) => plain(8, worker.0),
        }
    }

    pub fn of(tag: Tag) -> Subject {
        let task = [Phase::Map, Phase::Reduce][usize::from(tag.kind % 2)].task(JobId(tag.id), tag.part);
        match tag.kind / 2 {
            0 => Subject::Attempt(task),
            1 => Subject::Backup(task),
            2 => Subject::Input(task),
            3 => Subject::Output(task),
            4 => Subject::StragglerCheck(task),
            5 => Subject::Repair(task.job),
            6 => Subject::Submission,
            7 => Subject::LocalityWait(task.job),
            _ => Subject::HeartbeatTimeout(WorkerId(tag.id)),
        }
    }

    /// The job that a hold or a transfer is part of, and what people call it there.
    pub fn describe(self) -> Option<(JobId, String)> {
        Some(match self {
            Subject::Attempt(task) => (task.job, task.to_string()),
            Subject::Backup(task) => (task.job, format!("backup of {task}")),
            Subject::Input(task) if task.phase == Phase::Map => (task.job, format!("block {}", task.number)),
            Subject::Input(task) => (task.job, format!("shuffle to {task}")),
            Subject::Output(task) => (task.job, format!("output of {task}")),
            Subject::Repair(job) => (job, "repair of a block".to_owned()),
            Subject::StragglerCheck(_)
            | Subject::Submission
            | Subject::LocalityWait(_)
            | Subject::HeartbeatTimeout(_) => return None,
        })
    }
}
