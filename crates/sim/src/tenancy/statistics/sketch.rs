//! Percentiles in bounded memory.
//!
//! An HDR histogram would take some 30 kB for each of up to 100,000 tenants, and is never exact. This one
//! keeps its first values as they are, and then only the buckets between its least and greatest value.

use cumulo_model::units::Duration;

/// How much a [`Sketch`] keeps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Precision {
    /// Up to this many values, percentiles are exact.
    exact: u32,
    /// A doubling has `2^bits` buckets, so past that a percentile is off by at most one part in `2^(bits + 1)`.
    bits: u32,
}

impl Precision {
    /// For one of `count` sketches: within 0.2% for a few hundred, and within 0.8% for more.
    pub fn among(count: usize) -> Precision {
        Precision {
            exact: ((1 << 20) / count.max(16)).max(32) as u32,
            bits: if count <= 512 { 8 } else { 6 },
        }
    }

    #[inline]
    fn bucket(self, nanos: u64) -> u32 {
        let shift = (nanos | 1).ilog2().saturating_sub(self.bits);
        (shift << self.bits) + (nanos >> shift) as u32
    }

    fn middle(self, bucket: u32) -> u64 {
        let shift = (bucket >> self.bits).saturating_sub(1);
        (u64::from(bucket - (shift << self.bits)) << shift) + (1 << shift) / 2
    }
}

/// A bag of latencies.
#[derive(Clone, Debug)]
pub(super) struct Sketch {
    precision: Precision,
    count: u64,
    least: u64,
    greatest: u64,
    /// Every value, for as long as `counts` is empty.
    values: Vec<u64>,
    /// Of the buckets from `first` on.
    counts: Vec<u32>,
    first: u32,
}

impl Sketch {
    pub fn new(precision: Precision) -> Sketch {
        Sketch {
            precision,
            count: 0,
            least: u64::MAX,
            greatest: 0,
            values: Vec::new(),
            counts: Vec::new(),
            first: 0,
        }
    }

    #[inline]
    pub fn record(&mut self, Duration(nanos): Duration) {
        self.count += 1;
        self.least = self.least.min(nanos);
        self.greatest = self.greatest.max(nanos);
        if self.count <= self.precision.exact.into() {
            self.values.push(nanos);
        } else {
            if !self.values.is_empty() {
                self.drop_values();
            }
            self.add(self.precision.bucket(nanos), 1);
        }
    }

    /// Adds the values of a sketch of the same precision. The sum stays exact if both are.
    pub fn absorb(&mut self, other: &Sketch) {
        self.count += other.count;
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
        self.values.extend(&other.values);
        for (bucket, &count) in (other.first..).zip(&other.counts) {
            self.add(bucket, count);
        }
        if !self.counts.is_empty() {
            self.drop_values();
        }
    }

    #[cold]
    fn drop_values(&mut self) {
        for nanos in std::mem::take(&mut self.values) {
            self.add(self.precision.bucket(nanos), 1);
        }
    }

    #[inline]
    fn add(&mut self, bucket: u32, count: u32) {
        if bucket.wrapping_sub(self.first) as usize >= self.counts.len() {
            self.widen(bucket);
        }
        let total = &mut self.counts[(bucket - self.first) as usize];
        *total = total.saturating_add(count);
    }

    /// Makes room for the whole doubling that holds `bucket`.
    #[cold]
    fn widen(&mut self, bucket: u32) {
        let start = bucket >> self.precision.bits << self.precision.bits;
        let old_first = if self.counts.is_empty() { start } else { self.first };
        let end = (old_first + self.counts.len() as u32).max(start + (1 << self.precision.bits));
        self.first = old_first.min(start);
        let mut counts = vec![0; (end - self.first) as usize];
        counts[(old_first - self.first) as usize..][..self.counts.len()].copy_from_slice(&self.counts);
        self.counts = counts;
    }

    /// The least value that at least `percent` per cent of the values do not exceed.
    pub fn percentile(&mut self, percent: f64) -> Option<Duration> {
        // The allowance keeps 99.9% of 1,000 from rounding up to the 1,000th.
        let rank = ((self.count as f64 * percent / 100.0 * (1.0 - 1e-12)).ceil() as u64).max(1);
        if rank >= self.count {
            return (self.count > 0).then_some(Duration(self.greatest));
        }
        if self.counts.is_empty() {
            return Some(Duration(*self.values.select_nth_unstable(rank as usize - 1).1));
        }
        let mut seen = 0;
        let position = self.counts.iter().position(|&count| {
            seen += u64::from(count);
            seen >= rank
        })?;
        Some(Duration(self.precision.middle(self.first + position as u32).clamp(self.least, self.greatest)))
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;

    use super::*;

    #[test]
    fn few_values_give_the_nearest_rank_exactly() {
        let mut sketch = Sketch::new(Precision::among(1));
        assert_eq!(sketch.percentile(50.0), None);
        for value in (1..=1000).rev() {
            sketch.record(Duration(value * 1001));
        }
        let found =
            [0.0, 50.0, 99.0, 99.9, 100.0].map(|percent| sketch.percentile(percent).unwrap().0 / 1001);
        assert_eq!(found, [1, 500, 990, 999, 1000]);
    }

    #[test]
    fn many_values_stay_within_the_stated_error_and_merge() {
        for (sketches, error) in [(512, 0.002), (100_000, 0.008)] {
            let mut stream = Stream::new(1, "sketch");
            let mut values: Vec<u64> = (0..20_000).map(|_| stream.bits() >> stream.below(64)).collect();
            let mut whole = Sketch::new(Precision::among(sketches));
            for part in [&values[..10], &values[10..19_990], &values[19_990..]] {
                let mut sketch = Sketch::new(Precision::among(sketches));
                for &value in part.iter() {
                    sketch.record(Duration(value));
                }
                whole.absorb(&sketch);
            }
            assert!(whole.values.is_empty());
            values.sort_unstable();
            for percent in 1..=100 {
                let found = whole.percentile(percent as f64).unwrap().0 as f64;
                approx::assert_relative_eq!(found, values[percent * 200 - 1] as f64, max_relative = error);
            }
        }
    }
}
