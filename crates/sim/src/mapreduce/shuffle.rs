//! Where a job's map output lies.
//!
//! Output is offered in batches: all that one worker has made since the last offer. A reducer takes its part
//! of a batch in one transfer, so neither transfers nor bookkeeping grow with maps times reducers.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::mapreduce::{Job, JobId};
use cumulo_model::units::Bytes;
use rustc_hash::FxHashMap;

use super::workers::{WorkerId, Workers};
use crate::Cloud;

#[derive(Clone, Debug)]
pub(super) struct Batch {
    pub worker: WorkerId,
    /// Maps that are offered for the first time, and what they made for all reducers.
    pub fresh: Vec<u32>,
    pub fresh_bytes: Bytes,
    /// Maps that were in a batch that is lost, which some reducers may have fetched in time.
    pub repeated: Vec<u32>,
    pub is_lost: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Shuffle {
    job: JobId,
    batches: Vec<Batch>,
    unoffered: BTreeMap<WorkerId, Vec<u32>>,
    unoffered_maps: u32,
    /// The lost batches that each map was in.
    lost_in: FxHashMap<u32, Vec<u32>>,
    /// Each is noted in [`Workers`], which keeps it leased.
    holders: BTreeSet<WorkerId>,
}

impl Shuffle {
    pub fn new(job: JobId) -> Shuffle {
        Shuffle { job, ..Shuffle::default() }
    }

    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    pub fn unoffered_maps(&self) -> u32 {
        self.unoffered_maps
    }

    pub fn lost_batches_of(&self, map: u32) -> &[u32] {
        self.lost_in.get(&map).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, map: u32, worker: WorkerId, workers: &mut Workers) {
        self.unoffered.entry(worker).or_default().push(map);
        self.unoffered_maps += 1;
        if self.holders.insert(worker) {
            workers.add_map_output(worker, self.job);
        }
    }

    pub fn offer(&mut self, job: &Job) {
        self.unoffered_maps = 0;
        for (worker, maps) in std::mem::take(&mut self.unoffered) {
            let (repeated, fresh): (Vec<u32>, Vec<u32>) =
                maps.iter().partition(|map| self.lost_in.contains_key(map));
            let fresh_bytes = fresh.iter().map(|&map| job.map_output(map)).sum();
            self.batches.push(Batch { worker, fresh, fresh_bytes, repeated, is_lost: false });
        }
    }

    /// Removes what a worker held, and returns the maps that had made it.
    pub fn remove_output_on(&mut self, worker: WorkerId, workers: &mut Workers) -> Vec<u32> {
        if !self.holders.remove(&worker) {
            return Vec::new();
        }
        workers.remove_map_output(worker, self.job);
        let mut maps = self.unoffered.remove(&worker).unwrap_or_default();
        self.unoffered_maps -= maps.len() as u32;
        for (number, batch) in (0..).zip(&mut self.batches) {
            if batch.worker == worker && !batch.is_lost {
                batch.is_lost = true;
                for &map in batch.fresh.iter().chain(&batch.repeated) {
                    self.lost_in.entry(map).or_default().push(number);
                    maps.push(map);
                }
            }
        }
        maps
    }

    pub fn clear(&mut self, workers: &mut Workers, cloud: &mut Cloud) {
        for worker in std::mem::replace(self, Shuffle::new(self.job)).holders {
            workers.remove_map_output(worker, self.job);
            cloud.note_use(workers.vm(worker));
        }
    }
}
