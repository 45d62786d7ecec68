//! Asking the partitioner, and checking what it answers.

use std::sync::Arc;

use cumulo_model::hybrid::{Instance, Loads, Obstacle, Overheads, Plan, PlanFailure, PlanOf, QueryId, Side};
use cumulo_model::units::Duration;
use cumulo_model::{Id, IdVec, KeyPath, Time};

use super::forecast::Forecast;
use super::{Arrival, Partitioner, Proof, Rehearsed};
use crate::RunError;

/// The sides that the queries have been given so far.
#[derive(Clone)]
pub(super) struct Placing {
    partitioner: Box<dyn Partitioner>,
    pub rehearsed: Option<Rehearsed>,
    overheads: Overheads,
    forecast: Forecast,
    pub plan: PlanOf<Arc<Instance>>,
    /// What kept each query private, at the time when it was placed.
    pub obstacles: IdVec<QueryId, Option<Obstacle>>,
    pub proof: Option<Proof>,
}

impl Placing {
    pub fn new(
        instance: &Instance,
        overheads: Overheads,
        partitioner: Box<dyn Partitioner>,
        rehearsed: Option<Rehearsed>,
    ) -> Placing {
        let obstacles = IdVec::filled(instance.queries.len(), Some(Obstacle::NotChosen));
        Placing {
            partitioner,
            rehearsed,
            overheads,
            forecast: Forecast::default(),
            plan: Plan::all_private(instance).into_owned(),
            obstacles,
            proof: None,
        }
    }

    /// Why the partitioner's first plan was replaced, if it was.
    pub fn first_failure(&self) -> Option<PlanFailure> {
        self.rehearsed.as_ref()?.first_failure
    }

    /// Places every query at once.
    pub fn place_all(&mut self) -> Result<(), RunError> {
        let instance = &*Arc::clone(self.plan.instance());
        let path = KeyPath::new("policies").key("partitioner");
        let partition = match &self.rehearsed {
            Some(rehearsed) => rehearsed.partition.clone(),
            None => self.partitioner.partition(instance).map_err(|problem| problem.or_at(path))?,
        };
        for query in partition.public {
            if query.index() >= instance.queries.len() || !instance.is_movable(query) {
                return Err(RunError::Policy(format!(
                    "the partitioner sent query {} public, which may not go",
                    query.0
                )));
            }
            self.plan.put(query, Side::Public);
        }
        let obstacle = |query| match self.plan.obstacle(query) {
            Some(Obstacle::NotChosen) if self.first_failure().is_some() => Some(Obstacle::Overheads),
            other => other,
        };
        self.obstacles = instance.queries.ids().map(obstacle).collect();
        self.proof = partition.proof;
        self.check_limits()
    }

    /// Places a query that has just arrived.
    pub fn place(&mut self, id: QueryId, backlog: Loads, now: Time) -> Result<(), RunError> {
        let instance = &*Arc::clone(self.plan.instance());
        let query = &instance.queries[id];
        let now_ms = Duration::between(Time::ZERO, now).0 / 1_000_000;
        let forecast = self.forecast.with(
            query,
            self.plan.missing_items(id),
            now_ms,
            backlog.public_ms,
            &self.overheads,
        );
        let private_end =
            now_ms.max(self.overheads.private_boot_ms) + backlog.private_ms + query.loads().private_ms;
        let arrival = Arrival {
            query,
            extra: self.plan.extra_spend(id),
            spent: self.plan.spend(),
            limits: instance.limits,
            backlog,
            holds_with_overheads: forecast.end() < private_end
                && forecast.cost(&self.overheads) <= instance.limits.micro_dollars
                && self.rehearsed.as_ref().is_none_or(|plan| forecast.cost(&self.overheads) < plan.allowance)
                && forecast.stored <= self.overheads.capacity,
        };
        if instance.is_movable(id) && self.partitioner.place(&arrival) == Side::Public {
            self.plan.put(id, Side::Public);
            self.forecast = forecast;
        }
        self.obstacles[id] = match self.plan.obstacle(id) {
            Some(Obstacle::NoGain | Obstacle::NotChosen) if !arrival.sooner_in_public() => {
                Some(Obstacle::NoGain)
            }
            Some(Obstacle::NoGain | Obstacle::NotChosen) if !arrival.holds_with_overheads => {
                Some(Obstacle::Overheads)
            }
            Some(Obstacle::NoGain) => Some(Obstacle::NotChosen),
            other => other,
        };
        self.check_limits()
    }

    pub fn failure(&self) -> Option<String> {
        self.partitioner.failure()
    }

    fn check_limits(&self) -> Result<(), RunError> {
        let spend = self.plan.spend();
        if spend.fits(self.plan.instance().limits) || self.partitioner.ignores_limits() {
            return Ok(());
        }
        let money = spend.money();
        let cells = spend.cells;
        Err(RunError::Policy(format!(
            "the partitioner's plan is over the limits, at {money} and {cells} sensitive cells"
        )))
    }
}
