//! Groups of identical VMs.

use super::{DatacenterId, HostRange, VmId};
use crate::Time;
use crate::elasticity::{Autoscale, Spot};
use crate::units::{Bandwidth, Bytes, Duration, Millicores, Money, Power, TimePrice};

/// Consecutive VMs: one, a group, or all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VmRange {
    /// The first of them.
    pub first: VmId,
    /// How many.
    pub count: u32,
}

impl VmRange {
    /// The VMs, ascending.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = VmId> + ExactSizeIterator + Clone {
        (self.first.0..self.first.0 + self.count).map(VmId)
    }

    /// How many there are.
    pub fn len(self) -> usize {
        self.count as usize
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    /// Whether `vm` is one of them.
    pub fn contains(self, vm: VmId) -> bool {
        vm.0.wrapping_sub(self.first.0) < self.count
    }

    /// The VMs that are in both ranges.
    pub fn intersection(self, other: VmRange) -> VmRange {
        let first = self.first.max(other.first);
        let end = (self.first.0 + self.count).min(other.first.0 + other.count);
        VmRange { first, count: end.saturating_sub(first.0) }
    }
}

/// How a lease's length is rounded. The default is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Billing {
    /// A lease is rounded up to a multiple of this, unless it is 0.
    pub increment: Duration,
    /// The shortest lease that is billed.
    pub minimum: Duration,
}

impl Billing {
    /// The time that is paid for a lease of this length. Rounding to nanoseconds begins no increment.
    pub fn billed(self, lease: Duration) -> Duration {
        let increment = self.increment.0.max(1);
        let whole = Duration(lease.0 / increment * increment);
        let has_begun_another = if whole == Duration::ZERO { lease > whole } else { lease.exceeds(whole) };
        let rounded = if has_begun_another { whole + Duration(increment) } else { whole };
        rounded.max(self.minimum)
    }

    /// When what has been paid for by `now` runs out, for a lease that began at `start`.
    pub fn paid_until(self, start: Time, now: Time) -> Time {
        now.max(start + self.billed(Duration::between(start, now)))
    }
}

/// A VM's draw, linear in its busy cores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PowerDraw {
    /// With no core busy.
    pub idle: Power,
    /// With all cores busy.
    pub full: Power,
}

/// Identical VMs in one datacenter.
#[derive(Clone, Debug, PartialEq)]
pub struct VmGroup {
    /// Unique in the platform. Its VMs are `name-0`, `name-1` and so on.
    pub name: String,
    /// Their type in the catalogue, if they have one.
    pub vm_type: Option<String>,
    /// Where they stand.
    pub datacenter: DatacenterId,
    /// How many VMs there are; in a group that autoscales, the most that can be leased.
    pub count: u32,
    /// Above 0.
    pub cores: Millicores,
    /// At least 1. More slots than cores is time sharing.
    pub slots: u32,
    /// Above 0. Work of 1 s takes `1 / speed` seconds.
    pub speed: f64,
    /// Each VM's memory.
    pub memory: Bytes,
    /// Each VM's uplink, and its downlink.
    pub bandwidth: Bandwidth,
    /// Shared equally by concurrent reads and writes.
    pub disk_bandwidth: Bandwidth,
    /// From the start of a lease until the VM takes work.
    pub boot: Duration,
    /// For each VM.
    pub price: TimePrice,
    /// How leases are rounded.
    pub billing: Billing,
    /// Without it the group's energy is not counted.
    pub power: Option<PowerDraw>,
    /// Without it every VM is leased for the whole run.
    pub autoscale: Option<Autoscale>,
    /// Set if the provider may take these VMs back.
    pub spot: Option<Spot>,
    /// The hosts on which its leases may begin. Without it, any of its datacenter's.
    pub hosts: Option<HostRange>,
}

impl VmGroup {
    /// One free VM with one core of speed 1, and no other limit.
    pub fn new(name: &str, datacenter: DatacenterId) -> VmGroup {
        VmGroup {
            name: name.to_owned(),
            vm_type: None,
            datacenter,
            count: 1,
            cores: Millicores::whole(1),
            slots: 1,
            speed: 1.0,
            memory: Bytes::UNLIMITED,
            bandwidth: Bandwidth::UNLIMITED,
            disk_bandwidth: Bandwidth::UNLIMITED,
            boot: Duration::ZERO,
            price: TimePrice::default(),
            billing: Billing::default(),
            power: None,
            autoscale: None,
            spot: None,
            hosts: None,
        }
    }

    /// What one lease of this length costs.
    pub fn lease_cost(&self, length: Duration) -> Money {
        self.price * self.billing.billed(length)
    }

    /// The slots that a plan may book on each VM. Those beyond the cores add no speed.
    pub fn plannable_slots(&self) -> u32 {
        (self.cores.cores() as u32).clamp(1, self.slots)
    }

    /// The share of full speed that each computation gets while they want `computing` cores in all.
    #[inline]
    pub fn core_share(&self, computing: Millicores) -> f64 {
        if computing <= self.cores { 1.0 } else { self.cores.0 as f64 / computing.0 as f64 }
    }
}
