//! The work that holds a VM, and when it should end by the estimates.

use cumulo_model::Time;
use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;

use super::{Claim, Cloud, HoldId};
use crate::record::Owner;

/// A hold, as planners and autoscalers see it.
#[derive(Clone, Copy, Debug)]
pub struct Occupant {
    /// Whose it is.
    pub owner: Owner,
    /// What it holds.
    pub claim: Claim,
    /// When it was taken.
    pub since: Time,
    /// When it should be given back, which is after now.
    pub until: Time,
}

impl Cloud {
    /// Says when a hold should be given back. Otherwise that is when its latest work would end on an idle VM,
    /// so a driver calls this if its work has noise, or comes in parts.
    pub fn expect_end(&mut self, hold: HoldId, end: Time) {
        if let Some(state) = self.holds.get_mut(hold.0) {
            state.expected_end = Some(end);
        }
    }

    /// When a hold should be given back. One that is late is taken to need as long again as it is late.
    pub fn expected_end(&self, hold: HoldId) -> Time {
        let Some(state) = self.holds.get(hold.0) else { return self.now };
        let group = self.platform.vm(state.vm);
        let end = state.expected_end.unwrap_or_else(|| {
            let computing = state.work.compute / group.core_share(state.work.cores);
            state.work_began + (state.work.read + state.work.write) / group.disk_bandwidth + computing
        });
        let left = Duration(end.nanos().abs_diff(self.now.nanos()).max(1));
        let held = group.slots - self.vms[state.vm].free.slots;
        let sharing = f64::from(held) / group.cores.cores().max(f64::from(state.claim.slots));
        self.now + if sharing > 1.0 { left * sharing } else { left }
    }

    /// The holds on a VM, in no particular order.
    pub fn occupants(&self, vm: VmId) -> impl Iterator<Item = Occupant> {
        self.vms[vm].holds.iter().map(|&hold| {
            let state = &self.holds[hold.0];
            Occupant {
                owner: state.owner,
                claim: state.claim,
                since: state.held_at,
                until: self.expected_end(hold),
            }
        })
    }

    /// When a VM should have no hold left, if it takes no more.
    pub fn expected_empty(&self, vm: VmId) -> Time {
        self.occupants(vm).map(|occupant| occupant.until).fold(self.now, Time::max)
    }
}
