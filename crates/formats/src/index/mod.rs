//! The `index` section.

use cumulo_model::Problem;
use cumulo_model::index::Index;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;

/// The `index` section.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IndexSection {}

impl IndexSection {
    /// Resolves names and reads files.
    pub fn resolve(self, _context: &mut Context) -> Result<Index, Problem> {
        Ok(Index::default())
    }
}
