//! How a job's shuffle, and so its output, splits over its reducers.

use cumulo_model::mapreduce::{Job, portion};
use cumulo_model::units::Bytes;

use super::policy::ShufflePartitioner;
use crate::RunError;

/// The partitions add up to the shuffle exactly, and their outputs to the job's.
#[derive(Clone, Debug)]
pub(super) struct Partitions {
    /// How much of the shuffle goes to the reducers before each, and then all of it.
    bounds: Vec<Bytes>,
}

impl Partitions {
    pub fn new(job: &Job, partitioner: &mut dyn ShufflePartitioner) -> Result<Partitions, RunError> {
        let weights: Vec<f64> =
            (0..job.reducers).map(|reducer| partitioner.weight(reducer, job.reducers)).collect();
        let total: f64 = weights.iter().sum();
        let is_valid = total > 0.0 && total.is_finite() && weights.iter().all(|&weight| weight >= 0.0);
        if job.reducers > 0 && !is_valid {
            let rule = "weights are finite and not negative, and some are above 0";
            let message = format!("the partitioner could not split job `{}`: {rule}", job.name);
            return Err(RunError::Policy(message));
        }
        let shuffle = job.sizes.shuffle;
        let mut bounds = Vec::with_capacity(weights.len() + 1);
        let mut sum = 0.0;
        for weight in weights {
            bounds.push((shuffle * (sum / total)).min(shuffle));
            sum += weight;
        }
        bounds.push(shuffle);
        Ok(Partitions { bounds })
    }

    pub fn input(&self, reducer: u32) -> Bytes {
        self.bounds[reducer as usize + 1] - self.bounds[reducer as usize]
    }

    pub fn output(&self, reducer: u32, job: &Job) -> Bytes {
        let before =
            |reducer: u32| portion(job.sizes.output, self.bounds[reducer as usize].0, job.sizes.shuffle.0);
        before(reducer + 1) - before(reducer)
    }
}
