//! A job's maps that wait for a slot, found by where their blocks are.

use std::collections::BTreeSet;

use cumulo_model::mapreduce::JobId;
use rustc_hash::FxHashMap;

use super::file_system::FileSystem;
use super::policy::Locality;
use super::workers::{Location, WorkerId, Workers};

/// A map, and a worker with a free slot for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Assignment {
    pub map: u32,
    pub worker: WorkerId,
    pub locality: Locality,
}

#[derive(Clone, Debug)]
pub(super) struct PendingMaps {
    job: JobId,
    all: BTreeSet<u32>,
    /// Maps that have started, or whose replica has gone, are dropped when they come to the top.
    stacks: FxHashMap<Location, Vec<u32>>,
}

impl PendingMaps {
    pub fn new(job: JobId) -> PendingMaps {
        PendingMaps { job, all: BTreeSet::new(), stacks: FxHashMap::default() }
    }

    pub fn all(&self) -> &BTreeSet<u32> {
        &self.all
    }

    /// Adds a map, or takes note of a new replica of its block.
    pub fn add(&mut self, map: u32, files: &FileSystem, workers: &Workers) {
        self.all.insert(map);
        for &replica in files.input_replicas(self.job, map) {
            for location in workers.locations(replica) {
                let stack = self.stacks.entry(location).or_default();
                if stack.last() != Some(&map) {
                    stack.push(map);
                }
            }
        }
    }

    pub fn remove(&mut self, map: u32) {
        self.all.remove(&map);
    }

    /// The nearest that any of the maps can be to its block now.
    pub fn best(&mut self, files: &FileSystem, workers: &Workers) -> Option<Assignment> {
        let map = *self.all.first()?;
        let worker = workers.free().first()?.id;
        if files.input(self.job, map).is_none() {
            return Some(Assignment { map, worker, locality: Locality::Node });
        }
        for locality in [Locality::Node, Locality::Rack] {
            if let Some(near) = self.best_at(locality, files, workers) {
                return Some(near);
            }
        }
        Some(Assignment { map, worker, locality: Locality::Remote })
    }

    /// Where a slot would be nearer to one of the blocks than `offered`.
    pub fn nearer_than(&self, offered: Locality, files: &FileSystem, workers: &Workers) -> Vec<Location> {
        let replicas = self.all.iter().flat_map(|&map| files.input_replicas(self.job, map));
        let nearer =
            replicas.flat_map(|&replica| workers.locations(replica).into_iter().take(offered as usize));
        let mut nearer: Vec<Location> = nearer.collect();
        nearer.sort_unstable();
        nearer.dedup();
        nearer
    }

    /// The nearest map for one worker.
    pub fn best_for(&mut self, worker: WorkerId, files: &FileSystem, workers: &Workers) -> Option<u32> {
        for locality in [Locality::Node, Locality::Rack] {
            if let Some(map) = self.top(locality, worker, files, workers) {
                return Some(map);
            }
        }
        self.all.first().copied()
    }

    /// Goes through the free workers or the maps, whichever are fewer.
    fn best_at(&mut self, locality: Locality, files: &FileSystem, workers: &Workers) -> Option<Assignment> {
        for free in workers.free().iter().take(self.all.len()) {
            if let Some(map) = self.top(locality, free.id, files, workers) {
                return Some(Assignment { map, worker: free.id, locality });
            }
        }
        if workers.free().len() <= self.all.len() {
            return None;
        }
        let free_near = |replica| match locality {
            Locality::Node => workers.if_free(replica),
            _ => workers.free_in(workers.rack(replica)).first().copied(),
        };
        let candidates = self.all.iter().flat_map(|&map| {
            let replicas = files.input_replicas(self.job, map);
            replicas.iter().filter_map(move |&replica| Some((free_near(replica)?, map)))
        });
        let (free, map) = candidates.min()?;
        Some(Assignment { map, worker: free.id, locality })
    }

    fn top(
        &mut self,
        locality: Locality,
        worker: WorkerId,
        files: &FileSystem,
        workers: &Workers,
    ) -> Option<u32> {
        let location = |at| match locality {
            Locality::Node => Location::Worker(at),
            _ => Location::Rack(workers.rack(at)),
        };
        let stack = self.stacks.get_mut(&location(worker))?;
        while let Some(&map) = stack.last() {
            let replicas = files.input_replicas(self.job, map);
            if self.all.contains(&map)
                && replicas.iter().any(|&replica| location(replica) == location(worker))
            {
                return Some(map);
            }
            stack.pop();
        }
        None
    }
}
