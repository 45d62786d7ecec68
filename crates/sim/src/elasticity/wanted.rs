//! What the waiting work wants of each elastic group, and how one line of requests is shared out among them.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::platform::{VmId, VmRange};
use smallvec::SmallVec;

use super::bins::Bins;
use super::counts::is_leasable;
use super::group::ElasticGroup;
use super::vacancies::{QueueId, Stale, Vacancies};
use crate::{Claim, Cloud, WaitingRequests};

/// After this many requests in a row have found no room, the rest of their queue is taken to find none.
const MAX_MISFITS: u32 = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Wanted {
    pub slots: u64,
    /// The free slots that planned tasks would hold, if like other work they took them before their inputs.
    pub fetching: u64,
    /// The VMs that are booting, or open and empty. Work that leaves one of them empty would leave another too.
    pub empty: Vacancies,
    /// The VMs that the group's policy would add.
    pub unleased: Vacancies,
    pub grows: bool,
    /// VMs for work that may use only some of the group, each with the number of lines that name it.
    pub named: BTreeMap<VmId, u32>,
}

/// What one line adds to the [`Wanted`] of one group.
#[derive(Clone, Debug, Default)]
pub(super) struct Share {
    pub position: usize,
    slots: u64,
    fetching: u64,
    named: SmallVec<[VmId; 4]>,
}

impl Wanted {
    pub fn new(whole: Claim) -> Wanted {
        Wanted { empty: Vacancies::new(whole), unleased: Vacancies::new(whole), ..Wanted::default() }
    }

    pub fn add(&mut self, share: &Share) {
        self.slots += share.slots;
        self.fetching += share.fetching;
        for &vm in &share.named {
            *self.named.entry(vm).or_default() += 1;
        }
    }

    pub fn withdraw(&mut self, queue: QueueId, share: &Share, stale: &mut Stale) {
        self.slots -= share.slots;
        self.fetching -= share.fetching;
        for &vm in &share.named {
            if let Some(lines @ 2..) = self.named.remove(&vm) {
                self.named.insert(vm, lines - 1);
            }
        }
        self.empty.withdraw(queue, stale);
        self.unleased.withdraw(queue, stale);
    }
}

/// Some elastic groups, each as the VM after its last and its position.
#[derive(Clone, Debug, Default)]
pub(super) struct GroupSet(BTreeSet<(VmId, usize)>);

impl GroupSet {
    pub fn set(&mut self, position: usize, members: VmRange, is_in: bool) {
        let entry = (VmId(members.first.0 + members.count), position);
        if is_in {
            self.0.insert(entry);
        } else {
            self.0.remove(&entry);
        }
    }

    /// The next of them that could serve a line, with its VMs among those of the line, which it moves past them.
    fn next_for<'a>(
        &self,
        line: &mut WaitingRequests<'a>,
        groups: &[ElasticGroup],
    ) -> Option<(usize, &'a [VmId])> {
        loop {
            let &(end, position) = self.0.range((VmId(line.vms.first()?.0 + 1), 0)..).next()?;
            let (passed, rest) = line.vms.split_at(line.vms.partition_point(|&vm| vm < end));
            line.vms = rest;
            let group = &groups[position];
            let own = &passed[passed.partition_point(|&vm| vm < group.members.first)..];
            if !own.is_empty() && line.slots <= group.room.slots {
                return Some((position, own));
            }
        }
    }

    /// The first of them that could serve a line, which counts all of it as its demand until it is shared out.
    pub fn first_share(
        &self,
        mut line: WaitingRequests,
        groups: &[ElasticGroup],
        cloud: &Cloud,
    ) -> Option<Share> {
        let fetching = match line.vms {
            &[vm] if line.planned && cloud.vm(vm).is_open() => {
                line.count.max(1).min(cloud.vm(vm).free().slots.into())
            }
            _ => 0,
        };
        let (position, _) = self.next_for(&mut line, groups)?;
        Some(Share { position, slots: line.count * u64::from(line.slots), fetching, ..Share::default() })
    }
}

/// The VMs of one group that can serve a line.
struct Server<'a> {
    share: Share,
    vms: &'a [VmId],
    /// If they are only part of the group, those of them that are of the kind on offer.
    part: Option<Bins>,
}

/// The groups with empty VMs for a line, or those with VMs to lease. They are found only as far as it needs them.
struct Servers<'a> {
    are_empty: bool,
    candidates: &'a GroupSet,
    rest: WaitingRequests<'a>,
    found: SmallVec<[Server<'a>; 2]>,
}

impl Servers<'_> {
    fn find_another(&mut self, groups: &[ElasticGroup], cloud: &Cloud) -> bool {
        let Some((position, vms)) = self.candidates.next_for(&mut self.rest, groups) else { return false };
        let is_on_offer = |&&vm: &&VmId| match cloud.vm(vm) {
            state if self.are_empty => {
                state.booting_until().is_some() || (state.is_open() && !state.has_holds())
            }
            _ => is_leasable(cloud, vm),
        };
        let group = &groups[position];
        let part = (vms.len() < group.members.len())
            .then(|| Bins::new(group.room, vms.iter().filter(is_on_offer).count() as u32));
        self.found.push(Server { share: Share { position, ..Share::default() }, vms, part });
        true
    }
}

impl Server<'_> {
    fn lease_for(&mut self, claim: Claim, count: u64, wanted: &Wanted) -> Option<u64> {
        let packed = self.part.as_mut()?.pack(claim, count);
        // A group that will not grow may still swap an idle VM for one of these, but the work cannot count on it.
        Some(if wanted.grows { packed } else { 0 })
    }
}

/// Waiting work goes first to VMs that are booting or empty, then to those that would be leased for it: `candidates`
/// are the groups that have either. What they take leaves the line's first share, which is the last of `shares`.
pub(super) fn share_out(
    (queue, line): (QueueId, WaitingRequests),
    candidates: &[GroupSet; 2],
    groups: &mut [ElasticGroup],
    shares: &mut Vec<Share>,
    stale: &mut Stale,
    cloud: &Cloud,
) {
    let first = shares.len() - 1;
    let mut kinds = [0, 1].map(|kind| Servers {
        are_empty: kind == 0,
        candidates: &candidates[kind],
        rest: line,
        found: SmallVec::new(),
    });
    let mut misfits = 0;
    for (claim, count) in line.claims() {
        let mut left = count;
        for servers in &mut kinds {
            let mut next = 0;
            while left > 0 && (next < servers.found.len() || servers.find_another(groups, cloud)) {
                let server = &mut servers.found[next];
                let wanted = &mut groups[server.share.position].wanted;
                let taken = if servers.are_empty {
                    let within_part = server.part.as_mut().map_or(left, |part| part.pack(claim, left));
                    wanted.empty.pack(queue, claim, within_part, stale)
                } else {
                    let of_part = server.lease_for(claim, left, wanted);
                    of_part.unwrap_or_else(|| wanted.unleased.pack(queue, claim, left, stale))
                };
                server.share.slots += taken * u64::from(claim.slots);
                left -= taken;
                next += 1;
            }
        }
        shares[first].slots -= (count - left) * u64::from(claim.slots);
        misfits = if left == count { misfits + 1 } else { 0 };
        if misfits == MAX_MISFITS {
            break;
        }
    }
    let [empty, unleased] = kinds;
    shares.extend(empty.found.into_iter().map(|server| server.share));
    for Server { mut share, vms, part } in unleased.found {
        let leasable = vms.iter().filter(|&&vm| is_leasable(cloud, vm));
        share.named.extend(leasable.take(part.map_or(0, |part| part.used as usize)).copied());
        shares.push(share);
    }
}
