//! Cumulo's tables, charts, pages and traces.

mod chart;
mod document;
mod folder;
mod run;
mod spreadsheet;
mod sweep;
mod units;

pub use folder::OutputError;
pub use run::{RunFolder, outcome_json};
pub use sweep::{SweepFolder, SweepReport};
