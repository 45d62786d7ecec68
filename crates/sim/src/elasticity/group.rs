//! One elastic group: moving its size towards the autoscaler's target.

use std::cmp::Reverse;
use std::sync::Arc;

use cumulo_model::Time;
use cumulo_model::platform::{GroupId, Platform, VmId, VmRange};
use cumulo_model::units::Duration;

use super::churn::Churn;
use super::counts::{GroupCounts, is_leasable};
use super::provisioning::Supply;
use super::wanted::Wanted;
use super::{Autoscaler, GroupView, NextCheck};
use crate::cloud::LeaseTerms;
use crate::simulation::Drivers;
use crate::{Claim, Cloud, Leasing};

/// An autoscaler that has done nothing at this many checks, with nothing else going on, is not waited for.
const MAX_IDLE_CHECKS: u32 = 1000;

/// How often in one instant a group may take on each of its VMs by name, on average. Making way for one can drain
/// another that work then names, and so on for ever.
const MAX_SWAPS: u32 = 4;

/// The exchange with a caller who decides a group's size.
#[derive(Clone, Copy, Debug)]
pub(super) enum Outside {
    Idle,
    Asked(GroupView),
    /// `None` keeps the size last asked for.
    Answered(Option<u32>),
}

#[derive(Clone)]
pub(super) struct ElasticGroup {
    pub id: GroupId,
    pub terms: LeaseTerms,
    /// Of each VM.
    pub room: Claim,
    pub counts: GroupCounts,
    pub wanted: Wanted,
    pub members: VmRange,
    pub outside: Option<Outside>,
    autoscaler: Box<dyn Autoscaler>,
    next_check: NextCheck,
    /// The checks since work was last under way, or a VM of the group changed.
    idle_checks: u32,
    /// The fleet's count of instants with work under way, when the group was last looked at.
    busy_instants: u64,
    target: u32,
    /// The size that drivers have asked for, which no check undoes until after this time.
    floor: (u32, Time),
    /// The instant at which it was last resized, and how many VMs it took on by name then.
    swaps: (Time, u32),
    next_wake: Time,
    /// No idle VM can be released before this, and nothing is to be done with a draining one before that.
    first_release: Time,
    first_drained: Time,
    /// When the fleet will look at it unasked, and what it adds to the fleet's totals.
    pub alarm: Time,
    pub supply: Supply,
    /// Held slots times nanoseconds, from `last_check` to `load_until`.
    load: u128,
    load_until: Time,
    last_check: Time,
    churn: Churn,
}

impl ElasticGroup {
    pub fn new(platform: &Platform, id: GroupId, autoscaler: Box<dyn Autoscaler>) -> ElasticGroup {
        let group = &platform.groups()[id];
        let members = platform.members(id);
        let min = group.autoscale.as_ref().map_or(0, |autoscale| autoscale.min.min(group.count));
        let timetable = autoscaler.timetable().cloned().map(Arc::new);
        let leasing = match autoscaler.next_check(Time::ZERO) {
            _ if timetable.is_some() => Leasing::Timetabled,
            NextCheck::Always => Leasing::OnDemand,
            _ => Leasing::Scaled,
        };
        let room = Claim { slots: group.slots, memory: group.memory };
        ElasticGroup {
            id,
            terms: LeaseTerms { leasing, min, linger: autoscaler.linger(), timetable },
            room,
            counts: GroupCounts::new(members),
            wanted: Wanted::new(room),
            members,
            outside: None,
            autoscaler,
            next_check: NextCheck::At(Time::ZERO),
            idle_checks: 0,
            busy_instants: 0,
            target: min,
            floor: (0, Time::ZERO),
            swaps: (Time::ZERO, 0),
            next_wake: Time::ZERO,
            first_release: Time::ZERO,
            first_drained: Time::ZERO,
            alarm: Time::NEVER,
            supply: Supply::default(),
            load: 0,
            load_until: Time::ZERO,
            last_check: Time::ZERO,
            churn: Churn::default(),
        }
    }

    pub fn lease_minimum(&self, cloud: &mut Cloud) {
        let leased = self.members.iter().filter(|&vm| cloud.vm(vm).is_leased()).count();
        for vm in self.members.iter().take((self.terms.min as usize).saturating_sub(leased)) {
            cloud.bring_up(vm);
        }
    }

    pub fn checks_again(&self, busy_instants: u64) -> bool {
        let is_worth_it = self.idle_checks < MAX_IDLE_CHECKS || self.busy_instants < busy_instants;
        matches!(self.next_check, NextCheck::At(_)) && is_worth_it
    }

    /// When time alone next gives it something to do.
    pub fn next_alarm(&self, now: Time) -> Time {
        self.pending_wake(now).min(self.next_timed_check())
    }

    fn pending_wake(&self, now: Time) -> Time {
        if self.next_wake > now { self.next_wake } else { Time::NEVER }
    }

    /// Whether the next instant may give it something to do although none of its VMs and queues change.
    pub fn is_restless(&self) -> bool {
        let counts = self.counts.total;
        (self.checks_always() && (self.outside.is_some() || !self.autoscaler.is_steady()))
            || !self.wanted.named.is_empty()
            || (self.size() < self.target && counts.leasable > 0)
            || (self.is_timetabled() && (self.size() > self.target || counts.draining > 0))
    }

    /// Begins an instant, before the counts hear of its changes.
    pub fn move_on(&mut self, now: Time, busy_instants: u64) {
        if std::mem::replace(&mut self.busy_instants, busy_instants) < busy_instants {
            self.idle_checks = 0;
        }
        self.accrue_load(now);
    }

    /// Comes before any change to the slots in use.
    pub fn accrue_load(&mut self, now: Time) {
        self.load += u128::from(self.slots_in_use()) * u128::from(Duration::between(self.load_until, now).0);
        self.load_until = now;
    }

    /// Takes in a change to one of its VMs. Returns whether that changes the room for waiting work.
    pub fn update(&mut self, vm: VmId, cloud: &Cloud) -> bool {
        let booting = self.counts.total.booting;
        let changes_room = self.counts.update(vm, cloud);
        self.idle_checks = 0;
        if self.counts.total.booting > booting {
            self.churn.note_boot(cloud.now(), cloud.platform().vm(vm).boot);
        }
        changes_room
    }

    pub fn warning(&self, platform: &Platform) -> Option<String> {
        self.churn.warning(&platform.groups()[self.id], self.autoscaler.linger())
    }

    pub fn failure(&self) -> Option<String> {
        self.autoscaler.failure()
    }

    fn slots_in_use(&self) -> u64 {
        self.counts.total.held_slots + self.wanted.fetching
    }

    fn size(&self) -> u32 {
        self.counts.total.open + self.counts.total.booting
    }

    pub fn is_timetabled(&self) -> bool {
        self.terms.leasing == Leasing::Timetabled
    }

    /// The most VMs that it would add because work waits.
    pub fn max_growth(&self) -> u32 {
        let is_settled = self.is_timetabled() || self.next_check == NextCheck::Never;
        if is_settled { 0 } else { self.autoscaler.max_growth(self.size()) }
    }

    pub fn checks_always(&self) -> bool {
        self.next_check == NextCheck::Always
    }

    pub fn is_check_due(&self, now: Time) -> bool {
        self.checks_always() || self.next_timed_check() <= now
    }

    pub fn next_timed_check(&self) -> Time {
        if let NextCheck::At(check) = self.next_check { check } else { Time::NEVER }
    }

    /// The step of its timetable that has come. Work that fills the time up to a step may end a little before it
    /// by rounding, and must not let other work begin.
    #[inline]
    pub fn due_step(&self, now: Time) -> Option<Time> {
        let NextCheck::At(step) = self.next_check else { return None };
        let since_last = |time| Duration::between(self.last_check, time);
        (self.is_timetabled() && !since_last(step).exceeds(since_last(now))).then_some(step)
    }

    /// Takes a step of its timetable, before any of the instant's work is dealt.
    pub fn take_step(&mut self, step: Time, cloud: &mut Cloud, drivers: &Drivers) {
        self.check(step, cloud, 0);
        let mut size = self.size();
        size += self.lease_named(self.target.saturating_sub(size), cloud);
        self.grow_from(size, cloud);
        let mut surplus = size.saturating_sub(self.target);
        for vm in self.members.iter().rev() {
            if surplus > 0 && cloud.vm(vm).booting_until().is_some() && !drivers.stand_on(vm) {
                cloud.release_vm(vm);
                surplus -= 1;
            }
        }
        self.drain(surplus, cloud, |vm, _| !drivers.stand_on(vm), drivers);
    }

    /// Returns false if it must first hear from the caller. Up to there it can be called again to no effect.
    pub fn resize(&mut self, cloud: &mut Cloud, drivers: &Drivers) -> bool {
        let now = cloud.now();
        let counts = self.counts.total;
        let mut size = self.size();
        if let Some(booted) = cloud.take_request(self.id).filter(|_| self.terms.leasing == Leasing::Scaled) {
            self.floor = (size, booted);
            self.target = self.target.max(size);
        }
        let is_due = self.is_check_due(now);
        if !is_due && size == self.target && counts.draining == 0 && self.wanted.named.is_empty() {
            return true;
        }
        let linger = self.autoscaler.linger();
        let in_use = self.counts.survey(cloud, drivers, |vm, idle_since| match idle_since {
            Some(since) if !cloud.vm(vm).is_draining() => {
                self.first_release = self.first_release.min(release_time(vm, since + linger, cloud));
            }
            _ => self.first_drained = Time::ZERO,
        });
        if is_due && !self.check(now, cloud, in_use) {
            return false;
        }
        // Work that may use only certain VMs gets them even at the target size. An idle one then makes way.
        let spoken_for = counts.working + counts.finishing + self.wanted.empty.used();
        size += self.lease_named(self.target.saturating_sub(spoken_for), cloud);
        self.grow_from(size, cloud);
        let surplus = size.saturating_sub(self.target);
        self.release_idle(if self.is_timetabled() { 0 } else { surplus }, cloud);
        if self.is_timetabled() {
            let named = &self.wanted.named;
            let may_go = |vm, cloud: &Cloud| {
                cloud.vm(vm).leased_at() < now && !named.contains_key(&vm) && !drivers.stand_on(vm)
            };
            self.drain(surplus, cloud, may_go, drivers);
        } else if self.terms.leasing == Leasing::Scaled && linger == Duration::ZERO {
            // A booting VM is left to boot: the work that it was leased for may still be waiting by then.
            let on_their_way = counts.booting + self.wanted.named.len() as u32;
            let busy = surplus.saturating_sub(self.counts.spare + on_their_way);
            self.drain(busy, cloud, |vm, cloud| cloud.vm(vm).has_holds() && !drivers.keep(vm), drivers);
        }
        true
    }

    /// Returns how many it has added, of at most `limit`.
    pub fn lease_named(&mut self, limit: u32, cloud: &mut Cloud) -> u32 {
        let before = if self.swaps.0 == cloud.now() { self.swaps.1 } else { 0 };
        let limit = limit.min(MAX_SWAPS * self.members.count - before);
        let mut added = 0;
        for &vm in self.wanted.named.keys() {
            if added == limit {
                break;
            }
            added += u32::from(is_leasable(cloud, vm) && cloud.bring_up(vm));
        }
        self.swaps = (cloud.now(), before + added);
        added
    }

    /// Calls VMs back from draining before it leases any.
    fn grow_from(&self, size: u32, cloud: &mut Cloud) {
        if size < self.target {
            // Some may have been leased by name since they were counted.
            let leasable =
                self.counts.leasable.iter().map(|entry| entry.1).filter(|&vm| is_leasable(cloud, vm));
            let chosen = leasable.take((self.target - size) as usize);
            for vm in Vec::from_iter(chosen) {
                cloud.bring_up(vm);
            }
        }
    }

    /// Sets the target. Returns false, and leaves it, if that is for the caller, who has yet to answer.
    fn check(&mut self, now: Time, cloud: &mut Cloud, in_use: u32) -> bool {
        let counts = self.counts.total;
        let nanos = Duration::between(self.last_check, now).0;
        let mean_slots = if nanos > 0 { self.load as f64 / nanos as f64 } else { self.slots_in_use() as f64 };
        let lacking = self.wanted.unleased.used() + self.wanted.named.len() as u32;
        let view = GroupView {
            now,
            open: counts.open,
            booting: counts.booting,
            in_use,
            awaited: self.wanted.empty.used(),
            lacking: lacking.min(counts.leasable),
            slots_per_vm: self.room.slots,
            held_slots: counts.held_slots,
            waiting_slots: self.wanted.slots,
            mean_load: mean_slots / f64::from(self.room.slots),
        };
        let size = match self.outside {
            None => self.autoscaler.target(&view),
            Some(Outside::Answered(size)) => {
                self.outside = Some(Outside::Idle);
                size.unwrap_or(self.target)
            }
            Some(_) => {
                self.outside = Some(Outside::Asked(view));
                return false;
            }
        };
        self.load = 0;
        self.last_check = now;
        self.idle_checks = self.idle_checks.saturating_add(1);
        let least = if now <= self.floor.1 { self.terms.min.max(self.floor.0) } else { self.terms.min };
        self.target = size.clamp(least, self.members.count);
        self.next_check = self.autoscaler.next_check(now);
        if let NextCheck::At(at) = &mut self.next_check {
            *at = (*at).max(now.plus_nanos(1));
            cloud.wake_at(*at);
        }
        true
    }

    /// Releases the VMs that have drained, and idle ones beyond the target, each when what has been paid for runs
    /// out.
    fn release_idle(&mut self, surplus: u32, cloud: &mut Cloud) {
        let now = cloud.now();
        let awaited = self.pending_wake(now);
        let is_due = |count: u32, first: Time| count > 0 && first < awaited;
        if !is_due(surplus, self.first_release) && !is_due(self.counts.total.draining, self.first_drained) {
            return;
        }
        let linger = self.autoscaler.linger();
        let is_timetabled = self.is_timetabled();
        let mut to_release = surplus;
        let mut wake = Time::NEVER;
        self.first_release = Time::NEVER;
        self.first_drained = Time::NEVER;
        for (&vm, &idle_since) in self.counts.releasable.iter().rev() {
            let state = cloud.vm(vm);
            let lapse = idle_since.map_or(Time::NEVER, |since| release_time(vm, since + linger, cloud));
            let is_drained = state.is_draining();
            let end = match idle_since {
                Some(_) if is_drained && is_timetabled => now,
                Some(_) if is_drained => release_time(vm, now, cloud),
                // What it computed is needed, so it may as well take work until then.
                None if is_drained && state.is_idle() && !is_timetabled => {
                    cloud.bring_up(vm);
                    continue;
                }
                Some(_) if to_release > 0 && state.is_open() && !self.wanted.named.contains_key(&vm) => {
                    // Work that it was leased for, and is no use to, must not swap VMs for ever in one instant.
                    if self.terms.leasing == Leasing::Scaled && state.leased_at() == now {
                        Time::NEVER
                    } else {
                        lapse
                    }
                }
                _ => Time::NEVER,
            };
            if end <= now {
                to_release -= u32::from(!is_drained);
                self.churn.release(vm, cloud);
            } else if is_drained {
                wake = wake.min(end);
                self.first_drained = self.first_drained.min(end);
            } else {
                wake = wake.min(end);
                self.first_release = self.first_release.min(lapse);
            }
        }
        if wake < awaited {
            self.next_wake = wake;
            cloud.wake_at(wake);
        }
    }

    /// Closes the open VMs that will be empty soonest, of those that may go.
    fn drain(&self, count: u32, cloud: &mut Cloud, may_go: impl Fn(VmId, &Cloud) -> bool, drivers: &Drivers) {
        if count == 0 {
            return;
        }
        let open = self.members.iter().filter(|&vm| cloud.vm(vm).is_open() && may_go(vm, cloud));
        let mut ranked: Vec<_> =
            open.map(|vm| (cloud.expected_empty(vm), drivers.keep(vm), Reverse(vm))).collect();
        ranked.sort_unstable();
        for (_, _, Reverse(vm)) in ranked.into_iter().take(count as usize) {
            cloud.drain(vm);
        }
    }
}

/// When an idle VM that must stay until `earliest` may go: once what has been paid for by then runs out.
fn release_time(vm: VmId, earliest: Time, cloud: &Cloud) -> Time {
    cloud.platform().vm(vm).billing.paid_until(cloud.vm(vm).leased_at(), cloud.now().max(earliest))
}
