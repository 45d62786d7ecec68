//! What one run writes.

mod answer;
mod figures;
mod gantt;
mod json;
mod page;
mod summary;
mod timeline;
mod trace;

use std::io::{self, Write};
use std::path::Path;

use cumulo_lab::explain::Explanation;
use cumulo_model::outcome::Outcome;
use cumulo_model::scenario::Scenario;
use cumulo_model::units::Duration;
use cumulo_sim::record::Observer;

pub use json::outcome_json;
pub use summary::{SummaryGroup, summary, summary_groups};

use crate::document;
use crate::folder::{Folder, Kind, OutputError};
use crate::spreadsheet::Sheet;
use timeline::{MAX_SPANS, Timeline};

/// The folder of `run --out`.
#[derive(Debug)]
pub struct RunFolder(Folder);

/// Watches a run, for the report's timeline and the trace.
#[derive(Debug)]
pub struct RunRecorder(Timeline);

/// All that the files of a run are made from.
#[derive(Clone, Copy)]
pub struct RunReport<'a> {
    /// With the seed that it ran with.
    pub scenario: &'a Scenario,
    /// With its details.
    pub outcome: &'a Outcome,
    /// Of the same run.
    pub explanation: &'a Explanation,
    /// It has watched that run.
    pub recorder: &'a RunRecorder,
}

/// Writes the contents of one file.
pub type Contents<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// What was saved.
#[derive(Debug)]
pub struct Written {
    /// The names of the files, sorted.
    pub files: Vec<String>,
    /// What the user should know of them.
    pub warnings: Vec<String>,
}

impl RunRecorder {
    /// For a run of this scenario.
    pub fn new(scenario: &Scenario) -> RunRecorder {
        RunRecorder(Timeline::new(scenario.platform.clone()))
    }

    /// Give this to the run.
    pub fn observer(&mut self) -> &mut dyn Observer {
        &mut self.0
    }

    /// Says so if the trace does not cover the whole run.
    pub fn warning(&self) -> Option<String> {
        let time = Duration(self.0.cut_at?.nanos());
        Some(format!("trace.json stops at {time}, after {MAX_SPANS} events; the report covers the whole run"))
    }
}

impl<'a> RunReport<'a> {
    /// The text of `report.html`.
    pub fn page(self) -> String {
        let blocks = page::blocks(self.scenario, self.outcome, &self.recorder.0, self.explanation);
        document::page(&self.scenario.name, &blocks)
    }

    /// Every file by its name. `result.json` is last, so that whoever sees a new one finds the rest new too.
    pub fn files(self) -> Vec<(String, Contents<'a>)> {
        let RunReport { scenario, outcome, recorder, .. } = self;
        let mut files: Vec<(String, Contents)> = Vec::new();
        for table in &outcome.tables {
            let write = move |out: &mut dyn Write| {
                let mut sheet = Sheet::new(out, table.columns)?;
                for row in table.rows() {
                    sheet.row(row)?;
                }
                sheet.finish()
            };
            files.push((format!("{}.csv", table.name), Box::new(write)));
        }
        let json = move || outcome_json(&scenario.name, scenario.seed, outcome);
        files.push((
            "trace.json".to_owned(),
            Box::new(move |mut out| trace::write(&mut out, &scenario.name, &recorder.0)),
        ));
        files.push(("report.html".to_owned(), Box::new(move |out| out.write_all(self.page().as_bytes()))));
        files.push(("result.json".to_owned(), Box::new(move |out| out.write_all(json().as_bytes()))));
        files
    }
}

impl RunFolder {
    /// Call this before the run: it makes the folder, and refuses one whose files would be lost.
    pub fn open(path: &Path) -> Result<RunFolder, OutputError> {
        Folder::open(path, Kind::Run, &["result.json", "report.html", "trace.json"]).map(RunFolder)
    }

    /// Call this if the run fails, so that no empty folder is left behind.
    pub fn abandon(self) {
        self.0.abandon();
    }

    /// Saves the [files](RunReport::files) of a run, in place of any earlier ones.
    pub fn write(self, contents: Vec<(String, Contents)>) -> Result<Written, OutputError> {
        let mut batch = self.0.begin()?;
        for (name, write) in contents {
            batch.add(&name, |out| write(out))?;
        }
        let mut files = batch.names();
        files.sort();
        Ok(Written { files, warnings: batch.commit()? })
    }
}
