//! A workflow as the scenario describes it, before anything is drawn.

use super::Submission;
use crate::Problem;

/// One entry of a scenario's `workflows`.
#[derive(Clone, Debug)]
pub struct WorkflowSpec {}

impl WorkflowSpec {
    /// The workflows that this entry submits under a seed: one, or a stream of arrivals.
    pub fn submissions(&self, _seed: u64) -> Result<Vec<Submission>, Problem> {
        Ok(Vec::new())
    }
}
