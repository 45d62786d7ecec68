//! A scenario that is ready to run, and its runs.

mod answers;
mod stepped;

use std::sync::{Arc, Mutex};

use cumulo_formats::Files;
use cumulo_lab::{RunOptions, explain};
use cumulo_model::Problem;
use cumulo_model::scenario::Scenario;
use cumulo_policies::Registry;
use cumulo_report::RunRecorder;
use cumulo_sim::Control;
use pyo3::prelude::*;

pub(crate) use stepped::{Run, State};

use crate::document::Source;
use crate::errors::{detached, input_error};
use crate::finished::{Details, Finished};
use crate::policies::{self, Described};
use crate::views::Names;

/// What all runs of one scenario share.
pub(crate) struct Study {
    pub source: Source,
    pub files: Files,
    pub scenario: Scenario,
    pub registry: Registry,
    pub names: Names,
    /// The decisions that the caller makes.
    pub controls: Vec<Control>,
}

impl Study {
    fn run(self: &Arc<Study>, options: RunOptions, has_tables: bool) -> PyResult<Finished> {
        let seed = options.seed.unwrap_or(self.scenario.seed);
        let mut details = None;
        let outcome = if has_tables {
            let scenario = Scenario { seed, ..self.scenario.clone() };
            let mut recorder = RunRecorder::new(&scenario);
            let observers = vec![recorder.observer()];
            let options = RunOptions {
                observers,
                audit: options.audit,
                replay: options.replay,
                ..RunOptions::default()
            };
            let explained = explain::run(&scenario, &self.registry, options);
            let (outcome, explanation) = explained.map_err(|error| self.source.error(error))?;
            let lacks_what_ifs = self.registry.before_building.is_none() && self.controls.is_empty();
            details = Some(Mutex::new(Details { scenario, explanation, recorder, lacks_what_ifs }));
            outcome
        } else {
            cumulo_lab::run(&self.scenario, &self.registry, options)
                .map_err(|error| self.source.error(error))?
        };
        Ok(Finished { study: self.clone(), outcome: Arc::new(outcome), seed, details })
    }
}

fn control(text: &str, scenario: &Scenario) -> Result<Control, Problem> {
    match text.split_once(':') {
        None if text == "scheduler" && scenario.workflows.is_empty() => {
            Err(Problem::new("the scenario has no `workflows` to schedule"))
        }
        None if text == "scheduler" => Ok(Control::Scheduler),
        None if text == "dispatcher" && scenario.tenancy.is_none() => {
            Err(Problem::new("the scenario has no `tenants` to dispatch for"))
        }
        None if text == "dispatcher" => Ok(Control::Dispatcher),
        Some(("autoscaler", group)) => scenario.platform.find_group(group).map(Control::Autoscaler),
        _ => Err(Problem::unknown("control", text, ["scheduler", "dispatcher", "autoscaler:GROUP"])),
    }
}

/// A scenario with its files read and its policies at hand.
#[pyclass(frozen, module = "cumulo._native")]
pub(crate) struct Prepared(Arc<Study>);

#[pymethods]
impl Prepared {
    /// With `copies`, each run gets its own copy of each Python policy.
    #[new]
    fn new(
        py: Python,
        source: &Source,
        policies: Vec<Described>,
        copies: bool,
        control: Option<&str>,
    ) -> PyResult<Prepared> {
        let registry = policies::registry(py, policies, copies)?;
        detached(py, || {
            let files = Files::default();
            let scenario =
                source.document.resolve(&files).map_err(|problem| source.problem(problem))?.scenario;
            let control = control.map(|text| self::control(text, &scenario)).transpose();
            let controls = Vec::from_iter(control.map_err(|problem| input_error(&problem, None))?);
            let names = Names::new(&scenario);
            Ok(Prepared(Arc::new(Study {
                source: source.clone(),
                files,
                scenario,
                registry,
                names,
                controls,
            })))
        })
    }

    /// Checks all that can be checked without running. Returns warnings.
    fn check(&self, py: Python) -> PyResult<Vec<String>> {
        let Study { source, scenario, registry, .. } = &*self.0;
        detached(py, || cumulo_lab::check(scenario, registry).map_err(|error| source.error(error)))?;
        Ok(cumulo_lab::warnings(scenario).collect())
    }

    fn run(&self, py: Python, seed: Option<u64>, audit: bool, tables: bool) -> PyResult<Finished> {
        detached(py, || self.0.run(RunOptions { seed, audit, ..RunOptions::default() }, tables))
    }

    fn start(&self, py: Python, seed: Option<u64>) -> PyResult<Run> {
        detached(py, || Run::start(&self.0, seed))
    }

    /// The position of a VM group's datacenter, and its own there.
    fn locate_group(&self, name: &str) -> PyResult<(u32, usize)> {
        let groups = self.0.scenario.platform.groups();
        let id = self.0.scenario.platform.find_group(name).map_err(|problem| input_error(&problem, None))?;
        let site = groups[id].datacenter;
        Ok((site.0, groups.iter().take(id.0 as usize).filter(|group| group.datacenter == site).count()))
    }
}
