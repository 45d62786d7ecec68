//! The placement policies.

mod local;

use cumulo_sim::placement::Placement;

use crate::{NoParameters, PolicyKind, Registry};

impl PolicyKind for dyn Placement {
    const NAME: &'static str = "placement";
    const PATH: &'static str = "policies.placement";
}

pub(crate) fn register(registry: &mut Registry) {
    registry.register::<dyn Placement, _>(
        "local",
        "Initial data in the first store with room; outputs stay on their VM",
        |NoParameters {}| Ok(Box::new(local::Local)),
    );
}
