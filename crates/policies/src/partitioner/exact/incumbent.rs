//! The best plan so far, and what it rules out.

use cumulo_model::hybrid::QueryId;

use super::node::Node;

pub(super) struct Incumbent {
    pub public: Vec<QueryId>,
    pub time_ms: u64,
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
            tolerance,
            slack: 1e-6 + 1e-12 * root.loads.private_ms as f64,
            cutoff_ms: u64::MAX,
            least_given_up_ms: u64::MAX,
        };
        incumbent.offer(root);
        incumbent
    }

    /// Takes the node's public queries as the plan, if that is shorter. The node must be within the limits.
    pub fn offer(&mut self, node: &Node) {
        if node.loads.longest_ms() < self.time_ms {
            self.time_ms = node.loads.longest_ms();
            self.cutoff_ms = self.time_ms - (self.time_ms as f64 * self.tolerance) as u64;
            self.public.clone_from(&node.public);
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
