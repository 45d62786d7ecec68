//! The jobs that have been submitted and have not ended.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use cumulo_model::mapreduce::JobId;

use super::running_job::RunningJob;
use super::tags::TaskId;
use super::tasks::TaskState;

#[derive(Clone, Debug, Default)]
pub(super) struct RunningJobs(BTreeMap<JobId, Box<RunningJob>>);

impl RunningJobs {
    pub fn insert(&mut self, id: JobId, job: RunningJob) {
        self.0.insert(id, Box::new(job));
    }

    pub fn remove(&mut self, id: JobId) {
        self.0.remove(&id);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, id: JobId) -> bool {
        self.0.contains_key(&id)
    }

    pub fn ids(&self) -> Vec<JobId> {
        self.0.keys().copied().collect()
    }

    pub fn task(&self, task: TaskId) -> &TaskState {
        self[task.job].task(task)
    }
}

impl Index<JobId> for RunningJobs {
    type Output = RunningJob;

    fn index(&self, id: JobId) -> &RunningJob {
        &self.0[&id]
    }
}

impl IndexMut<JobId> for RunningJobs {
    fn index_mut(&mut self, id: JobId) -> &mut RunningJob {
        self.0.get_mut(&id).expect("the job is running")
    }
}
