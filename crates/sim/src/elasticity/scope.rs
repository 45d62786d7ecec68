//! The elastic groups that an instant concerns. The others would come to the same decisions as before, and are left alone.

use std::sync::Arc;

use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::{IdVec, Time};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    is_elastic: bool,
    is_listed: bool,
    woken: Time,
}

/// The elastic groups that are looked at after an instant.
#[derive(Clone, Debug)]
pub struct Scope {
    platform: Arc<Platform>,
    rows: IdVec<GroupId, Row>,
    listed: Vec<GroupId>,
    pub(super) now: Time,
}

impl Scope {
    pub(super) fn new(platform: &Arc<Platform>, elastic: Vec<GroupId>) -> Scope {
        let mut rows = IdVec::filled(platform.groups().len(), Row::default());
        for &group in &elastic {
            rows[group] = Row { is_elastic: true, is_listed: true, woken: Time::ZERO };
        }
        Scope { platform: Arc::clone(platform), rows, listed: elastic, now: Time::ZERO }
    }

    /// The groups in it.
    pub fn groups(&self) -> &[GroupId] {
        &self.listed
    }

    /// The elastic groups, in it or not, that have one of these ascending VMs.
    pub fn groups_of(&self, mut vms: &[VmId]) -> impl Iterator<Item = GroupId> {
        let all = std::iter::from_fn(move || {
            let group = self.platform.group_of(*vms.first()?);
            let members = self.platform.members(group);
            vms = &vms[vms.partition_point(|&vm| members.contains(vm))..];
            Some(group)
        });
        all.filter(|&group| self.rows[group].is_elastic)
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
    pub(super) fn wake(&mut self, group: GroupId) {
        self.add(group);
        self.rows[group].woken = self.now;
    }

    /// Takes the elastic groups of these ascending VMs in for this instant and the next.
    pub fn wake_all(&mut self, vms: &[VmId]) {
        let groups: SmallVec<[GroupId; 4]> = self.groups_of(vms).collect();
        for group in groups {
            self.wake(group);
        }
    }

    pub(super) fn sort(&mut self) {
        self.listed.sort_unstable();
    }

    /// Ends an instant.
    pub(super) fn narrow(&mut self, stays: impl Fn(GroupId) -> bool) {
        self.listed.retain(|&group| {
            let row = &mut self.rows[group];
            row.is_listed = row.woken == self.now || stays(group);
            row.is_listed
        });
    }
}
