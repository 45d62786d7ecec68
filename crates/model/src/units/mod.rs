//! Quantities with their units.
//!
//! Each reads from text such as `40 ms` or `$0.09/GB`, also through serde, and prints for people.

mod arithmetic;
mod display;
mod factor;
mod parse;
mod serde_text;
#[cfg(test)]
mod tests;
mod varying;

pub use display::{percent, significant};
pub use factor::Factor;
pub use varying::Varying;

/// Seconds in the month that storage is priced by: 730 hours.
pub const MONTH_SECONDS: f64 = 730.0 * 3600.0;

/// An amount that is written with a unit. It is never infinite or NaN when read from text.
pub trait Quantity: Copy + PartialOrd + std::fmt::Display {
    /// What a message calls it, with its article: "a time".
    const KIND: &'static str;
    /// A well-formed value, to show in a message.
    const EXAMPLE: &'static str;
    /// Whether it may be negative.
    const IS_SIGNED: bool = false;

    /// Reads text such as [`Self::EXAMPLE`]. The error says what is wrong and how to mend it.
    fn parse(text: &str) -> Result<Self, String>;
    /// The amount in the type's base unit.
    fn value(self) -> f64;
    /// The nearest amount to `value` base units.
    fn from_value(value: f64) -> Self;
}

/// A length of time, in whole nanoseconds. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(pub u64);

/// A size, in whole bytes. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

/// Processor capacity in thousandths of a core, so that fractions add up exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Millicores(pub u64);

/// Bytes a second.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Bandwidth(pub f64);

/// Occurrences a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Rate(pub f64);

/// Watts.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Power(pub f64);

/// Dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Money(pub f64);

/// Dollars an hour.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct TimePrice(pub f64);

/// Dollars a GB (10^9 bytes).
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct DataPrice(pub f64);

/// Dollars a GB a month.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct StoragePrice(pub f64);

/// Grams of CO2 a kWh.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct CarbonIntensity(pub f64);

/// Dollars a kWh, which may be below 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct EnergyPrice(pub f64);

impl Duration {
    /// Whether it is above `bound` by more than rounding to nanoseconds can explain.
    #[inline]
    pub fn exceeds(self, bound: Duration) -> bool {
        self > bound + bound.rounding()
    }

    /// How far past it work that fills it exactly may end, by rounding to nanoseconds.
    #[inline]
    pub fn rounding(self) -> Duration {
        Duration(self.0 / 1_000_000_000 + 2)
    }
}
