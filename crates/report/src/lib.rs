//! Cumulo's tables, charts, pages and traces.

mod assumptions;
mod chart;
mod document;
mod explanation;
mod folder;
mod replay;
mod run;
mod spreadsheet;
mod sweep;
mod units;

pub use explanation::{explanation_json, explanation_text};
pub use folder::{OutputError, refuse_inputs_in};
pub use replay::{fit_json, fit_text, replay_files, replay_json, replay_text};
pub use run::{
    Contents, RunFolder, RunRecorder, RunReport, SummaryGroup, Written, outcome_json, summary, summary_groups,
};
pub use sweep::{SweepFolder, SweepReport};
