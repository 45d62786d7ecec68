//! What all policies that fill stores have in common: which stores may be used, how full they may get
//! before the run, and what to do when stuck.

use std::cmp::Reverse;

use cumulo_model::IdVec;
use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::Bytes;
use cumulo_sim::placement::{Choice, Initial, InitialId, Layout, Request, Room};
use smallvec::SmallVec;

/// When tasks write datasets, the shares of each store that initial data may fill, in the order tried.
const INITIAL_SHARES: [f64; 3] = [0.5, 0.75, 1.0];

/// The home of each initial dataset.
pub(super) type DatasetHomes = IdVec<InitialId, DatacenterId>;

/// Whether a datacenter has VMs.
pub(super) fn computes(platform: &Platform, site: DatacenterId) -> bool {
    platform.vms_in(site).next().is_some()
}

/// The store with the most free space, the first on a tie.
pub(super) fn freest(choice: &Choice) -> DatacenterId {
    let stores = choice.stores.iter().copied();
    stores.min_by_key(|&store| Reverse(choice.free[store])).unwrap_or_default()
}

/// Datasets that are to share a store.
#[derive(Clone, Debug, Default)]
pub(super) struct Load {
    pub bytes: Bytes,
    /// The part that starts in each store.
    origins: SmallVec<[(DatacenterId, Bytes); 1]>,
    /// Their distinct residencies.
    residencies: SmallVec<[u32; 2]>,
}

impl Load {
    pub fn of<'a>(datasets: impl IntoIterator<Item = &'a Initial>) -> Load {
        let mut load = Load::default();
        for dataset in datasets {
            load.bytes += dataset.size;
            load.residencies.extend(dataset.residency.filter(|known| !load.residencies.contains(known)));
            let Some(from) = dataset.from else { continue };
            match load.origins.iter_mut().find(|(origin, _)| *origin == from) {
                Some((_, bytes)) => *bytes += dataset.size,
                None => load.origins.push((from, dataset.size)),
            }
        }
        load
    }

    /// The further space that it takes in `store`.
    pub fn need(&self, store: DatacenterId) -> Bytes {
        let there = self.origins.iter().find(|(origin, _)| *origin == store);
        self.bytes - there.map_or(Bytes::ZERO, |&(_, bytes)| bytes)
    }
}

/// A request, and what follows from its platform.
pub(super) struct Stores<'a> {
    pub request: &'a Request<'a>,
    computes: IdVec<DatacenterId, bool>,
    /// Whether any VM could read from the store.
    usable: IdVec<DatacenterId, bool>,
}

impl<'a> Stores<'a> {
    pub fn new(request: &'a Request<'a>) -> Stores<'a> {
        let platform = request.platform;
        let sites = platform.datacenters().ids();
        let computes: IdVec<DatacenterId, _> = sites.clone().map(|site| computes(platform, site)).collect();
        let readers = sites.clone().filter(|&site| computes[site]);
        let serves = |store| computes[store] || readers.clone().any(|to| platform.route(store, to).is_some());
        Stores { request, usable: sites.map(serves).collect(), computes }
    }

    /// Whether the store is of use, and all of `load` may be there and can get there.
    pub fn admits(&self, load: &Load, store: DatacenterId) -> bool {
        self.usable[store]
            && load.residencies.iter().all(|&known| self.request.residencies[known as usize].contains(&store))
            && load.origins.iter().all(|&(origin, _)| self.request.platform.route(origin, store).is_some())
    }

    pub fn fits(&self, load: &Load, store: DatacenterId, room: &Room) -> bool {
        load.need(store) <= room[store] && self.admits(load, store)
    }

    pub fn has_vms(&self, site: DatacenterId) -> bool {
        self.computes[site]
    }

    /// The store with the least free space that suffices. Before that counts, one beside VMs is
    /// preferred, and then the one that already holds the most of `load`.
    pub fn best_fit(&self, load: &Load, room: &Room) -> Option<DatacenterId> {
        let fitting = room.ids().filter(|&store| self.fits(load, store, room));
        fitting.min_by_key(|&store| (!self.computes[store], load.need(store), room[store]))
    }

    /// The homes that the request gives, and an arbitrary one for each other dataset.
    pub fn given_homes(&self) -> DatasetHomes {
        self.request.datasets.iter().map(|dataset| dataset.home.unwrap_or_default()).collect()
    }

    /// Gives each dataset without a home, the largest first, the store that `choose` picks.
    pub fn largest_first(
        &self,
        room: &Room,
        mut choose: impl FnMut(InitialId, &Load, &Room) -> Option<DatacenterId>,
    ) -> Option<DatasetHomes> {
        let datasets = &self.request.datasets;
        let mut open: Vec<InitialId> = datasets.ids().filter(|&id| datasets[id].home.is_none()).collect();
        open.sort_by_key(|&id| Reverse(datasets[id].size));
        let mut homes = self.given_homes();
        let mut room = room.clone();
        for id in open {
            homes[id] = choose(id, &Load::of([&datasets[id]]), &room).or(datasets[id].from)?;
            room[homes[id]] -= datasets[id].need(homes[id]);
        }
        Some(homes)
    }

    /// Packs with `method` or, should it get stuck, by best fit. When tasks write datasets, part of each
    /// store is kept for those if at all possible.
    pub fn pack(&self, mut method: impl FnMut(&Room) -> Option<DatasetHomes>) -> Option<Packing> {
        let datasets = self.request.submissions.iter().map(|submission| submission.workflow.datasets.len());
        let has_outputs = datasets.sum::<usize>() > self.request.datasets.len();
        let shares = if has_outputs { &INITIAL_SHARES[..] } else { &[1.0] };
        shares.iter().filter_map(|&share| self.room_within(share)).find_map(|mut room| {
            let planned = method(&room);
            let fell_back = planned.is_none();
            let homes =
                planned.or_else(|| self.largest_first(&room, |_, load, room| self.best_fit(load, room)))?;
            for (id, dataset) in self.request.datasets.entries().filter(|(_, dataset)| dataset.home.is_none())
            {
                room[homes[id]] -= dataset.need(homes[id]);
            }
            Some(Packing { homes, room, fell_back })
        })
    }

    /// The room under `share` of each capacity, unless the datasets that have a home are over that.
    fn room_within(&self, share: f64) -> Option<Room> {
        let stores = self.request.platform.datacenters();
        let mut room: Room = stores.iter().map(|store| store.storage * share).collect();
        for dataset in self.request.datasets.iter() {
            if let Some(home) = dataset.home {
                room[home] = Bytes(room[home].0.checked_sub(dataset.size.0)?);
            }
        }
        Some(room.entries().map(|(store, &free)| free.min(self.request.room[store])).collect())
    }
}

/// Homes within capacity.
pub(super) struct Packing {
    pub homes: DatasetHomes,
    /// What initial data may still fill.
    pub room: Room,
    /// Whether the policy's own method got stuck.
    pub fell_back: bool,
}

impl Packing {
    pub fn into_layout(self) -> Layout {
        let warning = self.fell_back.then(|| {
            "the placement policy got stuck on nearly full stores, and fell back to packing the datasets \
             by best fit, largest first"
                .to_owned()
        });
        Layout { homes: self.homes, warnings: warning.into_iter().collect(), ..Layout::default() }
    }
}
