//! Physical hosts, and the electricity that a datacenter draws.

use std::sync::Arc;

use super::{DatacenterId, Platform, VmGroup, VmId, find_members};
use crate::series::TimeSeries;
use crate::units::{Bandwidth, Bytes, Duration, Millicores, Power, TimePrice};
use crate::{Id, IdVec, Problem, Time, define_id};

/// Joules in a kilowatt-hour.
pub const JOULES_PER_KWH: f64 = 3.6e6;

define_id! {
    /// A host. They are numbered in the order listed, so each group's and each datacenter's are consecutive.
    pub struct HostId;
}

/// Consecutive hosts: one, a group, or a datacenter's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostRange {
    /// The first of them.
    pub first: HostId,
    /// How many.
    pub count: u32,
}

impl HostRange {
    /// Just this host.
    pub fn one(first: HostId) -> HostRange {
        HostRange { first, count: 1 }
    }

    /// Whether `host` is one of them.
    pub fn contains(self, host: HostId) -> bool {
        host.0.wrapping_sub(self.first.0) < self.count
    }

    /// The hosts, ascending.
    pub fn iter(self) -> impl ExactSizeIterator<Item = HostId> + Clone {
        (self.first.0..self.first.0 + self.count).map(HostId)
    }
}

/// A host's draw.
#[derive(Clone, Debug, PartialEq)]
pub struct PowerCurve {
    /// Two or more, evenly spaced from idle to full.
    pub points: Vec<Power>,
    /// Without it the host is always on.
    pub sleep: Option<Power>,
}

impl PowerCurve {
    /// The draw while it is on, and this share of its size is granted.
    #[inline]
    pub fn at(&self, share: f64) -> Power {
        let segments = self.points.len() - 1;
        let place = share.clamp(0.0, 1.0) * segments as f64;
        let segment = (place as usize).min(segments - 1);
        let low = self.points[segment].0;
        Power(low + (place - segment as f64) * (self.points[segment + 1].0 - low))
    }
}

/// Identical hosts.
#[derive(Clone, Debug, PartialEq)]
pub struct HostGroup {
    /// Unique among the groups of hosts and of VMs. Its hosts are `name-0`, `name-1` and so on.
    pub name: String,
    /// How many there are.
    pub count: u32,
    /// Above 0.
    pub cores: Millicores,
    /// Above 0.
    pub speed: f64,
    /// Each host's memory.
    pub memory: Bytes,
    /// Each host's uplink, and its downlink.
    pub bandwidth: Bandwidth,
    /// How long it takes to wake.
    pub wake: Duration,
    /// Paid while it is on.
    pub price: TimePrice,
    /// Without it the group's energy is not counted.
    pub power: Option<PowerCurve>,
}

impl HostGroup {
    /// The work that it can do in a second.
    #[inline]
    pub fn size(&self) -> f64 {
        self.cores.cores() * self.speed
    }

    /// Its draw while it is on and grants this much work a second.
    #[inline]
    pub fn watts(&self, granted: f64) -> f64 {
        self.power.as_ref().map_or(0.0, |power| power.at(granted / self.size()).0)
    }

    /// Its draw asleep, if it sleeps.
    #[inline]
    pub fn sleep(&self) -> Option<Power> {
        self.power.as_ref()?.sleep
    }
}

impl VmGroup {
    /// The work that each VM can do in a second.
    #[inline]
    pub fn size(&self) -> f64 {
        self.cores.cores() * self.speed
    }
}

/// A datacenter's hosts, and its rules for them.
#[derive(Clone, Debug, PartialEq)]
pub struct Hosting {
    /// If there are any, each of the datacenter's VMs is on a host.
    pub groups: Vec<Arc<HostGroup>>,
    /// How many times its own size a host may promise. It may be infinite.
    pub cpu_overcommit: f64,
    /// The same for its memory.
    pub memory_overcommit: f64,
    /// The share of its grant that a VM loses while its memory is sent.
    pub migration_slowdown: f64,
}

impl Default for Hosting {
    fn default() -> Hosting {
        Hosting { groups: Vec::new(), cpu_overcommit: 1.0, memory_overcommit: 1.0, migration_slowdown: 0.1 }
    }
}

/// A datacenter's electricity.
#[derive(Clone, Debug, PartialEq)]
pub struct Supply {
    /// What the site draws for each watt of its hosts and VMs.
    pub pue: f64,
    /// Grams a kWh.
    pub carbon: Option<Arc<TimeSeries>>,
    /// Dollars a kWh.
    pub price: Option<Arc<TimeSeries>>,
}

impl Default for Supply {
    fn default() -> Supply {
        Supply { pue: 1.0, carbon: None, price: None }
    }
}

impl Supply {
    /// What equipment that draws `watts` emits between two times.
    #[inline]
    pub fn grams(&self, watts: f64, from: Time, to: Time) -> f64 {
        self.carbon.as_ref().map_or(0.0, |series| self.weigh(series, watts, from, to))
    }

    /// What its electricity costs.
    #[inline]
    pub fn dollars(&self, watts: f64, from: Time, to: Time) -> f64 {
        self.price.as_ref().map_or(0.0, |series| self.weigh(series, watts, from, to))
    }

    fn weigh(&self, series: &TimeSeries, watts: f64, from: Time, to: Time) -> f64 {
        watts * self.pue * series.integral(from, to) / JOULES_PER_KWH
    }
}

/// A live migration that the scenario lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Migration {
    /// The VM.
    pub vm: VmId,
    /// A host of its datacenter.
    pub to: HostId,
    /// When it is ordered.
    pub at: Time,
}

/// The platform's hosts by number.
#[derive(Clone, Debug, Default)]
pub(super) struct HostTable {
    groups: Vec<(DatacenterId, Arc<HostGroup>, HostRange)>,
    group_of: IdVec<HostId, u32>,
    in_datacenter: IdVec<DatacenterId, HostRange>,
}

impl HostTable {
    pub fn new<'a>(datacenters: impl Iterator<Item = &'a Hosting>) -> HostTable {
        let mut table = HostTable::default();
        for hosting in datacenters {
            let first = HostId::new(table.group_of.len());
            let count = hosting.groups.iter().map(|group| group.count).sum();
            let datacenter = table.in_datacenter.push(HostRange { first, count });
            for group in &hosting.groups {
                let members = HostRange { first: HostId::new(table.group_of.len()), count: group.count };
                for _ in members.iter() {
                    table.group_of.push(table.groups.len() as u32);
                }
                table.groups.push((datacenter, group.clone(), members));
            }
        }
        table
    }

    fn entry(&self, host: HostId) -> &(DatacenterId, Arc<HostGroup>, HostRange) {
        &self.groups[self.group_of[host] as usize]
    }
}

impl Platform {
    /// Every host.
    pub fn hosts(&self) -> HostRange {
        HostRange { first: HostId(0), count: self.hosts.group_of.len() as u32 }
    }

    /// The hosts of a datacenter.
    pub fn hosts_in(&self, datacenter: DatacenterId) -> HostRange {
        self.hosts.in_datacenter[datacenter]
    }

    /// Each group of hosts, with its datacenter and its members.
    pub fn host_groups(&self) -> impl Iterator<Item = (DatacenterId, &HostGroup, HostRange)> + Clone {
        self.hosts.groups.iter().map(|(datacenter, group, members)| (*datacenter, &**group, *members))
    }

    /// What a host is made of: its group's description.
    #[inline]
    pub fn host(&self, host: HostId) -> &Arc<HostGroup> {
        &self.hosts.entry(host).1
    }

    /// Where a host stands.
    pub fn datacenter_of_host(&self, host: HostId) -> DatacenterId {
        self.hosts.entry(host).0
    }

    /// Whether the VMs of a datacenter need hosts.
    pub fn has_hosts(&self, datacenter: DatacenterId) -> bool {
        !self.datacenters[datacenter].hosting.groups.is_empty()
    }

    /// A host's name, such as `rack-0`.
    pub fn host_name(&self, host: HostId) -> String {
        let (_, group, members) = self.hosts.entry(host);
        format!("{}-{}", group.name, host.0 - members.first.0)
    }

    /// The hosts that a name stands for: a whole group, or one host such as `rack-0`.
    pub fn find_hosts(&self, name: &str) -> Result<HostRange, Problem> {
        let groups =
            self.host_groups().map(|(_, group, members)| (&*group.name, members.first.0, group.count));
        let (first, count) = find_members("host", name, groups)?;
        Ok(HostRange { first: HostId(first), count })
    }
}
