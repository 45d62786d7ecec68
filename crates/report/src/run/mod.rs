//! What one run writes.

mod json;

use std::path::Path;

use cumulo_model::outcome::Outcome;
use cumulo_model::scenario::Scenario;

pub use json::outcome_json;

use crate::folder::{Folder, OutputError};
use crate::spreadsheet::Sheet;

/// The folder of `run --out`.
#[derive(Debug)]
pub struct RunFolder {
    folder: Folder,
}

impl RunFolder {
    /// Call this before the run: it makes the folder, and refuses one whose files would be lost.
    pub fn open(path: &Path) -> Result<RunFolder, OutputError> {
        Ok(RunFolder { folder: Folder::open(path, &["result.json", "report.html", "trace.json"])? })
    }

    /// Saves the results of a run with details, in place of any earlier ones. Returns warnings.
    pub fn write(
        self,
        scenario: &Scenario,
        seed: u64,
        outcome: &Outcome,
    ) -> Result<Vec<String>, OutputError> {
        let mut batch = self.folder.begin()?;
        for table in &outcome.tables {
            batch.add(&format!("{}.csv", table.name), |out| {
                let mut sheet = Sheet::new(out, table.columns)?;
                table.rows().try_for_each(|row| sheet.row(row))?;
                sheet.finish()
            })?;
        }
        // Last, so that whoever sees a new result.json finds the rest new too.
        batch.add_text("result.json", &outcome_json(&scenario.name, seed, outcome))?;
        batch.commit()
    }
}
