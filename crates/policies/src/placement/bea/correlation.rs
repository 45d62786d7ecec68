//! The items that are ordered, and the sparse matrix of how much each pair belongs together.

use cumulo_model::platform::DatacenterId;
use cumulo_model::workflow::Adjacency;
use cumulo_model::{Id, IdVec, define_id};
use cumulo_sim::placement::{InitialId, Request};

use super::Method;
use crate::placement::reads::{ReaderId, Reads};

/// Up to this many items, nothing is left out of the correlations or the bonds.
pub(super) const EXACT_UP_TO: usize = 500;
/// Above that, a wide task counts as several of this many inputs.
const CHUNK: usize = 64;
/// Chunks shrink further if the matrix could otherwise pass this many entries, of 16 bytes each.
const MAX_ENTRIES: usize = 20_000_000;

define_id! {
    /// A row, and a column, of a [`Matrix`].
    pub(super) struct ItemId;
}
define_id! {
    /// Inputs that are read together: all those of a task, or a run of them.
    struct ChunkId;
}
define_id! {
    /// An item's place in a chunk.
    struct MemberId;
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

/// A square matrix that keeps only entries above 0.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Matrix {
    /// One more than there are rows.
    starts: Vec<usize>,
    entries: Vec<(ItemId, u64)>,
}

impl Matrix {
    pub fn from_rows<Row: IntoIterator<Item = (ItemId, u64)>>(rows: impl Iterator<Item = Row>) -> Matrix {
        let mut matrix = Matrix { starts: vec![0], entries: Vec::new() };
        for row in rows {
            matrix.entries.extend(row.into_iter().filter(|&(_, value)| value > 0));
            matrix.starts.push(matrix.entries.len());
        }
        matrix
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = ItemId> + Clone + use<> {
        (0..self.starts.len() - 1).map(ItemId::new)
    }

    #[inline]
    pub fn row(&self, item: ItemId) -> &[(ItemId, u64)] {
        &self.entries[self.starts[item.index()]..self.starts[item.index() + 1]]
    }

    pub fn transposed(&self) -> Matrix {
        let mut starts = vec![0; self.starts.len()];
        for &(column, _) in self.entries.iter() {
            starts[column.index() + 1] += 1;
        }
        for row in 1..starts.len() {
            starts[row] += starts[row - 1];
        }
        let mut next = starts.clone();
        let mut entries = self.entries.clone();
        for row in self.items() {
            for &(column, value) in self.row(row) {
                entries[next[column.index()]] = (row, value);
                next[column.index()] += 1;
            }
        }
        Matrix { starts, entries }
    }

    /// The matrix in which each item is numbered by its position in `order`.
    pub fn reordered(&self, order: &[ItemId]) -> Matrix {
        let mut position = IdVec::<ItemId, _>::filled(order.len(), ItemId(0));
        for (at, &item) in order.iter().enumerate() {
            position[item] = ItemId::new(at);
        }
        let renumbered = |&(other, value): &(ItemId, u64)| (position[other], value);
        Matrix::from_rows(order.iter().map(|&item| self.row(item).iter().map(renumbered)))
    }
}

/// An item as one task reads it.
#[derive(Clone, Copy)]
struct Member {
    item: ItemId,
    /// A dataset's size, or how much the task reads of a group: without limit if it must run there.
    weight: u64,
}

pub(super) struct Items {
    /// The datasets in the order of their ids, then the groups in the order of their datacenters.
    pub list: IdVec<ItemId, Item>,
    /// The greatest common divisor of the sizes. They are counted in it, so that a problem in gigabytes
    /// rounds and ties exactly as the same one in bytes.
    pub unit: u64,
    of_dataset: IdVec<InitialId, Option<ItemId>>,
    of_site: IdVec<DatacenterId, Option<ItemId>>,
}

impl Items {
    pub fn new(request: &Request, reads: &Reads) -> Items {
        let mut list = IdVec::default();
        let mut has_group = IdVec::<DatacenterId, _>::filled(request.room.len(), false);
        let of_dataset = request.datasets.entries().map(|(id, dataset)| {
            dataset.home.inspect(|&home| has_group[home] = true);
            // Nothing can be gained by moving a dataset that no task reads.
            let stays = dataset.home.is_some() || (dataset.from.is_some() && reads.readers[id].is_empty());
            (!stays).then(|| list.push(Item::Dataset(id)))
        });
        let of_dataset = of_dataset.collect();
        for reach in reads.tasks().map(|task| reads.reach(task)).filter(|reach| reach.is_single) {
            has_group[reach.first] = true;
        }
        let of_site =
            has_group.entries().map(|(site, has)| has.then(|| list.push(Item::Group(site)))).collect();
        let unit = request.datasets.iter().fold(0, |unit, dataset| gcd(unit, dataset.size.0)).max(1);
        Items { list, unit, of_dataset, of_site }
    }

    /// The correlation of each pair.
    pub fn correlate(&self, request: &Request, reads: &Reads, method: Method) -> Matrix {
        let (members, chunks) = self.chunks(request, reads);
        let places = chunks.pairs().map(|(chunk, member)| (members[member].item, chunk));
        let chunks_of = Adjacency::<ItemId, ChunkId>::from_pairs(self.list.len(), places);
        let is_group = |item: ItemId| self.list[item].dataset().is_none();
        let mut sums = IdVec::<ItemId, u64>::filled(self.list.len(), 0);
        Matrix::from_rows(self.list.ids().map(|item| {
            let mut others = Vec::new();
            for &chunk in &chunks_of[item] {
                let together = chunks[chunk].iter().map(|&member| members[member]);
                let own = together.clone().find(|member| member.item == item).map_or(0, |own| own.weight);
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
            let mut row: Vec<_> =
                others.iter().map(|&other| (other, std::mem::take(&mut sums[other]))).collect();
            if method == Method::Zhao && is_group(item) {
                row.push((item, row.iter().map(|&(_, value)| value).max().unwrap_or(0)));
            }
            row
        }))
    }

    fn chunks(
        &self,
        request: &Request,
        reads: &Reads,
    ) -> (IdVec<MemberId, Member>, Adjacency<ChunkId, MemberId>) {
        let width = self.chunk_width(reads);
        let mut members = IdVec::default();
        let mut chunks = Adjacency::default();
        for task in reads.tasks() {
            let flexible = reads.inputs[task].iter().filter_map(|&id| {
                Some(Member { item: self.of_dataset[id]?, weight: request.datasets[id].size.0 / self.unit })
            });
            let flexible: Vec<MemberId> = flexible.map(|member| members.push(member)).collect();
            let groups = self.groups_read(request, reads, task);
            let groups: Vec<MemberId> = groups.into_iter().map(|member| members.push(member)).collect();
            // Groups pull on all of a task's inputs, so they are in every chunk.
            for chunk in flexible.chunks(width).chain(flexible.is_empty().then_some(&[][..])) {
                chunks.push_row(chunk.iter().chain(&groups).copied());
            }
        }
        (members, chunks)
    }

    fn groups_read(&self, request: &Request, reads: &Reads, task: ReaderId) -> Vec<Member> {
        let reach = reads.reach(task);
        let mut groups: Vec<Member> = Vec::new();
        let pinned = reads.inputs[task].iter().map(|&id| &request.datasets[id]);
        let pinned = pinned.filter_map(|dataset| Some((dataset.home?, dataset.size.0 / self.unit)));
        for (site, weight) in pinned.chain(reach.is_single.then_some((reach.first, u64::MAX))) {
            let Some(item) = self.of_site[site].filter(|_| reach.includes[site]) else { continue };
            match groups.iter_mut().find(|group| group.item == item) {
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
