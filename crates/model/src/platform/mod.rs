//! Datacenters, their VMs and the links between them.

mod gaps;
mod group;
mod hosts;
mod routes;

pub use group::{Billing, PowerDraw, VmGroup, VmRange};
pub use hosts::{HostGroup, HostId, HostRange, Hosting, JOULES_PER_KWH, Migration, PowerCurve, Supply};
pub use routes::Route;

use crate::units::{Bandwidth, Bytes, DataPrice, Duration, StoragePrice};
use crate::{Id, IdVec, Problem, define_id};

define_id! {
    /// A datacenter, and its store.
    pub struct DatacenterId;
}
define_id! {
    /// A group of identical VMs.
    pub struct GroupId;
}
define_id! {
    /// A VM. They are numbered in the order listed, so each group's are consecutive.
    pub struct VmId;
}
define_id! {
    /// One direction of a link between datacenters.
    pub struct WanLinkId;
}

/// A place that sends and receives data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    /// A datacenter's store.
    Store(DatacenterId),
    /// A VM.
    Vm(VmId),
}

/// Whether transfers slow each other down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contention {
    /// Flows get max-min fair rates.
    #[default]
    MaxMin,
    /// Each flow gets its route's narrowest bandwidth.
    None,
}

/// A site, with a store and perhaps some VMs.
#[derive(Clone, Debug, PartialEq)]
pub struct Datacenter {
    /// Unique in the platform.
    pub name: String,
    /// Its region in the catalogue, unless that is its name.
    pub region: Option<String>,
    /// The store's capacity.
    pub storage: Bytes,
    /// The store's uplink, and its downlink.
    pub bandwidth: Bandwidth,
    /// Paid once on bytes that leave.
    pub egress_price: DataPrice,
    /// Whether the scenario gives that price, be it 0.
    pub states_egress_price: bool,
    /// Paid on what the store holds.
    pub storage_price: StoragePrice,
    /// Its hosts, if it has any.
    pub hosting: Hosting,
    /// Its electricity.
    pub supply: Supply,
}

impl Datacenter {
    /// A datacenter without limits or prices.
    pub fn new(name: &str) -> Datacenter {
        Datacenter {
            name: name.to_owned(),
            region: None,
            storage: Bytes::UNLIMITED,
            bandwidth: Bandwidth::UNLIMITED,
            egress_price: DataPrice::default(),
            states_egress_price: false,
            storage_price: StoragePrice::default(),
            hosting: Hosting::default(),
            supply: Supply::default(),
        }
    }
}

/// One direction of a link between datacenters.
#[derive(Clone, Debug, PartialEq)]
pub struct WanLink {
    /// The sender.
    pub from: DatacenterId,
    /// The receiver.
    pub to: DatacenterId,
    /// Above 0.
    pub bandwidth: Bandwidth,
    /// One way.
    pub latency: Duration,
    /// Replaces the sender's price for bytes whose destination is `to`, whatever their route.
    pub egress_price: Option<DataPrice>,
    /// Where its figures come from.
    pub basis: LinkBasis,
}

impl WanLink {
    /// Whether data may cross it at any rate.
    pub fn is_unlimited(&self) -> bool {
        !self.bandwidth.is_limited() && !matches!(self.basis, LinkBasis::Lacking(_))
    }
}

/// Where a link's figures come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LinkBasis {
    /// The scenario states them.
    #[default]
    Stated,
    /// They were measured from end to end, so the link is the route between its ends.
    Measured,
    /// Likewise, but this quantity is missing. Plans count on no limit, and a transfer over the link is an error.
    Lacking(&'static str),
}

/// The hardware of a scenario.
#[derive(Clone, Debug)]
pub struct Platform {
    contention: Contention,
    datacenters: IdVec<DatacenterId, Datacenter>,
    groups: IdVec<GroupId, VmGroup>,
    links: IdVec<WanLinkId, WanLink>,
    members: IdVec<GroupId, VmRange>,
    group_of: IdVec<VmId, GroupId>,
    hosts: hosts::HostTable,
    routes: routes::Routes,
}

impl Platform {
    /// Numbers the VMs and the hosts. Names must be unique, and every id that a group or link holds must exist.
    /// Where routes tie, the order of `links` decides.
    pub fn new(
        contention: Contention,
        datacenters: Vec<Datacenter>,
        groups: Vec<VmGroup>,
        links: Vec<WanLink>,
    ) -> Platform {
        let mut group_of = IdVec::default();
        let mut members = IdVec::default();
        for (index, group) in groups.iter().enumerate() {
            members.push(VmRange { first: VmId::new(group_of.len()), count: group.count });
            for _ in 0..group.count {
                group_of.push(GroupId::new(index));
            }
        }
        let routes = routes::Routes::new(datacenters.len(), &links);
        let hosts = hosts::HostTable::new(datacenters.iter().map(|site| &site.hosting));
        let datacenters = datacenters.into();
        let groups = groups.into();
        let links = links.into();
        Platform { contention, datacenters, groups, links, members, group_of, hosts, routes }
    }

    /// The same platform with these capacities for its stores, one for each datacenter.
    pub fn with_storage(&self, capacities: impl IntoIterator<Item = Bytes>) -> Platform {
        let mut platform = self.clone();
        for (datacenter, capacity) in platform.datacenters.iter_mut().zip(capacities) {
            datacenter.storage = capacity;
        }
        platform
    }

    /// The same platform with this bandwidth at one store.
    pub fn with_store_bandwidth(&self, store: DatacenterId, bandwidth: Bandwidth) -> Platform {
        let mut platform = self.clone();
        platform.datacenters[store].bandwidth = bandwidth;
        platform
    }

    /// Whether transfers slow each other down.
    pub fn contention(&self) -> Contention {
        self.contention
    }

    /// The datacenters, as listed.
    pub fn datacenters(&self) -> &IdVec<DatacenterId, Datacenter> {
        &self.datacenters
    }

    /// The VM groups, as listed.
    pub fn groups(&self) -> &IdVec<GroupId, VmGroup> {
        &self.groups
    }

    /// The links between datacenters, one for each direction.
    pub fn links(&self) -> &IdVec<WanLinkId, WanLink> {
        &self.links
    }

    /// Every VM, leased or not.
    pub fn vms(&self) -> VmRange {
        VmRange { first: VmId(0), count: self.group_of.len() as u32 }
    }

    /// The VMs of a group.
    pub fn members(&self, group: GroupId) -> VmRange {
        self.members[group]
    }

    /// The VMs of a datacenter.
    pub fn vms_in(&self, datacenter: DatacenterId) -> impl Iterator<Item = VmId> + Clone {
        let local = self.groups.entries().filter(move |(_, group)| group.datacenter == datacenter);
        local.flat_map(|(id, _)| self.members[id].iter())
    }

    /// The group that a VM belongs to.
    #[inline]
    pub fn group_of(&self, vm: VmId) -> GroupId {
        self.group_of[vm]
    }

    /// What a VM is made of: its group's description.
    #[inline]
    pub fn vm(&self, vm: VmId) -> &VmGroup {
        &self.groups[self.group_of[vm]]
    }

    /// Where a node stands.
    #[inline]
    pub fn datacenter_of(&self, node: Node) -> DatacenterId {
        match node {
            Node::Store(datacenter) => datacenter,
            Node::Vm(vm) => self.vm(vm).datacenter,
        }
    }

    /// A node's uplink, and its downlink.
    #[inline]
    pub fn bandwidth_of(&self, node: Node) -> Bandwidth {
        match node {
            Node::Store(datacenter) => self.datacenters[datacenter].bandwidth,
            Node::Vm(vm) => self.vm(vm).bandwidth,
        }
    }

    /// The way from one datacenter to another, if there is one. Within a datacenter it has no links.
    #[inline]
    pub fn route(&self, from: DatacenterId, to: DatacenterId) -> Option<&Route> {
        self.routes.between(self, from, to)
    }

    /// The largest sets of datacenters that can all reach each other, each ascending. Usually there is one.
    pub fn connected_parts(&self) -> &[Vec<DatacenterId>] {
        &self.routes.parts
    }

    /// How long a transfer takes when it has its route to itself, or `None` without a route.
    #[inline]
    pub fn transfer_time(&self, from: Node, to: Node, bytes: Bytes) -> Option<Duration> {
        if from == to {
            return Some(Duration::ZERO);
        }
        let route = self.route(self.datacenter_of(from), self.datacenter_of(to))?;
        Some(route.latency + bytes / route.bandwidth.min(self.bandwidth_of(from)).min(self.bandwidth_of(to)))
    }

    /// A VM's name, such as `small-0`.
    pub fn vm_name(&self, vm: VmId) -> String {
        format!("{}-{}", self.vm(vm).name, vm.0 - self.members[self.group_of[vm]].first.0)
    }

    /// A VM's name, or a store's datacenter's.
    pub fn node_name(&self, node: Node) -> String {
        match node {
            Node::Store(datacenter) => self.datacenters[datacenter].name.clone(),
            Node::Vm(vm) => self.vm_name(vm),
        }
    }

    /// The datacenter of this name.
    pub fn find_datacenter(&self, name: &str) -> Result<DatacenterId, Problem> {
        let names = self.datacenters.iter().map(|datacenter| datacenter.name.as_str());
        let position = names.clone().position(|candidate| candidate == name);
        position.map(DatacenterId::new).ok_or_else(|| Problem::unknown("datacenter", name, names))
    }

    /// The group of this name.
    pub fn find_group(&self, name: &str) -> Result<GroupId, Problem> {
        self.group_named(name).ok_or_else(|| Problem::unknown("VM group", name, self.group_names()))
    }

    /// The VMs that a name stands for: a whole group, or one VM such as `small-0`.
    pub fn find_vms(&self, name: &str) -> Result<VmRange, Problem> {
        let groups =
            self.groups.entries().map(|(id, group)| (&*group.name, self.members[id].first.0, group.count));
        let (first, count) = find_members("VM", name, groups)?;
        Ok(VmRange { first: VmId(first), count })
    }

    fn group_names(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(|group| group.name.as_str())
    }

    fn group_named(&self, name: &str) -> Option<GroupId> {
        self.group_names().position(|candidate| candidate == name).map(GroupId::new)
    }
}

/// The first number and the count of what a name stands for, among `groups` with their names, firsts and counts.
fn find_members<'a>(
    kind: &str,
    name: &str,
    groups: impl Iterator<Item = (&'a str, u32, u32)> + Clone,
) -> Result<(u32, u32), Problem> {
    let named = |name: &str| groups.clone().find(|group| group.0 == name);
    if let Some((_, first, count)) = named(name) {
        return Ok((first, count));
    }
    let numbered =
        name.rsplit_once('-').and_then(|(group, number)| Some((named(group)?, number.parse::<u32>().ok()?)));
    match numbered {
        Some(((_, first, count), number)) if number < count => Ok((first + number, 1)),
        Some(((group, _, count), _)) => Err(Problem::new(format!("there is no {kind} named `{name}`"))
            .help(format!("the group `{group}` has {count}, numbered from 0"))),
        None => Err(Problem::unknown(&format!("{kind} or {kind} group"), name, groups.map(|group| group.0))),
    }
}
