//! The policies that give VMs their hosts, and what they see.

mod alike;

use std::ops::Range;
use std::sync::Arc;

use cumulo_model::load::Load;
use cumulo_model::platform::{DatacenterId, HostGroup, HostId, HostRange, Migration, VmGroup, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Stream, Time, define_id};
use dyn_clone::DynClone;

pub(crate) use alike::Alike;

/// How many checks' demands a [`VmView`] keeps.
pub const HISTORY: usize = 30;

/// What comparisons of sizes, demands and shares allow for rounding.
pub const TOLERANCE: f64 = 1e-9;

define_id! {
    /// A host's position in its datacenter.
    pub struct HostIndex;
}
define_id! {
    /// A VM's position in its datacenter.
    pub struct VmIndex;
}

/// What VMs take of a host, or what it may promise, which can be infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reservation {
    /// Cores times speed.
    pub size: f64,
    /// Bytes.
    pub memory: f64,
}

impl Reservation {
    /// What a VM of this group takes. One without `memory` takes none.
    pub fn of(group: &VmGroup) -> Reservation {
        let memory = if group.memory == Bytes::UNLIMITED { 0.0 } else { group.memory.0 as f64 };
        Reservation { size: group.size(), memory }
    }

    /// The two together.
    #[inline]
    pub fn plus(self, other: Reservation) -> Reservation {
        Reservation { size: self.size + other.size, memory: self.memory + other.memory }
    }

    /// What is left without `other`.
    #[inline]
    pub fn minus(self, other: Reservation) -> Reservation {
        Reservation { size: self.size - other.size, memory: self.memory - other.memory }
    }
}

/// A host, as policies see it.
#[derive(Clone, Debug)]
pub struct HostView {
    /// Its number in the platform.
    pub id: HostId,
    /// What it is made of.
    pub group: Arc<HostGroup>,
    /// Cores times speed.
    pub size: f64,
    /// What it may promise, with `overcommit`.
    pub limit: Reservation,
    /// What its VMs take, with those on their way to it and from it.
    pub reserved: Reservation,
    /// Whether a fault has it down.
    pub is_down: bool,
    /// Whether it would have to wake.
    pub is_asleep: bool,
    /// Whether a VM is on its way to it.
    pub is_receiving: bool,
}

impl HostView {
    /// Whether a VM fits it now.
    #[inline]
    pub fn fits(&self, vm: &VmView) -> bool {
        self.fits_beside(self.reserved, vm)
    }

    /// Whether a VM would fit it if this much were reserved.
    #[inline]
    pub fn fits_beside(&self, reserved: Reservation, vm: &VmView) -> bool {
        !self.is_down && self.lack(reserved, vm).is_none()
    }

    /// The first thing that it has too little of for a VM.
    #[inline]
    pub(crate) fn lack(&self, reserved: Reservation, vm: &VmView) -> Option<Lack> {
        let wanted = reserved.plus(vm.needs);
        if vm.cores > self.group.cores.0 {
            Some(Lack::Cores)
        } else if vm.speed > self.group.speed {
            Some(Lack::Speed)
        } else if wanted.size > self.limit.size + TOLERANCE {
            Some(Lack::Size)
        } else if wanted.memory > self.limit.memory {
            Some(Lack::Memory)
        } else {
            None
        }
    }
}

/// Why a VM does not fit a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lack {
    Cores,
    Speed,
    Size,
    Memory,
}

/// A VM, as policies see it. All but `id` and `needs` is as of the latest check.
#[derive(Clone, Debug)]
pub struct VmView {
    /// Its number in the platform.
    pub id: VmId,
    /// Its size and its memory.
    pub needs: Reservation,
    /// Its host, or the one that it is on its way to. A VM without a lease has none.
    pub host: Option<HostIndex>,
    /// Whether it is up, and not on its way already.
    pub is_movable: bool,
    /// At how many checks it has been seen since it was given a host, this one included.
    pub checks: u32,
    /// Its demand at each check, the newest first, and 0 before its first. That is its load at the time, plus the
    /// mean that its work has asked for since the check before.
    pub demands: [f64; HISTORY],
    cores: u64,
    speed: f64,
}

impl VmView {
    pub(crate) fn new(id: VmId, group: &VmGroup) -> VmView {
        VmView {
            id,
            needs: Reservation::of(group),
            host: None,
            is_movable: false,
            checks: 0,
            demands: [0.0; HISTORY],
            cores: group.cores.0,
            speed: group.speed,
        }
    }

    /// Its demand at this check.
    #[inline]
    pub fn demand(&self) -> f64 {
        self.demands[0]
    }
}

/// A datacenter's hosts and VMs.
#[derive(Clone, Debug)]
pub struct SiteView {
    /// Which datacenter it is.
    pub datacenter: DatacenterId,
    /// The clock.
    pub now: Time,
    /// How many checks it has had, this one included.
    pub checks: u32,
    /// Its hosts, as listed.
    pub hosts: IdVec<HostIndex, HostView>,
    /// Its VMs, as listed.
    pub vms: IdVec<VmIndex, VmView>,
}

impl SiteView {
    /// The positions of some of its hosts.
    pub(crate) fn positions(&self, hosts: HostRange) -> Range<u32> {
        let first = hosts.first.0.saturating_sub(self.hosts.first().map_or(0, |host| host.id.0));
        first..first + hosts.count
    }
}

/// The hosts that a VM may take, ascending. They are found as they are asked for.
#[derive(Clone, Debug)]
pub struct Fitting<'a> {
    site: &'a SiteView,
    alike: &'a Alike,
    vm: &'a VmView,
    left: Range<u32>,
}

impl Iterator for Fitting<'_> {
    type Item = HostIndex;

    #[inline]
    fn next(&mut self) -> Option<HostIndex> {
        self.left.by_ref().map(HostIndex).find(|&host| self.site.hosts[host].fits(self.vm))
    }
}

impl<'a> Fitting<'a> {
    /// Those of some of a site's hosts that a VM fits, if there are any.
    pub(crate) fn among(
        hosts: HostRange,
        vm: &'a VmView,
        site: &'a SiteView,
        alike: &'a Alike,
    ) -> Option<Fitting<'a>> {
        let mut fitting = Fitting { site, alike, vm, left: site.positions(hosts) };
        fitting.left.start = fitting.first_of_each_kind().min()?.0;
        Some(fitting)
    }

    /// The same hosts, but only the first of those of one group that have the same reserved. A policy that cannot tell
    /// such hosts apart need not look at every one.
    pub fn distinct(self) -> impl Iterator<Item = HostIndex> {
        let mut hosts: Vec<HostIndex> = self.first_of_each_kind().collect();
        hosts.sort_unstable();
        hosts.into_iter()
    }

    fn first_of_each_kind(&self) -> impl Iterator<Item = HostIndex> {
        self.alike.firsts(self.left.clone()).filter(|&host| self.site.hosts[host].fits(self.vm))
    }
}

/// Gives a VM its host, as its lease begins or its host has failed. Each datacenter has a clone of its own.
pub trait Allocation: DynClone + Send {
    /// One of `fitting`, of which there is at least one.
    fn choose(
        &mut self,
        vm: &VmView,
        fitting: Fitting,
        site: &SiteView,
        stream: &mut Stream,
    ) -> Option<HostIndex>;
}

dyn_clone::clone_trait_object!(Allocation);

/// When a consolidation policy is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checks {
    /// The time of the first.
    pub first: Duration,
    /// The time between them, above 0.
    pub every: Duration,
}

/// A live migration to order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// A VM that is movable.
    pub vm: VmIndex,
    /// Another host, which it fits beside the moves before it.
    pub to: HostIndex,
}

/// Moves VMs between the hosts of a datacenter. Each datacenter has a clone of its own.
pub trait Consolidation: DynClone + Send {
    /// When to ask it, if ever.
    fn checks(&self) -> Option<Checks>;

    /// The migrations to order now. A VM stays reserved on its source until it has arrived.
    fn moves(&mut self, site: &SiteView, stream: &mut Stream) -> Vec<Move>;
}

dyn_clone::clone_trait_object!(Consolidation);

/// What a scenario says of the layer under its VMs, beside the platform.
pub struct HostSetup<'a> {
    /// What VMs ask for beside their work.
    pub loads: &'a [Load],
    /// The listed migrations, in order of time.
    pub migrations: &'a [Migration],
    /// Whether the VMs of a host that is down start again elsewhere.
    pub evacuates: bool,
    /// Gives VMs their hosts.
    pub allocation: Box<dyn Allocation>,
    /// Moves them.
    pub consolidation: Box<dyn Consolidation>,
}
