//! Workflows of a given shape, at any size.

mod plain;
mod science;
mod sketch;
#[cfg(test)]
mod tests;

use cumulo_engine::Stream;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Workflow;
use crate::units::{Bandwidth, Bytes, Duration, Varying};
use crate::{KeyPath, Problem};
use sketch::Sketch;

/// The most tasks in one workflow, whether generated or read.
pub const MAX_TASKS: usize = 10_000_000;
/// The most dependencies in one workflow, and the most inputs of all its tasks together.
pub const MAX_DEPENDENCIES: usize = 50_000_000;

/// How a generated workflow's tasks depend on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// Layers of `width` tasks, each reading from the layer before.
    Layered,
    /// One task forks into `width`, which join in one that forks again.
    ForkJoin,
    /// Each task reads from any earlier ones.
    Random,
    /// Each task reads from the one before.
    Chain,
    /// Montage, which makes a mosaic of the sky: short tasks, two barriers and a serial tail.
    Montage,
    /// CyberShake, which rates seismic hazard: very large inputs and a wide fan-out.
    Cybershake,
    /// Epigenomics, which maps DNA reads: long parallel pipelines.
    Epigenomics,
    /// LIGO's Inspiral, which searches for gravitational waves: groups that fork and join twice.
    #[serde(alias = "inspiral")]
    Ligo,
    /// SIPHT, which searches for small RNAs: independent searches with a few very long tasks.
    Sipht,
    /// Independent tasks that read from a common pool of datasets and write nothing.
    Sharing,
    /// As `sharing`, but each task adds a dataset to the pool.
    SharingOnline,
}

impl Shape {
    /// The tasks of its smallest whole instance.
    fn fewest_tasks(self) -> u32 {
        match self {
            Shape::Layered | Shape::Random | Shape::Chain | Shape::Sharing | Shape::SharingOnline => 1,
            Shape::ForkJoin => 3,
            Shape::Cybershake => 5,
            Shape::Ligo => 6,
            Shape::Epigenomics => 8,
            Shape::Montage => 11,
            Shape::Sipht => 13,
        }
    }

    fn shares_a_pool(self) -> bool {
        matches!(self, Shape::Sharing | Shape::SharingOnline)
    }
}

/// A workflow to generate.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generator {
    /// How the tasks depend on each other.
    pub shape: Shape,
    /// The exact number of tasks.
    pub tasks: u32,
    /// Each task's run time at speed 1, in place of the shape's own.
    pub runtime: Option<Varying<Duration>>,
    /// Each dataset's size, in place of the shape's own.
    pub size: Option<Varying<Bytes>>,
    /// For `layered` and `fork-join`: the tasks side by side. The defaults are the square root of `tasks`, and all but two.
    pub width: Option<u32>,
    /// For `layered`, `random` and the `sharing` shapes: the fewest and the most datasets that a task reads.
    pub inputs: Option<[u32; 2]>,
    /// For the `sharing` shapes: the initial datasets. The default is as many as `tasks`.
    pub datasets: Option<u32>,
    /// The ratio of communication to computation: all sizes are scaled so that moving every task's inputs at `bandwidth` takes this many times the total run time.
    pub ccr: Option<f64>,
    /// The bandwidth that `ccr` refers to. The default is 1 Gbps.
    pub bandwidth: Option<Bandwidth>,
}

impl Generator {
    /// `tasks` tasks in this shape, with its defaults.
    pub fn new(shape: Shape, tasks: u32) -> Generator {
        let (runtime, size, width, inputs, datasets, ccr, bandwidth) = Default::default();
        Generator { shape, tasks, runtime, size, width, inputs, datasets, ccr, bandwidth }
    }

    /// Checks the settings, which the scenario gives at `path`.
    pub fn validate(&self, path: &KeyPath) -> Result<(), Problem> {
        let require = |holds: bool, key: &str, rule: &str| {
            if holds { Ok(()) } else { Err(Problem::at(path.key(key), format!("`{key}` {rule}"))) }
        };
        let shape = self.shape;
        let fewest = self.shape.fewest_tasks();
        let within_limit = |count: u32, fewest| count >= fewest && count as usize <= MAX_TASKS;
        let range = |fewest| format!("must be from {fewest} to the limit of {MAX_TASKS} for this shape");
        require(within_limit(self.tasks, fewest), "tasks", &range(fewest))?;
        if let Some(width) = self.width {
            let applies = matches!(shape, Shape::Layered | Shape::ForkJoin);
            require(applies, "width", "applies only to the shapes `layered` and `fork-join`")?;
            require(width > 0, "width", "must be at least 1")?;
        }
        if let Some(datasets) = self.datasets {
            require(shape.shares_a_pool(), "datasets", "applies only to `sharing` and `sharing-online`")?;
            require(within_limit(datasets, 1), "datasets", &range(1))?;
        }
        if let Some([fewest, most]) = self.inputs {
            let applies = shape.shares_a_pool() || matches!(shape, Shape::Layered | Shape::Random);
            require(
                applies,
                "inputs",
                "applies only to `layered`, `random`, `sharing` and `sharing-online`",
            )?;
            require(fewest <= most, "inputs", "goes from the fewest to the most, as in [1, 5]")?;
            let rule = format!("times `tasks` is over the limit of {MAX_DEPENDENCIES}");
            require(u64::from(most) * u64::from(self.tasks) <= MAX_DEPENDENCIES as u64, "inputs", &rule)?;
        }
        if let Some(bandwidth) = self.bandwidth {
            require(self.ccr.is_some(), "bandwidth", "applies only beside `ccr`")?;
            require(bandwidth.0 > 0.0, "bandwidth", "must be above 0")?;
        }
        if let Some(ccr) = self.ccr {
            require((0.0..=1e6).contains(&ccr), "ccr", "must be a number from 0 to 1,000,000")?;
            let reads_data = self.size.as_ref().is_none_or(|size| size.mean() > Bytes::ZERO)
                && self.inputs.is_none_or(|[_, most]| most > 0);
            require(reads_data || ccr == 0.0, "ccr", "needs tasks that read data: raise `size` or `inputs`")?;
        }
        Ok(())
    }

    /// Draws a workflow from settings that [`Generator::validate`] has accepted.
    ///
    /// Its graph, run times and sizes are drawn apart, so a change to one leaves the others as they were.
    pub fn generate(&self, stream: &mut Stream) -> Workflow {
        let tasks = self.tasks.max(self.shape.fewest_tasks()) as usize;
        let mut sketch = Sketch::new(self, stream.bits());
        let width = self.width.map(|width| width.max(1) as usize);
        let inputs = |default: [u32; 2]| self.inputs.unwrap_or(default).map(|count| count as usize);
        let pool = self.datasets.unwrap_or(self.tasks) as usize;
        match self.shape {
            Shape::Layered => {
                plain::layered(&mut sketch, tasks, width.unwrap_or(tasks.isqrt()), inputs([1, 5]))
            }
            Shape::ForkJoin => plain::fork_join(&mut sketch, tasks, width.unwrap_or(tasks)),
            Shape::Random => plain::random(&mut sketch, tasks, inputs([1, 5])),
            Shape::Chain => plain::layered(&mut sketch, tasks, 1, [1, 1]),
            Shape::Sharing => plain::sharing(&mut sketch, tasks, pool, inputs([2, 5]), false),
            Shape::SharingOnline => plain::sharing(&mut sketch, tasks, pool, inputs([2, 5]), true),
            Shape::Montage => science::montage(&mut sketch, tasks),
            Shape::Cybershake => science::cybershake(&mut sketch, tasks),
            Shape::Epigenomics => science::epigenomics(&mut sketch, tasks),
            Shape::Ligo => science::ligo(&mut sketch, tasks),
            Shape::Sipht => science::sipht(&mut sketch, tasks),
        }
        if let Some(ccr) = self.ccr {
            const GIGABIT: Bandwidth = Bandwidth(125e6);
            sketch.scale_sizes(ccr, self.bandwidth.unwrap_or(GIGABIT));
        }
        sketch.finish()
    }
}
