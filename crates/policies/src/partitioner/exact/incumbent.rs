//! The best plan so far, and what it rules out.

use cumulo_model::hybrid::{QueryId, Spend};

use super::node::{Node, Resource};

pub(super) struct Incumbent {
    pub public: Vec<QueryId>,
    pub time_ms: u64,
    used: Spend,
    /// Once the time is settled, what plans that take no longer should use less of.
    economised: Option<Resource>,
    tolerance: f64,
    /// More than the error of any bound, which is worked out in floats.
    slack: f64,
    /// Plans that take at least this long are not worth finding.
    cutoff_ms: u64,
    /// The least bound of anything that was given up.
    least_given_up_ms: u64,
}

impl Incumbent {
    /// The plan in which everything is private.
    pub fn new(root: &Node, tolerance: f64) -> Incumbent {
        let mut incumbent = Incumbent {
            public: Vec::new(),
            time_ms: u64::MAX,
            used: Spend::default(),
            economised: None,
            tolerance,
            slack: 1e-6 + 1e-12 * root.loads.private_ms as f64,
            cutoff_ms: u64::MAX,
            least_given_up_ms: u64::MAX,
        };
        incumbent.set_time(root.loads.private_ms);
        incumbent
    }

    fn set_time(&mut self, time_ms: u64) {
        self.time_ms = time_ms;
        self.cutoff_ms = match self.economised {
            None => time_ms - (time_ms as f64 * self.tolerance) as u64,
            Some(_) => time_ms + 1,
        };
    }

    /// Takes the node's public queries as the plan if they are shorter, or when economising no longer.
    pub fn offer(&mut self, node: &mut Node) {
        let time_ms = node.loads.longest_ms();
        let to_beat = if self.economised.is_some() { self.cutoff_ms } else { self.time_ms };
        if time_ms < to_beat && node.is_within_limits() {
            self.take(node);
            self.undercut(node);
        }
    }

    pub fn take(&mut self, node: &Node) {
        self.set_time(node.loads.longest_ms());
        self.public.clone_from(&node.public);
        self.used = node.used();
    }

    /// From now on, accepts plans that take no longer and use less of the resource.
    pub fn economise(&mut self, resource: Resource, node: &mut Node) {
        self.economised = Some(resource);
        self.set_time(self.time_ms);
        self.undercut(node);
    }

    pub fn is_economising(&self) -> bool {
        self.economised.is_some()
    }

    /// Lowers the node's limits to just under what the plan uses.
    fn undercut(&mut self, node: &mut Node) {
        let Some(resource) = self.economised else { return };
        node.limits.cells = self.used.cells;
        let (limit, used) = match resource {
            Resource::Disclosure => (&mut node.limits.cells, self.used.cells),
            _ => (&mut node.limits.micro_dollars, self.used.micro_dollars),
        };
        match used.checked_sub(1) {
            Some(less) => *limit = less,
            // Nothing can be better, so everything is hopeless.
            None => self.cutoff_ms = 0,
        }
    }

    /// The least whole time that a computed bound allows.
    pub fn whole(&self, bound: f64) -> u64 {
        // One more than the floor: the slack is above 0, so this is still no more than the true ceiling.
        if bound > self.slack { (bound - self.slack) as u64 + 1 } else { 0 }
    }

    pub fn is_hopeless(&self, bound: f64) -> bool {
        self.whole(bound) >= self.cutoff_ms
    }

    /// Whether plans with this bound are hopeless. If so, the caller must drop them.
    pub fn gives_up(&mut self, bound_ms: u64) -> bool {
        if bound_ms >= self.cutoff_ms {
            self.least_given_up_ms = self.least_given_up_ms.min(bound_ms);
        }
        bound_ms >= self.cutoff_ms
    }

    /// No plan in the part of the tree that has been searched is shorter.
    pub fn lower_bound_ms(&self) -> u64 {
        self.time_ms.min(self.least_given_up_ms)
    }
}
