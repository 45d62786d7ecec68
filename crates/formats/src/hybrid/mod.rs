//! The `hybrid` section.

use cumulo_model::Problem;
use cumulo_model::hybrid::Hybrid;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;

/// The `hybrid` section.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HybridSection {}

impl HybridSection {
    /// Resolves names and reads files.
    pub fn resolve(self, _context: &mut Context) -> Result<Hybrid, Problem> {
        Err(Problem::new("the `hybrid` section is not supported yet"))
    }
}
