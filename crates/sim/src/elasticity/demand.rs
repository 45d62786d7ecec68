//! Keeps what the waiting work wants of each group up to date, offering again only the queues that a change reaches.

use cumulo_model::IdVec;
use cumulo_model::platform::{Platform, VmId};

use super::group::ElasticGroup;
use super::scope::Scope;
use super::vacancies::{Change, QueueId, Stale};
use super::wanted::{GroupSet, Share, share_out};
use crate::simulation::Drivers;
use crate::{Cloud, WaitingRequests, Workload};

#[derive(Clone, Debug, Default)]
struct Queue {
    /// Whether it is listed under its VMs.
    is_known: bool,
    is_put_off: bool,
    /// Whether it has planned requests, for which every slot of their VM counts.
    has_planned: bool,
    /// How many VMs it may wait for, if they are whole groups.
    whole_vms: Option<usize>,
    /// The slots of each request, if its shares are those of one line of equal requests for all of these VMs.
    equal_slots: Option<u32>,
    shares: Vec<Share>,
}

impl Queue {
    fn equal_slots_of(&self, line: WaitingRequests) -> Option<u32> {
        let are_equal = !line.planned && line.sizes.is_none_or(|sizes| sizes.is_empty());
        (are_equal && self.whole_vms == Some(line.vms.len())).then_some(line.slots)
    }

    /// How many of its shares stand after its requests have changed: equal ones move only at the end of their line.
    fn standing_shares(&self, (workload, number): QueueId, drivers: &Drivers) -> usize {
        let (Some(slots), [_, offered @ .., _]) = (self.equal_slots, &self.shares[..]) else { return 0 };
        let mut lines = 0;
        let mut standing = 0;
        drivers.of(workload).waiting_in(number, &mut |line| {
            lines += 1;
            if self.equal_slots_of(line) == Some(slots) {
                standing = offered.partition_point(|share| share.before <= line.count * u64::from(slots));
            }
        });
        if lines == 1 { standing } else { 0 }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Demand {
    queues: [Vec<Queue>; Workload::COUNT],
    /// The queues that have ever waited for each VM, up to the last elastic one.
    by_vm: IdVec<VmId, Vec<QueueId>>,
    stale: Stale,
    all: GroupSet,
    /// The groups with empty VMs, and those with VMs to lease.
    candidates: [GroupSet; 2],
    is_candidate: Vec<[bool; 2]>,
    /// Whether a group may act on its share between checks. Until one may, only the sum of all shares matters
    /// then, so queues are put off until the next check.
    is_urgent: bool,
    put_off: Vec<QueueId>,
    /// The shares that the queue in hand has given up.
    withdrawn: Vec<Share>,
}

impl Demand {
    pub fn new(groups: &[ElasticGroup]) -> Demand {
        let vms = groups.last().map_or(0, |last| last.members.first.0 + last.members.count);
        let mut demand = Demand {
            by_vm: IdVec::filled(vms as usize, Vec::new()),
            is_candidate: vec![[false; 2]; groups.len()],
            ..Demand::default()
        };
        for (position, group) in groups.iter().enumerate() {
            demand.all.set(position, group.members, true);
        }
        demand
    }

    /// Takes in a change to a VM of an elastic group.
    #[inline]
    pub fn vm_changed(&mut self, vm: VmId, changes_room: bool) {
        for &(workload, number) in &self.by_vm[vm] {
            let queue = &self.queues[workload as usize][number as usize];
            if !queue.shares.is_empty() && (changes_room || queue.has_planned) {
                self.stale.room_changed((workload, number));
            }
        }
    }

    /// Takes in how many VMs a group has empty, and would add.
    #[inline]
    pub fn group_changed(&mut self, position: usize, group: &mut ElasticGroup) {
        let counts = group.counts.total;
        let empty = counts.empty();
        let growth = group.max_growth();
        group.wanted.empty.resize(empty, &mut self.stale);
        group.wanted.unleased.resize(growth.min(counts.leasable), &mut self.stale);
        if std::mem::replace(&mut group.wanted.grows, growth > 0) != (growth > 0) {
            group.members.iter().for_each(|vm| self.vm_changed(vm, true));
        }
        for (kind, has_any) in [empty > 0, counts.leasable > 0].into_iter().enumerate() {
            if std::mem::replace(&mut self.is_candidate[position][kind], has_any) != has_any {
                self.candidates[kind].set(position, group.members, has_any);
            }
        }
        self.is_urgent |= group.checks_always();
    }

    /// Hears from the drivers which of their queues have changed.
    pub fn hear(&mut self, drivers: &mut Drivers) {
        for driver in drivers.iter_mut() {
            let workload = driver.workload();
            driver.drain_changed_queues(&mut |number| self.stale.requests_changed((workload, number)));
        }
    }

    /// Offers the stale queues again, and adds the groups that they bear on to the scope.
    pub fn update(
        &mut self,
        is_check_due: bool,
        groups: &mut [ElasticGroup],
        scope: &mut Scope,
        drivers: &Drivers,
        cloud: &Cloud,
    ) {
        loop {
            let may_put_off = !is_check_due && !self.is_urgent;
            if !may_put_off {
                while let Some((workload, number)) = self.put_off.pop() {
                    self.queues[workload as usize][number as usize].is_put_off = false;
                    self.stale.room_changed((workload, number));
                }
            }
            let Some((id, change)) = self.stale.pop_first() else { return };
            let mut queue = self.take_queue(id, drivers, cloud.platform());
            let is_resumed = change == Change::Requests && !may_put_off;
            let standing = if is_resumed { queue.standing_shares(id, drivers) } else { 0 };
            self.withdrawn.extend(queue.shares.drain(standing..));
            for share in &self.withdrawn {
                groups[share.position].accrue_load(cloud.now());
                groups[share.position].wanted.withdraw(id, share, &mut self.stale);
            }
            self.offer((id, &mut queue), may_put_off, groups, drivers, cloud);
            for share in &queue.shares[standing..] {
                groups[share.position].accrue_load(cloud.now());
                groups[share.position].wanted.add(share);
            }
            for share in self.withdrawn.iter().chain(&queue.shares[standing..]) {
                scope.add(groups[share.position].id);
                if let Some(vacancies) = groups[share.position].wanted.vacancies_of(share) {
                    vacancies.pass_on(&mut self.stale);
                }
            }
            self.withdrawn.clear();
            self.queues[id.0 as usize][id.1 as usize] = queue;
        }
    }

    #[inline]
    fn take_queue(&mut self, id: QueueId, drivers: &Drivers, platform: &Platform) -> Queue {
        let (workload, number) = id;
        let queues = &mut self.queues[workload as usize];
        if queues.len() <= number as usize {
            queues.resize(number as usize + 1, Queue::default());
        }
        let mut queue = std::mem::take(&mut queues[number as usize]);
        if !std::mem::replace(&mut queue.is_known, true) {
            let vms = drivers.of(workload).vms_of_queue(number);
            queue.whole_vms = (!splits_a_group(&vms, platform)).then_some(vms.len());
            for vm in vms {
                if let Some(queues) = self.by_vm.get_mut(vm.0 as usize) {
                    queues.push(id);
                }
            }
        }
        queue
    }

    /// Finds a queue's shares, after those that still stand.
    fn offer(
        &mut self,
        (id, queue): (QueueId, &mut Queue),
        may_put_off: bool,
        groups: &mut [ElasticGroup],
        drivers: &Drivers,
        cloud: &Cloud,
    ) {
        let from = queue.shares.first().and(self.withdrawn.first());
        let mut lines = 0;
        queue.has_planned = false;
        queue.equal_slots = None;
        drivers.of(id.0).waiting_in(id.1, &mut |line| {
            lines += 1;
            queue.has_planned |= line.planned;
            queue.equal_slots = if lines == 1 && !may_put_off { queue.equal_slots_of(line) } else { None };
            let Some(mut rest) = self.all.whole_share(line, groups, cloud) else { return };
            // Part of a group is leased by name, at any instant.
            self.is_urgent = self.is_urgent || (!line.planned && splits_a_group(line.vms, cloud.platform()));
            if !line.planned && may_put_off {
                if !std::mem::replace(&mut queue.is_put_off, true) {
                    self.put_off.push(id);
                }
            } else if !line.planned {
                rest.slots -= from.map_or(0, |share| share.before);
                for share in share_out((id, line), from, &self.candidates, groups, &mut self.stale, cloud) {
                    rest.slots -= share.slots;
                    queue.shares.push(share);
                }
            }
            queue.shares.push(rest);
        });
    }
}

/// Whether these ascending VMs have some of a group and not all.
fn splits_a_group(mut vms: &[VmId], platform: &Platform) -> bool {
    let members = |vm| platform.members(platform.group_of(vm));
    while let Some(&first) = vms.first() {
        let mut run = 1;
        // A gallop to a VM of the same unbroken run, which spares a step for each group in it.
        while vms.get(2 * run - 1).is_some_and(|vm| (vm.0 - first.0) as usize == 2 * run - 1) {
            run *= 2;
        }
        let last = members(vms[run - 1]);
        let length = (last.first.0 + last.count - first.0) as usize;
        if members(first).first != first || vms.get(length - 1) != Some(&VmId(first.0 + length as u32 - 1)) {
            return true;
        }
        vms = &vms[length..];
    }
    false
}

#[cfg(test)]
mod tests {
    use cumulo_model::platform::{Contention, Datacenter, DatacenterId, VmGroup};

    use super::*;

    #[test]
    fn every_set_of_vms_splits_a_group_as_counting_its_members_says() {
        let groups = [1, 3, 2, 1, 3].map(|count| VmGroup { count, ..VmGroup::new("group", DatacenterId(0)) });
        let platform =
            Platform::new(Contention::None, vec![Datacenter::new("site")], groups.into(), Vec::new());
        for bits in 0..1 << 10 {
            let vms: Vec<VmId> = (0..10).filter(|vm| bits >> vm & 1 == 1).map(VmId).collect();
            let is_split =
                |&vm| platform.members(platform.group_of(vm)).iter().any(|other| !vms.contains(&other));
            assert_eq!(splits_a_group(&vms, &platform), vms.iter().any(is_split), "{vms:?}");
        }
    }
}
