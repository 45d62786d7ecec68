//! Progressive filling from scratch, which bounds the cost of a change that reviews do not settle.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::IncrementalSolver;
use super::classes::ClassId;
use crate::fair_share::{LinkId, PerLink};

#[derive(Clone)]
struct Filling {
    capacity_left: f64,
    flows_left: f64,
    classes: Vec<ClassId>,
}

impl Filling {
    fn share(&self) -> Option<f64> {
        (self.flows_left > 0.0).then(|| self.capacity_left.max(0.0) / self.flows_left)
    }
}

impl IncrementalSolver {
    /// Finds every class's bottleneck and every group's rate anew. Nothing awaits review afterwards.
    pub fn refill(&mut self) {
        let links: Vec<LinkId> = (0..self.links.0.len() as u32).map(LinkId).collect();
        let ids = self.classes.ids();
        let unfilled = self.links.0.iter().map(|link| Filling {
            capacity_left: link.capacity,
            flows_left: link.own + link.foreign,
            classes: Vec::new(),
        });
        let mut fillings = PerLink(unfilled.collect());
        for &id in &ids {
            for &link in self.classes[id].route.iter() {
                fillings[link].classes.push(id);
            }
        }
        // A link's share only grows, so an entry that is out of date is simply put back.
        let mut by_share: BinaryHeap<_> = links.iter().map(|&link| Reverse((0, link))).collect();
        let mut fixed = vec![false; ids.last().map_or(0, |&last| last as usize + 1)];
        while let Some(Reverse((bits, link))) = by_share.pop() {
            let Some(share) = fillings[link].share() else { continue };
            if share.to_bits() > bits {
                by_share.push(Reverse((share.to_bits(), link)));
                continue;
            }
            self.groups.set_rate(link, share, self.now);
            let mut held = std::mem::take(&mut fillings[link].classes);
            held.retain(|&id| !std::mem::replace(&mut fixed[id as usize], true));
            self.classes.prefetch(&held);
            for id in held {
                self.regroup(id, link);
                let flows = self.classes[id].flows.len() as f64;
                for &crossed in &self.classes[id].route {
                    fillings[crossed].capacity_left -= share * flows;
                    fillings[crossed].flows_left -= flows;
                }
            }
        }
        for link in links {
            self.record_saturation(link, self.foreign_load(link));
        }
        self.pending.clear();
    }
}
