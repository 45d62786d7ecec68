//! An amount spread over time, in a fixed number of bins however long the run is.

use cumulo_model::Time;

const BINS: usize = 512;

/// Bins of `1 << shift` nanoseconds, which double in width whenever the run outgrows them.
#[derive(Clone, Debug, Default)]
pub(in crate::run) struct Strip {
    shift: u32,
    bins: Vec<f64>,
}

impl Strip {
    pub fn is_empty(&self) -> bool {
        self.bins.is_empty()
    }

    fn reach(&mut self, nanos: u64) {
        self.bins.resize(BINS, 0.0);
        while nanos >> self.shift >= BINS as u64 {
            self.bins = self.bins.chunks(2).map(|pair| pair[0] + pair[1]).collect();
            self.bins.resize(BINS, 0.0);
            self.shift += 1;
        }
    }

    /// Spreads `amount` evenly from `start` to `end`.
    pub fn spread(&mut self, start: Time, end: Time, amount: f64) {
        // Bins hold their first instant but not their last, and what takes no time still has to land in one.
        let last = end.nanos().saturating_sub(1);
        let first = start.nanos().min(last);
        self.reach(last);
        let shift = self.shift;
        let density = amount / (last - first + 1) as f64;
        for bin in first >> shift..=last >> shift {
            let from = (bin << shift).max(first);
            let to = (bin << shift | ((1 << shift) - 1)).min(last);
            self.bins[bin as usize] += density * (to - from + 1) as f64;
        }
    }

    /// Adds a level that holds from `start` to `end`.
    pub fn hold(&mut self, start: Time, end: Time, level: f64) {
        if start < end && level > 0.0 {
            self.spread(start, end, level * end.nanos_since(start) as f64);
        }
    }

    /// Each bin's start in seconds and its mean amount a nanosecond, in a run that ends at `end`.
    /// Strips with one end have the same bins.
    pub fn means(&self, end: Time) -> Vec<(f64, f64)> {
        let mut whole = self.clone();
        let end = end.nanos().max(1);
        whole.reach(end - 1);
        let starts = (0..BINS as u64).map(|bin| bin << whole.shift).take_while(|&start| start < end);
        let mean = |(start, amount): (u64, &f64)| {
            (start as f64 / 1e9, amount / (end - start).min(1 << whole.shift) as f64)
        };
        starts.zip(&whole.bins).map(mean).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_keep_their_height_as_the_bins_widen() {
        let mut strip = Strip::default();
        let at = Time::from_nanos;
        for step in 0..1_000 {
            strip.hold(at(step * 1000), at(step * 1000 + 1000), 2.0);
        }
        strip.hold(at(3072), at(6144), 1.0);
        strip.spread(at(0), at(0), 2048.0);
        let means: Vec<f64> = strip.means(at(1_000_000)).into_iter().map(|(_, mean)| mean).collect();
        // A million nanoseconds need bins of 2,048.
        assert_eq!(means.len(), 489);
        assert_eq!(means[..4], [3.0, 2.5, 3.0, 2.0]);
        assert!(means[3..].iter().all(|&mean| mean == 2.0));
    }
}
