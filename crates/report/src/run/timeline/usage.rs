//! The use of cores and of the network over time.

use std::collections::BTreeMap;

use cumulo_model::platform::{DatacenterId, Node, Platform, VmId};
use cumulo_model::units::{Bytes, Millicores};
use cumulo_model::{Id, IdVec, Time};

use super::strip::Strip;

/// With more datacenters than this, one line stands for them all.
const MAX_SITES: usize = 8;

/// A datacenter's thousandths of a core.
#[derive(Clone, Debug, Default)]
pub(in crate::run) struct Cores {
    pub busy: Strip,
    pub leased: Strip,
}

#[derive(Debug)]
pub(in crate::run) struct Usage {
    /// For each datacenter, or one for all.
    pub sites: Vec<Cores>,
    /// Bytes that left their datacenter, and bytes that moved within one.
    pub wan: Strip,
    pub local: Strip,
    pub by_route: BTreeMap<(DatacenterId, DatacenterId), Bytes>,
    /// The cores that each VM's work wants, and since when.
    demand: IdVec<VmId, (u64, Time)>,
}

impl Usage {
    pub fn new(platform: &Platform) -> Usage {
        let sites = platform.datacenters().len();
        Usage {
            sites: vec![Cores::default(); if sites <= MAX_SITES { sites } else { 1 }],
            wan: Strip::default(),
            local: Strip::default(),
            by_route: BTreeMap::new(),
            demand: IdVec::filled(platform.vms().len(), (0, Time::ZERO)),
        }
    }

    pub fn site(&mut self, platform: &Platform, vm: VmId) -> &mut Cores {
        let position = platform.vm(vm).datacenter.index().min(self.sites.len() - 1);
        &mut self.sites[position]
    }

    /// Notes that work which wants these cores begins to compute, or stops.
    pub fn compute(&mut self, platform: &Platform, vm: VmId, now: Time, cores: Millicores, begins: bool) {
        let (wanted, since) = self.demand[vm];
        self.site(platform, vm).busy.hold(since, now, wanted.min(platform.vm(vm).cores.0) as f64);
        self.demand[vm] = (if begins { wanted + cores.0 } else { wanted - cores.0 }, now);
    }

    pub fn transfer(&mut self, platform: &Platform, ends: [Node; 2], start: Time, end: Time, sent: Bytes) {
        let [from, to] = ends.map(|node| platform.datacenter_of(node));
        if from == to {
            self.local.spread(start, end, sent.0 as f64);
        } else {
            self.wan.spread(start, end, sent.0 as f64);
            *self.by_route.entry((from, to)).or_default() += sent;
        }
    }
}
