//! The scheduler that the placement papers assume: a task runs where most of its input is.

use std::cmp::Reverse;

use cumulo_model::IdVec;
use cumulo_model::platform::DatacenterId;
use cumulo_model::units::Bytes;
use cumulo_sim::workflow::{ReadyTask, Scheduler};

#[derive(Clone)]
pub(super) struct DataLocal;

impl Scheduler for DataLocal {
    fn confine(&mut self, task: &ReadyTask) -> Option<DatacenterId> {
        let platform = task.platform();
        let mut held = IdVec::<DatacenterId, _>::filled(platform.datacenters().len(), Bytes::ZERO);
        for (size, home) in task.inputs() {
            held[platform.datacenter_of(home)] += size;
        }
        let sites = task.datacenters().iter().copied();
        if held.iter().any(|&bytes| bytes > Bytes::ZERO) {
            return sites.min_by_key(|&site| Reverse(held[site]));
        }
        let most = sites.clone().map(|site| task.store_room(site)).max()?;
        let mut freest = sites.filter(|&site| task.store_room(site) == most);
        // Where all stores are alike, waiting for one of them would only leave the other VMs idle.
        if freest.clone().count() == task.datacenters().len() { None } else { freest.next() }
    }
}
