//! The index driver with its policies.

use cumulo_model::Problem;
use cumulo_model::scenario::Scenario;
use cumulo_policies::Registry;

use super::{Built, Setting};

pub(super) fn check_policies(_scenario: &Scenario, _registry: &Registry) -> Result<(), Problem> {
    Ok(())
}

pub(crate) fn driver(_setting: Setting) -> Built {
    Ok(None)
}
