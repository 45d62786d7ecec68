//! What the work that waits at one instant wants of each elastic group.

use cumulo_model::platform::VmId;
use smallvec::SmallVec;

use super::bins::Bins;
use super::counts::is_leasable;
use super::group::ElasticGroup;
use crate::{Claim, Cloud, WaitingRequests};

/// After this many requests in a row have found no room, the rest of their queue is taken to find none.
const MAX_MISFITS: u32 = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Wanted {
    pub slots: u64,
    /// The free slots that planned tasks would hold, if like other work they took them before their inputs.
    pub fetching: u64,
    /// The VMs that are booting, or open and empty. Work that leaves one of them empty would leave another too.
    pub empty: Bins,
    /// The VMs that the group's policy would add.
    pub unleased: Bins,
    pub grows: bool,
    /// VMs for work that may use only some of the group.
    pub named: Vec<VmId>,
}

/// The VMs of one group that can serve a demand.
struct Server<'a> {
    position: usize,
    vms: &'a [VmId],
    /// If they are only part of the group, those of them that are empty and those that could be leased.
    part: Option<Box<[Bins; 2]>>,
}

impl<'a> Server<'a> {
    fn of(
        position: usize,
        group: &ElasticGroup,
        demand: WaitingRequests<'a>,
        cloud: &Cloud,
    ) -> Option<Server<'a>> {
        let before = demand.vms.partition_point(|&vm| vm < group.members.first);
        let count = demand.vms[before..].partition_point(|&vm| group.members.contains(vm));
        if count == 0 || demand.slots > group.room.slots {
            return None;
        }
        let vms = &demand.vms[before..before + count];
        let mut part = None;
        if count < group.members.len() && !demand.planned {
            let states = vms.iter().map(|&vm| cloud.vm(vm));
            let empty = states.filter(|vm| vm.booting_until().is_some() || (vm.is_open() && !vm.has_holds()));
            let leasable = vms.iter().filter(|&&vm| is_leasable(cloud, vm));
            part = Some(Box::new(
                [empty.count(), leasable.count()].map(|count| Bins::new(group.room, count as u32)),
            ));
        }
        Some(Server { position, vms, part })
    }

    fn offer_empty(&mut self, wanted: &mut Wanted, claim: Claim, count: u64) -> u64 {
        let within_part = self.part.as_mut().map_or(count, |part| part[0].pack(claim, count));
        wanted.empty.pack(claim, within_part)
    }

    fn offer_unleased(&mut self, wanted: &mut Wanted, claim: Claim, count: u64) -> u64 {
        let Some(part) = &mut self.part else { return wanted.unleased.pack(claim, count) };
        // A group that will not grow may still swap an idle VM for one of these, but the work cannot count on it.
        let packed = part[1].pack(claim, count);
        if wanted.grows { packed } else { 0 }
    }
}

/// Waiting work goes first to VMs that are booting or empty, then to those that would be leased for it. What is
/// left over still counts as demand on the first group that could serve it.
pub(super) fn share_out(
    demand: WaitingRequests,
    positions: impl Iterator<Item = usize>,
    groups: &mut [ElasticGroup],
    cloud: &Cloud,
) {
    let mut servers: SmallVec<[Server; 4]> =
        positions.filter_map(|position| Server::of(position, &groups[position], demand, cloud)).collect();
    let Some(first) = servers.first().map(|server| server.position) else { return };
    if let ([vm], true) = (demand.vms, demand.planned)
        && cloud.vm(*vm).is_open()
    {
        groups[first].wanted.fetching += demand.count.max(1).min(cloud.vm(*vm).free().slots.into());
    }
    let mut unplaced = demand.count;
    let mut misfits = 0;
    for (claim, count) in demand.claims() {
        if demand.planned || misfits == MAX_MISFITS {
            break;
        }
        let mut left = count;
        for offer in [Server::offer_empty, Server::offer_unleased] {
            for server in &mut servers {
                let wanted = &mut groups[server.position].wanted;
                let taken = offer(server, wanted, claim, left);
                wanted.slots += taken * u64::from(claim.slots);
                left -= taken;
            }
        }
        unplaced -= count - left;
        misfits = if left == count { misfits + 1 } else { 0 };
    }
    groups[first].wanted.slots += unplaced * u64::from(demand.slots);
    for Server { position, vms, part } in servers {
        if let Some(part) = part {
            let leasable = vms.iter().filter(|&&vm| is_leasable(cloud, vm));
            groups[position].wanted.named.extend(leasable.take(part[1].used as usize));
        }
    }
}
