//! Queries that are wider than any of their workers. Each part is dispatched alone, and they count as one.

use cumulo_model::{IdVec, define_id};

use crate::tenancy::QueryId;

define_id! {
    /// A query that was cut, and has parts under way. Ids are used again.
    pub(super) struct CutId;
}

#[derive(Clone, Debug)]
struct CutQuery {
    /// The id of a part that has ended may be another query's by now.
    parts: Vec<QueryId>,
    unended: usize,
    is_queued: bool,
    is_lost: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct CutQueries {
    queries: IdVec<CutId, CutQuery>,
    vacant: Vec<CutId>,
    count: u64,
}

impl CutQueries {
    /// How many there have been.
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn add(&mut self) -> CutId {
        self.count += 1;
        let query = CutQuery { parts: Vec::new(), unended: 0, is_queued: true, is_lost: false };
        let Some(id) = self.vacant.pop() else { return self.queries.push(query) };
        self.queries[id] = query;
        id
    }

    pub fn add_part(&mut self, id: CutId, part: QueryId) {
        self.queries[id].parts.push(part);
        self.queries[id].unended += 1;
    }

    /// Whether all of its parts have waited since it arrived.
    pub fn is_queued(&self, id: CutId) -> bool {
        self.queries[id].is_queued
    }

    /// A part stops waiting. Returns whether it is the first.
    pub fn dequeue(&mut self, id: CutId) -> bool {
        std::mem::take(&mut self.queries[id].is_queued)
    }

    /// Whether the query is complete if one more part is.
    pub fn lacks_one_part(&self, id: CutId) -> bool {
        self.queries[id].unended == 1 && !self.queries[id].is_lost
    }

    /// Returns its parts, unless it was lost before.
    pub fn lose(&mut self, id: CutId) -> Option<Vec<QueryId>> {
        let query = &mut self.queries[id];
        if std::mem::replace(&mut query.is_lost, true) {
            None
        } else {
            Some(std::mem::take(&mut query.parts))
        }
    }

    pub fn end_part(&mut self, id: CutId) {
        self.queries[id].unended -= 1;
        if self.queries[id].unended == 0 {
            self.vacant.push(id);
        }
    }
}
