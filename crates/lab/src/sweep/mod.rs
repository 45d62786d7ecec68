//! Many runs of one scenario: the experiment, its variants, the store of their runs, and the answers.
//!
//! An [`Experiment`] is checked into a [`Sweep`], which fills a folder. [`Results`] are always read back from
//! that folder, so they are the same however the runs were split, interrupted or resumed.

mod analysis;
mod assumptions;
mod experiment;
mod grid;
mod manifest;
mod prepare;
mod questions;
mod results;
mod runner;
mod store;

use std::io;
use std::path::{Path, PathBuf};

use cumulo_model::Problem;

pub use analysis::{
    Across, Analysis, Comparison, Difference, Field, Fit, GoalAnswer, Lead, Leaders, NoVerdict, Pooled,
    PublishedRow, Summary, Verdict,
};
pub use assumptions::{Assumptions, VmKind};
pub use experiment::{Arguments, Experiment};
pub use grid::{Axis, Grid, Level, Setting};
pub use manifest::{Manifest, Provenance};
pub use prepare::{Sweep, SweepOptions};
pub use questions::{Bound, Contrast, Goal, Measure, Objective, PublishedFigure, Questions};
pub use results::Results;
pub use runner::{Backlog, Shard};
pub use store::Status;

/// Why a sweep could not go on. A run that fails is a row of the results, not one of these.
#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    /// Bad input, already located.
    #[error(transparent)]
    Input(#[from] Problem),
    /// The system failed to read or write.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// "read" or "write".
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The system gave too few threads.
    #[error("cannot start the sweep's threads: {0}")]
    Threads(String),
}

impl SweepError {
    fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> SweepError {
        move |source| SweepError::Io { action, path: path.to_owned(), source }
    }
}
