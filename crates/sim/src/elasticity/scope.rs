//! The elastic groups that an instant concerns. The others would come to the same decisions as before, and are left alone.

use cumulo_model::platform::GroupId;
use cumulo_model::{IdVec, Time};

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    is_listed: bool,
    woken: Time,
}

/// The elastic groups that are looked at after an instant.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    rows: IdVec<GroupId, Row>,
    listed: Vec<GroupId>,
    pub now: Time,
}

impl Scope {
    pub fn new(groups: usize, elastic: Vec<GroupId>) -> Scope {
        let mut rows = IdVec::filled(groups, Row::default());
        for &group in &elastic {
            rows[group] = Row { is_listed: true, woken: Time::ZERO };
        }
        Scope { rows, listed: elastic, now: Time::ZERO }
    }

    /// The groups in it.
    pub fn groups(&self) -> &[GroupId] {
        &self.listed
    }

    /// Takes an elastic group in for this instant.
    #[inline]
    pub fn add(&mut self, group: GroupId) {
        if !std::mem::replace(&mut self.rows[group].is_listed, true) {
            self.listed.push(group);
        }
    }

    /// Takes an elastic group in for this instant and the next.
    #[inline]
    pub fn wake(&mut self, group: GroupId) {
        self.add(group);
        self.rows[group].woken = self.now;
    }

    pub fn sort(&mut self) {
        self.listed.sort_unstable();
    }

    /// Ends an instant.
    pub fn narrow(&mut self, stays: impl Fn(GroupId) -> bool) {
        self.listed.retain(|&group| {
            let row = &mut self.rows[group];
            row.is_listed = row.woken == self.now || stays(group);
            row.is_listed
        });
    }
}
