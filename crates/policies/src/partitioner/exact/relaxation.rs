//! A lower bound on the plans below a node.
//!
//! Any mix `λ·private load + (1 − λ)·public load` is at most the longer load. For one resource, with each
//! unpaid item's cost split among its free users, the least such mix is a fractional knapsack. As a function
//! of λ it is concave and made of straight pieces, so its peak is found by crossing tangents.

use cumulo_model::IdVec;
use cumulo_model::hybrid::{ItemId, Spend};

use super::incumbent::Incumbent;
use super::node::{Node, Resource};

/// Far more than the handful of tangents that it takes. Any λ gives a valid bound.
const MAX_TANGENTS: usize = 24;

/// A free query, as the knapsack sees it.
#[derive(Clone, Copy)]
struct Candidate {
    private: f64,
    public: f64,
    weight: f64,
}

impl Candidate {
    fn gain(self, lambda: f64) -> f64 {
        lambda * self.private - (1.0 - lambda) * self.public
    }
}

/// The knapsack's answer for one λ.
#[derive(Default)]
struct Filling {
    private: f64,
    public: f64,
    /// How much of each free query is public.
    shares: Vec<f64>,
}

impl Filling {
    fn value_at(&self, lambda: f64) -> f64 {
        lambda * self.private + (1.0 - lambda) * self.public
    }

    fn slope(&self) -> f64 {
        self.private - self.public
    }
}

/// The bound from one resource, and the fractional plan that attains it. Lists follow the node's free queries.
#[derive(Default)]
pub(super) struct Relaxation {
    pub bound: f64,
    /// How much of each query is public.
    pub shares: Vec<f64>,
    /// All the unpaid items that free queries need.
    pub wanted_items: Spend,
    lambda: f64,
    /// The gain for a unit of the resource of the query that is partly taken at `lambda`, or 0.
    price: f64,
    candidates: Vec<Candidate>,
    /// The fillings whose tangents rise and fall towards the peak, and a spare.
    rising: Filling,
    falling: Filling,
    trial: Filling,
    ratios: Vec<(f64, u32)>,
    /// For each unpaid item, the private time of its free users.
    demand: IdVec<ItemId, f64>,
    /// What it costs for each millisecond of that.
    rates: IdVec<ItemId, f64>,
}

impl Relaxation {
    /// Works out the bound. It may stop early once that is hopeless, or cannot exceed `to_beat`.
    pub fn solve(&mut self, node: &Node, resource: Resource, incumbent: &Incumbent, to_beat: f64) {
        self.weigh(node, resource);
        let room = node.room(resource) as f64;
        self.bound = f64::NEG_INFINITY;
        self.fill(node, room, 0.0);
        std::mem::swap(&mut self.rising, &mut self.trial);
        self.fill(node, room, 1.0);
        std::mem::swap(&mut self.falling, &mut self.trial);
        if self.falling.slope() >= 0.0 || self.rising.slope() <= 0.0 {
            let unbalanced = if self.falling.slope() >= 0.0 { &self.falling } else { &self.rising };
            return self.shares.clone_from(&unbalanced.shares);
        }
        for _ in 0..MAX_TANGENTS {
            let lambda =
                (self.falling.public - self.rising.public) / (self.rising.slope() - self.falling.slope());
            let ceiling = self.rising.value_at(lambda);
            if ceiling <= self.bound.max(to_beat) * (1.0 + 1e-11) || incumbent.is_hopeless(self.bound) {
                break;
            }
            self.fill(node, room, lambda.clamp(0.0, 1.0));
            let replaced = if self.trial.slope() > 0.0 { &mut self.rising } else { &mut self.falling };
            std::mem::swap(replaced, &mut self.trial);
        }
        let mix = self.rising.slope() / (self.rising.slope() - self.falling.slope());
        let pairs = self.rising.shares.iter().zip(&self.falling.shares);
        self.shares.clear();
        self.shares.extend(pairs.map(|(rising, falling)| rising + mix * (falling - rising)));
    }

    /// How much the bound rises if the query is kept private (when positive) or sent public (when negative).
    pub fn reduced_gain(&self, position: usize) -> f64 {
        let candidate = self.candidates[position];
        candidate.gain(self.lambda) - self.price * candidate.weight
    }

    /// Splits each unpaid item among its free users, in proportion to their private times.
    fn weigh(&mut self, node: &Node, resource: Resource) {
        if self.demand.is_empty() {
            self.demand = IdVec::filled(node.items.len(), 0.0);
            self.rates = self.demand.clone();
        }
        self.demand.fill(0.0);
        for &query in node.free() {
            let private = node.queries[query].loads.private_ms as f64;
            for item in node.unpaid(query) {
                self.demand[item] += private;
            }
        }
        self.wanted_items = Spend::default();
        for (id, item) in node.items.entries().filter(|&(id, _)| self.demand[id] > 0.0) {
            self.rates[id] = resource.of(item.spend, item.bill) as f64 / self.demand[id];
            self.wanted_items += item.spend;
        }
        self.candidates.clear();
        self.candidates.extend(node.free().iter().map(|&query| {
            let totals = &node.queries[query];
            let private = totals.loads.private_ms as f64;
            let items = private * node.unpaid(query).map(|item| self.rates[item]).sum::<f64>();
            let mut public = totals.loads.public_ms as f64;
            if node.overheads.is_some() {
                let upload = |item: ItemId| node.items[item].upload_ms as f64 / self.demand[item];
                public += private * node.unpaid(query).map(upload).sum::<f64>();
            }
            Candidate { private, public, weight: resource.of(totals.processing, totals.bill) as f64 + items }
        }));
    }

    /// Solves the knapsack for λ into `trial`, and keeps the bound if it is the highest yet.
    fn fill(&mut self, node: &Node, room: f64, lambda: f64) {
        let filling = &mut self.trial;
        filling.shares.clear();
        filling.shares.resize(self.candidates.len(), 0.0);
        self.ratios.clear();
        let mut wanted = 0.0;
        for (position, candidate) in self.candidates.iter().enumerate() {
            let gain = candidate.gain(lambda);
            if gain > 0.0 {
                self.ratios.push((gain / candidate.weight, position as u32));
                wanted += candidate.weight;
            }
        }
        let weight = |position: u32| self.candidates[position as usize].weight;
        let (whole, left) = if wanted <= room {
            (self.ratios.len(), 0.0)
        } else {
            best_that_fit(&mut self.ratios, room, weight)
        };
        for &(_, position) in self.ratios[..whole].iter() {
            filling.shares[position as usize] = 1.0;
        }
        let mut price = 0.0;
        if let Some(&(ratio, position)) = self.ratios.get(whole) {
            filling.shares[position as usize] = left / weight(position);
            price = ratio;
        }
        filling.private = node.loads.private_ms as f64;
        filling.public = node.loads.public_ms as f64;
        for (share, candidate) in filling.shares.iter().zip(&self.candidates) {
            filling.private -= share * candidate.private;
            filling.public += share * candidate.public;
        }
        if filling.value_at(lambda) > self.bound {
            self.bound = filling.value_at(lambda);
            self.lambda = lambda;
            self.price = price;
        }
    }
}

/// Moves to the front the entries of highest ratio whose weights fit, followed by the first that does not.
/// Returns how many fit, and the room that they leave. Linear in time, where a sort is not.
fn best_that_fit(ratios: &mut [(f64, u32)], mut room: f64, weight: impl Fn(u32) -> f64) -> (usize, f64) {
    let mut start = 0;
    let mut end = ratios.len();
    while start < end {
        ratios.swap(start + (end - start) / 2, end - 1);
        let pivot = ratios[end - 1];
        let mut split = start;
        let mut ahead = 0.0;
        for at in start..end - 1 {
            let entry = ratios[at];
            if entry.0 > pivot.0 || (entry.0 == pivot.0 && entry.1 < pivot.1) {
                ahead += weight(entry.1);
                ratios.swap(split, at);
                split += 1;
            }
        }
        ratios.swap(split, end - 1);
        if ahead > room {
            end = split;
        } else if weight(pivot.1) > room - ahead {
            return (split, room - ahead);
        } else {
            start = split + 1;
            room = room - ahead - weight(pivot.1);
        }
    }
    // Only if rounding let through what had seemed too heavy: nothing is left to take in part.
    (start, 0.0)
}
