//! Steps the episodes of one or more environments in one call.

use cumulo_model::Time;
use cumulo_model::metric::{cloud, tenants};
use cumulo_sim::{Answer, Control, Question, Status};
use numpy::ndarray::ArrayViewD;
use numpy::{PyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::errors::{CumuloError, InputError, detached};
use crate::observations::{BOUND, Chains, Game, Sheet};
use crate::run::{Run, State};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reward {
    Makespan,
    Cost,
    CostAndPenalty,
    Flow,
    Latency,
    Sla,
    /// Python works it out.
    Own,
}

impl Reward {
    /// What has accrued since time 0. At the end it is what the metrics say.
    fn accrued(self, state: &mut State, time_scale: f64) -> PyResult<f64> {
        let outcome = if state.status == Status::Done { Some(state.outcome()?) } else { None };
        let metric = |metric| outcome.as_ref().map(|outcome| outcome.metrics.value(metric).unwrap_or(0.0));
        let totals = || state.simulation.totals();
        Ok(match self {
            Reward::Makespan => {
                metric(&cloud::MAKESPAN).unwrap_or(state.simulation.now().seconds()) / time_scale
            }
            Reward::Cost => metric(&cloud::COST).unwrap_or_else(|| totals().cost.0),
            Reward::CostAndPenalty => {
                let at_end = metric(&cloud::COST).zip(metric(&tenants::PENALTY));
                let (cost, penalty) = at_end.unwrap_or_else(|| {
                    let totals = totals();
                    (totals.cost.0, totals.penalty.0)
                });
                cost + penalty
            }
            Reward::Flow => totals().workflow_seconds / time_scale,
            Reward::Latency => totals().query_seconds / time_scale,
            Reward::Sla => metric(&tenants::SLA_BREACHES).unwrap_or_else(|| totals().late as f64),
            Reward::Own => 0.0,
        })
    }
}

#[derive(Default)]
struct Member {
    run: Option<Py<Run>>,
    /// What its rewards so far add up to, less the sign.
    paid: f64,
    chains: Chains,
    /// It has just been reset, so the next step of a batch passes it by.
    is_fresh: bool,
}

/// How one member's step went.
#[derive(Clone, Copy, Default)]
struct Step {
    reward: f64,
    terminated: bool,
    truncated: bool,
    invalid: bool,
}

/// The runs behind an environment or a vector of them, with their latest observations.
#[pyclass(module = "cumulo._native")]
pub(crate) struct Episodes {
    game: Game,
    reward: Reward,
    time_scale: f64,
    members: Vec<Member>,
    /// Each array's name, and its shape with or without the members' axis.
    layout: Vec<(Py<PyString>, Vec<usize>)>,
    arrays: [Vec<f32>; 4],
    masks: Vec<i8>,
}

/// The game that a run at its first decision offers. Without any decision, its VMs stand for its workers.
fn game_of(state: &State, window: usize) -> Game {
    let platform = state.simulation.platform();
    match (state.study.controls.first(), state.simulation.question()) {
        (Some(&Control::Autoscaler(group)), _) => {
            Game::Autoscale { max: platform.groups()[group].count as usize }
        }
        (_, Some(Question::Query(_, cluster))) => Game::Dispatch { workers: cluster.workers.len() },
        (Some(Control::Dispatcher), _) => Game::Dispatch { workers: platform.vms().len() },
        _ => Game::Schedule { window, vms: platform.vms().len() },
    }
}

impl Episodes {
    fn observe(&mut self, position: usize, state: &State) {
        let count = self.members.len();
        let arrays = self.arrays.each_mut().map(|array| {
            let length = array.len() / count;
            let part = &mut array[position * length..][..length];
            part.fill(0.0);
            part
        });
        let mask = &mut self.masks[position * self.game.actions()..][..self.game.actions()];
        mask.fill(0);
        let sheet = &mut Sheet { arrays, mask, time_scale: self.time_scale };
        self.game.observe(&state.simulation, &mut self.members[position].chains, sheet);
    }

    fn act(&mut self, position: usize, action: i64) -> PyResult<Step> {
        if std::mem::take(&mut self.members[position].is_fresh) {
            return Ok(Step::default());
        }
        let run = self.members[position]
            .run
            .take()
            .ok_or_else(|| CumuloError::new_err("call `reset` before `step`"))?;
        let step = run.get().with(|state| self.play(position, action, state))?;
        if !(step.terminated || step.truncated) {
            self.members[position].run = Some(run);
        }
        Ok(step)
    }

    fn play(&mut self, position: usize, action: i64, state: &mut State) -> PyResult<Step> {
        let actions = self.game.actions();
        let allowed = usize::try_from(action)
            .is_ok_and(|action| action < actions && self.masks[position * actions + action] == 1);
        let instant = state.simulation.now();
        if let Some(answer) = self.game.answer(action, allowed, &state.simulation) {
            state.answer(answer)?;
            state.advance(Time::NEVER)?;
            // To wait is to wait with all that is ready.
            while answer == Answer::Wait
                && state.status == Status::Decide
                && state.simulation.now() == instant
            {
                state.answer(Answer::Wait)?;
                state.advance(Time::NEVER)?;
            }
        }
        self.observe(position, state);
        let accrued = self.reward.accrued(state, self.time_scale)?;
        let reward = std::mem::replace(&mut self.members[position].paid, accrued) - accrued;
        let is_done = state.status == Status::Done;
        let truncated = is_done && !state.outcome()?.unfinished.is_empty();
        Ok(Step { reward, terminated: is_done && !truncated, truncated, invalid: !allowed })
    }
}

type Observed<'py> = (Bound<'py, PyDict>, Bound<'py, PyArray1<i8>>);
type Flags<'py> = Bound<'py, PyArray1<bool>>;

#[pymethods]
impl Episodes {
    /// For runs like `probe`. Without a `count` there is one, and its arrays have no axis for the members.
    #[new]
    fn new(
        py: Python,
        probe: &Run,
        window: usize,
        reward: &str,
        time_scale: f64,
        count: Option<usize>,
    ) -> PyResult<Episodes> {
        let game =
            detached(py, || probe.with(|state| state.advance(Time::NEVER).map(|()| game_of(state, window))))?;
        let reward = match reward {
            "makespan" => Reward::Makespan,
            "cost" if matches!(game, Game::Autoscale { .. }) => Reward::CostAndPenalty,
            "cost" => Reward::Cost,
            "flow" => Reward::Flow,
            "latency" => Reward::Latency,
            "sla" => Reward::Sla,
            _ => Reward::Own,
        };
        let members: Vec<Member> = (0..count.unwrap_or(1)).map(|_| Member::default()).collect();
        let mut arrays: [Vec<f32>; 4] = Default::default();
        let mut layout = Vec::new();
        for ((name, shape), array) in game.layout().into_iter().zip(&mut arrays) {
            let shape: Vec<usize> = count.into_iter().chain(shape).collect();
            *array = vec![0.0; shape.iter().product()];
            layout.push((PyString::intern(py, name).unbind(), shape));
        }
        Ok(Episodes {
            game,
            reward,
            time_scale,
            masks: vec![0; members.len() * game.actions()],
            members,
            layout,
            arrays,
        })
    }

    /// The shape of each of one member's arrays, their bound, and the number of actions.
    fn spaces(&self) -> (Vec<(&'static str, Vec<usize>)>, f64, usize) {
        (self.game.layout(), BOUND, self.game.actions())
    }

    /// Gives a member a run, which has `paid` so much, and takes that to its next decision.
    fn begin(
        &mut self,
        py: Python,
        position: usize,
        run: Py<Run>,
        paid: f64,
        is_fresh: bool,
    ) -> PyResult<()> {
        let window = if let Game::Schedule { window, .. } = self.game { window } else { 0 };
        self.members[position] = Member::default();
        detached(py, || {
            run.get().with(|state| {
                state.advance(Time::NEVER)?;
                let is_idle = state.status == Status::Done && matches!(self.game, Game::Dispatch { .. });
                if game_of(state, window) != self.game && !is_idle {
                    return Err(InputError::new_err(
                        "an episode cannot have another number of VMs or workers than its environment",
                    ));
                }
                self.observe(position, state);
                Ok(())
            })
        })?;
        self.members[position] =
            Member { run: Some(run), paid, is_fresh, ..std::mem::take(&mut self.members[position]) };
        Ok(())
    }

    fn paid(&self, position: usize) -> f64 {
        self.members[position].paid
    }

    /// The latest observations, and the masks in a row.
    fn observed<'py>(&self, py: Python<'py>) -> PyResult<Observed<'py>> {
        let observation = PyDict::new(py);
        for ((name, shape), array) in self.layout.iter().zip(&self.arrays) {
            let view =
                ArrayViewD::from_shape(shape.as_slice(), array).expect("the array was made for this shape");
            observation.set_item(name, PyArray::from_array(py, &view))?;
        }
        Ok((observation, PyArray1::from_slice(py, &self.masks)))
    }

    /// Steps the only member. Returns what it sees, its reward, and whether it has terminated, been truncated or misplayed.
    fn step<'py>(
        &mut self,
        py: Python<'py>,
        action: i64,
    ) -> PyResult<(Observed<'py>, f64, bool, bool, bool)> {
        let Step { reward, terminated, truncated, invalid } = detached(py, || self.act(0, action))?;
        Ok((self.observed(py)?, reward, terminated, truncated, invalid))
    }

    /// As `step`, for every member. The last part lists those that have ended.
    #[allow(clippy::type_complexity, reason = "Python unpacks it at once")]
    fn step_all<'py>(
        &mut self,
        py: Python<'py>,
        actions: PyReadonlyArray1<i64>,
    ) -> PyResult<(Observed<'py>, Bound<'py, PyArray1<f64>>, [Flags<'py>; 3], Vec<usize>)> {
        let actions = actions.as_array().to_vec();
        if actions.len() != self.members.len() {
            return Err(PyValueError::new_err(format!(
                "{} actions were given for {} environments",
                actions.len(),
                self.members.len()
            )));
        }
        let steps: Vec<Step> = detached(py, || {
            (0..).zip(actions).map(|(position, action)| self.act(position, action)).collect()
        })?;
        let flags = |flag: fn(&Step) -> bool| PyArray1::from_iter(py, steps.iter().map(flag));
        let ended =
            (0..steps.len()).filter(|&position| steps[position].terminated || steps[position].truncated);
        Ok((
            self.observed(py)?,
            PyArray1::from_iter(py, steps.iter().map(|step| step.reward)),
            [flags(|step| step.terminated), flags(|step| step.truncated), flags(|step| step.invalid)],
            ended.collect(),
        ))
    }
}
