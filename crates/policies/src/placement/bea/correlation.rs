//! The items that are ordered, and how much each pair belongs together.

use std::ops::Range;

use cumulo_model::platform::DatacenterId;
use cumulo_model::workflow::Adjacency;
use cumulo_model::{Id, IdVec, define_id};
use cumulo_sim::placement::{InitialId, Request};

use super::Method;
use super::matrix::{BATCH, ItemId, Matrix};
use crate::placement::reads::{ReaderId, Reads};

/// Up to this many items, nothing is left out of the correlations or the bonds.
pub(super) const EXACT_UP_TO: usize = 500;
/// Above that, a wide task counts as several of this many inputs.
const CHUNK: usize = 64;
/// Chunks shrink further if the matrix could otherwise pass this many entries, of 12 bytes each.
const MAX_ENTRIES: usize = 20_000_000;

define_id! {
    /// Inputs that are read together: all those of a task, or a run of them.
    struct ChunkId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Item {
    /// A dataset that needs a home.
    Dataset(InitialId),
    /// Everything that is bound to one datacenter.
    Group(DatacenterId),
}

impl Item {
    pub fn dataset(self) -> Option<InitialId> {
        if let Item::Dataset(id) = self { Some(id) } else { None }
    }
}

/// An item as one task reads it.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Member {
    item: ItemId,
    /// A dataset's size, or how much the task reads of a group: without limit if it must run there.
    weight: u64,
}

#[derive(Default)]
struct Chunks {
    members: Vec<Member>,
    places: IdVec<ChunkId, Range<usize>>,
}

impl Chunks {
    fn members(&self, chunk: ChunkId) -> &[Member] {
        &self.members[self.places[chunk].clone()]
    }

    /// As [`Matrix::prefetch`].
    fn prefetch(&self, chunks: &[ChunkId]) {
        for &chunk in chunks {
            let members = self.members(chunk);
            std::hint::black_box([members.first(), members.last()].map(|end| end.map(|member| member.item)));
        }
    }
}

pub(super) struct Items {
    /// The datasets in the order of their ids, then the groups in the order of their datacenters.
    pub list: IdVec<ItemId, Item>,
    /// The greatest common divisor of the sizes. They are counted in it, so that a problem in gigabytes
    /// rounds and ties exactly as the same one in bytes.
    pub unit: u64,
    of_dataset: IdVec<InitialId, Option<Member>>,
    of_site: IdVec<DatacenterId, Option<ItemId>>,
}

impl Items {
    pub fn new(request: &Request, reads: &Reads) -> Items {
        let mut list = IdVec::default();
        let mut has_group = IdVec::<DatacenterId, _>::filled(request.room.len(), false);
        let unit = request.datasets.iter().fold(0, |unit, dataset| gcd(unit, dataset.size.0)).max(1);
        let of_dataset = request.datasets.entries().map(|(id, dataset)| {
            dataset.home.inspect(|&home| has_group[home] = true);
            // Nothing can be gained by moving a dataset that no task reads.
            let stays = dataset.home.is_some() || (dataset.from.is_some() && reads.readers[id].is_empty());
            (!stays).then(|| Member { item: list.push(Item::Dataset(id)), weight: dataset.size.0 / unit })
        });
        let of_dataset = of_dataset.collect();
        for reach in reads.tasks().map(|task| reads.reach(task)).filter(|reach| reach.is_single) {
            has_group[reach.first] = true;
        }
        let of_site =
            has_group.entries().map(|(site, has)| has.then(|| list.push(Item::Group(site)))).collect();
        Items { list, unit, of_dataset, of_site }
    }

    /// The correlation of each pair.
    pub fn correlate(&self, request: &Request, reads: &Reads, method: Method) -> Matrix {
        let chunks = self.chunks(request, reads);
        let places =
            chunks.places.ids().flat_map(|id| chunks.members(id).iter().map(move |member| (member.item, id)));
        let chunks_of = Adjacency::<ItemId, ChunkId>::from_pairs(self.list.len(), places);
        let is_group = |item: ItemId| self.list[item].dataset().is_none();
        let mut sums = IdVec::<ItemId, u64>::filled(self.list.len(), 0);
        let mut others = Vec::new();
        let mut matrix = Matrix::new();
        for item in self.list.ids() {
            if item.index() % BATCH == 0 {
                for next in item.index()..self.list.len().min(item.index() + BATCH) {
                    chunks.prefetch(&chunks_of[ItemId::new(next)]);
                }
            }
            for &chunk in &chunks_of[item] {
                let together = chunks.members(chunk);
                let own = together.iter().find(|member| { member.item } == item).map_or(0, |own| own.weight);
                for other in together {
                    let value = match method {
                        Method::Yuan => 1,
                        Method::Zhao if is_group(item) && is_group(other.item) => 0,
                        Method::Zhao => own.min(other.weight),
                    };
                    others.extend((value > 0 && sums[other.item] == 0).then_some(other.item));
                    sums[other.item] = sums[other.item].saturating_add(value);
                }
            }
            if method == Method::Zhao && is_group(item) {
                sums[item] = others.iter().map(|&other| sums[other]).max().unwrap_or(0);
                others.push(item);
            }
            matrix.push_row(others.drain(..).map(|other| (other, std::mem::take(&mut sums[other]))));
        }
        matrix
    }

    fn chunks(&self, request: &Request, reads: &Reads) -> Chunks {
        let width = self.chunk_width(reads);
        let mut chunks = Chunks::default();
        for task in reads.tasks() {
            let flexible: Vec<Member> =
                reads.inputs[task].iter().filter_map(|&id| self.of_dataset[id]).collect();
            let groups = self.groups_read(request, reads, task);
            // Groups pull on all of a task's inputs, so they are in every chunk.
            for chunk in flexible.chunks(width).chain(flexible.is_empty().then_some(&[][..])) {
                let start = chunks.members.len();
                chunks.members.extend(chunk.iter().chain(&groups));
                chunks.places.push(start..chunks.members.len());
            }
        }
        chunks
    }

    fn groups_read(&self, request: &Request, reads: &Reads, task: ReaderId) -> Vec<Member> {
        let reach = reads.reach(task);
        let mut groups: Vec<Member> = Vec::new();
        let pinned = reads.inputs[task].iter().filter(|&&id| self.of_dataset[id].is_none());
        let pinned = pinned.map(|&id| &request.datasets[id]);
        let pinned = pinned.filter_map(|dataset| Some((dataset.home?, dataset.size.0 / self.unit)));
        for (site, weight) in pinned.chain(reach.is_single.then_some((reach.first, u64::MAX))) {
            let Some(item) = self.of_site[site].filter(|_| reach.includes[site]) else { continue };
            match groups.iter_mut().find(|group| { group.item } == item) {
                Some(group) => group.weight = group.weight.saturating_add(weight),
                None => groups.push(Member { item, weight }),
            }
        }
        groups
    }

    fn chunk_width(&self, reads: &Reads) -> usize {
        if self.list.len() <= EXACT_UP_TO {
            return EXACT_UP_TO;
        }
        let entries = |width: usize| {
            let widths = reads.tasks().map(|task| reads.inputs[task].len());
            widths.map(|inputs| inputs * inputs.min(width)).sum::<usize>().min(self.list.len().pow(2))
        };
        let mut widths = std::iter::successors(Some(CHUNK), |width| Some(width / 2));
        widths.find(|&width| width <= 4 || entries(width) <= MAX_ENTRIES).unwrap_or(CHUNK)
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
