//! One elastic group: taking stock of its VMs, and moving their number towards the autoscaler's target.

use cumulo_model::Time;
use cumulo_model::platform::{GroupId, Platform, VmId, VmRange};
use cumulo_model::units::{Bytes, Duration};

use super::{Autoscaler, GroupView, NextCheck};
use crate::{Cloud, Demand, Leasing};

pub(super) struct ElasticGroup {
    pub id: GroupId,
    pub leasing: Leasing,
    pub view: GroupView,
    members: VmRange,
    min: u32,
    autoscaler: Box<dyn Autoscaler>,
    next_check: NextCheck,
    target: u32,
    /// For each member, since when it has been leased and not in use.
    idle_since: Vec<Option<Time>>,
    next_wake: Time,
    /// Held slots times seconds since `last_check`, up to `view.now`.
    load: f64,
    last_check: Time,

    // What this instant's waiting work has not yet spoken for.
    booting_slots: u64,
    leasable: u32,
    /// Slots wanted of VMs that are not leased, with room that a claim leaves unusable counted in.
    lacking_slots: f64,
    /// VMs that some waiting work needs because it can use no other that is leased.
    named: Vec<VmId>,
}

impl ElasticGroup {
    pub fn new(platform: &Platform, id: GroupId, autoscaler: Box<dyn Autoscaler>) -> ElasticGroup {
        let (group, members) = (&platform.groups()[id], platform.members(id));
        let min = group.autoscale.as_ref().map_or(0, |autoscale| autoscale.min.min(group.count));
        let on_demand = autoscaler.next_check(Time::ZERO) == NextCheck::Always;
        ElasticGroup {
            id,
            leasing: if on_demand { Leasing::OnDemand } else { Leasing::Scaled },
            view: GroupView {
                now: Time::ZERO,
                open: 0,
                booting: 0,
                in_use: 0,
                lacking: 0,
                slots_per_vm: group.slots,
                held_slots: 0,
                waiting_slots: 0,
                mean_load: 0.0,
            },
            members,
            min,
            autoscaler,
            next_check: NextCheck::At(Time::ZERO),
            target: min,
            idle_since: vec![None; members.len()],
            next_wake: Time::ZERO,
            load: 0.0,
            last_check: Time::ZERO,
            booting_slots: 0,
            leasable: 0,
            lacking_slots: 0.0,
            named: Vec::new(),
        }
    }

    pub fn lease_minimum(&self, cloud: &mut Cloud) {
        let leased = self.members.iter().filter(|&vm| cloud.vm(vm).is_leased()).count();
        for vm in self.members.iter().take((self.min as usize).saturating_sub(leased)) {
            cloud.request_vm(vm);
        }
    }

    /// Whether `vm`, which is not leased, may yet be.
    pub fn may_grow(&self, cloud: &Cloud, vm: VmId) -> bool {
        match self.next_check {
            NextCheck::At(_) => true,
            NextCheck::Always => cloud.vm(vm).is_faulty(),
            NextCheck::Never => cloud.vm(vm).is_faulty() && self.target > 0,
        }
    }

    pub fn take_stock(&mut self, cloud: &Cloud, is_kept: &dyn Fn(VmId) -> bool) {
        let (now, slots) = (cloud.now(), self.view.slots_per_vm);
        self.load += self.view.held_slots as f64 * Duration::between(self.view.now, now).seconds();
        let view = &mut self.view;
        *view = GroupView {
            now,
            open: 0,
            booting: 0,
            in_use: 0,
            lacking: 0,
            held_slots: 0,
            waiting_slots: 0,
            ..*view
        };
        (self.leasable, self.lacking_slots) = (0, 0.0);
        self.named.clear();
        for (vm, idle_since) in self.members.iter().zip(&mut self.idle_since) {
            let state = cloud.vm(vm);
            self.leasable += u32::from(is_leasable(cloud, vm));
            if !state.is_leased() {
                *idle_since = None;
                continue;
            }
            let (in_use, is_booting) = (!state.is_idle() || is_kept(vm), state.booting_until().is_some());
            view.open += u32::from(state.is_open());
            view.booting += u32::from(is_booting);
            view.in_use += u32::from(in_use && (state.is_open() || is_booting));
            view.held_slots += u64::from(slots - state.free().slots);
            *idle_since = if in_use || is_booting { None } else { idle_since.or(Some(now)) };
        }
        self.booting_slots = u64::from(view.booting) * u64::from(slots);
    }

    /// The members that could serve a demand, and the slots that each request costs once the room that it
    /// leaves unusable is counted in.
    fn serving<'a>(&self, demand: Demand<'a>, cloud: &Cloud) -> Option<(&'a [VmId], f64)> {
        let (group, claim) = (&cloud.platform().groups()[self.id], demand.claim);
        let before = demand.vms.partition_point(|&vm| vm < self.members.first);
        let count = demand.vms[before..].partition_point(|&vm| self.members.contains(vm));
        if count == 0 || !claim.fits(group) {
            return None;
        }
        let by_memory =
            group.memory.0.checked_div(claim.memory.0).filter(|_| group.memory != Bytes::UNLIMITED);
        let per_vm = u64::from(group.slots / claim.slots.max(1)).min(by_memory.unwrap_or(u64::MAX));
        Some((&demand.vms[before..before + count], f64::from(group.slots) / per_vm as f64))
    }

    fn accept(&mut self, demand: Demand, most: f64) -> u64 {
        // A hair more, so that a share such as 4/3 of a slot still goes into 4 slots three times.
        let taken = demand.count.min((most + 1e-9) as u64);
        self.view.waiting_slots += taken * u64::from(demand.claim.slots);
        taken
    }

    /// Returns how many of the requests the booting VMs will take.
    pub fn offer_booting(&mut self, demand: Demand, cloud: &Cloud) -> u64 {
        let Some((vms, cost)) = self.serving(demand, cloud).filter(|_| self.booting_slots > 0) else {
            return 0;
        };
        let booting = vms.iter().filter(|&&vm| cloud.vm(vm).booting_until().is_some()).count() as u64;
        let slots = self.booting_slots.min(booting * u64::from(self.view.slots_per_vm));
        let taken = self.accept(demand, slots as f64 / cost);
        self.booting_slots = self.booting_slots.saturating_sub((taken as f64 * cost + 0.5) as u64);
        taken
    }

    /// Returns how many of the requests VMs that are not leased yet could take.
    pub fn offer_unleased(&mut self, demand: Demand, cloud: &Cloud) -> u64 {
        let Some((vms, cost)) = self.serving(demand, cloud) else { return 0 };
        if self.leasable == 0 || (demand.planned && self.leasing == Leasing::OnDemand) {
            return 0;
        }
        let slots = f64::from(self.view.slots_per_vm);
        let mut room = f64::from(self.leasable) * slots - self.lacking_slots;
        if vms.len() == self.members.len() {
            let taken = self.accept(demand, room / cost);
            self.lacking_slots += taken as f64 * cost;
            return taken;
        }
        let wanted = libm::ceil(demand.count as f64 * cost / slots - 1e-9) as usize;
        let named: Vec<VmId> =
            vms.iter().copied().filter(|&vm| is_leasable(cloud, vm)).take(wanted).collect();
        room = named.len() as f64 * slots;
        self.named.extend(named);
        self.accept(demand, room / cost)
    }

    /// Returns how many of the requests must wait for this group's VMs to come free.
    pub fn offer_queue(&mut self, demand: Demand, cloud: &Cloud) -> u64 {
        self.serving(demand, cloud).map_or(0, |_| self.accept(demand, f64::INFINITY))
    }

    pub fn resize(&mut self, cloud: &mut Cloud, is_kept: &dyn Fn(VmId) -> bool) {
        self.named.sort_unstable();
        self.named.dedup();
        let whole = libm::ceil(self.lacking_slots / f64::from(self.view.slots_per_vm) - 1e-9) as u32;
        self.view.lacking = (whole + self.named.len() as u32).min(self.leasable);
        self.check(cloud);
        let mut size = self.view.open + self.view.booting;
        // Work that can use only certain VMs gets them even at the target size; an idle one then makes way.
        let busy = self.view.held_slots.div_ceil(self.view.slots_per_vm.into()) as u32 + self.view.booting;
        for &vm in self.named.iter().take(self.target.saturating_sub(busy) as usize) {
            size += u32::from(cloud.request_vm(vm));
        }
        if size < self.target {
            let mut spare: Vec<VmId> = self.members.iter().filter(|&vm| is_leasable(cloud, vm)).collect();
            spare.sort_by_key(|&vm| !cloud.vm(vm).is_draining());
            for vm in spare.into_iter().take((self.target - size) as usize) {
                cloud.request_vm(vm);
            }
        }
        self.shrink(size.saturating_sub(self.target), cloud, is_kept);
    }

    fn check(&mut self, cloud: &mut Cloud) {
        let now = cloud.now();
        match self.next_check {
            NextCheck::At(at) if at <= now => {}
            NextCheck::Always => {}
            _ => return,
        }
        let (seconds, held) =
            (Duration::between(self.last_check, now).seconds(), self.view.held_slots as f64);
        let mean_held = if seconds > 0.0 { self.load / seconds } else { held };
        self.view.mean_load = mean_held / f64::from(self.view.slots_per_vm);
        (self.load, self.last_check) = (0.0, now);
        self.target = self.autoscaler.target(&self.view).clamp(self.min, self.members.count);
        self.next_check = self.autoscaler.next_check(now);
        if let NextCheck::At(at) = &mut self.next_check {
            *at = (*at).max(now.plus_nanos(1));
            cloud.wake_at(*at);
        }
    }

    /// Releases up to `surplus` VMs, the last listed first, and settles those that are draining.
    fn shrink(&mut self, mut surplus: u32, cloud: &mut Cloud, is_kept: &dyn Fn(VmId) -> bool) {
        let (now, linger) = (cloud.now(), self.autoscaler.linger());
        for (vm, idle_since) in self.members.iter().zip(&self.idle_since).rev() {
            let state = cloud.vm(vm);
            if state.is_draining() && state.is_idle() {
                if is_kept(vm) {
                    cloud.request_vm(vm);
                } else {
                    cloud.release_vm(vm);
                }
            } else if let Some(since) = idle_since.filter(|_| surplus > 0 && state.is_open()) {
                surplus -= 1;
                let due = since + linger;
                if due <= now {
                    cloud.release_vm(vm);
                } else if self.next_wake <= now || due < self.next_wake {
                    self.next_wake = due;
                    cloud.wake_at(due);
                }
            }
        }
        if surplus > 0 && self.leasing == Leasing::Scaled {
            // A booting VM is left to boot: the work that it was leased for may still be waiting by then.
            let is_spare = |&vm: &VmId| cloud.vm(vm).is_open() && !cloud.vm(vm).is_idle() && !is_kept(vm);
            let count = surplus.saturating_sub(self.view.booting + self.named.len() as u32) as usize;
            let busy: Vec<VmId> = self.members.iter().rev().filter(is_spare).take(count).collect();
            busy.into_iter().for_each(|vm| cloud.drain(vm));
        }
    }
}

/// Whether asking for a VM would add it to the group.
fn is_leasable(cloud: &Cloud, vm: VmId) -> bool {
    let state = cloud.vm(vm);
    state.is_draining() || (!state.is_leased() && !state.is_faulty())
}
