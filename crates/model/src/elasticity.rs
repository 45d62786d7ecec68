//! Groups whose VMs come and go.

use crate::PolicyChoice;
use crate::units::{Duration, Varying};

/// A group that leases VMs as they are needed, up to its `count`.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoscale {
    /// The fewest VMs that stay leased.
    pub min: u32,
    /// The autoscaler.
    pub policy: PolicyChoice,
}

/// VMs that the provider may take back.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    /// From the end of a VM's boot until its notice.
    pub lifetime: Varying<Duration>,
    /// From the notice until the VM is gone. It takes no new work meanwhile.
    pub notice: Duration,
    /// How long until a VM that was taken back can be leased again.
    pub unavailable: Varying<Duration>,
}
