//! The index policies.

use crate::Registry;

pub(crate) fn register(_registry: &mut Registry) {}
