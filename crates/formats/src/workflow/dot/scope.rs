//! The sizes and nodes that a subgraph keeps.

use std::collections::BTreeSet;

use cumulo_model::workflow::TaskId;

/// What a `size` attribute says. An empty one overrides a default, and stands for no size.
#[derive(Clone, Copy, Default)]
pub(super) enum Size {
    #[default]
    Unstated,
    Stated(Option<f64>),
}

impl Size {
    pub fn or(self, default: Size) -> Size {
        if matches!(self, Size::Unstated) { default } else { self }
    }

    pub fn value(self) -> Option<f64> {
        if let Size::Stated(value) = self { value } else { None }
    }
}

/// The sizes that `node [...]` and `edge [...]` have set.
#[derive(Clone, Copy, Default)]
pub(super) struct Defaults {
    pub node: Size,
    pub edge: Size,
}

impl Defaults {
    pub fn or(self, outer: Defaults) -> Defaults {
        Defaults { node: self.node.or(outer.node), edge: self.edge.or(outer.edge) }
    }
}

/// The graph or subgraph that is being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// Tells it from all others, and is the same whenever it is named again.
    pub id: usize,
    pub defaults: Defaults,
    pub depth: usize,
}

/// What a subgraph with a name keeps for when it is named again.
#[derive(Default)]
pub(super) struct Named {
    pub defaults: Defaults,
    pub nodes: BTreeSet<TaskId>,
}
