//! The state of an elastic group's VMs, kept up to date as they change rather than counted anew.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Time;
use cumulo_model::platform::{VmId, VmRange};

use crate::Cloud;
use crate::simulation::Drivers;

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

    /// Booting, or open and without a hold.
    pub fn empty(&self) -> u32 {
        self.open + self.booting - self.working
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

#[derive(Clone, Copy, Default)]
struct Member {
    counts: Counts,
    /// Whether it is open or booting without a hold, and was in use at the last survey.
    is_kept: bool,
    /// Whether it is open, and was idle then.
    is_spare: bool,
    is_to_survey: bool,
}

#[derive(Clone)]
pub(super) struct GroupCounts {
    pub total: Counts,
    first: VmId,
    each: Vec<Member>,
    kept: u32,
    /// Each with whether it would need a new lease, so that those which drain come first.
    pub leasable: BTreeSet<(bool, VmId)>,
    /// The open VMs that were idle at the last survey.
    pub spare: u32,
    to_survey: Vec<VmId>,
    /// The VMs that are idle, each with the time since when, and those that drain without a hold: a transfer or a
    /// driver can keep such a one in use. Until the next survey, all others that have changed and have no hold.
    pub releasable: BTreeMap<VmId, Option<Time>>,
}

impl GroupCounts {
    pub fn new(members: VmRange) -> GroupCounts {
        GroupCounts {
            total: Counts::default(),
            first: members.first,
            each: vec![Member::default(); members.len()],
            kept: 0,
            leasable: BTreeSet::new(),
            spare: 0,
            to_survey: Vec::new(),
            releasable: BTreeMap::new(),
        }
    }

    /// Returns whether the VM has come to be, or ceased to be, empty or leasable.
    pub fn update(&mut self, vm: VmId, cloud: &Cloud) -> bool {
        let new = Counts::of(vm, cloud);
        let member = &mut self.each[(vm.0 - self.first.0) as usize];
        let old = std::mem::replace(&mut member.counts, new);
        self.total.replace(old, new);
        if old.leasable > 0 {
            self.leasable.remove(&(old.draining == 0, vm));
        }
        if new.leasable > 0 {
            self.leasable.insert((new.draining == 0, vm));
        }
        self.kept -= u32::from(std::mem::take(&mut member.is_kept));
        self.spare -= u32::from(std::mem::take(&mut member.is_spare));
        if cloud.vm(vm).is_leased() && !cloud.vm(vm).has_holds() {
            self.releasable.insert(vm, Some(cloud.now()));
            self.doubt(vm);
        } else {
            self.releasable.remove(&vm);
        }
        (old.empty(), old.leasable) != (new.empty(), new.leasable)
    }

    /// Has the next survey look at a VM.
    pub fn doubt(&mut self, vm: VmId) {
        if !std::mem::replace(&mut self.each[(vm.0 - self.first.0) as usize].is_to_survey, true) {
            self.to_survey.push(vm);
        }
    }

    /// Finds out which VMs in doubt are releasable, and shows them to `found`. Returns how many open or booting VMs are in use.
    pub fn survey(
        &mut self,
        cloud: &Cloud,
        drivers: &Drivers,
        mut found: impl FnMut(VmId, Option<Time>),
    ) -> u32 {
        for vm in self.to_survey.drain(..) {
            let member = &mut self.each[(vm.0 - self.first.0) as usize];
            member.is_to_survey = false;
            let state = cloud.vm(vm);
            if !state.is_leased() || state.has_holds() {
                continue;
            }
            let is_used = !state.is_idle() || drivers.keep(vm);
            let is_booting = state.booting_until().is_some();
            self.kept -= u32::from(member.is_kept);
            member.is_kept = is_used && (state.is_open() || is_booting);
            self.kept += u32::from(member.is_kept);
            self.spare -= u32::from(member.is_spare);
            member.is_spare = !is_used && state.is_open();
            self.spare += u32::from(member.is_spare);
            if is_booting || (is_used && !state.is_draining()) {
                self.releasable.remove(&vm);
                continue;
            }
            let idle_since = self.releasable.entry(vm).or_default();
            *idle_since = if is_used { None } else { idle_since.or(Some(cloud.now())) };
            found(vm, *idle_since);
        }
        self.total.working + self.kept
    }
}
