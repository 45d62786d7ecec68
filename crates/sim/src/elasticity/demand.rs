//! Keeps what the waiting work wants of each group up to date, offering again only the queues that a change reaches.

use cumulo_model::IdVec;
use cumulo_model::platform::{Platform, VmId};

use super::group::ElasticGroup;
use super::scope::Scope;
use super::vacancies::{QueueId, Stale};
use super::wanted::{GroupSet, Share, share_out};
use crate::simulation::Drivers;
use crate::{Cloud, Workload};

#[derive(Clone, Debug, Default)]
struct Queue {
    /// Whether it is listed under its VMs.
    is_known: bool,
    is_put_off: bool,
    shares: Vec<Share>,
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
    spare: Vec<Share>,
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
    pub fn vm_changed(&mut self, vm: VmId) {
        for &(workload, number) in &self.by_vm[vm] {
            if !self.queues[workload as usize][number as usize].shares.is_empty() {
                self.stale.insert((workload, number));
            }
        }
    }

    /// Takes in how many VMs a group has empty, and would add.
    #[inline]
    pub fn group_changed(&mut self, position: usize, group: &mut ElasticGroup) {
        let counts = group.counts.total;
        let empty = counts.open + counts.booting - counts.working;
        let growth = group.max_growth();
        group.wanted.empty.resize(empty, &mut self.stale);
        group.wanted.unleased.resize(growth.min(counts.leasable), &mut self.stale);
        if std::mem::replace(&mut group.wanted.grows, growth > 0) != (growth > 0) {
            group.members.iter().for_each(|vm| self.vm_changed(vm));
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
            driver.drain_changed_queues(&mut |number| {
                self.stale.insert((workload, number));
            });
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
                    self.stale.insert((workload, number));
                }
            }
            let Some(queue) = self.stale.pop_first() else { return };
            let old = std::mem::take(&mut self.find_or_add(queue, drivers).shares);
            for share in &old {
                groups[share.position].accrue_load(cloud.now());
                groups[share.position].wanted.withdraw(queue, share, &mut self.stale);
            }
            let new = self.offer(queue, may_put_off, groups, drivers, cloud);
            for share in &new {
                groups[share.position].accrue_load(cloud.now());
                groups[share.position].wanted.add(share);
            }
            for share in old.iter().chain(&new) {
                let group = &mut groups[share.position];
                group.wanted.empty.pass_on(&mut self.stale);
                group.wanted.unleased.pass_on(&mut self.stale);
                scope.add(group.id);
            }
            self.find_or_add(queue, drivers).shares = new;
            self.spare = old;
        }
    }

    #[inline]
    fn find_or_add(&mut self, id: QueueId, drivers: &Drivers) -> &mut Queue {
        let (workload, number) = id;
        let queues = &mut self.queues[workload as usize];
        if queues.len() <= number as usize {
            queues.resize(number as usize + 1, Queue::default());
        }
        let queue = &mut queues[number as usize];
        if !std::mem::replace(&mut queue.is_known, true) {
            for vm in drivers.of(workload).vms_of_queue(number) {
                if let Some(queues) = self.by_vm.get_mut(vm.0 as usize) {
                    queues.push(id);
                }
            }
        }
        queue
    }

    fn offer(
        &mut self,
        queue: QueueId,
        may_put_off: bool,
        groups: &mut [ElasticGroup],
        drivers: &Drivers,
        cloud: &Cloud,
    ) -> Vec<Share> {
        let (workload, number) = queue;
        let mut shares = std::mem::take(&mut self.spare);
        shares.clear();
        drivers.of(workload).waiting_in(number, &mut |line| {
            let Some(first) = self.all.first_share(line, groups, cloud) else { return };
            shares.push(first);
            if line.planned {
                return;
            }
            // Part of a group is leased by name, at any instant.
            self.is_urgent = self.is_urgent || splits_a_group(line.vms, cloud.platform());
            if !may_put_off {
                share_out((queue, line), &self.candidates, groups, &mut shares, &mut self.stale, cloud);
            } else if !std::mem::replace(
                &mut self.queues[workload as usize][number as usize].is_put_off,
                true,
            ) {
                self.put_off.push(queue);
            }
        });
        shares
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
