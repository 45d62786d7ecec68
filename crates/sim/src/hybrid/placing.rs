//! Asking the partitioner, and checking what it answers.

use std::sync::Arc;

use cumulo_model::hybrid::{
    Instance, Loads, Obstacle, Overheads, Plan, PlanFailure, PlanOf, QueryId, Share, Side,
};
use cumulo_model::units::Duration;
use cumulo_model::{Id, IdVec, KeyPath, Time};

use super::forecast::Forecast;
use super::splitting::{may_split, split};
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
        self.proof = partition.proof;
        if may_split(&*self.partitioner, instance) {
            // It bounds only the plans of whole queries.
            self.proof = None;
            self.check_limits()?;
            if let Some(shares) = self.rehearsed.as_ref().and_then(|plan| plan.shares.as_ref()) {
                self.plan = Plan::with_shares(instance, shares).into_owned();
            } else if self.rehearsed.is_none() {
                let whole = Plan::with_shares(instance, self.plan.shares());
                self.plan = split(&mut *self.partitioner, whole).into_owned();
            }
        }
        let obstacle = |query| match self.plan.obstacle(query) {
            Some(Obstacle::NotChosen) if self.first_failure().is_some() => Some(Obstacle::Overheads),
            other => other,
        };
        self.obstacles = instance.queries.ids().map(obstacle).collect();
        self.check_limits()
    }

    /// Places a query that has just arrived.
    pub fn place(&mut self, id: QueryId, backlog: Loads, now: Time) -> Result<(), RunError> {
        let instance = &*Arc::clone(self.plan.instance());
        let query = &instance.queries[id];
        let now_ms = Duration::between(Time::ZERO, now).0 / 1_000_000;
        let forecast = self.forecast_with(id, Share::ALL, backlog, now_ms);
        let private_end = self.private_start(backlog, now_ms) + query.loads().private_ms;
        let arrival = Arrival {
            query,
            extra: self.plan.extra_spend(id),
            spent: self.plan.spend(),
            limits: instance.limits,
            backlog,
            holds_with_overheads: forecast.end() < private_end && self.can_afford(&forecast),
        };
        if instance.is_movable(id) {
            let goes = self.partitioner.place(&arrival) == Side::Public;
            let mut share = if goes { Share::ALL } else { Share::NONE };
            if query.division.is_some() && self.partitioner.splits_queries() {
                share = self.split_or(share, id, backlog, now_ms);
            }
            if share > Share::NONE {
                self.forecast = self.forecast_with(id, share, backlog, now_ms);
                self.plan.raise(id, share);
            }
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

    fn forecast_with(&self, id: QueryId, share: Share, backlog: Loads, now_ms: u64) -> Forecast {
        let part = self.plan.instance().queries[id].part(share);
        let rows = self.plan.missing_items(id, share).map(|(item, there)| item.slice(there, share));
        self.forecast.with(&part, rows, now_ms, backlog.public_ms, &self.overheads)
    }

    fn private_start(&self, backlog: Loads, now_ms: u64) -> u64 {
        now_ms.max(self.overheads.private_boot_ms) + backlog.private_ms
    }

    fn can_afford(&self, forecast: &Forecast) -> bool {
        let cost = forecast.cost(&self.overheads);
        cost <= self.plan.instance().limits.micro_dollars
            && self.rehearsed.as_ref().is_none_or(|plan| cost < plan.allowance)
            && forecast.stored <= self.overheads.capacity
    }

    /// The share at which both parts of an arriving query end together, or the most that the limits allow, if it
    /// then ends sooner than with the share `whole`.
    fn split_or(&self, whole: Share, id: QueryId, backlog: Loads, now_ms: u64) -> Share {
        let instance = self.plan.instance();
        let query = &instance.queries[id];
        let counts_overheads = self.partitioner.counts_overheads();
        let private_start =
            if counts_overheads { self.private_start(backlog, now_ms) } else { now_ms + backlog.private_ms };
        let private_end = |share| private_start + query.loads_at(share).private_ms;
        let public_end = |share| {
            if !counts_overheads {
                return now_ms + backlog.public_ms + query.loads_at(share).public_ms;
            }
            let forecast = self.forecast_with(id, share, backlog, now_ms);
            if self.can_afford(&forecast) { forecast.end() } else { u64::MAX }
        };
        // The last merge comes after both parts.
        let merge_ms = query.merge_time(Share::NEARLY_ALL).0.div_ceil(1_000_000);
        let share = Share::NONE.largest_up_to(Share::NEARLY_ALL, |share| {
            self.plan.spend_with(id, share).fits(instance.limits)
                && public_end(share) <= private_end(share) - merge_ms
        });
        let whole_end = if whole == Share::ALL { public_end(whole) } else { private_end(whole) };
        if share > Share::NONE && private_end(share) < whole_end { share } else { whole }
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
