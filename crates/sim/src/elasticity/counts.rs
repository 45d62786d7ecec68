//! The state of an elastic group's VMs, kept up to date as they change rather than counted anew.

use std::collections::BTreeMap;

use cumulo_model::Time;
use cumulo_model::platform::{VmId, VmRange};

use crate::Cloud;

/// What one VM adds to the counts, or the sums over all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub open: u32,
    pub booting: u32,
    pub draining: u32,
    /// Asking for it would add it to the group.
    pub leasable: u32,
    /// Open, and with a hold on it.
    pub working: u32,
    /// Draining, and with a hold on it.
    pub finishing: u32,
    pub held_slots: u64,
}

impl Counts {
    fn of(vm: VmId, cloud: &Cloud) -> Counts {
        let state = cloud.vm(vm);
        Counts {
            open: state.is_open().into(),
            booting: state.booting_until().is_some().into(),
            draining: state.is_draining().into(),
            leasable: is_leasable(cloud, vm).into(),
            working: (state.is_open() && state.has_holds()).into(),
            finishing: (state.is_draining() && state.has_holds()).into(),
            held_slots: (cloud.platform().vm(vm).slots - state.free().slots).into(),
        }
    }

    fn replace(&mut self, old: Counts, new: Counts) {
        self.open = self.open + new.open - old.open;
        self.booting = self.booting + new.booting - old.booting;
        self.draining = self.draining + new.draining - old.draining;
        self.leasable = self.leasable + new.leasable - old.leasable;
        self.working = self.working + new.working - old.working;
        self.finishing = self.finishing + new.finishing - old.finishing;
        self.held_slots = self.held_slots + new.held_slots - old.held_slots;
    }
}

pub(super) fn is_leasable(cloud: &Cloud, vm: VmId) -> bool {
    let state = cloud.vm(vm);
    state.is_draining() || (!state.is_leased() && !state.is_faulty())
}

#[derive(Clone)]
pub(super) struct GroupCounts {
    pub total: Counts,
    first: VmId,
    each: Vec<Counts>,
    /// The leased VMs without a hold. Each has the time since which it has been idle, unless it was in use
    /// at the last survey: a transfer or a driver can keep it, and neither announces when that ends.
    pub without_holds: BTreeMap<VmId, Option<Time>>,
}

impl GroupCounts {
    pub fn new(members: VmRange) -> GroupCounts {
        let each = vec![Counts::default(); members.len()];
        GroupCounts { total: Counts::default(), first: members.first, each, without_holds: BTreeMap::new() }
    }

    pub fn update(&mut self, vm: VmId, cloud: &Cloud) {
        let new = Counts::of(vm, cloud);
        self.total.replace(std::mem::replace(&mut self.each[(vm.0 - self.first.0) as usize], new), new);
        if cloud.vm(vm).is_leased() && !cloud.vm(vm).has_holds() {
            self.without_holds.insert(vm, Some(cloud.now()));
        } else {
            self.without_holds.remove(&vm);
        }
    }

    /// Finds out which VMs without a hold are idle. Returns how many open or booting VMs are in use.
    pub fn survey(&mut self, cloud: &Cloud, is_kept: &dyn Fn(VmId) -> bool) -> u32 {
        let mut in_use = self.total.working;
        for (&vm, idle_since) in &mut self.without_holds {
            let state = cloud.vm(vm);
            let is_used = !state.is_idle() || is_kept(vm);
            let is_booting = state.booting_until().is_some();
            in_use += u32::from(is_used && (state.is_open() || is_booting));
            *idle_since = if is_used || is_booting { None } else { idle_since.or(Some(cloud.now())) };
        }
        in_use
    }
}
