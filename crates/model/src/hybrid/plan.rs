//! A choice of public queries, with what it costs.

use std::ops::Deref;
use std::sync::Arc;

use super::{Instance, Item, ItemId, Loads, QueryId, Side, Spend};
use crate::IdVec;
use crate::units::{Duration, Money};

/// Why a query is private in a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Its frequency is 0.
    NeverRuns,
    /// It needs this item, which may never leave.
    Barred(ItemId),
    /// Adding it would break the money limit.
    Money,
    /// Adding it would break the disclosure limit.
    Disclosure,
    /// Adding it would break both.
    BothLimits,
    /// It fits, but moving it would not shorten the plan.
    NoGain,
    /// It would shorten the plan, but not within the limits once transfers, boots and billing are counted.
    Overheads,
    /// It fits and would shorten the plan, but the partitioner left it.
    NotChosen,
}

/// Why a plan did not hold when it was simulated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlanFailure {
    /// It could not be carried out.
    Infeasible,
    /// It cost this much, which is over the limit.
    OverBudget(Money),
    /// It was no faster than staying private.
    NoGain {
        /// What it took.
        time: Duration,
        /// What staying private took.
        all_private: Duration,
    },
}

/// The side of every query. It may be over the limits.
#[derive(Clone, Debug)]
pub struct PlanOf<I> {
    instance: I,
    sides: IdVec<QueryId, Side>,
    public_users: IdVec<ItemId, u32>,
    spend: Spend,
    loads: Loads,
}

/// A plan that borrows its instance.
pub type Plan<'a> = PlanOf<&'a Instance>;

impl<'a> Plan<'a> {
    /// The plan that is always within the limits.
    pub fn all_private(instance: &'a Instance) -> Plan<'a> {
        let times = instance.queries.iter().map(|query| query.loads().private_ms);
        Plan {
            instance,
            sides: IdVec::filled(instance.queries.len(), Side::Private),
            public_users: IdVec::filled(instance.items.len(), 0),
            spend: Spend::default(),
            loads: Loads { private_ms: times.fold(0, u64::saturating_add), public_ms: 0 },
        }
    }

    /// Every query public that [may move](Instance::is_movable).
    pub fn all_public(instance: &'a Instance) -> Plan<'a> {
        Plan::with_public(instance, instance.movable())
    }

    /// The plan in which just these queries are public.
    pub fn with_public(instance: &'a Instance, public: impl IntoIterator<Item = QueryId>) -> Plan<'a> {
        let mut plan = Plan::all_private(instance);
        for query in public {
            plan.put(query, Side::Public);
        }
        plan
    }

    /// The problem that it answers.
    pub fn instance(&self) -> &'a Instance {
        self.instance
    }

    /// The same plan with a copy of its instance, so that it can outlive that.
    pub fn into_owned(self) -> PlanOf<Arc<Instance>> {
        let Plan { instance, sides, public_users, spend, loads } = self;
        PlanOf { instance: Arc::new(instance.clone()), sides, public_users, spend, loads }
    }
}

impl PlanOf<Arc<Instance>> {
    /// What it is a plan for.
    pub fn instance(&self) -> &Arc<Instance> {
        &self.instance
    }
}

impl<I: Deref<Target = Instance>> PlanOf<I> {
    /// Moves a query to a side.
    pub fn put(&mut self, id: QueryId, side: Side) {
        if self.sides[id] == side {
            return;
        }
        let query = &self.instance.queries[id];
        if side == Side::Public {
            self.spend += self.extra_spend(id);
            self.loads = self.loads.after_moving(query.loads());
            for &item in query.needs.iter() {
                self.public_users[item] += 1;
            }
        } else {
            for &item in query.needs.iter() {
                self.public_users[item] -= 1;
            }
            self.loads = self.loads.after_returning(query.loads());
            let saved = self.extra_spend(id);
            self.spend.micro_dollars -= saved.micro_dollars;
            self.spend.cells -= saved.cells;
        }
        self.sides[id] = side;
    }

    /// Where a query runs.
    pub fn side(&self, query: QueryId) -> Side {
        self.sides[query]
    }

    /// The public queries, in order.
    pub fn public_queries(&self) -> impl Iterator<Item = QueryId> {
        self.sides.ids().filter(|&query| self.sides[query] == Side::Public)
    }

    /// The items that leave, in order.
    pub fn public_items(&self) -> impl Iterator<Item = ItemId> {
        self.public_users.ids().filter(|&item| self.public_users[item] > 0)
    }

    /// Its money and disclosure.
    pub fn spend(&self) -> Spend {
        self.spend
    }

    /// Its time on each side.
    pub fn loads(&self) -> Loads {
        self.loads
    }

    /// The items of a query that are not on the public side.
    pub fn missing_items(&self, query: QueryId) -> impl Iterator<Item = &Item> {
        let missing = self.instance.queries[query].needs.iter().filter(|&&item| self.public_users[item] == 0);
        missing.map(|&item| &self.instance.items[item])
    }

    /// What sending a private query public would add: its processing, and the items not yet there.
    pub fn extra_spend(&self, query: QueryId) -> Spend {
        self.instance.queries[query].processing() + self.missing_items(query).map(|item| item.spend).sum()
    }

    /// Whether a private query may move, and the plan would then be within the limits.
    pub fn admits(&self, query: QueryId) -> bool {
        self.instance.is_movable(query) && (self.spend + self.extra_spend(query)).fits(self.instance.limits)
    }

    /// Whether sending a private query public would shorten the plan.
    pub fn gains_from(&self, query: QueryId) -> bool {
        self.loads.after_moving(self.instance.queries[query].loads()).longest_ms() < self.loads.longest_ms()
    }

    /// What keeps a query private, given the rest of the plan. A public query has no obstacle.
    pub fn obstacle(&self, query: QueryId) -> Option<Obstacle> {
        if self.sides[query] == Side::Public {
            return None;
        }
        if self.instance.queries[query].frequency == 0 {
            return Some(Obstacle::NeverRuns);
        }
        if let Some(item) = self.instance.barred_item(query) {
            return Some(Obstacle::Barred(item));
        }
        let after = self.spend + self.extra_spend(query);
        let limits = self.instance.limits;
        Some(match (after.micro_dollars > limits.micro_dollars, after.cells > limits.cells) {
            (true, true) => Obstacle::BothLimits,
            (true, false) => Obstacle::Money,
            (false, true) => Obstacle::Disclosure,
            (false, false) if self.gains_from(query) => Obstacle::NotChosen,
            (false, false) => Obstacle::NoGain,
        })
    }
}
