//! A run that Python steps through.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, TryLockError};

use cumulo_lab::{RunOptions, StartOptions};
use cumulo_model::Time;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_sim::tenancy::WorkerId;
use cumulo_sim::{Answer, Question, Simulation, Status};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Study;
use super::answers::{Answers, Pickled, pickled, unpickled};
use crate::errors::{CumuloError, PolicyError, detached};
use crate::finished::Finished;
use crate::policies::{forking, free_workers};
use crate::views;

#[derive(Clone)]
pub(crate) struct State {
    pub study: Arc<Study>,
    pub simulation: Simulation,
    /// What its latest step returned.
    pub status: Status,
    /// Whether it has been stepped since it began or was last answered.
    has_stepped: bool,
    answers: Answers,
    outcome: Option<Arc<Outcome>>,
}

impl State {
    /// Runs to the next question, to the end of the instant `until`, or to the end.
    pub fn advance(&mut self, until: Time) -> PyResult<()> {
        self.has_stepped = true;
        loop {
            self.status =
                self.simulation.step(until, &mut []).map_err(|error| self.study.source.error(error))?;
            if self.status != Status::Advanced
                || self.simulation.next_instant().is_some_and(|next| next > until)
            {
                return Ok(());
            }
        }
    }

    pub fn answer(&mut self, answer: Answer) -> PyResult<()> {
        self.simulation.answer(answer).map_err(|refusal| PolicyError::new_err(refusal.to_string()))?;
        self.answers.push(answer);
        self.has_stepped = false;
        Ok(())
    }

    /// The results if it ended now.
    pub fn outcome(&mut self) -> PyResult<Arc<Outcome>> {
        if let Some(outcome) = &self.outcome {
            return Ok(outcome.clone());
        }
        let Study { source, scenario, registry, .. } = &*self.study;
        let finished = cumulo_lab::finish(self.simulation.clone(), scenario, registry, &mut []);
        let outcome = Arc::new(finished.map_err(|error| source.error(error))?);
        self.outcome = (self.status == Status::Done).then(|| outcome.clone());
        Ok(outcome)
    }

    /// The sizes that a group may have.
    pub fn sizes(platform: &Platform, group: GroupId) -> RangeInclusive<u32> {
        let group = &platform.groups()[group];
        group.autoscale.as_ref().map_or(0, |autoscale| autoscale.min.min(group.count))..=group.count
    }
}

/// What `cumulo.Simulation` wraps.
#[pyclass(frozen, module = "cumulo._native")]
pub(crate) struct Run(Mutex<State>);

/// The subject, the options and, for a query, the workers.
type Decision = (Py<PyAny>, Vec<u32>, Vec<views::Worker>);

impl Run {
    pub fn start(study: &Arc<Study>, seed: Option<u64>) -> PyResult<Run> {
        let options = StartOptions { seed, controls: study.controls.clone(), ..StartOptions::default() };
        let started = cumulo_lab::start(&study.scenario, &study.registry, &options);
        Ok(Run(Mutex::new(State {
            study: study.clone(),
            simulation: started.map_err(|error| study.source.error(error))?,
            status: Status::Advanced,
            has_stepped: false,
            answers: Answers::default(),
            outcome: None,
        })))
    }

    /// A step that is left by unwinding poisons the lock, and rightly so: the run is then halfway through an instant.
    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> PyResult<T>) -> PyResult<T> {
        match self.0.try_lock() {
            Ok(mut state) => change(&mut state),
            Err(TryLockError::WouldBlock) => {
                Err(CumuloError::new_err("this simulation is in the middle of another call"))
            }
            Err(TryLockError::Poisoned(_)) => Err(CumuloError::new_err(
                "this simulation was interrupted, or its policy raised, so it cannot go on",
            )),
        }
    }
}

#[pymethods]
impl Run {
    fn advance(&self, py: Python, until: Option<f64>) -> PyResult<()> {
        let until = until.map_or(Time::NEVER, |seconds| Time::ZERO + Duration::from_seconds(seconds));
        detached(py, || self.with(|state| state.advance(until)))
    }

    fn decision(&self, py: Python) -> PyResult<Option<Decision>> {
        self.with(|State { study, simulation, .. }| {
            Ok(Some(match simulation.question() {
                Some(Question::Task(task, free)) => {
                    let subject = views::ReadyTask::new(py, &task, &study.names)?.into_py_any(py)?;
                    (subject, free.iter().map(|vm| vm.0).collect(), Vec::new())
                }
                Some(Question::Query(id, cluster)) => {
                    let subject = views::Query::new(id, cluster, &study.names).into_py_any(py)?;
                    (
                        subject,
                        free_workers(id, cluster).map(|worker| worker.0).collect(),
                        views::Worker::all(cluster),
                    )
                }
                Some(Question::Scale(group, view)) => {
                    let sizes = State::sizes(simulation.platform(), group).collect();
                    (views::Group::new(&view).into_py_any(py)?, sizes, Vec::new())
                }
                _ => return Ok(None),
            }))
        })
    }

    fn answer(&self, option: &Bound<PyAny>) -> PyResult<()> {
        let refusal = || PolicyError::new_err(format!("{option:?} is not among the options"));
        let number: Option<u32> = option.extract().map_err(|_| refusal())?;
        self.with(|state| {
            let answer = match (state.simulation.question(), number) {
                (Some(Question::Scale(group, _)), _) => {
                    let sizes = State::sizes(state.simulation.platform(), group);
                    Answer::Size(number.filter(|size| sizes.contains(size)).ok_or_else(refusal)?)
                }
                (Some(Question::Task(..)), Some(vm)) => Answer::Vm(VmId(vm)),
                (_, Some(worker)) => Answer::Worker(WorkerId(worker)),
                (_, None) => Answer::Wait,
            };
            state.answer(answer)
        })
    }

    fn now(&self) -> PyResult<f64> {
        self.with(|state| Ok(state.simulation.now().seconds()))
    }

    fn seed(&self) -> PyResult<u64> {
        self.with(|state| Ok(state.simulation.seed()))
    }

    fn is_done(&self) -> PyResult<bool> {
        self.with(|state| Ok(state.status == Status::Done))
    }

    fn totals<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let totals = self.with(|state| Ok(state.simulation.totals()))?;
        let named = PyDict::new(py);
        named.set_item("now_s", self.now()?)?;
        named.set_item("cost_usd", totals.cost.0)?;
        named.set_item("penalty_usd", totals.penalty.0)?;
        named.set_item("tasks_completed", totals.tasks_completed)?;
        named.set_item("queries_completed", totals.queries_completed)?;
        named.set_item("sla_breaches", totals.late)?;
        named.set_item("waiting", totals.waiting)?;
        Ok(named)
    }

    fn fork(&self, py: Python) -> PyResult<Run> {
        // A policy that cannot be copied unwinds no further than `detached`, and so leaves this run as it was.
        let state = self.with(|state| detached(py, move || Ok(forking(|| state.clone()))))?;
        Ok(Run(Mutex::new(state)))
    }

    /// The results if it ended now, without tables.
    fn finished(&self, py: Python) -> PyResult<Finished> {
        self.with(|state| {
            let outcome = detached(py, || state.outcome())?;
            Ok(Finished { study: state.study.clone(), outcome, seed: state.simulation.seed(), details: None })
        })
    }

    /// Plays a run that is done again, this time with tables.
    fn replayed(&self, py: Python) -> PyResult<Finished> {
        let (study, seed, answers) =
            self.with(|state| Ok((state.study.clone(), state.simulation.seed(), state.answers.to_vec())))?;
        detached(py, || {
            study.run(
                RunOptions {
                    seed: Some(seed),
                    replay: Some((&study.controls, &answers)),
                    ..RunOptions::default()
                },
                true,
            )
        })
    }

    /// Its answers and, if it has been stepped since the last, the nanosecond that it has reached.
    fn history(&self) -> PyResult<(Vec<Pickled>, Option<u64>)> {
        self.with(|state| {
            let reached = state.has_stepped.then(|| state.simulation.now().nanos());
            Ok((state.answers.to_vec().into_iter().map(pickled).collect(), reached))
        })
    }

    /// Takes a run that has just been started to where another's history ends.
    fn restore(&self, py: Python, answers: Vec<Pickled>, reached: Option<u64>) -> PyResult<()> {
        detached(py, || {
            self.with(|state| {
                for answer in answers {
                    state.advance(Time::NEVER)?;
                    state.answer(unpickled(answer))?;
                }
                reached.map_or(Ok(()), |nanos| state.advance(Time::from_nanos(nanos)))
            })
        })
    }
}
