//! The `data` section, and links from measurements.

mod measured;
mod pairs;
mod spelling;

use cumulo_model::placement::DataOptions;
use cumulo_model::{KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;
pub use measured::{Fallbacks, MeasuredSection};

/// Settings for the datasets of all workflows together.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DataOptionsSection {
    /// The share of the initial datasets to fix in random datacenters, from 0 to 1.
    #[schemars(range(min = 0, max = 1))]
    fixed_share: f64,
    /// Sizes the stores: the datacenters with VMs hold this many times the size of all datasets together.
    slack: Option<f64>,
    /// Deletes an output once its last reader has finished.
    free_intermediate: bool,
}

impl DataOptionsSection {
    /// Checks the ranges.
    pub fn resolve(self, _context: &mut Context) -> Result<DataOptions, Problem> {
        let DataOptionsSection { fixed_share, slack, free_intermediate } = self;
        let path = KeyPath::new("data");
        if !(0.0..=1.0).contains(&fixed_share) {
            let message = format!("a share lies between 0 and 1, and {fixed_share} does not");
            return Err(Problem::at(path.key("fixed_share"), message).help("write 10% as 0.1"));
        }
        if let Some(slack) = slack.filter(|slack| !(slack.is_finite() && *slack > 0.0)) {
            let message = format!("slack is a number above 0, and {slack} is not");
            return Err(Problem::at(path.key("slack"), message).help("1.2 leaves 20% more space than data"));
        }
        Ok(DataOptions { fixed_share, slack, free_intermediate })
    }
}
