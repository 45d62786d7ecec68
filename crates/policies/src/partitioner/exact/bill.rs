//! A node's overheads, when the search counts them.

use cumulo_model::hybrid::Overheads;
use cumulo_model::units::Bytes;

/// What the public queries and the paid items add up to on the platform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bill {
    /// The micro-dollars of everything but the lease.
    pub fees: u64,
    /// The time that the public VMs compute.
    pub run_ms: u64,
    pub stored: Bytes,
}

impl Bill {
    pub fn plus(self, other: Bill) -> Bill {
        Bill {
            fees: self.fees.saturating_add(other.fees),
            run_ms: self.run_ms + other.run_ms,
            stored: self.stored + other.stored,
        }
    }

    /// In micro-dollars, for a plan that sends something public.
    pub fn cost(self, overheads: &Overheads) -> u64 {
        self.fees.saturating_add(overheads.lease_cost(self.run_ms))
    }

    pub fn fits(self, micro_dollars: u64, overheads: &Overheads) -> bool {
        self.run_ms <= overheads.max_run_ms
            && self.stored <= overheads.capacity
            && self.cost(overheads) <= micro_dollars
    }
}
