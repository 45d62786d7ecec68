//! Sets of VMs that tasks may run on, and the order of VMs by speed. Most tasks share a few sets.

use std::ops::Range;
use std::sync::Arc;

use cumulo_model::IdVec;
use cumulo_model::platform::{DatacenterId, GroupId, Platform, VmId, VmRange};
use rustc_hash::FxHashMap;

/// Every VM's rank: the fastest first, and the first listed among equals.
#[derive(Debug)]
pub(super) struct SpeedOrder {
    pub rank: IdVec<VmId, u32>,
    pub vm: Vec<VmId>,
}

impl SpeedOrder {
    pub fn new(platform: &Platform) -> SpeedOrder {
        let mut groups: Vec<GroupId> = platform.groups().ids().collect();
        groups.sort_by(|&a, &b| platform.groups()[b].speed.total_cmp(&platform.groups()[a].speed));
        let vm: Vec<VmId> = groups.into_iter().flat_map(|group| platform.members(group).iter()).collect();
        let mut rank = IdVec::filled(vm.len(), 0);
        for (position, &vm) in (0..).zip(&vm) {
            rank[vm] = position;
        }
        SpeedOrder { rank, vm }
    }
}

#[derive(Debug)]
pub(super) struct VmSet {
    /// Tells apart the sets of one run.
    pub id: u32,
    /// Ascending.
    pub vms: Vec<VmId>,
    /// The same VMs as runs of ranks, ascending.
    pub ranks: Vec<Range<u32>>,
    /// Their groups, ascending.
    pub groups: Vec<GroupId>,
    /// Their datacenters, ascending.
    pub datacenters: Vec<DatacenterId>,
}

impl VmSet {
    pub fn new(id: u32, vms: Vec<VmId>, platform: &Platform, order: &SpeedOrder) -> VmSet {
        let mut sorted: Vec<u32> = vms.iter().map(|&vm| order.rank[vm]).collect();
        sorted.sort();
        let runs = sorted.chunk_by(|a, b| a + 1 == *b);
        let ranks = runs.map(|run| run[0]..run[0] + run.len() as u32).collect();
        let mut groups: Vec<GroupId> = vms.iter().map(|&vm| platform.group_of(vm)).collect();
        groups.dedup();
        let mut datacenters: Vec<_> =
            groups.iter().map(|&group| platform.groups()[group].datacenter).collect();
        datacenters.sort();
        datacenters.dedup();
        VmSet { id, vms, ranks, groups, datacenters }
    }

    pub fn contains(&self, vm: VmId) -> bool {
        // Most sets hold every VM.
        self.vms.get(vm.0 as usize) == Some(&vm) || self.vms.binary_search(&vm).is_ok()
    }
}

/// Makes each distinct set once.
#[derive(Clone, Debug)]
pub(super) struct VmSets {
    pub order: Arc<SpeedOrder>,
    by_ranges: FxHashMap<Vec<VmRange>, Arc<VmSet>>,
    restricted: FxHashMap<(u32, Vec<DatacenterId>), Arc<VmSet>>,
}

impl VmSets {
    pub fn new(order: Arc<SpeedOrder>) -> VmSets {
        VmSets { order, by_ranges: FxHashMap::default(), restricted: FxHashMap::default() }
    }

    /// The set of these ascending ranges, each within one group.
    pub fn of(&mut self, ranges: Vec<VmRange>, platform: &Platform) -> Arc<VmSet> {
        let id = self.by_ranges.len() as u32;
        let make = |ranges: &Vec<VmRange>| {
            Arc::new(VmSet::new(
                id,
                ranges.iter().flat_map(|range| range.iter()).collect(),
                platform,
                &self.order,
            ))
        };
        self.by_ranges.entry(ranges).or_insert_with_key(make).clone()
    }

    /// The VMs of `set` that `keeps` picks. There may be none.
    pub fn part_of(&mut self, set: &VmSet, keeps: impl Fn(VmId) -> bool, platform: &Platform) -> Arc<VmSet> {
        let kept: Vec<VmId> = set.vms.iter().copied().filter(|&vm| keeps(vm)).collect();
        let runs = kept.chunk_by(|&a, &b| a.0 + 1 == b.0 && platform.group_of(a) == platform.group_of(b));
        self.of(runs.map(|run| VmRange { first: run[0], count: run.len() as u32 }).collect(), platform)
    }

    /// The part of `set` that stands in these datacenters, which are ascending. It may be empty.
    pub fn within(&mut self, set: &VmSet, datacenters: &[DatacenterId], platform: &Platform) -> Arc<VmSet> {
        let key = (set.id, datacenters.to_vec());
        if let Some(known) = self.restricted.get(&key) {
            return known.clone();
        }
        let part =
            self.part_of(set, |vm| datacenters.binary_search(&platform.vm(vm).datacenter).is_ok(), platform);
        self.restricted.insert(key, part.clone());
        part
    }
}

/// A set of small numbers, such as VMs or their ranks.
#[derive(Clone, Debug)]
pub(super) struct BitSet {
    words: Vec<u64>,
    count: usize,
}

impl BitSet {
    pub fn new(vms: usize) -> BitSet {
        BitSet { words: vec![0; vms.div_ceil(64)], count: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn set(&mut self, number: u32, is_member: bool) {
        let word = &mut self.words[number as usize / 64];
        let bit = 1 << (number % 64);
        self.count = self.count + usize::from(is_member) - usize::from(*word & bit != 0);
        *word = if is_member { *word | bit } else { *word & !bit };
    }

    /// The members in `range`, ascending.
    #[inline]
    pub fn within(&self, range: Range<u32>) -> impl Iterator<Item = u32> {
        let mut next = range.start;
        std::iter::from_fn(move || {
            while next < range.end {
                let rest = self.words[next as usize / 64] >> (next % 64);
                if rest != 0 {
                    next += rest.trailing_zeros() + 1;
                    return (next <= range.end).then_some(next - 1);
                }
                next = (next / 64 + 1) * 64;
            }
            None
        })
    }
}
