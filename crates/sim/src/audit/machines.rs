//! Slots, memory, leases, and that all work takes the time that its share of the VM allows.

use std::collections::BTreeMap;

use cumulo_model::platform::{Platform, VmGroup, VmId};
use cumulo_model::units::{Bytes, Millicores};
use cumulo_model::{IdVec, Time};

use super::{Verdict, require};
use crate::record::{Entry, Event, Step, VmChange};
use crate::{Claim, HoldId, SliceId, Work};

struct Hold {
    vm: VmId,
    claim: Claim,
    work: Option<Work>,
    has_computed: bool,
}

/// A step under way.
#[derive(Clone, Copy)]
struct Busy {
    cores: Millicores,
    /// The VM's progress in this kind of step when it began.
    from: u128,
}

/// Progress is counted in whole parts of a nanosecond, so that a late step is checked as exactly as an early one.
const PARTS: f64 = (1_u64 << 32) as f64;

#[derive(Clone, Default)]
struct Machine {
    leased_at: Option<Time>,
    is_up: bool,
    is_open: bool,
    incarnation: u32,
    slots: u64,
    memory: u128,
    busy: BTreeMap<(HoldId, Step), Busy>,
    /// The cores that its steps compute on, and how many steps use its disk.
    computing: u64,
    on_disk: u32,
    /// The time at full speed that a step would have had since time 0, computing and on the disk.
    computed: u128,
    moved: u128,
    updated: Time,
    busy_core_seconds: f64,
    slowdown: Option<f64>,
    /// The cores that its load asks for.
    load: f64,
    /// What its host leaves it, if that has been said.
    pace: Option<f64>,
    has_changed: bool,
    /// The record does not say how large slices are, so their work is only checked not to run too fast.
    has_slices: bool,
}

pub(super) struct Machines<'a> {
    platform: &'a Platform,
    vms: IdVec<VmId, Machine>,
    holds: BTreeMap<HoldId, Hold>,
    changed: Vec<VmId>,
}

impl Machine {
    /// What its work and its load ask for.
    fn wanted_cores(&self) -> f64 {
        Millicores(self.computing).cores() + if self.is_up { self.load } else { 0.0 }
    }

    fn progress(&self, step: Step) -> u128 {
        if step == Step::Compute { self.computed } else { self.moved }
    }

    /// Returns false if it is under way already.
    fn begin_step(&mut self, hold: HoldId, step: Step, cores: Millicores) -> bool {
        match step {
            Step::Compute => self.computing += cores.0,
            Step::Read | Step::Write => self.on_disk += 1,
        }
        self.busy.insert((hold, step), Busy { cores, from: self.progress(step) }).is_none()
    }

    /// Returns its nanoseconds at full speed, if it was under way.
    fn end_step(&mut self, hold: HoldId, step: Step) -> Option<f64> {
        let busy = self.busy.remove(&(hold, step))?;
        match step {
            Step::Compute => self.computing -= busy.cores.0,
            Step::Read | Step::Write => self.on_disk -= 1,
        }
        Some((self.progress(step) - busy.from) as f64 / PARTS)
    }

    /// Moves every step on to `now`.
    fn advance(&mut self, now: Time, group: &VmGroup) {
        let nanos = now.nanos_since(std::mem::replace(&mut self.updated, now)) as f64;
        if nanos == 0.0 {
            return;
        }
        let cores = self.wanted_cores();
        let share = (group.cores.cores() / cores).min(1.0);
        let speed = share * self.pace.unwrap_or(1.0) / self.slowdown.unwrap_or(1.0);
        let parts = |rate: f64| (nanos * if self.has_slices { 1.0 } else { rate } * PARTS) as u128;
        self.computed += parts(speed);
        self.moved += parts(1.0 / f64::from(self.on_disk.max(1)));
        self.busy_core_seconds += cores.min(group.cores.cores()) * nanos / 1e9;
    }
}

impl<'a> Machines<'a> {
    pub fn new(platform: &'a Platform) -> Machines<'a> {
        let vms = IdVec::filled(platform.vms().len(), Machine::default());
        let holds = BTreeMap::new();
        Machines { platform, vms, holds, changed: Vec::new() }
    }

    pub fn is_up(&self, vm: VmId) -> bool {
        self.vms[vm].is_up
    }

    pub fn is_leased(&self, vm: VmId) -> bool {
        self.vms[vm].leased_at.is_some()
    }

    /// What a VM's work and load ask for, as far as it has cores.
    pub fn cores_in_use(&self, vm: VmId) -> f64 {
        self.vms[vm].wanted_cores().min(self.platform.vm(vm).cores.cores())
    }

    pub fn pace(&self, vm: VmId) -> f64 {
        self.vms[vm].pace.unwrap_or(1.0)
    }

    /// The VMs that entries have touched since the last call.
    pub fn take_changed(&mut self) -> Vec<VmId> {
        for &vm in &self.changed {
            self.vms[vm].has_changed = false;
        }
        std::mem::take(&mut self.changed)
    }

    /// A VM that is about to change, moved on to `now`.
    fn machine_at(&mut self, vm: VmId, now: Time) -> &mut Machine {
        let machine = &mut self.vms[vm];
        machine.advance(now, self.platform.vm(vm));
        if !std::mem::replace(&mut machine.has_changed, true) {
            self.changed.push(vm);
        }
        machine
    }

    /// How often a VM has lost its contents.
    pub fn incarnation(&self, vm: VmId) -> u32 {
        self.vms[vm].incarnation
    }

    pub fn check(&mut self, entry: &Entry) -> Verdict {
        let now = entry.time;
        match entry.event {
            Event::Held { hold, vm, claim, .. } => self.take(hold, vm, claim),
            Event::WorkBegan { hold, work, slice } => {
                let (state, machine) = self.hold_at(hold, now)?;
                machine.has_slices |= slice != SliceId::WHOLE_VM;
                state.has_computed = false;
                require(state.work.replace(work).is_none(), || {
                    "a hold has two pieces of work at once".to_owned()
                })
            }
            Event::StepBegan { hold, step } => {
                let (state, machine) = self.hold_at(hold, now)?;
                let cores = state.work.ok_or("a step has no work")?.cores;
                require(machine.begin_step(hold, step, cores), || "a step begins twice".to_owned())
            }
            Event::StepEnded { hold, step } => self.end_step(hold, step, now),
            Event::WorkEnded { hold } => {
                let (state, machine) = self.hold_at(hold, now)?;
                let is_whole = state.work.take().is_some() && state.has_computed;
                require(is_whole && machine.is_up, || "work ends that was not done".to_owned())
            }
            Event::Released { hold, .. } => {
                let (state, machine) = self.hold_at(hold, now)?;
                machine.slots -= u64::from(state.claim.slots);
                machine.memory -= u128::from(state.claim.memory.0);
                for step in [Step::Read, Step::Compute, Step::Write] {
                    machine.end_step(hold, step);
                }
                self.holds.remove(&hold);
                Ok(())
            }
            Event::Vm { vm, change } => self.change(vm, change, now),
            Event::Load { vm, cores } => {
                self.machine_at(vm, now).load = cores;
                Ok(())
            }
            Event::Paced { vm, pace } => {
                self.machine_at(vm, now).pace = Some(pace);
                require(pace > 0.0 && pace <= 1.0, || {
                    "a VM gets nothing, or more than it asks for".to_owned()
                })
            }
            Event::Placed { vm, .. } => {
                self.machine_at(vm, now);
                Ok(())
            }
            Event::End { .. } => require(self.holds.is_empty(), || "a hold is never given back".to_owned()),
            _ => Ok(()),
        }
    }

    fn hold_at(&mut self, hold: HoldId, now: Time) -> Result<(&mut Hold, &mut Machine), String> {
        let vm = self.holds.get(&hold).ok_or("work has no slots")?.vm;
        self.machine_at(vm, now);
        Ok((self.holds.get_mut(&hold).ok_or("work has no slots")?, &mut self.vms[vm]))
    }

    fn take(&mut self, hold: HoldId, vm: VmId, claim: Claim) -> Verdict {
        let machine = &mut self.vms[vm];
        let group = self.platform.vm(vm);
        let name = || self.platform.vm_name(vm);
        machine.slots += u64::from(claim.slots);
        machine.memory += u128::from(claim.memory.0);
        self.holds.insert(hold, Hold { vm, claim, work: None, has_computed: false });
        require(machine.is_open, || format!("`{}` takes work though it is not open", name()))?;
        require(machine.slots <= u64::from(group.slots), || {
            format!("`{}` has too few slots for its work", name())
        })?;
        let has_memory = group.memory == Bytes::UNLIMITED || machine.memory <= u128::from(group.memory.0);
        require(has_memory, || format!("`{}` has too little memory for its work", name()))
    }

    fn end_step(&mut self, hold: HoldId, step: Step, now: Time) -> Verdict {
        let platform = self.platform;
        let (state, machine) = self.hold_at(hold, now)?;
        let (Some(done), Some(work)) = (machine.end_step(hold, step), state.work) else {
            return Err("a step ends that never began".to_owned());
        };
        let disk = platform.vm(state.vm).disk_bandwidth;
        let asked = match step {
            Step::Read => work.read / disk,
            Step::Compute => work.compute,
            Step::Write => work.write / disk,
        };
        state.has_computed |= step == Step::Compute;
        let excess = done - asked.0 as f64;
        let rounding = 1.0 + 1e-9 * done;
        require(excess >= -rounding && (excess <= rounding || machine.has_slices), || {
            let vm = platform.vm_name(state.vm);
            format!(
                "work is not conserved on `{vm}`: a step of {} ns ends after {done} ns of progress",
                asked.0
            )
        })
    }

    fn change(&mut self, vm: VmId, change: VmChange, now: Time) -> Verdict {
        let platform = self.platform;
        let machine = self.machine_at(vm, now);
        let group = platform.vm(vm);
        let name = || platform.vm_name(vm);
        match change {
            VmChange::Leased => {
                require(machine.leased_at.replace(now).is_none(), || format!("`{}` is leased twice", name()))
            }
            VmChange::Opened => {
                machine.is_up = true;
                machine.is_open = true;
                let has_booted = machine.leased_at.is_some_and(|leased| leased + group.boot <= now);
                require(has_booted, || format!("`{}` opens before it has been leased and has booted", name()))
            }
            VmChange::Closing => {
                machine.is_open = false;
                Ok(())
            }
            VmChange::Crashed => {
                machine.is_up = false;
                machine.is_open = false;
                machine.incarnation += 1;
                Ok(())
            }
            VmChange::Released => {
                machine.is_up = false;
                machine.is_open = false;
                machine.incarnation += 1;
                machine.leased_at.take().ok_or("a lease ends that never began")?;
                require(machine.slots == 0 && machine.busy.is_empty(), || {
                    format!("`{}` is released with work on it", name())
                })
            }
            VmChange::Slowed(factor) => {
                machine.slowdown = Some(factor);
                Ok(())
            }
        }
    }

    /// It is not known for a VM with slices.
    pub fn busy_core_seconds(&self, vm: VmId) -> Option<f64> {
        (!self.vms[vm].has_slices).then_some(self.vms[vm].busy_core_seconds)
    }
}
