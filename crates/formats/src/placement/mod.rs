//! The `data` section.

use cumulo_model::Problem;
use cumulo_model::placement::DataOptions;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;

/// The `data` section.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataOptionsSection {}

impl DataOptionsSection {
    /// Resolves names and reads files.
    pub fn resolve(self, _context: &mut Context) -> Result<DataOptions, Problem> {
        Ok(DataOptions::default())
    }
}
