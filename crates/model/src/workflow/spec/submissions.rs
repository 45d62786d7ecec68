//! All workflows of one run, each of which can be drawn by itself, at any time and as often as needed.

use super::{MAX_LIVE_TASKS, WorkflowSpec};
use crate::arrivals::ClosedLoops;
use crate::platform::Platform;
use crate::workflow::Submission;
use crate::{KeyPath, Problem, Time};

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

    /// All of them, if a run may hold so many tasks.
    pub fn draw_all(&self) -> Result<Vec<Submission>, Problem> {
        let ends = self.specs.iter().skip(1).map(|entry| entry.0).chain([self.len()]);
        let tasks: usize =
            self.specs.iter().zip(ends).map(|((first, spec), end)| (end - first) * spec.size()).sum();
        if tasks > MAX_LIVE_TASKS {
            let message = format!(
                "this run must hold all {tasks} tasks at once, which is over the limit of {MAX_LIVE_TASKS}"
            );
            return Err(Problem::at(KeyPath::new("workflows"), message).help(
                "a longer stream needs a plain `run` without --out or --audit, `local` placement, stores that cannot \
                 fill, and no `slack` or `fixed_share`",
            ));
        }
        (0..self.len()).map(|position| self.draw(position)).collect()
    }

    /// The workflow at a position below [`Self::len`].
    pub fn draw(&self, position: usize) -> Result<Submission, Problem> {
        let (first, spec) = &self.specs[self.specs.partition_point(|entry| entry.0 <= position) - 1];
        spec.submission(self.seed, position - first, self.starts[position])
    }
}
