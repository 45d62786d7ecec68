//! The `tenants` section.

use cumulo_model::Problem;
use cumulo_model::tenancy::Tenancy;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;

/// The `tenants` section.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TenancySection {}

impl TenancySection {
    /// Resolves names and reads files.
    pub fn resolve(self, _context: &mut Context) -> Result<Tenancy, Problem> {
        Ok(Tenancy::default())
    }
}
