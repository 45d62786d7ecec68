//! Byte counters that do not lose precision as they grow.

use std::ops::{Add, Sub};

const FRACTION_BITS: u32 = 48;
const ONE_BYTE: f64 = (1_u64 << FRACTION_BITS) as f64;

/// Bytes in fixed point. Sums are exact, so a ten-byte flow is timed as well on a link that has been busy
/// for a year as on an idle one, and flows that tie still tie after they change groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub(super) struct Progress(i128);

impl Progress {
    pub fn whole(bytes: u64) -> Progress {
        Progress(i128::from(bytes) << FRACTION_BITS)
    }

    pub fn from_bytes(bytes: f64) -> Progress {
        Progress((bytes * ONE_BYTE) as i128)
    }

    pub fn bytes(self) -> f64 {
        self.0 as f64 / ONE_BYTE
    }

    /// The nearest whole number of bytes, and 0 if negative.
    pub fn rounded(self) -> u64 {
        ((self.0 + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS).clamp(0, u64::MAX.into()) as u64
    }
}

impl Add for Progress {
    type Output = Progress;

    fn add(self, other: Progress) -> Progress {
        Progress(self.0.saturating_add(other.0))
    }
}

impl Sub for Progress {
    type Output = Progress;

    fn sub(self, other: Progress) -> Progress {
        Progress(self.0 - other.0)
    }
}
