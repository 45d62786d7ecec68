//! What a run reports, as plain data. Any workload can add to it, and the reports draw it all alike.

mod figure;
mod metrics;
mod summary;
mod table;

pub use figure::{Axis, Figure, Plot, Rectangle, Series};
pub use metrics::Metrics;
pub use summary::{HybridSummary, IndexSummary, SummaryData};
pub use table::{Cell, Table};

/// The results of one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// When the bill ends: with the run or, if that is stuck, when the last thing was under way.
    pub billed_until: crate::Time,
    /// The numbers.
    pub metrics: Metrics,
    /// What the summary needs beside them.
    pub summary: SummaryData,
    /// Reasons to read the numbers with care.
    pub warnings: Vec<String>,
    /// Work that was submitted and neither done nor accounted for in the metrics as lost, or a job or
    /// task that failed, each with its reason. If there is any, the run gets no verdict in a comparison.
    pub unfinished: Vec<String>,
    /// The kinds of resource that were left without a limit.
    pub unlimited: Vec<String>,
    /// Rows for CSV files. Filled only when details are asked for.
    pub tables: Vec<Table>,
    /// Charts for the report. Filled only when details are asked for.
    pub figures: Vec<Figure>,
}

impl Outcome {
    /// The table of this name.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }
}
