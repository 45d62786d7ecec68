//! A job between its submission and its end.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut, Range};

use cumulo_model::Time;
use cumulo_model::mapreduce::{Job, JobId, portion};
use cumulo_model::units::{Bytes, Duration};
use smallvec::SmallVec;

use super::pending::PendingMaps;
use super::policy::{JobView, Locality, ShufflePartitioner};
use super::shuffle::Shuffle;
use super::speculation::Pace;
use super::tags::{Phase, TaskId};
use super::workers::WorkerId;
use crate::record::Cause;
use crate::{HoldId, RunError, TimerId};

/// Reducers that start early are offered new output this many times at most, and once more at the end.
const EARLY_OFFERS: u32 = 10;

/// The attempt that finished a task.
#[derive(Clone, Debug)]
pub(super) struct Finish {
    pub at: Time,
    pub took: Duration,
    pub worker: WorkerId,
    /// The blocks that it wrote.
    pub blocks: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Task {
    /// Those that the master believes to be running. One on a dead worker stays until that is noticed.
    pub attempts: SmallVec<[HoldId; 2]>,
    pub finish: Option<Finish>,
    /// What made it ready, and the start of its latest attempt that was not a backup.
    pub ready: Cause,
    pub began: Cause,
    pub started: u32,
    pub setbacks: u32,
    pub has_ever_finished: bool,
}

/// The maps of a job, or its reducers.
#[derive(Debug)]
pub(super) struct Tasks {
    pub all: Vec<Task>,
    pub running: u32,
    pub done: u32,
    pub pace: Pace,
}

#[derive(Debug)]
pub(super) struct Run {
    pub maps: Tasks,
    pub reducers: Tasks,
    pub pending_maps: PendingMaps,
    pub pending_reducers: BTreeSet<u32>,
    /// How many maps must be done before reducers start, and the entry that made it so.
    pub maps_before_reducers: u32,
    pub reducers_ready: Cause,

    pub shuffle: Shuffle,
    /// How much of the shuffle goes to the reducers before each, and then all of it.
    bounds: Vec<Bytes>,
    /// Attempts of reducers that do not have all their input yet.
    pub fetching: BTreeSet<HoldId>,
    /// Finished maps whose output is lost, and which no reducer has needed since.
    pub without_output: Vec<u32>,

    pub last_locality: Locality,
    /// When it first let a slot go, since its latest map started.
    pub passed: Option<Time>,
    pub patience: Option<(Time, TimerId)>,
    /// Why it cannot finish. It fails when it is next reviewed.
    pub doom: Option<String>,
}

impl Run {
    /// A job that `cause` submits. Its maps have yet to be made pending.
    pub fn new(id: JobId, job: &Job, reduce_after: f64, bounds: Vec<Bytes>, cause: Cause) -> Run {
        let task = Task { ready: cause, ..Task::default() };
        let tasks = |count| Tasks {
            all: vec![task.clone(); count as usize],
            running: 0,
            done: 0,
            pace: Pace::default(),
        };
        Run {
            maps: tasks(job.maps),
            reducers: tasks(job.reducers),
            pending_maps: PendingMaps::new(id),
            pending_reducers: (0..job.reducers).collect(),
            // The allowance keeps 0.07 of 100 maps from being 8.
            maps_before_reducers: libm::ceil(reduce_after * f64::from(job.maps) - 1e-9) as u32,
            reducers_ready: cause,
            shuffle: Shuffle::default(),
            bounds,
            fetching: BTreeSet::new(),
            without_output: Vec::new(),
            last_locality: Locality::Node,
            passed: None,
            patience: None,
            doom: None,
        }
    }

    pub fn phase(&mut self, phase: Phase) -> &mut Tasks {
        match phase {
            Phase::Map => &mut self.maps,
            Phase::Reduce => &mut self.reducers,
        }
    }

    pub fn view<'a>(&self, id: JobId, job: &'a Job) -> JobView<'a> {
        JobView {
            id,
            job,
            running: self.maps.running + self.reducers.running,
            maps_done: self.maps.done,
            reducers_done: self.reducers.done,
            last_locality: self.last_locality,
        }
    }

    /// What a task reads, and what it writes to its disk.
    pub fn bytes_of(&self, task: TaskId, job: &Job) -> (Bytes, Bytes) {
        if task.phase == Phase::Map {
            return (job.map_input(task.number), job.map_output(task.number));
        }
        let (from, to) = (self.bounds[task.number as usize], self.bounds[task.number as usize + 1]);
        let output_before = |bound: Bytes| portion(job.sizes.output, bound.0, job.sizes.shuffle.0);
        (to - from, output_before(to) - output_before(from))
    }

    /// How many reducers may start. While maps wait, early reducers get no more slots than the maps have.
    pub fn startable_reducers(&self) -> usize {
        let room = match self.maps.done < self.maps_before_reducers {
            true => 0,
            false if self.pending_maps.all.is_empty() => usize::MAX,
            false => (self.maps.running as usize).saturating_sub(self.fetching.len()),
        };
        room.min(self.pending_reducers.len())
    }

    /// Whether its reducers may be holding the very slots that its maps wait for.
    pub fn may_be_deadlocked(&self) -> bool {
        self.maps.running == 0 && !self.pending_maps.all.is_empty() && !self.fetching.is_empty()
    }

    pub fn has_output_to_offer(&self, job: &Job) -> bool {
        let is_early = self.maps.done >= self.maps_before_reducers;
        self.maps.done == job.maps
            || (is_early && self.shuffle.unoffered_maps >= job.maps.div_ceil(EARLY_OFFERS))
    }

    pub fn is_complete(&self, job: &Job) -> bool {
        if job.reducers == 0 { self.maps.done == job.maps } else { self.reducers.done == job.reducers }
    }
}

/// Asks the partitioner how a job's shuffle splits: the bytes before each reducer's share, and then all.
pub(super) fn partition(job: &Job, partitioner: &mut dyn ShufflePartitioner) -> Result<Vec<Bytes>, RunError> {
    let weights: Vec<f64> =
        (0..job.reducers).map(|reducer| partitioner.weight(reducer, job.reducers)).collect();
    let total: f64 = weights.iter().sum();
    if job.reducers > 0 && !(total > 0.0 && total.is_finite() && weights.iter().all(|&weight| weight >= 0.0))
    {
        let rule = "weights are finite and not negative, and some are above 0";
        return Err(RunError::Policy(format!("the partitioner could not split job `{}`: {rule}", job.name)));
    }
    let sums = weights.iter().scan(0.0, |sum, weight| Some(std::mem::replace(sum, *sum + weight)));
    let shuffle = job.sizes.shuffle;
    Ok(sums.map(|sum| (shuffle * (sum / total)).min(shuffle)).chain([shuffle]).collect())
}

/// The jobs that have been submitted and have not ended.
#[derive(Debug, Default)]
pub(super) struct Runs(pub BTreeMap<JobId, Box<Run>>);

impl Runs {
    pub fn ids(&self) -> Vec<JobId> {
        self.0.keys().copied().collect()
    }

    pub fn task(&mut self, task: TaskId) -> &mut Task {
        &mut self[task.job].phase(task.phase).all[task.number as usize]
    }
}

impl Index<JobId> for Runs {
    type Output = Run;

    fn index(&self, job: JobId) -> &Run {
        &self.0[&job]
    }
}

impl IndexMut<JobId> for Runs {
    fn index_mut(&mut self, job: JobId) -> &mut Run {
        self.0.get_mut(&job).expect("the job is running")
    }
}
