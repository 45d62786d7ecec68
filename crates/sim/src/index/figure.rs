//! The picture of records and cubes.

use cumulo_model::Id;
use cumulo_model::outcome::{Axis, Figure, Plot, Rectangle, Series};
use cumulo_model::platform::Platform;
use cumulo_spatial::Cube;

use super::WorkerId;
use super::cluster::Cluster;

/// More colours cannot be told apart.
const MAX_WORKERS: usize = 7;
const MAX_CUBES_EACH: usize = 256;
/// For the workers that have a colour, and again for the rest.
const MAX_POINTS: usize = 1500;

/// The records and cubes of a few workers at the end of the run, among the records of the others.
pub(super) fn records_and_cubes(cluster: &Cluster, platform: &Platform) -> Figure {
    let (across, up) = cluster.index.plot;
    let filled: Vec<usize> = (0..cluster.shards.len())
        .filter(|&at| !cluster.shards[WorkerId::new(at)].records.is_empty())
        .collect();
    let shown: Vec<usize> =
        filled.iter().copied().step_by(filled.len().div_ceil(MAX_WORKERS).max(1)).collect();
    let others: Vec<usize> = filled.into_iter().filter(|at| !shown.contains(at)).collect();

    let mut series = Vec::new();
    let mut rectangles = Vec::new();
    for &at in &shown {
        let rectangle = |cube: &Cube| Rectangle {
            series: series.len(),
            x: (cube[across].min, cube[across].max),
            y: up.map_or((at as f64 - 0.4, at as f64 + 0.4), |up| (cube[up].min, cube[up].max)),
        };
        rectangles.extend(
            cluster.shards[WorkerId::new(at)].summary.cubes.iter().take(MAX_CUBES_EACH).map(rectangle),
        );
        let points = sample(cluster, &[at], MAX_POINTS / shown.len());
        series.push(Series { name: platform.vm_name(cluster.index.vms[at]), points });
    }
    if !others.is_empty() {
        series
            .push(Series { name: "other workers".to_owned(), points: sample(cluster, &others, MAX_POINTS) });
    }
    let attributes = cluster.index.records.attributes();
    Figure {
        title: "Index: a sample of the records, and the workers' cubes".to_owned(),
        x: Axis::linear(&attributes[across]),
        y: Axis::linear(up.map_or("worker", |up| &attributes[up])),
        plot: Plot::Scatter(series, rectangles),
    }
}

/// Up to `most` records of these workers, evenly spaced through their trees and so through space.
fn sample(cluster: &Cluster, workers: &[usize], most: usize) -> Vec<(f64, f64)> {
    let (across, up) = cluster.index.plot;
    let attributes = cluster.space.attributes();
    let tree = |at: usize| &cluster.shards[WorkerId::new(at)].records;
    let total: usize = workers.iter().map(|&at| tree(at).len()).sum();
    let points = workers.iter().flat_map(|&at| {
        let point = |record: &[f64]| (record[across], up.map_or(at as f64, |up| record[up]));
        tree(at).values().chunks_exact(attributes).map(point).collect::<Vec<_>>()
    });
    points.step_by(total.div_ceil(most).max(1)).collect()
}
