//! The decisions on the way to a node of the search, kept so that they can be taken back.

use cumulo_model::IdVec;
use cumulo_model::hybrid::{Instance, ItemId, Loads, Overheads, Plan, QueryId, Spend};

use super::bill::Bill;

/// Something of which a plan can use only so much.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Resource {
    Money,
    Disclosure,
    /// The time that the public VMs compute, which the money limits when leases are billed.
    RunTime,
}

impl Resource {
    pub fn of(self, spend: Spend, bill: Bill) -> u64 {
        match self {
            Resource::Money => spend.micro_dollars,
            Resource::Disclosure => spend.cells,
            Resource::RunTime => bill.run_ms,
        }
    }
}

/// What paying for an item takes. Without overheads, only its `spend`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Payment {
    pub spend: Spend,
    pub bill: Bill,
    pub upload_ms: u64,
}

/// A query's totals over all its runs.
#[derive(Clone, Copy)]
pub(super) struct Totals<'a> {
    pub loads: Loads,
    pub processing: Spend,
    pub bill: Bill,
    pub needs: &'a [ItemId],
}

/// A node to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    free: usize,
    public: usize,
    paid: usize,
    spend: Spend,
    bill: Bill,
    loads: Loads,
}

pub(super) struct Node<'a> {
    pub overheads: Option<&'a Overheads>,
    /// The instance's, or less when ties are being broken.
    pub limits: Spend,
    pub items: IdVec<ItemId, Payment>,
    pub queries: IdVec<QueryId, Totals<'a>>,
    /// The undecided queries first. Deciding one swaps it behind them, so a count restores them.
    order: Vec<QueryId>,
    free: usize,
    pub public: Vec<QueryId>,
    pub is_paid: IdVec<ItemId, bool>,
    paid: Vec<ItemId>,
    /// Of the public queries and the paid items.
    pub spend: Spend,
    pub bill: Bill,
    /// With every free query private. The public load includes any overheads.
    pub loads: Loads,
}

impl<'a> Node<'a> {
    pub fn root(instance: &'a Instance, overheads: Option<&'a Overheads>) -> Node<'a> {
        let mut loads = Plan::all_private(instance).loads();
        let mut items: IdVec<ItemId, Payment> =
            instance.items.iter().map(|item| Payment { spend: item.spend, ..Payment::default() }).collect();
        let totals = instance.queries.iter().map(|query| Totals {
            loads: query.loads(),
            processing: query.processing(),
            bill: Bill::default(),
            needs: &query.needs,
        });
        let mut queries: IdVec<QueryId, Totals> = totals.collect();
        if let Some(overheads) = overheads {
            loads.private_ms += overheads.private_boot_ms;
            loads.public_ms += overheads.upload_latency_ms() + overheads.public_boot_ms;
            for (payment, item) in items.iter_mut().zip(instance.items.iter()) {
                payment.bill = Bill { fees: overheads.item_fees(item), run_ms: 0, stored: item.size };
                payment.upload_ms = overheads.upload_ms(item);
            }
            for (totals, query) in queries.iter_mut().zip(instance.queries.iter()) {
                totals.bill =
                    Bill { fees: overheads.query_fees(query), run_ms: totals.loads.public_ms, ..totals.bill };
                totals.loads.public_ms = overheads.delivered_ms(query);
            }
        }
        // What takes longer by itself than everything does at home is of no use, and might overflow a sum.
        let may_help = |&query: &QueryId| {
            let totals = &queries[query];
            totals.loads.private_ms > 0
                && (overheads.is_none()
                    || totals
                        .needs
                        .iter()
                        .map(|&item| items[item].upload_ms)
                        .fold(totals.loads.public_ms, u64::saturating_add)
                        < loads.private_ms)
        };
        let order: Vec<_> = instance.movable().filter(may_help).collect();
        Node {
            overheads,
            limits: instance.limits,
            is_paid: items.iter().map(|payment| *payment == Payment::default()).collect(),
            items,
            queries,
            free: order.len(),
            order,
            public: Vec::new(),
            paid: Vec::new(),
            spend: Spend::default(),
            bill: Bill::default(),
            loads,
        }
    }

    /// The undecided queries.
    pub fn free(&self) -> &[QueryId] {
        &self.order[..self.free]
    }

    pub fn is_within_limits(&self) -> bool {
        self.admits(self.spend, self.bill)
    }

    fn admits(&self, spend: Spend, bill: Bill) -> bool {
        spend.fits(self.limits)
            && self.overheads.is_none_or(|overheads| bill.fits(self.limits.micro_dollars, overheads))
    }

    /// What it discloses and pays, which is the more of the planned and the billed money.
    pub fn used(&self) -> Spend {
        let billed = self.overheads.map_or(0, |overheads| self.bill.cost(overheads));
        Spend { micro_dollars: self.spend.micro_dollars.max(billed), ..self.spend }
    }

    /// What is left of a resource, at a node that is within the limits.
    pub fn room(&self, resource: Resource) -> u64 {
        let for_lease = self.limits.micro_dollars - self.bill.fees;
        let run_ms = match self.overheads {
            Some(overheads) if resource == Resource::RunTime => overheads.affordable_run_ms(for_lease),
            _ => u64::MAX,
        };
        resource.of(self.limits, Bill { run_ms, ..self.bill }) - resource.of(self.spend, self.bill)
    }

    /// The items of a query that have not been paid for.
    pub fn unpaid(&self, query: QueryId) -> impl Iterator<Item = ItemId> {
        self.queries[query].needs.iter().copied().filter(|&item| !self.is_paid[item])
    }

    /// Whether the limits leave room for the query.
    pub fn has_room_for(&self, query: QueryId) -> bool {
        let totals = &self.queries[query];
        let items: Spend = self.unpaid(query).map(|item| self.items[item].spend).sum();
        let mut bill = self.bill;
        if self.overheads.is_some() {
            bill =
                self.unpaid(query).fold(bill.plus(totals.bill), |sum, item| sum.plus(self.items[item].bill));
        }
        self.admits(self.spend + totals.processing + items, bill)
    }

    pub fn pay(&mut self, item: ItemId) {
        if !std::mem::replace(&mut self.is_paid[item], true) {
            self.paid.push(item);
            self.spend += self.items[item].spend;
            self.bill = self.bill.plus(self.items[item].bill);
            self.loads.public_ms += self.items[item].upload_ms;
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
        self.bill = self.bill.plus(totals.bill);
        self.loads = self.loads.after_moving(totals.loads);
        for &item in totals.needs.iter() {
            self.pay(item);
        }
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
            bill: self.bill,
            loads: self.loads,
        }
    }

    pub fn undo_to(&mut self, mark: Mark) {
        for item in self.paid.drain(mark.paid..) {
            self.is_paid[item] = false;
        }
        self.public.truncate(mark.public);
        self.free = mark.free;
        self.spend = mark.spend;
        self.bill = mark.bill;
        self.loads = mark.loads;
    }
}
