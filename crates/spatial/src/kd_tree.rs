//! A worker's records.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::{Cube, Space};

/// The most records in a leaf.
const LEAF_RECORDS: usize = 16;

/// A k-d tree with records in its leaves. Duplicates are kept.
///
/// A subtree is rebuilt when one side holds over three quarters of it, so the depth stays logarithmic
/// in whatever order records come and go. An *entry* is a split or a record.
#[derive(Clone, Debug)]
pub struct KdTree {
    attributes: usize,
    root: Node,
}

#[derive(Clone, Debug)]
enum Node {
    /// One record after another.
    Leaf(Vec<f64>),
    Split(Box<Split>),
}

/// Halves by position rather than by value, so that any number of equal values still divides.
#[derive(Clone, Debug)]
struct Split {
    attribute: usize,
    low_max: f64,
    high_min: f64,
    records: usize,
    low: Node,
    high: Node,
}

impl KdTree {
    /// A balanced tree. `values` holds one record after another, each of `attributes` (at least 1) numbers.
    pub fn new(attributes: usize, values: &[f64]) -> KdTree {
        KdTree { attributes, root: Node::from_values(values, attributes, 0) }
    }

    /// The entries visited in building a tree of this many records: each record once on each level.
    pub fn building_cost(records: usize) -> u64 {
        let levels = records.div_ceil(LEAF_RECORDS).next_power_of_two().ilog2() + 1;
        records as u64 * u64::from(levels)
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.root.len(self.attributes)
    }

    /// Whether there is no record.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One record after another.
    pub fn values(&self) -> Vec<f64> {
        self.root.values(self.attributes)
    }

    /// Calls `found` with each record in `range`. Returns the entries visited.
    pub fn search(&self, range: &Cube, mut found: impl FnMut(&[f64])) -> u64 {
        self.root.search(range, &mut found)
    }

    /// Adds a record. Returns the entries visited.
    pub fn insert(&mut self, record: &[f64]) -> u64 {
        self.root.insert(record, 0)
    }

    /// Removes each record in `range`. Returns the entries visited.
    pub fn remove(&mut self, range: &Cube) -> u64 {
        self.root.remove(range)
    }

    /// How far a cube must reach from `centre`, as a share of each attribute's span, to hold `count`
    /// records, or all if there are fewer.
    pub fn reach(&self, centre: &[f64], count: usize, space: &Space) -> f64 {
        let mut nearest = Nearest { centre, count, space, distances: BinaryHeap::new() };
        nearest.visit(&self.root);
        nearest.distances.peek().map_or(0.0, |&bits| f64::from_bits(bits))
    }
}

impl Node {
    fn from_values(values: &[f64], attributes: usize, first_choice: usize) -> Node {
        Node::build(&mut values.chunks_exact(attributes).collect::<Vec<_>>(), first_choice)
    }

    /// Attributes take turns from `first_choice`, passing over those that are constant here.
    fn build(records: &mut [&[f64]], first_choice: usize) -> Node {
        if records.len() <= LEAF_RECORDS {
            records.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
            return Node::Leaf(records.concat());
        }
        let count = records.len();
        let first = records[0];
        let attribute = (0..first.len())
            .map(|turn| (first_choice + turn) % first.len())
            .find(|&attribute| records.iter().any(|record| record[attribute] != first[attribute]))
            .unwrap_or(0);
        // Ties go by the whole record and leaves are sorted, so the tree does not
        // depend on the library's way of selecting.
        records.select_nth_unstable_by(count / 2, |a, b| {
            let whole = || a.partial_cmp(b).unwrap_or(Ordering::Equal);
            a[attribute].total_cmp(&b[attribute]).then_with(whole)
        });
        let (low, high) = records.split_at_mut(count / 2);
        Node::Split(Box::new(Split {
            attribute,
            low_max: low.iter().map(|record| record[attribute]).fold(f64::NEG_INFINITY, f64::max),
            high_min: high[0][attribute],
            records: count,
            low: Node::build(low, attribute + 1),
            high: Node::build(high, attribute + 1),
        }))
    }

    fn len(&self, attributes: usize) -> usize {
        match self {
            Node::Leaf(values) => values.len() / attributes,
            Node::Split(split) => split.records,
        }
    }

    fn values(&self, attributes: usize) -> Vec<f64> {
        let mut all = Vec::with_capacity(self.len(attributes) * attributes);
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            match node {
                Node::Leaf(values) => all.extend_from_slice(values),
                Node::Split(split) => pending.extend([&split.high, &split.low]),
            }
        }
        all
    }

    fn search(&self, range: &Cube, found: &mut impl FnMut(&[f64])) -> u64 {
        match self {
            Node::Leaf(values) => {
                values.chunks_exact(range.len()).filter(|record| range.contains(record)).for_each(found);
                (values.len() / range.len()) as u64
            }
            Node::Split(split) => {
                let side = range[split.attribute];
                let low = if side.min <= split.low_max { split.low.search(range, found) } else { 0 };
                let high = if side.max >= split.high_min { split.high.search(range, found) } else { 0 };
                1 + low + high
            }
        }
    }

    fn insert(&mut self, record: &[f64], first_choice: usize) -> u64 {
        let attributes = record.len();
        let below = match self {
            Node::Leaf(values) => {
                values.extend_from_slice(record);
                0
            }
            Node::Split(split) => {
                let value = record[split.attribute];
                split.records += 1;
                let fits_both = split.high_min <= value && value <= split.low_max;
                let low_is_smaller = split.low.len(attributes) < split.high.len(attributes);
                if value < split.high_min || (fits_both && low_is_smaller) {
                    split.low_max = split.low_max.max(value);
                    split.low.insert(record, split.attribute + 1)
                } else {
                    split.high.insert(record, split.attribute + 1)
                }
            }
        };
        1 + below + self.rebalance(attributes, first_choice)
    }

    fn remove(&mut self, range: &Cube) -> u64 {
        let attributes = range.len();
        match self {
            Node::Leaf(values) => {
                let visited = values.len() / attributes;
                let kept = values.chunks_exact(attributes).filter(|record| !range.contains(record));
                *values = kept.flatten().copied().collect();
                visited as u64
            }
            Node::Split(split) => {
                let attribute = split.attribute;
                let side = range[split.attribute];
                let low = if side.min <= split.low_max { split.low.remove(range) } else { 0 };
                let high = if side.max >= split.high_min { split.high.remove(range) } else { 0 };
                split.records = split.low.len(attributes) + split.high.len(attributes);
                1 + low + high + self.rebalance(attributes, attribute)
            }
        }
    }

    /// Rebuilds this subtree if it is overfull, lopsided or nearly empty. Returns the entries visited.
    fn rebalance(&mut self, attributes: usize, first_choice: usize) -> u64 {
        let records = self.len(attributes);
        let sound = match self {
            Node::Leaf(_) => records <= LEAF_RECORDS,
            Node::Split(split) => {
                let larger = split.low.len(attributes).max(split.high.len(attributes));
                records > LEAF_RECORDS / 2 && 4 * larger <= 3 * records
            }
        };
        if sound {
            return 0;
        }
        *self = Node::from_values(&self.values(attributes), attributes, first_choice);
        KdTree::building_cost(records)
    }
}

/// A search for the records nearest to a centre, by their largest difference in any attribute.
struct Nearest<'a> {
    centre: &'a [f64],
    count: usize,
    space: &'a Space,
    /// The least distances so far, as bits, which order as numbers of 0 and above do.
    distances: BinaryHeap<u64>,
}

impl Nearest<'_> {
    fn improves(&self, distance: f64) -> bool {
        self.distances.len() < self.count
            || self.distances.peek().is_some_and(|&worst| distance < f64::from_bits(worst))
    }

    fn visit(&mut self, node: &Node) {
        match node {
            Node::Leaf(values) => {
                for record in values.chunks_exact(self.centre.len()) {
                    let differences = record.iter().zip(self.centre).map(|(a, b)| (a - b).abs());
                    let shares = differences.enumerate().map(|(at, length)| self.space.share(at, length));
                    let distance = shares.fold(0.0, f64::max);
                    if self.improves(distance) {
                        self.distances.push(distance.to_bits());
                    }
                    if self.distances.len() > self.count {
                        self.distances.pop();
                    }
                }
            }
            Node::Split(split) => {
                let value = self.centre[split.attribute];
                let mut sides = [(value - split.low_max, &split.low), (split.high_min - value, &split.high)];
                if sides[1].0 < sides[0].0 {
                    sides.swap(0, 1);
                }
                for (gap, side) in sides {
                    if self.improves(self.space.share(split.attribute, gap.max(0.0))) {
                        self.visit(side);
                    }
                }
            }
        }
    }
}
