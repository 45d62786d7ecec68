//! Cumulo's tables, charts, pages and traces.

mod folder;
mod run;
mod spreadsheet;

pub use folder::OutputError;
pub use run::{RunFolder, outcome_json};
