//! The policy that gives each query its side.

use cumulo_model::Problem;
use cumulo_model::hybrid::{Instance, Loads, Query, QueryId, Side, Spend};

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
pub trait Partitioner {
    /// Chooses the public queries of a workload that is known in advance.
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem>;

    /// Places a query on its arrival. With one query to decide, the best plan is the default: public if it
    /// fits and would be finished sooner there.
    fn place(&mut self, arrival: &Arrival) -> Side {
        if arrival.fits() && arrival.sooner_in_public() { Side::Public } else { Side::Private }
    }

    /// Whether it is a baseline that may exceed the money and disclosure limits, which is then reported.
    /// No policy may move an item that is `never_public`.
    fn ignores_limits(&self) -> bool {
        false
    }
}
