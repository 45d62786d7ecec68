//! Quantities as people read them: rounded, in a fitting unit. Files get the exact values instead.

use std::fmt::{self, Display, Formatter};

use super::{Bandwidth, Bytes, DataPrice, Duration, Money, Power, Rate, StoragePrice, TimePrice};
use super::{CarbonIntensity, EnergyPrice};

/// `value` to `digits` significant digits, without trailing zeros. Whole digits are never dropped.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.abs().to_string();
    }
    let whole_digits = libm::floor(libm::log10(value.abs())) as i64 + 1;
    let text = format!("{value:.*}", (digits as i64 - whole_digits).max(0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// A share as a percentage, to three digits: "12.5%".
pub fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 3))
}

fn size(bytes: f64) -> String {
    let units = [(1e15, "PB"), (1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let (scale, unit) = units.into_iter().find(|&(scale, _)| bytes >= scale).unwrap_or((1.0, "B"));
    format!("{} {unit}", significant(bytes / scale, 4))
}

impl Display for Duration {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        // Seconds run on to 10,000, since that is how makespans are usually quoted.
        let (scale, unit) = match self.0 {
            1..1_000 => (1.0, "ns"),
            1_000..1_000_000 => (1e3, "us"),
            1_000_000..1_000_000_000 => (1e6, "ms"),
            0 | 1_000_000_000..10_000_000_000_000 => (1e9, "s"),
            10_000_000_000_000..1_000_000_000_000_000 => (3.6e12, "h"),
            _ => (8.64e13, "d"),
        };
        out.pad(&format!("{} {unit}", significant(self.0 as f64 / scale, 4)))
    }
}

impl Display for Bytes {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if *self == Bytes::UNLIMITED { out.pad("unlimited") } else { out.pad(&size(self.0 as f64)) }
    }
}

impl Display for Bandwidth {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.is_limited() { out.pad(&format!("{}/s", size(self.0))) } else { out.pad("unlimited") }
    }
}

impl Display for Money {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let sign = if self.0 < 0.0 { "-" } else { "" };
        let dollars = self.0.abs();
        let cents = format!("{dollars:.2}");
        let precise = significant(dollars, 3);
        out.pad(&format!("{sign}${}", if precise.len() > cents.len() { precise } else { cents }))
    }
}

macro_rules! suffixed {
    ($($name:ident: $amount:expr, $suffix:literal;)*) => {$(
        impl Display for $name {
            fn fmt(&self, out: &mut Formatter) -> fmt::Result {
                out.pad(&format!("{}{}", $amount(self.0), $suffix))
            }
        }
    )*};
}

suffixed! {
    Rate: |value| significant(value, 4), "/s";
    Power: |value| significant(value, 4), " W";
    TimePrice: Money, "/h";
    CarbonIntensity: |value| significant(value, 4), " g/kWh";
    EnergyPrice: Money, "/kWh";
    DataPrice: Money, "/GB";
    StoragePrice: Money, "/GB/month";
}
