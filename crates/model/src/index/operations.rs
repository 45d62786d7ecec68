//! Queries, inserts and deletes.

use schemars::JsonSchema;
use serde::Deserialize;

use super::require_within as within;
use crate::{KeyPath, Problem, Time};

/// The most operations of a run.
pub const MAX_OPERATIONS: usize = 10_000_000;

/// What an operation does with its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    /// Returns every record in it.
    Query,
    /// Adds a record. The range is a point.
    Insert,
    /// Removes every record in it.
    Delete,
}

impl OperationKind {
    /// Every kind.
    pub const ALL: [OperationKind; 3] = [OperationKind::Query, OperationKind::Insert, OperationKind::Delete];

    /// What files call it.
    pub fn name(self) -> &'static str {
        match self {
            OperationKind::Query => "query",
            OperationKind::Insert => "insert",
            OperationKind::Delete => "delete",
        }
    }
}

/// Operations in their order of arrival.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OperationList {
    /// What each does.
    pub kinds: Vec<OperationKind>,
    /// For one operation after another, each attribute's least and greatest value.
    pub bounds: Vec<(f64, f64)>,
    /// When each arrives, ascending; or empty, if that is left to the index's `arrivals`.
    pub times: Vec<Time>,
}

/// Operations drawn from the seed. Those that are not inserts or deletes are queries.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OperationGenerator {
    /// How many, of all kinds together. The default is 1,000.
    pub count: usize,
    /// The share of the records that a range query covers. With 0, the default, all are point queries.
    pub selectivity: f64,
    /// The share of the queries that are point queries even so. The default is 0.
    pub points: f64,
    /// A query aims at the record that lies a uniform share to this power along the live records, oldest first.
    /// The default is 1, which favours none.
    pub skew: f64,
    /// The share of the operations that insert a record. The default is 0.
    pub inserts: f64,
    /// The share of the operations that delete the oldest record. The default is 0.
    pub deletes: f64,
    /// An insert lies near one of the first records: this is the standard deviation of the difference,
    /// as a share of each attribute's span. The default is 0.001.
    pub scatter: f64,
    /// How far inserts have moved by the last operation, as a share of each attribute's span. The default is 0.
    pub drift: f64,
}

impl Default for OperationGenerator {
    fn default() -> OperationGenerator {
        OperationGenerator {
            count: 1000,
            selectivity: 0.0,
            points: 0.0,
            skew: 1.0,
            inserts: 0.0,
            deletes: 0.0,
            scatter: 0.001,
            drift: 0.0,
        }
    }
}

impl OperationGenerator {
    /// Refuses settings that are out of range. `path` is where they stand.
    pub fn validate(&self, path: &KeyPath) -> Result<(), Problem> {
        within(path, "count", self.count, 0..=MAX_OPERATIONS)?;
        within(path, "selectivity", self.selectivity, 0.0..=1.0)?;
        within(path, "points", self.points, 0.0..=1.0)?;
        within(path, "skew", self.skew, 1.0..=100.0)?;
        within(path, "inserts", self.inserts, 0.0..=1.0)?;
        within(path, "deletes", self.deletes, 0.0..=1.0)?;
        within(path, "scatter", self.scatter, 0.0..=1.0)?;
        within(path, "drift", self.drift, -1000.0..=1000.0)?;
        if self.inserts + self.deletes > 1.0 + f64::EPSILON {
            let problem = Problem::at(path.key("deletes"), "`inserts` and `deletes` add up to more than 1");
            return Err(problem.help("each is a share of all operations, such as 0.2"));
        }
        Ok(())
    }
}
