//! The `mapreduce` section.

use cumulo_model::Problem;
use cumulo_model::mapreduce::MapReduce;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;

/// The `mapreduce` section.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapReduceSection {}

impl MapReduceSection {
    /// Resolves names and reads files.
    pub fn resolve(self, _context: &mut Context) -> Result<MapReduce, Problem> {
        Ok(MapReduce::default())
    }
}
