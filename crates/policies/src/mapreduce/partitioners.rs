//! How a shuffle splits over the reducers.

use cumulo_model::Problem;
use cumulo_sim::mapreduce::ShufflePartitioner;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone)]
pub(super) struct Hash;

impl ShufflePartitioner for Hash {
    fn weight(&mut self, _reducer: u32, _reducers: u32) -> f64 {
        1.0
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Zipf {
    /// The exponent, from 0 (even shares) to 100. The default is 1.
    skew: f64,
}

impl Default for Zipf {
    fn default() -> Zipf {
        Zipf { skew: 1.0 }
    }
}

impl Zipf {
    pub fn validated(self) -> Result<Zipf, Problem> {
        if (0.0..=100.0).contains(&self.skew) {
            return Ok(self);
        }
        Err(Problem::new(format!("`skew` is {}, but must be from 0 to 100", self.skew)))
    }
}

impl ShufflePartitioner for Zipf {
    fn weight(&mut self, reducer: u32, _reducers: u32) -> f64 {
        libm::pow(f64::from(reducer + 1), -self.skew)
    }
}
