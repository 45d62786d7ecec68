//! The units of metrics.

use crate::units::{Bytes, Duration, Money, Quantity, Rate};

/// What a metric is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// `_s`.
    Seconds,
    /// `_bytes`.
    Bytes,
    /// `_usd`.
    Dollars,
    /// `_j`.
    Joules,
    /// `_per_s`.
    PerSecond,
    /// `_share`, and utilization: from 0 to 1.
    Share,
    /// A count or an index.
    Plain,
}

/// The sizes in which energy is written, ascending.
pub const JOULES: [(f64, &str); 4] = [(1.0, "J"), (1e3, "kJ"), (1e6, "MJ"), (1e9, "GJ")];

impl Unit {
    /// Reads an amount that is written with a unit of this kind, such as `200 ms` or `1%`.
    pub fn read(self, text: &str) -> Result<f64, String> {
        let before = |symbol: &str| {
            text.strip_suffix(symbol)?.trim().parse::<f64>().ok().filter(|number| number.is_finite())
        };
        match self {
            Unit::Seconds => Duration::parse(text).map(Duration::seconds),
            Unit::Bytes => Bytes::parse(text).map(Bytes::value),
            Unit::Dollars => Money::parse(text).map(Money::value),
            Unit::PerSecond => Rate::parse(text).map(Rate::value),
            Unit::Joules => JOULES
                .iter()
                .find_map(|&(size, symbol)| Some(before(symbol)? * size).filter(|joules| joules.is_finite()))
                .ok_or_else(|| format!("`{text}` is not an energy, such as `5 MJ`")),
            Unit::Share => before("%")
                .map(|percent| percent / 100.0)
                .ok_or_else(|| format!("`{text}` is not a share, such as `1%` or `0.01`")),
            Unit::Plain => Err(format!(
                "`{text}` is not a plain number; the name of a metric with a unit ends in it, as in `latency_p99_s`"
            )),
        }
    }
}
