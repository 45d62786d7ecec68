//! Spends spare room on the copies that save most movement, their own transfer counted.
//!
//! Each task is taken to run as under the `data-local` scheduler, and to fetch each input from its cheapest copy.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::IdVec;
use cumulo_model::platform::DatacenterId;
use cumulo_model::units::Bytes;
use cumulo_sim::placement::{InitialId, Request};

use super::cost::Tariff;
use super::packing::Packing;
use super::reads::{ReaderId, Reads};

/// A task with more inputs is left out, since each of them would cost a pass over all.
const WIDEST: usize = 256;

struct Copies<'a> {
    request: &'a Request<'a>,
    reads: &'a Reads,
    tariff: &'a Tariff,
    /// Each dataset's home comes first.
    stores: IdVec<InitialId, Vec<DatacenterId>>,
}

impl Copies<'_> {
    fn readers(&self, dataset: InitialId) -> impl Iterator<Item = ReaderId> + Clone {
        self.reads.readers[dataset].iter().copied().filter(|&task| self.reads.inputs[task].len() <= WIDEST)
    }

    /// The bytes of a task's inputs in each datacenter where it can run.
    fn held(&self, task: ReaderId) -> BTreeMap<DatacenterId, Bytes> {
        let mut held = BTreeMap::from([(self.reads.reach(task).first, Bytes::ZERO)]);
        for &input in &self.reads.inputs[task] {
            for &site in self.stores[input].iter().filter(|&&site| self.reads.reach(task).includes[site]) {
                *held.entry(site).or_default() += self.request.datasets[input].size;
            }
        }
        held
    }

    fn cost_of(&self, task: ReaderId) -> f64 {
        let fullest = self.held(task).into_iter().min_by_key(|&(site, bytes)| (Reverse(bytes), site));
        let site = fullest.map_or(self.reads.reach(task).first, |(site, _)| site);
        let fetch = |&input: &InitialId| {
            let size = self.request.datasets[input].size.0 as f64;
            self.stores[input]
                .iter()
                .map(|&store| self.tariff.cost(store, site, size, 1.0))
                .fold(f64::INFINITY, f64::min)
        };
        self.reads.inputs[task].iter().map(fetch).sum()
    }

    /// What one more copy would save, less its own transfer.
    fn gain(&mut self, dataset: InitialId, store: DatacenterId) -> f64 {
        let total = |this: &Self| this.readers(dataset).map(|task| this.cost_of(task)).sum::<f64>();
        let before = total(self);
        self.stores[dataset].push(store);
        let after = total(self);
        self.stores[dataset].pop();
        let size = self.request.datasets[dataset].size.0 as f64;
        let own = self.tariff.cost(self.stores[dataset][0], store, size, 1.0);
        // A copy that only breaks even must not pass for a gain by rounding.
        before * (1.0 - 1e-9) - after - own
    }
}

/// Adds copies until each dataset is in `most` stores or no further one pays, those that save most for each byte first.
pub(super) fn add(
    request: &Request,
    reads: &Reads,
    tariff: &Tariff,
    packing: &mut Packing,
    most: usize,
) -> Vec<(InitialId, DatacenterId)> {
    let mut added = Vec::new();
    if most == 1 {
        return added;
    }
    let stores =
        packing.homes.entries().map(|(id, &home)| [&[home], request.replicas(id)].concat()).collect();
    let mut copies = Copies { request, reads, tariff, stores };
    let is_possible = |copies: &Copies, packing: &Packing, id: InitialId, store| {
        let stores = &copies.stores[id];
        stores.len() < most
            && !stores.contains(&store)
            && request.datasets[id].from != Some(store)
            && request.fits(id, store, &packing.room)
            && request.platform.route(stores[0], store).is_some()
    };
    // One copy draws tasks to its store, and so can make another pay that did not.
    loop {
        let mut offers = Vec::new();
        for (id, dataset) in request.datasets.entries().filter(|(_, dataset)| dataset.home.is_none()) {
            cumulo_model::interrupt::poll();
            let sites: BTreeSet<_> =
                copies.readers(id).flat_map(|task| copies.held(task).into_keys()).collect();
            for store in sites {
                if is_possible(&copies, packing, id, store) {
                    offers.push((copies.gain(id, store) / dataset.size.0.max(1) as f64, id, store));
                }
            }
        }
        offers.retain(|offer| offer.0 > 0.0);
        offers.sort_by(|one, other| other.0.total_cmp(&one.0));
        let before = added.len();
        for (_, id, store) in offers {
            if is_possible(&copies, packing, id, store) && copies.gain(id, store) > 0.0 {
                copies.stores[id].push(store);
                packing.room[store] -= request.datasets[id].size;
                added.push((id, store));
            }
        }
        if added.len() == before {
            return added;
        }
    }
}
