//! Tenants and their queries.

/// Tenants and their queries.
#[derive(Clone, Debug, Default)]
pub struct Tenancy {}

/// How tenants share a database.
#[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
pub struct Isolation {}
