//! `bea-pso`: a particle swarm reassigns the clusters that `bea` finds.

use std::cmp::Reverse;

use cumulo_model::platform::DatacenterId;
use cumulo_model::{Id, Problem, Stream};
use cumulo_sim::placement::{Choice, InitialId, Layout, Output, Placement, Request, Room};
use schemars::JsonSchema;
use serde::Deserialize;

use super::bea::{self, Clustering, Method};
use super::cost::{Objective, Tariff};
use super::online;
use super::packing::{DatasetHomes, Load, Stores, freest};
use super::reads::Reads;
use super::tally::PlacementTally;

// Clerc's constriction constants.
const INERTIA: f64 = 0.729;
const ATTRACTION: f64 = 1.494;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Swarm {
    /// The size of the swarm.
    particles: u32,
    /// How often each particle moves.
    rounds: u32,
}

impl Default for Swarm {
    fn default() -> Swarm {
        Swarm { particles: 30, rounds: 100 }
    }
}

/// A coordinate for each leaf, and the bytes that move if it is decoded.
#[derive(Clone)]
struct Point {
    coordinates: Vec<f64>,
    movement: f64,
}

struct Particle {
    position: Vec<f64>,
    velocity: Vec<f64>,
    best: Point,
}

impl Swarm {
    pub fn validated(self) -> Result<Swarm, Problem> {
        super::check_count("particles", self.particles, 1_000)?;
        super::check_count("rounds", self.rounds, 100_000).map(|()| self)
    }

    /// The best point found. One particle begins at `start`, so it is no worse than that.
    fn search(self, decoder: &mut Decoder, start: Vec<f64>, stream: &mut Stream) -> Point {
        let sites = decoder.room.len() as f64;
        let leaves = start.len();
        let scattered = (1..self.particles).map(|_| (0..leaves).map(|_| sites * stream.uniform()).collect());
        let launch = |position: Vec<f64>| {
            let best = Point { movement: decoder.movement(&position), coordinates: position.clone() };
            Particle { position, velocity: vec![0.0; leaves], best }
        };
        let mut particles: Vec<Particle> = std::iter::once(start).chain(scattered).map(launch).collect();
        let firsts = particles.iter().map(|particle| &particle.best);
        let mut best = firsts.min_by(|a, b| a.movement.total_cmp(&b.movement)).expect("a particle").clone();
        for _ in 0..self.rounds {
            for particle in &mut particles {
                particle.fly(&best, sites, stream);
                let movement = decoder.movement(&particle.position);
                for record in [&mut particle.best, &mut best] {
                    if movement < record.movement {
                        record.coordinates.clone_from(&particle.position);
                        record.movement = movement;
                    }
                }
            }
        }
        best
    }
}

impl Particle {
    fn fly(&mut self, swarm_best: &Point, sites: f64, stream: &mut Stream) {
        for (leaf, (at, speed)) in self.position.iter_mut().zip(&mut self.velocity).enumerate() {
            let own = stream.uniform() * (self.best.coordinates[leaf] - *at);
            let social = stream.uniform() * (swarm_best.coordinates[leaf] - *at);
            *speed = (INERTIA * *speed + ATTRACTION * (own + social)).clamp(-sites / 2.0, sites / 2.0);
            *at = (*at + *speed).rem_euclid(sites);
        }
    }
}

/// Turns coordinates into homes.
struct Decoder<'a> {
    stores: &'a Stores<'a>,
    tally: PlacementTally<'a>,
    /// The largest first.
    leaves: Vec<(Load, &'a [InitialId])>,
    /// With the leaves taken out.
    room: Room,
    homes: DatasetHomes,
}

impl<'a> Decoder<'a> {
    fn new(stores: &'a Stores<'a>, tally: PlacementTally<'a>, clustering: &'a Clustering) -> Decoder<'a> {
        let load = |leaf: &[InitialId]| Load::of(leaf.iter().map(|&id| &stores.request.datasets[id]));
        let mut leaves: Vec<_> = clustering.leaves.iter().map(|leaf| (load(leaf), &leaf[..])).collect();
        leaves.sort_by_key(|(load, _)| Reverse(load.bytes));
        let homes = clustering.packing.homes.clone();
        let mut room = clustering.packing.room.clone();
        for (load, members) in &leaves {
            room[homes[members[0]]] += load.need(homes[members[0]]);
        }
        Decoder { stores, tally, leaves, room, homes }
    }

    /// Decodes into `self.homes`. Infinite if some leaf fits nowhere.
    fn movement(&mut self, coordinates: &[f64]) -> f64 {
        let mut room = self.room.clone();
        let sites = self.room.len();
        for ((load, members), &coordinate) in self.leaves.iter().zip(coordinates) {
            let mut tried = (0..sites).map(|step| DatacenterId::new((coordinate as usize + step) % sites));
            let Some(store) = tried.find(|&store| self.stores.fits(load, store, &room)) else {
                return f64::INFINITY;
            };
            room[store] -= load.need(store);
            for &member in members.iter() {
                self.homes[member] = store;
            }
        }
        self.tally.recount(&self.homes)
    }
}

impl Placement for Swarm {
    fn place(&mut self, request: &Request, stream: &mut Stream) -> Option<Layout> {
        let stores = Stores::new(request);
        let reads = Reads::new(request);
        let mut clustering = bea::cluster(&stores, &reads, Method::Zhao)?;
        let tariff = Tariff::new(request.platform, Objective::Bytes);
        let mut decoder =
            Decoder::new(&stores, PlacementTally::new(&request.datasets, &reads, &tariff), &clustering);
        let before = decoder.tally.recount(&decoder.homes);
        let start = decoder.leaves.iter().map(|(_, members)| f64::from(decoder.homes[members[0]].0) + 0.5);
        let start = start.collect();
        let best = self.search(&mut decoder, start, stream);
        if decoder.movement(&best.coordinates) < before {
            clustering.packing.homes = decoder.homes;
        }
        Some(clustering.into_layout())
    }

    fn place_fixed(&mut self, choice: &Choice, _: &mut Stream) -> DatacenterId {
        freest(choice)
    }

    fn stores_outputs(&self) -> bool {
        true
    }

    fn place_output(&mut self, output: &Output, choice: &Choice, _: &mut Stream) -> Option<DatacenterId> {
        Some(online::best_scoring(output, choice, Method::Zhao))
    }
}
