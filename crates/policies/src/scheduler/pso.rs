//! Particle swarm optimisation of leases and plan together, after Rodriguez and Buyya (2014).

use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Problem, Time, interrupt};
use cumulo_sim::workflow::{Plan, Scheduler};
use schemars::JsonSchema;
use serde::Deserialize;

use super::heft;
use super::limits::{Aim, ForDeadline};
use super::planning::{Market, Place, Placing, RentalPlan, comparable, lateness};

const INERTIA: f64 = 0.5;
/// Towards a particle's own best, and towards the swarm's.
const PULL: f64 = 2.0;
/// Particles times rounds times tasks, which is about half a minute's work.
const MAX_STEPS: usize = 100_000_000;
/// A run may plan again after every fault, so those plans get this many times fewer rounds.
const LESS_WHEN_REPLANNING: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// The longest that each workflow may take from its start, such as `2 h`. Default: the workflow's own `deadline`.
    deadline: Option<Duration>,
    /// The size of the swarm. Default: 100.
    particles: Option<usize>,
    /// How often each particle is judged. Default: 100.
    rounds: Option<usize>,
}

#[derive(Clone, Copy)]
struct Swarm {
    particles: usize,
    rounds: usize,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    let swarm =
        Swarm { particles: parameters.particles.unwrap_or(100), rounds: parameters.rounds.unwrap_or(100) };
    if !(1..=10_000).contains(&swarm.particles) || swarm.rounds == 0 {
        return Err(Problem::new("`particles` must be from 1 to 10,000, and `rounds` at least 1"));
    }
    fn planner<F: for<'a> Fn(&'a Market<'a>, Time) -> Result<Plan, Problem>>(plan: F) -> F {
        plan
    }
    let plan = planner(move |market, due| swarm.plan(market, due));
    Ok(Box::new(ForDeadline { aim: Aim { deadline: parameters.deadline }, plan }))
}

/// A VM of the pool that particles choose from.
#[derive(Clone, Copy)]
enum Choice {
    Placed(Place),
    Fresh { kind: usize },
}

/// In time beats late. Then the cheaper wins, or the less late.
type Fitness = (Duration, u64);

struct Particle {
    /// For each task in order, a point whose whole part is a choice.
    position: Vec<f64>,
    velocity: Vec<f64>,
    best: (Fitness, Vec<f64>),
}

struct Decoder<'a> {
    empty: RentalPlan<'a>,
    order: Vec<TaskId>,
    pool: Vec<Choice>,
}

impl<'a> Decoder<'a> {
    fn new(market: &'a Market<'a>) -> Decoder<'a> {
        let mut widths = vec![0; market.least.len()];
        market.levels().iter().for_each(|&level| widths[level] += 1);
        let width = widths.into_iter().max().unwrap_or(1);
        let empty = RentalPlan::new(market, Placing::Append);
        let choices = |place| match empty.fresh_kind(place) {
            Some((kind, count)) => vec![Choice::Fresh { kind }; count.min(width)],
            None => vec![Choice::Placed(place)],
        };
        let pool = empty.places().flat_map(choices).collect();
        Decoder { empty, order: heft::order(market.view, market.pools), pool }
    }

    /// A task whose VM may not run it goes where it ends first.
    fn decode(&self, position: &[f64]) -> RentalPlan<'a> {
        let mut plan = self.empty.clone();
        let mut pool = self.pool.clone();
        for (&task, &point) in self.order.iter().zip(position) {
            let choice = &mut pool[(point as usize).min(self.pool.len() - 1)];
            let place = match *choice {
                Choice::Placed(place) => Some(place),
                Choice::Fresh { kind } => plan.fresh(kind),
            };
            let chosen = plan.offers(task, place.into_iter()).next();
            if let Some(offer) = chosen {
                *choice = Choice::Placed(offer.place);
            }
            let offer = chosen.unwrap_or_else(|| plan.best_offer(task, |offer| offer.candidate.done));
            plan.book(task, offer);
        }
        plan
    }
}

impl Swarm {
    fn plan<'a>(self, market: &'a Market<'a>, due: Time) -> Result<Plan, Problem> {
        let view = market.view;
        let tasks = market.least.len();
        if self.particles.saturating_mul(self.rounds).saturating_mul(tasks) > MAX_STEPS {
            return Err(Problem::new(format!(
                "`pso` takes at most {MAX_STEPS} steps, which are particles times rounds times the {tasks} tasks"
            ))
            .help("lower `particles` or `rounds`, or use `prolis`"));
        }
        let decoder = Decoder::new(market);
        let fitness = |position: &[f64]| {
            let plan = decoder.decode(position);
            (lateness(view.now(), plan.finish(), due), comparable(plan.cost().0))
        };
        let range = decoder.pool.len() as f64;
        let mut random = view.stream();
        let mut particles = Vec::from_iter((0..self.particles).map(|_| {
            let position: Vec<f64> = (0..tasks).map(|_| random.uniform() * range).collect();
            let velocity = position.iter().map(|point| (random.uniform() * range - point) / 2.0).collect();
            Particle { best: (fitness(&position), position.clone()), position, velocity }
        }));
        let mut best = particles
            .iter()
            .map(|particle| &particle.best)
            .min_by_key(|best| best.0)
            .cloned()
            .unwrap_or_default();
        for _ in 1..self.rounds.div_ceil(if view.is_first_plan() { 1 } else { LESS_WHEN_REPLANNING }) {
            interrupt::poll();
            for Particle { position, velocity, best: own } in &mut particles {
                for task in 0..tasks {
                    velocity[task] = INERTIA * velocity[task]
                        + PULL * random.uniform() * (own.1[task] - position[task])
                        + PULL * random.uniform() * (best.1[task] - position[task]);
                    position[task] = (position[task] + velocity[task]).clamp(0.0, range);
                }
                let fitness = fitness(position);
                for known in [own, &mut best].into_iter().filter(|known| fitness < known.0) {
                    *known = (fitness, position.clone());
                }
            }
        }
        Ok(decoder.decode(&best.1).to_plan())
    }
}
