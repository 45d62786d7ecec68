//! Step 1: the resource that a class of queries leans on most.

use cumulo_model::IdVec;
use cumulo_model::tenancy::{ClassId, Demand};
use cumulo_model::units::{Duration, Quantity};
use cumulo_sim::tenancy::Estimate;

/// The resources, which number the queues and the worker lists. A tie goes to the earlier.
pub(super) const RESOURCES: [&str; 3] = ["cpu", "io", "memory"];
const IO: usize = 1;

/// Weights that differ by less than this part are equal: they have been through different roundings.
const TOLERANCE: f64 = 1e-9;
/// For a worker's load, a query that reads but never computes counts as computing for this long.
const INSTANT: Duration = Duration(1_000_000);

/// What the classifier makes of a class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Profile {
    /// A position in [`RESOURCES`].
    pub queue: usize,
    /// Whether it weighs at least the mean of its queue.
    pub heavy: bool,
    /// What one query adds to a worker's load on each resource.
    pub load: [u64; 3],
}

/// V in nanoseconds on all cores, D = S / V in bytes a second, and R in bytes. D is infinite for V = 0 and S > 0.
fn demands(mean: Demand) -> [f64; 3] {
    let io = if mean.io.0 == 0 { 0.0 } else { mean.io.value() / mean.cpu.seconds() };
    [mean.cpu.value() * f64::from(mean.cores), io, mean.memory.value()]
}

/// The weighted mean of the finite values, or 0.
fn mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let add = |(sum, weights), (value, weight)| (sum + value * weight, weights + weight);
    let (sum, weights): (f64, f64) = values.filter(|(value, _)| value.is_finite()).fold((0.0, 0.0), add);
    if weights > 0.0 { sum / weights } else { 0.0 }
}

fn weights(classes: &[Estimate], references: [Option<f64>; 3]) -> Vec<[f64; 3]> {
    let references: [f64; 3] = std::array::from_fn(|resource| {
        let all = classes.iter().map(|class| (demands(class.mean)[resource], class.weight));
        references[resource].unwrap_or_else(|| mean(all))
    });
    let weigh = |class: &Estimate| {
        std::array::from_fn(|resource| match demands(class.mean)[resource] {
            demand if references[resource] == 0.0 && demand.is_finite() => 0.0,
            demand => demand / references[resource],
        })
    };
    classes.iter().map(weigh).collect()
}

/// `references` are Vk, Dk and Rk where the user gives them.
pub(super) fn classify(classes: &[Estimate], references: [Option<f64>; 3]) -> IdVec<ClassId, Profile> {
    let at_least = |weight: f64, other: f64| weight >= other * (1.0 - TOLERANCE);
    let largest = |weights: [f64; 3]| {
        let queue =
            (1..3).fold(0, |best, next| if at_least(weights[best], weights[next]) { best } else { next });
        (queue, weights[queue])
    };
    let placed: Vec<(usize, f64)> = weights(classes, references).into_iter().map(largest).collect();
    let queue_means: [f64; 3] = std::array::from_fn(|queue| {
        let members = placed.iter().zip(classes).filter(|(place, _)| place.0 == queue);
        mean(members.map(|(place, class)| (place.1, class.weight)))
    });
    let profile = |(&(queue, weight), class): (&(usize, f64), &Estimate)| {
        let mut load = demands(class.mean);
        if load[IO].is_infinite() {
            load[IO] = class.mean.io.value() / INSTANT.seconds();
        }
        Profile { queue, heavy: at_least(weight, queue_means[queue]), load: load.map(|load| load as u64) }
    };
    placed.iter().zip(classes).map(profile).collect()
}

#[cfg(test)]
mod tests {
    use cumulo_model::units::Bytes;

    use super::*;

    /// From milliseconds of CPU, kilobytes read and megabytes of memory.
    fn classes<const N: usize>(rows: [(u64, u64, u64); N]) -> [Estimate; N] {
        rows.map(|(cpu, io, memory)| Estimate {
            mean: Demand {
                cpu: Duration(cpu * 1_000_000),
                io: Bytes(io * 1000),
                memory: Bytes(memory * 1_000_000),
                cores: 1,
            },
            weight: 1.0,
        })
    }

    fn queues(classes: &[Estimate], references: [Option<f64>; 3]) -> Vec<&'static str> {
        classify(classes, references).iter().map(|profile| RESOURCES[profile.queue]).collect()
    }

    #[test]
    fn the_largest_weight_picks_the_queue() {
        // The means are V = 10 ms, D = 50 MB/s and R = 40 MB.
        let classes = classes([(20, 200, 10), (5, 600, 10), (5, 100, 100)]);
        let expected = [[2.0, 0.2, 0.25], [0.5, 2.4, 0.25], [0.5, 0.4, 2.5]];
        let found = weights(&classes, [None; 3]);
        approx::assert_relative_eq!(found.as_flattened(), expected.as_flattened(), epsilon = 1e-12);
        assert_eq!(queues(&classes, [None; 3]), ["cpu", "io", "memory"]);
        assert_eq!(queues(&classes, [None, None, Some(1e6)]), ["memory"; 3]);
        assert_eq!(queues(&classes, [None, None, Some(0.0)]), ["cpu", "io", "cpu"]);
    }

    #[test]
    fn ties_go_to_cpu_and_then_to_io() {
        assert_eq!(queues(&classes([(7, 300, 11); 3]), [None; 3]), ["cpu"; 3]);
        assert_eq!(queues(&classes([(7, 300, 11)]), [Some(1e9), None, None]), ["io"]);
        assert_eq!(queues(&classes([(0, 0, 0)]), [None; 3]), ["cpu"]);
    }

    #[test]
    fn a_query_that_only_reads_is_io_and_stays_out_of_the_reference() {
        assert_eq!(queues(&classes([(0, 1, 500), (5, 0, 0)]), [None; 3]), ["io", "cpu"]);
        let found = weights(&classes([(0, 9000, 0), (10, 100, 0), (10, 300, 0)]), [None; 3]);
        assert_eq!([found[1][IO], found[2][IO]], [0.5, 1.5]);
    }

    #[test]
    fn heavy_is_measured_against_the_weighted_mean_of_its_queue() {
        let mut classes = classes([(10, 0, 0), (20, 0, 0), (60, 0, 0)]);
        let heavy = |classes: &[Estimate]| {
            Vec::from_iter(classify(classes, [None; 3]).iter().map(|class| class.heavy))
        };
        assert_eq!(heavy(&classes), [false, false, true]);
        classes[0].weight = 10.0;
        assert_eq!(heavy(&classes), [false, true, true]);
    }
}
