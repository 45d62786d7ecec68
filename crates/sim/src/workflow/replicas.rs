//! The stores that hold a dataset beside its home, and which of them a reader takes.

use std::collections::BTreeMap;

use cumulo_model::platform::{DatacenterId, Node, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::{DatasetId, Workflow};

use super::prepared::PreparedWorkflow;
use crate::Cloud;

#[derive(Clone, Debug)]
pub(super) struct Replicas {
    pub stores: Vec<DatacenterId>,
    /// Whether they must be copied from the home, and are not there from the start.
    pub are_copied: bool,
}

pub(super) type AllReplicas = BTreeMap<DatasetId, Replicas>;

/// Those that the scenario lists, and those that the placement policy has `added`.
pub(super) fn gather<'a>(
    workflow: &Workflow,
    added: impl Iterator<Item = (DatasetId, &'a Vec<DatacenterId>)>,
) -> AllReplicas {
    let listed = workflow.whereabouts.replicas.iter().map(|(&dataset, stores)| {
        let are_copied = workflow.datasets[dataset].from.is_some() || workflow.dag.writer(dataset).is_some();
        (dataset, Replicas { stores: stores.clone(), are_copied })
    });
    listed
        .chain(
            added.map(|(dataset, stores)| (dataset, Replicas { stores: stores.clone(), are_copied: true })),
        )
        .collect()
}

impl PreparedWorkflow {
    #[inline]
    pub fn replicas_of(&self, dataset: DatasetId) -> &[DatacenterId] {
        self.replicas.get(&dataset).map_or(&[], |replicas| &replicas.stores)
    }

    /// The stores to which a dataset is copied once it is at its home.
    #[inline]
    pub fn copies_to_make(&self, dataset: DatasetId) -> &[DatacenterId] {
        self.replicas
            .get(&dataset)
            .filter(|replicas| replicas.are_copied)
            .map_or(&[], |replicas| &replicas.stores)
    }

    /// How long the slowest of those copies takes, with its route to itself.
    #[inline]
    pub fn copy_time(&self, dataset: DatasetId, home: Node, platform: &Platform) -> Duration {
        let time = |&store| platform.transfer_time(home, Node::Store(store), self.size(dataset));
        self.copies_to_make(dataset).iter().filter_map(time).max().unwrap_or_default()
    }

    /// Of a dataset's home and its replicas, the one that would reach a VM soonest on idle links. One whose way is
    /// down is taken only if all are, and one that is down for good comes last.
    #[inline]
    pub fn nearest(&self, dataset: DatasetId, home: Node, vm: VmId, cloud: &Cloud) -> Node {
        let replicas = self.replicas_of(dataset);
        if replicas.is_empty() || matches!(home, Node::Vm(_)) {
            return home;
        }
        let rank = |&source: &Node| {
            let time = cloud.platform().transfer_time(source, Node::Vm(vm), self.size(dataset));
            let is_remote = cloud.platform().datacenter_of(source) != cloud.platform().vm(vm).datacenter;
            (cloud.way(source, Node::Vm(vm)), time, is_remote)
        };
        [home].into_iter().chain(replicas.iter().copied().map(Node::Store)).min_by_key(rank).unwrap_or(home)
    }

    /// How long a dataset takes from its nearest copy to a VM, with the route to itself.
    #[inline]
    pub fn fetch_time(&self, dataset: DatasetId, home: Node, vm: VmId, cloud: &Cloud) -> Option<Duration> {
        cloud.platform().transfer_time(
            self.nearest(dataset, home, vm, cloud),
            Node::Vm(vm),
            self.size(dataset),
        )
    }
}
