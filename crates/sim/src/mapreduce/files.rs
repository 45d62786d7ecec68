//! The file system: blocks, where their copies are, and where the next copy goes.

use std::ops::Range;

use cumulo_model::mapreduce::{Job, JobId};
use cumulo_model::units::Bytes;
use cumulo_model::{Id, IdVec, Stream};
use smallvec::SmallVec;

use super::policy::Locality;
use super::workers::{WorkerId, Workers};
use crate::Cloud;

/// Random picks before the suitable workers are listed.
const TRIES: usize = 8;

cumulo_model::define_id! {
    /// A block. All inputs come first, job by job, and then outputs as they are written.
    pub(super) struct BlockId;
}

pub(super) type Homes = SmallVec<[WorkerId; 4]>;

#[derive(Debug)]
pub(super) struct Block {
    pub job: JobId,
    pub bytes: Bytes,
    copies: u8,
    /// Written by a task that the master has since forgotten.
    is_discarded: bool,
    pub is_being_copied: bool,
}

#[derive(Debug, Default)]
pub(super) struct Files {
    pub blocks: IdVec<BlockId, Block>,
    /// `replication` places for each block.
    copies: Vec<WorkerId>,
    replication: usize,
    /// Each job's first block, and then the first output block.
    starts: Vec<BlockId>,
    /// The workers that take new copies, ascending, so that each rack's are together.
    stores: Vec<WorkerId>,
    /// What each worker holds. It is left empty if no VM can be lost.
    held: IdVec<WorkerId, Vec<BlockId>>,
}

impl Files {
    /// A file system on `stores` with the inputs of all jobs in place.
    pub fn new(
        jobs: &IdVec<JobId, Job>,
        replication: usize,
        stores: Vec<WorkerId>,
        workers: &Workers,
        cloud: &Cloud,
    ) -> Files {
        let held = IdVec::filled(if cloud.vms_come_and_go() { workers.all.len() } else { 0 }, Vec::new());
        let mut files = Files { replication, stores, held, ..Files::default() };
        for (id, job) in jobs.entries() {
            files.starts.push(BlockId::new(files.blocks.len()));
            let mut random = Stream::numbered(cloud.seed(), "mapreduce/inputs", id.0.into());
            for map in 0..job.blocks() {
                let homes = files.complete(Homes::new(), workers, &mut random, |_| true);
                files.add(id, job.map_input(map), &homes);
            }
        }
        files.starts.push(BlockId::new(files.blocks.len()));
        files
    }

    pub fn is_store(&self, worker: WorkerId) -> bool {
        self.stores.binary_search(&worker).is_ok()
    }

    pub fn holds_any(&self, worker: WorkerId) -> bool {
        self.held.get(worker.index()).is_some_and(|blocks| !blocks.is_empty())
    }

    /// The block that a map reads, unless its job has no input.
    pub fn input(&self, job: JobId, map: u32) -> Option<BlockId> {
        Some(BlockId(self.starts[job.index()].0 + map)).filter(|&block| block < self.starts[job.index() + 1])
    }

    /// The map that reads a block, unless that is output.
    pub fn reader(&self, block: BlockId) -> Option<u32> {
        let job = self.blocks[block].job.index();
        (block < self.starts[job + 1]).then(|| block.0 - self.starts[job].0)
    }

    pub fn copies(&self, block: BlockId) -> &[WorkerId] {
        &self.copies[block.index() * self.replication..][..self.blocks[block].copies.into()]
    }

    pub fn input_copies(&self, job: JobId, map: u32) -> &[WorkerId] {
        self.input(job, map).map_or(&[], |block| self.copies(block))
    }

    pub fn is_lost(&self, block: BlockId) -> bool {
        self.blocks[block].copies == 0 && !self.blocks[block].is_discarded
    }

    /// Whether it lacks a copy, and has one to make that from.
    pub fn is_short(&self, block: BlockId) -> bool {
        (1..self.replication).contains(&self.copies(block).len())
    }

    pub fn add(&mut self, job: JobId, bytes: Bytes, homes: &[WorkerId]) -> BlockId {
        let block =
            self.blocks.push(Block { job, bytes, copies: 0, is_discarded: false, is_being_copied: false });
        self.copies.resize(self.blocks.len() * self.replication, WorkerId::default());
        homes.iter().for_each(|&worker| self.add_copy(block, worker));
        block
    }

    pub fn add_copy(&mut self, block: BlockId, worker: WorkerId) {
        let count = &mut self.blocks[block].copies;
        self.copies[block.index() * self.replication + usize::from(*count)] = worker;
        *count += 1;
        if let Some(held) = self.held.get_mut(worker.index()) {
            held.push(block);
        }
    }

    pub fn discard(&mut self, blocks: Range<u32>) {
        for id in blocks.map(BlockId) {
            let block = &mut self.blocks[id];
            (block.copies, block.is_discarded) = (0, true);
        }
    }

    /// Removes a worker's copies, and returns the blocks that they were of.
    pub fn wipe(&mut self, worker: WorkerId) -> Vec<BlockId> {
        let mut held = self.held.get_mut(worker.index()).map(std::mem::take).unwrap_or_default();
        held.retain(|&block| {
            let Some(position) = self.copies(block).iter().position(|&copy| copy == worker) else {
                return false;
            };
            self.copies[block.index() * self.replication..][position..self.replication].rotate_left(1);
            self.blocks[block].copies -= 1;
            true
        });
        held
    }

    /// The live copy that is nearest to a reader: its own, then its rack's, its datacenter's, and by latency.
    pub fn nearest(
        &self,
        block: BlockId,
        reader: WorkerId,
        workers: &Workers,
        cloud: &Cloud,
    ) -> Option<(Locality, WorkerId)> {
        let site = |worker| cloud.platform().datacenter_of(workers.node(worker));
        let live = self.copies(block).iter().filter(|&&copy| workers.is_up(copy, cloud));
        let placed = live.map(|&copy| match workers.rack(copy) == workers.rack(reader) {
            true if copy == reader => (Locality::Node, copy),
            true => (Locality::Rack, copy),
            false => (Locality::Remote, copy),
        });
        placed.min_by_key(|&(locality, copy)| {
            let route = cloud.platform().route(site(copy), site(reader));
            (locality, route.map(|route| (route.latency, route.links.len())))
        })
    }

    /// Adds `usable` workers to a block's homes, until it has enough or there are no more.
    pub fn complete(
        &self,
        mut homes: Homes,
        workers: &Workers,
        random: &mut Stream,
        usable: impl Fn(WorkerId) -> bool,
    ) -> Homes {
        while homes.len() < self.replication
            && let Some(home) = self.next_home(&homes, workers, random, &usable)
        {
            homes.push(home);
        }
        homes
    }

    /// Copies that are all in one rack are joined by one in another, and two in different racks by a third
    /// beside the second. Failing that, and beyond that, any worker will do.
    pub fn next_home(
        &self,
        homes: &[WorkerId],
        workers: &Workers,
        random: &mut Stream,
        usable: impl Fn(WorkerId) -> bool,
    ) -> Option<WorkerId> {
        let around = |home| {
            let rack = workers.rack(home);
            let (before, rest) =
                self.stores.split_at(self.stores.partition_point(|&w| workers.rack(w) < rack));
            let (within, after) = rest.split_at(rest.partition_point(|&w| workers.rack(w) == rack));
            (within, [before, after])
        };
        let preferred = match *homes {
            [first, ..] if homes.iter().all(|&home| workers.rack(home) == workers.rack(first)) => {
                around(first).1
            }
            [_, second] => [around(second).0, &[]],
            _ => [&[][..]; 2],
        };
        let suits = |worker| !homes.contains(&worker) && usable(worker);
        pick(preferred, random, suits).or_else(|| pick([&self.stores, &[]], random, suits))
    }
}

/// One of the workers that suit, each as likely as another.
fn pick(
    [some, more]: [&[WorkerId]; 2],
    random: &mut Stream,
    suits: impl Fn(WorkerId) -> bool,
) -> Option<WorkerId> {
    let count = some.len() + more.len();
    let nth = |at: usize| if at < some.len() { some[at] } else { more[at - some.len()] };
    (0..TRIES.min(count)).map(|_| nth(random.below(count))).find(|&worker| suits(worker)).or_else(|| {
        let suitable: Vec<WorkerId> = (0..count).map(nth).filter(|&worker| suits(worker)).collect();
        suitable.get(random.below(suitable.len())).copied()
    })
}
