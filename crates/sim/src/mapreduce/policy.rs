//! The decisions that MapReduce leaves to policies.

use cumulo_model::mapreduce::{Job, JobId};
use cumulo_model::units::Duration;
use dyn_clone::DynClone;

/// How near a map is to its block, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Locality {
    /// Its VM has a replica, or it reads nothing.
    #[default]
    Node,
    /// Another VM of its group has a replica.
    Rack,
    /// Its group has none.
    Remote,
}

/// A job that has tasks to start, as the master knows it.
#[derive(Clone, Copy, Debug)]
pub struct JobView<'a> {
    /// Its number.
    pub id: JobId,
    /// Its submit time, sizes and numbers of tasks.
    pub job: &'a Job,
    /// The slots that it holds.
    pub running: u32,
    /// Its maps that are done.
    pub maps_done: u32,
    /// Its reducers that are done.
    pub reducers_done: u32,
    /// How near its latest map started, or [`Locality::Node`] before the first.
    pub last_locality: Locality,
}

/// Chooses which job gets a free slot. The job then takes the free slot that is nearest to one of its blocks.
pub trait JobScheduler: DynClone + Send {
    /// Jobs are offered slots from the lowest rank up, and then in the order of their submission.
    /// It is asked again whenever the view of the job changes.
    fn rank(&mut self, job: &JobView) -> u64;

    /// How long the job lets slots go to others while the best for its maps is `offered`. That counts from
    /// the first slot that it let go since its latest map started. A job that keeps declining is not asked again
    /// until its view changes, its wait is over or a nearer slot is free.
    fn wait(&mut self, _job: &JobView, _offered: Locality) -> Duration {
        Duration::ZERO
    }

    /// Why the policy could not decide, if that has happened. Its answers since then mean nothing.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(JobScheduler);

/// Splits a job's shuffle, and so its output, over its reducers.
pub trait ShufflePartitioner: DynClone + Send {
    /// A reducer's share, relative to the others'. It is finite and not negative, and some are above 0.
    /// It is asked for each reducer in turn, from 0, when a job is submitted.
    fn weight(&mut self, reducer: u32, reducers: u32) -> f64;

    /// Why the policy could not decide, if that has happened. Its answers since then mean nothing.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(ShufflePartitioner);
