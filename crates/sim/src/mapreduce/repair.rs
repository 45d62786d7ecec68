//! Replacing lost replicas of blocks, in the background.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use cumulo_model::mapreduce::MapReduce;
use cumulo_model::{IdVec, Stream};

use super::file_system::{BlockId, FileSystem};
use super::tags::Subject;
use super::workers::{WorkerId, Workers};
use crate::record::Cause;
use crate::{Cloud, TransferId};

/// What one worker has to send.
#[derive(Clone, Debug, Default)]
struct RepairSource {
    queue: VecDeque<BlockId>,
    streams: u32,
}

#[derive(Clone, Copy, Debug)]
struct Repair {
    block: BlockId,
    source: WorkerId,
    target: WorkerId,
}

/// A worker sends at most `max_streams` blocks at a time, and a block has at most one repair under way.
#[derive(Clone, Debug)]
pub(super) struct Repairs {
    max_streams: u32,
    is_paused: bool,
    sources: IdVec<WorkerId, RepairSource>,
    under_way: BTreeMap<TransferId, Repair>,
    blocks_under_way: BTreeSet<BlockId>,
    /// Blocks that every open DataNode has already.
    without_target: BTreeSet<BlockId>,
    random: Stream,
}

impl Repairs {
    pub fn new(cluster: &MapReduce, seed: u64) -> Repairs {
        Repairs {
            max_streams: cluster.repair_streams,
            is_paused: false,
            sources: IdVec::filled(cluster.vms.len(), RepairSource::default()),
            under_way: BTreeMap::new(),
            blocks_under_way: BTreeSet::new(),
            without_target: BTreeSet::new(),
            random: Stream::new(seed, "mapreduce/repairs"),
        }
    }

    /// If a block lacks a replica, queues it at the holder that has least to send. A last replica goes first.
    pub fn request(
        &mut self,
        block: BlockId,
        files: &FileSystem,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        if self.max_streams == 0 || !files.is_under_replicated(block) {
            return;
        }
        let replicas = files.replicas(block);
        let load =
            |worker: &WorkerId| self.sources[*worker].queue.len() + self.sources[*worker].streams as usize;
        let Some(source) = replicas.iter().copied().min_by_key(load) else { return };
        if replicas.len() == 1 {
            self.sources[source].queue.push_front(block);
        } else {
            self.sources[source].queue.push_back(block);
        }
        self.send(source, files, workers, cause, cloud);
    }

    fn send(
        &mut self,
        source: WorkerId,
        files: &FileSystem,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        while !self.is_paused
            && workers.is_up(source, cloud)
            && self.sources[source].streams < self.max_streams
            && let Some(block) = self.sources[source].queue.pop_front()
        {
            if !files.is_under_replicated(block) || self.blocks_under_way.contains(&block) {
                continue;
            }
            let replicas = files.replicas(block);
            let is_open = |worker| workers.is_open(worker, cloud);
            let Some(target) = files.placement().choose_target(replicas, workers, &mut self.random, is_open)
            else {
                self.without_target.insert(block);
                continue;
            };
            let tag = Subject::Repair(files.job(block)).tag();
            let transfer =
                cloud.transfer(workers.node(source), workers.node(target), files.bytes(block), tag, cause);
            self.under_way.insert(transfer, Repair { block, source, target });
            self.blocks_under_way.insert(block);
            self.sources[source].streams += 1;
        }
    }

    /// Starts the next repairs. Returns the block, if it has gained a replica.
    pub fn transfer_ended(
        &mut self,
        transfer: TransferId,
        has_arrived: bool,
        files: &mut FileSystem,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) -> Option<BlockId> {
        let Repair { block, source, target } = self.under_way.remove(&transfer)?;
        self.blocks_under_way.remove(&block);
        self.sources[source].streams -= 1;
        let mut repaired = None;
        if has_arrived && files.is_under_replicated(block) {
            files.add_replica(block, target);
            repaired = Some(block);
        }
        self.request(block, files, workers, cause, cloud);
        self.send(source, files, workers, cause, cloud);
        repaired
    }

    /// A DataNode that opens can send again, and may be a target for blocks that had none.
    pub fn data_node_opened(
        &mut self,
        worker: WorkerId,
        files: &FileSystem,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        for block in std::mem::take(&mut self.without_target) {
            self.request(block, files, workers, cause, cloud);
        }
        self.send(worker, files, workers, cause, cloud);
    }

    /// The blocks in its queue are among its own, which are all requested again when the crash is detected.
    pub fn worker_crashed(&mut self, worker: WorkerId) {
        self.sources[worker].queue.clear();
    }

    /// While the master is down, requests queue and no repair starts.
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    pub fn resume(&mut self, files: &FileSystem, workers: &Workers, cause: Cause, cloud: &mut Cloud) {
        self.is_paused = false;
        for worker in workers.ids() {
            self.send(worker, files, workers, cause, cloud);
        }
    }

    /// Gives up everything, so that no repair outlasts the last job.
    pub fn stop(&mut self, cloud: &mut Cloud) {
        for transfer in std::mem::take(&mut self.under_way).into_keys() {
            cloud.cancel_transfer(transfer);
        }
        self.blocks_under_way.clear();
        self.sources.fill(RepairSource::default());
        self.without_target.clear();
    }
}
