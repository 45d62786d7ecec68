//! The datacenters' stores: what they hold, and for how long.

use cumulo_model::IdVec;
use cumulo_model::outcome::{Axis, Figure, Plot};
use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::Bytes;

use super::Cloud;
use crate::record::{Cause, Event};
use crate::{Gauge, Tag};

#[derive(Clone, Debug, Default)]
struct Store {
    used: Bytes,
    history: Gauge,
}

#[derive(Clone, Debug)]
pub(super) struct Stores(IdVec<DatacenterId, Store>);

impl Stores {
    pub fn new(platform: &Platform) -> Stores {
        Stores(IdVec::filled(platform.datacenters().len(), Store::default()))
    }

    /// Takes the room that is taken in `other`, at nobody's cost.
    pub fn fill_as(&mut self, other: &Stores) {
        for (store, full) in self.0.iter_mut().zip(other.0.iter()) {
            store.used = full.used;
        }
    }
}

impl Cloud {
    /// The room left in a store.
    pub fn store_room(&self, datacenter: DatacenterId) -> Bytes {
        match self.platform.datacenters()[datacenter].storage {
            Bytes::UNLIMITED => Bytes::UNLIMITED,
            capacity => capacity - self.stores.0[datacenter].used,
        }
    }

    /// Takes room in a store, billed at its `storage_price` until it is freed or the run ends.
    /// Returns false, and does nothing, if there is not enough.
    #[must_use]
    pub fn store(&mut self, datacenter: DatacenterId, bytes: Bytes, tag: Tag, cause: Cause) -> bool {
        self.cause = cause;
        let fits = bytes <= self.store_room(datacenter);
        if fits {
            let owner = self.owner(tag);
            self.note(self.cause, || Event::Stored { owner, datacenter, bytes });
            self.ledger.stored(datacenter, self.now, &self.platform)[owner.workload as usize] += bytes;
            self.set_stored(datacenter, self.stores.0[datacenter].used + bytes);
        }
        fits
    }

    /// Gives back room that [`store`](Self::store) took under this tag.
    pub fn free(&mut self, datacenter: DatacenterId, bytes: Bytes, tag: Tag, cause: Cause) {
        self.cause = cause;
        let owner = self.owner(tag);
        self.note(self.cause, || Event::Freed { owner, datacenter, bytes });
        self.ledger.stored(datacenter, self.now, &self.platform)[owner.workload as usize] -= bytes;
        self.set_stored(datacenter, self.stores.0[datacenter].used - bytes);
    }

    fn set_stored(&mut self, datacenter: DatacenterId, used: Bytes) {
        let store = &mut self.stores.0[datacenter];
        store.used = used;
        if self.details {
            store.history.set(self.now, used.0 as f64);
        }
    }

    /// What each store held over time, if any held anything.
    pub(super) fn store_figure(&self) -> Option<Figure> {
        let stores = self.platform.datacenters().iter().zip(self.stores.0.iter());
        let mut series: Vec<_> =
            stores.map(|(site, store)| store.history.series(&site.name, self.now, 1e9)).collect();
        series.retain(|series| series.points.iter().any(|point| point.1 > 0.0));
        for series in series.iter_mut().filter(|series| series.points[0].0 > 0.0) {
            series.points.insert(0, (0.0, 0.0));
        }
        (!series.is_empty()).then(|| Figure {
            title: "What each store holds".to_owned(),
            x: Axis::linear("time (s)"),
            y: Axis::linear("stored (GB)"),
            plot: Plot::Steps(series),
        })
    }
}
