//! A distributed multi-dimensional index: its records, the operations on it and what they cost.

mod operations;
mod records;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::arrivals::Arrivals;
use crate::platform::VmId;
use crate::units::{Bytes, Duration, Varying};
use crate::{KeyPath, PolicyChoice, Problem};

pub use operations::{MAX_OPERATIONS, OperationGenerator, OperationKind, OperationList};
pub use records::{MAX_ATTRIBUTES, Points, RecordGenerator, Shape, most_records};

/// The index of a scenario.
#[derive(Clone, Debug)]
pub struct Index {
    /// How often a fault may undo one step of an operation.
    pub retries: crate::faults::Retries,
    /// The workers, at least one. The first is also the master.
    pub vms: Vec<VmId>,
    /// How many of them hold each record, from 1 to all.
    pub replicas: usize,
    /// What the workers hold at time 0.
    pub records: Records,
    /// The queries, inserts and deletes.
    pub operations: Operations,
    /// When they arrive. A list has a time for each.
    pub arrivals: Arrivals,
    /// How the master chooses whom to ask.
    pub routing: Routing,
    /// Gives each record its worker.
    pub partitioning: PolicyChoice,
    /// Chooses where a worker's attributes are cut.
    pub cutting: PolicyChoice,
    /// Chooses when they are cut again.
    pub maintenance: PolicyChoice,
    /// The most intervals into which an attribute is cut, at least 1.
    pub intervals: usize,
    /// The most cubes of one worker, at least 1.
    pub max_cubes: usize,
    /// The most operations that the master has under way, at least 1.
    pub max_in_flight: usize,
    /// The time and bytes that work takes.
    pub costs: Costs,
    /// The attributes across and up the report's figure. Without a second, workers go up it.
    pub plot: (usize, Option<usize>),
}

/// Where the first records come from.
#[derive(Clone, Debug)]
pub enum Records {
    /// A file.
    Listed(Arc<Points>),
    /// The run's seed.
    Generated(RecordGenerator),
}

impl Records {
    /// The names of the attributes.
    pub fn attributes(&self) -> Vec<String> {
        match self {
            Records::Listed(points) => points.attributes.clone(),
            Records::Generated(generator) => generator.attribute_names(),
        }
    }

    /// The records of a run with this seed.
    pub fn points(&self, seed: u64) -> Arc<Points> {
        match self {
            Records::Listed(points) => Arc::clone(points),
            Records::Generated(generator) => Arc::new(generator.generate(seed)),
        }
    }
}

/// Where the operations come from.
#[derive(Clone, Debug)]
pub enum Operations {
    /// A file.
    Listed(Arc<OperationList>),
    /// The run's seed.
    Generated(OperationGenerator),
}

impl Operations {
    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Operations::Listed(list) => list.kinds.len(),
            Operations::Generated(generator) => generator.count,
        }
    }
}

/// How the master chooses the workers that a query or a delete goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "IndexRouting")]
pub enum Routing {
    /// Those with a cube that it meets.
    #[default]
    #[serde(alias = "r-tree")]
    Rtree,
    /// All of them. No cubes are kept.
    Broadcast,
}

/// What the trees' work costs. Times are at speed 1; a distribution is drawn once for each piece of work.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "IndexCosts")]
pub struct Costs {
    /// Visiting one entry of a tree, or one value while cutting. The default is 100 ns.
    pub entry: Varying<Duration>,
    /// Returning one record, and again merging it at the master. The default is 100 ns.
    pub record: Varying<Duration>,
    /// Sending or receiving one message. The default is 10 µs.
    pub message: Varying<Duration>,
    /// A message without its range, records and cubes. The default is 100 B.
    pub message_size: Bytes,
    /// A record, with whatever is stored beside its attributes. The default is 8 B for each attribute.
    pub record_size: Option<Bytes>,
}

impl Default for Costs {
    fn default() -> Costs {
        Costs {
            entry: Varying::Constant(Duration(100)),
            record: Varying::Constant(Duration(100)),
            message: Varying::Constant(Duration(10_000)),
            message_size: Bytes(100),
            record_size: None,
        }
    }
}

/// Refuses the setting `key` under `path` unless its value is in `range`.
pub fn require_within<T: PartialOrd + Display>(
    path: &KeyPath,
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Problem> {
    if range.contains(&value) {
        return Ok(());
    }
    let message = format!("`{key}` is {value}, but must be from {} to {}", range.start(), range.end());
    Err(Problem::at(path.key(key), message))
}
