//! One job, and how its bytes divide among its maps.

use super::{MAX_BYTES, MAX_TASKS, MapReduce};
use crate::units::{Bandwidth, Bytes};
use crate::{PolicyChoice, Problem, Time, define_id};

/// The shuffle for which a job gets one reducer by default.
const BYTES_PER_REDUCER: u64 = 1_000_000_000;

define_id! {
    /// A job. They are numbered in the order of their submission, and then as listed.
    pub struct JobId;
}

/// What a job reads, shuffles and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes {
    /// Read by its maps.
    pub input: Bytes,
    /// Passed from its maps to its reducers.
    pub shuffle: Bytes,
    /// Written to the file system, counting one copy.
    pub output: Bytes,
}

/// A job as a trace or a scenario gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submission {
    /// What messages and tables call it.
    pub name: String,
    /// When it reaches the master.
    pub submit: Time,
    /// Its bytes, before any combiner.
    pub sizes: Sizes,
}

/// The settings that may differ from job to job.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The input that one slot maps in a second, at speed 1.
    pub map_rate: Bandwidth,
    /// The shuffle that one slot reduces in a second, at speed 1.
    pub reduce_rate: Bandwidth,
    /// The share of the maps' output that the combiner leaves, above 0 and at most 1.
    pub combiner: f64,
    /// Without it, the size of the shuffle decides.
    pub reducers: Option<u32>,
    /// Splits the shuffle over the reducers.
    pub partitioner: PolicyChoice,
}

/// A job with its tasks counted.
#[derive(Clone, Debug)]
pub struct Job {
    /// What messages and tables call it.
    pub name: String,
    /// When it reaches the master.
    pub submit: Time,
    /// Its bytes, after the combiner.
    pub sizes: Sizes,
    /// One for each block, and at least 1.
    pub maps: u32,
    /// 0 if it has no shuffle.
    pub reducers: u32,
    /// Its position among [`MapReduce::profiles`].
    pub profile: usize,
    block: Bytes,
}

/// `part / whole` of `total`, rounded down. Differences of these add up to the total exactly.
pub fn portion(total: Bytes, part: u64, whole: u64) -> Bytes {
    Bytes((u128::from(total.0) * u128::from(part) / u128::from(whole.max(1))) as u64)
}

impl Job {
    pub(super) fn new(
        given: Submission,
        profile: usize,
        cluster: &MapReduce,
        slots: u64,
    ) -> Result<Job, Problem> {
        let Submission { name, submit, mut sizes } = given;
        let Profile { combiner, reducers, .. } = cluster.profiles[profile];
        let maps = sizes.input.0.div_ceil(cluster.block.0).max(1);
        if sizes.input.max(sizes.shuffle).max(sizes.output) > MAX_BYTES {
            return Err(Problem::new(format!("job `{name}` has a size over the limit of {MAX_BYTES}")));
        }
        if maps > MAX_TASKS {
            let message = format!("job `{name}` has {maps} maps, which is over the limit of {MAX_TASKS}");
            return Err(Problem::new(message).help("raise `block`"));
        }
        let reducers = match reducers {
            _ if sizes.shuffle == Bytes::ZERO => 0,
            Some(0) => {
                let problem = Problem::new(format!("job `{name}` has a shuffle but no reducer"));
                return Err(problem.help("raise `reducers`, or leave out `shuffle` for a map-only job"));
            }
            chosen => {
                sizes.shuffle = (sizes.shuffle * combiner).max(Bytes(1));
                chosen.unwrap_or(sizes.shuffle.0.div_ceil(BYTES_PER_REDUCER).min(slots).min(MAX_TASKS) as u32)
            }
        };
        Ok(Job { name, submit, sizes, maps: maps as u32, reducers, profile, block: cluster.block })
    }

    /// How many blocks its input has.
    pub fn blocks(&self) -> u32 {
        if self.sizes.input == Bytes::ZERO { 0 } else { self.maps }
    }

    /// What one map reads.
    pub fn map_input(&self, map: u32) -> Bytes {
        self.input_before(map + 1) - self.input_before(map)
    }

    /// What one map produces: its part of the shuffle or, in a map-only job, of the output.
    pub fn map_output(&self, map: u32) -> Bytes {
        let total = if self.reducers == 0 { self.sizes.output } else { self.sizes.shuffle };
        let before = |map| portion(total, self.input_before(map).0, self.sizes.input.0);
        if self.maps == 1 { total } else { before(map + 1) - before(map) }
    }

    fn input_before(&self, map: u32) -> Bytes {
        Bytes(self.block.0.saturating_mul(map.into())).min(self.sizes.input)
    }
}
