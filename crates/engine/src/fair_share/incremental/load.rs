//! What other groups send over a link, kept up as they change so that a review need not add it up.

/// A running sum of rates. It is as precise as a fresh sum while its changes add up to less than the link's capacity.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    sum: f64,
    /// What the additions to `sum` have rounded away.
    remainder: f64,
    /// The sizes of the changes, added up. Each was itself rounded in proportion to its size.
    turnover: f64,
    /// No flow is faster, though that one may have slowed or gone.
    fastest: f64,
}

impl Load {
    /// Adds up rates, each with its number of flows.
    pub fn of(rates: impl Iterator<Item = (f64, f64)>) -> Load {
        let add = |(sum, fastest): (f64, f64), (rate, flows): (f64, f64)| {
            (sum + rate * flows, if rate > fastest { rate } else { fastest })
        };
        let (sum, fastest) = rates.fold((0.0, 0.0), add);
        Load { sum, fastest, ..Load::default() }
    }

    /// Adds a `change` that is due to flows which now go at `rate`.
    #[inline]
    pub fn add(&mut self, change: f64, rate: f64) {
        let sum = self.sum + change;
        self.remainder += change - (sum - self.sum);
        self.sum = sum;
        self.turnover += change.abs();
        self.fastest = if rate > self.fastest { rate } else { self.fastest };
    }

    pub fn total(&self) -> f64 {
        self.sum + self.remainder
    }

    pub fn fastest(&self) -> f64 {
        self.fastest
    }

    pub fn is_precise(&self, capacity: f64) -> bool {
        self.turnover < capacity
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_too_small_for_the_sum_are_not_lost() {
        let mut load = Load::of([(0.5, 2.0)].into_iter());
        for _ in 0..1024 {
            load.add(f64::EPSILON / 4.0, 0.25);
        }
        assert_eq!((load.total(), load.fastest()), (1.0 + 256.0 * f64::EPSILON, 0.5));
        assert!(load.is_precise(2.0));
    }

    #[test]
    fn changes_beyond_the_capacity_spoil_it_even_if_they_cancel() {
        let mut load = Load::of([(0.5, 2.0)].into_iter());
        load.add(1.5, 1.25);
        load.add(-1.5, 0.5);
        assert!(!load.is_precise(2.0));
    }
}
