//! How much of a plan's cost is gone when a new plan takes its place.

use cumulo_model::Time;
use cumulo_model::units::{Duration, Money};

/// A plan's cost, which is taken to be spent evenly from when it was made until its finish.
#[derive(Clone, Copy, Default)]
pub(super) struct Spending {
    pub cost: Money,
    pub from: Time,
    pub until: Time,
}

impl Spending {
    pub fn by(self, now: Time) -> Money {
        let length = Duration::between(self.from, self.until).max(Duration(1));
        Money(self.cost.0 * Duration::between(self.from, now).min(length).seconds() / length.seconds())
    }
}
