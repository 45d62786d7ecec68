//! Cumulo is a deterministic discrete-event cloud simulator. This library runs scenarios from your own code, and
//! lets you add policies to the `cumulo` command line without forking it.
//!
//! # Run a scenario
//!
//! A [`Document`](formats::scenario::Document) is a scenario file with any overrides. It resolves to a
//! [`Scenario`](model::scenario::Scenario), which [`lab::run`] simulates with the policies of a
//! [`Registry`](policies::Registry).
//!
//! ```
//! use cumulo::formats::{Files, scenario::Document, yaml::Override};
//! use cumulo::lab::{RunOptions, run};
//! use cumulo::policies::Registry;
//!
//! let text = "
//! platform: {datacenters: [{name: east, vms: [{name: small, price: $3.60/h}]}]}
//! workflows: [{name: w, tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 30 s}]}]";
//! let mut document = Document::parse("two-tasks.yaml".as_ref(), text)?;
//! document.set(&Override::parse("platform.datacenters.east.vms.small.count=2")?)?;
//! let scenario = document.resolve(&Files::default())?.scenario;
//!
//! let outcome = run(&scenario, &Registry::standard(), RunOptions::default())?;
//! assert_eq!(outcome.metrics.get("makespan_s"), Some(30.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Add a policy
//!
//! A policy reads a view of estimates and returns decisions, which the simulator validates. Implement its trait,
//! register it under a name, and hand the registry to [`main`]. Your program then has every command, sweeps and
//! reports included, and scenarios can say `policies: {scheduler: slowest}`.
//!
//! ```no_run
//! use cumulo::model::{Stream, platform::VmId};
//! use cumulo::policies::{NoParameters, Registry};
//! use cumulo::sim::workflow::{FreeVms, ReadyTask, Scheduler};
//!
//! #[derive(Clone)]
//! struct Slowest;
//!
//! impl Scheduler for Slowest {
//!     fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
//!         free.iter().max_by_key(|&vm| task.runtime(vm))
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let mut registry = Registry::standard();
//!     registry.register::<dyn Scheduler, NoParameters>("slowest", "Takes the slowest free VM", |_| {
//!         Ok(Box::new(Slowest))
//!     });
//!     cumulo::main(registry)
//! }
//! ```
//!
//! For parameters, replace `NoParameters` by a struct that derives `serde::Deserialize` and `schemars::JsonSchema`,
//! as `examples/shortest_first.rs` does. To stay deterministic, draw only from the [`Stream`](model::Stream) that
//! you are given, stop searches on a count, and do not iterate over hash maps.
//!
//! | To decide | Implement |
//! | --- | --- |
//! | Tasks' VMs | [`sim::workflow::Scheduler`] |
//! | Datasets' stores | [`sim::placement::Placement`] |
//! | A group's size | [`sim::elasticity::Autoscaler`] |
//! | Anything about another workload | The traits in [`sim::tenancy`], [`sim::hybrid`], [`sim::mapreduce`] and [`sim::index`] |
//!
//! # Watch a run
//!
//! An [`Observer`](sim::record::Observer) in [`RunOptions`](lab::RunOptions) reads every event as it happens.

pub use cumulo_cli::main;
pub use cumulo_engine as engine;
pub use cumulo_formats as formats;
pub use cumulo_lab as lab;
pub use cumulo_model as model;
pub use cumulo_policies as policies;
pub use cumulo_report as report;
pub use cumulo_sim as sim;
pub use cumulo_spatial as spatial;
/// Describes a policy's parameters. It is here so that a policy's crate need not depend on the same version.
pub use schemars;
