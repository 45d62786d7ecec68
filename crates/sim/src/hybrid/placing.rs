//! Asking the partitioner, and checking what it answers.

use cumulo_model::hybrid::{Instance, Loads, Obstacle, Plan, QueryId, Side};
use cumulo_model::{Id, IdVec, KeyPath};

use super::{Arrival, Partitioner, Proof};
use crate::RunError;

/// The sides that the queries have been given so far.
pub(super) struct Placing<'a> {
    partitioner: Box<dyn Partitioner>,
    pub plan: Plan<'a>,
    /// What kept each query private, at the time when it was placed.
    pub obstacles: IdVec<QueryId, Option<Obstacle>>,
    pub proof: Option<Proof>,
}

impl<'a> Placing<'a> {
    pub fn new(instance: &'a Instance, partitioner: Box<dyn Partitioner>) -> Placing<'a> {
        let obstacles = IdVec::filled(instance.queries.len(), Some(Obstacle::NotChosen));
        Placing { partitioner, plan: Plan::all_private(instance), obstacles, proof: None }
    }

    /// Places every query at once.
    pub fn place_all(&mut self) -> Result<(), RunError> {
        let instance = self.plan.instance();
        let path = KeyPath::new("policies").key("partitioner");
        let partition = self.partitioner.partition(instance).map_err(|problem| problem.or_at(path))?;
        for query in partition.public {
            if query.index() >= instance.queries.len() || !instance.is_movable(query) {
                return Err(RunError::Policy(format!(
                    "the partitioner sent query {} public, which may not go",
                    query.0
                )));
            }
            self.plan.put(query, Side::Public);
        }
        self.obstacles = instance.queries.ids().map(|query| self.plan.obstacle(query)).collect();
        self.proof = partition.proof;
        self.check_limits()
    }

    /// Places a query that has just arrived.
    pub fn place(&mut self, id: QueryId, backlog: Loads) -> Result<(), RunError> {
        let instance = self.plan.instance();
        let (extra, spent) = (self.plan.extra_spend(id), self.plan.spend());
        let arrival =
            Arrival { query: &instance.queries[id], extra, spent, limits: instance.limits, backlog };
        if instance.is_movable(id) {
            self.plan.put(id, self.partitioner.place(&arrival));
        }
        self.obstacles[id] = self.plan.obstacle(id).map(|obstacle| match obstacle {
            Obstacle::NoGain | Obstacle::NotChosen if arrival.sooner_in_public() => Obstacle::NotChosen,
            Obstacle::NotChosen => Obstacle::NoGain,
            other => other,
        });
        self.check_limits()
    }

    fn check_limits(&self) -> Result<(), RunError> {
        let spend = self.plan.spend();
        if spend.fits(self.plan.instance().limits) || self.partitioner.ignores_limits() {
            return Ok(());
        }
        let (money, cells) = (spend.money(), spend.cells);
        Err(RunError::Policy(format!(
            "the partitioner's plan is over the limits, at {money} and {cells} sensitive cells"
        )))
    }
}
