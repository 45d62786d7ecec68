//! What a query reads, takes and costs, from the catalogue's statistics alone.

mod join;
mod operators;
mod prices;
mod selectivity;

pub use join::{Condition, Input, InputSet, Outer};
pub use operators::{Operators, Shape};
pub use prices::Prices;
pub use selectivity::{OTHER_SELECTIVITY, Test};

use super::round_up;
use crate::units::{Bandwidth, Duration};

/// The bytes of a value that is computed and not read.
pub const COMPUTED_WIDTH: f64 = 8.0;

/// The time in which a cluster's operators get through `bytes`, rounded up to a millisecond.
pub fn run_time(bytes: f64, throughput: Bandwidth) -> Duration {
    Duration(round_up(bytes / throughput.0 * 1e3).saturating_mul(1_000_000))
}
