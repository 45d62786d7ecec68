//! The cubes: how a worker cuts them, and the master's copy.

use std::sync::Arc;

use cumulo_model::index::Index;
use cumulo_model::{IdVec, Stream};
use cumulo_spatial::{Cube, Grid, Interval, RTree, Space};

use super::{Cutting, WorkerId};

/// A worker's cubes at one moment. Messages can overtake each other, so the version says which is newer.
#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    pub version: u64,
    pub cubes: Arc<Vec<Cube>>,
}

impl Summary {
    /// The cubes that `other` does not have in the same position.
    pub fn changed_from<'a>(&'a self, other: &'a Summary) -> impl Iterator<Item = &'a Cube> {
        let changed = self.cubes.iter().enumerate().filter(|&(at, cube)| other.cubes.get(at) != Some(cube));
        changed.map(|(_, cube)| cube)
    }
}

/// Widens one of `cubes` to hold `point`, or makes the first.
pub(super) fn widen(cubes: &mut Vec<Cube>, point: &Cube, space: &Space) {
    match space.least_growth(cubes.iter(), point) {
        Some(best) => cubes[best].absorb(point),
        None => cubes.push(point.clone()),
    }
}

/// Cuts records into cubes where the policy says, within the scenario's limits.
#[derive(Clone)]
pub(super) struct Cutter {
    policy: Box<dyn Cutting>,
    random: Stream,
    intervals: usize,
    max_cubes: usize,
}

impl Cutter {
    pub fn failure(&self) -> Option<String> {
        self.policy.failure()
    }

    pub fn new(policy: Box<dyn Cutting>, index: &Index, seed: u64) -> Cutter {
        let random = Stream::new(seed, "index.cutting");
        Cutter { policy, random, intervals: index.intervals, max_cubes: index.max_cubes }
    }

    /// The cubes of these records and the values visited, or what is wrong with the policy's cuts.
    pub fn cut(&mut self, values: &[f64], space: &Space) -> Result<(Vec<Cube>, u64), String> {
        let mut grid = Grid::new(space.attributes(), values);
        let records = (values.len() / space.attributes()) as u64;
        let width =
            |at| (at, space.share(at, Interval::around(grid.column(at)).map_or(0.0, Interval::length)));
        // The cap may leave some attributes uncut, so the widest go first.
        let mut widths: Vec<_> =
            (0..space.attributes()).map(width).filter(|&(_, width)| width > 0.0).collect();
        widths.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut visited = records;
        for (attribute, _) in widths {
            let intervals = self.intervals.min(self.max_cubes / grid.cells());
            if intervals < 2 {
                break;
            }
            let mut column: Vec<f64> = grid.column(attribute).collect();
            let cuts = self.policy.cut(&mut column, intervals, &mut self.random);
            if cuts.at.len() >= intervals || !cuts.at.is_sorted() || !cuts.at.iter().all(|at| at.is_finite())
            {
                return Err(format!(
                    "the cuts {:?} are not fewer than {intervals} ascending numbers",
                    cuts.at
                ));
            }
            visited = visited.saturating_add(cuts.visited);
            if !cuts.at.is_empty() {
                grid.cut(attribute, &cuts.at);
                visited = visited.saturating_add(records);
            }
        }
        Ok((grid.cubes(), visited))
    }
}

/// What the master knows of every worker's cubes.
#[derive(Clone)]
pub(super) struct Directory {
    tree: RTree<WorkerId>,
    known: IdVec<WorkerId, Summary>,
}

impl Directory {
    pub fn new(known: IdVec<WorkerId, Summary>, space: &Space) -> Directory {
        let cubes = known
            .entries()
            .flat_map(|(worker, summary)| summary.cubes.iter().map(move |cube| (cube.clone(), worker)));
        Directory { tree: RTree::new(space.clone(), cubes), known }
    }

    pub fn known(&self, worker: WorkerId) -> &Summary {
        &self.known[worker]
    }

    /// The workers' cubes.
    pub fn cubes(&self) -> usize {
        self.known.iter().map(|summary| summary.cubes.len()).sum()
    }

    /// The R-tree's entries, on all levels.
    pub fn entries(&self) -> usize {
        self.tree.entries()
    }

    /// The workers with a cube that meets `range`, ascending, and the entries visited.
    pub fn route(&self, range: &Cube) -> (Vec<WorkerId>, u64) {
        let mut workers = Vec::new();
        let visited = self.tree.search(range, |&worker| workers.push(worker));
        workers.sort_unstable();
        workers.dedup();
        (workers, visited)
    }

    /// Takes a worker's cubes, unless it has newer ones. Returns the entries visited.
    pub fn learn(&mut self, worker: WorkerId, news: &Summary) -> u64 {
        let known = &mut self.known[worker];
        if news.version <= known.version {
            return 0;
        }
        let removing: u64 = known.changed_from(news).map(|cube| self.tree.remove(cube, &worker)).sum();
        let adding: u64 = news.changed_from(known).map(|cube| self.tree.insert(cube.clone(), worker)).sum();
        *known = news.clone();
        removing + adding
    }
}
