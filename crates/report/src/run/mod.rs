//! What one run writes.

mod figures;
mod gantt;
mod json;
mod page;
mod summary;
mod timeline;
mod trace;

use std::path::Path;

use cumulo_lab::explain::Explanation;
use cumulo_model::outcome::Outcome;
use cumulo_model::scenario::Scenario;
use cumulo_model::units::Duration;
use cumulo_sim::record::Observer;

pub use json::outcome_json;
pub use summary::summary;

use crate::document;
use crate::folder::{Folder, Kind, OutputError};
use crate::spreadsheet::Sheet;
use timeline::{MAX_SPANS, Timeline};

/// The folder of `run --out`.
#[derive(Debug)]
pub struct RunFolder {
    folder: Folder,
    timeline: Timeline,
}

/// What was saved.
#[derive(Debug)]
pub struct Written {
    /// The names of the files, sorted.
    pub files: Vec<String>,
    /// What the user should know of them.
    pub warnings: Vec<String>,
}

impl RunFolder {
    /// Call this before the run: it makes the folder, and refuses one whose files would be lost.
    pub fn open(path: &Path, scenario: &Scenario) -> Result<RunFolder, OutputError> {
        let folder = Folder::open(path, Kind::Run, &["result.json", "report.html", "trace.json"])?;
        Ok(RunFolder { folder, timeline: Timeline::new(scenario.platform.clone()) })
    }

    /// Give this to the run, for the report's timeline and the trace.
    pub fn observer(&mut self) -> &mut dyn Observer {
        &mut self.timeline
    }

    /// Call this if the run fails, so that no empty folder is left behind.
    pub fn abandon(self) {
        self.folder.abandon();
    }

    /// Saves the results of a run with the scenario's seed, in place of any earlier ones.
    pub fn write(
        self,
        scenario: &Scenario,
        outcome: &Outcome,
        explanation: &Explanation,
    ) -> Result<Written, OutputError> {
        let RunFolder { folder, timeline } = self;
        let mut batch = folder.begin()?;
        for table in &outcome.tables {
            batch.add(&format!("{}.csv", table.name), |out| {
                let mut sheet = Sheet::new(out, table.columns)?;
                table.rows().try_for_each(|row| sheet.row(row))?;
                sheet.finish()
            })?;
        }
        batch.add("trace.json", |out| trace::write(out, &scenario.name, &timeline))?;
        batch.add_text(
            "report.html",
            &document::page(&scenario.name, &page::blocks(scenario.seed, outcome, &timeline, explanation)),
        )?;
        // Last, so that whoever sees a new result.json finds the rest new too.
        batch.add_text("result.json", &outcome_json(&scenario.name, scenario.seed, outcome))?;
        let cut = timeline.cut_at.map(|time| {
            format!(
                "trace.json stops at {}, after {MAX_SPANS} events; the report covers the whole run",
                Duration(time.nanos())
            )
        });
        let mut files = batch.names();
        files.sort();
        Ok(Written { files, warnings: batch.commit()?.into_iter().chain(cut).collect() })
    }
}
