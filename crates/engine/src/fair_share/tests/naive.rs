//! The solver's twin: progressive filling over single flows, from scratch at every step.

use crate::{LinkId, Time};

pub struct Flow {
    pub tag: usize,
    pub route: Vec<LinkId>,
    pub left: f64,
}

pub struct Naive {
    pub capacities: Vec<f64>,
    pub contended: bool,
    pub flows: Vec<Flow>,
    pub now: Time,
}

impl Naive {
    pub fn rates(&self) -> Vec<f64> {
        if !self.contended {
            let capacity = |link: &LinkId| self.capacities[link.0 as usize];
            let narrowest = |flow: &Flow| flow.route.iter().map(capacity).fold(f64::INFINITY, f64::min);
            return self.flows.iter().map(narrowest).collect();
        }
        let mut rates = vec![None; self.flows.len()];
        while let Some((share, link)) = self.tightest_link(&rates) {
            for (rate, flow) in rates.iter_mut().zip(&self.flows) {
                if flow.route.contains(&link) {
                    rate.get_or_insert(share);
                }
            }
        }
        rates.into_iter().flatten().collect()
    }

    /// The link that offers least to the flows which have no rate yet, and its offer.
    fn tightest_link(&self, rates: &[Option<f64>]) -> Option<(f64, LinkId)> {
        let mut links: Vec<(f64, f64)> = self.capacities.iter().map(|&capacity| (capacity, 0.0)).collect();
        for (flow, rate) in self.flows.iter().zip(rates) {
            for link in &flow.route {
                let (left, unrated) = &mut links[link.0 as usize];
                match rate {
                    Some(rate) => *left -= rate,
                    None => *unrated += 1.0,
                }
            }
        }
        let open = links.into_iter().zip(0..).filter(|((_, unrated), _)| *unrated > 0.0);
        open.map(|((left, unrated), link)| (left / unrated, LinkId(link))).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub fn advance(&mut self, now: Time, rates: &[f64]) {
        for (flow, rate) in self.flows.iter_mut().zip(rates) {
            flow.left -= rate * now.nanos_since(self.now) as f64 / 1e9;
        }
        self.now = now;
    }
}
