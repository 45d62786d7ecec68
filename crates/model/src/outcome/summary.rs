//! The names and settings that a run's summary gives beside its metrics.

use crate::hybrid::{PlanFailure, Spend};
use crate::index::Routing;
use crate::units::Money;

/// What the summary of a run says that no metric holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SummaryData {
    /// If several workloads ran, each one's name and share of the bill.
    pub bill_shares: Vec<(&'static str, Money)>,
    /// The tenant with the highest p99.
    pub worst_tenant: Option<String>,
    /// The hybrid workload's plan.
    pub hybrid: Option<HybridSummary>,
    /// The index's layout.
    pub index: Option<IndexSummary>,
}

/// A hybrid workload's plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HybridSummary {
    /// What it was planned to spend and disclose.
    pub planned: Spend,
    /// What it was allowed to.
    pub limits: Spend,
    /// The sensitive cells that really left.
    pub sent_cells: u64,
    /// Why the partitioner's first plan was replaced, if it was.
    pub first_failure: Option<PlanFailure>,
    /// The public queries.
    pub public: Vec<String>,
    /// The split queries, each with the share of its rows that is public.
    pub split: Vec<(String, f64)>,
    /// The private queries, under each `reason` of `partition.csv` that some have.
    pub private: Vec<(&'static str, Vec<String>)>,
    /// The items that leave.
    pub public_items: Vec<String>,
}

/// An index's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexSummary {
    /// Which workers a query asks.
    pub routing: Routing,
    /// How many workers there are.
    pub workers: usize,
}
