//! Tells a queue that keeps growing from one that is merely long or bursty.

use cumulo_model::Time;

const WINDOWS: usize = 16;

/// The queries under way for tenants whose arrivals stop at one time.
#[derive(Clone, Debug)]
pub(super) struct Trend {
    window: u64,
    current: usize,
    current_end: Time,
    /// The fewest that an arrival found in each window. A queue that keeps up drains now and then.
    lows: [Option<u64>; WINDOWS],
    arrivals: u64,
    present: u64,
}

impl Trend {
    pub fn new(horizon: Time) -> Trend {
        Trend {
            window: horizon.nanos() / WINDOWS as u64 + 1,
            current: 0,
            current_end: Time::ZERO,
            lows: [None; WINDOWS],
            arrivals: 0,
            present: 0,
        }
    }

    #[inline]
    pub fn arrive(&mut self, now: Time) {
        if now >= self.current_end {
            self.current = (now.nanos() / self.window) as usize;
            self.current_end = Time::from_nanos(self.window.saturating_mul(self.current as u64 + 1));
        }
        let low = &mut self.lows[self.current];
        *low = Some(low.map_or(self.present, |low| low.min(self.present)));
        self.arrivals += 1;
        self.present += 1;
    }

    #[inline]
    pub fn leave(&mut self) {
        self.present -= 1;
    }

    /// Whether their number was still growing when arrivals stopped.
    pub fn is_growing(&self) -> bool {
        let lows: Vec<u64> = self.lows.into_iter().flatten().collect();
        let later = &lows[lows.len().saturating_sub(1) / 2..];
        let &[middle, .., last] = later else { return false };
        // A queue that is just coping wanders by about the root of its arrivals.
        let beyond_chance =
            last >= middle + self.arrivals.isqrt().max(8) && last > later[(later.len() - 1) / 2];
        let without_pause = later.len() > WINDOWS / 2 && later.is_sorted_by(|before, after| before < after);
        beyond_chance || without_pause
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One instant for each of 1,600 ticks, with this many arrivals and then up to so many departures.
    fn growing(flow: impl Fn(u64) -> (u64, u64)) -> bool {
        let mut trend = Trend::new(Time::from_nanos(1599));
        for tick in 0..1600 {
            let (arrivals, departures) = flow(tick);
            for _ in 0..arrivals {
                trend.arrive(Time::from_nanos(tick));
            }
            for _ in 0..departures.min(trend.present) {
                trend.leave();
            }
        }
        trend.is_growing()
    }

    #[test]
    fn slow_or_late_growth_is_seen() {
        assert!(growing(|tick| (1, u64::from(tick % 50 > 0))));
        assert!(growing(|tick| (if tick < 1400 { 1 } else { 3 }, 1)));
    }

    #[test]
    fn bursts_and_spikes_that_drain_are_not_growth() {
        assert!(!growing(|tick| (if tick % 400 == 399 { 300 } else { 0 }, 1)));
        assert!(!growing(|tick| (if (900..1100).contains(&tick) { 9 } else { 1 }, 2)));
        assert!(!growing(|tick| (if tick == 0 { 5000 } else { 0 }, 1)));
    }
}
