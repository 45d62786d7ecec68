//! All workflows of one run, each of which can be drawn by itself, at any time and as often as needed.

use super::WorkflowSpec;
use crate::arrivals::ClosedLoops;
use crate::platform::Platform;
use crate::workflow::Submission;
use crate::{Problem, Time};

/// A scenario's workflows under one seed, numbered through its entries.
#[derive(Clone, Debug)]
pub struct Submissions {
    /// Each entry, with the position of its first workflow.
    specs: Vec<(usize, WorkflowSpec)>,
    starts: Vec<Time>,
    clients: ClosedLoops,
    seed: u64,
}

impl Submissions {
    /// Draws when they arrive.
    pub fn new(specs: &[WorkflowSpec], platform: &Platform, seed: u64) -> Result<Submissions, Problem> {
        let mut all =
            Submissions { specs: Vec::new(), starts: Vec::new(), clients: ClosedLoops::default(), seed };
        for spec in specs {
            let first = all.starts.len();
            all.starts.append(&mut spec.starts(platform, seed)?);
            if let Some(generator) = spec.clients(seed) {
                all.clients.add(first..all.starts.len(), generator, spec.path.clone());
            }
            all.specs.push((first, spec.clone()));
        }
        Ok(all)
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// Each entry of the scenario, with the position of its first workflow.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &WorkflowSpec)> {
        self.specs.iter().map(|(first, spec)| (*first, spec))
    }

    /// The clients that submit some of them, before any has been answered.
    pub fn clients(&self) -> &ClosedLoops {
        &self.clients
    }

    /// The workflow at a position below [`Self::len`].
    pub fn draw(&self, position: usize) -> Result<Submission, Problem> {
        let (first, spec) = &self.specs[self.specs.partition_point(|entry| entry.0 <= position) - 1];
        spec.submission(self.seed, position - first, self.starts[position])
    }
}
