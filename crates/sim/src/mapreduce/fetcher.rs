//! How much of the shuffle one attempt of a reducer has.

use std::collections::VecDeque;

use cumulo_model::mapreduce::{Job, portion};
use cumulo_model::units::Bytes;

use super::shuffle::Shuffle;
use super::workers::WorkerId;

/// A reducer's part of one batch of map output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    batch: u32,
    pub bytes: Bytes,
}

/// A segment counts as taken from when its transfer starts.
#[derive(Clone, Debug, Default)]
pub(super) struct Fetcher {
    has_taken: Vec<bool>,
    to_take: VecDeque<u32>,
    maps: u32,
    /// What those maps made for all reducers, and this reducer's part of that.
    covered: Bytes,
    taken: Bytes,
}

impl Fetcher {
    /// Lists the batches that are new. Each reducer begins at another, so that they do not all ask one VM first.
    pub fn catch_up(&mut self, shuffle: &Shuffle, reducer: u32) {
        let known = self.has_taken.len() as u32;
        let new = shuffle.batches().len() as u32 - known;
        for step in 0..new {
            self.to_take.push_back(known + (step + reducer) % new);
        }
        self.has_taken.resize(shuffle.batches().len(), false);
    }

    /// The next segment to fetch for a reducer whose whole input is `partition`, and who has it.
    pub fn take(
        &mut self,
        shuffle: &Shuffle,
        job: &Job,
        partition: Bytes,
        is_up: impl Fn(WorkerId) -> bool,
    ) -> Option<(WorkerId, Segment)> {
        while let Some(number) = self.to_take.pop_front() {
            let batch = &shuffle.batches()[number as usize];
            if batch.is_lost || !is_up(batch.worker) {
                continue;
            }
            let (maps, output) = self.new_in(number, shuffle, job);
            self.maps += maps;
            self.covered += output;
            // Rounding the running total makes the segments add up to the partition, however they are batched.
            let bytes = portion(partition, self.covered.0, job.sizes.shuffle.0) - self.taken;
            self.taken += bytes;
            self.has_taken[number as usize] = true;
            return Some((batch.worker, Segment { batch: number, bytes }));
        }
        None
    }

    /// Forgets a segment whose holder crashed before it had arrived.
    pub fn fetch_failed(&mut self, segment: Segment, shuffle: &Shuffle, job: &Job) {
        self.has_taken[segment.batch as usize] = false;
        let (maps, output) = self.new_in(segment.batch, shuffle, job);
        self.maps -= maps;
        self.covered -= output;
        self.taken -= segment.bytes;
    }

    pub fn is_complete(&self, job: &Job) -> bool {
        self.maps == job.maps
    }

    pub fn fetched_before_loss(&self, map: u32, shuffle: &Shuffle) -> bool {
        let was_taken = |&batch: &u32| self.has_taken.get(batch as usize) == Some(&true);
        shuffle.lost_batches_of(map).iter().any(was_taken)
    }

    /// How many of a batch's maps it has from no other batch, and what they made.
    fn new_in(&self, batch: u32, shuffle: &Shuffle, job: &Job) -> (u32, Bytes) {
        let batch = &shuffle.batches()[batch as usize];
        let mut maps = batch.fresh.len() as u32;
        let mut output = batch.fresh_bytes;
        for &map in &batch.repeated {
            if !self.fetched_before_loss(map, shuffle) {
                maps += 1;
                output += job.map_output(map);
            }
        }
        (maps, output)
    }
}
