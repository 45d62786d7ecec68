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
//! `docs/extending.md` shows a whole crate, with a planner that has parameters and uses
//! [`policies::scheduler::planning`]. To stay deterministic, draw only from the [`Stream`](model::Stream) that you
//! are given, stop searches on a count, and do not iterate over hash maps.
//!
//! | To decide | Implement |
//! | --- | --- |
//! | Tasks' VMs | [`sim::workflow::Scheduler`] |
//! | Datasets' stores | [`sim::placement::Placement`] |
//! | A group's size | [`sim::elasticity::Autoscaler`] |
//! | VMs' hosts | [`sim::hosts::Allocation`] and [`sim::hosts::Consolidation`] |
//! | Anything about another workload | The traits in [`sim::tenancy`], [`sim::hybrid`], [`sim::mapreduce`] and [`sim::index`] |
//!
//! # Watch a run, or step through it
//!
//! An [`Observer`](sim::record::Observer) in [`RunOptions`](lab::RunOptions) reads every event as it happens.
//! [`lab::start`] gives a [`Simulation`](sim::Simulation), which can pause, be cloned and leave decisions to you.
//!
//! ```
//! use cumulo::lab::{StartOptions, start};
//! use cumulo::model::Time;
//! use cumulo::sim::{Answer, Control, Question, Status};
//! # use cumulo::formats::{Files, scenario::Document};
//! # let text = "
//! # platform: {datacenters: [{name: east, vms: [{name: slow}, {name: fast, speed: 2}]}]}
//! # workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]";
//! # let scenario = Document::parse("s.yaml".as_ref(), text)?.resolve(&Files::default())?.scenario;
//!
//! let options = StartOptions { controls: vec![Control::Scheduler], ..StartOptions::default() };
//! let mut run = start(&scenario, &cumulo::policies::Registry::standard(), &options)?;
//! while run.step(Time::NEVER, &mut [])? != Status::Done {
//!     if let Some(Question::Task(_, free)) = run.question() {
//!         let slowest = free.iter().last();
//!         run.answer(slowest.map_or(Answer::Wait, Answer::Vm))?;
//!     }
//! }
//! assert_eq!(run.finish(&mut [])?.metrics.get("makespan_s"), Some(10.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use cumulo_cli::main;
pub use cumulo_model as model;
/// Describes a policy's parameters. It is here so that a policy's crate need not depend on the same version.
pub use schemars;

/// From files to scenarios.
pub mod formats {
    pub use cumulo_formats::Files;

    /// Scenario files.
    pub mod scenario {
        pub use cumulo_formats::scenario::{Document, Resolved};
    }

    /// Changes to a file's values.
    pub mod yaml {
        pub use cumulo_formats::yaml::Override;
    }
}

/// From a scenario to a run, and from an experiment to many runs.
pub mod lab {
    pub use cumulo_lab::{RunError, RunOptions, StartOptions, check, check_policies, finish, run, start};
    pub use cumulo_lab::{explain, sweep};
}

/// Policies by name.
pub mod policies {
    pub use cumulo_policies::{Entry, Fingerprint, NoParameters, Occasion, PolicyKind, Program, Registry};

    /// What the shipped consolidation policies are made of.
    pub mod consolidation {
        pub use cumulo_policies::consolidation::{Plan, PlannedHost};
    }

    /// What the shipped schedulers are made of.
    pub mod scheduler {
        pub use cumulo_policies::scheduler::planning;
    }
}

/// A run, and the traits and views of its policies.
pub mod sim {
    pub use cumulo_sim::{Answer, BadAnswer, Control, Question, RunError, Simulation, Status, Totals};
    pub use cumulo_sim::{Claim, HoldId, SliceId, Tag, TransferId, TransferLog, Work, Workload, record};

    /// The size of a VM group.
    pub mod elasticity {
        pub use cumulo_sim::elasticity::{Autoscaler, GroupView, NextCheck};
    }

    /// Which host a VM is on.
    pub mod hosts {
        pub use cumulo_sim::hosts::{Allocation, Checks, Consolidation, HISTORY, Move, Reservation};
        pub use cumulo_sim::hosts::{Fitting, HostIndex, HostView, SiteView, VmIndex, VmView};
    }

    /// Which SQL queries go to the public cloud.
    pub mod hybrid {
        pub use cumulo_sim::hybrid::{Arrival, Partition, Partitioner, Proof};
    }

    /// How a distributed index is cut up and maintained.
    pub mod index {
        pub use cumulo_sim::index::{Cuts, Cutting, Maintenance, Partitioning, Update, WorkerId};
    }

    /// Which job gets a slot, and which reducer a key.
    pub mod mapreduce {
        pub use cumulo_sim::mapreduce::{JobScheduler, JobView, Locality, ShufflePartitioner};
    }

    /// Which store holds a dataset.
    pub mod placement {
        pub use cumulo_sim::placement::{Choice, Initial, InitialId, Layout, Output, Placement};
        pub use cumulo_sim::placement::{Progress, Request, Room};
    }

    /// Which worker runs a tenant's query, and when.
    pub mod tenancy {
        pub use cumulo_sim::tenancy::{
            Capacity, Cluster, Decision, Dispatcher, Estimate, Homes, Pool, PoolId,
        };
        pub use cumulo_sim::tenancy::{Query, QueryId, Seat, TenantView, Worker, WorkerId};
    }

    /// Which VM runs a task, and when.
    pub mod workflow {
        pub use cumulo_sim::workflow::{
            Assignment, Downlink, FreeVms, MIN_BOOKING, Outlook, Plan, PlanSnapshot, PlanView, ReadyTask,
            ReadyTasks,
        };
        pub use cumulo_sim::workflow::{Controls, Leases, News, Span, TaskRef, Terms, VmState, WorkflowId};
        pub use cumulo_sim::workflow::{Rehearsal, RehearsedTask, Repair, Scheduler, SiteBindings, Timeline};
    }
}
