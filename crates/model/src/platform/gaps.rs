//! What a platform leaves unsaid, and so takes to be unlimited or free.

use super::{Datacenter, DatacenterId, HostGroup, Platform, VmGroup};
use crate::units::Bytes;

impl Platform {
    /// The kinds of resource of which at least one has no limit.
    pub fn unlimited(&self) -> Vec<String> {
        let any_group =
            |free: fn(&VmGroup) -> bool| self.groups.iter().any(|group| group.count > 0 && free(group));
        let any_host = |free: fn(&HostGroup) -> bool| self.host_groups().any(|(_, group, _)| free(group));
        let sites = &self.datacenters;
        let kinds = [
            ("memory", any_group(|group| group.memory == Bytes::UNLIMITED)),
            ("VM bandwidth", any_group(|group| !group.bandwidth.is_limited())),
            ("host memory", any_host(|group| group.memory == Bytes::UNLIMITED)),
            ("host bandwidth", any_host(|group| !group.bandwidth.is_limited())),
            ("disk bandwidth", any_group(|group| !group.disk_bandwidth.is_limited())),
            ("storage", sites.iter().any(|site| site.storage == Bytes::UNLIMITED)),
            ("store bandwidth", sites.iter().any(|site| !site.bandwidth.is_limited())),
            ("link bandwidth", self.links.iter().any(|link| link.is_unlimited())),
        ];
        kinds.into_iter().filter(|kind| kind.1).map(|kind| kind.0.to_owned()).collect()
    }

    /// Names the datacenters that charge for VMs and have no price for the data that they sent.
    pub fn egress_warning(&self, has_sent_for_free: impl Fn(DatacenterId) -> bool) -> Option<String> {
        const NAMED: usize = 5;
        let lacks_price = |&(id, site): &(DatacenterId, &Datacenter)| {
            has_sent_for_free(id)
                && !site.states_egress_price
                && self.groups.iter().any(|group| group.datacenter == id && group.price.0 > 0.0)
                && !self.links.iter().any(|link| link.from == id && link.egress_price.is_some())
        };
        let names: Vec<&str> =
            self.datacenters.entries().filter(lacks_price).map(|(_, site)| &*site.name).collect();
        if names.is_empty() {
            return None;
        }
        let more =
            if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
        Some(format!(
            "data left `{}`{more} for free, although VMs there have a price; set `egress_price`, be it to 0",
            names[..names.len().min(NAMED)].join("`, `")
        ))
    }
}
