//! Seeded choices for building scenarios.

use cumulo::model::Stream;
use serde_json::{Value, json};

pub struct Dice(Stream);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(Stream::new(seed, "soak"))
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.uniform() < probability
    }

    /// From `low` to `high`, both included.
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.0.below(high - low + 1)
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.0.below(options.len())].clone()
    }

    /// Mostly whole seconds, so that events often tie.
    pub fn seconds(&mut self, low: usize, high: usize) -> Value {
        let millis = if self.chance(0.25) { self.between(0, 999) } else { 0 };
        json!(format!("{} ms", 1000 * self.between(low, high) + millis))
    }

    pub fn megabytes(&mut self, low: usize, high: usize) -> Value {
        json!(format!("{} MB", self.between(low, high)))
    }

    /// Sets `key` with this probability.
    pub fn maybe(
        &mut self,
        probability: f64,
        object: &mut Value,
        key: &str,
        value: impl FnOnce(&mut Dice) -> Value,
    ) {
        if self.chance(probability) {
            object[key] = value(self);
        }
    }

    pub fn list(
        &mut self,
        low: usize,
        high: usize,
        mut item: impl FnMut(&mut Dice, usize) -> Value,
    ) -> Value {
        (0..self.between(low, high)).map(|position| item(self, position)).collect()
    }
}
