//! A choice of public queries, with what it costs.

use std::ops::Deref;
use std::sync::Arc;

use super::{Instance, Item, ItemId, Loads, QueryId, Share, Side, Spend};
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

/// The public share of every query. It may be over the limits.
#[derive(Clone, Debug)]
pub struct PlanOf<I> {
    instance: I,
    shares: IdVec<QueryId, Share>,
    /// For each item, the wholly public queries that need it, and the largest share that a split one does.
    public_users: IdVec<ItemId, u32>,
    split_shares: IdVec<ItemId, Share>,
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
            shares: IdVec::filled(instance.queries.len(), Share::NONE),
            split_shares: IdVec::filled(instance.items.len(), Share::NONE),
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

    /// The plan in which each query has this share public. Only one with a division may have a partial share.
    pub fn with_shares(instance: &'a Instance, shares: &IdVec<QueryId, Share>) -> Plan<'a> {
        let mut plan = Plan::all_private(instance);
        for (query, &share) in shares.entries() {
            plan.raise(query, share);
        }
        plan
    }

    /// The problem that it answers.
    pub fn instance(&self) -> &'a Instance {
        self.instance
    }

    /// The same plan with a copy of its instance, so that it can outlive that.
    pub fn into_owned(self) -> PlanOf<Arc<Instance>> {
        let Plan { instance, shares, public_users, split_shares, spend, loads } = self;
        PlanOf { instance: Arc::new(instance.clone()), shares, public_users, split_shares, spend, loads }
    }
}

impl PlanOf<Arc<Instance>> {
    /// What it is a plan for.
    pub fn instance(&self) -> &Arc<Instance> {
        &self.instance
    }
}

impl<I: Deref<Target = Instance>> PlanOf<I> {
    /// Makes a query public, or a wholly public one private.
    pub fn put(&mut self, id: QueryId, side: Side) {
        if side == Side::Public {
            return self.raise(id, Share::ALL);
        }
        if self.shares[id] == Share::ALL {
            let query = &self.instance.queries[id];
            for &item in query.needs.iter() {
                self.public_users[item] -= 1;
            }
            self.shares[id] = Share::NONE;
            self.loads = self.loads.after_returning(query.loads());
            self.spend = self.spend - self.extra_spend(id);
        }
    }

    /// Sends a query's rows public up to a share, unless as many are.
    pub fn raise(&mut self, id: QueryId, share: Share) {
        if share <= self.shares[id] {
            return;
        }
        self.spend = self.spend_with(id, share);
        self.loads = self.loads_with(id, share);
        self.shares[id] = share;
        for &item in self.instance.queries[id].needs.iter() {
            if share == Share::ALL {
                self.public_users[item] += 1;
            } else {
                self.split_shares[item] = self.split_shares[item].max(share);
            }
        }
    }

    /// Where a query runs. A split one counts as private, where its answer is made.
    pub fn side(&self, query: QueryId) -> Side {
        if self.shares[query] == Share::ALL { Side::Public } else { Side::Private }
    }

    /// The share of a query's rows that it reads on the public side.
    pub fn share(&self, query: QueryId) -> Share {
        self.shares[query]
    }

    /// That of every query.
    pub fn shares(&self) -> &IdVec<QueryId, Share> {
        &self.shares
    }

    /// The share of an item's rows that leaves.
    #[inline]
    pub fn item_share(&self, item: ItemId) -> Share {
        if self.public_users[item] > 0 { Share::ALL } else { self.split_shares[item] }
    }

    /// The wholly public queries, in order.
    pub fn public_queries(&self) -> impl Iterator<Item = QueryId> {
        self.shares.ids().filter(|&query| self.shares[query] == Share::ALL)
    }

    /// The queries that run on both sides, in order.
    pub fn split_queries(&self) -> impl Iterator<Item = QueryId> {
        self.shares.ids().filter(|&query| self.shares[query].is_partial())
    }

    /// The items of which any rows leave, in order.
    pub fn public_items(&self) -> impl Iterator<Item = ItemId> {
        self.public_users.ids().filter(|&item| self.item_share(item) > Share::NONE)
    }

    /// Its money and disclosure.
    pub fn spend(&self) -> Spend {
        self.spend
    }

    /// Its time on each side.
    pub fn loads(&self) -> Loads {
        self.loads
    }

    /// The items that the public side has too few rows of for a share of a query, with the share that it has.
    pub fn missing_items(&self, query: QueryId, share: Share) -> impl Iterator<Item = (&Item, Share)> {
        let needs = self.instance.queries[query].needs.iter();
        needs
            .map(|&item| (&self.instance.items[item], self.item_share(item)))
            .filter(move |item| item.1 < share)
    }

    /// What a share of a query costs: its processing, and the rows not yet there.
    fn spend_on(&self, query: QueryId, share: Share) -> Spend {
        let rows =
            self.missing_items(query, share).map(|(item, there)| item.spend_on(share) - item.spend_on(there));
        self.instance.queries[query].processing_at(share) + rows.sum()
    }

    /// What sending a private query public would add.
    pub fn extra_spend(&self, query: QueryId) -> Spend {
        self.spend_on(query, Share::ALL)
    }

    /// Its money and disclosure, if a query's share were raised to this.
    pub fn spend_with(&self, query: QueryId, share: Share) -> Spend {
        self.spend - self.instance.queries[query].processing_at(self.shares[query])
            + self.spend_on(query, share)
    }

    /// Its time on each side, if a query had this share.
    pub fn loads_with(&self, id: QueryId, share: Share) -> Loads {
        let query = &self.instance.queries[id];
        self.loads.with_change(query.loads_at(self.shares[id]), query.loads_at(share))
    }

    /// Whether a private query may move, and the plan would then be within the limits.
    pub fn admits(&self, query: QueryId) -> bool {
        self.instance.is_movable(query) && (self.spend + self.extra_spend(query)).fits(self.instance.limits)
    }

    /// Whether sending a private query public would shorten the plan.
    pub fn gains_from(&self, query: QueryId) -> bool {
        self.loads.after_moving(self.instance.queries[query].loads()).longest_ms() < self.loads.longest_ms()
    }

    /// What keeps a query private, given the rest of the plan. A public or split query has no obstacle.
    pub fn obstacle(&self, query: QueryId) -> Option<Obstacle> {
        if self.shares[query] > Share::NONE {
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
