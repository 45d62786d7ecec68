//! A job's maps that wait for a slot, found by where their blocks are.

use std::collections::BTreeSet;

use cumulo_model::mapreduce::JobId;
use cumulo_model::platform::GroupId;
use rustc_hash::FxHashMap;

use super::files::Files;
use super::policy::Locality;
use super::workers::{WorkerId, Workers};

/// A map, and a worker with a free slot for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Match {
    pub map: u32,
    pub worker: WorkerId,
    pub locality: Locality,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    Worker(WorkerId),
    Rack(GroupId),
}

#[derive(Debug)]
pub(super) struct PendingMaps {
    job: JobId,
    pub all: BTreeSet<u32>,
    /// Maps that have started, or whose copy has gone, are dropped when they come to the top.
    stacks: FxHashMap<Place, Vec<u32>>,
}

impl PendingMaps {
    pub fn new(job: JobId) -> PendingMaps {
        PendingMaps { job, all: BTreeSet::new(), stacks: FxHashMap::default() }
    }

    /// Adds a map, or takes note of a new copy of its block.
    pub fn add(&mut self, map: u32, files: &Files, workers: &Workers) {
        self.all.insert(map);
        for &copy in files.input_copies(self.job, map) {
            for place in [Place::Worker(copy), Place::Rack(workers.rack(copy))] {
                let stack = self.stacks.entry(place).or_default();
                if stack.last() != Some(&map) {
                    stack.push(map);
                }
            }
        }
    }

    /// The nearest that any of the maps can be to its block now.
    pub fn best(&mut self, files: &Files, workers: &Workers) -> Option<Match> {
        let (map, worker) = (*self.all.first()?, workers.vacancies.first()?.worker);
        if files.input(self.job, map).is_none() {
            return Some(Match { map, worker, locality: Locality::Node });
        }
        let near = [Locality::Node, Locality::Rack]
            .into_iter()
            .find_map(|level| self.best_at(level, files, workers));
        near.or(Some(Match { map, worker, locality: Locality::Remote }))
    }

    /// The nearest map for one worker.
    pub fn best_for(&mut self, worker: WorkerId, files: &Files, workers: &Workers) -> Option<u32> {
        let near = [Locality::Node, Locality::Rack]
            .into_iter()
            .find_map(|level| self.top(level, worker, files, workers));
        near.or(self.all.first().copied())
    }

    /// Goes through the free workers or the maps, whichever are fewer.
    fn best_at(&mut self, locality: Locality, files: &Files, workers: &Workers) -> Option<Match> {
        let mut vacancies = workers.vacancies.iter();
        for worker in vacancies.by_ref().take(self.all.len()).map(|vacancy| vacancy.worker) {
            if let Some(map) = self.top(locality, worker, files, workers) {
                return Some(Match { map, worker, locality });
            }
        }
        vacancies.next()?;
        let room_near = |copy| match locality {
            Locality::Node => workers.all[copy].vacancy,
            _ => workers.vacancies_in(workers.rack(copy)).first().copied(),
        };
        let options = self.all.iter().flat_map(|&map| {
            files.input_copies(self.job, map).iter().filter_map(move |&copy| Some((room_near(copy)?, map)))
        });
        options.min().map(|(vacancy, map)| Match { map, worker: vacancy.worker, locality })
    }

    fn top(&mut self, locality: Locality, worker: WorkerId, files: &Files, workers: &Workers) -> Option<u32> {
        let place =
            |at| if locality == Locality::Node { Place::Worker(at) } else { Place::Rack(workers.rack(at)) };
        let stack = self.stacks.get_mut(&place(worker))?;
        while let Some(&map) = stack.last() {
            let copies = files.input_copies(self.job, map);
            if self.all.contains(&map) && copies.iter().any(|&copy| place(copy) == place(worker)) {
                return Some(map);
            }
            stack.pop();
        }
        None
    }
}
