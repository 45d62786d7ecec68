//! What a run reports, as plain data. Any workload can add to it, and the reports draw it all alike.

mod figure;
mod table;

pub use figure::{Axis, Figure, Plot, Rectangle, Series};
pub use table::{Cell, Table};

/// Named numbers, in the order in which they were added. A name ends in its unit: `makespan_s`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metrics(Vec<(String, f64)>);

impl Metrics {
    /// Adds a metric whose name is new. A value that is not finite, such as the mean of nothing, is left out.
    pub fn add(&mut self, name: impl Into<String>, value: f64) {
        if value.is_finite() {
            // Adding 0 turns -0 into 0.
            self.0.push((name.into(), value + 0.0));
        }
    }

    /// As [`Metrics::add`], but right after the metric named `earlier`, if there is one.
    pub fn add_after(&mut self, earlier: &str, name: impl Into<String>, value: f64) {
        let after = self.iter().position(|(candidate, _)| candidate == earlier);
        let later = self.0.split_off(after.map_or(self.0.len(), |position| position + 1));
        self.add(name, value);
        self.0.extend(later);
    }

    /// The metric of this name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find(|&(candidate, _)| candidate == name).map(|(_, value)| value)
    }

    /// Every name with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, f64)> + Clone {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }
}

/// One line of the summary that people read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    /// A word or two, in lower case: "makespan".
    pub label: String,
    /// The value with its unit, and perhaps a remark: "17 s (lower bound 12 s)".
    pub text: String,
}

/// The results of one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// When the bill ends: with the run or, if that is stuck, when the last thing was under way.
    pub billed_until: crate::Time,
    /// The numbers.
    pub metrics: Metrics,
    /// The few lines that a person should see first.
    pub summary: Vec<Fact>,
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
    /// Adds a line to the summary.
    pub fn say(&mut self, label: &str, text: impl Into<String>) {
        self.summary.push(Fact { label: label.to_owned(), text: text.into() });
    }

    /// The table of this name.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }
}
