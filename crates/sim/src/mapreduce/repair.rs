//! Replacing lost copies of blocks, in the background.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use cumulo_model::{IdVec, Stream};

use super::MapReduceDriver;
use super::attempts::Cargo;
use super::files::BlockId;
use super::tags::Subject;
use super::workers::WorkerId;
use crate::{Cloud, TransferId};

#[derive(Clone, Debug, Default)]
struct Source {
    queue: VecDeque<BlockId>,
    streams: u32,
}

#[derive(Debug)]
pub(super) struct Repairs {
    sources: IdVec<WorkerId, Source>,
    /// Each with its source and its target.
    under_way: BTreeMap<TransferId, (BlockId, WorkerId, WorkerId)>,
    /// Blocks that every open worker has already.
    homeless: BTreeSet<BlockId>,
    random: Stream,
}

impl Repairs {
    pub fn new(workers: usize, seed: u64) -> Repairs {
        Repairs {
            sources: IdVec::filled(workers, Source::default()),
            under_way: BTreeMap::new(),
            homeless: BTreeSet::new(),
            random: Stream::new(seed, "mapreduce/repairs"),
        }
    }

    /// The blocks in a dead worker's queue are among its own, which are all looked at when it is missed.
    pub fn forget_queue(&mut self, source: WorkerId) {
        self.sources[source].queue.clear();
    }

    /// Gives up everything, so that no repair outlasts the last job.
    pub fn stop(&mut self, cloud: &mut Cloud) {
        std::mem::take(&mut self.under_way).into_keys().for_each(|transfer| cloud.cancel_transfer(transfer));
        self.sources.fill(Source::default());
        self.homeless.clear();
    }
}

impl MapReduceDriver<'_> {
    /// If a block lacks a copy, queues it at the holder that has least to send. A last copy goes first.
    pub(super) fn request_repair(&mut self, block: BlockId, cloud: &mut Cloud) {
        if self.cluster.repair_streams == 0 || !self.files.is_short(block) {
            return;
        }
        let (copies, sources) = (self.files.copies(block), &mut self.repairs.sources);
        let load = |&&copy: &&WorkerId| sources[copy].queue.len() + sources[copy].streams as usize;
        let Some(&source) = copies.iter().min_by_key(load) else { return };
        if copies.len() == 1 {
            sources[source].queue.push_front(block);
        } else {
            sources[source].queue.push_back(block);
        }
        self.send_repairs(source, cloud);
    }

    pub(super) fn send_repairs(&mut self, source: WorkerId, cloud: &mut Cloud) {
        while self.master_up.is_some()
            && self.workers.is_up(source, cloud)
            && self.repairs.sources[source].streams < self.cluster.repair_streams
            && let Some(block) = self.repairs.sources[source].queue.pop_front()
        {
            if !self.files.is_short(block) || self.files.blocks[block].is_being_copied {
                continue;
            }
            let (copies, random) = (self.files.copies(block), &mut self.repairs.random);
            let is_open = |worker: WorkerId| cloud.vm(self.workers.all[worker].vm).is_open();
            let Some(target) = self.files.next_home(copies, &self.workers, random, is_open) else {
                self.repairs.homeless.insert(block);
                continue;
            };
            let state = &mut self.files.blocks[block];
            state.is_being_copied = true;
            let (bytes, subject) = (state.bytes, Subject::Repair(state.job));
            let transfer = self.send((source, target), bytes, subject, Cargo::Repair, cloud);
            self.repairs.under_way.insert(transfer, (block, source, target));
            self.repairs.sources[source].streams += 1;
        }
    }

    pub(super) fn repair_ended(&mut self, transfer: TransferId, has_arrived: bool, cloud: &mut Cloud) {
        let Some((block, source, target)) = self.repairs.under_way.remove(&transfer) else { return };
        self.repairs.sources[source].streams -= 1;
        self.files.blocks[block].is_being_copied = false;
        if has_arrived && self.files.is_short(block) {
            self.files.add_copy(block, target);
            self.tally.repair_bytes += self.files.blocks[block].bytes;
            if let Some((map, run)) =
                self.files.reader(block).zip(self.runs.0.get_mut(&self.files.blocks[block].job))
                && run.pending_maps.all.contains(&map)
            {
                run.pending_maps.add(map, &self.files, &self.workers);
                self.may_start = true;
            }
        }
        self.request_repair(block, cloud);
        self.send_repairs(source, cloud);
    }

    /// A worker has opened, which may be a home for blocks that had none.
    pub(super) fn retry_homeless_blocks(&mut self, cloud: &mut Cloud) {
        std::mem::take(&mut self.repairs.homeless)
            .into_iter()
            .for_each(|block| self.request_repair(block, cloud));
    }
}
