//! What one run writes.

mod figures;
mod gantt;
mod json;
mod page;
mod timeline;
mod trace;

use std::path::Path;

use cumulo_model::outcome::{Fact, Figure, Outcome};
use cumulo_model::scenario::Scenario;
use cumulo_model::units::Duration;
use cumulo_sim::record::Observer;

pub use json::outcome_json;

use crate::document::{self, Block};
use crate::folder::{Folder, OutputError};
use crate::spreadsheet::Sheet;
use timeline::{MOST_SPANS, Timeline};

/// The folder of `run --out`.
#[derive(Debug)]
pub struct RunFolder {
    folder: Folder,
    timeline: Timeline,
    sections: Vec<Block>,
}

impl RunFolder {
    /// Call this before the run: it makes the folder, and refuses one whose files would be lost.
    pub fn open(path: &Path, scenario: &Scenario) -> Result<RunFolder, OutputError> {
        let folder = Folder::open(path, &["result.json", "report.html", "trace.json"])?;
        Ok(RunFolder { folder, timeline: Timeline::new(scenario.platform.clone()), sections: Vec::new() })
    }

    /// Give this to the run, for the report's timeline and the trace.
    pub fn observer(&mut self) -> &mut dyn Observer {
        &mut self.timeline
    }

    /// Adds a section to the report, after its timeline.
    pub fn add_section(&mut self, heading: &str, facts: &[Fact], figures: &[Figure]) {
        self.sections
            .extend([Block::heading(heading), page::facts(facts)].into_iter().chain(page::charts(figures)));
    }

    /// Saves the results of a run with details, in place of any earlier ones. Returns warnings.
    pub fn write(
        self,
        scenario: &Scenario,
        seed: u64,
        outcome: &Outcome,
    ) -> Result<Vec<String>, OutputError> {
        let RunFolder { folder, timeline, sections } = self;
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
            &document::page(&scenario.name, &page::blocks(seed, outcome, &timeline, sections)),
        )?;
        // Last, so that whoever sees a new result.json finds the rest new too.
        batch.add_text("result.json", &outcome_json(&scenario.name, seed, outcome))?;
        let cut = timeline.cut_at.map(|time| {
            format!(
                "trace.json stops at {}, after {MOST_SPANS} events; the report covers the whole run",
                Duration(time.nanos())
            )
        });
        Ok(batch.commit()?.into_iter().chain(cut).collect())
    }
}
