//! Where a job's map output lies, and how much of it each reducer has.
//!
//! Output is offered in batches: all that one worker has made since the last offer. A reducer takes its part
//! of a batch in one transfer, so neither transfers nor bookkeeping grow with maps times reducers.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use cumulo_model::mapreduce::{Job, portion};
use cumulo_model::units::Bytes;
use rustc_hash::FxHashMap;

use super::workers::{WorkerId, Workers};

#[derive(Debug)]
struct Batch {
    worker: WorkerId,
    /// Maps that are offered for the first time, and what they made for all reducers.
    fresh: Vec<u32>,
    fresh_bytes: Bytes,
    /// Maps that were in a batch that is lost, which some reducers may have taken in time.
    repeated: Vec<u32>,
    is_lost: bool,
}

#[derive(Debug, Default)]
pub(super) struct Shuffle {
    batches: Vec<Batch>,
    unoffered: BTreeMap<WorkerId, Vec<u32>>,
    pub unoffered_maps: u32,
    /// The lost batches that each map was in.
    lost_in: FxHashMap<u32, Vec<u32>>,
    holders: BTreeSet<WorkerId>,
}

impl Shuffle {
    pub fn add(&mut self, map: u32, worker: WorkerId, workers: &mut Workers) {
        self.unoffered.entry(worker).or_default().push(map);
        self.unoffered_maps += 1;
        workers.all[worker].outputs += u32::from(self.holders.insert(worker));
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
    pub fn wipe(&mut self, worker: WorkerId, workers: &mut Workers) -> Vec<u32> {
        if !self.holders.remove(&worker) {
            return Vec::new();
        }
        workers.all[worker].outputs -= 1;
        let mut maps = self.unoffered.remove(&worker).unwrap_or_default();
        self.unoffered_maps -= maps.len() as u32;
        for (number, batch) in (0..).zip(&mut self.batches) {
            if batch.worker == worker && !std::mem::replace(&mut batch.is_lost, true) {
                for &map in batch.fresh.iter().chain(&batch.repeated) {
                    self.lost_in.entry(map).or_default().push(number);
                    maps.push(map);
                }
            }
        }
        maps
    }

    pub fn clear(&mut self, workers: &mut Workers) {
        std::mem::take(self).holders.into_iter().for_each(|worker| workers.all[worker].outputs -= 1);
    }
}

/// A reducer's part of one batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    batch: u32,
    pub bytes: Bytes,
}

/// What one attempt of a reducer has taken. A piece counts from when its transfer starts.
#[derive(Debug, Default)]
pub(super) struct Intake {
    has_taken: Vec<bool>,
    to_take: VecDeque<u32>,
    maps: u32,
    /// What those maps made for all reducers, and this reducer's part of that.
    covered: Bytes,
    taken: Bytes,
}

impl Intake {
    /// Lists the batches that are new. Each reducer begins at another, so that they do not all ask one VM first.
    pub fn catch_up(&mut self, shuffle: &Shuffle, reducer: u32) {
        let (known, count) = (self.has_taken.len() as u32, shuffle.batches.len() as u32);
        self.to_take.extend((0..count - known).map(|step| known + (step + reducer) % (count - known)));
        self.has_taken.resize(count as usize, false);
    }

    /// The next piece to fetch for a reducer whose whole input is `share`, and who has it.
    pub fn take(
        &mut self,
        shuffle: &Shuffle,
        job: &Job,
        share: Bytes,
        is_up: impl Fn(WorkerId) -> bool,
    ) -> Option<(WorkerId, Piece)> {
        let is_there = |batch: &Batch| !batch.is_lost && is_up(batch.worker);
        let batch = std::iter::from_fn(|| self.to_take.pop_front())
            .find(|&at| is_there(&shuffle.batches[at as usize]))?;
        let (maps, made) = self.news_in(batch, shuffle, job);
        (self.maps, self.covered) = (self.maps + maps, self.covered + made);
        // Rounding the running total makes the pieces add up to the share, however the maps are batched.
        let bytes = portion(share, self.covered.0, job.sizes.shuffle.0) - self.taken;
        self.taken += bytes;
        self.has_taken[batch as usize] = true;
        Some((shuffle.batches[batch as usize].worker, Piece { batch, bytes }))
    }

    /// Forgets a piece whose holder died before it had arrived.
    pub fn give_back(&mut self, piece: Piece, shuffle: &Shuffle, job: &Job) {
        self.has_taken[piece.batch as usize] = false;
        let (maps, made) = self.news_in(piece.batch, shuffle, job);
        (self.maps, self.covered, self.taken) =
            (self.maps - maps, self.covered - made, self.taken - piece.bytes);
    }

    pub fn is_complete(&self, job: &Job) -> bool {
        self.maps == job.maps
    }

    /// Whether it took a map's output before that was lost.
    pub fn has_saved(&self, map: u32, shuffle: &Shuffle) -> bool {
        let was_taken = |&batch: &u32| self.has_taken.get(batch as usize) == Some(&true);
        shuffle.lost_in.get(&map).is_some_and(|batches| batches.iter().any(was_taken))
    }

    /// How many of a batch's maps it has from no other batch, and what they made.
    fn news_in(&self, batch: u32, shuffle: &Shuffle, job: &Job) -> (u32, Bytes) {
        let batch = &shuffle.batches[batch as usize];
        let lacking = batch.repeated.iter().filter(|&&map| !self.has_saved(map, shuffle));
        let fresh = (batch.fresh.len() as u32, batch.fresh_bytes);
        lacking.fold(fresh, |(maps, made), &map| (maps + 1, made + job.map_output(map)))
    }
}
