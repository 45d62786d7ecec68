//! Start on demand, release when idle. The rule itself is the simulator's, since hybrid workloads use it too.

use cumulo_model::Problem;
use cumulo_model::units::Duration;
use cumulo_sim::elasticity::{Autoscaler, OnDemand};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// How long a VM may be idle before it is released.
    idle: Duration,
}

pub(super) fn build(Parameters { idle }: Parameters) -> Result<Box<dyn Autoscaler>, Problem> {
    Ok(Box::new(OnDemand { idle }))
}
