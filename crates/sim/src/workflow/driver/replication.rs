//! Copying datasets to their replicas, and turning to another copy when a fetch's source goes down.

use cumulo_model::platform::Node;
use cumulo_model::workflow::DatasetId;

use super::{WorkflowContext, WorkflowDriver};
use crate::Cloud;
use crate::workflow::Subject;

impl WorkflowDriver {
    /// Call it when a link or a store has gone down or come back. Returns whether any fetch has begun again.
    pub(super) fn reroute_fetches(&mut self, cloud: &mut Cloud) -> bool {
        let has_replicas = |id: &u32| !self.workflows[*id].prepared.replicas.is_empty();
        let affected: Vec<u32> = self.shared.under_way.iter().copied().filter(has_replicas).collect();
        affected
            .into_iter()
            .fold(false, |has_turned, id| self.context(id, cloud).reroute_fetches() | has_turned)
    }
}

impl WorkflowContext<'_> {
    /// Sends a dataset that has reached its home on to its replicas, for which its readers wait. Returns whether
    /// there are any.
    #[inline]
    pub(super) fn start_copies(&mut self, dataset: DatasetId) -> bool {
        let stores = self.prepared.copies_to_make(dataset);
        for &store in stores {
            self.send(dataset, self.state.data[dataset].home, Node::Store(store), Subject::Stored(dataset));
            *self.state.copying.entry(dataset).or_default() += 1;
        }
        !stores.is_empty()
    }

    /// If a transfer to a store was such a copy, whether others have yet to arrive.
    pub(super) fn end_copy(&mut self, dataset: DatasetId) -> Option<bool> {
        let left = self.state.copying.remove(&dataset)? - 1;
        self.state.copying.extend((left > 0).then_some((dataset, left)));
        Some(left > 0)
    }

    /// A fetch starts again from its first byte.
    fn reroute_fetches(&mut self) -> bool {
        let prepared = self.prepared;
        let mut has_turned = false;
        for (transfer, dataset, holder, vm) in
            self.state.copies.moving(|dataset| prepared.replicas.contains_key(&dataset))
        {
            let source = prepared.nearest(dataset, self.state.data[dataset].home, vm, self.cloud);
            if Some(self.cloud.way(source, Node::Vm(vm))) < self.cloud.way_of(transfer) {
                self.cloud.abandon_transfer(transfer);
                let transfer = self.fetch(dataset, source, vm, holder);
                self.state.copies.set_transfer(dataset, holder, transfer);
                has_turned = true;
            }
        }
        has_turned
    }
}
