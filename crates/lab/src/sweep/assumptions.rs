//! The hardware and the prices that results rest on, of one platform or of all a sweep's.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::platform::{Platform, VmGroup};
use cumulo_model::units::{Bytes, significant};
use serde::{Deserialize, Serialize};

/// The most kinds of VM, and the most prices of data, that are kept.
const MAX_LISTED: usize = 200;

/// A group's VMs, apart from their number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VmKind {
    /// The group's name.
    pub group: String,
    /// Its datacenter's name.
    pub datacenter: String,
    /// Its type in the catalogue.
    pub vm_type: Option<String>,
    /// The region that its datacenter names.
    pub region: Option<String>,
    /// Each VM's cores.
    pub cores: f64,
    /// Their speed.
    pub speed: f64,
    /// Each VM's memory, unless that is unlimited.
    pub memory_bytes: Option<u64>,
    /// Each VM's price.
    pub usd_per_hour: f64,
    /// Whether they are leased only as they are needed.
    pub autoscales: bool,
    /// Whether the provider may take them back.
    pub is_spot: bool,
}

/// What a report says that its results assume.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assumptions {
    /// Each kind of VM, with the least and the most that a platform has of it.
    pub vms: Vec<(VmKind, [u32; 2])>,
    /// How many more kinds there are.
    pub vms_left_out: usize,
    /// Each group of hosts, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// The prices of leaving and of stored data, in words.
    pub data_prices: Vec<String>,
    /// The kinds of resource that some platform leaves without a limit.
    pub unlimited: Vec<String>,
}

/// The position of a group, and then a variant.
type FirstSeen = (usize, usize);

/// Gathers [`Assumptions`] that do not depend on the order in which platforms are added.
#[derive(Debug, Default)]
pub(super) struct Survey {
    /// By a text that tells the kinds apart.
    vms: BTreeMap<String, (FirstSeen, VmKind, [u32; 2])>,
    hosts: BTreeSet<String>,
    data_prices: BTreeSet<String>,
    unlimited: BTreeSet<String>,
}

impl VmKind {
    fn of(group: &VmGroup, platform: &Platform) -> VmKind {
        let site = &platform.datacenters()[group.datacenter];
        VmKind {
            group: group.name.clone(),
            datacenter: site.name.clone(),
            vm_type: group.vm_type.clone(),
            region: site.region.clone(),
            cores: group.cores.cores(),
            speed: group.speed,
            memory_bytes: (group.memory != Bytes::UNLIMITED).then_some(group.memory.0),
            usd_per_hour: group.price.0,
            autoscales: group.autoscale.is_some(),
            is_spot: group.spot.is_some(),
        }
    }
}

impl Survey {
    pub fn add(&mut self, variant: usize, platform: &Platform) {
        for (position, group) in platform.groups().iter().enumerate() {
            let kind = VmKind::of(group, platform);
            let least = group.autoscale.as_ref().map_or(group.count, |autoscale| autoscale.min);
            let place = (position, variant);
            let (first, _, counts) =
                self.vms.entry(format!("{kind:?}")).or_insert((place, kind, [least, group.count]));
            *first = place.min(*first);
            *counts = [counts[0].min(least), counts[1].max(group.count)];
        }
        for (site, group, _) in platform.host_groups() {
            let site = &platform.datacenters()[site];
            let mut text = format!(
                "{} in {}: {} with {} cores of speed {}",
                group.name,
                site.name,
                group.count,
                group.cores.cores(),
                group.speed
            );
            if group.power.is_some() {
                text += &format!(
                    ", {} to {} W",
                    significant(group.watts(0.0), 4),
                    significant(group.watts(group.size()), 4)
                );
            }
            if group.price.0 > 0.0 {
                text += &format!(", at {}", group.price);
            }
            self.hosts.insert(text);
        }
        for site in platform.datacenters().iter() {
            if site.egress_price.0 > 0.0 {
                self.data_prices.insert(format!("{} to leave {}", site.egress_price, site.name));
            }
            if site.storage_price.0 > 0.0 {
                self.data_prices.insert(format!("{} to stay in {}", site.storage_price, site.name));
            }
        }
        if platform.links().iter().any(|link| link.egress_price.is_some()) {
            self.data_prices.insert("some links have prices of their own".to_owned());
        }
        self.unlimited.extend(platform.unlimited());
    }

    pub fn finish(self) -> Assumptions {
        let mut vms = Vec::from_iter(self.vms.into_values());
        vms.sort_by_key(|&(first, ..)| first);
        Assumptions {
            vms_left_out: vms.len().saturating_sub(MAX_LISTED),
            vms: vms.into_iter().take(MAX_LISTED).map(|(_, kind, counts)| (kind, counts)).collect(),
            hosts: self.hosts.into_iter().take(MAX_LISTED).collect(),
            data_prices: self.data_prices.into_iter().take(MAX_LISTED).collect(),
            unlimited: self.unlimited.into_iter().collect(),
        }
    }
}

impl Assumptions {
    /// Those of one platform.
    pub fn of(platform: &Platform) -> Assumptions {
        let mut survey = Survey::default();
        survey.add(0, platform);
        Assumptions { unlimited: platform.unlimited(), ..survey.finish() }
    }

    /// A group that has several types, all of one speed.
    pub fn group_of_like_cores(&self) -> Option<&str> {
        let kinds = |group| self.vms.iter().map(|(kind, _)| kind).filter(move |kind| &kind.group == group);
        let first = self.vms.iter().map(|(kind, _)| kind).find(|first| {
            kinds(&first.group).any(|kind| kind.vm_type != first.vm_type)
                && kinds(&first.group).all(|kind| kind.speed == first.speed)
        });
        first.map(|kind| kind.group.as_str())
    }
}
