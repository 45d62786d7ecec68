//! The Computation Partitioning Problem.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use super::{Division, Share};
use crate::units::{Bytes, Duration, Money};
use crate::{IdVec, define_id};

define_id! {
    /// An item of data, such as a column.
    pub struct ItemId;
}
define_id! {
    /// A query of a hybrid workload.
    pub struct QueryId;
}

/// Where a query runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// On the cluster that has all the data.
    Private,
    /// On rented VMs, with a copy of what it needs.
    Public,
}

impl Side {
    /// `private` or `public`.
    pub fn name(self) -> &'static str {
        match self {
            Side::Private => "private",
            Side::Public => "public",
        }
    }
}

/// Amounts of the two things that are limited. Sums saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spend {
    /// Money.
    pub micro_dollars: u64,
    /// Disclosure: sensitive cells on the public side.
    pub cells: u64,
}

impl Spend {
    /// As limits, none.
    pub const UNLIMITED: Spend = Spend { micro_dollars: u64::MAX, cells: u64::MAX };

    /// Whether neither amount is over its limit.
    #[inline]
    pub fn fits(self, limits: Spend) -> bool {
        self.micro_dollars <= limits.micro_dollars && self.cells <= limits.cells
    }

    /// The money in dollars.
    pub fn money(self) -> Money {
        Money(self.micro_dollars as f64 / 1e6)
    }
}

impl Add for Spend {
    type Output = Spend;

    #[inline]
    fn add(self, other: Spend) -> Spend {
        Spend {
            micro_dollars: self.micro_dollars.saturating_add(other.micro_dollars),
            cells: self.cells.saturating_add(other.cells),
        }
    }
}

impl Sub for Spend {
    type Output = Spend;

    #[inline]
    fn sub(self, other: Spend) -> Spend {
        Spend {
            micro_dollars: self.micro_dollars.saturating_sub(other.micro_dollars),
            cells: self.cells.saturating_sub(other.cells),
        }
    }
}

impl AddAssign for Spend {
    #[inline]
    fn add_assign(&mut self, other: Spend) {
        *self = *self + other;
    }
}

impl Sum for Spend {
    #[inline]
    fn sum<I: Iterator<Item = Spend>>(amounts: I) -> Spend {
        amounts.fold(Spend::default(), Add::add)
    }
}

/// Planned time on each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loads {
    /// On the private side, in milliseconds.
    pub private_ms: u64,
    /// On the public side, in milliseconds.
    pub public_ms: u64,
}

impl Loads {
    /// The objective: the sides work at once, so the longer load is the time taken.
    #[inline]
    pub fn longest_ms(self) -> u64 {
        self.private_ms.max(self.public_ms)
    }

    /// The loads after a private query with these times has gone public.
    #[inline]
    pub fn after_moving(self, query: Loads) -> Loads {
        Loads { private_ms: self.private_ms - query.private_ms, public_ms: self.public_ms + query.public_ms }
    }

    /// The loads after a query that added `before` to them has come to add `after`.
    #[inline]
    pub fn with_change(self, before: Loads, after: Loads) -> Loads {
        Loads {
            private_ms: self.private_ms - before.private_ms + after.private_ms,
            public_ms: self.public_ms - before.public_ms + after.public_ms,
        }
    }

    /// The loads after a public query with these times has come back.
    #[inline]
    pub fn after_returning(self, query: Loads) -> Loads {
        Loads { private_ms: self.private_ms + query.private_ms, public_ms: self.public_ms - query.public_ms }
    }
}

/// Data that queries need. It is paid for and disclosed once, however many public queries need it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// Unique. A column's is `table.column`.
    pub name: String,
    /// A month's public storage, and its sensitive cells.
    pub spend: Spend,
    /// Whether it is barred from the public side, whatever the limits.
    pub never_public: bool,
    /// What is uploaded.
    pub size: Bytes,
    /// How many cells it has, sensitive or not, or 0 if that is not known.
    pub rows: u64,
}

/// A query, which runs wholly on one side unless it has a division.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// Unique.
    pub name: String,
    /// How many times it runs.
    pub frequency: u64,
    /// One run on the whole private cluster.
    pub private_time: Duration,
    /// One run on the whole public cluster.
    pub public_time: Duration,
    /// The planned processing cost of one public run.
    pub micro_dollars: u64,
    /// What one public run is billed for computing, beyond the leases of its VMs.
    pub compute_fee: Money,
    /// What it is billed for fetching its result, beyond the platform's egress price.
    pub result_fee: Money,
    /// What one public run sends back.
    pub result: Bytes,
    /// Ascending, without repeats.
    pub needs: Vec<ItemId>,
    /// How it is split between the sides, if it may be.
    pub division: Option<Division>,
}

impl Query {
    /// The time of one run, rounded up to a millisecond.
    pub fn planned_ms(&self, side: Side) -> u64 {
        let time = if side == Side::Private { self.private_time } else { self.public_time };
        time.0.div_ceil(1_000_000)
    }

    /// What all its runs would add to either side.
    pub fn loads(&self) -> Loads {
        let all_runs = |side| self.planned_ms(side).saturating_mul(self.frequency);
        Loads { private_ms: all_runs(Side::Private), public_ms: all_runs(Side::Public) }
    }

    /// What all its runs cost on the public side, apart from their items.
    pub fn processing(&self) -> Spend {
        self.processing_at(Share::ALL)
    }
}

/// What a partitioner is given. All its totals are at most [`Instance::MAX_TOTAL`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    /// The data.
    pub items: IdVec<ItemId, Item>,
    /// The workload.
    pub queries: IdVec<QueryId, Query>,
    /// Inclusive.
    pub limits: Spend,
}

impl Instance {
    /// Up to here, floats hold whole numbers exactly.
    pub const MAX_TOTAL: u64 = 1 << 53;

    /// The first item that the query needs and that may never leave.
    pub fn barred_item(&self, query: QueryId) -> Option<ItemId> {
        self.queries[query].needs.iter().copied().find(|&item| self.items[item].never_public)
    }

    /// Whether the query runs at all, and needs only items that may leave.
    pub fn is_movable(&self, query: QueryId) -> bool {
        self.queries[query].frequency > 0 && self.barred_item(query).is_none()
    }

    /// The queries that [may move](Self::is_movable), in order.
    pub fn movable(&self) -> impl Iterator<Item = QueryId> {
        self.queries.ids().filter(|&query| self.is_movable(query))
    }
}
