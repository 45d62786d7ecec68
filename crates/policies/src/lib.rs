//! The algorithms, and the registry that gives them their names and parameters.

pub mod allocation;
pub mod autoscaler;
pub mod consolidation;
pub mod dispatcher;
pub mod index;
pub mod mapreduce;
pub mod partitioner;
pub mod placement;
pub mod scheduler;

mod registry;

pub use registry::{Entry, Fingerprint, NoParameters, Occasion, PolicyKind, Program, Registry};

impl PolicyKind for dyn cumulo_sim::workflow::Scheduler {
    const NAME: &'static str = "scheduler";
    const PATH: &'static str = "policies.scheduler";
}

impl Registry {
    /// Every policy that Cumulo ships.
    pub fn standard() -> Registry {
        let mut registry = Registry::default();
        scheduler::register(&mut registry);
        placement::register(&mut registry);
        dispatcher::register(&mut registry);
        partitioner::register(&mut registry);
        autoscaler::register(&mut registry);
        mapreduce::register(&mut registry);
        index::register(&mut registry);
        allocation::register(&mut registry);
        consolidation::register(&mut registry);
        registry
    }
}
