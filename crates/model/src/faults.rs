//! What goes wrong in a run, and how work recovers.

use crate::Time;
use crate::platform::{DatacenterId, HostRange, VmRange};
use crate::units::{Duration, Varying};

/// What a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// These VMs. When faults are drawn, each VM has its own.
    Vms(VmRange),
    /// These hosts, and so their VMs. When faults are drawn, each host has its own.
    Hosts(HostRange),
    /// Every VM of a datacenter at once. Its store keeps its data but cannot be reached.
    Datacenter(DatacenterId),
    /// Both directions of the link between two datacenters.
    Link(DatacenterId, DatacenterId),
}

/// When a fault strikes.
#[derive(Clone, Debug, PartialEq)]
pub enum Onset {
    /// Once.
    At(Time),
    /// After this much time in good order, again and again.
    After(Varying<Duration>),
}

/// A crash, an outage or a slow spell.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// What it strikes.
    pub target: Target,
    /// When.
    pub onset: Onset,
    /// How long until the repair, or `None` for good.
    pub lasts: Option<Varying<Duration>>,
    /// No drawn fault begins at or after this time.
    pub until: Time,
    /// If set, the VMs do not crash but compute this many times slower.
    pub slowdown: Option<f64>,
}

/// Saving a task's progress, so that a crash loses only the part since the last save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpoints {
    /// The computing time between saves, above 0.
    pub every: Duration,
    /// The computing time that each save takes.
    pub cost: Duration,
}

/// How often work that a fault undoes may start again. At the next loss it has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retries(pub u32);

impl Retries {
    /// Whether work may start again once it has been lost this many times.
    #[inline]
    pub fn allow(self, losses: u32) -> bool {
        losses <= self.0
    }
}

impl Default for Retries {
    fn default() -> Retries {
        Retries(1000)
    }
}

/// How work recovers from crashes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recovery {
    /// For each workload that sets none of its own.
    pub retries: Retries,
    /// Without them a task starts again from nothing.
    pub checkpoints: Option<Checkpoints>,
    /// Whether the VMs of a host that is down start again elsewhere, rather than return with it.
    pub evacuate: bool,
}
