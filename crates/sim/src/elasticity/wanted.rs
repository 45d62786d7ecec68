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

/// What a line is offered, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Offer {
    Empty,
    Unleased,
}

/// What one line adds to the [`Wanted`] of one group.
#[derive(Clone, Debug, Default)]
pub(super) struct Share {
    pub position: usize,
    /// None for what is left of the line, which still counts as demand on the first group that could serve it.
    pub offer: Option<Offer>,
    /// The slots of the line's earlier shares.
    pub before: u64,
    pub slots: u64,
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
        if let Some(vacancies) = self.vacancies_of(share) {
            vacancies.withdraw(queue, stale);
        }
    }

    pub fn vacancies_of(&mut self, share: &Share) -> Option<&mut Vacancies> {
        share.offer.map(|offer| if offer == Offer::Empty { &mut self.empty } else { &mut self.unleased })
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

    /// All of a line as the demand on the first of them that could serve it.
    pub fn whole_share(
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
    offer: Offer,
    candidates: &'a GroupSet,
    rest: WaitingRequests<'a>,
    found: SmallVec<[Server<'a>; 2]>,
}

impl Servers<'_> {
    fn find_another(&mut self, groups: &[ElasticGroup], cloud: &Cloud) -> bool {
        let Some((position, vms)) = self.candidates.next_for(&mut self.rest, groups) else { return false };
        let is_on_offer = |&&vm: &&VmId| match cloud.vm(vm) {
            state if self.offer == Offer::Empty => {
                state.booting_until().is_some() || (state.is_open() && !state.has_holds())
            }
            _ => is_leasable(cloud, vm),
        };
        let group = &groups[position];
        let part = (vms.len() < group.members.len())
            .then(|| Bins::new(group.room, vms.iter().filter(is_on_offer).count() as u32));
        let share = Share { position, offer: Some(self.offer), ..Share::default() };
        self.found.push(Server { share, vms, part });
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
/// are the groups that have either. With `from`, the line keeps its shares before that one and goes on from there.
pub(super) fn share_out<'a>(
    (queue, mut line): (QueueId, WaitingRequests<'a>),
    from: Option<&Share>,
    candidates: &'a [GroupSet; 2],
    groups: &mut [ElasticGroup],
    stale: &mut Stale,
    cloud: &'a Cloud,
) -> impl Iterator<Item = Share> + use<'a> {
    let mut before = from.map_or(0, |share| share.before);
    line.count -= before / u64::from(line.slots);
    let mut kinds = [Offer::Empty, Offer::Unleased].map(|offer| {
        let passed = from.map_or(0, |from| {
            let first = groups[from.position].members.first;
            line.vms.partition_point(|&vm| (Some(offer), vm) < (from.offer, first))
        });
        let rest = WaitingRequests { vms: &line.vms[passed..], ..line };
        Servers { offer, candidates: &candidates[offer as usize], rest, found: SmallVec::new() }
    });
    let mut misfits = 0;
    for (claim, count) in line.claims() {
        let mut left = count;
        for servers in &mut kinds {
            let mut next = 0;
            while left > 0 && (next < servers.found.len() || servers.find_another(groups, cloud)) {
                let server = &mut servers.found[next];
                let wanted = &mut groups[server.share.position].wanted;
                let taken = if servers.offer == Offer::Empty {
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
        misfits = if left == count { misfits + 1 } else { 0 };
        if misfits == MAX_MISFITS {
            break;
        }
    }
    let servers = kinds.into_iter().flat_map(|servers| servers.found);
    servers.map(move |Server { mut share, vms, part }| {
        if let (Some(part), Some(Offer::Unleased)) = (part, share.offer) {
            let leasable = vms.iter().copied().filter(|&vm| is_leasable(cloud, vm));
            share.named.extend(leasable.take(part.used as usize));
        }
        share.before = before;
        before += share.slots;
        share
    })
}
