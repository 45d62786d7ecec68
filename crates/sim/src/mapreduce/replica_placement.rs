//! Where a block's next replica goes, by the rack-aware rule of HDFS.

use cumulo_model::Stream;
use smallvec::SmallVec;

use super::workers::{WorkerId, Workers};

/// Random picks before the suitable workers are listed.
const MAX_RANDOM_PICKS: usize = 8;

/// The workers that hold a block, in the order of its write pipeline.
pub(super) type Replicas = SmallVec<[WorkerId; 4]>;

#[derive(Clone, Debug, Default)]
pub(super) struct ReplicaPlacement {
    /// The workers that take new replicas, ascending, so that each rack's are together.
    data_nodes: Vec<WorkerId>,
}

impl ReplicaPlacement {
    pub fn new(mut data_nodes: Vec<WorkerId>) -> ReplicaPlacement {
        data_nodes.sort_unstable();
        ReplicaPlacement { data_nodes }
    }

    pub fn is_data_node(&self, worker: WorkerId) -> bool {
        self.data_nodes.binary_search(&worker).is_ok()
    }

    /// Adds `usable` workers to a block's replicas, until it has `replication` or there are no more.
    pub fn fill(
        &self,
        replicas: &mut Replicas,
        replication: usize,
        workers: &Workers,
        random: &mut Stream,
        usable: impl Fn(WorkerId) -> bool,
    ) {
        while replicas.len() < replication
            && let Some(target) = self.choose_target(replicas, workers, random, &usable)
        {
            replicas.push(target);
        }
    }

    /// Replicas that are all in one rack are joined by one in another, and two in different racks by a third
    /// beside the second. Failing that, and beyond that, any worker will do.
    pub fn choose_target(
        &self,
        replicas: &[WorkerId],
        workers: &Workers,
        random: &mut Stream,
        usable: impl Fn(WorkerId) -> bool,
    ) -> Option<WorkerId> {
        let preferred = match *replicas {
            [first, ..] if replicas.iter().all(|&replica| workers.rack(replica) == workers.rack(first)) => {
                let [before, _, after] = self.split_at_rack_of(first, workers);
                [before, after]
            }
            [_, second] => {
                let [_, within, _] = self.split_at_rack_of(second, workers);
                [within, &[]]
            }
            _ => [&[][..]; 2],
        };
        let suits = |worker| !replicas.contains(&worker) && usable(worker);
        pick(preferred, random, suits).or_else(|| pick([&self.data_nodes, &[]], random, suits))
    }

    /// The DataNodes before a worker's rack, in it and after it.
    fn split_at_rack_of(&self, worker: WorkerId, workers: &Workers) -> [&[WorkerId]; 3] {
        let rack = workers.rack(worker);
        let start = self.data_nodes.partition_point(|&node| workers.rack(node) < rack);
        let (before, rest) = self.data_nodes.split_at(start);
        let (within, after) = rest.split_at(rest.partition_point(|&node| workers.rack(node) == rack));
        [before, within, after]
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
    for _ in 0..MAX_RANDOM_PICKS.min(count) {
        let worker = nth(random.below(count));
        if suits(worker) {
            return Some(worker);
        }
    }
    let suitable: Vec<WorkerId> = (0..count).map(nth).filter(|&worker| suits(worker)).collect();
    suitable.get(random.below(suitable.len())).copied()
}
