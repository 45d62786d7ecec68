//! Which workers hold each shard.

use std::collections::BTreeMap;

use cumulo_model::platform::DatacenterId;
use cumulo_model::{Id, IdVec};

use super::WorkerId;

/// A shard is the records that the partitioning gives to one worker, and has that worker's id.
#[derive(Clone, Debug)]
pub(super) struct Replicas {
    /// For each shard, its own worker first.
    holders: IdVec<WorkerId, Vec<WorkerId>>,
    shards: IdVec<WorkerId, Vec<WorkerId>>,
}

impl Replicas {
    /// Gives each shard `count` holders, at most one on each worker. Its copies go round the datacenters.
    pub fn new(sites: &IdVec<WorkerId, DatacenterId>, count: usize) -> Replicas {
        let mut by_site = BTreeMap::<_, Vec<WorkerId>>::new();
        for (worker, &site) in sites.entries() {
            by_site.entry(site).or_default().push(worker);
        }
        let by_site = Vec::from_iter(by_site.into_values());
        let mut holders = IdVec::filled(sites.len(), Vec::new());
        for (home, workers) in by_site.iter().enumerate() {
            for (rank, &shard) in workers.iter().enumerate() {
                let copy = |turn: usize| {
                    let site = (home + turn) % by_site.len();
                    let round = turn / by_site.len();
                    // Neighbours start from neighbours, which spreads the copies evenly.
                    let first = if site == home { rank } else { shard.index() };
                    let there = &by_site[site];
                    (round < there.len()).then(|| there[(first + round) % there.len()])
                };
                holders[shard] = (0..).filter_map(copy).take(count.min(sites.len())).collect();
            }
        }
        let mut shards = IdVec::filled(sites.len(), Vec::new());
        for (shard, holders) in holders.entries() {
            for &holder in holders {
                shards[holder].push(shard);
            }
        }
        Replicas { holders, shards }
    }

    pub fn holders(&self, shard: WorkerId) -> &[WorkerId] {
        &self.holders[shard]
    }

    pub fn shards_on(&self, worker: WorkerId) -> &[WorkerId] {
        &self.shards[worker]
    }

    /// A number for one holder's copy of a shard. That of the first copy is the shard's own.
    pub fn copy(&self, shard: WorkerId, holder: WorkerId) -> u32 {
        let position = self.holders[shard].iter().position(|&other| other == holder).unwrap_or(0);
        (position * self.holders.len() + shard.index()) as u32
    }

    pub fn holder_of(&self, copy: u32) -> WorkerId {
        let shards = self.holders.len();
        self.holders[WorkerId::new(copy as usize % shards)][copy as usize / shards]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holders(sites: &[u32], count: usize) -> Vec<Vec<u32>> {
        let sites: IdVec<WorkerId, _> = sites.iter().copied().map(DatacenterId).collect();
        let replicas = Replicas::new(&sites, count);
        let of_shard = |shard| {
            let copies = replicas.holders(shard).iter().map(|&holder| replicas.copy(shard, holder));
            copies.map(|copy| replicas.holder_of(copy).0).collect()
        };
        sites.ids().map(of_shard).collect()
    }

    #[test]
    fn copies_go_to_other_datacenters_first_and_then_to_the_next_workers() {
        assert_eq!(holders(&[0, 0, 0], 2), [[0, 1], [1, 2], [2, 0]]);
        assert_eq!(holders(&[0, 0, 1, 1], 2), [[0, 2], [1, 3], [2, 0], [3, 1]]);
        assert_eq!(holders(&[0, 0, 0, 1], 3), [[0, 3, 1], [1, 3, 2], [2, 3, 0], [3, 0, 1]]);
        assert_eq!(holders(&[0, 0, 1, 2], 3), [[0, 2, 3], [1, 2, 3], [2, 3, 0], [3, 1, 2]]);
    }
}
