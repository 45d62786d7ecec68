//! Multi-objective HEFT, after Durillo and Prodan (2014): a front of plans that trade time against cost.

use cumulo_model::outcome::{Axis, Figure, Outcome, Plot, Series, Table};
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::Submission;
use cumulo_model::{Problem, Time, interrupt};
use cumulo_sim::workflow::{Plan, PlanView, Repair, Scheduler};
use schemars::JsonSchema;
use serde::Deserialize;

use super::heft;
use super::limits::{Aim, KEEP_TO_PLAN, check_size};
use super::planning::{Market, Offer, Placing, Pools, RentalPlan, comparable};

pub(super) const DEFAULT_PLANS: usize = 10;
/// Plans kept times the square of the tasks, since each step copies its plans.
const MAX_WORK: usize = 1_000_000_000;
/// The chart shows the fronts of so many workflows.
const MAX_CHARTED: usize = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// The longest that each workflow may take from its start, such as `2 h`. Default: the workflow's own `deadline`.
    deadline: Option<Duration>,
    /// How many plans to keep. Default: 10.
    k: Option<usize>,
}

/// One plan of a front, as it fared in a rehearsal.
#[derive(Clone, Copy)]
struct Point {
    time: Duration,
    cost: Money,
    is_chosen: bool,
}

#[derive(Clone)]
struct Moheft {
    aim: Aim,
    keep: usize,
    /// Each workflow's first front, if tables are wanted.
    fronts: Vec<(String, Vec<Point>)>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    let keep = parameters.k.unwrap_or(DEFAULT_PLANS);
    if !(2..=1000).contains(&keep) {
        return Err(Problem::new("`k` must be from 2 to 1,000"));
    }
    Ok(Box::new(Moheft { aim: Aim { deadline: parameters.deadline }, keep, fronts: Vec::new() }))
}

/// A kept plan with one more task.
#[derive(Clone, Copy)]
struct Extension {
    finish: Time,
    cost: Money,
    plan: usize,
    offer: Offer,
}

/// At most `keep` plans that none beats in both planned time and cost, the quickest first.
pub(super) fn front<'a>(market: &'a Market<'a>, keep: usize) -> Result<Vec<Plan>, Problem> {
    check_size(market.view, "moheft", (MAX_WORK / keep).isqrt())?;
    let mut plans = vec![RentalPlan::new(market, Placing::Append)];
    for task in heft::order(market.view, market.pools) {
        interrupt::poll();
        let mut extensions = Vec::new();
        for (position, plan) in plans.iter().enumerate() {
            extensions.extend(plan.offers(task, plan.places()).map(|offer| Extension {
                finish: plan.finish().max(offer.candidate.done),
                cost: plan.cost() + offer.cost,
                plan: position,
                offer,
            }));
        }
        let extend = |Extension { plan, offer, .. }| {
            let mut plan = plans[plan].clone();
            plan.book(task, offer);
            plan
        };
        plans = least_crowded(unbeaten(extensions), keep).into_iter().map(extend).collect();
    }
    Ok(plans.iter().map(RentalPlan::to_plan).collect())
}

/// By rising time. Of those that tie in both, the one whose task ends first stays.
fn unbeaten(mut extensions: Vec<Extension>) -> Vec<Extension> {
    extensions.sort_by_key(|each| (each.finish, comparable(each.cost.0), each.offer.candidate.done));
    let mut least = u64::MAX;
    extensions.retain(|each| {
        let cost = comparable(each.cost.0);
        let is_cheaper = cost < least;
        least = least.min(cost);
        is_cheaper
    });
    extensions
}

/// Both ends of a front, and the points whose neighbours are furthest apart.
fn least_crowded(front: Vec<Extension>, keep: usize) -> Vec<Extension> {
    if front.len() <= keep {
        return front;
    }
    let gap = |from: usize, to: usize| {
        [front[to].finish.nanos_since(front[from].finish) as f64, (front[from].cost - front[to].cost).0]
    };
    let whole = gap(0, front.len() - 1);
    let distance = |at: usize| {
        let [time, cost] = gap(at - 1, at + 1);
        time / whole[0] + cost / whole[1]
    };
    let mut kept: Vec<usize> = (1..front.len() - 1).collect();
    kept.sort_by(|&one, &other| distance(other).total_cmp(&distance(one)));
    kept.truncate(keep - 2);
    kept.extend([0, front.len() - 1]);
    kept.sort_unstable();
    kept.into_iter().map(|at| front[at]).collect()
}

impl Scheduler for Moheft {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let pools = Pools::new(view);
        let mut plans = front(&Market::new(view, &pools), self.keep)?;
        let terms = self.aim.terms(view);
        let rehearsed =
            plans.iter().enumerate().filter_map(|(at, plan)| Some((at, view.rehearse(plan).ok()?)));
        let rehearsed: Vec<_> = rehearsed.map(|(at, trial)| (at, trial.finish, trial.cost)).collect();
        let rank = |&&(_, finish, cost): &&(usize, Time, Money)| match (terms.deadline, terms.budget) {
            (None, Some(budget)) => {
                [if cost.exceeds(budget) { comparable(cost.0) } else { 0 }, finish.nanos()]
            }
            _ => [terms.lateness(finish).0, comparable(cost.0)],
        };
        // If none can be carried out, the run is left to say why.
        let chosen = rehearsed.iter().min_by_key(rank).map_or(0, |trial| trial.0);
        if view.wants_details() && view.is_first_plan() {
            let point = |&(at, finish, cost): &(usize, Time, Money)| Point {
                time: Duration::between(terms.start, finish),
                cost,
                is_chosen: at == chosen,
            };
            self.fronts.push((view.submission().name.clone(), rehearsed.iter().map(point).collect()));
        }
        Ok(Some(plans.swap_remove(chosen)))
    }

    fn repair(&self, _: &Submission) -> Repair {
        KEEP_TO_PLAN
    }

    fn report(&mut self, outcome: &mut Outcome) {
        if self.fronts.is_empty() {
            return;
        }
        let mut table = Table::new("front", &["workflow", "time_s", "cost_usd", "chosen"]);
        let mut chosen = Series { name: "chosen".to_owned(), points: Vec::new() };
        let mut series = Vec::new();
        for (name, points) in &self.fronts {
            for point in points {
                let is_chosen = u64::from(point.is_chosen);
                table.push([name.as_str().into(), point.time.into(), point.cost.0.into(), is_chosen.into()]);
            }
            if series.len() < MAX_CHARTED {
                let place = |point: &Point| (point.time.seconds(), point.cost.0);
                chosen.points.extend(points.iter().filter(|point| point.is_chosen).map(place));
                series.push(Series { name: name.clone(), points: points.iter().map(place).collect() });
            }
        }
        series.push(chosen);
        outcome.tables.push(table);
        outcome.figures.push(Figure {
            title: "The front of plans, each simulated".to_owned(),
            x: Axis::linear("time (s)"),
            y: Axis::linear("cost ($)"),
            plot: Plot::Scatter(series, Vec::new()),
        });
    }
}
