//! Simulated annealing, from the placement that `bea` finds.

use cumulo_model::platform::DatacenterId;
use cumulo_model::{IdVec, Problem, Stream};
use cumulo_sim::placement::{Choice, InitialId, Layout, Output, Placement, Request, Room};
use schemars::JsonSchema;
use serde::Deserialize;

use super::bea::{self, Method};
use super::cost::{Objective, Tariff};
use super::packing::{DatasetHomes, Load, Stores, freest};
use super::reads::Reads;
use super::tally::{Change, PlacementTally};
use super::{online, replicas};

/// With more datasets than this, proposals are drawn from one random batch at a time, whose tasks stay in
/// the processor's caches. Otherwise each proposal would get slower as the problem grows.
const UNBATCHED: usize = 256;
const BATCH: usize = 48;
/// How often new batches are drawn.
const ROUNDS: u32 = 100;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Anneal {
    /// What to minimise.
    objective: Objective,
    /// The moves and swaps to try, for each dataset.
    proposals: u32,
    /// The most stores that may hold one dataset. Spare room goes to the copies that save most.
    replicas: u32,
    /// Known once the initial data is placed.
    #[serde(skip)]
    tariff: Option<Tariff>,
}

impl Default for Anneal {
    fn default() -> Anneal {
        Anneal { objective: Objective::default(), proposals: 2000, replicas: 1, tariff: None }
    }
}

impl Anneal {
    pub fn validated(self) -> Result<Anneal, Problem> {
        super::check_count("replicas", self.replicas, 1_000)?;
        super::check_count("proposals", self.proposals, 1_000_000).map(|()| self)
    }
}

impl Placement for Anneal {
    fn place(&mut self, request: &Request, stream: &mut Stream) -> Option<Layout> {
        let stores = Stores::new(request);
        let reads = Reads::new(request);
        let mut clustering = bea::cluster(&stores, &reads, Method::Zhao)?;
        let tariff = Tariff::new(request.platform, self.objective);
        if tariff.typical(1.0) == 0.0 {
            let mut layout = clustering.into_layout();
            layout.warnings.extend((request.room.len() > 1 && self.objective != Objective::Bytes).then(|| {
                "on this platform no route has any cost under anneal's `objective`, so it places as `bea` does"
                    .to_owned()
            }));
            return Some(layout);
        }
        let packing = &mut clustering.packing;
        let mut tally = PlacementTally::new(&request.datasets, &reads, &tariff);
        let start = tally.recount(&packing.homes);
        let mut search = Search::new(&stores, tally, &packing.homes, &packing.room);
        search.run(self.proposals, &tariff, stream);
        // Counted afresh, so that rounding in millions of increments cannot pass for a gain.
        if search.tally.recount(&search.best) < start {
            for (id, dataset) in request.datasets.entries() {
                packing.room[packing.homes[id]] += dataset.need(packing.homes[id]);
            }
            packing.homes = search.best;
            for (id, dataset) in request.datasets.entries() {
                packing.room[packing.homes[id]] -= dataset.need(packing.homes[id]);
            }
        }
        let replicas = replicas::add(request, &reads, &tariff, packing, self.replicas as usize);
        self.tariff = Some(tariff);
        Some(Layout { replicas, ..clustering.into_layout() })
    }

    fn place_fixed(&mut self, choice: &Choice, _: &mut Stream) -> DatacenterId {
        freest(choice)
    }

    fn stores_outputs(&self) -> bool {
        true
    }

    fn place_output(&mut self, output: &Output, choice: &Choice, _: &mut Stream) -> Option<DatacenterId> {
        Some(match &self.tariff {
            Some(tariff) => online::cheapest(output, choice, tariff),
            None => online::best_scoring(output, choice, Method::Zhao),
        })
    }
}

struct Search<'a> {
    stores: &'a Stores<'a>,
    tally: PlacementTally<'a>,
    homes: DatasetHomes,
    room: Room,
    best: DatasetHomes,
    above_best: f64,
    /// The datasets that have moved since `best` was seen, so that a new best costs no copy of all.
    moved: Vec<InitialId>,
    has_moved: IdVec<InitialId, bool>,
    /// The stores that a dataset may be sent to.
    sites: Vec<DatacenterId>,
}

impl<'a> Search<'a> {
    fn new(
        stores: &'a Stores<'a>,
        tally: PlacementTally<'a>,
        homes: &DatasetHomes,
        room: &Room,
    ) -> Search<'a> {
        Search {
            stores,
            tally,
            homes: homes.clone(),
            room: room.clone(),
            best: homes.clone(),
            above_best: 0.0,
            moved: Vec::new(),
            has_moved: IdVec::filled(homes.len(), false),
            sites: room.ids().filter(|&store| stores.admits(&Load::default(), store)).collect(),
        }
    }

    fn run(&mut self, proposals: u32, tariff: &Tariff, stream: &mut Stream) {
        let datasets = &self.stores.request.datasets;
        let mut open: Vec<InitialId> = datasets.ids().filter(|&id| datasets[id].home.is_none()).collect();
        if open.is_empty() || self.sites.is_empty() {
            return;
        }
        let mean_size = open.iter().map(|&id| datasets[id].size.0 as f64).sum::<f64>() / open.len() as f64;
        let mut left = open.len() as u64 * u64::from(proposals);
        let cooling = tariff.typical(mean_size) / 2.0 / left as f64;
        let batch_size = if open.len() <= UNBATCHED {
            open.len()
        } else {
            open.len().div_ceil(open.len().div_ceil(BATCH))
        };
        let each_round = proposals.div_ceil(ROUNDS);
        for done in (0..proposals).step_by(each_round as usize) {
            stream.shuffle(&mut open);
            for batch in open.chunks(batch_size) {
                cumulo_model::interrupt::poll();
                for _ in 0..batch.len() * each_round.min(proposals - done) as usize {
                    left -= 1;
                    if let Some(change) = self.propose(batch, stream) {
                        self.consider(change, cooling * left as f64, stream);
                    }
                }
            }
        }
    }

    /// A move or a swap with equal odds, unless it changes nothing or does not fit.
    #[inline]
    fn propose(&self, batch: &[InitialId], stream: &mut Stream) -> Option<Change> {
        // One draw gives the coin and two 31-bit fractions.
        let bits = stream.bits();
        let pick =
            |shift: u32, count: usize| ((((bits >> shift) & 0x7fff_ffff) * count as u64) >> 31) as usize;
        let dataset = batch[pick(0, batch.len())];
        let in_exchange = (bits >> 63 == 1).then(|| batch[pick(31, batch.len())]);
        let to =
            in_exchange.map_or_else(|| self.sites[pick(31, self.sites.len())], |other| self.homes[other]);
        let from = self.homes[dataset];
        let fits = |coming: InitialId, leaving: Option<InitialId>, store: DatacenterId| {
            let request = self.stores.request;
            let freed = leaving.map(|leaving| request.datasets[leaving].need(store)).unwrap_or_default();
            request.datasets[coming].need(store) <= self.room[store] + freed && request.allows(coming, store)
        };
        (from != to
            && fits(dataset, in_exchange, to)
            && in_exchange.is_none_or(|other| fits(other, Some(dataset), from)))
        .then_some(Change { dataset, from, to, in_exchange })
    }

    #[inline]
    fn consider(&mut self, change: Change, temperature: f64, stream: &mut Stream) {
        let increase = self.tally.increase(change);
        if increase > 0.0 && increase > temperature * stream.exponential() {
            return;
        }
        self.tally.apply(change);
        let moves = [(Some(change.dataset), change.to), (change.in_exchange, change.from)];
        let moves = moves.into_iter().filter_map(|(dataset, to)| Some((dataset?, to)));
        let datasets = &self.stores.request.datasets;
        for (dataset, _) in moves.clone() {
            self.room[self.homes[dataset]] += datasets[dataset].need(self.homes[dataset]);
        }
        for (dataset, to) in moves {
            self.room[to] -= datasets[dataset].need(to);
            self.homes[dataset] = to;
            if !std::mem::replace(&mut self.has_moved[dataset], true) {
                self.moved.push(dataset);
            }
        }
        self.above_best += increase;
        if self.above_best < 0.0 {
            self.above_best = 0.0;
            for dataset in self.moved.drain(..) {
                self.best[dataset] = self.homes[dataset];
                self.has_moved[dataset] = false;
            }
        }
    }
}
