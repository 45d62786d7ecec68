//! The decisions on the way to a node of the search, kept so that they can be taken back.

use cumulo_model::IdVec;
use cumulo_model::hybrid::{Instance, ItemId, Loads, Plan, QueryId, Spend};

/// A query's totals over all its runs.
#[derive(Clone, Copy)]
pub(super) struct Totals<'a> {
    pub loads: Loads,
    pub processing: Spend,
    pub needs: &'a [ItemId],
}

/// A node to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    free: usize,
    public: usize,
    paid: usize,
    spend: Spend,
    loads: Loads,
}

pub(super) struct Node<'a> {
    pub instance: &'a Instance,
    pub queries: IdVec<QueryId, Totals<'a>>,
    /// The undecided queries first. Deciding one swaps it behind them, so a count restores them.
    order: Vec<QueryId>,
    free: usize,
    pub public: Vec<QueryId>,
    pub is_paid: IdVec<ItemId, bool>,
    paid: Vec<ItemId>,
    /// Of the public queries and the paid items.
    pub spend: Spend,
    /// With every free query private.
    pub loads: Loads,
}

impl<'a> Node<'a> {
    pub fn root(instance: &'a Instance) -> Node<'a> {
        let totals = instance.queries.iter().map(|query| Totals {
            loads: query.loads(),
            processing: query.processing(),
            needs: &query.needs,
        });
        let queries: IdVec<QueryId, Totals> = totals.collect();
        let order: Vec<_> = instance.movable().filter(|&query| queries[query].loads.private_ms > 0).collect();
        Node {
            instance,
            queries,
            free: order.len(),
            order,
            public: Vec::new(),
            is_paid: instance.items.iter().map(|item| item.spend == Spend::default()).collect(),
            paid: Vec::new(),
            spend: Spend::default(),
            loads: Plan::all_private(instance).loads(),
        }
    }

    /// The undecided queries.
    pub fn free(&self) -> &[QueryId] {
        &self.order[..self.free]
    }

    pub fn is_within_limits(&self) -> bool {
        self.spend.fits(self.instance.limits)
    }

    /// The items of a query that have not been paid for.
    pub fn unpaid(&self, query: QueryId) -> impl Iterator<Item = ItemId> {
        self.queries[query].needs.iter().copied().filter(|&item| !self.is_paid[item])
    }

    /// Whether the limits leave room for the query.
    pub fn has_room_for(&self, query: QueryId) -> bool {
        let items: Spend = self.unpaid(query).map(|item| self.instance.items[item].spend).sum();
        (self.spend + self.queries[query].processing + items).fits(self.instance.limits)
    }

    pub fn pay(&mut self, item: ItemId) {
        if !std::mem::replace(&mut self.is_paid[item], true) {
            self.paid.push(item);
            self.spend += self.instance.items[item].spend;
        }
    }

    /// Decides the free query at this position. Those before it keep their positions.
    pub fn keep_private(&mut self, position: usize) {
        self.free -= 1;
        self.order.swap(position, self.free);
    }

    /// As [`Node::keep_private`].
    pub fn send_public(&mut self, position: usize) {
        self.add_public(self.order[position]);
        self.keep_private(position);
    }

    /// Counts a query as public without taking it from the free ones, for a trial that will be undone.
    pub fn add_public(&mut self, query: QueryId) {
        let totals = self.queries[query];
        self.public.push(query);
        self.spend += totals.processing;
        self.loads = self.loads.after_moving(totals.loads);
        totals.needs.iter().for_each(|&item| self.pay(item));
    }

    /// Keeps private the free queries that pass the test.
    pub fn keep_private_if(&mut self, mut test: impl FnMut(&Node, QueryId) -> bool) {
        for position in (0..self.free).rev() {
            if test(self, self.order[position]) {
                self.keep_private(position);
            }
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            free: self.free,
            public: self.public.len(),
            paid: self.paid.len(),
            spend: self.spend,
            loads: self.loads,
        }
    }

    pub fn undo_to(&mut self, mark: Mark) {
        for item in self.paid.drain(mark.paid..) {
            self.is_paid[item] = false;
        }
        self.public.truncate(mark.public);
        (self.free, self.spend, self.loads) = (mark.free, mark.spend, mark.loads);
    }
}
