//! The operations of a run, made one at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use cumulo_engine::stable_hash;
use cumulo_model::arrivals::{ArrivalGenerator, Series};
use cumulo_model::index::{Index, OperationGenerator, OperationKind, OperationList, Operations, Points};
use cumulo_model::{Stream, Time};
use cumulo_spatial::{Cube, Interval, KdTree, Space};

/// A range query is sized on a sample of the records in which it covers at least this many.
const SAMPLED_PER_RANGE: f64 = 64.0;

/// A query, an insert or a delete.
#[derive(Clone, Debug)]
pub(super) struct Operation {
    /// Its place in the order of arrival, from 1.
    pub number: u32,
    pub kind: OperationKind,
    pub range: Cube,
    pub arrival: Time,
}

impl Operation {
    /// Whether the result of either depends on which of the two goes first.
    pub fn conflicts_with(&self, other: &Operation) -> bool {
        let commute = self.kind == other.kind && self.kind != OperationKind::Delete;
        !commute && self.range.meets(&other.range)
    }

    /// The record that an insert adds.
    pub fn record(&self) -> Vec<f64> {
        self.range.iter().map(|side| side.min).collect()
    }
}

/// The operations in their order of arrival. They depend on the seed and on no policy.
#[derive(Clone)]
pub(super) struct Schedule {
    source: OperationSource,
    attributes: usize,
    count: usize,
    made: usize,
    arrivals: ArrivalGenerator,
}

#[derive(Clone)]
enum OperationSource {
    Listed(Arc<OperationList>),
    Generated(Box<Generator>),
}

/// The space round the first records and the listed inserts.
pub(super) fn space_of(records: &Points, operations: &Operations) -> Space {
    let attributes = records.attributes.len();
    let mut domain = Cube::around(records.records());
    if let Operations::Listed(list) = operations {
        for at in (0..list.kinds.len()).filter(|&at| list.kinds[at] == OperationKind::Insert) {
            let point = listed_range(list, attributes, at);
            domain.get_or_insert_with(|| point.clone()).absorb(&point);
        }
    }
    Space::new(&domain.unwrap_or_else(|| Cube::point(&vec![0.0; attributes])))
}

fn listed_range(list: &OperationList, attributes: usize, position: usize) -> Cube {
    let sides = &list.bounds[position * attributes..][..attributes];
    sides.iter().map(|&(min, max)| Interval::new(min, max)).collect()
}

impl Schedule {
    pub fn new(index: &Index, records: Arc<Points>, space: &Space, seed: u64) -> Schedule {
        let source = match &index.operations {
            Operations::Listed(list) => OperationSource::Listed(Arc::clone(list)),
            Operations::Generated(mix) => {
                OperationSource::Generated(Box::new(Generator::new(mix, records, space, seed)))
            }
        };
        let count = index.operations.count();
        let arrivals =
            Series::counted(index.arrivals.clone(), count).generator(Stream::new(seed, "index.arrivals"));
        Schedule { source, attributes: space.attributes(), count, made: 0, arrivals }
    }

    /// When the next operation arrives, unless that depends on an answer or there is none.
    pub fn next_arrival(&self) -> Option<Time> {
        self.arrivals.peek()
    }

    /// An operation has ended. Returns whether its client will submit another.
    pub fn answer(&mut self, now: Time) -> bool {
        self.arrivals.answer(now).is_some()
    }

    /// The next operation. One that no client got to arrives `now`.
    pub fn take(&mut self, now: Time) -> Option<Operation> {
        if self.made == self.count {
            return None;
        }
        let arrival = self.arrivals.next().unwrap_or(now);
        let (kind, range) = match &mut self.source {
            OperationSource::Listed(list) => {
                (list.kinds[self.made], listed_range(list, self.attributes, self.made))
            }
            OperationSource::Generated(generator) => {
                generator.draw((self.made + 1) as f64 / self.count as f64)
            }
        };
        self.made += 1;
        Some(Operation { number: self.made as u32, kind, range, arrival })
    }
}

/// Aims operations at the records that exist by then.
#[derive(Clone)]
struct Generator {
    mix: OperationGenerator,
    space: Space,
    random: Stream,
    /// Records are numbered through these two in turn. There is at least one first record.
    first: Arc<Points>,
    inserted: Vec<f64>,
    /// The records that have not been deleted, oldest first.
    live: VecDeque<u32>,
    /// One in `thinning` of them, if there are range queries to size.
    sample: Option<KdTree>,
    thinning: u64,
}

impl Generator {
    fn new(mix: &OperationGenerator, first: Arc<Points>, space: &Space, seed: u64) -> Generator {
        let count = first.records().len();
        let mut live: Vec<u32> = (0..count as u32).collect();
        if mix.deletes > 0.0 {
            // The first records have no ages, and their own order would empty one worker after another.
            Stream::new(seed, "index.ages").shuffle(&mut live);
        }
        let thinning = ((mix.selectivity * count as f64 / SAMPLED_PER_RANGE) as u64).max(1);
        let sample = (mix.selectivity > 0.0).then(|| {
            let sampled = first.records().zip(0..).filter(|&(_, number)| is_sampled(number, thinning));
            let values: Vec<f64> = sampled.flat_map(|(record, _)| record).copied().collect();
            KdTree::new(space.attributes(), &values)
        });
        Generator {
            mix: mix.clone(),
            space: space.clone(),
            random: Stream::new(seed, "index.operations"),
            first,
            inserted: Vec::new(),
            live: live.into(),
            sample,
            thinning,
        }
    }

    fn record(&self, number: u32) -> &[f64] {
        let attributes = self.space.attributes();
        let first = &self.first.values;
        let start = number as usize * attributes;
        match start.checked_sub(first.len()) {
            None => &first[start..][..attributes],
            Some(start) => &self.inserted[start..][..attributes],
        }
    }

    /// `progress` is the share of the operations drawn, with this one.
    fn draw(&mut self, progress: f64) -> (OperationKind, Cube) {
        match self.random.uniform() {
            share if share < self.mix.inserts => (OperationKind::Insert, self.insert(progress)),
            share if share < self.mix.inserts + self.mix.deletes => (OperationKind::Delete, self.delete()),
            _ => (OperationKind::Query, self.query()),
        }
    }

    fn insert(&mut self, progress: f64) -> Cube {
        let parent = self.random.below(self.first.records().len());
        let mut record = self.record(parent as u32).to_vec();
        for (attribute, value) in record.iter_mut().enumerate() {
            let shift = self.mix.drift * progress + self.mix.scatter * self.random.normal();
            *value += shift * self.space.span(attribute);
        }
        let number = ((self.first.values.len() + self.inserted.len()) / record.len()) as u32;
        self.inserted.extend(&record);
        self.live.push_back(number);
        if let Some(sample) = self.sample.as_mut().filter(|_| is_sampled(number, self.thinning)) {
            sample.insert(&record);
        }
        Cube::point(&record)
    }

    /// With no record left, this and a query aim at the first record, and miss.
    fn delete(&mut self) -> Cube {
        let oldest = self.live.pop_front().unwrap_or(0);
        let point = Cube::point(self.record(oldest));
        if let Some(sample) = &mut self.sample {
            sample.remove(&point);
        }
        point
    }

    fn query(&mut self) -> Cube {
        let position = if self.mix.skew == 1.0 {
            self.random.below(self.live.len())
        } else {
            (libm::pow(self.random.uniform(), self.mix.skew) * self.live.len() as f64) as usize
        };
        let target = self.live.get(position).copied().unwrap_or(0);
        let is_range = self.random.uniform() >= self.mix.points;
        let centre = self.record(target);
        let Some(sample) = self.sample.as_ref().filter(|_| is_range) else { return Cube::point(centre) };
        let covered = (self.mix.selectivity * sample.len() as f64).round() as usize;
        // The farthest record lies on the edge, where rounding could shut it out.
        let reach = sample.reach(centre, covered, &self.space) * (1.0 + 1e-9);
        let half = |attribute| reach * self.space.span(attribute);
        centre
            .iter()
            .enumerate()
            .map(|(at, middle)| Interval::new(middle - half(at), middle + half(at)))
            .collect()
    }
}

/// By a hash, since a fixed step could fall in with a pattern in the file.
fn is_sampled(record: u32, thinning: u64) -> bool {
    stable_hash(&record.to_le_bytes()).is_multiple_of(thinning)
}
