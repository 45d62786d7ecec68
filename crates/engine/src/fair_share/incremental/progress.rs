//! Byte counters that do not lose precision as they grow.

use std::ops::{Add, Sub};

const FRACTION_BITS: u32 = 48;
const ONE_BYTE: f64 = (1_u64 << FRACTION_BITS) as f64;
/// Floats are converted in two halves, because the processor has no instruction for 128 bits.
const LOW_BITS: u32 = 62;
const HIGH_UNIT: f64 = (1 << (LOW_BITS - FRACTION_BITS)) as f64;

/// Bytes in fixed point. Sums are exact, so a ten-byte flow is timed as well on a link that has been busy
/// for a year as on an idle one, and flows that tie still tie after they change groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub(super) struct BytesSent(i128);

impl BytesSent {
    pub fn whole(bytes: u64) -> BytesSent {
        BytesSent(i128::from(bytes) << FRACTION_BITS)
    }

    pub fn from_bytes(bytes: f64) -> BytesSent {
        let high = (bytes / HIGH_UNIT) as i64;
        let low = ((bytes - high as f64 * HIGH_UNIT) * ONE_BYTE) as i64;
        BytesSent((i128::from(high) << LOW_BITS) + i128::from(low))
    }

    pub fn bytes(self) -> f64 {
        let high = (self.0 >> LOW_BITS) as i64;
        let low = self.0 as i64 & ((1 << LOW_BITS) - 1);
        high as f64 * HIGH_UNIT + low as f64 / ONE_BYTE
    }

    /// The nearest whole number of bytes, and 0 if negative.
    pub fn rounded(self) -> u64 {
        ((self.0 + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS).clamp(0, u64::MAX.into()) as u64
    }
}

impl Add for BytesSent {
    type Output = BytesSent;

    fn add(self, other: BytesSent) -> BytesSent {
        BytesSent(self.0.saturating_add(other.0))
    }
}

impl Sub for BytesSent {
    type Output = BytesSent;

    fn sub(self, other: BytesSent) -> BytesSent {
        BytesSent(self.0 - other.0)
    }
}
