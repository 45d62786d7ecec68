//! A VM's downlink, as other plans' fetches leave it.

use cumulo_model::Time;
use cumulo_model::units::Duration;

/// What a planned task asks of its VM's downlink.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fetching {
    /// When its largest input can set out.
    pub from: Time,
    /// How long all of its inputs would fill the link.
    pub length: Duration,
}

/// The fetches of other plans that a VM has begun, or will begin before those are done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Downlink {
    /// When they should all have ended.
    pub busy_until: Time,
    /// How many tasks they are for.
    pub sharers: u32,
}

impl Downlink {
    /// The link of a VM that can receive from `up` on.
    pub(super) fn carrying(mut fetches: Vec<Fetching>, up: Time) -> Downlink {
        fetches.sort_unstable();
        let mut link = Downlink::default();
        for fetching in fetches {
            if fetching.from > link.busy_until.max(up) {
                break;
            }
            let sharers = if link.busy_until > fetching.from { link.sharers + 1 } else { 1 };
            link = Downlink { busy_until: link.busy_until.max(fetching.from) + fetching.length, sharers };
        }
        if link.busy_until > up { link } else { Downlink::default() }
    }

    /// When a fetch that would fill the link for `length` ends at the earliest: at its fair share, or after the others.
    #[inline]
    pub fn end_of(&self, from: Time, length: Duration) -> Time {
        let shared = from + length * f64::from(self.sharers + 1);
        shared.min(from.max(self.busy_until) + length)
    }
}
