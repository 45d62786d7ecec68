//! Rule 2: a pool's waiting queries, of which the late go last but are not starved.

use std::collections::BTreeSet;

use cumulo_model::Time;
use cumulo_model::units::{Bytes, Duration};
use cumulo_sim::tenancy::{Cluster, Query, QueryId};

use super::ticket::{Ticket, Tickets};
use crate::dispatcher::queues::{Key, PriorityQueue};

/// A late query is owed after this share of its timeout.
const LAST_CHANCE: f64 = 0.75;

#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    /// Those in time and the late; of each, the short and the long. Only the long are ever held back.
    queues: [[PriorityQueue; 2]; 2],
    /// Those in time, by when they will be late.
    in_time: BTreeSet<(Time, QueryId)>,
    /// The late that have a timeout, by when that makes them owed.
    expiring: BTreeSet<(Time, u64, QueryId)>,
    /// The slot-seconds that the late are owed.
    credit: f64,
}

fn key(query: &Query, ticket: &Ticket) -> Key {
    (if ticket.is_late { query.arrived } else { ticket.key }.nanos(), query.order)
}

fn last_chance(id: QueryId, query: &Query) -> Option<(Time, u64, QueryId)> {
    (query.timeout != Duration::FOREVER)
        .then(|| (query.arrived + query.timeout * LAST_CHANCE, query.order, id))
}

impl Line {
    pub fn is_empty(&self) -> bool {
        self.in_time.is_empty() && !self.has_late()
    }

    fn has_late(&self) -> bool {
        self.queues[1].iter().any(|queue| !queue.is_empty())
    }

    fn queue_of(&mut self, ticket: &Ticket) -> &mut PriorityQueue {
        &mut self.queues[usize::from(ticket.is_late)][usize::from(ticket.is_long())]
    }

    pub fn push(&mut self, id: QueryId, query: &Query, ticket: &Ticket) {
        self.queue_of(ticket).push(key(query, ticket), id, query.claim());
        if ticket.is_late {
            self.expiring.extend(last_chance(id, query));
        } else {
            self.in_time.insert((ticket.late_after, id));
        }
    }

    pub fn remove(&mut self, id: QueryId, query: &Query, ticket: &Ticket) {
        self.queue_of(ticket).remove(key(query, ticket), query.slots);
        if !ticket.is_late {
            self.in_time.remove(&(ticket.late_after, id));
            return;
        }
        if let Some(entry) = last_chance(id, query) {
            self.expiring.remove(&entry);
        }
        if !self.has_late() {
            self.credit = 0.0;
        }
    }

    /// Moves the queries that have become late behind the others.
    pub fn defer_late(&mut self, tickets: &mut Tickets, cluster: &Cluster) {
        while let Some(&(_, id)) = self.in_time.first().filter(|first| first.0 < cluster.now) {
            self.remove(id, &cluster.queries[id], &tickets[id]);
            tickets[id].is_late = true;
            self.push(id, &cluster.queries[id], &tickets[id]);
        }
    }

    /// Among the late or among the others, the first short and the first long query that fit, in their order.
    pub fn heads(
        &self,
        is_late: bool,
        room: impl Fn(u32) -> Option<Bytes>,
    ) -> impl Iterator<Item = (Key, QueryId)> {
        let [short, long] =
            self.queues[usize::from(is_late)].each_ref().map(|queue| queue.first_within(&room));
        [short.min(long), short.max(long)].into_iter().flatten()
    }

    fn oldest_late(&self) -> Option<QueryId> {
        self.heads(true, |_| Some(Bytes::UNLIMITED)).next().map(|(_, id)| id)
    }

    /// The late query that goes before all others, if any does.
    pub fn owed(&self, now: Time) -> Option<QueryId> {
        if self.credit > 0.0 {
            return self.oldest_late();
        }
        self.expiring.first().filter(|first| first.0 <= now).map(|&(.., id)| id)
    }

    /// Whether a query that starts, of this pool or another, goes ahead of the oldest late one.
    pub fn is_passed_by(&self, id: QueryId) -> bool {
        self.has_late() && self.oldest_late() != Some(id)
    }

    pub fn earn(&mut self, slot_seconds: f64) {
        self.credit += slot_seconds;
    }

    /// A query that is still in the line starts. Returns whether the credit has paid for that.
    pub fn pay(&mut self, id: QueryId, slot_seconds: f64) -> bool {
        let is_paid = self.credit > 0.0 && self.oldest_late() == Some(id);
        if is_paid {
            self.credit -= slot_seconds;
        }
        is_paid
    }
}
