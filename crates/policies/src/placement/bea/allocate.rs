//! Cuts the order into leaves, and gives each a store.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Range;

use cumulo_model::IdVec;
use cumulo_model::platform::DatacenterId;
use cumulo_model::units::Bytes;
use cumulo_sim::placement::{Initial, InitialId, Room};

use super::correlation::Item;
use super::cut::Cutter;
use crate::placement::packing::{DatasetHomes, Load, Stores};

/// The homes, and the leaves that hold no group. `None` if repair gets stuck.
pub(super) fn allocate(
    stores: &Stores,
    line: &[Item],
    mut cutter: Cutter,
    room: &Room,
) -> Option<(DatasetHomes, Vec<Vec<InitialId>>)> {
    let datasets = stores.request.datasets.iter();
    let with_facts = |item: &Item| item.dataset().map(|id| (id, stores.request.datasets[id]));
    let in_order: Vec<_> = line.iter().map(with_facts).collect();
    let mut allocation = Allocation {
        stores,
        line,
        in_order: &in_order,
        room: room.clone(),
        homes: datasets.map(|dataset| dataset.home.or(dataset.from).unwrap_or_default()).collect(),
        queue: BinaryHeap::new(),
        held: IdVec::filled(room.len(), BTreeSet::new()),
        leaf_of: vec![None; line.len()],
    };
    allocation.enqueue(0..line.len());
    while let Some((_, Reverse(start), end)) = allocation.queue.pop() {
        if allocation.place_leaf(start..end) {
            continue;
        }
        if end - start == 1 {
            allocation.repair(start)?;
        } else {
            let middle = cutter.cut(start..end);
            allocation.enqueue(start..middle);
            allocation.enqueue(middle..end);
        }
    }
    let mut leaves = BTreeMap::<_, Vec<_>>::new();
    for (item, leaf) in line.iter().zip(allocation.leaf_of) {
        if let Some(leaf) = leaf {
            leaves.entry(leaf).or_default().extend(item.dataset());
        }
    }
    Some((allocation.homes, leaves.into_values().collect()))
}

struct Allocation<'a> {
    stores: &'a Stores<'a>,
    line: &'a [Item],
    /// The dataset at each position. Segments are scanned at every level, and a copy in order is quick to scan.
    in_order: &'a [Option<(InitialId, Initial)>],
    room: Room,
    homes: DatasetHomes,
    /// Segments as bytes, start and end: the largest first, then the leftmost.
    queue: BinaryHeap<(Bytes, Reverse<usize>, usize)>,
    /// The size and position of each dataset that has been put in each store and takes space there.
    held: IdVec<DatacenterId, BTreeSet<(Bytes, usize)>>,
    /// For each position, the start and end of its leaf, if that holds no group.
    leaf_of: Vec<Option<(usize, usize)>>,
}

impl<'a> Allocation<'a> {
    fn datasets(
        &self,
        segment: Range<usize>,
    ) -> impl Iterator<Item = (usize, InitialId, &'a Initial)> + use<'a> {
        let in_order = self.in_order;
        segment.filter_map(move |at| in_order[at].as_ref().map(|(id, dataset)| (at, *id, dataset)))
    }

    fn enqueue(&mut self, segment: Range<usize>) {
        if self.datasets(segment.clone()).next().is_some() {
            let bytes = self.datasets(segment.clone()).map(|(_, _, dataset)| dataset.size).sum();
            self.queue.push((bytes, Reverse(segment.start), segment.end));
        }
    }

    /// Places a segment if it holds at most one group, and fits that group's store or else any.
    fn place_leaf(&mut self, segment: Range<usize>) -> bool {
        let load = Load::of(self.datasets(segment.clone()).map(|(_, _, dataset)| dataset));
        let mut groups = self.line[segment.clone()].iter().filter_map(|&item| match item {
            Item::Group(site) => Some(site),
            Item::Dataset(_) => None,
        });
        let group = groups.next();
        let has_second = groups.next().is_some();
        let store = match group {
            Some(site) => Some(site).filter(|&site| !has_second && self.stores.fits(&load, site, &self.room)),
            None => self.stores.best_fit(&load, &self.room),
        };
        // Where no task runs, datasets gain nothing by being together, so smaller pieces try the other stores.
        let store = store.filter(|&store| segment.len() == 1 || self.stores.has_vms(store));
        store.inspect(|&store| self.put(segment, store, group.is_none())).is_some()
    }

    fn put(&mut self, segment: Range<usize>, store: DatacenterId, is_free: bool) {
        for (at, id, dataset) in self.datasets(segment.clone()) {
            self.homes[id] = store;
            self.room[store] -= dataset.need(store);
            self.held[store].extend((dataset.need(store) > Bytes::ZERO).then_some((dataset.size, at)));
            self.leaf_of[at] = is_free.then_some((segment.start, segment.end));
        }
    }

    /// Makes room for one dataset by evicting smaller ones. The queue goes down by size, so whatever is
    /// evicted comes back after all that could evict it again, and repair ends.
    fn repair(&mut self, position: usize) -> Option<()> {
        let (_, _, dataset) = self.datasets(position..position + 1).next()?;
        let load = Load::of([dataset]);
        let mut stores: Vec<_> = self.room.ids().filter(|&store| self.stores.admits(&load, store)).collect();
        stores.sort_by_key(|&store| Reverse(self.room[store]));
        let can_make_room = |&store: &DatacenterId| {
            let mut free = self.room[store];
            self.held[store].range(..(dataset.size, 0)).any(|&(size, _)| {
                free += size;
                free >= dataset.size
            })
        };
        let store = stores.into_iter().find(can_make_room)?;
        while self.room[store] < dataset.size {
            let (size, evicted) = self.held[store].pop_first()?;
            self.room[store] += size;
            self.enqueue(evicted..evicted + 1);
        }
        self.put(position..position + 1, store, true);
        Some(())
    }
}
