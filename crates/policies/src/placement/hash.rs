//! A baseline: consistent hashing with virtual nodes, passing over stores that are full.

use cumulo_engine::stable_hash;
use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::{Problem, Stream};
use cumulo_sim::placement::{Choice, Layout, Output, Placement, Request};
use schemars::JsonSchema;
use serde::Deserialize;

use super::packing::Stores;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The points that each store has on the ring.
    virtual_nodes: u32,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters { virtual_nodes: 100 }
    }
}

#[derive(Clone)]
pub(super) struct ConsistentHash {
    virtual_nodes: u32,
    /// Ascending. Points depend on names alone, so adding a store leaves the others' where they were.
    ring: Vec<(u64, DatacenterId)>,
}

impl ConsistentHash {
    pub fn new(Parameters { virtual_nodes }: Parameters) -> Result<ConsistentHash, Problem> {
        super::check_count("virtual_nodes", virtual_nodes, 10_000)?;
        Ok(ConsistentHash { virtual_nodes, ring: Vec::new() })
    }

    /// The stores, clockwise from a dataset's own point.
    fn walk(
        &mut self,
        platform: &Platform,
        workflow: &str,
        dataset: &str,
    ) -> impl Iterator<Item = DatacenterId> {
        if self.ring.is_empty() {
            for (id, store) in platform.datacenters().entries() {
                let point = |number| (stable_hash(format!("{}#{number}", store.name).as_bytes()), id);
                self.ring.extend((0..self.virtual_nodes).map(point));
            }
            self.ring.sort_unstable();
        }
        let hash = stable_hash(format!("{workflow}/{dataset}").as_bytes());
        let (before, after) = self.ring.split_at(self.ring.partition_point(|&(point, _)| point < hash));
        after.iter().chain(before).map(|&(_, store)| store)
    }
}

impl Placement for ConsistentHash {
    fn place(&mut self, request: &Request, _: &mut Stream) -> Option<Layout> {
        let stores = Stores::new(request);
        let packing = stores.pack(|room| {
            stores.largest_first(room, |id, load, room| {
                let (workflow, dataset) = request.names(id);
                self.walk(request.platform, workflow, dataset).find(|&store| stores.fits(load, store, room))
            })
        });
        Some(packing?.into_layout())
    }

    fn place_fixed(&mut self, choice: &Choice, _: &mut Stream) -> DatacenterId {
        let mut walk = self.walk(choice.platform, choice.workflow, choice.dataset);
        walk.find(|store| choice.stores.binary_search(store).is_ok()).unwrap_or(choice.stores[0])
    }

    fn stores_outputs(&self) -> bool {
        true
    }

    fn place_output(&mut self, _: &Output, choice: &Choice, stream: &mut Stream) -> Option<DatacenterId> {
        Some(self.place_fixed(choice, stream))
    }
}
