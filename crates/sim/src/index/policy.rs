//! The decisions that an index leaves to policies.

use cumulo_model::index::Points;
use cumulo_model::units::{Duration, Rate};
use cumulo_model::{Problem, Stream};
use dyn_clone::DynClone;

cumulo_model::define_id! {
    /// A worker, by its position among the index's VMs.
    pub struct WorkerId;
}

/// Gives each record its worker.
pub trait Partitioning: DynClone + Send {
    /// Sees the first records and the number of workers (at least 1), before any record is placed.
    fn prepare(&mut self, records: &Points, workers: usize) -> Result<(), Problem>;

    /// The worker for one record: each of the first records in order, then each insert.
    fn place(&mut self, record: &[f64]) -> WorkerId;

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Partitioning);

/// Where one attribute of one worker is cut.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cuts {
    /// Finite values, ascending, and fewer than the intervals allowed. A record on a cut goes above it.
    pub at: Vec<f64>,
    /// How many values were visited to choose them, which becomes CPU time.
    pub visited: u64,
}

/// Chooses where a worker's attributes are cut.
pub trait Cutting: DynClone + Send {
    /// Cuts `values` into at most `intervals`, which is 2 or more. The values are the worker's own for one
    /// attribute. They are not all equal, and may be reordered.
    fn cut(&mut self, values: &mut [f64], intervals: usize, random: &mut Stream) -> Cuts;

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Cutting);

/// What a worker measured at its last update, that is, the last cutting of its cubes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Update {
    /// v: the total volume of its cubes before the update. Only ratios of volumes have a meaning.
    pub volume: f64,
    /// Δv: how much less it was afterwards, or 0 if it was no less.
    pub shrinkage: f64,
    /// mt: how long the update took.
    pub duration: Duration,
    /// qt: how long a query took there on average, since the update before.
    pub query_time: Duration,
    /// nq: how often a query came, over the same time.
    pub query_rate: Rate,
}

/// Chooses when a worker cuts its cubes again.
pub trait Maintenance: DynClone + Send {
    /// The time from this update to the next check, and between checks; or `None` for no more checks.
    /// A check cuts again if the worker has changed. At time 0 nothing has been measured, so all is 0.
    fn wait(&mut self, update: &Update) -> Option<Duration>;

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Maintenance);

/// The policies of one run.
pub struct IndexPolicies {
    /// Gives each record its worker.
    pub partitioning: Box<dyn Partitioning>,
    /// Chooses where attributes are cut.
    pub cutting: Box<dyn Cutting>,
    /// Chooses when they are cut again.
    pub maintenance: Box<dyn Maintenance>,
}
