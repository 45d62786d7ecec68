//! A workflow as the scenario describes it, before anything is drawn.

mod arrivals;
mod rules;
mod template;

pub use arrivals::{MOST_ARRIVALS, WorkflowArrivals};
pub use rules::{DatasetRule, DatasetSelection};
pub use template::WorkflowTemplate;

use super::generate::{Generator, MOST_TASKS};
use super::{Submission, Workflow};
use crate::platform::DatacenterId;
use crate::units::Duration;
use crate::{KeyPath, Problem, Stream, Time};

/// Where a workflow's tasks come from.
#[derive(Clone, Debug)]
pub enum WorkflowSource {
    /// The scenario or a file lists them.
    Listed(WorkflowTemplate),
    /// Each submission gets a graph of its own, to which the rules then apply.
    Generated(Box<Generator>, Vec<DatasetRule>),
}

/// One entry of a scenario's `workflows`.
#[derive(Clone, Debug)]
pub struct WorkflowSpec {
    /// Unique in the scenario. The submissions of a stream are `name#0`, `name#1` and so on.
    pub name: String,
    /// Where the scenario describes it.
    pub path: KeyPath,
    /// Its tasks and datasets.
    pub source: WorkflowSource,
    /// When it is submitted, or when its arrivals begin.
    pub start: Time,
    /// Without them it is submitted once.
    pub arrivals: Option<WorkflowArrivals>,
    /// See [`Submission::deliver_to`].
    pub deliver_to: Option<DatacenterId>,
    /// See [`Submission::overhead`].
    pub overhead: Duration,
    /// See [`Submission::noise`].
    pub noise: f64,
}

impl WorkflowSpec {
    /// The workflows that this entry submits under a seed: one, or a stream of arrivals.
    pub fn submissions(&self, seed: u64) -> Result<Vec<Submission>, Problem> {
        let Some(arrivals) = &self.arrivals else {
            return Ok(vec![self.submission(seed, self.name.clone(), self.start)?]);
        };
        // Twice the limits, so that a stream whose mean is within them does not fail on an unlucky seed.
        let most = 2 * MOST_ARRIVALS.min(MOST_TASKS / self.size().max(1));
        let mut stream = Stream::new(seed, &format!("workflow/{}/arrivals", self.name));
        let delays: Vec<Duration> = arrivals.delays(&mut stream).take(most + 1).collect();
        if delays.len() > most {
            let message = format!("the stream is over the limit of {most} arrivals of this workflow");
            return Err(Problem::at(self.path.key("arrivals"), message).help("give it a `count`"));
        }
        let arrival =
            |(number, delay)| self.submission(seed, format!("{}#{number}", self.name), self.start + delay);
        delays.into_iter().enumerate().map(arrival).collect()
    }

    /// The number of tasks that it submits, on average.
    pub fn expected_tasks(&self) -> f64 {
        self.size() as f64 * self.arrivals.as_ref().map_or(1.0, WorkflowArrivals::expected)
    }

    fn size(&self) -> usize {
        match &self.source {
            WorkflowSource::Listed(template) => template.workflow.tasks.len(),
            WorkflowSource::Generated(generator, _) => generator.tasks as usize,
        }
    }

    fn submission(&self, seed: u64, name: String, start: Time) -> Result<Submission, Problem> {
        let workflow = self.draw(seed, &name)?;
        let WorkflowSpec { deliver_to, overhead, noise, .. } = *self;
        Ok(Submission { name, path: self.path.clone(), workflow, start, deliver_to, overhead, noise })
    }

    fn draw(&self, seed: u64, name: &str) -> Result<Workflow, Problem> {
        match &self.source {
            WorkflowSource::Listed(template) => Ok(template.draw(seed, name)),
            WorkflowSource::Generated(generator, rules) => {
                let graph = generator.generate(&mut Stream::new(seed, &format!("workflow/{name}/graph")));
                let mut template = WorkflowTemplate::new(graph);
                template.apply(rules)?;
                Ok(template.draw(seed, name))
            }
        }
    }
}
