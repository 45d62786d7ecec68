//! Shapes that stand for no one application.

use std::collections::BTreeSet;

use cumulo_engine::{Distribution, Stream};

use super::sketch::Sketch;
use crate::workflow::DatasetId;

const SECONDS: Distribution = Distribution::Uniform { low: 10.0, high: 100.0 };
const BYTES: Distribution = Distribution::Uniform { low: 1e6, high: 1e8 };

/// From `fewest` to `most` distinct datasets of `pool`, or as many as it has.
fn pick(pool: &[DatasetId], [fewest, most]: [usize; 2], stream: &mut Stream) -> Vec<DatasetId> {
    let count = (fewest + stream.below(most.saturating_sub(fewest) + 1)).min(pool.len());
    // Floyd's method: one draw for each, however nearly the pool is used up.
    let mut chosen = BTreeSet::new();
    for last in pool.len() - count..pool.len() {
        if !chosen.insert(stream.below(last + 1)) {
            chosen.insert(last);
        }
    }
    chosen.into_iter().map(|at| pool[at]).collect()
}

/// Adds the task `tN` and returns its output `fN`. With nothing else to read, it reads an initial `inN`.
fn step(sketch: &mut Sketch, inputs: &[DatasetId]) -> DatasetId {
    let number = sketch.next_task();
    let initial = inputs.is_empty().then(|| [sketch.dataset(format_args!("in{number}"), &BYTES, None)]);
    let task = sketch.task(format_args!("t{number}"), &SECONDS, initial.as_ref().map_or(inputs, |own| own));
    sketch.dataset(format_args!("f{number}"), &BYTES, Some(task))
}

pub(super) fn layered(sketch: &mut Sketch, tasks: usize, width: usize, inputs: [usize; 2]) {
    let mut previous = Vec::new();
    for first in (0..tasks).step_by(width) {
        let layer = (first..tasks).take(width).map(|_| {
            let inputs = pick(&previous, inputs, &mut sketch.choices);
            step(sketch, &inputs)
        });
        previous = layer.collect();
    }
}

pub(super) fn fork_join(sketch: &mut Sketch, tasks: usize, width: usize) {
    let mut joined = step(sketch, &[]);
    while sketch.next_task() < tasks {
        let room = tasks - sketch.next_task() - 1;
        let branches: Vec<_> = (0..width.min(room)).map(|_| step(sketch, &[joined])).collect();
        joined = if room == 0 { step(sketch, &[joined]) } else { step(sketch, &branches) };
    }
}

pub(super) fn random(sketch: &mut Sketch, tasks: usize, inputs: [usize; 2]) {
    let mut earlier = Vec::with_capacity(tasks);
    for _ in 0..tasks {
        let inputs = pick(&earlier, inputs, &mut sketch.choices);
        earlier.push(step(sketch, &inputs));
    }
}

/// The workload of the data placement experiments: tasks `tN`, initial data `dN` and, if `online`, outputs `oN`.
pub(super) fn sharing(sketch: &mut Sketch, tasks: usize, datasets: usize, inputs: [usize; 2], online: bool) {
    let bytes = Distribution::Empirical((1..=100).map(|megabytes| f64::from(megabytes) * 1e6).collect());
    let mut pool: Vec<_> =
        (0..datasets).map(|number| sketch.dataset(format_args!("d{number}"), &bytes, None)).collect();
    for number in 0..tasks {
        let inputs = pick(&pool, inputs, &mut sketch.choices);
        let task = sketch.task(format_args!("t{number}"), &Distribution::Constant(1.0), &inputs);
        if online {
            pool.push(sketch.dataset(format_args!("o{number}"), &bytes, Some(task)));
        }
    }
}
