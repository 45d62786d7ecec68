//! Writing a task's output to the file system, one block at a time.

use std::ops::Range;

use cumulo_model::mapreduce::JobId;
use cumulo_model::units::Bytes;
use smallvec::SmallVec;

use super::MapReduceDriver;
use super::attempts::{Attempt, Load};
use super::files::{BlockId, Homes};
use super::workers::WorkerId;
use crate::{Cloud, HoldId};

#[derive(Debug)]
struct Written {
    bytes: Bytes,
    /// Each with the life that its VM was in.
    homes: SmallVec<[(WorkerId, u32); 3]>,
}

/// An attempt's output, which joins the file system only if the attempt wins.
#[derive(Debug, Default)]
pub(super) struct Writing {
    pub left: Bytes,
    blocks: Vec<Written>,
    /// Workers that crashed under it. It does not try them again, so it cannot retry for ever.
    shunned: Vec<WorkerId>,
}

impl Writing {
    pub fn written(&self) -> Bytes {
        self.blocks.iter().map(|block| block.bytes).sum()
    }
}

impl MapReduceDriver<'_> {
    /// Sends a block down a pipeline from the writer through each of its homes, all hops at once.
    pub(super) fn write_next_block(&mut self, hold: HoldId, cloud: &mut Cloud) {
        self.attempts[hold].transfers.clear();
        while self.attempts[hold].in_flight == 0 {
            let Attempt { worker, ref mut writing, .. } = self.attempts[hold];
            if writing.left == Bytes::ZERO {
                return self.commit(hold, cloud);
            }
            let vm = |home: WorkerId| cloud.vm(self.workers.all[home].vm);
            let usable = |home| vm(home).is_open() && !writing.shunned.contains(&home);
            let own = Homes::from_iter(self.files.is_store(worker).then_some(worker));
            let mut homes = self.files.complete(own, &self.workers, &mut self.random, usable);
            if homes.is_empty() {
                homes.push(worker);
            }
            let bytes = writing.left.min(self.cluster.block);
            writing.left -= bytes;
            writing
                .blocks
                .push(Written { bytes, homes: homes.iter().map(|&home| (home, vm(home).life())).collect() });
            let senders = std::iter::once(worker).chain(homes.iter().copied());
            for hop in senders.zip(homes.iter().copied()).filter(|(from, to)| from != to) {
                self.send_for(hold, hop, bytes, Load::Output, cloud);
            }
        }
    }

    /// A worker in the pipeline has crashed.
    pub(super) fn write_block_again(&mut self, hold: HoldId, cloud: &mut Cloud) {
        let Attempt { transfers, in_flight, writing, .. } = &mut self.attempts[hold];
        transfers.iter().for_each(|&transfer| cloud.cancel_transfer(transfer));
        *in_flight = 0;
        if let Some(Written { bytes, homes }) = writing.blocks.pop() {
            writing.left += bytes;
            writing
                .shunned
                .extend(homes.iter().map(|home| home.0).filter(|&home| !self.workers.is_up(home, cloud)));
        }
        self.write_next_block(hold, cloud);
    }

    /// Adds the winner's blocks to the file system, with those of their copies that are left.
    pub(super) fn keep_output(&mut self, attempt: &Attempt, cloud: &mut Cloud) -> Range<u32> {
        let first = self.files.blocks.len() as u32;
        for Written { bytes, homes } in &attempt.writing.blocks {
            let survivors =
                homes.iter().filter(|&&(home, life)| cloud.vm(self.workers.all[home].vm).life() == life);
            let homes: Homes = survivors.map(|home| home.0).collect();
            self.tally.blocks_lost += u64::from(homes.is_empty());
            let block = self.files.add(attempt.task.job, *bytes, &homes);
            self.request_repair(block, cloud);
        }
        first..self.files.blocks.len() as u32
    }

    /// A block that a running job has written, and of which no copy is left.
    pub(super) fn lost_output(&self, job: JobId) -> Option<BlockId> {
        let tasks = self.runs[job].maps.all.iter().chain(&self.runs[job].reducers.all);
        let blocks = tasks.filter_map(|task| task.finish.as_ref()).flat_map(|finish| finish.blocks.clone());
        blocks.map(BlockId).find(|&block| self.files.is_lost(block))
    }
}
