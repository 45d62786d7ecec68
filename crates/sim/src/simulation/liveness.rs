//! Deadlock detection: whether work that waits while nothing is under way may yet go on.

use cumulo_model::platform::VmId;

use super::drivers::Drivers;
use crate::cloud::RoomOutlook;
use crate::elasticity::Fleet;
use crate::{Claim, Cloud, WaitingRequests};

/// How long a run in which nothing is under way goes on. Each instant counts 1, and some count more.
const STALL_LIMIT: u32 = 100_000_000;
/// A further round of the same instant.
const REPEATED_ROUND: u32 = 100;
/// An instant in which work waits for other VMs to leave their hosts, which they may never do.
const WAIT_FOR_ROOM: u32 = 1000;
/// How many times the platform's VMs may each open, and be passed over by the waiting work, to reach the limit.
const OPENINGS_EACH: u32 = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Liveness {
    /// The work waits for a repair or a boot that is on its way.
    Certain,
    /// VMs come and go that it might use, though it has passed others over.
    Possible,
    /// The VMs that it needs wait for others to leave their hosts.
    AwaitsRoom,
    Deadlocked,
}

/// Counts the instants in which the run gets nowhere.
#[derive(Clone, Debug, Default)]
pub(super) struct Watchdog {
    stalled: u32,
    /// Whether a VM has opened in this instant.
    pub has_opened: bool,
}

impl Watchdog {
    #[inline]
    pub fn reset(&mut self) {
        self.stalled = 0;
    }

    #[inline]
    pub fn count_round(&mut self) {
        self.stalled += REPEATED_ROUND;
    }

    #[inline]
    pub fn has_given_up(&self) -> bool {
        self.stalled > STALL_LIMIT
    }

    /// Ends an instant in which nothing is under way. Returns false if the work that waits is deadlocked.
    pub fn count_stall(&mut self, cloud: &Cloud, fleet: &Fleet, drivers: &Drivers) -> bool {
        let mut best =
            if cloud.has_transfer_awaiting_repair() { Liveness::Certain } else { Liveness::Deadlocked };
        drivers.waiting(&mut |demand| {
            if best != Liveness::Certain {
                best = best.min(liveness(demand, cloud, fleet));
            }
        });
        self.stalled += match best {
            Liveness::Deadlocked => return false,
            Liveness::Possible if self.has_opened => {
                STALL_LIMIT / OPENINGS_EACH / cloud.platform().vms().count
            }
            Liveness::AwaitsRoom => WAIT_FOR_ROOM,
            _ => 1,
        };
        true
    }
}

fn liveness(demand: WaitingRequests, cloud: &Cloud, fleet: &Fleet) -> Liveness {
    let platform = cloud.platform();
    let claim = demand.claims().next().map_or(Claim::SLOT, |(claim, _)| claim);
    let has_open_vm = demand.vms.iter().any(|&vm| cloud.vm(vm).is_open());
    let for_group = |vms: &[VmId]| {
        let coming = || vms.iter().map(|&vm| cloud.vm(vm)).filter(|vm| vm.may_open());
        // A plan has its VMs, so no other matters to it. Work that passes over a VM with room waits
        // for something else than one more like it.
        let wants_more = !(demand.planned && has_open_vm);
        let down = vms
            .iter()
            .copied()
            .filter(|&vm| wants_more && cloud.vm(vm).may_open() && cloud.vm(vm).is_faulty());
        let room = down.clone().find(|&vm| cloud.awaits_room(vm)).map(|vm| cloud.room_outlook(vm));
        let is_repaired = room == Some(RoomOutlook::Repair) || down.clone().any(|vm| !cloud.awaits_room(vm));
        let may_grow = wants_more
            && fleet.checks_again(platform.group_of(vms[0]))
            && !vms.iter().any(|&vm| cloud.vm(vm).can_hold(claim));
        if is_repaired || coming().any(|vm| vm.is_leased() && !vm.is_faulty() && !vm.is_draining()) {
            if has_open_vm { Liveness::Possible } else { Liveness::Certain }
        } else if room == Some(RoomOutlook::Departure) {
            Liveness::AwaitsRoom
        } else if may_grow && coming().next().is_some() {
            Liveness::Possible
        } else {
            Liveness::Deadlocked
        }
    };
    let by_group = demand.vms.chunk_by(|&a, &b| platform.group_of(a) == platform.group_of(b));
    by_group
        .filter(|vms| claim.fits(platform.vm(vms[0])))
        .map(for_group)
        .min()
        .unwrap_or(Liveness::Deadlocked)
}
