//! What the public side charges.

use crate::hybrid::round_up;
use crate::units::{Bytes, DataPrice, Duration, Money, StoragePrice, TimePrice};

/// The public provider's prices. The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    /// For keeping a column, which is kept for one month.
    pub storage: StoragePrice,
    /// For each started `put_size` of a column.
    pub put: Money,
    /// The most that one PUT request carries. Above 0.
    pub put_size: Bytes,
    /// For each VM.
    pub node: TimePrice,
    /// For the bytes of a result.
    pub result: DataPrice,
    /// For fetching a result.
    pub get: Money,
}

impl Default for Prices {
    fn default() -> Prices {
        Prices {
            storage: StoragePrice(0.14),
            put: Money(0.01 / 1_000.0),
            put_size: Bytes(64_000_000),
            node: TimePrice(0.10),
            result: DataPrice(0.12),
            get: Money(0.01 / 10_000.0),
        }
    }
}

impl Prices {
    /// The micro-dollars that putting a column on the public side for a month costs.
    pub fn storing(&self, size: Bytes) -> u64 {
        let puts = size.0.div_ceil(self.put_size.0) as f64;
        round_up(self.storage.0 * size.0 as f64 / 1e3 + self.put.0 * 1e6 * puts)
    }

    /// The micro-dollars that one run on `nodes` VMs costs, with fetching its result.
    pub fn processing(&self, nodes: usize, time: Duration, result: Bytes) -> u64 {
        round_up(((self.node * time).0 * nodes as f64 + (self.result * result).0 + self.get.0) * 1e6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn storage_is_a_month_and_a_put_for_each_started_block() {
        let prices = Prices::default();
        assert_eq!(prices.storing(Bytes(64_000_000)), 8_960 + 10);
        assert_eq!(prices.storing(Bytes(64_000_001)), 8_961 + 20);
        assert_eq!(prices.storing(Bytes::ZERO), 0);
    }

    #[test]
    fn processing_is_node_hours_and_the_result_and_a_get() {
        let cost = Prices::default().processing(10, Duration::from_seconds(1800.0), Bytes(2_000_000_000));
        assert_eq!(cost, 500_000 + 240_000 + 1);
    }
}
