//! The data on the public side and on its way there and back, with what that costs.

use std::collections::BTreeSet;
use std::sync::Arc;

use cumulo_model::hybrid::{Hybrid, Item, ItemId, QueryId, RunCost, Share, round_up};
use cumulo_model::platform::{DatacenterId, Node};
use cumulo_model::units::{Bytes, Duration, MONTH_SECONDS, Money};
use cumulo_model::{IdVec, KeyPath, Problem, Time};

use super::Activity;
use crate::{ChargeKind, Cloud, Tag, Workload};

const STORAGE: &str = "hybrid items";

/// Rows of an item, sent at one time.
#[derive(Clone, Copy)]
struct Upload {
    item: ItemId,
    size: Bytes,
    cells: u64,
    began: Time,
}

#[derive(Clone)]
pub(super) struct PublicData {
    hybrid: Arc<Hybrid>,
    /// The share of each item that is there or on its way.
    stored: IdVec<ItemId, Share>,
    /// They are numbered as they start.
    uploads: Vec<Upload>,
    uploading: BTreeSet<u32>,
    /// The sensitive cells of the items that have arrived.
    arrived_cells: u64,
    pub uploaded: Bytes,
    pub last_upload: Time,
    pub returned: Bytes,
    /// Everything but the VMs.
    pub cost: Money,
}

impl PublicData {
    pub fn new(hybrid: &Arc<Hybrid>) -> PublicData {
        PublicData {
            hybrid: Arc::clone(hybrid),
            stored: IdVec::filled(hybrid.instance.items.len(), Share::NONE),
            uploads: Vec::new(),
            uploading: BTreeSet::new(),
            arrived_cells: 0,
            uploaded: Bytes::ZERO,
            last_upload: Time::ZERO,
            returned: Bytes::ZERO,
            cost: Money::default(),
        }
    }

    /// Starts to upload the rows that a share of a query needs, unless they have been.
    pub fn upload_for(&mut self, query: QueryId, share: Share, cloud: &mut Cloud) -> Result<(), Problem> {
        let Hybrid { private, public, instance, .. } = &*Arc::clone(&self.hybrid);
        for &id in &instance.queries[query].needs {
            if self.stored[id] >= share {
                continue;
            }
            let item = instance.items[id].slice(std::mem::replace(&mut self.stored[id], share), share);
            let tag = Activity::Upload.tag(id.0);
            // The store meters its own price. Only what the item costs beyond a month of that is a fee.
            let fee =
                item.spend.money() - self.metered(item.size, Duration::from_seconds(MONTH_SECONDS), cloud);
            self.charge(ChargeKind::Storage, STORAGE, fee, cloud);
            if item.size > Bytes::ZERO {
                if !cloud.store(*public, item.size, tag, cloud.cause()) {
                    return Err(self.no_room(&item, cloud));
                }
                cloud.transfer(
                    Node::Store(*private),
                    Node::Store(*public),
                    item.size,
                    Tag { part: self.uploads_started(), ..tag },
                    cloud.cause(),
                );
                self.uploading.insert(self.uploads_started());
                self.uploads.push(Upload {
                    item: id,
                    size: item.size,
                    cells: item.spend.cells,
                    began: cloud.now(),
                });
            } else {
                self.arrived_cells += item.spend.cells;
            }
        }
        Ok(())
    }

    fn no_room(&self, item: &Item, cloud: &Cloud) -> Problem {
        let site = &cloud.platform().datacenters()[self.hybrid.public];
        let room = cloud.store_room(self.hybrid.public);
        let message = format!(
            "the plan sends `{}` ({}) to `{}`, which has {room} left",
            item.name, item.size, site.name
        );
        let path = KeyPath::new("platform").key("datacenters").key(&site.name).key("storage");
        Problem::at(path, message).help("raise the store's capacity, or tighten the limits")
    }

    /// How many uploads have been started.
    pub fn uploads_started(&self) -> u32 {
        self.uploads.len() as u32
    }

    /// Whether the first `count` uploads have arrived.
    pub fn has_uploaded(&self, count: u32) -> bool {
        self.uploading.first().is_none_or(|&oldest| oldest >= count)
    }

    pub fn upload_arrived(&mut self, tag: Tag, cloud: &Cloud) {
        let Upload { size, cells, .. } = self.uploads[tag.part as usize];
        self.uploading.remove(&tag.part);
        self.arrived_cells += cells;
        self.uploaded += size;
        self.last_upload = cloud.now();
        self.cost += egress(self.hybrid.private, self.hybrid.public, size, cloud);
    }

    /// The sensitive cells that have left, once the run has ended. An unfinished upload counts by its bytes.
    pub fn sent_cells(&self, cloud: &Cloud) -> u64 {
        let mut cells = self.arrived_cells;
        for &(owner, sent) in cloud.unfinished_transfers() {
            if owner.workload == Workload::Hybrid && Activity::of(owner.tag) == Activity::Upload {
                let upload = self.uploads[owner.tag.part as usize];
                cells += round_up(upload.cells as f64 * sent.0 as f64 / upload.size.0 as f64);
            }
        }
        cells
    }

    /// Pays for a public run and sends its result. Returns whether there is a result to wait for.
    pub fn send_result(&mut self, id: QueryId, share: Share, cloud: &mut Cloud) -> bool {
        let Hybrid { private, public, instance, .. } = &*Arc::clone(&self.hybrid);
        let query = &instance.queries[id];
        let RunCost { result, result_fee, .. } = query.cost_at(share);
        self.charge(
            ChargeKind::Compute,
            "hybrid queries",
            Money(query.compute_fee.0 * share.fraction()),
            cloud,
        );
        self.charge(ChargeKind::Egress, "hybrid results", result_fee, cloud);
        if result > Bytes::ZERO {
            cloud.transfer(
                Node::Store(*public),
                Node::Store(*private),
                result,
                Activity::Result.tag(id.0),
                cloud.cause(),
            );
        }
        result > Bytes::ZERO
    }

    pub fn result_arrived(&mut self, query: QueryId, share: Share, cloud: &Cloud) {
        let size = self.hybrid.instance.queries[query].cost_at(share).result;
        self.returned += size;
        self.cost += egress(self.hybrid.public, self.hybrid.private, size, cloud);
    }

    /// Frees the store once the workload is done, and pays for the rest of the month.
    pub fn clear(&mut self, cloud: &mut Cloud) {
        let mut uploads = std::mem::take(&mut self.uploads);
        uploads.sort_by_key(|upload| upload.item);
        for Upload { item, size, began, .. } in uploads {
            let held = Duration::between(began, cloud.now());
            cloud.free(self.hybrid.public, size, Activity::Upload.tag(item.0), cloud.cause());
            self.cost += self.metered(size, held, cloud);
            let rest = self.metered(size, Duration::from_seconds(MONTH_SECONDS) - held, cloud);
            self.charge(ChargeKind::Storage, STORAGE, rest, cloud);
        }
    }

    fn metered(&self, size: Bytes, held: Duration, cloud: &Cloud) -> Money {
        cloud.platform().datacenters()[self.hybrid.public].storage_price.of(size, held)
    }

    fn charge(&mut self, kind: ChargeKind, item: &str, amount: Money, cloud: &mut Cloud) {
        if amount.0 > 0.0 {
            cloud.charge(kind, item, amount);
            self.cost += amount;
        }
    }
}

/// What the cloud has billed for a transfer.
fn egress(from: DatacenterId, to: DatacenterId, size: Bytes, cloud: &Cloud) -> Money {
    cloud.platform().route(from, to).map(|route| route.egress_price * size).unwrap_or_default()
}
