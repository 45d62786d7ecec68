//! The policy that gives each query its side.

use cumulo_model::Problem;
use cumulo_model::hybrid::{Instance, Loads, Overheads, PlanFailure, Query, QueryId, Side, Spend};
use dyn_clone::DynClone;

use super::Shares;

/// What a search has shown about the best possible plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proof {
    /// No plan within the limits is shorter than this.
    pub lower_bound_ms: u64,
    /// Whether the search ran to its end, so that the plan is optimal within the search's tolerance.
    pub complete: bool,
    /// The nodes that it visited.
    pub nodes: u64,
}

/// A partitioner's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partition {
    /// The queries that go public. Each must be [movable](Instance::is_movable).
    pub public: Vec<QueryId>,
    /// How near the optimum it is, if that is known.
    pub proof: Option<Proof>,
}

impl FromIterator<QueryId> for Partition {
    fn from_iter<I: IntoIterator<Item = QueryId>>(public: I) -> Partition {
        Partition { public: public.into_iter().collect(), proof: None }
    }
}

/// A plan that has been simulated before the run.
#[derive(Clone, Debug, Default)]
pub struct Rehearsed {
    /// The plan that held, with the proof of the partitioner's first.
    pub partition: Partition,
    /// In its place, a plan that may have split queries.
    pub shares: Option<Shares>,
    /// What was wrong with that first plan, if it had to be replaced.
    pub first_failure: Option<PlanFailure>,
    /// For queries that are placed as they arrive, the micro-dollars that their forecast must stay below.
    pub allowance: u64,
}

/// A query that has just arrived and may go public. Nothing is known of those still to come.
#[derive(Clone, Copy, Debug)]
pub struct Arrival<'a> {
    /// The query.
    pub query: &'a Query,
    /// What sending it public would add: its processing, and the items that are not there yet.
    pub extra: Spend,
    /// What earlier queries have used.
    pub spent: Spend,
    /// The limits on the whole workload.
    pub limits: Spend,
    /// The planned time of the runs that each side has not finished.
    pub backlog: Loads,
    /// Whether it would be finished sooner on the public side with transfers and boots counted too, and the
    /// bill and the public store would then still be within their limits.
    pub holds_with_overheads: bool,
}

impl Arrival<'_> {
    /// Whether what is left of the limits covers it.
    pub fn fits(&self) -> bool {
        (self.spent + self.extra).fits(self.limits)
    }

    /// Whether it would be finished sooner on the public side.
    pub fn sooner_in_public(&self) -> bool {
        let own = self.query.loads();
        self.backlog.public_ms + own.public_ms < self.backlog.private_ms + own.private_ms
    }
}

/// Splits a hybrid workload. The simulator checks every answer against the limits.
pub trait Partitioner: DynClone + Send {
    /// Chooses the public queries of a workload that is known in advance.
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem>;

    /// Places a query on its arrival. With one query to decide, the best plan is the default: public if it
    /// fits and would be finished sooner there.
    fn place(&mut self, arrival: &Arrival) -> Side {
        let holds = arrival.holds_with_overheads || !self.counts_overheads();
        if arrival.fits() && arrival.sooner_in_public() && holds { Side::Public } else { Side::Private }
    }

    /// Whether its plans must hold on the platform. Each is then simulated before the run, and one that is over
    /// the money limit or no faster than staying private is replaced by that of [`replan`](Self::replan).
    fn counts_overheads(&self) -> bool {
        false
    }

    /// Chooses the public queries again, with the overheads counted. The default keeps everything private.
    fn replan(&mut self, _instance: &Instance, _overheads: &Overheads) -> Vec<QueryId> {
        Vec::new()
    }

    /// Whether, with `hybrid.split`, the simulator may improve on its answers by splitting queries. It is then
    /// also asked to partition a workload in which the harmless rows of a divisible query are a query of their own.
    fn splits_queries(&self) -> bool {
        false
    }

    /// Whether it is a baseline that may exceed the money and disclosure limits, which is then reported.
    /// No policy may move an item that is `never_public`.
    fn ignores_limits(&self) -> bool {
        false
    }

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Partitioner);
