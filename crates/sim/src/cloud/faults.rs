//! Crashes, outages, slow spells and spot VMs that are taken back.

use std::collections::BTreeMap;

use cumulo_engine::EventId;
use cumulo_model::faults::{Fault, Onset, Target};
use cumulo_model::platform::{DatacenterId, HostRange, VmId, VmRange, WanLinkId};
use cumulo_model::units::Duration;
use cumulo_model::{Stream, Time};

use super::vm::Stage;
use super::{Cloud, Leasing, Pending, QueuedEvent, SliceId};
use crate::Notification;
use crate::record::{Cause, Ending, Event, VmChange};

/// The faults that hold a VM, a host, a link or a store down. They may overlap.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outages {
    count: u32,
    for_good: bool,
}

impl Outages {
    #[inline]
    pub fn is_down(self) -> bool {
        self.count > 0
    }

    pub fn is_for_good(self) -> bool {
        self.for_good
    }

    /// Returns whether that took it down, or brought it back.
    pub fn change(&mut self, turn: Turn) -> bool {
        let was_down = self.is_down();
        match turn {
            Turn::Begin { for_good } => {
                self.count += 1;
                self.for_good = self.for_good || for_good;
            }
            Turn::End => self.count -= 1,
        }
        was_down != self.is_down()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Turn {
    Begin { for_good: bool },
    End,
}

/// The factors of the slow spells that a VM or a host is in.
#[derive(Clone, Debug, Default)]
pub(super) struct SlowSpells(Vec<f64>);

impl SlowSpells {
    pub fn turn(&mut self, factor: f64, turn: Turn) {
        match self.0.iter().position(|&spell| spell == factor) {
            Some(position) if turn == Turn::End => {
                self.0.remove(position);
            }
            _ => self.0.push(factor),
        }
    }

    pub fn slowdown(&self) -> f64 {
        self.0.iter().product()
    }
}

/// A queued turn of events.
#[derive(Clone, Copy, Debug)]
pub(super) enum FaultEvent {
    /// The source at this position strikes, or is repaired.
    FaultSource(u32),
    SpotNotice(VmId),
    SpotGone(VmId),
    SpotBack(VmId),
    /// The VMs of hosts that have just crashed look for others.
    Evacuation,
}

/// One fault of one target, with draws of its own, so that neither policies nor other faults move them.
#[derive(Clone, Debug)]
struct FaultSource {
    fault: Fault,
    stream: Stream,
    /// The VMs that it has struck, while it is in force.
    struck: Option<Vec<VmId>>,
    onset: NextOnset,
}

/// When a drawn fault strikes next.
#[derive(Clone, Copy, Debug)]
enum NextOnset {
    None,
    Queued(EventId, Time),
    /// After this much more time under a lease.
    Paused(Duration),
}

#[derive(Clone, Debug)]
struct SpotVm {
    stream: Stream,
    reclaim: Option<EventId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Faults {
    sources: Vec<FaultSource>,
    /// The sources that age with each VM.
    ageing: BTreeMap<VmId, Vec<u32>>,
    spot: BTreeMap<VmId, SpotVm>,
    slow_spells: BTreeMap<VmId, SlowSpells>,
    pub can_crash: bool,
    pub can_slow: bool,
    pub can_cut_routes: bool,
    pub crashes: u64,
    pub reclaims: u64,
}

impl Faults {
    pub fn exist(&self) -> bool {
        !self.sources.is_empty()
    }
}

impl Cloud {
    pub(super) fn schedule_faults(&mut self, faults: &[Fault]) {
        let mut earlier = BTreeMap::<String, u64>::new();
        for fault in faults {
            self.faults.can_crash |= fault.slowdown.is_none() && !matches!(fault.target, Target::Link(..));
            self.faults.can_slow |= fault.slowdown.is_some();
            self.faults.can_cut_routes |= matches!(fault.target, Target::Link(..) | Target::Datacenter(_));
            let targets = match (fault.target, &fault.onset) {
                (Target::Vms(vms), Onset::After(_)) => {
                    vms.iter().map(|first| Target::Vms(VmRange { first, count: 1 })).collect()
                }
                (Target::Hosts(hosts), Onset::After(_)) => {
                    hosts.iter().map(HostRange::one).map(Target::Hosts).collect()
                }
                (target, _) => vec![target],
            };
            for target in targets {
                let name = self.stream_name(target, fault);
                let repeats = earlier.entry(name.clone()).and_modify(|count| *count += 1).or_default();
                let stream = Stream::numbered(self.seed, &name, *repeats);
                self.faults.sources.push(FaultSource {
                    fault: Fault { target, ..fault.clone() },
                    stream,
                    struck: None,
                    onset: NextOnset::None,
                });
                let source = self.faults.sources.len() as u32 - 1;
                if let (Target::Vms(vms), Onset::After(_)) = (target, &fault.onset) {
                    self.faults.ageing.entry(vms.first).or_default().push(source);
                }
                match fault.onset {
                    Onset::At(time) => self.queue_fault_event(time, FaultEvent::FaultSource(source)),
                    Onset::After(_) => self.draw_onset(source),
                }
            }
        }
    }

    /// Named after the target, so that adding VMs or faults elsewhere leaves its draws alone.
    fn stream_name(&self, target: Target, fault: &Fault) -> String {
        let site = |datacenter: DatacenterId| &self.platform.datacenters()[datacenter].name;
        let kind = if fault.slowdown.is_some() { "slow" } else { "down" };
        let onset = if matches!(fault.onset, Onset::At(_)) { "scripted" } else { "drawn" };
        match target {
            Target::Vms(vms) if vms.is_empty() => String::new(),
            Target::Vms(vms) => format!("faults/{kind}/{onset}/vm/{}", self.platform.vm_name(vms.first)),
            Target::Hosts(hosts) if hosts.count == 0 => String::new(),
            Target::Hosts(hosts) => {
                format!("faults/{kind}/{onset}/host/{}", self.platform.host_name(hosts.first))
            }
            Target::Datacenter(datacenter) => {
                format!("faults/{kind}/{onset}/datacenter/{}", site(datacenter))
            }
            Target::Link(one, other) => format!("faults/{kind}/{onset}/link/{}/{}", site(one), site(other)),
        }
    }

    fn queue_fault_event(&mut self, at: Time, fault_event: FaultEvent) {
        self.queue.push(at, QueuedEvent::Fault(fault_event));
    }

    fn draw_onset(&mut self, position: u32) {
        let source = &mut self.faults.sources[position as usize];
        let Onset::After(in_order) = &source.fault.onset else { return };
        let left = in_order.sample(&mut source.stream);
        match source.fault.target {
            Target::Vms(vms) if !self.vms[vms.first].is_leased() => source.onset = NextOnset::Paused(left),
            _ => self.queue_onset(position, left),
        }
    }

    fn queue_onset(&mut self, position: u32, after: Duration) {
        let source = &mut self.faults.sources[position as usize];
        // At least a nanosecond, so that faults cannot follow each other for ever within one instant.
        let at = self.now.plus_nanos(after.0.max(1));
        source.onset = if at < source.fault.until {
            NextOnset::Queued(self.queue.push(at, QueuedEvent::Fault(FaultEvent::FaultSource(position))), at)
        } else {
            NextOnset::None
        };
    }

    /// A VM ages only while it is leased.
    pub(super) fn pause_ageing(&mut self, vm: VmId) {
        for &position in self.faults.ageing.get(&vm).into_iter().flatten() {
            let source = &mut self.faults.sources[position as usize];
            if let NextOnset::Queued(event, at) = source.onset {
                self.queue.cancel(event);
                self.fault_events.retain(
                    |fault_event| !matches!(*fault_event, FaultEvent::FaultSource(due) if due == position),
                );
                source.onset = NextOnset::Paused(Duration::between(self.now, at));
            }
        }
    }

    pub(super) fn resume_ageing(&mut self, vm: VmId) {
        for position in self.faults.ageing.get(&vm).cloned().unwrap_or_default() {
            if let NextOnset::Paused(left) = self.faults.sources[position as usize].onset {
                self.queue_onset(position, left);
            }
        }
    }

    pub(super) fn apply_fault(&mut self, fault_event: FaultEvent) {
        self.cause = Cause::START;
        match fault_event {
            FaultEvent::FaultSource(position) => self.turn_source(position),
            FaultEvent::SpotNotice(vm) => self.give_notice(vm),
            FaultEvent::SpotGone(vm) => self.reclaim(vm),
            FaultEvent::SpotBack(vm) => self.turn_vms(&[vm], Turn::End),
            FaultEvent::Evacuation => self.house_the_homeless(),
        }
    }

    fn turn_source(&mut self, position: u32) {
        let source = &mut self.faults.sources[position as usize];
        let Fault { target, slowdown, .. } = source.fault;
        let (turn, vms) = if let Some(struck) = source.struck.take() {
            self.draw_onset(position);
            (Turn::End, struck)
        } else {
            source.onset = NextOnset::None;
            let lasts = source.fault.lasts.as_ref().map(|lasts| lasts.sample(&mut source.stream));
            if let Some(lasts) = lasts {
                self.queue_fault_event(self.now + lasts, FaultEvent::FaultSource(position));
            }
            let turn = Turn::Begin { for_good: lasts.is_none() };
            let vms: Vec<VmId> = match target {
                Target::Vms(vms) => vms.iter().filter(|&vm| self.vms[vm].is_leased()).collect(),
                Target::Hosts(hosts) if slowdown.is_none() => self.crash_hosts(hosts, turn),
                // Nor can a VM be leased in a datacenter that is down.
                Target::Datacenter(datacenter) => self.platform.vms_in(datacenter).collect(),
                Target::Hosts(_) | Target::Link(..) => Vec::new(),
            };
            self.faults.sources[position as usize].struck = Some(vms.clone());
            (turn, vms)
        };
        match (slowdown, target) {
            (Some(factor), Target::Hosts(hosts)) => {
                hosts.iter().for_each(|host| self.turn_host_spell(host, factor, turn))
            }
            (Some(factor), _) => vms.into_iter().for_each(|vm| self.turn_slow_spell(vm, factor, turn)),
            (None, _) => {
                match target {
                    Target::Hosts(hosts) if turn == Turn::End => _ = self.turn_hosts(hosts, turn),
                    Target::Datacenter(site) => _ = self.turn_hosts(self.platform.hosts_in(site), turn),
                    _ => {}
                }
                self.turn_vms(&vms, turn);
                self.turn_network(target, turn);
            }
        }
    }

    fn turn_slow_spell(&mut self, vm: VmId, factor: f64, turn: Turn) {
        let spells = self.faults.slow_spells.entry(vm).or_default();
        spells.turn(factor, turn);
        let slowdown = spells.slowdown();
        self.vms[vm].processor.set_slowdown(slowdown);
        self.note(self.cause, || Event::Vm { vm, change: VmChange::Slowed(slowdown) });
        self.reshare_processor(vm, SliceId::WHOLE_VM);
    }

    fn turn_network(&mut self, target: Target, turn: Turn) {
        let up = turn == Turn::End;
        let platform = self.platform.clone();
        let is_hit = |link: &WanLinkId| {
            let ends = [platform.links()[*link].from, platform.links()[*link].to];
            match target {
                Target::Datacenter(datacenter) => ends.contains(&datacenter),
                Target::Link(one, other) => ends == [one, other] || ends == [other, one],
                Target::Vms(_) | Target::Hosts(_) => false,
            }
        };
        match target {
            Target::Vms(_) | Target::Hosts(_) => return,
            Target::Datacenter(datacenter) if self.network.store_outages[datacenter].change(turn) => {
                self.note(self.cause, || Event::Store { datacenter, up });
            }
            _ => {}
        }
        for link in platform.links().ids().filter(is_hit) {
            if self.network.link_outages[link].change(turn) {
                self.note(self.cause, || Event::Link { link, up });
            }
        }
        self.network.disrupted = true;
        self.review_routes();
    }

    pub(super) fn turn_vms(&mut self, vms: &[VmId], turn: Turn) {
        let turned: Vec<VmId> = vms.iter().copied().filter(|&vm| self.vms[vm].outages.change(turn)).collect();
        for &vm in turned.iter() {
            self.mark_changed(vm);
        }
        if turn == Turn::End {
            for vm in turned {
                self.repair(vm);
            }
        } else {
            let leased: Vec<VmId> = turned.into_iter().filter(|&vm| self.vms[vm].is_leased()).collect();
            self.faults.crashes += leased.len() as u64;
            self.crash(&leased);
        }
    }

    /// All of the VMs go down before any driver hears of one.
    fn crash(&mut self, vms: &[VmId]) {
        let mut crashes = Vec::with_capacity(vms.len());
        for &vm in vms {
            self.vms[vm].open = false;
            self.vms[vm].incarnation += 1;
            crashes.push(self.note_vm(vm, self.cause, VmChange::Crashed));
            self.end_migration(vm, Ending::Lost);
        }
        if vms.iter().any(|&vm| !self.vms[vm].is_idle()) {
            self.lose_holds();
            self.lose_transfers();
        }
        for (&vm, crash) in vms.iter().zip(crashes) {
            let is_elastic = self.leasing_of(vm) != Leasing::Always;
            if is_elastic || matches!(self.vms[vm].stage, Stage::UnderNotice) {
                self.end_lease(vm);
            }
            self.pending.push_back(Pending::All(Notification::VmCrashed(vm), crash));
        }
    }

    /// Ends a VM's lease and all that it does. It can be leased again at once.
    pub(super) fn cut_off(&mut self, vm: VmId) {
        self.vms[vm].outages.change(Turn::Begin { for_good: false });
        self.crash(&[vm]);
        self.vms[vm].outages.change(Turn::End);
    }

    fn repair(&mut self, vm: VmId) {
        match self.vms[vm].stage {
            Stage::Running => self.set_running(vm, self.vms[vm].last_change),
            Stage::Unleased if self.leasing_of(vm) == Leasing::Always => self.lease(vm),
            _ => {}
        }
    }

    /// Draws how long a spot VM that has just booted will last.
    pub(super) fn schedule_reclaim(&mut self, vm: VmId) {
        let Some(spot) = self.platform.vm(vm).spot.as_ref().filter(|_| !self.rehearsing) else { return };
        let state = self.faults.spot.entry(vm).or_insert_with(|| SpotVm {
            stream: Stream::new(self.seed, &format!("spot/{}", self.platform.vm_name(vm))),
            reclaim: None,
        });
        let at = self.now.plus_nanos(spot.lifetime.sample(&mut state.stream).0.max(1));
        state.reclaim = Some(self.queue.push(at, QueuedEvent::Fault(FaultEvent::SpotNotice(vm))));
    }

    pub(super) fn cancel_reclaim(&mut self, vm: VmId) {
        if let Some(event) = self.faults.spot.get_mut(&vm).and_then(|state| state.reclaim.take()) {
            self.queue.cancel(event);
            self.fault_events.retain(
                |fault_event| !matches!(*fault_event, FaultEvent::SpotNotice(v) | FaultEvent::SpotGone(v) if v == vm),
            );
        }
    }

    fn give_notice(&mut self, vm: VmId) {
        if self.vms[vm].is_faulty() {
            // It has nothing left to finish.
            return self.reclaim(vm);
        }
        let Some((spot, state)) = self.platform.vm(vm).spot.as_ref().zip(self.faults.spot.get_mut(&vm))
        else {
            return;
        };
        state.reclaim =
            Some(self.queue.push(self.now + spot.notice, QueuedEvent::Fault(FaultEvent::SpotGone(vm))));
        self.close(vm, Stage::UnderNotice);
    }

    fn reclaim(&mut self, vm: VmId) {
        let Some((spot, state)) = self.platform.vm(vm).spot.as_ref().zip(self.faults.spot.get_mut(&vm))
        else {
            return;
        };
        let back = self.now + spot.unavailable.sample(&mut state.stream);
        self.queue_fault_event(back, FaultEvent::SpotBack(vm));
        self.faults.reclaims += 1;
        if self.vms[vm].outages.change(Turn::Begin { for_good: false }) {
            self.crash(&[vm]);
        }
        self.end_lease(vm);
    }
}
