//! The sums and products that make sense between units.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

use cumulo_engine::Time;

use super::{
    Bandwidth, Bytes, DataPrice, Duration, MONTH_SECONDS, Millicores, Money, StoragePrice, TimePrice,
};

/// The nearest whole number, saturating. `f64::round` is a library call on the baseline x86-64.
#[inline]
pub(super) fn nearest(value: f64) -> u64 {
    const ALREADY_WHOLE: f64 = (1_u64 << 52) as f64;
    if value < ALREADY_WHOLE { ((value + 0.5) as i64).max(0) as u64 } else { value as u64 }
}

macro_rules! additive {
    ($name:ident, $add:expr, $subtract:expr) => {
        impl Add for $name {
            type Output = $name;

            #[inline]
            fn add(self, other: $name) -> $name {
                $name($add(self.0, other.0))
            }
        }

        impl Sub for $name {
            type Output = $name;

            #[inline]
            fn sub(self, other: $name) -> $name {
                $name($subtract(self.0, other.0))
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: $name) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: $name) {
                *self = *self - other;
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = $name>>(amounts: I) -> $name {
                amounts.fold($name::default(), Add::add)
            }
        }
    };
}

additive!(Duration, u64::saturating_add, u64::saturating_sub);
additive!(Bytes, u64::saturating_add, u64::saturating_sub);
additive!(Millicores, u64::saturating_add, u64::saturating_sub);
additive!(Money, f64::add, f64::sub);

impl Duration {
    /// No time.
    pub const ZERO: Duration = Duration(0);
    /// Longer than any run.
    pub const FOREVER: Duration = Duration(u64::MAX);

    /// The nearest whole nanosecond to `seconds`.
    #[inline]
    pub fn from_seconds(seconds: f64) -> Duration {
        Duration(nearest(seconds * 1e9))
    }

    /// The time from `start` to `end`, or none if `end` is earlier.
    #[inline]
    pub fn between(start: Time, end: Time) -> Duration {
        Duration(end.nanos_since(start))
    }

    /// In seconds.
    #[inline]
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    #[inline]
    fn add(self, duration: Duration) -> Time {
        self.plus_nanos(duration.0)
    }
}

impl Sub<Duration> for Time {
    type Output = Time;

    /// It stops at time 0.
    #[inline]
    fn sub(self, duration: Duration) -> Time {
        Time::from_nanos(self.nanos().saturating_sub(duration.0))
    }
}

impl Mul<f64> for Duration {
    type Output = Duration;

    #[inline]
    fn mul(self, factor: f64) -> Duration {
        // A factor of 1 stays exact past the 104 days that a float holds to the nanosecond.
        if factor == 1.0 { self } else { Duration(nearest(self.0 as f64 * factor)) }
    }
}

impl Div<f64> for Duration {
    type Output = Duration;

    #[inline]
    fn div(self, divisor: f64) -> Duration {
        if divisor == 1.0 { self } else { Duration(nearest(self.0 as f64 / divisor)) }
    }
}

impl Bytes {
    /// No bytes.
    pub const ZERO: Bytes = Bytes(0);
    /// A capacity without a limit.
    pub const UNLIMITED: Bytes = Bytes(u64::MAX);
}

impl Mul<f64> for Bytes {
    type Output = Bytes;

    fn mul(self, factor: f64) -> Bytes {
        if factor == 1.0 { self } else { Bytes(nearest(self.0 as f64 * factor)) }
    }
}

impl Div<Bandwidth> for Bytes {
    type Output = Duration;

    #[inline]
    fn div(self, bandwidth: Bandwidth) -> Duration {
        Duration::from_seconds(self.0 as f64 / bandwidth.0)
    }
}

impl Millicores {
    /// This many whole cores.
    #[inline]
    pub const fn whole(cores: u32) -> Millicores {
        Millicores(cores as u64 * 1000)
    }

    /// The nearest thousandth to `cores`.
    pub fn from_cores(cores: f64) -> Millicores {
        Millicores(nearest(cores * 1000.0))
    }

    /// In cores.
    pub fn cores(self) -> f64 {
        self.0 as f64 / 1000.0
    }
}

impl Bandwidth {
    /// No limit.
    pub const UNLIMITED: Bandwidth = Bandwidth(f64::INFINITY);

    /// Whether there is a limit.
    #[inline]
    pub fn is_limited(self) -> bool {
        self.0.is_finite()
    }

    /// The narrower of the two.
    #[inline]
    pub fn min(self, other: Bandwidth) -> Bandwidth {
        if other.0 < self.0 { other } else { self }
    }
}

impl Mul<Duration> for TimePrice {
    type Output = Money;

    fn mul(self, duration: Duration) -> Money {
        Money(self.0 * duration.seconds() / 3600.0)
    }
}

impl Mul<Bytes> for DataPrice {
    type Output = Money;

    fn mul(self, bytes: Bytes) -> Money {
        Money(self.0 * bytes.0 as f64 / 1e9)
    }
}

impl StoragePrice {
    /// The price of keeping `bytes` for `duration`.
    pub fn of(self, bytes: Bytes, duration: Duration) -> Money {
        Money(self.0 * (bytes.0 as f64 / 1e9) * (duration.seconds() / MONTH_SECONDS))
    }
}

impl Money {
    /// Whether it is above `bound` by more than the rounding of sums can explain.
    pub fn exceeds(self, bound: Money) -> bool {
        self.0 > bound.0 * (1.0 + 1e-9)
    }
}
