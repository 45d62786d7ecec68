//! The file system: blocks, and where their replicas are.

use std::ops::Range;

use cumulo_model::mapreduce::{Job, JobId, MapReduce};
use cumulo_model::units::Bytes;
use cumulo_model::{Id, IdVec, Stream};

use super::policy::Locality;
use super::replica_placement::{ReplicaPlacement, Replicas};
use super::workers::{WorkerId, Workers};
use crate::Cloud;

cumulo_model::define_id! {
    /// A block. All inputs come first, job by job, and then outputs as they are written.
    pub(super) struct BlockId;
}

#[derive(Clone, Debug)]
struct Block {
    job: JobId,
    bytes: Bytes,
    replicas: u8,
    /// Written by a task that the master has since forgotten.
    is_discarded: bool,
}

#[derive(Clone, Debug)]
pub(super) struct FileSystem {
    block_size: Bytes,
    replication: usize,
    placement: ReplicaPlacement,
    /// Chooses the pipelines of output blocks.
    random: Stream,
    blocks: IdVec<BlockId, Block>,
    /// `replication` places for each block.
    replicas: Vec<WorkerId>,
    /// Each job's first block, and then the first output block.
    starts: Vec<BlockId>,
    /// What each worker holds. It is left empty if no VM can be lost.
    held: IdVec<WorkerId, Vec<BlockId>>,
}

impl FileSystem {
    pub fn new(cluster: &MapReduce, seed: u64) -> FileSystem {
        FileSystem {
            block_size: cluster.block,
            replication: cluster.replication,
            placement: ReplicaPlacement::default(),
            random: Stream::new(seed, "mapreduce/outputs"),
            blocks: IdVec::default(),
            replicas: Vec::new(),
            starts: Vec::new(),
            held: IdVec::default(),
        }
    }

    /// Lays the file system on `data_nodes`, with the inputs of all jobs in place.
    pub fn start(
        &mut self,
        jobs: &IdVec<JobId, Job>,
        data_nodes: Vec<WorkerId>,
        workers: &Workers,
        cloud: &Cloud,
    ) {
        self.placement = ReplicaPlacement::new(data_nodes);
        if cloud.vms_come_and_go() {
            self.held = IdVec::filled(workers.count(), Vec::new());
        }
        for (id, job) in jobs.entries() {
            self.starts.push(self.next_block());
            let mut random = Stream::numbered(cloud.seed(), "mapreduce/inputs", id.0.into());
            for map in 0..job.blocks() {
                let mut replicas = Replicas::new();
                self.placement.fill(&mut replicas, self.replication, workers, &mut random, |_| true);
                self.add(id, job.map_input(map), &replicas);
            }
        }
        self.starts.push(self.next_block());
    }

    pub fn block_size(&self) -> Bytes {
        self.block_size
    }

    pub fn placement(&self) -> &ReplicaPlacement {
        &self.placement
    }

    /// The id that the next block will get.
    pub fn next_block(&self) -> BlockId {
        BlockId::new(self.blocks.len())
    }

    pub fn job(&self, block: BlockId) -> JobId {
        self.blocks[block].job
    }

    pub fn bytes(&self, block: BlockId) -> Bytes {
        self.blocks[block].bytes
    }

    pub fn has_replica_on(&self, worker: WorkerId) -> bool {
        self.held.get(worker.index()).is_some_and(|blocks| !blocks.is_empty())
    }

    /// The block that a map reads, unless its job has no input.
    pub fn input(&self, job: JobId, map: u32) -> Option<BlockId> {
        let block = BlockId(self.starts[job.index()].0 + map);
        if block < self.starts[job.index() + 1] { Some(block) } else { None }
    }

    /// The map that reads a block, unless that is output.
    pub fn reader(&self, block: BlockId) -> Option<u32> {
        let job = self.job(block).index();
        if block < self.starts[job + 1] { Some(block.0 - self.starts[job].0) } else { None }
    }

    pub fn replicas(&self, block: BlockId) -> &[WorkerId] {
        &self.replicas[block.index() * self.replication..][..self.blocks[block].replicas.into()]
    }

    pub fn input_replicas(&self, job: JobId, map: u32) -> &[WorkerId] {
        self.input(job, map).map_or(&[], |block| self.replicas(block))
    }

    pub fn is_lost(&self, block: BlockId) -> bool {
        self.blocks[block].replicas == 0 && !self.blocks[block].is_discarded
    }

    pub fn is_input_lost(&self, job: JobId, map: u32) -> bool {
        self.input(job, map).is_some_and(|block| self.is_lost(block))
    }

    pub fn first_lost(&self, blocks: &Range<BlockId>) -> Option<BlockId> {
        (blocks.start.0..blocks.end.0).map(BlockId).find(|&block| self.is_lost(block))
    }

    /// Whether it lacks a replica, and has one to make that from.
    pub fn is_under_replicated(&self, block: BlockId) -> bool {
        (1..self.replication).contains(&self.replicas(block).len())
    }

    /// The live replica that is nearest to a reader: its own, then its rack's, its datacenter's, and by latency.
    pub fn nearest(
        &self,
        block: BlockId,
        reader: WorkerId,
        workers: &Workers,
        cloud: &Cloud,
    ) -> Option<(Locality, WorkerId)> {
        let site = |worker| cloud.platform().datacenter_of(workers.node(worker));
        let live = self.replicas(block).iter().filter(|&&replica| workers.is_up(replica, cloud));
        let placed = live.map(|&replica| {
            if replica == reader {
                (Locality::Node, replica)
            } else if workers.rack(replica) == workers.rack(reader) {
                (Locality::Rack, replica)
            } else {
                (Locality::Remote, replica)
            }
        });
        placed.min_by_key(|&(locality, replica)| {
            let route = cloud.platform().route(site(replica), site(reader));
            (locality, route.map(|route| (route.latency, route.links.len())))
        })
    }

    /// The replicas of a new block. A writer that is no DataNode keeps the block only if none is `usable`.
    pub fn choose_pipeline(
        &mut self,
        writer: WorkerId,
        workers: &Workers,
        usable: impl Fn(WorkerId) -> bool,
    ) -> Replicas {
        let mut replicas = Replicas::new();
        if self.placement.is_data_node(writer) {
            replicas.push(writer);
        }
        self.placement.fill(&mut replicas, self.replication, workers, &mut self.random, usable);
        if replicas.is_empty() {
            replicas.push(writer);
        }
        replicas
    }

    pub fn add(&mut self, job: JobId, bytes: Bytes, replicas: &[WorkerId]) -> BlockId {
        let block = self.blocks.push(Block { job, bytes, replicas: 0, is_discarded: false });
        self.replicas.resize(self.blocks.len() * self.replication, WorkerId::default());
        for &worker in replicas {
            self.add_replica(block, worker);
        }
        block
    }

    pub fn add_replica(&mut self, block: BlockId, worker: WorkerId) {
        let count = &mut self.blocks[block].replicas;
        self.replicas[block.index() * self.replication + usize::from(*count)] = worker;
        *count += 1;
        if let Some(held) = self.held.get_mut(worker.index()) {
            held.push(block);
        }
    }

    pub fn discard(&mut self, blocks: Range<BlockId>) {
        for id in blocks.start.0..blocks.end.0 {
            let block = &mut self.blocks[BlockId(id)];
            block.replicas = 0;
            block.is_discarded = true;
        }
    }

    /// Removes a worker's replicas, and returns the blocks that they were of.
    pub fn remove_replicas_on(&mut self, worker: WorkerId) -> Vec<BlockId> {
        let mut held = self.held.get_mut(worker.index()).map(std::mem::take).unwrap_or_default();
        held.retain(|&block| {
            let Some(position) = self.replicas(block).iter().position(|&replica| replica == worker) else {
                return false;
            };
            self.replicas[block.index() * self.replication..][position..self.replication].rotate_left(1);
            self.blocks[block].replicas -= 1;
            true
        });
        held
    }
}
