//! A workflow as the scenario describes it, before anything is drawn.

mod least_work;
mod rules;
mod submissions;
mod template;

pub use rules::{DatasetRule, DatasetSelection};
pub use submissions::Submissions;
pub use template::WorkflowTemplate;

use super::generate::{Generator, MAX_TASKS};
use super::{Submission, Targets, Workflow};
use crate::arrivals::{ArrivalGenerator, Arrivals, Series};
use crate::platform::{DatacenterId, Platform};
use crate::units::{Duration, Factor, Varying};
use crate::{KeyPath, Problem, Stream, Time};
use least_work::LeastWork;

/// The most times that one workflow may be submitted.
pub const MAX_ARRIVALS: usize = 1_000_000;
/// The most tasks of all workflows and their arrivals.
pub const MAX_STREAM_TASKS: usize = 1_000_000_000;
/// The most that a run may hold at once.
pub const MAX_LIVE_TASKS: usize = 2 * MAX_TASKS;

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
    pub arrivals: Option<Series>,
    /// See [`Submission::deliver_to`].
    pub deliver_to: Option<DatacenterId>,
    /// The home of the generated datasets that no rule gives one.
    pub default_store: Option<DatacenterId>,
    /// See [`Submission::overhead`].
    pub overhead: Duration,
    /// See [`Submission::dispatch_time`].
    pub dispatch_time: Duration,
    /// See [`Submission::noise`].
    pub noise: f64,
    /// Its factors are drawn for each submission.
    pub targets: Targets<Varying<Factor>>,
}

impl WorkflowSpec {
    /// The workflows that this entry submits under a seed: one, or a stream of arrivals.
    ///
    /// Those of closed clients all have the stream's `start`, and the run may leave some of them untaken.
    pub fn submissions(&self, platform: &Platform, seed: u64) -> Result<Vec<Submission>, Problem> {
        let starts = self.starts(platform, seed)?.into_iter().enumerate();
        starts.map(|(number, start)| self.submission(seed, number, start)).collect()
    }

    fn starts(&self, platform: &Platform, seed: u64) -> Result<Vec<Time>, Problem> {
        let Some(series) = &self.arrivals else { return Ok(vec![self.start]) };
        // Twice the limits, so that a stream whose mean is within them does not fail on an unlucky seed.
        let most = 2 * MAX_ARRIVALS.min(MAX_STREAM_TASKS / self.size().max(1));
        let starts: Vec<Time> = if series.arrivals.is_closed() {
            vec![self.start; self.supply_for_clients(series, platform, seed)?.min(most + 1)]
        } else {
            self.generator(series, seed).take(most + 1).collect()
        };
        if starts.len() > most {
            let message = format!("the stream is over the limit of {most} arrivals of this workflow");
            return Err(Problem::at(self.path.key("arrivals"), message).help("give it a `count`"));
        }
        Ok(starts)
    }

    /// The generator of its arrivals, if they come from closed clients.
    fn clients(&self, seed: u64) -> Option<ArrivalGenerator> {
        let series = self.arrivals.as_ref()?;
        series.arrivals.is_closed().then(|| self.generator(series, seed))
    }

    fn generator(&self, series: &Series, seed: u64) -> ArrivalGenerator {
        series.generator(Stream::new(seed, &format!("workflow/{}/arrivals", self.name)))
    }

    /// How many submissions closed clients may get through. Placement needs them all before the run.
    fn supply_for_clients(&self, series: &Series, platform: &Platform, seed: u64) -> Result<usize, Problem> {
        const SAMPLES: u32 = 16;
        let Series {
            arrivals: Arrivals::Clients { count, think },
            count: None,
            duration: Some(duration),
            ..
        } = series
        else {
            return Ok(series.count.unwrap_or(0));
        };
        let clients = f64::from(*count.at(Time::ZERO));
        let mut samples = Vec::new();
        for number in 0..SAMPLES {
            let workflow = self.draw(seed, &format!("{}#{number}", self.name))?;
            samples.push(LeastWork::of(&workflow, self.overhead, platform));
        }
        let lower_quartile = |seconds: fn(&LeastWork) -> f64| {
            let mut values = Vec::from_iter(samples.iter().map(seconds));
            values.sort_by(f64::total_cmp);
            values[values.len() / 4]
        };
        let chain = lower_quartile(|least| least.chain_seconds);
        let spread = lower_quartile(|least| least.spread_seconds);
        // Most noisy tasks are quicker than their estimate: this is the median factor.
        let noise = 1.0 / libm::sqrt(1.0 + self.noise * self.noise);
        let rate = (clients / (chain * noise + think.mean().seconds())).min(1.0 / (spread * noise));
        // The margin is for lucky draws. A run that uses it all up says so.
        let supply = (2.0 * rate * duration.seconds() + clients + f64::from(SAMPLES)) as usize;
        Ok(supply)
    }

    /// The number of tasks that it submits, on average.
    pub fn expected_tasks(&self) -> f64 {
        self.size() as f64 * self.arrivals.as_ref().map_or(1.0, Series::expected_count)
    }

    fn size(&self) -> usize {
        match &self.source {
            WorkflowSource::Listed(template) => template.workflow.tasks.len(),
            WorkflowSource::Generated(generator, _) => generator.tasks as usize,
        }
    }

    fn submission(&self, seed: u64, number: usize, start: Time) -> Result<Submission, Problem> {
        let name =
            if self.arrivals.is_some() { format!("{}#{number}", self.name) } else { self.name.clone() };
        let workflow = self.draw(seed, &name)?;
        let WorkflowSpec { deliver_to, overhead, noise, .. } = *self;
        let awaits_client = self.arrivals.as_ref().is_some_and(|series| series.arrivals.is_closed());
        Ok(Submission {
            targets: self.targets.draw(seed, &name),
            name,
            path: self.path.clone(),
            workflow,
            start,
            awaits_client,
            deliver_to,
            overhead,
            dispatch_time: self.dispatch_time,
            noise,
        })
    }

    fn draw(&self, seed: u64, name: &str) -> Result<Workflow, Problem> {
        match &self.source {
            WorkflowSource::Listed(template) => Ok(template.draw(seed, name)),
            WorkflowSource::Generated(generator, rules) => {
                let graph = generator.generate(&mut Stream::new(seed, &format!("workflow/{name}/graph")));
                let mut template = WorkflowTemplate::new(graph);
                template.apply(rules)?;
                if let Some(store) = self.default_store {
                    template.default_to_store(store);
                }
                Ok(template.draw(seed, name))
            }
        }
    }
}
